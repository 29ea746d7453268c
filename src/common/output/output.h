/* All that leaves a run, on rank 0: rows and tables for the writer, and messages for the user. It needs no MPI. */
#ifndef COMMON_OUTPUT_OUTPUT_H
#define COMMON_OUTPUT_OUTPUT_H

#include "common/output/record_writer.h"
#include "common/output/summary.h"

struct output_options {
    const char *path;         /* as the program gave it; may be NULL */
    const char *command_line; /* NULL: this process's */
    int nodes, ranks;
    size_t node_batch;      /* as for record_writer_create */
    bool follows_discarded; /* a run that has given the warnings about meters */
};

struct output {
    struct writer_link writer;
    struct record_writer records;
    struct counter_table counters;
    struct summary summary;
    struct run_attributes attributes;
    enum table_round round;
    int64_t last_checkpoint; /* the age of the run when it began */
    bool warns_of_meters, has_warned_of_agents;

    /* The caller sets these before the final round. */
    bool has_regions;
    int64_t counter_resets;
};

/* The path that the settings name, or else the given one, which may be NULL. `path` has PATH_MAX bytes. */
void output_choose_path(const struct settings *settings, const char *given, char *path);

/* Starts the writer. The settings must last. False, after a message, if
 * there can be no output; it must be destroyed either way. */
bool output_open(struct output *output, const struct settings *settings, const struct output_options *options);
void output_destroy(struct output *output);

/* A round of every node's tables. Ending the opening round waits a short time for the file. */
void output_begin_round(struct output *output, enum table_round round);
void output_put(struct output *output, struct piece piece);
void output_end_round(struct output *output);

/* Waits for the file, and returns a status. */
int output_close(struct output *output, bool prints_summary);

#endif
