/* Lets any thread of a rank get the energy so far from its node's shared memory, and put the work so far there, even
 * while another thread closes the run. */
#ifndef RANK_LIVE_FIGURES_H
#define RANK_LIVE_FIGURES_H

#include "rank/regions.h"

/* How the job's energy is known on this node. */
enum job_energy { JOB_IS_ONE_NODE, JOB_ENERGY_FROM_MARKS, JOB_ENERGY_UNKNOWN };

/* For a new run. `options->shm` must stay mapped until live_figures_stop has returned true. */
void live_figures_start(const struct region_options *options, enum job_energy job_energy);

/* Waits up to 1 s for calls that are under way. False if one still is. */
bool live_figures_stop(void);

/* Returns pm_mpi_energy's status, and sets `energy` only with PM_MPI_OK or PM_MPI_COUNTER_ERROR. A signal handler may
 * call it. */
int live_figures_energy(pm_mpi_scope_e scope, struct energy_so_far *energy);

/* Does nothing except on rank 0. For one thread at a time. */
void live_figures_put_work(const struct work *so_far);

#endif
