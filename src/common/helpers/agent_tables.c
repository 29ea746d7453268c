/* The tables that a node's agent gives, or that its link gives when the agent is lost. */
#include "common/helpers/agent_link.h"

#include "common/tables/lost_node.h"

#include <string.h>

void agent_link_request_tables(struct agent_link *link, const struct table_request *request)
{
    link->request = *request;
    link->table_stage = TABLES_FROM_AGENT;
    link->packet.size = 0;
    connection_send(&link->helper.connection, AGENT_SEND_TABLES, request, sizeof *request);
}

static void keep_node_and_sensors(struct agent_link *link, const struct received *message)
{
    link->busy_until = 0;
    if (link->request.round == ROUND_DETAILS)
        return;
    memcpy(&link->node, message->data, sizeof link->node);
    link->sensors.size = 0;
    buffer_append(&link->sensors, (const char *)message->data + sizeof link->node, message->size - sizeof link->node);
}

static enum fetch fetch_from_agent(struct agent_link *link, struct piece *piece)
{
    while (!piece_next(link->packet.data, link->packet.size, &link->packet_offset, piece)) {
        struct received message;
        link->packet.size = link->packet_offset = 0;
        if (agent_link_is_lost(link))
            return FETCH_DONE;
        if (!connection_receive(&link->helper.connection, &message))
            return FETCH_LATER;
        if (message.type == AGENT_TABLES_END) {
            keep_node_and_sensors(link, &message);
            return FETCH_DONE;
        }
        link->packet = message;
    }
    return FETCH_GIVEN;
}

/* The node keeps its last known energy. Its sensors get none, because their last known energies are from another
 * time. */
static void describe_loss(struct agent_link *link)
{
    struct node_row *node = &link->node;
    *node = link->node_at_loss;
    link->loss = lost_node_describe(node, &link->shm->latest_contribution, to_seconds(link->shm->latest_time),
                                    to_seconds(agent_link_run_length(link)));
    link->loss.node = link->node_index;
    node->start_s = link->request.clock.start_s;
    struct sensor_row *sensors = (struct sensor_row *)link->sensors.bytes;
    for (size_t i = 0; i < link->sensors.size / sizeof *sensors; i++) {
        sensors[i].energy_j = NAN;
        sensors[i].gap_s = node->time_s * (1 - node->coverage);
        sensors[i].flags |= PM_MPI_FLAG_GAP;
    }
}

static enum fetch fetch_piece(struct agent_link *link, struct piece *piece)
{
    const enum table_round round = link->request.round;
    if (link->table_stage == TABLES_FROM_AGENT) {
        agent_link_watch(link, clock_now());
        const enum fetch fetched = fetch_from_agent(link, piece);
        if (fetched != FETCH_DONE)
            return fetched;
        link->table_stage = round == ROUND_DETAILS ? TABLES_DONE : TABLES_LOSS;
    }
    if (link->table_stage == TABLES_LOSS) {
        link->table_stage = TABLES_SENSORS;
        if (agent_link_is_lost(link) && round != ROUND_OPENING) {
            describe_loss(link);
            *piece = piece_of(TABLE_EVENTS, link->node_index, &link->loss, 1);
            return FETCH_GIVEN;
        }
    }
    if (link->table_stage == TABLES_SENSORS) {
        link->table_stage = TABLES_NODE;
        *piece = piece_of(TABLE_SENSORS, link->node_index, link->sensors.bytes,
                          link->sensors.size / sizeof(struct sensor_row));
        if (round != ROUND_CHECKPOINT)
            return FETCH_GIVEN;
    }
    if (link->table_stage == TABLES_DONE)
        return FETCH_DONE;
    link->table_stage = TABLES_DONE;
    link->node.flags |= link->held_flags;
    *piece = piece_of(TABLE_NODES, link->node_index, &link->node, 1);
    return FETCH_GIVEN;
}

enum fetch agent_link_fetch_piece(struct agent_link *link, struct piece *piece)
{
    const enum fetch fetched = fetch_piece(link, piece);
    if (fetched == FETCH_GIVEN)
        second_host_trim_piece(&link->second_host, &link->node, piece);
    return fetched;
}
