/* A monitor's link to its node's agent: it sends the agent marks, and gets back the node's contributions and tables. No
 * call waits for an answer. If the agent ends, falls silent or never starts, it is "lost", and the link answers in its
 * place, with the last known energy and a flag.
 *
 * A mark is logged, resolved by the agent, taken by the monitor, and then released so that its room can be used again.
 * In this interface a "row" is a mark's number, from 0 for the opening mark. */
#ifndef COMMON_HELPERS_AGENT_LINK_H
#define COMMON_HELPERS_AGENT_LINK_H

#include "common/base/watchdog.h"
#include "common/helpers/helper.h"
#include "common/helpers/marked_contribution.h"
#include "common/protocol/messages.h"
#include "common/shm/agent_shm.h"
#include "common/tables/second_host.h"

struct agent_link {
    /* The only members that a mark touches. */
    struct agent_shm *shm;
    struct mark_cursor end; /* of the log of marks */

    struct mark_cursor released; /* the marks behind this cursor have been released */
    struct contribution last_taken;
    uint32_t held_flags; /* flags that the link gave to rows, to be added to the node's row of /nodes */
    int64_t begin, rows_before_close;
    struct mark close_mark; /* not in the log: it follows the log's last mark */
    bool is_closing;

    struct helper helper;
    struct segment_address address; /* of `shm` */
    struct watchdog watchdog;
    uint64_t heartbeat; /* at the last check */
    int64_t busy_until; /* the agent may be silent until this time */

    int32_t node_index;
    struct second_host second_host; /* the caller may set it once the link is open */
    struct node_row node;           /* as the agent last sent it */
    struct buffer sensors;          /* likewise, its rows of /sensors */
    struct event_row loss;          /* the row of /events for a lost agent */
    struct node_row node_at_loss;
    struct table_request request; /* of the round that is under way */
    enum { TABLES_FROM_AGENT, TABLES_LOSS, TABLES_SENSORS, TABLES_NODE, TABLES_DONE } table_stage;
    struct received packet;
    size_t packet_offset;
};

/* Starts the agent. The caller fills in all of `start` but `agent_shm` and `sysfs_root`. `listener` is the socket that
 * the readers have connected to, or 0. An agent that can't start is lost, which is no failure: the result is false only
 * if there is no memory at all. The link must be closed either way. */
bool agent_link_open(struct agent_link *link, struct agent_start *start, int listener);

/* Kills the agent as helper_stop does, and frees the link's memory. */
void agent_link_close(struct agent_link *link);

static inline bool agent_link_is_lost(const struct agent_link *link)
{
    return link->node.has_lost_agent;
}

/* Sends queued messages, and checks at most four times a second that the agent is alive. Code that waits for the link
 * must keep calling this. */
void agent_link_watch(struct agent_link *link, int64_t now);

/* Before the run begins, asks the agent to measure idle power, which takes `duration`. The caller sleeps until
 * `busy_until`, and then polls agent_link_has_idle_power, which also becomes true if the agent is lost. */
void agent_link_start_idle(struct agent_link *link, int64_t duration);
bool agent_link_has_idle_power(struct agent_link *link);

/* Tells the agent of one of the job's processes on the node. A `pid` of 0 stands for processes that can't be seen from
 * here. A process that is added once the run has begun counts with all its CPU time. */
void agent_link_add_process(struct agent_link *link, pid_t pid);

/* Keeps the CPU time of a process that is about to end before the run does. */
void agent_link_note_leaving(struct agent_link *link, pid_t pid);

/* Starts the run, and logs its opening mark. */
void agent_link_begin(struct agent_link *link, int64_t time);

/* Logs a mark. The caller makes sure that the log has room, which is counted from `released`. */
static inline void agent_link_log(struct agent_link *link, struct mark mark)
{
    mark_log_put(link->shm->marks, &link->end, mark);
    atomic_store_explicit(&link->shm->marked, link->end.count, memory_order_release);
    phase_log_mark(&link->shm->phases, &link->end.mark);
}

/* Sends AGENT_WAKE or AGENT_READ_NOW, unless earlier messages are still queued. */
void agent_link_notify(struct agent_link *link, enum message_type type);

/* Ends the run with a closing row, which follows `rows` other rows. */
void agent_link_end(struct agent_link *link, int64_t rows, struct mark close_mark);

/* The length of the run so far, or up to its end once that is known. */
static inline int64_t agent_link_run_length(const struct agent_link *link)
{
    return (link->is_closing ? link->close_mark.time : clock_now()) - link->begin;
}

/* Whether the agent has given the closing row, or is lost. */
static inline bool agent_link_has_ended(const struct agent_link *link)
{
    return link->shm->has_ended || agent_link_is_lost(link);
}

/* How many rows, from the first, can be read. */
int64_t agent_link_rows_ready(const struct agent_link *link);

/* Both copy the node's contributions to rows [first, first + count), which follow the rows already taken. Only
 * agent_link_take counts them as taken, and it needs a `count` of 1 or more. Unless `own_rows` is NULL, it also gets
 * the node's rows of /node_records, without their labels. */
void agent_link_peek(const struct agent_link *link, int64_t first, int64_t count,
                     struct marked_contribution *contributions);
void agent_link_take(struct agent_link *link, int64_t first, int64_t count, struct marked_contribution *contributions,
                     struct node_record *own_rows);

/* Adds the hashes of the node's marks to such contributions. Call it before the marks are released. */
void agent_link_label(const struct agent_link *link, int64_t first, int64_t count,
                      struct marked_contribution *contributions);

/* These free the log up to a cursor, or up to a mark's number. A row that is released before it is taken gets the
 * energy of the row before, and the flag `overrun`. */
void agent_link_release(struct agent_link *link, const struct mark_cursor *cursor);
void agent_link_release_up_to(struct agent_link *link, int64_t count);

/* Returns how many whole seconds of the run can be read. */
int64_t agent_link_seconds_ready(const struct agent_link *link);

/* Reads the node's contribution to one of those seconds. Returns false if the second is too long ago. */
bool agent_link_read_second(const struct agent_link *link, int64_t second, struct measures *measures);

/* Starts a round by asking the agent for the node's tables. */
void agent_link_request_tables(struct agent_link *link, const struct table_request *request);

/* Gives the round's next piece, which is valid until the next is fetched. The node's row of /nodes comes last. */
enum fetch agent_link_fetch_piece(struct agent_link *link, struct piece *piece);

#endif
