/* The public calls. A process has one run at a time. */
#include "api/guest.h"
#include "api/misuse.h"
#include "job/run.h"

static enum { NEVER_OPENED, OPEN, CLOSED, SWITCHED_OFF } state;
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

static int open_run(MPI_Comm comm, const char *path)
{
    int rank;
    MPI_Comm_rank(comm, &rank);
    if (rank == 0)
        settings_load(&run.settings);
    MPI_Bcast(&run.settings, sizeof run.settings, MPI_BYTE, 0, comm);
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

PUBLIC int pm_mpi_open_comm(MPI_Comm comm, const char *path)
{
    int is_inter = 0;
    if (!mpi_is_running())
        return misuse_report(MISUSE_NO_MPI, "pm_mpi_open");
    if (state == OPEN)
        return misuse_report(MISUSE_SECOND_OPEN, "pm_mpi_open");
    if (comm == MPI_COMM_NULL || MPI_Comm_test_inter(comm, &is_inter) != MPI_SUCCESS || is_inter)
        return misuse_report(MISUSE_BAD_COMM, "pm_mpi_open_comm");
    struct guest guest;
    guest_enter(&guest);
    return guest_leave(&guest, open_run(comm, path));
}

PUBLIC int pm_mpi_open(const char *path)
{
    return pm_mpi_open_comm(MPI_COMM_WORLD, path);
}

PUBLIC int pm_mpi_close(void)
{
    if (state != OPEN)
        return refuse("pm_mpi_close");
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

static inline int mark(int64_t step, int substep, enum row_kind kind)
{
    run.rows++;
    run.last_step = step;
    if (!run.is_monitor)
        return PM_MPI_OK;
    int64_t before = run.monitor.end.mark.time, now = clock_now();
    return monitor_log(&run.monitor, (struct mark){now, step, substep, (int32_t)kind}) ? service(now - before)
                                                                                       : PM_MPI_OK;
}

static void barrier(void)
{
    int error = errno;
    MPI_Barrier(run.topology.all);
    errno = error;
}

PUBLIC int pm_mpi_monitor(int64_t step, int substep)
{
    if (state != OPEN)
        return refuse("pm_mpi_monitor");
    if (run.settings.sync)
        barrier();
    return mark(step, substep, KIND_MARK);
}

PUBLIC int pm_mpi_record(int64_t step, int substep, int initial_sync, int initial_rec)
{
    if (state != OPEN)
        return refuse("pm_mpi_record");
    const bool both_rows = initial_sync && initial_rec;
    int before = both_rows ? mark(step, substep, KIND_BEFORE_BARRIER) : PM_MPI_OK;
    if (initial_sync || run.settings.sync)
        barrier();
    int after = mark(step, substep, both_rows ? KIND_AFTER_BARRIER : KIND_MARK);
    return before != PM_MPI_OK ? before : after;
}

PUBLIC int pm_mpi_initialise(const char *path)
{
    return pm_mpi_open(path);
}

PUBLIC int pm_mpi_finalise(void)
{
    return pm_mpi_close();
}
