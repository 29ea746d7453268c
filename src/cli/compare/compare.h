/* The forms of a comparison of runs. */
#ifndef CLI_COMPARE_COMPARE_H
#define CLI_COMPARE_COMPARE_H

#include "analysis/comparison/scaling.h"
#include "cli/shared/presentation.h"

enum { MAX_PREDICTIONS = 8 };

struct comparison {
    const struct digest *runs;
    size_t run_count;
    struct groups groups;
    struct series *series; /* NULL without --scaling */
    double sizes[MAX_PREDICTIONS];
    size_t size_count;
};

void compare_show(struct page *page, const void *subject);
void compare_show_scaling(struct page *page, const struct comparison *comparison);
json_t *compare_json(const void *subject);

/* Of a group's pieces, by falling energy; phases by number. The caller frees the list. */
const struct piece **pieces_in_order(const struct group *group, enum piece_kind kind);

/* The base run's dynamic share by its idle power, or NaN. */
double measured_dynamic_share(const struct group *base);

/* From --by if it was given, else the default. It exits if they are no use. */
void choose_keys(const struct command *command, struct keys *keys, const char *by, const struct digest *runs,
                 size_t count);

#endif
