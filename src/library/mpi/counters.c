#include "library/mpi/counters.h"

#include "base/backoff.h"
#include "base/message.h"
#include "base/text.h"
#include "library/helpers/node_events.h"
#include "library/mpi/batch_reduce.h"
#include "papi/events.h"

#include <stdlib.h>
#include <string.h>

#define PROGRESS_PERIOD (200 * MICROSECOND)

enum { RING_BYTES = 256 * 1024, BATCHES_IN_RING = 4 };

/* Where a column's value comes from, if not from this process's events. */
enum { UNCOUNTED = -1, ANOTHER_RANKS = -2, NODE_EVENTS = -3 };

struct counters {
    const struct counter_table *table;
    struct writer_link *writer;
    struct papi_events *events;
    struct node_events node_events; /* on a monitor */
    bool is_level[MAX_COUNTERS];    /* it gives a present value, and a reset leaves it alone */
    int places[MAX_COUNTERS];       /* of each column among the events */
    double base[MAX_COUNTERS], last_row[MAX_COUNTERS];
    size_t width;

    struct batch_reduce reduce;
    double *ring; /* the latest rows */
    int64_t capacity, rows, given_up_to, next_progress;
    int64_t closing_row; /* 0 until the end */
};

/* A sum that lacks a rank is NaN. */
static void add_values(void *in, void *in_out, int *count, MPI_Datatype *type)
{
    int row_size;
    PMPI_Type_size(*type, &row_size);
    for (size_t i = 0; i < (size_t)*count * (size_t)row_size / sizeof(double); i++)
        ((double *)in_out)[i] += ((const double *)in)[i];
}

static double *ring_row(struct counters *counters, int64_t row)
{
    return counters->ring + (size_t)(row % counters->capacity) * counters->width;
}

static void fill(void *self, const struct row_batch *batch)
{
    struct counters *counters = self;
    double *out = batch->rows;
    for (int64_t row = batch->first; row < batch->first + batch->count; row++) {
        const double *values = NULL;
        if (row > 0 && row == counters->closing_row)
            values = counters->last_row;
        else if (row < counters->rows && row >= counters->rows - counters->capacity)
            values = ring_row(counters, row);
        for (size_t i = 0; i < counters->width; i++)
            *out++ = values ? values[i] : NAN;
    }
}

static int64_t count_ready(void *self, int64_t now)
{
    (void)now;
    const struct counters *counters = self;
    return counters->closing_row > 0 ? counters->closing_row + 1 : counters->rows;
}

static void deliver(void *self, const struct row_batch *batch)
{
    const struct counters *counters = self;
    const struct piece_head head = {.table = TABLE_PAPI_COUNTERS,
                                    .count = (uint32_t)batch->count,
                                    .row_size = (uint32_t)counters->table->counted.row_size};
    writer_link_put(counters->writer, (struct piece){.head = head, .rows = batch->rows});
}

/* Collective over the node. A process of the monitor's tries every event first, so that this one starts only the
 * components that it needs, and those only if they have just worked. */
static void find_events(struct counters *counters, const struct topology *topology, struct events_added *added)
{
    static struct counter_list list;
    for (list.count = 0; list.count < counters->width; list.count++)
        text_copy(list.names[list.count], COUNTER_NAME_SIZE, counters->table->counted.columns[list.count].name);
    if (topology_is_monitor(topology))
        node_events_open(&counters->node_events, &list, added);
    PMPI_Bcast(added, sizeof *added, MPI_BYTE, 0, topology->node);

    char components[MAX_COUNTERS * sizeof added->events->component] = "|";
    for (size_t i = 0; i < counters->width; i++)
        if (added->events[i].place == EVENT_IN_PROCESS)
            text_join(components, sizeof components, "", "%s|", added->events[i].component);
    if (components[1])
        counters->events = papi_events_open(components, added->problem, sizeof added->problem);
}

static void add_event(struct counters *counters, size_t column, const struct added_event *event, bool is_monitor,
                      const char **reason)
{
    const char *name = counters->table->counted.columns[column].name;
    int *place = &counters->places[column];
    *reason = event->reason[0] ? event->reason : "rank 0 can";
    counters->is_level[column] = event->is_level;
    if (event->place == EVENT_UNCOUNTED || (event->place == EVENT_IN_PROCESS && !counters->events))
        *place = UNCOUNTED;
    else if (!is_monitor && (event->place == EVENT_OF_NODE || strcasestr(name, "energy")))
        *place = ANOTHER_RANKS;
    else if (event->place == EVENT_OF_NODE)
        *place = NODE_EVENTS;
    else if ((*place = papi_events_add(counters->events, name, reason)) >= 0)
        counters->is_level[column] = papi_events_is_level(counters->events, *place);
}

/* Returns whether every rank had the memory. */
static bool add_events(struct counters *counters, const struct topology *topology, bool has_memory)
{
    static struct events_added added;
    const char *reasons[MAX_COUNTERS] = {0};
    int failures[MAX_COUNTERS + 1] = {[MAX_COUNTERS] = !has_memory};
    find_events(counters, topology, &added);
    for (size_t i = 0; i < counters->width; i++) {
        add_event(counters, i, &added.events[i], topology_is_monitor(topology), &reasons[i]);
        failures[i] = counters->places[i] == UNCOUNTED;
    }
    PMPI_Allreduce(MPI_IN_PLACE, failures, MAX_COUNTERS + 1, MPI_INT, MPI_SUM, topology->all);

    if (topology->rank == 0 && added.problem[0])
        message("PAPI events are not counted: %s.", added.problem);
    for (size_t i = 0; topology->rank == 0 && !added.problem[0] && i < counters->width; i++)
        if (failures[i])
            message("the event %s can't be counted on %d of %d ranks (%s), so its column is NaN. papi_avail and "
                    "papi_native_avail list what can.",
                    counters->table->counted.columns[i].name, failures[i], topology->ranks, reasons[i]);
    return failures[MAX_COUNTERS] == 0;
}

struct counters *counters_open(const struct topology *topology, const struct counter_table *table,
                               struct writer_link *writer)
{
    static struct counters only; /* a process has one run at a time, and this can't fail on one rank */
    if (table->counted.column_count == 0)
        return NULL;
    struct counters *counters = &only;
    *counters = (struct counters){
        .table = table, .writer = writer, .node_events.helper = NO_HELPER, .width = table->counted.column_count};
    counters->capacity = (int64_t)(RING_BYTES / table->counted.row_size);
    counters->ring = malloc(RING_BYTES);
    const struct reduce_client client = {.self = counters,
                                         .row_size = table->counted.row_size,
                                         .batch_rows = counters->capacity / BATCHES_IN_RING,
                                         .add = add_values,
                                         .count_ready = count_ready,
                                         .fill = fill,
                                         .deliver = deliver};
    if (add_events(counters, topology,
                   batch_reduce_create(&counters->reduce, topology->all_for_counters, &client) && counters->ring))
        return counters;
    counters_close(counters);
    return NULL;
}

static void read_values(struct counters *counters, double *row)
{
    double own_values[MAX_PAPI_EVENTS], node_values[MAX_COUNTERS];
    if (counters->events)
        papi_events_read(counters->events, own_values);
    node_events_read(&counters->node_events, node_values);
    for (size_t i = 0; i < counters->width; i++) {
        const int place = counters->places[i];
        if (place == UNCOUNTED || place == ANOTHER_RANKS)
            row[i] = place == UNCOUNTED ? NAN : 0;
        else
            row[i] = (place == NODE_EVENTS ? node_values[i] : own_values[place]) - counters->base[i];
    }
}

void counters_reset(struct counters *counters)
{
    double since_reset[MAX_COUNTERS];
    if (!counters)
        return;
    read_values(counters, since_reset);
    for (size_t i = 0; i < counters->width; i++)
        if (!counters->is_level[i])
            counters->base[i] += since_reset[i];
}

void counters_begin(struct counters *counters)
{
    if (!counters)
        return;
    if (counters->events)
        papi_events_start(counters->events);
    node_events_start(&counters->node_events);
    counters_mark(counters);
}

void counters_progress(struct counters *counters)
{
    if (counters)
        batch_reduce_advance(&counters->reduce, clock_now());
}

static bool is_full(const struct counters *counters)
{
    return counters->rows - counters->reduce.taken >= counters->capacity;
}

/* Having waited in vain once, a rank overwrites its oldest rows until the others have caught up. */
static void wait_for_room(struct counters *counters)
{
    const int64_t start = clock_now();
    while (counters->reduce.taken >= counters->given_up_to && is_full(counters) &&
           clock_now() - start < LONGEST_WAIT_FOR_OTHERS) {
        back_off(start);
        counters_progress(counters);
    }
    if (is_full(counters))
        counters->given_up_to = counters->rows - counters->capacity + 1;
}

void counters_mark(struct counters *counters)
{
    double row[MAX_COUNTERS];
    if (!counters)
        return;
    read_values(counters, row);
    if (is_full(counters))
        wait_for_room(counters);
    memcpy(ring_row(counters, counters->rows++), row, counters->width * sizeof *row);
    int64_t now = clock_now();
    if (now >= counters->next_progress) {
        counters->next_progress = now + PROGRESS_PERIOD;
        counters_progress(counters);
    }
}

void counters_end(struct counters *counters, int64_t rows)
{
    if (!counters)
        return;
    read_values(counters, counters->last_row);
    counters->closing_row = rows;
}

void counters_close(struct counters *counters)
{
    if (!counters)
        return;
    if (counters->closing_row > 0)
        batch_reduce_finish(&counters->reduce, counters->closing_row + 1);
    papi_events_close(counters->events);
    batch_reduce_destroy(&counters->reduce);
    node_events_close(&counters->node_events);
    free(counters->ring);
}
