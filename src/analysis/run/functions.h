/* A run's functions: as the launcher named them, or else its sampled sites, named now. */
#ifndef ANALYSIS_RUN_FUNCTIONS_H
#define ANALYSIS_RUN_FUNCTIONS_H

#include "analysis/fit/estimate.h"
#include "common/store/reader.h"

#define NO_SAMPLE "(no sample)"

struct function {
    const struct function_row *row;
    struct estimate estimate;
};

struct functions {
    struct function_row *rows; /* most direct energy first */
    struct site_row *sites;    /* in the file's order, each with its row of those */
    struct function *list;     /* most estimated energy first; made by functions_estimate */
    size_t count, site_count;
    bool were_sampled;
    char unnamed[MODULE_PATH_SIZE + 128]; /* why some are shown by library, if it is not that they are stripped */
};

/* False if a table is damaged, or memory runs out. */
bool functions_load(struct functions *functions, struct reader *reader);

/* Adds a row for what no sample explains, so that all add up to the run's last row, and corrects them by the fit. In
 * the evidence, sites become functions. False if memory runs out. */
bool functions_estimate(struct functions *functions, const struct record *last, struct evidence *evidence,
                        struct fit_notes *notes);

void functions_free(struct functions *functions);

#endif
