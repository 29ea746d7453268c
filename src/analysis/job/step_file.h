/* The file of one step of a job, read only as far as adding steps up needs. */
#ifndef ANALYSIS_JOB_STEP_FILE_H
#define ANALYSIS_JOB_STEP_FILE_H

#include "common/store/reader.h"

/* A row of /nodes. In an incomplete file, it is brought forward from the checkpoint to the last record. */
struct step_node {
    double start_s, end_s; /* on the step's clock */
    double measured_end_s; /* earlier than end_s if its agent was lost; start_s if it has no energy */
    double energy_j[COMPONENT_COUNT];
};

struct step_file {
    struct reader *reader;
    const struct run_attributes *attributes;
    struct record last; /* the last row that was written */
    struct node_row *rows;
    struct step_node *nodes; /* one for each of `rows` */
    struct sensor_row *sensors;
    size_t node_count, sensor_count;
};

#define STEP_FILE_DAMAGED "it is damaged: one of its tables cannot be read"

/* False, with the cause, if it can't be read. A file that is read again may have grown: `last`, unless NULL, is then
 * the last record of the first reading. */
bool step_file_load(struct step_file *file, const char *path, const struct record *last, char *problem, size_t size);
void step_file_free(struct step_file *file);

#endif
