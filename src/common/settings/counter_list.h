/* The events to record at each mark. The list is plain data, because the settings hold it. */
#ifndef COMMON_SETTINGS_COUNTER_LIST_H
#define COMMON_SETTINGS_COUNTER_LIST_H

#include <stdbool.h>
#include <stddef.h>

enum { MAX_COUNTERS = 32, COUNTER_NAME_SIZE = 128 };

struct counter_list {
    char names[MAX_COUNTERS][COUNTER_NAME_SIZE];
    size_t count;
};

/* An event with one of CrayPat's names. Its values are "served" from our own meters, rather than counted by PAPI. */
struct served_counter {
    const char *name;
    const char *category;
    int sum; /* an enum component, or SUM_CORES */
    bool is_power;
};

/* Returns the served event of this name, or NULL for an event that PAPI must count. */
const struct served_counter *counter_served(const char *name);

/* Adds the names in `text` that the list lacks. Returns false, and adds none, if there are too many, or a name is too
 * long or is that of a label column. */
bool counter_list_add(struct counter_list *list, const char *text);

/* Keeps only the events of some CrayPat categories, such as "PAT_CTRS_CPU,PAT_CTRS_PM". Returns false, and keeps all,
 * if the text is not such a list. */
bool counter_list_keep_categories(struct counter_list *list, const char *text);

#endif
