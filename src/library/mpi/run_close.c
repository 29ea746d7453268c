/* Closing a run. */
#include "library/mpi/run.h"

#include "common/base/backoff.h"
#include "common/base/message.h"
#include "library/mpi/errors.h"
#include "library/mpi/rank_tables.h"
#include "rank/own_use.h"

#include <inttypes.h>

#define WAIT_BEFORE_SUSPECTING_DEADLOCK (10 * SECOND)
#define LONGEST_WAIT_TO_SEND SECOND

/* What rank 0 tells the others once they have all come to the close, or once it has stopped waiting for them. */
struct close_decision {
    int64_t most_rows, fewest_rows, rank_0_rows, rank_0_resets;
    int64_t is_deadlocked, has_failed; /* either means that the run is given up */
};

/* Waits for a request, and meanwhile advances the run's reductions and checkpoints. False at the deadline. */
static bool await(struct run *run, MPI_Request *request, int64_t deadline)
{
    for (const int64_t start = clock_now(); !request_is_complete(request); back_off(start)) {
        if (clock_now() > deadline)
            return false;
        if (run->is_monitor) {
            monitor_progress(&run->monitor);
            node_rounds_progress(&run->rounds, clock_now(), 0);
        }
        counters_progress(run->counters);
    }
    return true;
}

/* Static, because requests that are given up may still write to them. */
static int64_t own[3], greatest[3];
static struct close_decision decision;
static MPI_Request arrival, answer;

static void broadcast_decision(struct run *run)
{
    PMPI_Ibcast(&decision, sizeof decision / sizeof(int64_t), MPI_INT64_T, 0, run->topology.all, &answer);
}

static void arrive(struct run *run)
{
    if (run->has_arrived)
        return;
    run->has_arrived = true;
    own_use_end(true);
    run->is_shm_in_use = run->sampler && !run->sampler->stop();
    run->is_shm_in_use |= !live_figures_stop();
    regions_stop(clock_now() - run->begin);
    arrival = answer = MPI_REQUEST_NULL;
    /* The maximum of the negated count gives the minimum. */
    own[0] = run->rows;
    own[1] = -run->rows;
    own[2] = mpi_has_failed;
    PMPI_Ireduce(own, greatest, 3, MPI_INT64_T, MPI_MAX, 0, run->topology.all, &arrival);
    if (!run->output)
        broadcast_decision(run);
}

bool run_await_others(struct run *run, int64_t deadline)
{
    arrive(run);
    return await(run, run->output ? &arrival : &answer, deadline);
}

/* The run lasts until its last rank is done. Only rank 0 may decide to stop waiting, so that no rank goes on alone. */
static void await_all_ranks(struct run *run, bool (*may_be_deadlocked)(void))
{
    arrive(run);
    if (run->output) {
        const bool have_arrived = await(run, &arrival, clock_now() + WAIT_BEFORE_SUSPECTING_DEADLOCK) ||
                                  (!(may_be_deadlocked && may_be_deadlocked()) && await(run, &arrival, INT64_MAX));
        decision = (struct close_decision){.most_rows = greatest[0],
                                           .fewest_rows = -greatest[1],
                                           .rank_0_rows = run->rows,
                                           .rank_0_resets = run->resets,
                                           .is_deadlocked = !have_arrived,
                                           .has_failed = greatest[2] || mpi_has_failed};
        broadcast_decision(run);
    }
    await(run, &answer, run->output && decision.is_deadlocked ? clock_now() + LONGEST_WAIT_TO_SEND : INT64_MAX);
    if (!decision.is_deadlocked)
        await(run, &arrival, INT64_MAX);
}

/* Leaves the file incomplete, and stops the helpers. Messages may still be on their way, so the buffers and the
 * communicators are not freed. */
static int give_up(struct run *run, bool is_deadlocked)
{
    if (run->output && !is_deadlocked)
        message("one of pm_mpi's own MPI calls failed, so the run's file is left incomplete.");
    else if (run->output)
        message("rank 0 is in MPI_Finalize, and the other ranks may be waiting for it there, so the run's file is left "
                "incomplete. Call pm_mpi_close on every rank before MPI_Finalize.");
    if (run->output)
        output_close(run->output, false);
    if (run->is_monitor)
        agent_link_close(&run->monitor.agent);
    readers_stop(&run->node.readers);
    return PM_MPI_FILE_ERROR;
}

static void finish_records(struct run *run, int64_t rows, int64_t time)
{
    agent_link_end(
        &run->monitor.agent, rows,
        (struct mark){.time = time, .step = (int64_t)((uint64_t)run->last_step + 1), .substep = 1, .kind = KIND_CLOSE});
    monitor_finish(&run->monitor);
}

static int complete_file(struct run *run, bool has_regions)
{
    run->rounds.clock = clocks_map(&run->topology, run->opening_offset, clocks_compare(&run->topology), run->begin);
    if (run->output) {
        run->output->has_regions = has_regions;
        run->output->counter_resets = run->resets;
    }
    table_merge_run(&run->rounds.merge, ROUND_FINAL);
    table_merge_run(&run->rounds.merge, ROUND_DETAILS);
    if (!run->output || mpi_has_failed)
        return PM_MPI_OK;
    return output_close(run->output, !run->settings.quiet);
}

static int check_marks(const struct run *run)
{
    if (decision.most_rows == decision.fewest_rows) {
        if (run->output)
            summary_warn_of_mismatches(run->output->records.mismatched_marks);
        return PM_MPI_OK;
    }
    if (run->output)
        message("ranks made different numbers of marks, from %" PRId64 " to %" PRId64 ". The file has rank 0's %" PRId64
                ". The total is right, but rows may add up different steps: make the same marks on every rank.",
                decision.fewest_rows - 1, decision.most_rows - 1, decision.rank_0_rows - 1);
    return PM_MPI_UNEQUAL_MARKS;
}

int run_close(struct run *run, bool (*may_be_deadlocked)(void))
{
    await_all_ranks(run, may_be_deadlocked);
    if (decision.is_deadlocked || decision.has_failed)
        return give_up(run, decision.is_deadlocked);

    const int64_t time = cycle_clock_now(&run->clock);
    counters_end(run->counters, decision.rank_0_rows);
    if (run->is_monitor)
        finish_records(run, decision.rank_0_rows + decision.rank_0_resets, time);
    int status = check_marks(run);
    /* The other ranks nap here until the monitor ranks have the meters' last update, which would count any spinning. */
    run_agree_on_status(run, PM_MPI_OK);
    counters_close(run->counters);

    const bool has_regions = rank_tables_collect(&run->topology, run->is_monitor ? &run->monitor.agent : NULL);
    const int file_status = run->is_monitor ? complete_file(run, has_regions) : PM_MPI_OK;
    status = run_agree_on_status(run, status != PM_MPI_OK ? status : file_status);
    if (mpi_has_failed)
        return give_up(run, false);
    run_release(run, !regions_release() || run->is_shm_in_use);
    return status;
}
