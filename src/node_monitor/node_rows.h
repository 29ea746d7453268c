/* Passes a node's marks to its agent, and turns what the agent gives into the rows and tables of the node's part.
 * For the main thread. The results collect in `unwritten`, for the disk worker. */
#ifndef NODE_MONITOR_NODE_ROWS_H
#define NODE_MONITOR_NODE_ROWS_H

#include "common/helpers/agent_link.h"
#include "common/shm/count_sums.h"
#include "common/shm/run_shm.h"

/* Rows and tables that wait for the disk, in the form that the part's files have. */
struct unwritten {
    struct buffer seconds, marks, tables;
    bool last_second_is_provisional;
};

struct node_rows {
    struct agent_link agent;
    struct run_shm *shm;
    int nodes, ranks;
    bool has_gauges;
    struct count_sums *counts; /* the ranks' PAPI counts; NULL if there are none */
    size_t count_width;        /* 0 if PAPI is to count nothing */
    const char *late_problem;  /* unless NULL, the node's problem if it has no other, and no whole-node meter */
    /* Serves the members while a call here waits. It may return before the deadline. */
    void (*wait)(int64_t deadline);

    int64_t rows_taken, seconds_taken;  /* from the agent; the first row is the opening one */
    int64_t seconds_passed;             /* whole seconds that the marks have passed so far */
    int64_t marks_before[SECONDS_KEPT]; /* a ring: how many marks came before each of those seconds */
    uint32_t skipped_flags;             /* of provisional seconds, for the next second that is kept */
    struct part_row opening, closing;
    struct unwritten unwritten;
};

/* Waits while the agent measures idle power. Call it before the run begins. */
void node_rows_measure_idle(struct node_rows *rows, int64_t duration);

/* Passes new marks to the agent, and takes the rows and seconds that it has ready. Does not wait. */
void node_rows_advance(struct node_rows *rows);

/* Ends the run, and waits for all the rows that are left, up to `closing`. */
void node_rows_end(struct node_rows *rows);

/* Asks the agent for a round of the node's tables, waits for them, and appends them to `pieces`. */
void node_rows_list_tables(struct node_rows *rows, enum table_round round, struct buffer *pieces);

#endif
