#include "rank/live_figures.h"

#include "common/base/backoff.h"

static _Atomic bool is_running;
static _Atomic int callers;
static const struct latest_energy *of_node, *of_job; /* NULL if this rank can't know it */
static struct work *work;                            /* NULL except on rank 0 */

void live_figures_start(const struct region_options *options, enum job_energy job_energy)
{
    of_node = options->is_shared ? &options->shm->node_energy : NULL;
    of_job = job_energy == JOB_IS_ONE_NODE ? of_node : NULL;
    if (job_energy == JOB_ENERGY_FROM_MARKS && options->is_shared)
        of_job = &options->shm->job_energy;
    work = options->rank == 0 ? &options->shm->work : NULL;
    is_running = true;
}

bool live_figures_stop(void)
{
    is_running = false;
    for (const int64_t start = clock_now(); callers > 0; back_off(start))
        if (clock_now() - start > SECOND)
            return false;
    return true;
}

static int get(const struct latest_energy *latest, struct energy_so_far *energy)
{
    if (!latest)
        return PM_MPI_NO_RESOURCES;
    *energy = latest_energy_get(latest);
    return energy->is_partial ? PM_MPI_COUNTER_ERROR : PM_MPI_OK;
}

int live_figures_energy(pm_mpi_scope_e scope, struct energy_so_far *energy)
{
    if (!is_running)
        return PM_MPI_NOT_INITIALISED;
    callers++;
    const int status = is_running ? get(scope == PM_MPI_JOB ? of_job : of_node, energy) : PM_MPI_NOT_INITIALISED;
    callers--;
    return status;
}

void live_figures_put_work(const struct work *so_far)
{
    callers++;
    if (is_running && work)
        *work = *so_far;
    callers--;
}
