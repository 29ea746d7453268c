/* The process's one run, behind the public calls of pm_mpi, pat_mpi and papi_mpi. This module checks that a call is
 * allowed, lets one thread in at a time, and passes calls to the launcher's run while the program has opened none.
 *
 * Each int result is the public call's status. `call` is the public call's name, for messages. */
#ifndef LIBRARY_API_SESSION_H
#define LIBRARY_API_SESSION_H

#include "common/settings/settings.h"
#include "rank/preload_abi.h"

#include <mpi.h>

/* As pm_mpi_open_comm. `family` says which environment variables choose the counters. A run on all ranks replaces the
 * launcher's. */
int session_open(MPI_Comm comm, const char *path, enum api_family family, const char *call);

/* As pm_mpi_record. */
int session_record(int64_t step, int substep, bool initial_sync, bool initial_rec, const char *call);

/* As pm_mpi_name_substep. */
int session_name_substep(int substep, const char *name, const char *call);

/* As pm_mpi_add_work and pm_mpi_energy. Any thread may call these. `energy` is left alone if it is not known. */
int session_add_work(double amount, const char *unit, const char *call);
int session_energy(pm_mpi_scope_e scope, struct energy_so_far *energy, const char *call);

/* As pat_mpi_reset. It adds no row. */
int session_reset(bool initial_sync, const char *call);

/* For a region call that the library's own regions.h could not record: passes it to the launcher's run, or refuses it.
 * Any thread may call these. */
int session_pass_on_region_begin(const char *name, const char *variant, const char *call);
int session_pass_on_region_end(const char *name, const char *call);

/* As pm_mpi_close. Waits for another thread's call to finish. The launcher's run is left open. */
int session_close(const char *call);

/* For a rank that may be the only one to have failed. Closes the run if the other ranks come within `patience`.
 * Otherwise this rank's measuring stops, the status is PM_MPI_ALREADY_OPEN, and the next close, open or MPI_Finalize
 * completes the close. */
int session_close_unless_alone(int64_t patience, const char *call);

/* The rest is for the preload.
 *
 * Sets the preload's functions, when the library is loaded. `preload` may be NULL. */
void session_use_preload(const struct preload_calls *preload);

/* The names that session_name_substep has set. */
extern struct substep_names session_substep_names;

/* Has MPI_Finalize close any open run and the communicator of launch_comm.h. If this is called right after MPI_Init,
 * the closing comes after all of the program's own callbacks. */
void session_close_at_finalize(void);

/* Whether this thread is inside an open, mark, reset or close of the library's own run. */
bool session_is_calling(void);

#endif
