/* A monitor's side of its node's agent. No call waits for the agent. If the agent ends, falls silent or never starts,
 * it is lost: the link then answers in its place, with the last known energy and a flag. */
#ifndef COMMON_HELPERS_AGENT_LINK_H
#define COMMON_HELPERS_AGENT_LINK_H

#include "common/base/watchdog.h"
#include "common/helpers/helper.h"
#include "common/helpers/marked_share.h"
#include "common/protocol/messages.h"
#include "common/shm/agent_shm.h"
#include "common/tables/piece.h"

struct agent_link {
    /* All that a mark touches. */
    struct agent_shm *shm;
    struct mark_cursor end;

    struct mark_cursor released; /* marks behind it are done with */
    struct share last_taken;
    uint32_t held_flags; /* of every row that lacked this node's energy */
    int64_t begin, rows_before_close;
    struct mark close_mark; /* follows the log */
    bool is_closing;

    struct helper helper;
    struct segment_address address;
    struct watchdog watchdog;
    uint64_t heartbeat;
    int64_t busy_until; /* the agent may be silent until then */

    int32_t node_index;
    struct node_row node; /* as the agent last gave it */
    struct buffer sensors;
    struct event_row loss;
    struct node_row node_at_loss;
    struct table_request request;
    enum { TABLES_FROM_AGENT, TABLES_LOSS, TABLES_SENSORS, TABLES_NODE, TABLES_DONE } table_stage;
    struct received packet;
    size_t packet_offset;
};

/* Starts the agent, with the socket that its readers have connected to, or 0. `start` lacks only the link's own memory.
 * False if there is no memory at all; the link must be closed either way. */
bool agent_link_open(struct agent_link *link, struct agent_start *start, int listener);
void agent_link_close(struct agent_link *link);

static inline bool agent_link_is_lost(const struct agent_link *link)
{
    return link->node.has_lost_agent;
}

/* Checks now and then that the agent is alive. Whoever waits for the link keeps calling this. */
void agent_link_watch(struct agent_link *link, int64_t now);

/* Before the beginning: has the agent measure idle power. The caller sleeps until `busy_until`, and then until the
 * second call says that the wait is over. */
void agent_link_start_idle(struct agent_link *link, int64_t duration);
bool agent_link_has_idle_power(struct agent_link *link);

/* Starts the run, and logs its opening mark. */
void agent_link_begin(struct agent_link *link, int64_t time);

/* The caller makes sure that the log has room, which is counted from `released`. */
static inline void agent_link_log(struct agent_link *link, struct mark mark)
{
    mark_log_put(link->shm->marks, &link->end, mark);
    atomic_store_explicit(&link->shm->marked, link->end.count, memory_order_release);
    phase_log_mark(&link->shm->phases, &link->end.mark);
}

/* Sends AGENT_WAKE or AGENT_READ_NOW. */
void agent_link_nudge(struct agent_link *link, enum message_type type);

/* Ends the run with a closing row, which follows the given number of others. */
void agent_link_end(struct agent_link *link, int64_t rows, struct mark close_mark);

/* So far, or up to its end. */
static inline int64_t agent_link_run_length(const struct agent_link *link)
{
    return (link->is_closing ? link->close_mark.time : clock_now()) - link->begin;
}

static inline bool agent_link_has_ended(const struct agent_link *link)
{
    return link->shm->has_ended || agent_link_is_lost(link);
}

/* How many rows, from the first, can be read. */
int64_t agent_link_rows_ready(const struct agent_link *link);

/* The node's shares of the rows that follow those already taken. `own_rows` may be NULL. */
void agent_link_peek(const struct agent_link *link, int64_t first, int64_t count, struct marked_share *shares);
void agent_link_take(struct agent_link *link, int64_t first, int64_t count, struct marked_share *shares,
                     struct node_record *own_rows);

/* Gives those shares the labels of the node's marks, before the marks are released. */
void agent_link_label(const struct agent_link *link, int64_t first, int64_t count, struct marked_share *shares);

/* Frees the log up to a cursor, or up to a mark's number. A row that is released before it is taken lacks energy. */
void agent_link_release(struct agent_link *link, const struct mark_cursor *cursor);
void agent_link_release_up_to(struct agent_link *link, int64_t count);

/* How many whole seconds can be read, and the node's share of one. False if it is too long ago. */
int64_t agent_link_seconds_ready(const struct agent_link *link);
bool agent_link_read_second(const struct agent_link *link, int64_t second, struct measures *measures);

/* Asks for the node's tables. Each piece lasts until the next is fetched. */
void agent_link_request_tables(struct agent_link *link, const struct table_request *request);
enum fetch agent_link_fetch_piece(struct agent_link *link, struct piece *piece);

#endif
