/* The result file of a launched job, on the node that has the writer join the parts. Only the disk worker makes
 * these calls, which may block.
 *
 * The first node has the parts joined at checkpoints and at its end. If other nodes are still running then, it does
 * not wait: it releases the folder's lock, and the last node to finish takes the lock and writes the file again. */
#ifndef NODE_MONITOR_JOB_FILE_H
#define NODE_MONITOR_JOB_FILE_H

#include "common/helpers/writer_link.h"
#include "node_monitor/delivery.h"

struct job_file {
    struct delivery *delivery;
    struct run_attributes attributes; /* the file's, until the first join */
    int64_t begin;
    bool has_warned_of_meters;

    bool is_open;
    struct writer_link writer;
    struct join_request request;
    struct joined_run joined;
    int64_t last_join; /* the run's age at the last join */
    struct run_left outcome;
};

/* Starts the writer and waits for it to make the file, unless that is done. A failure gives a message. */
void job_file_open(struct job_file *file);

/* On the first node: asks for a join if a checkpoint is due, and does not wait for the join. */
void job_file_update(struct job_file *file);

/* Call it once the node's own part is finished. If this node is the first, or the last to finish, it waits a while
 * for the others, writes the file and sets `outcome`. `has_finalized` says that the other nodes are ending too. */
void job_file_finish(struct job_file *file, bool has_finalized);

/* If the file is open, removes it and puts any earlier file back. */
void job_file_discard(struct job_file *file);

/* How long after its start a node may have to wait to hear of the others. */
static inline int64_t job_file_arrival_timeout(const struct delivery *delivery)
{
    return 3 * SECOND + 2 * (part_write_period(delivery->job.nodes) - part_write_period(1));
}

#endif
