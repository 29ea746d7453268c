/* Puts runs into groups of one configuration, and orders the groups by energy. */
#ifndef ANALYSIS_COMPARISON_GROUPS_H
#define ANALYSIS_COMPARISON_GROUPS_H

#include "analysis/comparison/compared_run.h"
#include "analysis/statistics.h"

/* COST_PRODUCT is energy times time. The costs for each unit of work are NaN unless the groups have a `work_unit`. */
enum cost { COST_ENERGY, COST_TIME, COST_POWER, COST_PRODUCT, COST_ENERGY_PER_WORK, COST_TIME_PER_WORK, COST_COUNT };
enum { MAX_KEYS = 64, LABEL_SIZE = 1024 };

/* The names of the tags and fields that make a configuration. The first `tag_count` are preferred in the groups'
 * labels. */
struct keys {
    char names[MAX_KEYS][LABEL_SIZE];
    size_t count, tag_count;
};

/* Every tag of the runs, then program, nodes, ranks and threads, and "log" if a run is a log of pm_mpi_lib. False if
 * there are too many. */
bool keys_by_default(struct keys *keys, const struct compared_run *runs, size_t count);

/* Adds power_cap and arguments, and if that leaves
 * two runs of one configuration, adds the file too, because the user must mean those to be compared. */
bool keys_add_for_comparing(struct keys *keys, const struct compared_run *runs, size_t count);

/* The keys in a list that the user typed. False if there are too many, or the list is too long. */
bool keys_parse(struct keys *keys, const char *list);

/* Writes a label such as "compiler=gnu nodes=4", from the keys whose bit is set in `chosen`. */
void keys_label(const struct keys *keys, uint64_t chosen, const struct compared_run *run, char label[LABEL_SIZE]);

/* Equal for runs whose keys have equal values, whatever the keys' order and letter case. */
uint64_t keys_hash(const struct keys *keys, const struct compared_run *run);

struct group {
    char label[LABEL_SIZE];
    const struct compared_run **runs;
    size_t count;
    struct moments costs[COST_COUNT];
    double low_j, high_j;                   /* means of the runs' own intervals */
    struct phase_cost *phases[PHASE_KINDS]; /* means over the runs, sorted by name */
    size_t phase_counts[PHASE_KINDS];
    bool has_several_commands;
};

struct groups {
    struct group *list; /* least energy first */
    size_t count;
    const char *basis;     /* the most common among sound runs, but measured rather than estimated if possible */
    const char *work_unit; /* NULL unless the work of every run in a group can be given in this unit */
    bool has_unlike_work;  /* some runs have work, but there is no such unit */
};

/* Groups the runs that groups_exclusion leaves in. The groups point into `runs`. False if out of memory. The groups
 * must be freed either way. */
bool groups_form(struct groups *groups, const struct keys *keys, const struct compared_run *runs, size_t count);
void groups_free(struct groups *groups);

/* Why a run is in no group, or NULL: it has a flaw, or another basis. */
const char *groups_exclusion(const struct groups *groups, const struct compared_run *run);

/* The group with the least mean cost, or NULL if there are no groups. */
const struct group *groups_best(const struct groups *groups, enum cost cost);

/* NULL if the group has no such phase. */
const struct phase_cost *group_phase(const struct group *group, enum phase_kind kind, const char *name);

#endif
