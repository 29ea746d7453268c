/* What is kept of a run in order to compare it with others. */
#ifndef ANALYSIS_COMPARISON_COMPARED_RUN_H
#define ANALYSIS_COMPARISON_COMPARED_RUN_H

#include "analysis/run/result.h"
#include "analysis/statistics.h"

enum phase_kind { PHASE_KIND_SUBSTEP, PHASE_KIND_REGION, PHASE_KIND_FUNCTION, PHASE_KINDS };
extern const char *const phase_kind_names[PHASE_KINDS];

enum { FIELD_SIZE = 256 };

/* The time and energy of one substep, region or function. */
struct phase_cost {
    char name[FIELD_SIZE]; /* by which runs' phases are matched; a substep's number */
    char substep_name[SUBSTEP_NAME_SIZE];
    double time_s, energy_j;
    double low_j, high_j;            /* the 95% interval that the meters leave */
    double exclusive_j, exclusive_s; /* without the regions inside */
    enum method method;
    struct moments energies; /* in a group: of its runs */
};

/* The phase's name, and a substep's own name after its number. */
struct phase_title {
    char text[FIELD_SIZE];
} phase_title(const struct phase_cost *phase);

struct compared_run {
    char *path;
    struct run_attributes attributes;
    double time_s, energy_j, low_j, high_j, idle_power_w;
    char arguments[FIELD_SIZE], power_cap[64];
    char program[FIELD_SIZE], hosts[FIELD_SIZE], cabinets[FIELD_SIZE], chassis[FIELD_SIZE];
    char basis[64]; /* what the energy covers, such as "whole nodes". Only runs with the same basis are compared */
    struct conditions conditions;
    bool was_suspended;
    char failure[32]; /* such as "exited with status 1"; empty unless the program is known to have failed */
    struct counts counts;
    struct phase_cost *phases[PHASE_KINDS];
    size_t phase_counts[PHASE_KINDS];
};

/* False, with the cause in `problem`, if the file can't be read; there is then nothing to free. The brief form is for
 * many files: it reads little, and leaves out the phases, the interval, the idle power, the conditions and power caps,
 * and the hosts, cabinets and chassis. */
bool compared_run_load(struct compared_run *run, const char *path, char *problem, size_t size);
bool compared_run_load_brief(struct compared_run *run, const char *path, char *problem, size_t size);
void compared_run_free(struct compared_run *run);

/* Sets each run's `arguments` to those of its program's arguments that are not the same in all the runs. */
void compared_runs_name_arguments(struct compared_run *runs, size_t count);

/* Why the run's energy is not that of a whole run, or NULL. A run without a flaw is called sound. */
const char *compared_run_flaw(const struct compared_run *run);

/* Likewise for the run's time, which needs no meter. */
const char *compared_run_time_flaw(const struct compared_run *run);

/* Gives the value of a tag, or else of one of COMPARED_RUN_FIELDS. The value is empty if the run has no such thing. */
#define COMPARED_RUN_FIELDS                                                                                            \
    "program, nodes, ranks, threads, power_cap, arguments, affinity, hosts, cabinets, chassis, user, account, "        \
    "partition, job_name, cluster, file"
void compared_run_field(const struct compared_run *run, const char *name, char value[FIELD_SIZE]);

#endif
