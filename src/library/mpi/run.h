/* One rank's part in a run, from open to close. */
#ifndef LIBRARY_MPI_RUN_H
#define LIBRARY_MPI_RUN_H

#include "library/mpi/clocks.h"
#include "library/mpi/counters.h"
#include "library/mpi/monitor.h"
#include "library/mpi/node_rounds.h"
#include "library/mpi/node_setup.h"
#include "rank/preload_abi.h"

struct run_options {
    const char *path;
    const struct function_sampler *sampler;
    bool follows_discarded; /* a run that has given the warnings about meters */
};

struct run {
    int64_t rows; /* that this rank has marked, with the opening one */
    int64_t resets, last_step;
    struct counters *counters;
    bool is_monitor;
    struct monitor monitor;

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

/* Collective. Returns a status. When rank 0 has waited long for the others, it asks `may_be_deadlocked`, unless that is
 * NULL, whether they may be waiting for it in turn. If so, all ranks give the run up and leave its file incomplete. */
int run_close(struct run *run, bool (*may_be_deadlocked)(void));

/* Collective. Returns the greatest of the ranks' statuses, and waits for it without spinning for long. */
int run_agree_on_status(const struct run *run, int status);

/* Frees all that run_open made. */
void run_release(struct run *run, bool shm_is_in_use);

#endif
