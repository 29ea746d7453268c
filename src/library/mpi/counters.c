#include "library/mpi/counters.h"

#include "common/base/backoff.h"
#include "common/base/message.h"
#include "library/mpi/batch_reduce.h"
#include "rank/rank_counters.h"

#include <stdlib.h>
#include <string.h>

#define PROGRESS_PERIOD (200 * MICROSECOND)

enum { RING_BYTES = 256 * 1024, BATCHES_IN_RING = 4 };

struct counters {
    struct writer_link *writer;
    struct rank_counters own;
    double closing_values[MAX_COUNTERS];

    struct batch_reduce reduce;
    double *ring;          /* the latest rows */
    int64_t capacity;      /* of the ring, in rows */
    int64_t rows;          /* added so far */
    int64_t dropped_below; /* rows below this may have been overwritten because the ring was full */
    int64_t next_progress; /* the time from which a mark advances the reduction again */
    int64_t closing_row;   /* its index; 0 until counters_end */
};

/* Static, because it is too large for the application's stack. */
static struct events_added added;

/* A rank gives NaN for a value that it lacks, which makes the sum NaN. */
static void add_values(void *in, void *in_out, int *count, MPI_Datatype *type)
{
    int row_size;
    PMPI_Type_size(*type, &row_size);
    for (size_t i = 0; i < (size_t)*count * (size_t)row_size / sizeof(double); i++)
        ((double *)in_out)[i] += ((const double *)in)[i];
}

static double *ring_row(struct counters *counters, int64_t row)
{
    return counters->ring + (size_t)(row % counters->capacity) * counters->own.width;
}

static void fill(void *self, const struct row_batch *batch)
{
    struct counters *counters = self;
    double *out = batch->rows;
    for (int64_t row = batch->first; row < batch->first + batch->count; row++) {
        const double *values = NULL;
        if (row > 0 && row == counters->closing_row)
            values = counters->closing_values;
        else if (row < counters->rows && row >= counters->rows - counters->capacity)
            values = ring_row(counters, row);
        for (size_t i = 0; i < counters->own.width; i++)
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
    if (counters->writer)
        writer_link_put(counters->writer, piece_of_sized_rows(TABLE_PAPI_COUNTERS, 0, batch->rows, (size_t)batch->count,
                                                              counters->own.table->row_size));
}

/* Collective. Sets up each rank's events, and warns of those that can't be counted. Returns whether every rank
 * `has_memory`. */
static bool add_events(struct counters *counters, const struct topology *topology, bool has_memory)
{
    const char *reasons[MAX_COUNTERS] = {0};
    /* How many ranks can't count each event, and then how many lack memory. */
    int failures[MAX_COUNTERS + 1] = {[MAX_COUNTERS] = !has_memory};
    if (topology_is_monitor(topology))
        rank_counters_probe(&counters->own, &added);
    PMPI_Bcast(&added, sizeof added, MPI_BYTE, 0, topology->node);
    rank_counters_add_events(&counters->own, &added, topology_is_monitor(topology), reasons);
    for (size_t i = 0; i < counters->own.width; i++)
        failures[i] = !rank_counters_has(&counters->own, i);
    PMPI_Allreduce(MPI_IN_PLACE, failures, MAX_COUNTERS + 1, MPI_INT, MPI_SUM, topology->all);

    if (topology->rank == 0 && added.problem[0])
        message("PAPI events are not counted: %s.", added.problem);
    for (size_t i = 0; topology->rank == 0 && !added.problem[0] && i < counters->own.width; i++)
        if (failures[i])
            message("the event %s can't be counted on %d of %d ranks (%s), " UNCOUNTED_ADVICE,
                    counters->own.table->columns[i].name, failures[i], topology->ranks, reasons[i]);
    return failures[MAX_COUNTERS] == 0;
}

struct counters *counters_open(const struct topology *topology, const struct counter_table *table,
                               struct writer_link *writer)
{
    static struct counters instance; /* static, so that no rank can fail to allocate it */
    if (table->counted.column_count == 0)
        return NULL;
    struct counters *counters = &instance;
    *counters = (struct counters){.writer = writer};
    rank_counters_init(&counters->own, &table->counted);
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

void counters_describe(const struct counter_list *list, struct run_attributes *attributes)
{
    counter_kinds_describe(attributes->counter_kinds, sizeof attributes->counter_kinds, list, &added);
}

void counters_reset(struct counters *counters)
{
    if (counters)
        rank_counters_reset(&counters->own);
}

void counters_begin(struct counters *counters)
{
    if (!counters)
        return;
    rank_counters_start(&counters->own);
    counters_mark(counters);
}

void counters_progress(struct counters *counters)
{
    if (counters)
        batch_reduce_advance(&counters->reduce, clock_now());
}

static bool is_full(const struct counters *counters)
{
    return counters->rows - counters->reduce.rows_filled >= counters->capacity;
}

/* Having waited in vain once, a rank overwrites its oldest rows until the others have caught up. */
static void wait_for_room(struct counters *counters)
{
    const int64_t start = clock_now();
    while (counters->reduce.rows_filled >= counters->dropped_below && is_full(counters) &&
           clock_now() - start < LONGEST_WAIT_FOR_OTHERS) {
        back_off(start);
        counters_progress(counters);
    }
    if (is_full(counters))
        counters->dropped_below = counters->rows - counters->capacity + 1;
}

void counters_mark(struct counters *counters)
{
    double row[MAX_COUNTERS];
    if (!counters)
        return;
    rank_counters_read(&counters->own, row);
    if (is_full(counters))
        wait_for_room(counters);
    memcpy(ring_row(counters, counters->rows++), row, counters->own.width * sizeof *row);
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
    rank_counters_read(&counters->own, counters->closing_values);
    counters->closing_row = rows;
}

void counters_close(struct counters *counters)
{
    if (!counters)
        return;
    if (counters->closing_row > 0)
        batch_reduce_finish(&counters->reduce, counters->closing_row + 1);
    rank_counters_close(&counters->own);
    batch_reduce_destroy(&counters->reduce);
    free(counters->ring);
}
