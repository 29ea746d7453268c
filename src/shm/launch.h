/* Memory that `pm-mpi run` shares with all its descendants. Until one of them calls MPI_Init, the launcher measures
 * the node itself, and they show it their regions and samples. */
#ifndef SHM_LAUNCH_H
#define SHM_LAUNCH_H

#include "shm/node_shm.h"

#include <limits.h>
#include <semaphore.h>

/* Set in a process that has called MPI_Init, so that its own descendants start no run. */
#define CLAIMED_VARIABLE "PMMPI_CLAIMED"

struct launch {
    uint64_t token;
    sem_t news; /* for the launcher's run: a claim, or the program's end */
    _Atomic bool is_claimed, has_ended, was_killed;

    _Atomic bool is_measuring;
    struct segment_address shm;
    int64_t begin;
    bool samples_functions;

    char path[PATH_MAX]; /* of the last file that a run began */
};

/* Names it in the environment. NULL if it can't be had. */
struct launch *launch_create(void);

/* An ancestor's, or NULL. */
struct launch *launch_find(void);

#endif
