/* Reports public calls that are made at the wrong time or with a bad argument. */
#ifndef LIBRARY_API_MISUSE_H
#define LIBRARY_API_MISUSE_H

#include <stdbool.h>

enum misuse {
    MISUSE_NO_MPI,
    MISUSE_BEFORE_OPEN,
    MISUSE_AFTER_CLOSE,
    MISUSE_SECOND_OPEN,
    MISUSE_BAD_COMM,
    MISUSE_REGION,           /* a region call while no run is open */
    MISUSE_SUBSET_OF_LAUNCH, /* an open on only some ranks of a job that the launcher measures */
    MISUSE_CONCURRENT,
    MISUSE_BAD_SUBSTEP_NAME,
    MISUSE_COUNT
};

/* Returns the status that the public call named `call` should return. The job's first rank prints a message, once for
 * each kind. Under PM_MPI_DISABLE, prints nothing and returns PM_MPI_OK. MISUSE_REGION and MISUSE_CONCURRENT may be
 * reported from any thread. */
int misuse_report(enum misuse misuse, const char *call);

/* Whether MPI is initialised and not yet finalised. */
bool mpi_is_running(void);

#endif
