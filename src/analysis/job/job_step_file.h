/* The file of one job step, read only as far as is needed to add job steps up. */
#ifndef ANALYSIS_JOB_JOB_STEP_FILE_H
#define ANALYSIS_JOB_JOB_STEP_FILE_H

#include "common/store/result_reader.h"

/* A row of /nodes. In an incomplete file, it is brought forward from the checkpoint to the last record. */
struct job_step_node {
    double start_s, end_s; /* on the job step's clock */
    double measured_end_s; /* earlier than end_s if the node's agent was lost; start_s if the node has no energy */
    double energy_j[COMPONENT_COUNT];
};

struct job_step_file {
    struct result_reader *reader;
    const struct run_attributes *attributes;
    struct record last; /* the last row of /records that was written */
    struct node_row *rows;
    struct job_step_node *nodes; /* one for each of `rows` */
    struct sensor_row *sensors;
    size_t node_count, sensor_count;
};

#define JOB_STEP_FILE_DAMAGED "it is damaged: one of its tables cannot be read"

/* False, with the cause in `problem`, if the file can't be read; freeing it is then harmless. A file that is read a
 * second time may have grown, so pass the first reading's last record as `last`. Otherwise pass NULL. */
bool job_step_file_load(struct job_step_file *file, const char *path, const struct record *last, char *problem,
                        size_t size);
void job_step_file_free(struct job_step_file *file);

#endif
