/* The process's one run, behind every family of public calls. `call` names the caller in messages. */
#ifndef LIBRARY_API_SESSION_H
#define LIBRARY_API_SESSION_H

#include "common/settings/settings.h"
#include "rank/preload_abi.h"

#include <mpi.h>

int session_open(MPI_Comm comm, const char *path, enum api_family family, const char *call);
int session_record(int64_t step, int substep, bool initial_sync, bool initial_rec, const char *call);

/* Counters start again from 0. It adds no row. */
int session_reset(bool initial_sync, const char *call);

/* For region calls while the program has no run open. Any thread may call them. */
int session_pass_on_region_begin(const char *name, const char *variant, const char *call);
int session_pass_on_region_end(const char *name, const char *call);

int session_close(const char *call);

/* The rest is for libpmmpi_preload.so, whose run gives way if the program opens one on all its ranks. */
void session_use_preload(const struct preload *preload);

/* Has MPI_Finalize close what is open. Right after MPI_Init, this puts that after all the program's own callbacks. */
void session_await_finalize(void);

/* Whether this thread is inside one of the library's calls. */
bool session_is_calling(void);

#endif
