/* Calls made at the wrong time. Each kind gets one message, from the job's first rank. */
#ifndef LIBRARY_API_MISUSE_H
#define LIBRARY_API_MISUSE_H

#include <stdbool.h>

enum misuse {
    MISUSE_NO_MPI,
    MISUSE_BEFORE_OPEN,
    MISUSE_AFTER_CLOSE,
    MISUSE_SECOND_OPEN,
    MISUSE_BAD_COMM,
    MISUSE_REGION,
    MISUSE_PART_OF_LAUNCH,
    MISUSE_CONCURRENT,
    MISUSE_COUNT
};

/* Returns the status for the caller. */
int misuse_report(enum misuse misuse, const char *call);

bool mpi_is_running(void);

#endif
