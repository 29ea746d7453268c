/* A launched process's requests to its node monitor. A process enters a run, joins it, and at the end leaves or cancels
 * it. The first process to enter starts the node monitor, and the others find its socket by the run's key.
 *
 * Each request blocks until it is answered, and prints any messages for the user that come meanwhile. It gives up if
 * the node monitor ends or is silent for 8 s; the run is then lost. */
#ifndef RANK_NODE_MONITOR_LINK_H
#define RANK_NODE_MONITOR_LINK_H

#include "common/base/buffer.h"
#include "common/protocol/node_monitor_messages.h"

#define RUN_LOST_MESSAGE                                                                                               \
    "pm_mpi's helper on this node was killed, or stopped answering, so the file is incomplete. pm-mpi report gives "   \
    "what had been measured."

/* Fills in `entry` for this process, with a copy of `settings` whose output path is made absolute. The last two
 * parameters are as in struct output_options. */
void run_entry_describe(struct run_entry *entry, enum run_kind kind, const struct job_identity *job,
                        const struct settings *settings, char *const *command, const char *mpi_version);

/* Enters the run, and starts the node monitor if there is none. `membership` identifies this process in later requests.
 * False if the process can't take part, with the cause in `problem`, which has `size` bytes. */
bool node_monitor_enter(const struct run_entry *entry, struct run_membership *membership, char *problem, size_t size);

/* Waits until the run has begun, and starts readers meanwhile if the node monitor asks. False if the run was lost or
 * the membership refused. */
bool node_monitor_join(const struct run_join *join, struct run_begun *begun);

/* Leaves the run. The job's first process, and a node's last, wait here for the file. `pieces` has the rows that the
 * agent could not read for itself, or is NULL. With `leave->carries_part`, the node's part is appended to `part`, which
 * may otherwise be NULL. False if the run was lost or the membership refused. */
bool node_monitor_leave(const struct run_leave *leave, const struct buffer *pieces, struct buffer *part,
                        struct run_left *left);

/* Ends the run and discards its results. With `waits`, waits up to 5 s until any file that the run had begun is out of
 * the way. */
void node_monitor_cancel(const struct run_membership *membership, bool waits);

/* On rank 0's node: gives the node monitor a part that came over MPI from another node. */
void node_monitor_store_part(const struct run_membership *membership, const void *bytes, size_t size);

#endif
