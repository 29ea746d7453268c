/* The calls of papi_mpi_lib, served by pm_mpi. The events that PAPI_RT_PERFCTR lists go to the table /counters of the
 * run's file. The statuses are those of pm_mpi_lib.h. */
#ifndef PAPI_MPI_LIB_H
#define PAPI_MPI_LIB_H

#include "pm_mpi_lib.h"

#ifdef __cplusplus
extern "C" {
#endif

/* As pm_mpi_open. */
int papi_mpi_initialise(const char *path);

/* Restarts the counters from 0, after a barrier if `initial_sync` is set. All ranks call it. */
int papi_mpi_reset(int initial_sync);

/* As pm_mpi_record and pm_mpi_close. */
int papi_mpi_record(int64_t step, int substep, int initial_sync, int initial_rec);
int papi_mpi_finalise(void);

#ifdef __cplusplus
}
#endif

#endif
