/* The process's one run, behind every family of public calls. `call` names the caller in messages. */
#ifndef LIBRARY_API_SESSION_H
#define LIBRARY_API_SESSION_H

#include "library/preload_abi.h"
#include "settings/settings.h"

#include <mpi.h>

int session_open(MPI_Comm comm, const char *path, enum api_family family, const char *call);
int session_record(int64_t step, int substep, bool initial_sync, bool initial_rec, const char *call);

/* Counters start again from 0. It adds no row. */
int session_reset(bool initial_sync, const char *call);

/* For a region call with no run open. Any thread may call it. */
int session_refuse_region(const char *call);

int session_close(const char *call);

/* The rest is for the run that libpmmpi_preload.so opens. It gives way if the program opens one on all its ranks. */
void session_use_preload(const struct preload *preload);

/* Collective. Returns whether a run is open. */
bool session_launch(void);

/* Any thread that may call MPI may call these. They do nothing in a run of the program's own. */
void session_tick(void);
void session_control(int level);

#endif
