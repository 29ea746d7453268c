/* Reports public calls that are made at the wrong time or with a bad argument. */
#ifndef LIBRARY_API_MISUSE_H
#define LIBRARY_API_MISUSE_H

#include <mpi.h>
#include <stdbool.h>

enum misuse {
    MISUSE_NO_MPI,
    MISUSE_BEFORE_OPEN,
    MISUSE_AFTER_CLOSE,
    MISUSE_SECOND_OPEN,
    MISUSE_BAD_COMM,
    MISUSE_SUBSET_OF_LAUNCH, /* an open on only some ranks of a job that the launcher measures */
    MISUSE_BAD_SUBSTEP_NAME,
    /* The rest may be reported from any thread. */
    MISUSE_CONCURRENT,
    MISUSE_NO_RUN,
    MISUSE_BAD_WORK,
    MISUSE_BAD_SCOPE,
    MISUSE_LAUNCHED_JOBS_ENERGY,
    MISUSE_COUNT
};

/* Returns the status that the public call named `call` should return. The first rank prints a message, once for
 * each kind. Under PM_MPI_DISABLE, prints nothing and returns PM_MPI_OK. */
int misuse_report(enum misuse misuse, const char *call);

/* From now on the first rank is that of this communicator, which need not have the job's first rank. */
void misuse_set_communicator(MPI_Comm comm);

/* Whether MPI is initialised and not yet finalised. */
bool mpi_is_running(void);

#endif
