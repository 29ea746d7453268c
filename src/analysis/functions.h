/* A run's functions: as the launcher named them, or else its sampled sites, named now. */
#ifndef ANALYSIS_FUNCTIONS_H
#define ANALYSIS_FUNCTIONS_H

#include "store/reader.h"

#define NO_SAMPLE "(no sample)"

struct functions {
    struct function_row *rows; /* most energy first */
    size_t count;
    bool were_sampled;
    char unnamed[MODULE_PATH_SIZE + 128]; /* why some are shown by library, if it is not that they are stripped */
};

/* False if a table is damaged, or memory runs out. */
bool functions_load(struct functions *functions, struct reader *reader);

/* Adds a row for what no sample explains, so that all add up to the run's last row. */
void functions_complete(struct functions *functions, const struct record *last);

void functions_free(struct functions *functions);

#endif
