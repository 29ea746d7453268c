/* Adds up many runs by group and by job, so that each second of a host counts once. docs/centres.md has the rules.
 * There can be millions of runs, so little is kept of each. */
#ifndef ANALYSIS_USAGE_LEDGER_H
#define ANALYSIS_USAGE_LEDGER_H

#include "analysis/meter_quality.h"
#include "analysis/name_set.h"
#include "analysis/usage/waste.h"

/* What a host's time and energy are counted as. The estimated energy, and the other times, are parts of the first. */
enum amount { AMOUNT_J, AMOUNT_ESTIMATED_J, AMOUNT_NODE_S, AMOUNT_UNMEASURED_S, AMOUNT_PARTS_S, AMOUNT_COUNT };

struct ledger_run {
    double start_s, end_s; /* Unix times, cut to the period */
    double node_w;         /* the mean over its nodes and its time */
    double *start_sums;    /* for host_sweep, while the run is under way */
    float weight, coverage;
    struct waste waste;
    uint32_t group, job, hosts; /* numbers in the ledger's sets */
    uint32_t nodes;
    uint8_t quality;
};

struct ledger_job {
    double counted_until_s; /* for host_sweep */
    float energy_j, wasted_j, worst_j;
    uint32_t worst_run, owner; /* the run that wasted `worst_j`, and the number of its `owners` text */
    int32_t allocated_nodes, active_nodes;
};

struct ledger_total {
    double amounts[AMOUNT_COUNT];
    double uncovered_s; /* node-seconds that jobs had, and that none of their runs covered */
    double wasted_j;
    size_t jobs, runs;
    bool has_energy;
};

/* Starts as zeros, but for the first three members. */
struct ledger {
    double since_s, until_s; /* may be infinite */
    double now_s;
    struct buffer runs, jobs;
    struct name_set labels, host_lists;
    struct name_set job_names;   /* "cluster\tjob id" */
    struct name_set owners;      /* "user\taccount\tprogram" */
    struct ledger_total *groups; /* one for each label, after ledger_close */
    struct ledger_total total;
    double first_s, last_s; /* the times that the runs span */
};

/* Adds the part of a run that lies in the period to the group with this label. The entry has no entry_problem. False
 * if memory runs out. */
bool ledger_add(struct ledger *ledger, const struct archive_entry *entry, const char *label);

/* Works out the groups, the jobs and the total, in O(n log n) time. False if memory runs out. */
bool ledger_close(struct ledger *ledger);

void ledger_free(struct ledger *ledger);

static inline size_t ledger_run_count(const struct ledger *ledger)
{
    return ledger->runs.size / sizeof(struct ledger_run);
}

static inline struct ledger_run *ledger_run(const struct ledger *ledger, size_t number)
{
    return (struct ledger_run *)ledger->runs.bytes + number;
}

static inline struct ledger_job *ledger_job(const struct ledger *ledger, size_t number)
{
    return (struct ledger_job *)ledger->jobs.bytes + number;
}

/* NaN if nothing was measured. */
static inline double ledger_joules(const struct ledger_total *total)
{
    return total->has_energy ? total->amounts[AMOUNT_J] : NAN;
}

#endif
