/* One rank's part in a run, from open to close. */
#ifndef LIBRARY_MPI_RUN_H
#define LIBRARY_MPI_RUN_H

#include "library/mpi/clocks.h"
#include "library/mpi/counters.h"
#include "library/mpi/node_rounds.h"
#include "library/mpi/node_setup.h"
#include "library/mpi/timed.h"
#include "library/preload_abi.h"

struct run_options {
    const char *path;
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
    struct node_rounds rounds;
    struct clock_fix first_fix;
    struct topology topology;
    struct settings settings;
    struct counter_table counter_table;
    struct node_setup node;
    const struct function_sampler *sampler; /* NULL unless this process is sampled */
    int64_t begin;
    struct output *output; /* on rank 0 */
};

/* Collective; the settings are in place and the same on all ranks. The run is open unless PM_MPI_NO_RESOURCES is
 * returned, which all ranks agree on. */
int run_open(struct run *run, MPI_Comm comm, const struct run_options *options);

/* When monitor_log asks for it. `gap` is the time between the last two marks. Returns a status for the caller. */
int run_service(struct run *run, int64_t gap);

/* Does the pending work of a run that may make no marks. */
void run_progress(struct run *run);

struct close_options {
    bool discards; /* closes it without a word, and puts back any file that was at its path */
    /* Optional. When rank 0 has waited long for the others, it asks this whether they may be waiting for it in turn.
     * If so, all ranks give the run up and leave its file incomplete. */
    bool (*may_be_deadlocked)(void);
};

/* Collective. Returns a status. */
int run_close(struct run *run, const struct close_options *options);

/* Collective. Returns the greatest of the ranks' statuses, and waits for it without spinning for long. */
int run_agree_on_status(const struct run *run, int status);

/* Frees all that run_open made. */
void run_release(struct run *run, bool shm_is_in_use);

#endif
