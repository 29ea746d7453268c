/* Turns what a node's agent gives into the rows and tables of the node's part. */
#ifndef NODE_MONITOR_NODE_ROWS_H
#define NODE_MONITOR_NODE_ROWS_H

#include "common/helpers/agent_link.h"
#include "common/shm/count_sums.h"
#include "common/shm/run_shm.h"

/* What waits for the disk, as the part's files have it. */
struct unwritten {
    struct buffer seconds, marks, tables;
    bool last_second_is_provisional;
};

struct node_rows {
    struct agent_link agent;
    struct run_shm *shm;
    int nodes, ranks;
    bool has_gauges;
    struct count_sums *counts; /* NULL if the ranks add none up */
    size_t count_width;        /* 0 if PAPI is to count nothing */
    const char *late_problem;  /* unless NULL, for a node that lacks a meter of its whole */
    void (*wait)(int64_t deadline);

    int64_t rows_taken, seconds_taken; /* from the agent; the first row is the opening one */
    int64_t seconds_passed;            /* by the marks so far */
    int64_t marks_before[SECONDS_KEPT];
    uint32_t skipped_flags;
    struct part_row opening, closing;
    struct unwritten unwritten;
};

/* Before the beginning: waits while the agent measures idle power. */
void node_rows_measure_idle(struct node_rows *rows, int64_t duration);

/* Passes new marks to the agent, and takes the rows that it has ready. */
void node_rows_advance(struct node_rows *rows);

/* Ends the run, and takes all the rows that are left. */
void node_rows_end(struct node_rows *rows);

/* Appends the pieces of a round. */
void node_rows_list_tables(struct node_rows *rows, enum table_round round, struct buffer *pieces);

#endif
