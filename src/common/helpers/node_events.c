#include "common/helpers/node_events.h"

#include "common/base/text.h"

#include <string.h>

#define LONGEST_START (6 * SECOND)
#define LONGEST_READ (250 * MILLISECOND)

void node_events_open(struct node_events *events, const struct counter_list *list, struct events_added *added)
{
    struct connection *connection = &events->helper.connection;
    struct received answer;
    *added = (struct events_added){0};
    events->is_behind = false;
    if (!helper_start(&events->helper, &(struct helper_options){.program = AGENT_PROGRAM, .role = ROLE_EVENTS},
                      added->problem, sizeof added->problem))
        return;
    connection_send(connection, EVENTS_ADD, list, sizeof *list);
    if (connection_await(connection, &answer, clock_now() + LONGEST_START))
        memcpy(added, answer.data, sizeof *added);
    else
        text_copy(added->problem, sizeof added->problem,
                  connection->is_broken ? "PAPI crashed as it started" : "PAPI did not start in 6 s");
    for (size_t i = 0; i < list->count; i++)
        if (added->events[i].place == EVENT_OF_NODE)
            return;
    node_events_close(events);
}

void node_events_close(struct node_events *events)
{
    helper_stop(&events->helper);
}

void node_events_start(struct node_events *events)
{
    connection_send(&events->helper.connection, EVENTS_START, NULL, 0);
}

void node_events_read(struct node_events *events, double *values)
{
    struct connection *connection = &events->helper.connection;
    struct received answer;
    for (size_t i = 0; i < MAX_COUNTERS; i++)
        values[i] = NAN;
    /* A late answer is discarded, because its values are from another time. A helper that hangs is waited for only
     * once. */
    if (connection->is_broken || (events->is_behind && !connection_receive(connection, &answer)))
        return;
    connection_send(connection, EVENTS_READ, NULL, 0);
    events->is_behind = !connection_await(connection, &answer, clock_now() + LONGEST_READ);
    if (!events->is_behind)
        memcpy(values, answer.data, MAX_COUNTERS * sizeof *values);
}
