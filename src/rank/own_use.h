/* Tells the node's agent how this process used its CPUs during the run. For the thread that opens or closes the run. */
#ifndef RANK_OWN_USE_H
#define RANK_OWN_USE_H

#include "rank/regions.h"

/* `sees_waits` says whether blocking MPI calls are regions. `options->shm` must stay mapped until own_use_end or
 * own_use_cancel. */
void own_use_begin(const struct region_options *options, bool sees_waits);

/* Says for how long pm_mpi kept the program waiting before the run. Call it after own_use_begin. */
void own_use_note_open(int64_t length);

/* Call it when the process's own work is done, before it waits for the others and before regions_stop. It does nothing
 * unless this process has called own_use_begin since. A process without MPI is left out if it used hardly any CPU. */
void own_use_end(bool has_mpi);
void own_use_cancel(void);

#endif
