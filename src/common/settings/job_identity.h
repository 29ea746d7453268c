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

struct job_identity job_identity_find(void);

/* For an MPI job whose launcher is not known. Its key is only as distinct as the batch job and the size. */
struct job_identity job_identity_of_world(int rank, int ranks);

/* A key that no other process has. */
uint64_t job_identity_unique_key(void);

static inline bool job_identity_is_first(const struct job_identity *job)
{
    return job->rank == 0 && !job->is_spawned;
}

/* Whether the launcher shows that it started every rank as `pm-mpi`, with one command line. */
bool job_identity_all_ranks_are_launched(void);

/* The count at an index of one of Slurm's lists, such as "2(x3),1". 0 if there is none. */
int32_t job_identity_count_at(const char *list, int32_t index);

#endif
