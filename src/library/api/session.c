#include "library/api/session.h"

#include "base/message.h"
#include "library/api/caller_state.h"
#include "library/api/misuse.h"
#include "library/mpi/run.h"

static _Atomic enum { NEVER_OPENED, OPEN, CLOSED, SWITCHED_OFF } state;
static struct run run;
static int finalize_key = MPI_KEYVAL_INVALID;

static struct {
    const struct preload *preload;
    _Atomic bool owns_run;
    bool ignores_program; /* which has opened on only some ranks */
    pthread_mutex_t lock; /* between its ticks and anything else */
    int64_t marks;
} launch = {.lock = PTHREAD_MUTEX_INITIALIZER};

static int refuse(const char *call)
{
    if (state == SWITCHED_OFF)
        return PM_MPI_OK;
    return misuse_report(!mpi_is_running() ? MISUSE_NO_MPI
                         : state == CLOSED ? MISUSE_AFTER_CLOSE
                                           : MISUSE_BEFORE_OPEN,
                         call);
}

int session_refuse_region(const char *call)
{
    if (state == SWITCHED_OFF)
        return PM_MPI_OK;
    return state == OPEN ? PM_MPI_NO_RESOURCES : misuse_report(MISUSE_REGION, call);
}

/* No tick comes after this. */
static void end_launch(void)
{
    pthread_mutex_lock(&launch.lock);
    launch.owns_run = launch.ignores_program = false;
    pthread_mutex_unlock(&launch.lock);
}

static int close_run(void)
{
    struct caller_state caller;
    caller_state_save(&caller);
    end_launch();
    state = CLOSED;
    return caller_state_restore(&caller, run_close(&run));
}

/* MPI_Finalize deletes MPI_COMM_SELF's attributes first, while MPI still works. */
static int close_at_finalize(MPI_Comm comm, int key, void *value, void *extra)
{
    (void)comm, (void)key, (void)value, (void)extra;
    if (state == OPEN)
        close_run();
    return MPI_SUCCESS;
}

static void forget_finalize(void)
{
    PMPI_Comm_delete_attr(MPI_COMM_SELF, finalize_key);
    PMPI_Comm_free_keyval(&finalize_key);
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
    state = SWITCHED_OFF;
    options.sampler = launch.preload ? &launch.preload->sampler : NULL;
    int status = run.settings.disable ? PM_MPI_OK : run_open(&run, comm, &options);
    if (run.settings.disable || status == PM_MPI_NO_RESOURCES)
        return status;
    if (launch.preload && run.writer)
        launch.preload->note_file(writer_path(run.writer));
    /* Set last, so that it is deleted before the attribute by which a parallel HDF5 shuts itself down. */
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, close_at_finalize, &finalize_key, NULL);
    PMPI_Comm_set_attr(MPI_COMM_SELF, finalize_key, NULL);
    state = OPEN;
    return status;
}

static int open_for_program(MPI_Comm comm, const char *path, enum api_family family, const char *call)
{
    const bool takes_over = launch.owns_run;
    int ranks;
    PMPI_Comm_size(comm, &ranks);
    if (takes_over && ranks != run.topology.ranks) {
        launch.ignores_program = true;
        return misuse_report(MISUSE_PART_OF_LAUNCH, call);
    }
    if (takes_over) {
        end_launch();
        state = CLOSED;
        run_discard(&run);
        forget_finalize();
    }
    /* Loading them again would repeat their warnings. */
    if (!takes_over || family != API_PM || comm != MPI_COMM_WORLD)
        share_settings(comm, family);
    return open_run(comm, (struct run_options){.path = path, .follows_discarded = takes_over});
}

int session_open(MPI_Comm comm, const char *path, enum api_family family, const char *call)
{
    int is_inter = 0;
    if (!mpi_is_running())
        return misuse_report(MISUSE_NO_MPI, call);
    if (state == OPEN && !launch.owns_run)
        return misuse_report(MISUSE_SECOND_OPEN, call);
    if (comm == MPI_COMM_NULL || PMPI_Comm_test_inter(comm, &is_inter) != MPI_SUCCESS || is_inter)
        return misuse_report(MISUSE_BAD_COMM, call);
    struct caller_state caller;
    caller_state_save(&caller);
    return caller_state_restore(&caller, open_for_program(comm, path, family, call));
}

int session_close(const char *call)
{
    if (state != OPEN)
        return refuse(call);
    if (launch.owns_run)
        return PM_MPI_OK;
    int status = close_run();
    forget_finalize();
    return status;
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
    int64_t before = run.monitor.end.mark.time, now = clock_now();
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

__attribute__((noinline)) static int record_in_launch(int64_t step, int substep, bool initial_sync, bool initial_rec)
{
    pthread_mutex_lock(&launch.lock);
    const int status = launch.ignores_program ? PM_MPI_OK : record(step, substep, initial_sync, initial_rec);
    pthread_mutex_unlock(&launch.lock);
    return status;
}

int session_record(int64_t step, int substep, bool initial_sync, bool initial_rec, const char *call)
{
    if (state != OPEN)
        return refuse(call);
    return launch.owns_run ? record_in_launch(step, substep, initial_sync, initial_rec)
                           : record(step, substep, initial_sync, initial_rec);
}

int session_reset(bool initial_sync, const char *call)
{
    if (state != OPEN)
        return refuse(call);
    if (launch.owns_run)
        return PM_MPI_OK;
    if (initial_sync)
        barrier();
    count_events(counters_reset);
    run.resets++;
    return log_mark(run.last_step, 0, KIND_RESET);
}

void session_use_preload(const struct preload *preload)
{
    launch.preload = preload;
}

bool session_launch(void)
{
    share_settings(MPI_COMM_WORLD, API_PM);
    open_run(MPI_COMM_WORLD, (struct run_options){.has_timed_rows = true});
    launch.owns_run = state == OPEN;
    return launch.owns_run;
}

void session_tick(void)
{
    if (pthread_mutex_trylock(&launch.lock) != 0)
        return;
    struct caller_state caller;
    caller_state_save(&caller);
    if (launch.owns_run)
        run_progress(&run);
    caller_state_restore(&caller, PM_MPI_OK);
    pthread_mutex_unlock(&launch.lock);
}

void session_control(int level)
{
    pthread_mutex_lock(&launch.lock);
    if (launch.owns_run)
        record(++launch.marks, level, false, false);
    pthread_mutex_unlock(&launch.lock);
}

void session_finish(void)
{
    if (state != OPEN)
        return;
    close_run();
    forget_finalize();
}
