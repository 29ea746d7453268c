/* The one place that knows what contains what, and chooses the sensors that make up a node's figures. */
#ifndef AGENT_METER_ACCOUNT_H
#define AGENT_METER_ACCOUNT_H

#include "agent/sensors/source.h"

/* The figures of a row: the node's total and its three parts. */
enum figure { FIGURE_TOTAL, FIGURE_CPU, FIGURE_MEMORY, FIGURE_GPU, FIGURE_COUNT };

/* One more sum, which is no part: RAPL's view of all cores, for the counter PP0_ENERGY. */
enum { SUM_CORES = FIGURE_COUNT, SUM_COUNT };

enum { PART_FIGURES = 1 << FIGURE_CPU | 1 << FIGURE_MEMORY | 1 << FIGURE_GPU };

enum scope { SCOPE_NONE, SCOPE_NODE, SCOPE_PARTS };

struct account_entry {
    const struct sensor *sensor;
    unsigned figures; /* set by account_choose: bit n if it is added into figure n */
    bool alive;
    bool missed; /* set by account_choose: it can't be read, and the total lacks what it covers */
};

enum scope account_choose(struct account_entry *entries, size_t count);

const char *scope_name(enum scope scope);
const char *domain_name(enum domain domain);

/* The part that a domain of this name adds to, or else the total. */
enum figure figure_of_domain(const char *name);

#endif
