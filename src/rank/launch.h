/* What `pm-mpi run` passes on to all its descendants: a variable, and memory that they share with it. */
#ifndef RANK_LAUNCH_H
#define RANK_LAUNCH_H

#include "common/protocol/node_monitor_messages.h"

#include <stdatomic.h>
#include <sys/types.h>

/* Set in a process that has called MPI_Init, so that its own descendants start no run. */
#define CLAIMED_VARIABLE "PMMPI_CLAIMED"

/* Only a launcher that waits for its program has this. */
struct launch_shm {
    uint64_t token;
    _Atomic uint64_t owner; /* the key of the first MPI job among the descendants */
    _Atomic bool owner_has_ended;
    char path[PATH_MAX]; /* of the last file that a descendant's run began */
};

struct launch {
    struct segment_address shm;
    struct run_ticket ticket; /* of the launcher's own run; its key is 0 if there is none */
    uint64_t job_key;         /* as job_identity_find gave it to the launcher */
    uint64_t settings_fingerprint;
    int32_t rank;
    pid_t leaver; /* the process that the launcher has become, and that leaves the run in its place; or 0 */
    /* The program's file, if every rank of the job is known to run it under the launcher; or 0. */
    uint64_t program_device, program_inode;
};

/* Puts it in the environment. */
void launch_publish(const struct launch *launch);

/* An ancestor's. False, with all zeros, if there is none. */
bool launch_find(struct launch *launch);

/* Makes a job the owner of the launcher's file, in place of the launcher's own run. False if another job is, or was.
 * With `is_first`, the run's file is out of the way afterwards. */
bool launch_take_over(const struct launch *launch, struct launch_shm *shm, uint64_t job_key, bool is_first);

#endif
