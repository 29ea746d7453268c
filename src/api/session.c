#include "api/session.h"

#include "api/guest.h"
#include "api/misuse.h"
#include "job/run.h"

static _Atomic enum { NEVER_OPENED, OPEN, CLOSED, SWITCHED_OFF } state;
static struct run run;
static int finalize_key = MPI_KEYVAL_INVALID;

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

static int close_run(void)
{
    struct guest guest;
    guest_enter(&guest);
    state = CLOSED;
    return guest_leave(&guest, run_close(&run));
}

/* MPI_Finalize deletes MPI_COMM_SELF's attributes first, while MPI still works. */
static int close_at_finalize(MPI_Comm comm, int key, void *value, void *extra)
{
    (void)comm, (void)key, (void)value, (void)extra;
    if (state == OPEN)
        close_run();
    return MPI_SUCCESS;
}

static int open_run(MPI_Comm comm, const char *path, enum heritage heritage)
{
    int rank;
    MPI_Comm_rank(comm, &rank);
    if (rank == 0)
        settings_load(&run.settings, heritage);
    MPI_Bcast(&run.settings, offsetof(struct settings, output), MPI_BYTE, 0, comm);
    state = SWITCHED_OFF;
    int status = run.settings.disable ? PM_MPI_OK : run_open(&run, comm, path);
    if (run.settings.disable || status == PM_MPI_NO_RESOURCES)
        return status;
    /* Set last, so that it is deleted before the attribute by which a parallel HDF5 shuts itself down. */
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, close_at_finalize, &finalize_key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, finalize_key, NULL);
    state = OPEN;
    return status;
}

int session_open(MPI_Comm comm, const char *path, enum heritage heritage, const char *call)
{
    int is_inter = 0;
    if (!mpi_is_running())
        return misuse_report(MISUSE_NO_MPI, call);
    if (state == OPEN)
        return misuse_report(MISUSE_SECOND_OPEN, call);
    if (comm == MPI_COMM_NULL || MPI_Comm_test_inter(comm, &is_inter) != MPI_SUCCESS || is_inter)
        return misuse_report(MISUSE_BAD_COMM, call);
    struct guest guest;
    guest_enter(&guest);
    return guest_leave(&guest, open_run(comm, path, heritage));
}

int session_close(const char *call)
{
    if (state != OPEN)
        return refuse(call);
    int status = close_run();
    MPI_Comm_delete_attr(MPI_COMM_SELF, finalize_key);
    MPI_Comm_free_keyval(&finalize_key);
    return status;
}

__attribute__((noinline)) static int service(int64_t gap)
{
    struct guest guest;
    guest_enter(&guest);
    return guest_leave(&guest, monitor_service(&run.monitor, gap));
}

__attribute__((noinline)) static void count_events(void (*action)(struct counters *))
{
    struct guest guest;
    guest_enter(&guest);
    action(run.counters);
    guest_leave(&guest, PM_MPI_OK);
}

static inline int log_mark(int64_t step, int substep, enum row_kind kind)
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
    MPI_Barrier(run.topology.all);
    errno = error;
}

int session_record(int64_t step, int substep, bool initial_sync, bool initial_rec, const char *call)
{
    if (state != OPEN)
        return refuse(call);
    if (!initial_sync && !run.settings.sync)
        return mark(step, substep, KIND_MARK);
    const bool both_rows = initial_sync && initial_rec;
    int before = both_rows ? mark(step, substep, KIND_BEFORE_BARRIER) : PM_MPI_OK;
    barrier();
    int after = mark(step, substep, both_rows ? KIND_AFTER_BARRIER : KIND_MARK);
    return before != PM_MPI_OK ? before : after;
}

int session_reset(bool initial_sync, const char *call)
{
    if (state != OPEN)
        return refuse(call);
    if (initial_sync)
        barrier();
    count_events(counters_reset);
    run.resets++;
    return log_mark(run.last_step, 0, KIND_RESET);
}
