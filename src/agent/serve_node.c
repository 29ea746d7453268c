/* The agent's main loop. */
#include "agent/calibration/delay_lookup.h"
#include "agent/hardware.h"
#include "agent/node_tables.h"
#include "agent/readers/reader_pool.h"
#include "agent/roles.h"

#include <stdlib.h>

/* After the run, the agent waits for its monitor to take tables, so that no more than this is ever unsent. */
enum { MOST_UNSENT_BYTES = 1 << 20 };

/* No mark says when a function ends, so a fast meter is read often enough to tell one from the next. */
#define LONGEST_INTERVAL_WITH_FUNCTIONS (10 * MILLISECOND)

static struct agent agent;
static struct packet packet;

/* Summed tables name each other's rows, so they go in one message: a monitor that loses its agent has all or none. */
static struct buffer sums;

static void send_packet(struct connection *monitor)
{
    connection_send(monitor, AGENT_PACKET, packet.bytes, packet.size);
    packet.size = 0;
    for (agent.shm->heartbeat++; agent.stage == AGENT_ENDED && connection_flush(monitor) > MOST_UNSENT_BYTES;
         agent.shm->heartbeat++)
        connection_wait(monitor, clock_now() + SLICE_LENGTH);
}

static void put_piece(void *monitor, struct piece piece)
{
    if (!table_is_summed(piece.head.table)) {
        while (!packet_take(&packet, &piece))
            send_packet(monitor);
    } else if (!piece_append(&sums, &piece)) {
        _Exit(EXIT_FAILURE);
    }
}

static void send_tables(struct connection *monitor, const struct table_request *request)
{
    static struct node_row node;
    static struct sensor_row sensors[MAX_NODE_SENSORS];
    node_tables_list(&agent, request, &(struct row_sink){.put = put_piece, .context = monitor}, &node, sensors);
    send_packet(monitor);
    connection_send(monitor, AGENT_PACKET, sums.bytes, sums.size);
    buffer_free(&sums);
    connection_send_with_body(monitor, AGENT_TABLES_END, &node, sizeof node, sensors,
                              node_meters_sensor_count(agent.meters) * sizeof *sensors);
}

static void handle_message(struct connection *monitor, const struct received *message)
{
    struct piece piece;
    switch (message->type) {
    case AGENT_MEASURE_IDLE:
        node_meters_measure_idle(agent.meters, agent.start.settings.idle.duration);
        agent.shm->has_idle_power = true;
        break;
    case AGENT_BEGIN:
        agent_begin(&agent, *(const int64_t *)message->data);
        hardware_follow(agent.start.sysfs_root, &agent.shm->processes);
        break;
    case AGENT_READ_NOW:
        node_meters_note_mark(agent.meters, clock_now(), true);
        break;
    case AGENT_END:
        agent_end(&agent, *(const struct agent_end *)message->data);
        break;
    case AGENT_RANK_PIECE:
        if (piece_next(message->data, message->size, &(size_t){0}, &piece))
            agent_add_rank_piece(&agent, &piece);
        break;
    case AGENT_SEND_TABLES:
        /* So that a checkpoint has all that the meters have given. */
        agent_advance(&agent, clock_now());
        send_tables(monitor, message->data);
        break;
    default:
        break;
    }
}

/* Only the fit needs delays, so a large job does not have every node read the files. */
static void look_for_delays(const struct agent_start *given)
{
    struct agent_shm *shm = segment_attach(&given->agent_shm);
    if (!shm)
        return;
    const bool keeps_windows = shm->phases.is_kept;
    segment_detach(shm, &given->agent_shm);
    if (keeps_windows)
        delay_lookup_start(given->sysfs_root);
}

static bool start(struct connection *monitor)
{
    static struct reader_pool readers;
    struct received message;
    if (!connection_await(monitor, &message, INT64_MAX) || message.size != sizeof(struct agent_start))
        return false;
    const struct agent_start *given = message.data;
    look_for_delays(given);
    struct source_options options = given->settings.sources;
    if (given->settings.functions)
        options.interval = min_i64(options.interval, LONGEST_INTERVAL_WITH_FUNCTIONS);
    struct node_meters *meters = reader_pool_open_meter(&readers, HELPER_LISTENER_FD, &options, given->sysfs_root);
    if (!agent_open(&agent, given, meters))
        return false;
    attached_logs_watch(&agent.attribution->logs);
    return true;
}

void serve_node(struct connection *monitor)
{
    if (!start(monitor))
        return;
    while (!monitor->is_broken) {
        /* The time is taken first, so that the agent never advances past an AGENT_END that was already on its way. */
        const int64_t now = clock_now();
        for (struct received message; connection_receive(monitor, &message);)
            handle_message(monitor, &message);
        const int64_t due = agent_advance(&agent, now);
        connection_flush(monitor);
        connection_wait(monitor, due);
    }
}
