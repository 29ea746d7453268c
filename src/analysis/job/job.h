/* Adds up the steps of one job, each in a file of its own, so that no second of a node counts twice.
 *
 * One file is open at a time. A first pass keeps only when each step ran on each host. The steps that overlap others
 * are then read again, for their energy in that time. */
#ifndef ANALYSIS_JOB_JOB_H
#define ANALYSIS_JOB_JOB_H

#include "analysis/job/cut_energy.h"
#include "analysis/job/host_intervals.h"
#include "analysis/job/overlap.h"

struct job_step {
    const char *path;
    char *command_line, *job_id, *start_time;
    int32_t nodes;
    bool complete, estimated, was_suspended;
    double coverage;
    struct record last;
    struct step_start start;
    double moved_s; /* later than its rough start, to follow the step before */
    double start_s; /* since the first step's start; NaN if unknown */
    struct buffer cuts;
    struct cut_energy overlap;
};

/* All zeros is a job with no steps. */
struct job {
    struct job_step *steps; /* after job_sum, in the order in which they began */
    size_t step_count, capacity;
    struct hosts hosts;
    void *run_keys; /* a tree with a hash of each step, by which copies are known */
    const char *first_copy;
    size_t copy_count;
    char scope[WORD_SIZE];

    /* From job_sum. */
    double energy_j[COMPONENT_COUNT], overlap_j, pro_rata_j;
    double time_s; /* in which at least one step ran */
    double coverage;
    bool complete, estimated;
    const char *job_id;     /* NULL if the steps have different ones */
    bool assumes_one_clock; /* rough starts were compared between hosts whose clocks nothing links */
    struct overlap_sums sums;
    struct {
        const char *host, *paths[2];
    } differing; /* the first overlap between different meters */
};

/* Keeps `path`, not a copy of it. False, with the cause in `problem`, if the file can't be read. */
bool job_add(struct job *job, const char *path, char *problem, size_t size);

/* Once, after all steps are added. False with a whole sentence in `problem`. */
bool job_sum(struct job *job, char *problem, size_t size);

void job_free(struct job *job);

static inline double job_step_joules(const struct job_step *step)
{
    return step->last.measures.energy_j[COMPONENT_TOTAL];
}

#endif
