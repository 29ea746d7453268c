/* The calls of pat_mpi_lib, served by pm_mpi. The events that PAT_RT_PERFCTR and MY_RT_CTRCAT choose go to the table
 * /counters of the run's file. The statuses are those of pm_mpi_lib.h. */
#ifndef PAT_MPI_LIB_H
#define PAT_MPI_LIB_H

#include "pm_mpi_lib.h"

#ifdef __cplusplus
extern "C" {
#endif

/* As pm_mpi_open. */
int pat_mpi_initialise(const char *path);

/* Restarts the counters from 0, after a barrier if `initial_sync` is set. All ranks call it. */
int pat_mpi_reset(int initial_sync);

/* As pm_mpi_record and pm_mpi_close. */
int pat_mpi_record(int64_t step, int substep, int initial_sync, int initial_rec);
int pat_mpi_finalise(void);

/* Other names for pat_mpi_initialise, pat_mpi_record with no barrier, and pat_mpi_finalise. */
int pat_mpi_open(const char *path);
int pat_mpi_monitor(int64_t step, int substep);
int pat_mpi_close(void);

#ifdef __cplusplus
}
#endif

#endif
