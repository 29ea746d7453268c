/* What the launcher, `pm-mpi run`, passes on to all its descendants: a struct launch in an environment variable, and a
 * segment of shared memory. */
#ifndef RANK_LAUNCH_H
#define RANK_LAUNCH_H

#include "common/protocol/node_monitor_messages.h"

#include <stdatomic.h>
#include <sys/types.h>

#define LAUNCH_VARIABLE "PMMPI_LAUNCH"

/* Set in a process that has called MPI_Init, so that its descendants start no run. */
#define INSIDE_RANK_VARIABLE "PMMPI_INSIDE_RANK"

/* Exists only if a launcher waits for its program, and does not exec it. */
struct launch_shm {
    uint64_t token;
    _Atomic uint64_t owner; /* the key of the job that has taken over the launcher's file; 0 if none has */
    _Atomic bool owner_has_ended;
    char path[PATH_MAX]; /* of the last file that a descendant's run began */
};

struct launch {
    struct segment_address shm;
    struct run_membership membership; /* of the launcher's own run; its key is 0 if there is none */
    uint64_t job_key;                 /* as job_identity_find gave it to the launcher */
    /* Of the variables that the launcher has read, so that the program does not repeat its warnings. */
    uint64_t settings_fingerprint;
    int32_t rank;
    pid_t exec_pid; /* the launcher's pid, if it execs a program that must then leave its run; else 0 */
    /* The program's file, if every rank of the job is known to run it under the launcher; or 0. */
    uint64_t program_device, program_inode;
};

/* Puts `launch` in this process's environment. */
void launch_publish(const struct launch *launch);

/* Reads what an ancestor published. False, with `launch` zeroed, if there is nothing. */
bool launch_find(struct launch *launch);

/* Makes the job `job_key` the owner of the launcher's file, and cancels the launcher's own run. False if another job is
 * the owner, or if the owner has ended. `shm` may be NULL, and then any job may take over. `is_first` is for the job's
 * first process, which waits until the cancelled run's file is out of the way. */
bool launch_take_over(const struct launch *launch, struct launch_shm *shm, uint64_t job_key, bool is_first);

#endif
