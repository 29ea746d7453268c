/* Which functions make the MPI calls, and the library calls that are regions, and what each one's calls cost. */
#ifndef ANALYSIS_RUN_CALLERS_H
#define ANALYSIS_RUN_CALLERS_H

#include "analysis/run/regions.h"
#include "analysis/run/subtree_sums.h"

enum { MOST_CALLERS = 100, CALLER_LINES = 3 };

struct caller {
    const char *call;                    /* such as "MPI_Allreduce" or "dgemm" */
    const struct function_row *function; /* the nearest caller outside the library; NULL if unknown */
    struct estimate estimate;            /* of the calls, with all that they call */
    double time_s;
    struct call_line {
        const struct source_line_row *line; /* NULL after the last */
        double time_s;
    } lines[CALLER_LINES]; /* the caller's lines from which the calls took longest, in that order */
};

struct callers {
    struct caller list[MOST_CALLERS]; /* the dearest, by falling energy */
    size_t count;
};

/* The result points into `functions`. False if memory runs out. */
bool callers_find(struct callers *callers, const struct functions *functions, const struct regions *regions,
                  const struct subtree_sums *sums);

#endif
