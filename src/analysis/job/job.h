/* Adds up the job steps of one job, each in a file of its own, so that no second of a node counts twice.
 *
 * One file is open at a time. A first pass keeps only when each job step ran on each host. The job steps that overlap
 * others are then read again, for their energy in the overlap. */
#ifndef ANALYSIS_JOB_JOB_H
#define ANALYSIS_JOB_JOB_H

#include "analysis/job/cut_energy.h"
#include "analysis/job/host_intervals.h"
#include "analysis/job/overlap.h"
#include "analysis/run/allocation.h"

struct job_step {
    const char *path;
    char *command_line, *job_id, *start_time;
    int32_t nodes, allocated_nodes;
    bool complete, estimated, was_suspended;
    double coverage;
    struct record last; /* the last row of /records that was written */
    struct allocation allocation;
    struct job_step_start start;
    double moved_s;            /* how much later than its rough start it was put, to follow the job step before */
    double start_s;            /* since the first job step's start; NaN if unknown */
    struct buffer cuts;        /* of struct cut, during job_sum */
    struct cut_energy overlap; /* the energy that is left out of the job's sum */
};

/* All zeros is a job with no job steps. */
struct job {
    struct job_step *steps; /* after job_sum, in the order in which they began */
    size_t step_count, capacity;
    struct hosts hosts;
    void *run_keys;         /* a tree with a hash of each run, to recognise copies of a file */
    const char *first_copy; /* the path of the first file that was left out as a copy */
    size_t copy_count;
    char scope[WORD_SIZE];
    struct work work; /* none unless every job step is complete and has work, in units that can be added */

    /* From job_sum. */
    double energy_j[COMPONENT_COUNT], overlap_j, pro_rata_j;
    double time_s; /* in which at least one job step ran */
    double coverage;
    struct allocation allocation;
    bool complete, estimated;
    const char *job_id;     /* NULL if the job steps have different ids */
    bool assumes_one_clock; /* rough starts were compared between hosts whose clocks nothing links */
    struct overlap_sums sums;
    struct {
        const char *host, *paths[2];
    } differing; /* the first overlap between different meters */
};

/* Adds a job step, unless its file is a copy of one that was added. Keeps `path` itself, which must outlive the job.
 * False, with the cause in `problem`, if the file can't be read or memory runs out. */
bool job_add(struct job *job, const char *path, char *problem, size_t size);

/* Call once, after the last job_add. The job must have at least one job step. False, with a whole message in `problem`,
 * if a file can't be read again or memory runs out. */
bool job_sum(struct job *job, char *problem, size_t size);

void job_free(struct job *job);

static inline double job_step_joules(const struct job_step *job_step)
{
    return job_step->last.measures.energy_j[COMPONENT_TOTAL];
}

#endif
