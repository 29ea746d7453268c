#include "library/mpi/counters.h"

#include "agent/sensors/quiet.h"
#include "base/message.h"
#include "library/mpi/batch_reduce.h"
#include "papi/events.h"

#include <stdlib.h>
#include <string.h>

#define PROGRESS_PERIOD (200 * MICROSECOND)

enum { RING_BYTES = 256 * 1024, BATCHES_IN_RING = 4, UNCOUNTED = -1, ANOTHER_RANKS = -2 };

struct counters {
    const struct counter_table *table;
    struct writer *writer;
    struct papi_events *events;
    int places[MAX_COUNTERS]; /* of each column among the events */
    double base[MAX_COUNTERS], last_row[MAX_COUNTERS];
    size_t width;

    MPI_Comm comm;
    struct batch_reduce batch_reduce;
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

static void fill(void *self, const struct batch_reduce_batch *batch)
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

static void deliver(void *self, const struct batch_reduce_batch *batch)
{
    struct counters *counters = self;
    struct rows rows = {&counters->table->whole, (uint64_t)batch->first, (uint64_t)batch->count, batch->rows,
                        &counters->table->counted};
    writer_write(counters->writer, &rows, 1, NULL);
}

/* Returns whether every rank had the memory. */
static bool add_events(struct counters *counters, const struct topology *topology, bool has_memory)
{
    char problem[256];
    const char *reasons[MAX_COUNTERS] = {0};
    int failures[MAX_COUNTERS + 1] = {[MAX_COUNTERS] = !has_memory};
    quiet_begin(); /* looking a name up starts every component that PAPI has put off */
    counters->events = papi_events_open(problem, sizeof problem);
    for (size_t i = 0; i < counters->width; i++) {
        const char *name = counters->table->counted.columns[i].name;
        if (!counters->events)
            counters->places[i] = UNCOUNTED;
        else if (papi_event_is_node_wide(name) && !topology_is_monitor(topology))
            counters->places[i] = ANOTHER_RANKS;
        else
            counters->places[i] = papi_events_add(counters->events, name, &reasons[i]);
        failures[i] = counters->places[i] == UNCOUNTED;
    }
    quiet_end();
    PMPI_Allreduce(MPI_IN_PLACE, failures, MAX_COUNTERS + 1, MPI_INT, MPI_SUM, counters->comm);
    if (topology->rank == 0 && !counters->events)
        message("PAPI events are not counted: %s.", problem);
    for (size_t i = 0; topology->rank == 0 && counters->events && i < counters->width; i++)
        if (failures[i])
            message("the event %s can't be counted on %d of %d ranks (%s), so its column is NaN. papi_avail and "
                    "papi_native_avail list what can.",
                    counters->table->counted.columns[i].name, failures[i], topology->ranks,
                    reasons[i] ? reasons[i] : "rank 0 can");
    return failures[MAX_COUNTERS] == 0;
}

struct counters *counters_open(const struct topology *topology, const struct counter_table *table)
{
    static struct counters only; /* a process has one run at a time, and this can't fail on one rank */
    if (table->counted.column_count == 0)
        return NULL;
    struct counters *counters = &only;
    *counters = (struct counters){.table = table, .width = table->counted.column_count};
    counters->capacity = (int64_t)(RING_BYTES / table->counted.row_size);
    counters->ring = malloc(RING_BYTES);
    PMPI_Comm_dup(topology->all, &counters->comm);
    struct batch_reduce_client client = {
        counters, table->counted.row_size, 0, counters->capacity / BATCHES_IN_RING, add_values, fill, deliver, NULL};
    if (add_events(counters, topology,
                   batch_reduce_create(&counters->batch_reduce, counters->comm, &client) && counters->ring))
        return counters;
    counters_close(counters);
    return NULL;
}

static void read_values(struct counters *counters, double *row)
{
    double values[MAX_PAPI_EVENTS];
    if (counters->events)
        papi_events_read(counters->events, values);
    for (size_t i = 0; i < counters->width; i++) {
        int place = counters->places[i];
        row[i] = place == UNCOUNTED ? NAN : place == ANOTHER_RANKS ? 0 : values[place] - counters->base[i];
    }
}

void counters_reset(struct counters *counters)
{
    double since_reset[MAX_COUNTERS];
    if (!counters)
        return;
    read_values(counters, since_reset);
    for (size_t i = 0; i < counters->width; i++)
        if (counters->places[i] >= 0 && !papi_events_is_level(counters->events, counters->places[i]))
            counters->base[i] = add_measured(counters->base[i], since_reset[i]);
}

void counters_begin(struct counters *counters, struct writer *writer)
{
    if (!counters)
        return;
    counters->writer = writer;
    if (counters->events)
        papi_events_start(counters->events);
    counters_mark(counters);
}

void counters_progress(struct counters *counters)
{
    if (counters)
        batch_reduce_advance(&counters->batch_reduce, counters->rows, clock_now());
}

static bool is_full(const struct counters *counters)
{
    return counters->rows - counters->batch_reduce.taken >= counters->capacity;
}

/* Having waited in vain once, a rank overwrites its oldest rows until the others have caught up. */
static void wait_for_room(struct counters *counters)
{
    const int64_t start = clock_now();
    while (counters->batch_reduce.taken >= counters->given_up_to && is_full(counters) &&
           clock_now() - start < LONGEST_WAIT_FOR_OTHERS) {
        batch_reduce_pause(start);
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
        batch_reduce_finish(&counters->batch_reduce, counters->closing_row + 1);
    papi_events_close(counters->events);
    batch_reduce_destroy(&counters->batch_reduce);
    PMPI_Comm_free(&counters->comm);
    free(counters->ring);
}
