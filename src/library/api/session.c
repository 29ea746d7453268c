#include "library/api/session.h"

#include "base/message.h"
#include "library/api/caller_state.h"
#include "library/api/finalize.h"
#include "library/api/misuse.h"
#include "library/api/run_lock.h"

#include "library/mpi/run.h"

static _Atomic enum { NEVER_OPENED, OPEN, CLOSED, SWITCHED_OFF } state;

/* All that follows needs the lock. */
static run_lock lock;
static struct run run;

static struct {
    const struct preload *preload;
    bool owns_run;
    bool ignores_program; /* which has opened on only some ranks */
    int64_t marks;
} launch;

static int unlock(int status)
{
    run_lock_give(&lock);
    return status;
}

static int refuse(const char *call)
{
    if (state == SWITCHED_OFF)
        return PM_MPI_OK;
    return misuse_report(!mpi_is_running() ? MISUSE_NO_MPI
                         : state == CLOSED ? MISUSE_AFTER_CLOSE
                                           : MISUSE_BEFORE_OPEN,
                         call);
}

/* Takes the lock of an open run. Otherwise it gives the status that the call should return. */
static inline bool enter_run(enum run_lock_use use, const char *call, int *status)
{
    if (state == SWITCHED_OFF)
        *status = PM_MPI_OK;
    else if (!run_lock_take(&lock, use))
        *status = misuse_report(MISUSE_CONCURRENT, call);
    else if (state != OPEN)
        *status = unlock(refuse(call));
    else
        return true;
    return false;
}

int session_refuse_region(const char *call)
{
    if (state == SWITCHED_OFF)
        return PM_MPI_OK;
    return state == OPEN ? PM_MPI_NO_RESOURCES : misuse_report(MISUSE_REGION, call);
}

static void note_file(void)
{
    if (launch.preload && run.output)
        launch.preload->note_file(run.output->writer.is_lost ? "" : run.output->writer.status.path);
}

static int close_run(struct close_options options)
{
    struct caller_state caller;
    caller_state_save(&caller);
    launch.owns_run = launch.ignores_program = false;
    state = CLOSED;
    const int status = run_close(&run, &options);
    note_file();
    return caller_state_restore(&caller, status);
}

static void close_at_finalize(void)
{
    if (state == OPEN && run_lock_take(&lock, LOCK_FOR_CLOSE))
        unlock(state == OPEN ? close_run((struct close_options){.may_be_deadlocked = finalize_has_other_callbacks})
                             : 0);
}

/* The run is the parent's, and the child must not write in its memory. */
static void leave_run_in_child(void)
{
    state = SWITCHED_OFF;
}

static void share_settings(MPI_Comm comm, enum api_family family)
{
    int rank;
    PMPI_Comm_rank(comm, &rank);
    if (rank == 0)
        settings_load(&run.settings, family);
    if (rank == 0 && run.settings.functions && !launch.preload) {
        message("PM_MPI_FUNCTIONS is ignored: it needs pm-mpi run, or libpmmpi_preload.so in LD_PRELOAD.");
        run.settings.functions = false;
    }
    PMPI_Bcast(&run.settings, offsetof(struct settings, output), MPI_BYTE, 0, comm);
}

static int open_run(MPI_Comm comm, struct run_options options)
{
    static bool knows_forks;
    state = SWITCHED_OFF;
    options.sampler = launch.preload ? &launch.preload->sampler : NULL;
    const int status = run.settings.disable ? PM_MPI_OK : run_open(&run, comm, &options);
    if (run.settings.disable || status == PM_MPI_NO_RESOURCES)
        return status;
    note_file();
    finalize_call(close_at_finalize);
    knows_forks = knows_forks || pthread_atfork(NULL, NULL, leave_run_in_child) == 0;
    state = OPEN;
    return status;
}

static int open_for_program(MPI_Comm comm, const char *path, enum api_family family, const char *call)
{
    const bool takes_over = launch.owns_run;
    int ranks, is_inter = 0;
    if (!mpi_is_running())
        return misuse_report(MISUSE_NO_MPI, call);
    if (state == OPEN && !takes_over)
        return misuse_report(MISUSE_SECOND_OPEN, call);
    if (comm == MPI_COMM_NULL || PMPI_Comm_test_inter(comm, &is_inter) != MPI_SUCCESS || is_inter)
        return misuse_report(MISUSE_BAD_COMM, call);
    PMPI_Comm_size(comm, &ranks);
    if (takes_over && ranks != run.topology.ranks) {
        launch.ignores_program = true;
        return misuse_report(MISUSE_PART_OF_LAUNCH, call);
    }
    if (takes_over)
        close_run((struct close_options){.discards = true});
    /* Loading them again would repeat their warnings. */
    if (!takes_over || family != API_PM || comm != MPI_COMM_WORLD)
        share_settings(comm, family);
    return open_run(comm, (struct run_options){.path = path, .follows_discarded = takes_over});
}

int session_open(MPI_Comm comm, const char *path, enum api_family family, const char *call)
{
    if (!run_lock_take(&lock, LOCK_FOR_MARK))
        return misuse_report(MISUSE_CONCURRENT, call);
    struct caller_state caller;
    caller_state_save(&caller);
    return unlock(caller_state_restore(&caller, open_for_program(comm, path, family, call)));
}

int session_close(const char *call)
{
    int status;
    if (!enter_run(LOCK_FOR_CLOSE, call, &status))
        return status;
    return unlock(launch.owns_run ? PM_MPI_OK : close_run((struct close_options){0}));
}

__attribute__((noinline)) static int service(int64_t gap)
{
    struct caller_state caller;
    caller_state_save(&caller);
    return caller_state_restore(&caller, run_service(&run, gap));
}

__attribute__((noinline)) static void count_events(void (*action)(struct counters *))
{
    struct caller_state caller;
    caller_state_save(&caller);
    action(run.counters);
    caller_state_restore(&caller, PM_MPI_OK);
}

__attribute__((always_inline)) static inline int log_mark(int64_t step, int substep, enum row_kind kind)
{
    if (!run.is_monitor)
        return PM_MPI_OK;
    const int64_t before = run.monitor.agent.end.mark.time, now = clock_now();
    return monitor_log(&run.monitor, (struct mark){now, step, substep, (int32_t)kind}) ? service(now - before)
                                                                                       : PM_MPI_OK;
}

static inline int mark(int64_t step, int substep, enum row_kind kind)
{
    run.rows++;
    run.last_step = step;
    if (run.counters)
        count_events(counters_mark);
    return log_mark(step, substep, kind);
}

static void barrier(void)
{
    int error = errno;
    PMPI_Barrier(run.topology.all);
    errno = error;
}

static inline int record(int64_t step, int substep, bool initial_sync, bool initial_rec)
{
    if (!initial_sync && !run.settings.sync)
        return mark(step, substep, KIND_MARK);
    const bool both_rows = initial_sync && initial_rec;
    int before = both_rows ? mark(step, substep, KIND_BEFORE_BARRIER) : PM_MPI_OK;
    barrier();
    int after = mark(step, substep, both_rows ? KIND_AFTER_BARRIER : KIND_MARK);
    return before != PM_MPI_OK ? before : after;
}

int session_record(int64_t step, int substep, bool initial_sync, bool initial_rec, const char *call)
{
    int status;
    if (!enter_run(LOCK_FOR_MARK, call, &status))
        return status;
    return unlock(launch.ignores_program ? PM_MPI_OK : record(step, substep, initial_sync, initial_rec));
}

int session_reset(bool initial_sync, const char *call)
{
    int status;
    if (!enter_run(LOCK_FOR_MARK, call, &status))
        return status;
    if (launch.owns_run)
        return unlock(PM_MPI_OK);
    if (initial_sync)
        barrier();
    count_events(counters_reset);
    run.resets++;
    return unlock(log_mark(run.last_step, 0, KIND_RESET));
}

void session_use_preload(const struct preload *preload)
{
    launch.preload = preload;
}

bool session_launch(void)
{
    if (!run_lock_take(&lock, LOCK_FOR_LAUNCHER))
        return false;
    share_settings(MPI_COMM_WORLD, API_PM);
    open_run(MPI_COMM_WORLD, (struct run_options){.has_timed_rows = true});
    launch.owns_run = state == OPEN;
    return unlock(launch.owns_run);
}

void session_tick(void)
{
    if (state != OPEN || !run_lock_take(&lock, LOCK_IF_FREE))
        return;
    struct caller_state caller;
    caller_state_save(&caller);
    if (launch.owns_run)
        run_progress(&run);
    unlock(caller_state_restore(&caller, PM_MPI_OK));
}

void session_control(int level)
{
    if (state == OPEN && run_lock_take(&lock, LOCK_FOR_LAUNCHER))
        unlock(launch.owns_run ? record(++launch.marks, level, false, false) : PM_MPI_OK);
}
