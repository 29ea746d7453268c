/* The values that the user wants tried. A setting is one value of each choice, and setting 0 has every first value. */
#ifndef CLI_TUNE_CHOICES_H
#define CLI_TUNE_CHOICES_H

#include "analysis/tuning/trials.h"
#include "cli/shared/json.h"
#include "cli/shared/printable.h"

enum { MAX_CHOICES = 16 };

/* Starts as zeros. */
struct choices {
    struct choice {
        char *name, *values[MAX_SETTINGS];
        int count;
    } list[MAX_CHOICES];
    int count;
};

/* Adds a choice such as "threads=1,2,4", and keeps pointers into `text`, which is cut up. Returns NULL, or what is
 * wrong. */
const char *choices_add(struct choices *choices, char *text);

int choices_count_settings(const struct choices *choices);

/* The index of a choice's value in a setting, and the setting that differs only in having another value there. */
int choices_index(const struct choices *choices, int setting, int choice);
int choices_change(const struct choices *choices, int setting, int choice, int index);

static inline const char *choices_value(const struct choices *choices, int setting, int choice)
{
    return choices->list[choice].values[choices_index(choices, setting, choice)];
}

/* Such as "threads=2 khz=2000000". */
struct printable choices_label(const struct choices *choices, int setting);

/* An object of names and values. */
json_t *choices_json(const struct choices *choices, int setting);

#endif
