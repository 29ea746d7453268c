/* The forms of a history of runs. */
#ifndef CLI_HISTORY_HISTORY_H
#define CLI_HISTORY_HISTORY_H

#include "analysis/comparison/history.h"
#include "cli/shared/presentation.h"

struct history {
    const char *folder;
    const struct entry *entries;
    size_t count;
    double threshold; /* of a regression, as a share */
    char **links;     /* NULL, or for each entry its page, relative to the history's */
};

void history_show(struct page *page, const void *subject);
json_t *history_json(const void *subject);

#endif
