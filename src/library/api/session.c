#include "library/api/session.h"

#include "common/base/message.h"
#include "common/helpers/exit_status.h"
#include "common/output/provenance.h"
#include "library/api/finalize.h"
#include "library/api/misuse.h"
#include "library/mpi/launch_comm.h"
#include "library/mpi/run.h"
#include "rank/caller_state.h"
#include "rank/own_use.h"
#include "rank/run_lock.h"

/* While SWITCHED_OFF, calls do nothing and succeed: under PM_MPI_DISABLE, after a failed open, and in a forked
 * child. */
static _Atomic enum { NEVER_OPENED, OPEN, CLOSING, CLOSED, SWITCHED_OFF } state;

/* Work has a lock of its own, so that a mark on another thread neither holds it up nor loses it. */
static run_lock work_lock;
static struct work work;

/* All that follows needs the lock. */
static run_lock lock;
static struct run run;
struct substep_names session_substep_names;

static const struct preload_calls *preload;
static bool launcher_ignores_program; /* the program has called open on only some ranks, so its marks are dropped */

/* Until the program opens a run of its own, its calls go to the launcher's. */
static bool has_launchers_run(void)
{
    return preload && state != OPEN && preload->has_run();
}

static int unlock(int status)
{
    run_lock_release(&lock);
    return status;
}

static int refuse(const char *call)
{
    if (state == SWITCHED_OFF)
        return PM_MPI_OK;
    if (!mpi_is_running())
        return misuse_report(MISUSE_NO_MPI, call);
    return misuse_report(state == NEVER_OPENED ? MISUSE_BEFORE_OPEN : MISUSE_AFTER_CLOSE, call);
}

/* True, with the lock taken, if a run is open. Otherwise sets the status that the public call should return. */
static inline bool enter_run(enum run_lock_mode mode, const char *call, int *status)
{
    if (state == SWITCHED_OFF)
        *status = PM_MPI_OK;
    else if (!run_lock_take(&lock, mode))
        *status = misuse_report(MISUSE_CONCURRENT, call);
    else if (state != OPEN)
        *status = unlock(refuse(call));
    else
        return true;
    return false;
}

static int refuse_on_any_thread(const char *call)
{
    if (state == SWITCHED_OFF)
        return PM_MPI_OK;
    return state == OPEN ? PM_MPI_NO_RESOURCES : misuse_report(MISUSE_NO_RUN, call);
}

int session_pass_on_region_begin(const char *name, const char *variant, const char *call)
{
    return has_launchers_run() ? preload->region_begin(name, variant) : refuse_on_any_thread(call);
}

int session_pass_on_region_end(const char *name, const char *call)
{
    return has_launchers_run() ? preload->region_end(name) : refuse_on_any_thread(call);
}

static int add_work(double amount, const char *unit, const char *call)
{
    if (!run_lock_take(&work_lock, LOCK_WHEN_FREE))
        return misuse_report(MISUSE_CONCURRENT, call);
    const bool is_added = work_add(&work, amount, unit);
    if (has_launchers_run())
        preload->take_work(&work);
    run_lock_release(&work_lock);
    return is_added ? PM_MPI_OK : misuse_report(MISUSE_BAD_WORK, call);
}

int session_add_work(double amount, const char *unit, const char *call)
{
    if (state != OPEN && !has_launchers_run())
        return refuse_on_any_thread(call);
    struct caller_state caller;
    caller_state_save(&caller);
    return caller_state_restore(&caller, add_work(amount, unit, call));
}

/* Returns the work so far, and starts the count again. */
static struct work take_work(void)
{
    struct work taken = {0};
    if (run_lock_take(&work_lock, LOCK_WHEN_FREE)) {
        taken = work;
        work = (struct work){0};
        run_lock_release(&work_lock);
    }
    return taken;
}

int session_energy(pm_mpi_scope_e scope, struct energy_so_far *energy, const char *call)
{
    if (state == SWITCHED_OFF && !has_launchers_run())
        return PM_MPI_OK;
    if (scope != PM_MPI_JOB && scope != PM_MPI_NODE)
        return misuse_report(MISUSE_BAD_SCOPE, call);
    const bool is_launched = has_launchers_run();
    const int status = (is_launched ? preload->energy : live_figures_energy)(scope, energy);
    if (status == PM_MPI_NOT_INITIALISED)
        return misuse_report(MISUSE_NO_RUN, call);
    return status == PM_MPI_NO_RESOURCES && is_launched && scope == PM_MPI_JOB
               ? misuse_report(MISUSE_LAUNCHED_JOBS_ENERGY, call)
               : status;
}

static void note_file(void)
{
    if (preload && run.output)
        preload->note_file(run.output->writer.is_lost ? "" : run.output->writer.status.path);
}

static int close_run(bool (*may_be_deadlocked)(void))
{
    struct caller_state caller;
    caller_state_save(&caller);
    state = CLOSED;
    const struct work done = take_work();
    if (run.output)
        provenance_add_work(&run.output->attributes, &done);
    const int status = run_close(&run, may_be_deadlocked);
    note_file();
    if (run.output && !run.output->writer.is_lost)
        exit_status_watch(run.output->writer.status.path, run.settings.archive);
    return caller_state_restore(&caller, status);
}

static bool awaits_close(void)
{
    return state == OPEN || state == CLOSING;
}

static void on_finalize(void)
{
    if (awaits_close() && run_lock_take(&lock, LOCK_WHEN_FREE)) {
        /* Another thread may have closed the run during the wait for the lock. */
        if (awaits_close())
            close_run(finalize_has_other_callbacks);
        run_lock_release(&lock);
    }
    struct caller_state caller;
    caller_state_save(&caller);
    launch_comm_close();
    caller_state_restore(&caller, PM_MPI_OK);
}

void session_close_at_finalize(void)
{
    finalize_set_callback(on_finalize);
}

/* A forked child must not write in the shared memory of its parent's run. */
static void leave_run_in_child(void)
{
    state = SWITCHED_OFF;
}

/* Collective. Rank 0 reads the settings, and sends the other ranks those that they need. */
static void broadcast_settings(MPI_Comm comm, enum api_family family, bool warns)
{
    int rank;
    PMPI_Comm_rank(comm, &rank);
    if (rank == 0 && warns)
        settings_load(&run.settings, family);
    else if (rank == 0)
        settings_load_quietly(&run.settings);
    if (rank == 0 && run.settings.functions && !preload) {
        message("PM_MPI_FUNCTIONS is ignored: it needs pm-mpi run, or libpmmpi_preload.so in LD_PRELOAD.");
        run.settings.functions = false;
    }
    PMPI_Bcast(&run.settings, offsetof(struct settings, output), MPI_BYTE, 0, comm);
}

static void share_substep_names(void)
{
    if (state == OPEN && run.topology.rank == 0)
        substep_names_copy(&run.node.shm->substep_names, &session_substep_names);
    else if (has_launchers_run())
        preload->take_substep_names();
}

static int open_run(MPI_Comm comm, struct run_options options)
{
    static bool has_fork_handler;
    state = SWITCHED_OFF;
    options.sampler = preload && !has_launchers_run() ? &preload->sampler : NULL;
    const int status = run.settings.disable ? PM_MPI_OK : run_open(&run, comm, &options);
    if (run.settings.disable || status == PM_MPI_NO_RESOURCES)
        return status;
    note_file();
    session_close_at_finalize();
    has_fork_handler = has_fork_handler || pthread_atfork(NULL, NULL, leave_run_in_child) == 0;
    take_work();
    state = OPEN;
    share_substep_names();
    return status;
}

/* Collective, because only some ranks may have the preload, and all must come to the same decision. */
static bool all_have_launchers_run(MPI_Comm comm)
{
    int have_all = has_launchers_run();
    PMPI_Allreduce(MPI_IN_PLACE, &have_all, 1, MPI_INT, MPI_MIN, comm);
    return have_all;
}

static int open_for_program(MPI_Comm comm, const char *path, enum api_family family, const char *call)
{
    const int64_t start = clock_now();
    int ranks, world_ranks, is_inter = 0;
    if (!mpi_is_running())
        return misuse_report(MISUSE_NO_MPI, call);
    if (state == OPEN)
        return misuse_report(MISUSE_SECOND_OPEN, call);
    if (state == CLOSING)
        close_run(NULL);
    if (comm == MPI_COMM_NULL || PMPI_Comm_test_inter(comm, &is_inter) != MPI_SUCCESS || is_inter)
        return misuse_report(MISUSE_BAD_COMM, call);
    misuse_set_communicator(comm);
    PMPI_Comm_size(comm, &ranks);
    PMPI_Comm_size(MPI_COMM_WORLD, &world_ranks);
    if (ranks != world_ranks && all_have_launchers_run(comm)) {
        launcher_ignores_program = true;
        return misuse_report(MISUSE_SUBSET_OF_LAUNCH, call);
    }
    const bool takes_over = ranks == world_ranks && has_launchers_run();
    const bool has_warned_of_meters = takes_over && preload->cancel_run();
    broadcast_settings(comm, family, !takes_over || family != API_PM);
    const int status = open_run(comm, (struct run_options){.path = path, .follows_discarded = has_warned_of_meters});
    own_use_note_open(clock_now() - start);
    return status;
}

int session_open(MPI_Comm comm, const char *path, enum api_family family, const char *call)
{
    if (!run_lock_take(&lock, LOCK_IF_FREE))
        return misuse_report(MISUSE_CONCURRENT, call);
    struct caller_state caller;
    caller_state_save(&caller);
    return unlock(caller_state_restore(&caller, open_for_program(comm, path, family, call)));
}

/* As enter_run, for a close. */
static bool enter_close(const char *call, int *status)
{
    *status = PM_MPI_OK;
    if (state == CLOSING && run_lock_take(&lock, LOCK_WHEN_FREE)) {
        if (state == CLOSING)
            return true;
        run_lock_release(&lock);
    }
    return !has_launchers_run() && enter_run(LOCK_WHEN_FREE, call, status);
}

int session_close(const char *call)
{
    int status;
    return enter_close(call, &status) ? unlock(close_run(NULL)) : status;
}

int session_close_unless_alone(int64_t patience, const char *call)
{
    int status;
    if (!enter_close(call, &status))
        return status;
    struct caller_state caller;
    caller_state_save(&caller);
    state = CLOSING;
    status = run_await_others(&run, clock_now() + patience) ? close_run(NULL) : PM_MPI_ALREADY_OPEN;
    return unlock(caller_state_restore(&caller, status));
}

/* The slow paths of a mark are kept out of line. Only they save the caller's state, which would slow every mark. */
__attribute__((noinline)) static int service(int64_t elapsed)
{
    struct caller_state caller;
    caller_state_save(&caller);
    return caller_state_restore(&caller, run_service(&run, elapsed));
}

__attribute__((noinline)) static void count_events(void (*action)(struct counters *))
{
    struct caller_state caller;
    caller_state_save(&caller);
    const int64_t start = clock_now();
    action(run.counters);
    own_cost_add_since(start);
    caller_state_restore(&caller, PM_MPI_OK);
}

__attribute__((always_inline)) static inline int log_mark(int64_t step, int substep, enum row_kind kind)
{
    if (!run.is_monitor)
        return PM_MPI_OK;
    call_timer_start(&run.timer);
    const int64_t before = run.monitor.agent.end.mark.time, now = cycle_clock_now(&run.clock);
    const struct mark logged = {.time = now, .step = step, .substep = substep, .kind = (int32_t)kind};
    const bool needs_service = monitor_log(&run.monitor, logged);
    call_timer_stop(&run.timer);
    return needs_service ? service(now - before) : PM_MPI_OK;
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

__attribute__((noinline)) static int record_in_launchers_run(int64_t step, int substep, bool initial_sync,
                                                             bool initial_rec)
{
    struct caller_state caller;
    const bool both_rows = initial_sync && initial_rec;
    if (launcher_ignores_program)
        return PM_MPI_OK;
    caller_state_save(&caller);
    if (both_rows)
        preload->mark(step, substep, KIND_BEFORE_BARRIER);
    if (initial_sync)
        preload->barrier();
    preload->mark(step, substep, both_rows ? KIND_AFTER_BARRIER : KIND_MARK);
    return caller_state_restore(&caller, PM_MPI_OK);
}

int session_record(int64_t step, int substep, bool initial_sync, bool initial_rec, const char *call)
{
    int status;
    if (has_launchers_run())
        return record_in_launchers_run(step, substep, initial_sync, initial_rec);
    if (!enter_run(LOCK_IF_FREE, call, &status))
        return status;
    return unlock(record(step, substep, initial_sync, initial_rec));
}

int session_name_substep(int substep, const char *name, const char *call)
{
    if (state == SWITCHED_OFF)
        return PM_MPI_OK;
    if (!run_lock_take(&lock, LOCK_IF_FREE))
        return misuse_report(MISUSE_CONCURRENT, call);
    if (!substep_names_set(&session_substep_names, substep, name))
        return unlock(misuse_report(MISUSE_BAD_SUBSTEP_NAME, call));
    share_substep_names();
    return unlock(PM_MPI_OK);
}

int session_reset(bool initial_sync, const char *call)
{
    int status;
    if (has_launchers_run())
        return PM_MPI_OK;
    if (!enter_run(LOCK_IF_FREE, call, &status))
        return status;
    if (initial_sync)
        barrier();
    count_events(counters_reset);
    run.resets++;
    return unlock(log_mark(run.last_step, 0, KIND_RESET));
}

void session_use_preload(const struct preload_calls *attached)
{
    preload = attached;
}

bool session_is_calling(void)
{
    return run_lock_is_held_by_caller(&lock);
}
