/* A run's functions and their energies. They come from /functions, or if the file lacks that table, from looking up the
 * sampled sites now. */
#ifndef ANALYSIS_RUN_FUNCTIONS_H
#define ANALYSIS_RUN_FUNCTIONS_H

#include "analysis/fit/estimate.h"
#include "common/store/result_reader.h"

/* The name of the row for the time and energy that no sample explains. */
#define NO_SAMPLE "(no sample)"

struct function {
    const struct function_row *row;
    struct estimate estimate;
};

struct functions {
    struct function_row *rows; /* by falling direct energy, and then the NO_SAMPLE row */
    struct site_row *sites;    /* in the file's order; a site's `function` is an index into `rows` */
    struct function *list;     /* by falling fitted energy; made by functions_estimate */
    size_t count, site_count;
    bool were_sampled;
    char unnamed[MODULE_PATH_SIZE + 128]; /* why a module's functions have no names, unless it is merely stripped */
};

/* `functions` starts as zeros, and must be freed either way. False if a table is damaged, or memory runs out. */
bool functions_load(struct functions *functions, struct result_reader *reader);

/* If functions were sampled, adds the NO_SAMPLE row, so that the rows add up to the run's `last` record. Then corrects
 * the energies by the fit. It relabels the input's stretches from sites to functions, so call it once. False if memory
 * runs out. */
bool functions_estimate(struct functions *functions, const struct record *last, struct fit_input *input,
                        struct fit_notes *notes);

void functions_free(struct functions *functions);

#endif
