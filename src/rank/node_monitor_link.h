/* A launched process's side of its node's run. The first process to come starts the run's helper, and the others find
 * it by the run's key. Every call gives up if the helper falls silent, and prints the messages that it sends. */
#ifndef RANK_NODE_MONITOR_LINK_H
#define RANK_NODE_MONITOR_LINK_H

#include "common/base/buffer.h"
#include "common/protocol/node_monitor_messages.h"

#define RUN_LOST_MESSAGE                                                                                               \
    "pm_mpi's helper on this node was killed, or stopped answering, so the file is incomplete. pm-mpi report gives "   \
    "what had been measured."

/* Describes this process. The settings are its own. `command_line` is NULL for this process's. */
void run_entry_describe(struct run_entry *entry, enum run_kind kind, const struct job_identity *job,
                        const struct settings *settings, const char *command_line);

/* False, with the cause in `problem`, if the process can't take part. */
bool node_monitor_enter(const struct run_entry *entry, struct run_ticket *ticket, char *problem, size_t size);

/* Waits until the run has begun. False if it was lost. */
bool node_monitor_join(const struct run_join *join, struct run_begun *begun);

/* The job's first process, and a node's last, wait here for the file. `pieces` may be NULL. `part` gets the node's part
 * if the request is to carry it. False if the run was lost. */
bool node_monitor_leave(const struct run_leave *leave, const struct buffer *pieces, struct buffer *part,
                        struct run_left *left);

/* If it `waits`, any file that the run had begun is out of the way afterwards. */
void node_monitor_cancel(const struct run_ticket *ticket, bool waits);

/* Gives the first node's run a part that was carried from another node. */
void node_monitor_store_part(const struct run_ticket *ticket, const void *bytes, size_t size);

#endif
