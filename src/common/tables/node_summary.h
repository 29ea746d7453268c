/* Sums up the nodes of a round as their rows pass, for the file's attributes and for what the user is told. */
#ifndef COMMON_TABLES_NODE_SUMMARY_H
#define COMMON_TABLES_NODE_SUMMARY_H

#include "common/tables/piece.h"

enum { HOSTS_NAMED = 3, MAX_KINDS_OF_SENSOR = 32 };

struct host_list {
    int count;
    char names[HOSTS_NAMED * (HOST_SIZE + 2) + 8];
    char problem[NOTE_SIZE]; /* the first one's */
};

/* Starts as all zeros. */
struct summary {
    int nodes;
    struct host_list without_meter, short_of_meters, flagged, without_agent;
    uint32_t flags;
    double coverage, first_node_time_s;
    bool is_estimated;
    char scope[WORD_SIZE]; /* empty while no node has a meter */
    struct sensor_row counted[MAX_KINDS_OF_SENSOR];
    size_t counted_kinds;
};

void summary_add(struct summary *summary, const struct piece *piece);

/* Sets `scope`, `estimated` and `coverage`. */
void summary_set_attributes(const struct summary *summary, struct run_attributes *attributes);

#endif
