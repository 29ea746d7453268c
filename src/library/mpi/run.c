#include "library/mpi/run.h"

#include "base/message.h"
#include "base/text.h"
#include "library/output/provenance.h"
#include "library/output/summary.h"
#include "settings/batch.h"

#include <inttypes.h>

int run_service(struct run *run, int64_t gap)
{
    const int64_t now = run->monitor.end.mark.time, poll = monitor_poll_length(&run->monitor, gap);
    const int status = monitor_service(&run->monitor, gap, now + poll);
    checkpoint_progress(&run->checkpoint, clock_now(), now + poll);
    return status;
}

void run_progress(struct run *run)
{
    if (run->is_monitor) {
        monitor_progress(&run->monitor);
        checkpoint_progress(&run->checkpoint, clock_now(), 0);
    }
    if (run->has_timed_rows)
        timed_progress(&run->timed);
    counters_progress(run->counters);
}

/* Waits without spinning for long, and keeps the monitors' rounds going meanwhile if the run has begun. */
static void await(struct run *run, MPI_Request *request, bool begun)
{
    const int64_t start = clock_now();
    for (int done = 0; PMPI_Test(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done; batch_reduce_pause(start))
        if (begun)
            run_progress(run);
}

static void agree_on_greatest(struct run *run, int64_t *values, int count, bool begun)
{
    MPI_Request request;
    PMPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_INT64_T, MPI_MAX, run->topology.all, &request);
    await(run, &request, begun);
}

static int agree_on_status(struct run *run, int status)
{
    int64_t worst = status;
    agree_on_greatest(run, &worst, 1, false);
    return (int)worst;
}

static void choose_path(const struct settings *settings, const char *given, char *path)
{
    char pattern[PATH_MAX];
    const char *wanted = settings->output[0] ? settings->output : text_is_blank(given) ? DEFAULT_OUTPUT : given;
    if (!text_copy(pattern, sizeof pattern, wanted) || !batch_expand(text_trim(pattern), path, PATH_MAX)) {
        message("the file's path is longer than %d bytes. Writing " DEFAULT_OUTPUT " instead.", PATH_MAX - 1);
        text_copy(path, PATH_MAX, DEFAULT_OUTPUT);
    }
}

static int start_file(struct run *run, const struct run_options *options)
{
    struct inventory inventory;
    inventory_gather(&inventory, &run->topology, run->meter, (struct node_run){0});
    if (run->topology.rank == 0) {
        char path[PATH_MAX];
        choose_path(&run->settings, options->path, path);
        provenance_describe(&run->attributes, &run->topology, &run->settings, options->command_line);
        inventory_sum_up(&inventory.tables[INVENTORY_NODES], &run->attributes);
        if (!options->follows_discarded)
            summary_warn_of_meters(&inventory);
        run->writer = writer_create(path, &run->attributes);
        writer_write(run->writer, inventory.tables, INVENTORY_TABLES, NULL);
    }
    inventory_destroy(&inventory);
    return run->topology.rank != 0 || writer_is_sound(run->writer) ? PM_MPI_OK : PM_MPI_FILE_ERROR;
}

static void release(struct run *run)
{
    if (run->has_timed_rows)
        timed_destroy(&run->timed);
    if (run->is_monitor)
        monitor_destroy(&run->monitor);
    books_close(&run->books);
    meter_close(run->meter);
    writer_close(run->writer);
    topology_destroy(&run->topology);
}

/* Every rank sleeps, since one that waited in MPI would spin. */
static void learn_idle_power(struct run *run)
{
    const struct idle_options *idle = &run->settings.idle;
    if (run->is_monitor)
        meter_assume_idle(run->meter, idle->watts);
    if (idle->duration == 0)
        return;
    if (run->is_monitor)
        meter_measure_idle(run->meter, idle->duration);
    else
        clock_sleep_until(clock_now() + idle->duration);
    agree_on_status(run, PM_MPI_OK);
}

int run_open(struct run *run, MPI_Comm comm, const struct run_options *options)
{
    topology_create(&run->topology, comm);
    run->is_monitor = topology_is_monitor(&run->topology);
    counter_table_init(&run->counter_table, &run->settings.counters);
    run->counters = counters_open(&run->topology, &run->counter_table);
    run->meter = run->is_monitor ? meter_open(&run->settings.sources, settings_sysfs_root(), NULL, 0) : NULL;
    run->writer = NULL;
    bool ready = !run->is_monitor ||
                 monitor_create(&run->monitor, &run->topology, run->meter, run->settings.per_node, &run->counter_table);
    ready &= books_open(&run->books, &run->topology, &run->settings, run->meter, options->has_timed_rows);
    run->has_timed_rows = options->has_timed_rows && run->is_monitor;
    ready &= !run->has_timed_rows || timed_create(&run->timed, &run->monitor, run->books.attribution);
    if (agree_on_status(run, ready ? PM_MPI_OK : PM_MPI_NO_RESOURCES) != PM_MPI_OK) {
        if (run->topology.rank == 0)
            message("a node has no memory to spare. The job runs unmeasured.");
        counters_close(run->counters);
        release(run);
        return PM_MPI_NO_RESOURCES;
    }
    int status = agree_on_status(run, run->is_monitor ? start_file(run, options) : PM_MPI_OK);

    run->snapshot_source = (struct snapshot_source){
        &run->topology, run->books.attribution, &run->monitor.resolver, run->books.first_sensor,
        run->writer,    &run->attributes};
    if (run->is_monitor)
        checkpoint_create(&run->checkpoint, &run->snapshot_source);
    learn_idle_power(run);

    /* The ranks that napped are awake by now, so all nodes start together. */
    PMPI_Barrier(run->topology.all);
    run->rows = 1;
    run->resets = 0;
    run->last_step = -1;
    int64_t begin = clock_now();
    if (run->is_monitor)
        monitor_begin(&run->monitor, run->writer, run->books.attribution->marks, begin);
    PMPI_Bcast(&begin, 1, MPI_INT64_T, 0, run->topology.node);
    books_begin(&run->books, begin, run->settings.functions ? options->sampler : NULL);
    counters_begin(run->counters, run->writer);
    return status;
}

static int complete_file(struct run *run, int64_t end)
{
    struct inventory inventory;
    const struct resolver *resolver = &run->monitor.resolver;
    inventory_gather(&inventory, &run->topology, run->meter,
                     (struct node_run){resolver->begin, end, run->books.clock.start_s, resolver->held_flags});
    if (run->topology.rank == 0) {
        inventory_sum_up(&inventory.tables[INVENTORY_NODES], &run->attributes);
        run->attributes.checkpoint_s = NAN;
        run->attributes.counter_resets = (int32_t)min_i64(run->resets, INT32_MAX);
        run->attributes.complete = !run->was_cut_short;
        writer_write(run->writer, inventory.tables, INVENTORY_TABLES, &run->attributes);
        if (!run->settings.quiet)
            summary_print(&inventory, &run->attributes, &run->monitor.record_writer.last, run->writer);
    }
    inventory_destroy(&inventory);
    return run->topology.rank != 0 || writer_is_sound(run->writer) ? PM_MPI_OK : PM_MPI_FILE_ERROR;
}

static void finish_records(struct run *run, int64_t rows, struct mark close_mark)
{
    attribution_pause(run->books.attribution);
    monitor_end(&run->monitor, rows, close_mark);
    attribution_finish(run->books.attribution, close_mark.time);
    if (run->has_timed_rows) {
        monitor_finish_marks(&run->monitor);
        timed_finish(&run->timed);
    }
    monitor_finish(&run->monitor);
    checkpoint_destroy(&run->checkpoint);
}

int run_close(struct run *run)
{
    books_stop(&run->books);

    /* The run lasts until its last rank is done. */
    enum { MOST, FEWEST_NEGATED, RANK_0, RANK_0_RESETS, COUNTS };
    const bool first = run->topology.rank == 0;
    int64_t rows[COUNTS] = {run->rows, -run->rows, first ? run->rows : 0, first ? run->resets : 0};
    agree_on_greatest(run, rows, COUNTS, true);
    struct mark close_mark = {clock_now(), (int64_t)((uint64_t)run->last_step + 1), 1, KIND_CLOSE};
    counters_end(run->counters, rows[RANK_0]);

    int status = rows[MOST] == -rows[FEWEST_NEGATED] ? PM_MPI_OK : PM_MPI_UNEQUAL_MARKS;
    if (status != PM_MPI_OK && first)
        message("ranks made different numbers of marks, from %" PRId64 " to %" PRId64 ". The file has rank 0's %" PRId64
                ". The total is right, but rows may add up different steps: make the same marks on every rank.",
                -rows[FEWEST_NEGATED] - 1, rows[MOST] - 1, rows[RANK_0] - 1);
    if (run->is_monitor)
        finish_records(run, rows[RANK_0] + rows[RANK_0_RESETS], close_mark);
    /* The others nap until the meters have their last update, which would count any spinning. */
    agree_on_status(run, PM_MPI_OK);
    counters_close(run->counters);
    books_write(&run->books, &run->monitor.phases, run->writer);
    if (run->is_monitor) {
        int file_status = complete_file(run, close_mark.time);
        status = status != PM_MPI_OK ? status : file_status;
    }
    status = agree_on_status(run, status);
    release(run);
    return status;
}

void run_discard(struct run *run)
{
    const bool quiet = run->settings.quiet;
    writer_discard(run->writer);
    run->settings.quiet = true;
    run_close(run);
    run->settings.quiet = quiet;
}
