/* `pm-mpi compare --baseline`: judges runs against a pinned baseline. */
#ifndef CLI_COMPARE_COMPARE_BASELINE_H
#define CLI_COMPARE_COMPARE_BASELINE_H

#include "analysis/comparison/compared_run.h"
#include "cli/shared/presentation.h"

struct baseline_request {
    const struct compared_run *runs, *baseline;
    size_t run_count, baseline_count;
    size_t unread_files; /* of those to be judged */
    const char *by;      /* the value of --by, or NULL */
    double limit;        /* 0.05 for 5% */
    bool fails_if_worse;
};

/* Presents the verdict, and returns an exit status, which is 1 if anything could not be judged. */
int compare_with_baseline(const struct baseline_request *request, struct presentation *presentation);

#endif
