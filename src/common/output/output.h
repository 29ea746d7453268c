/* Rank 0's output of a run: rows and tables for the writer, and messages for the user. It needs no MPI. */
#ifndef COMMON_OUTPUT_OUTPUT_H
#define COMMON_OUTPUT_OUTPUT_H

#include "common/output/record_writer.h"
#include "common/output/summary.h"

struct output_options {
    const char *path;        /* as the program gave it; may be NULL */
    char *const *command;    /* the program and its arguments, or NULL for this process's */
    const char *mpi_version; /* from MPI_Get_library_version, or NULL */
    int nodes, ranks;
    size_t node_batch;      /* as for record_writer_create */
    bool follows_discarded; /* an earlier run, since discarded, has given the warnings about meters */
};

struct output {
    struct writer_link writer;
    struct record_writer records;
    struct counter_table counters;
    struct summary summary;
    struct run_attributes attributes;
    enum table_round round;
    int64_t last_checkpoint; /* the age of the run when the last checkpoint began */
    bool warns_of_meters, has_warned_of_agents;

    /* The caller sets these before the final round. */
    bool has_regions;
    int64_t counter_resets;
};

/* Chooses the result file's path: that of the settings, or else `given`, which may be NULL, or else the default.
 * Placeholders such as %j are expanded. `path` has PATH_MAX bytes. */
void output_choose_path(const struct settings *settings, const char *given, char *path);

/* Starts the writer. `settings` must outlive the output. Returns false, after a message, if there can be no output. It
 * must be destroyed either way. */
bool output_open(struct output *output, const struct settings *settings, const struct output_options *options);

/* Frees the output. A file that output_close has not completed is discarded. */
void output_destroy(struct output *output);

/* A round: begin it, put every node's pieces, and end it. Ending a round may print warnings, and ending the opening
 * round waits a short time for the file. */
void output_begin_round(struct output *output, enum table_round round);
void output_put(struct output *output, struct piece piece);
void output_end_round(struct output *output);

/* Waits for the file to be completed. Returns PM_MPI_OK or PM_MPI_FILE_ERROR. */
int output_close(struct output *output, bool prints_summary);

#endif
