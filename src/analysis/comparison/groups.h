/* Runs put into groups of one configuration, and the groups in order of energy. */
#ifndef ANALYSIS_COMPARISON_GROUPS_H
#define ANALYSIS_COMPARISON_GROUPS_H

#include "analysis/comparison/digest.h"
#include "analysis/statistics.h"

enum cost { COST_ENERGY, COST_TIME, COST_POWER, COST_PRODUCT, COST_COUNT };
enum { MAX_KEYS = 64, LABEL_SIZE = 1024 };

/* The fields that make a configuration. Tags come first. */
struct keys {
    char names[MAX_KEYS][64];
    size_t count, tag_count;
};

/* Every tag of the runs, then program, nodes, ranks and threads. False if there are too many. */
bool keys_by_default(struct keys *keys, const struct digest *runs, size_t count);

/* From a list that the user typed. False likewise. */
bool keys_parse(struct keys *keys, const char *list);

/* "compiler=gnu nodes=4", of the keys whose bit is set. */
void keys_label(const struct keys *keys, uint64_t chosen, const struct digest *run, char label[LABEL_SIZE]);

struct group {
    char label[LABEL_SIZE];
    const struct digest **runs;
    size_t count;
    struct moments costs[COST_COUNT];
    struct piece *pieces[PIECE_KINDS]; /* means, by name */
    size_t piece_counts[PIECE_KINDS];
    bool has_several_commands;
};

struct groups {
    struct group *list; /* least energy first */
    size_t count;
    const char *basis; /* that most sound runs have; a measured one if there is any */
};

/* Of the runs that groups_exclusion leaves in. False if out of memory. */
bool groups_form(struct groups *groups, const struct keys *keys, const struct digest *runs, size_t count);
void groups_free(struct groups *groups);

/* Why a run is in no group, or NULL: its flaw, or its other basis. */
const char *groups_exclusion(const struct groups *groups, const struct digest *run);

const struct group *groups_best(const struct groups *groups, enum cost cost);

/* NULL if the group has no such piece. */
const struct piece *group_piece(const struct group *group, enum piece_kind kind, const char *name);

#endif
