/* Summarises the rows of /nodes and /sensors as a round passes, for the file's attributes and the user's messages. */
#ifndef COMMON_TABLES_NODE_SUMMARY_H
#define COMMON_TABLES_NODE_SUMMARY_H

#include "common/tables/piece.h"

enum { HOSTS_NAMED = 3, MAX_KINDS_OF_SENSOR = 32 };

/* The nodes that have some condition. Only the first HOSTS_NAMED are named. */
struct host_list {
    int count;
    char names[HOSTS_NAMED * (HOST_SIZE + 2) + 8];
    char problem[NOTE_SIZE]; /* of the first node in the list */
};

/* Starts as all zeros. */
struct summary {
    int nodes;
    struct host_list without_meter, short_of_meters, flagged, without_agent, with_remarks;
    char remarks[REMARKS_SIZE];         /* of the first node that has any */
    uint32_t flags;                     /* of all flagged nodes */
    double coverage, first_node_time_s; /* `coverage` is the sum over the nodes */
    bool is_estimated;
    char scope[WORD_SIZE];                          /* empty while no node has a meter */
    struct sensor_row counted[MAX_KINDS_OF_SENSOR]; /* one counted sensor of each source, domain and method */
    size_t counted_kinds;
};

/* Adds a piece of /nodes or /sensors. Pieces of other tables are ignored. */
void summary_add(struct summary *summary, const struct piece *piece);

/* Sets `scope`, `estimated` and `coverage`. */
void summary_set_attributes(const struct summary *summary, struct run_attributes *attributes);

#endif
