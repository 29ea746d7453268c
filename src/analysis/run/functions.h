/* A run's functions and their energies. */
#ifndef ANALYSIS_RUN_FUNCTIONS_H
#define ANALYSIS_RUN_FUNCTIONS_H

#include "analysis/fit/estimate.h"
#include "analysis/run/function_tables.h"

/* The name of the row for the time and energy that no sample explains. */
#define NO_SAMPLE "(no sample)"

struct function {
    const struct function_row *row;
    struct estimate estimate;                   /* of its own code */
    const struct source_line_row *hottest_line; /* NULL without debug information */
    /* With the functions that it calls. These are NaN until call_tree_build has set them. */
    struct estimate inclusive;
    double inclusive_time_s;
};

struct functions {
    struct function_tables tables; /* its last row is the NO_SAMPLE row, if functions were sampled */
    struct function *of_row;       /* one for each row */
    const struct function **list;  /* those that were sampled themselves, by falling energy */
    size_t count;                  /* of `list` */
};

/* The caller loads `tables`. If functions were sampled, this adds the NO_SAMPLE row, so that the rows add up to the
 * run's `last` record. Then it corrects the energies by the fit. It relabels the input's stretches from sites to
 * functions, so call it once. False if memory runs out. */
bool functions_estimate(struct functions *functions, const struct record *last, struct fit_input *input,
                        struct fit_notes *notes);

/* Frees the tables too. */
void functions_free(struct functions *functions);

#endif
