/* One rank's side of a run that a linked program has opened, from open to close. */
#ifndef LIBRARY_MPI_RUN_H
#define LIBRARY_MPI_RUN_H

#include "common/base/cycle_clock.h"
#include "library/mpi/clocks.h"
#include "library/mpi/counters.h"
#include "library/mpi/monitor.h"
#include "library/mpi/node_rounds.h"
#include "library/mpi/node_setup.h"
#include "rank/own_cost.h"
#include "rank/preload_abi.h"

struct run_options {
    const char *path;                       /* as the program gave it; may be NULL */
    const struct function_sampler *sampler; /* the preload's, or NULL */
    bool follows_discarded; /* this run replaces a launcher's run that has already warned about meters */
};

struct run {
    int64_t rows; /* that this rank has marked, with the opening one */
    int64_t resets, last_step;
    struct counters *counters; /* NULL if no PAPI events are counted */
    bool is_monitor;
    struct call_timer timer;
    struct cycle_clock clock; /* of the marks */
    struct monitor monitor;

    struct node_rounds rounds;
    struct clock_offset opening_offset;
    struct topology topology;
    struct settings settings;
    struct counter_table counter_table;
    struct node_setup node;
    const struct function_sampler *sampler; /* NULL unless this process is sampled */
    int64_t begin;                          /* on the node's clock */
    bool has_arrived;                       /* at the close */
    bool is_shm_in_use;                     /* after that, by a thread or signal handler that did not stop in time */
    struct output *output;                  /* NULL except on rank 0 */
};

/* Opens a run on `comm`, and returns a status. Collective. The caller has set `run->settings`, alike on all ranks. The
 * run is open unless the status is PM_MPI_NO_RESOURCES, which all ranks agree on. */
int run_open(struct run *run, MPI_Comm comm, const struct run_options *options);

/* Does a mark's pending work on rows and checkpoints, when monitor_log asks for it. `elapsed` is the time between the
 * last two marks. Returns the mark's status. */
int run_service(struct run *run, int64_t elapsed);

/* Stops this rank's measuring, and returns whether all ranks have come to the close by the deadline. Only run_close, or
 * this call again, may follow. */
bool run_await_others(struct run *run, int64_t deadline);

/* Waits for all ranks, completes the file, frees the run, and returns a status. Collective. When rank 0 has waited 10
 * s, it asks `may_be_deadlocked`, which may be NULL, whether the others may be waiting for it in turn. If so, or if an
 * MPI call has failed, the run is given up: the file stays incomplete, and the status is PM_MPI_FILE_ERROR. */
int run_close(struct run *run, bool (*may_be_deadlocked)(void));

/* The rest is shared by run.c and run_close.c.
 *
 * Collective. Returns the greatest of the ranks' statuses. A long wait naps, so this also serves as a barrier that does
 * not spin. */
int run_agree_on_status(const struct run *run, int status);

/* Frees all that run_open made, except the counters. The node's shared memory stays mapped if `shm_is_in_use`. */
void run_release(struct run *run, bool shm_is_in_use);

#endif
