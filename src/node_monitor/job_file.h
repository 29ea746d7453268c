/* The job's result file, on the node that has the parts joined. For the disk worker.
 *
 * That is the first node, which joins them now and then and at its end. If others are still running then, it does not
 * wait: it leaves its lock, and the last of them to finish takes it and writes the file again. */
#ifndef NODE_MONITOR_JOB_FILE_H
#define NODE_MONITOR_JOB_FILE_H

#include "common/helpers/writer_link.h"
#include "node_monitor/delivery.h"

struct job_file {
    struct delivery *delivery;
    struct run_attributes attributes; /* until the first join */
    int64_t begin;
    bool has_warned_of_meters;

    bool is_open;
    struct writer_link writer;
    struct join_request request;
    struct joined_run joined;
    int64_t last_join; /* the age of the run */
    struct run_left outcome;
};

/* On the first node: makes the file, unless it is made. */
void job_file_open(struct job_file *file);

/* On the first node: has the parts joined if that is due. */
void job_file_update(struct job_file *file);

/* When the node's own part is finished. Sets `outcome`. `has_finalized` says that the other nodes are ending too. */
void job_file_finish(struct job_file *file, bool has_finalized);

/* Removes the file, and puts any earlier one back. */
void job_file_discard(struct job_file *file);

/* How long after its start a node may have to wait to hear of the others. */
static inline int64_t job_file_meeting_time(const struct delivery *delivery)
{
    return 3 * SECOND + 2 * (part_write_period(delivery->job.nodes) - part_write_period(1));
}

#endif
