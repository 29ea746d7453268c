#include "rank/rank_counters.h"

#include "common/base/text.h"
#include "common/papi/events.h"
#include "common/tables/counter_table.h"

#include <string.h>

/* What `event_indices` holds for a column that is not among this process's events. */
enum { UNCOUNTED = -1, COUNTED_BY_OTHER_RANK = -2, COUNTED_BY_HELPER = -3 };

void rank_counters_init(struct rank_counters *counters, const struct table *table)
{
    *counters = (struct rank_counters){.table = table, .width = table->column_count, .node_events.helper = NO_HELPER};
}

void rank_counters_probe(struct rank_counters *counters, struct events_added *added)
{
    static struct counter_list list;
    for (list.count = 0; list.count < counters->width; list.count++)
        text_copy(list.names[list.count], COUNTER_NAME_SIZE, counters->table->columns[list.count].name);
    node_events_open(&counters->node_events, &list, added);
}

static void add_event(struct rank_counters *counters, size_t column, const struct added_event *event,
                      bool counts_for_node, const char **reason)
{
    const char *name = counters->table->columns[column].name;
    int *index = &counters->event_indices[column];
    *reason = event->reason[0] ? event->reason : "rank 0 can";
    counters->is_level[column] = event->is_level;
    if (event->place == EVENT_UNCOUNTED || (event->place == EVENT_IN_PROCESS && !counters->events))
        *index = UNCOUNTED;
    else if (!counts_for_node && (event->place == EVENT_OF_NODE || strcasestr(name, "energy")))
        *index = COUNTED_BY_OTHER_RANK;
    else if (event->place == EVENT_OF_NODE)
        *index = COUNTED_BY_HELPER;
    else
        *index = papi_events_add(counters->events, name, reason);
}

void rank_counters_add_events(struct rank_counters *counters, struct events_added *added, bool counts_for_node,
                              const char **reasons)
{
    char components[MAX_COUNTERS * sizeof added->events->component] = "|";
    for (size_t i = 0; i < counters->width; i++)
        if (added->events[i].place == EVENT_IN_PROCESS)
            text_join(components, sizeof components, "", "%s|", added->events[i].component);
    if (components[1])
        counters->events = papi_events_open(components, added->problem, sizeof added->problem);
    for (size_t i = 0; i < counters->width; i++)
        add_event(counters, i, &added->events[i], counts_for_node, &reasons[i]);
}

bool rank_counters_has(const struct rank_counters *counters, size_t column)
{
    return counters->event_indices[column] != UNCOUNTED;
}

void rank_counters_start(struct rank_counters *counters)
{
    if (counters->events)
        papi_events_start(counters->events);
    node_events_start(&counters->node_events);
}

void rank_counters_read(struct rank_counters *counters, double *row)
{
    double own_values[MAX_PAPI_EVENTS], node_values[MAX_COUNTERS];
    if (counters->events)
        papi_events_read(counters->events, own_values);
    node_events_read(&counters->node_events, node_values);
    for (size_t i = 0; i < counters->width; i++) {
        const int index = counters->event_indices[i];
        if (index == UNCOUNTED)
            row[i] = NAN;
        else if (index == COUNTED_BY_OTHER_RANK)
            row[i] = 0;
        else
            row[i] = (index == COUNTED_BY_HELPER ? node_values[i] : own_values[index]) - counters->base[i];
    }
}

void rank_counters_reset(struct rank_counters *counters)
{
    double since_reset[MAX_COUNTERS];
    rank_counters_read(counters, since_reset);
    for (size_t i = 0; i < counters->width; i++)
        if (!counters->is_level[i])
            counters->base[i] += since_reset[i];
}

void rank_counters_close(struct rank_counters *counters)
{
    papi_events_close(counters->events);
    node_events_close(&counters->node_events);
}

static const char *kind_of(const struct added_event *event, const char *name)
{
    if (event->is_level)
        return COUNTER_LEVEL;
    if (strcasestr(name, "energy"))
        return COUNTER_ENERGY;
    if (event->place != EVENT_IN_PROCESS)
        return COUNTER_OF_NODE;
    return strcmp(event->component, "perf_event") == 0 ? COUNTER_OF_THREAD : COUNTER_OF_RANK;
}

void counter_kinds_describe(char *text, size_t size, const struct counter_list *list, const struct events_added *added)
{
    const struct added_event *event = added->events;
    text[0] = '\0';
    for (size_t i = 0; i < list->count; i++) {
        const struct served_counter *served = counter_served(list->names[i]);
        if (served)
            text_join(text, size, ",", "%s", served->is_power ? COUNTER_LEVEL : COUNTER_ENERGY);
        else
            text_join(text, size, ",", "%s", kind_of(event++, list->names[i]));
    }
}
