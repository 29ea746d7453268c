/* The tasks that a node monitor gives its disk worker. They take their arguments from `disk`, and leave their
 * results there. The main thread may touch `disk` only while the worker is idle. */
#ifndef NODE_MONITOR_DISK_TASKS_H
#define NODE_MONITOR_DISK_TASKS_H

#include "node_monitor/job_file.h"
#include "node_monitor/node_rows.h"

extern struct disk_state {
    struct delivery delivery;
    struct job_file file;
    bool is_first; /* the node has the job's first process */
    struct unwritten unwritten;
    struct rendezvous found;    /* by disk_task_find_rendezvous; its number is 0 if there is none */
    struct buffer carried_part; /* a packed part that travels over MPI, for lack of a shared folder */

    /* For disk_task_finish. */
    size_t details_size; /* how many bytes at the end of the unwritten tables are of ROUND_DETAILS */
    bool has_finalized, part_is_carried;
} disk;

/* On the first node: make the rendezvous file, and the result file. Each does nothing if that is already done. */
void disk_task_create_rendezvous(void);
void disk_task_open_file(void);

/* On any other node: looks for the first node's rendezvous file, and sets `found`. */
void disk_task_find_rendezvous(void);

/* Writes and frees the unwritten rows and tables. The first node also makes the rendezvous file and the file if it has
 * yet to, and has the parts joined when that is due. The caller has filled in the part's head. */
void disk_task_write(void);

/* Finishes the part with the unwritten rows and tables. Then packs it into `carried_part` if `part_is_carried`, or
 * else calls job_file_finish. */
void disk_task_finish(void);

/* Stores `carried_part`, which is another node's, in this node's folder, and frees it. */
void disk_task_store(void);

/* Removes all that this node has written. */
void disk_task_cancel(void);

#endif
