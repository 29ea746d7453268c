/* The nodes of a join: which parts there are, in what order, when each began, and which are lost. */
#ifndef WRITER_JOIN_NODES_H
#define WRITER_JOIN_NODES_H

#include "common/parts/part_reader.h"
#include "common/protocol/messages.h"
#include "common/tables/second_host.h"

struct join_node {
    struct part part;
    double start_s; /* on the job's clock, which starts with the earliest node */
    bool is_lost;   /* the node has not finished, and will write no more */
    struct second_host second_host;
};

struct join_nodes {
    struct join_node *list; /* by rank, with spawned workers last. The first gives the marks their times and labels */
    size_t count;
    bool have_ended; /* every node is finished or lost */
    double end_s;    /* when the last node ended, or else how far every running node has written */
    void (*note_progress)(void);
};

/* Opens the parts in the request's folders. A part that can't be read is left out, so `count` may be 0.
 * `note_progress` is called after each read of a part. */
void join_nodes_open(struct join_nodes *nodes, const struct join_request *request, void (*note_progress)(void));
void join_nodes_close(struct join_nodes *nodes);

/* Waits until the write queue has room, calling `note_progress` meanwhile. */
void join_nodes_await_queue(const struct join_nodes *nodes);

#endif
