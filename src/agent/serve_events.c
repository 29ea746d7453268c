/* Counts the PAPI events that cover a whole node, and finds out which per-process events exist. PAPI's components
 * can hang, print, and start a GPU's library; in this process none of that touches the application. */
#include "agent/roles.h"
#include "common/base/text.h"
#include "common/papi/events.h"
#include "common/protocol/messages.h"

static struct papi_events *events;
static int places[MAX_COUNTERS]; /* each counter's position among `events`, or -1 */

static void add_event(const char *name, struct added_event *added, int *place)
{
    const char *reason = "";
    /* The application defines sde events, so this process can't look them up. */
    const char *component = text_after(name, "sde:::") ? "sde" : papi_event_component(name, &reason);
    if (component && papi_component_is_per_process(component)) {
        added->place = EVENT_IN_PROCESS;
        text_copy(added->component, sizeof added->component, component);
    } else if (component && (*place = papi_events_add(events, name, &reason)) >= 0) {
        added->place = EVENT_OF_NODE;
    }
    added->is_level = component && papi_event_is_level(component, name);
    text_copy(added->reason, sizeof added->reason, reason);
}

static void add_events(struct connection *monitor, const struct counter_list *list)
{
    static struct events_added added;
    events = papi_events_open(NULL, added.problem, sizeof added.problem);
    for (size_t i = 0; i < MAX_COUNTERS; i++) {
        places[i] = -1;
        if (events && i < list->count)
            add_event(list->names[i], &added.events[i], &places[i]);
    }
    connection_send(monitor, EVENTS_ADDED, &added, sizeof added);
}

static void send_values(struct connection *monitor)
{
    double counted[MAX_PAPI_EVENTS], values[MAX_COUNTERS];
    papi_events_read(events, counted);
    for (size_t i = 0; i < MAX_COUNTERS; i++)
        values[i] = places[i] >= 0 ? counted[places[i]] : NAN;
    connection_send(monitor, EVENTS_VALUES, values, sizeof values);
}

void serve_events(struct connection *monitor)
{
    for (struct received message; connection_await(monitor, &message, INT64_MAX);) {
        if (message.type == EVENTS_ADD)
            add_events(monitor, message.data);
        else if (events && message.type == EVENTS_START)
            papi_events_start(events);
        else if (events)
            send_values(monitor);
    }
}
