/* One rank's part in a run, from open to close. */
#ifndef LIBRARY_MPI_RUN_H
#define LIBRARY_MPI_RUN_H

#include "library/mpi/budgets.h"
#include "library/mpi/checkpoint.h"
#include "library/mpi/counters.h"
#include "library/mpi/timed.h"
#include "settings/settings.h"

struct run_options {
    const char *path;
    const char *command_line; /* NULL: this process's */
    const struct function_sampler *sampler;
    bool has_timed_rows;
    bool follows_discarded; /* a run that has given the warnings about meters */
};

struct run {
    int64_t rows; /* that this rank has marked, with the opening one */
    int64_t resets, last_step;
    struct counters *counters;
    bool is_monitor;
    struct monitor monitor;
    bool has_timed_rows; /* on a monitor */
    struct timed timed;
    struct snapshot_source snapshot_source;
    struct checkpoint checkpoint;

    struct topology topology;
    struct settings settings;
    struct counter_table counter_table;
    struct books books;
    struct meter *meter;
    struct writer *writer;
    struct run_attributes attributes;
    bool was_cut_short; /* set before close, it leaves the file incomplete */
};

/* Collective; the settings are in place and the same on all ranks. The run is open unless PM_MPI_NO_RESOURCES is
 * returned, which all ranks agree on. */
int run_open(struct run *run, MPI_Comm comm, const struct run_options *options);

/* When monitor_log asks for it. `gap` is the time between the last two marks. Returns a status for the caller. */
int run_service(struct run *run, int64_t gap);

/* Does the pending work of a run that may make no marks. */
void run_progress(struct run *run);

/* Collective. */
int run_close(struct run *run);

/* Collective. Closes it without a word, and puts back any file that was at its path. */
void run_discard(struct run *run);

#endif
