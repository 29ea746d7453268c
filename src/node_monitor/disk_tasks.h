/* What a node's run has its disk worker do. The main thread fills this in while the worker is idle. */
#ifndef NODE_MONITOR_DISK_TASKS_H
#define NODE_MONITOR_DISK_TASKS_H

#include "node_monitor/job_file.h"
#include "node_monitor/node_rows.h"

extern struct disk_state {
    struct delivery delivery;
    struct job_file file;
    bool is_first; /* the node has the job's first process */
    struct unwritten unwritten;
    struct job_claim found; /* by disk_task_look */
    struct buffer carried_part;

    /* For disk_task_finish. */
    size_t details_size;
    bool has_finalized, part_is_carried;
} disk;

/* On the first node: makes the claim, and then the file. */
void disk_task_claim(void);
void disk_task_open_file(void);

/* On another node: looks for the first node's claim. */
void disk_task_look(void);

/* Writes what is unwritten, and does whatever of the above is still to do. The part's head is filled in. */
void disk_task_write(void);

/* Finishes the part with the unwritten tables. Then it packs the part to be carried, or sees to the job's file. */
void disk_task_finish(void);

/* Stores the carried part of another node. */
void disk_task_store(void);

/* Leaves nothing of this node's. */
void disk_task_cancel(void);

#endif
