/* Which parallel job a process belongs to, and its place in that job, as its launcher's variables tell them. Every
 * process of a job works out the same key, without MPI. */
#ifndef COMMON_SETTINGS_JOB_IDENTITY_H
#define COMMON_SETTINGS_JOB_IDENTITY_H

#include <stdbool.h>
#include <stdint.h>

/* Set for a worker that MPI_Comm_spawn starts: the key of its parent's job, in hexadecimal. */
#define PARENT_VARIABLE "PMMPI_PARENT"

struct job_identity {
    uint64_t key; /* 0 if no launcher started the process. A later job can have the same key */
    int32_t rank;
    int32_t ranks, node_ranks; /* in the job, and on this node; 0 if the launcher does not say */
    int32_t nodes, node_index; /* only estimates under some launchers, but always in range */
    bool is_spawned;           /* the counts are then those of its own MPI_COMM_WORLD */
};

/* Reads this process's identity from the environment. With no known launcher, the job is one rank on one node. */
struct job_identity job_identity_find(void);

/* An identity for an MPI job whose launcher is not known. Its key depends only on the batch job's id and on `ranks`. */
struct job_identity job_identity_of_world(int rank, int ranks);

/* Returns a key that no other process has. It is never 0. */
uint64_t job_identity_unique_key(void);

static inline bool job_identity_is_first(const struct job_identity *job)
{
    return job->rank == 0 && !job->is_spawned;
}

/* Whether the launcher shows that it started every rank as `pm-mpi`, with one command line. */
bool job_identity_all_ranks_are_launched(void);

/* Returns the count at an index of one of Slurm's compressed lists, such as "2(x3),1", or 0 past the list's end. */
int32_t job_identity_count_at(const char *list, int32_t index);

#endif
