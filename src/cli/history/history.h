/* The result of `pm-mpi history`, and its output as a document or as JSON. */
#ifndef CLI_HISTORY_HISTORY_H
#define CLI_HISTORY_HISTORY_H

#include "analysis/comparison/history.h"
#include "cli/shared/presentation.h"

struct history {
    const char *folder;
    const struct history_entry *entries; /* one for each run, by program and date */
    size_t count;
    const struct keys *keys; /* from --by, or NULL */
    double threshold;        /* a greater rise is a regression; 0.05 is 5% */
    char **links;            /* each run's HTML page, relative to the history's; the array or any item may be NULL */
};

/* The functions of a struct renderer whose data is a struct history. */
void history_print(struct document *doc, const void *data);
json_t *history_json(const void *data);

/* Prints which current runs regress, and what could not be judged. */
void history_print_verdict(struct document *doc, const struct history *history);

/* For --fail-above: names each current run that regresses or ended badly, and returns an exit status. */
int history_check(const struct history *history);

#endif
