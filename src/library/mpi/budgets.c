#include "library/mpi/budgets.h"

#include "agent/attribution/detail_tables.h"
#include "base/message.h"
#include "library/mpi/site_sums.h"
#include "library/mpi/stream.h"
#include "settings/node_list.h"

#include <string.h>

/* Budgets for the whole job, so that the file stays small on any number of nodes. */
enum {
    JOB_SAMPLES = 4 << 20,
    FEWEST_SAMPLES = 32,
    MOST_SAMPLES = 4096,
    JOB_DETAIL_SAMPLES = 64 << 20,
    DETAIL_SAMPLES = 1 << 20,
    JOB_VISITS = 1 << 21,
    MOST_VISITS = 4096,
    JOB_DETAIL_VISITS = 16 << 20,
    DETAIL_VISITS = 1 << 18,
    RANKS_WITH_VISITS = 8192, /* rank 0 asks each in turn at close */
    NODES_WITH_WINDOWS = 8,
};

static bool names_nodes(const struct timeline_options *timeline)
{
    return timeline->nodes[0] && strcasecmp(timeline->nodes, "all") != 0;
}

static bool keeps_detail(const struct topology *topology, const struct timeline_options *timeline)
{
    if (!names_nodes(timeline))
        return timeline->has_window;
    return node_list_has(timeline->nodes, topology->host, topology->node_index);
}

static size_t share_of(int64_t budget, int64_t holders, int64_t most)
{
    return (size_t)clamp_i64(budget / max_i64(1, holders), FEWEST_SAMPLES, most) & ~(size_t)1;
}

static struct attribution *create_attribution(const struct books *books, const struct settings *settings,
                                              struct meter *meter, int64_t detail_nodes, bool keeps_seconds)
{
    const struct topology *topology = books->topology;
    const struct timeline_options *timeline = &settings->timeline;
    struct attribution_options options = {.interval = settings->sources.interval,
                                          .ranks = topology->node_ranks,
                                          .keeps_seconds = keeps_seconds,
                                          .keeps_sites = settings->functions};
    options.samples = timeline->samples
                          ? (size_t)(timeline->samples + timeline->samples % 2)
                          : share_of(JOB_SAMPLES, topology->nodes * (int64_t)meter_sensor_count(meter), MOST_SAMPLES);
    options.detail_samples = (size_t)max_i64(
        (int64_t)options.samples,
        (int64_t)share_of(JOB_DETAIL_SAMPLES, detail_nodes * (int64_t)meter_sensor_count(meter), DETAIL_SAMPLES));
    if (keeps_detail(topology, timeline)) {
        options.detail_from = timeline->from / options.interval;
        options.detail_until = (timeline->until - 1) / options.interval + 1;
    }
    /* Spread evenly over the job. */
    options.keeps_windows = (int64_t)topology->node_index * NODES_WITH_WINDOWS % topology->nodes < NODES_WITH_WINDOWS;
    return attribution_create(meter, books->shm, &options);
}

bool books_open(struct books *books, const struct topology *topology, const struct settings *settings,
                struct meter *meter, bool keeps_seconds)
{
    const struct timeline_options *timeline = &settings->timeline;
    const bool is_monitor = topology_is_monitor(topology), detail = keeps_detail(topology, timeline);
    enum { NODES, RANKS, KINDS };
    int64_t with_detail[KINDS] = {detail && is_monitor, detail};
    PMPI_Allreduce(MPI_IN_PLACE, with_detail, KINDS, MPI_INT64_T, MPI_SUM, topology->all);
    *books = (struct books){.topology = topology};
    if (is_monitor)
        books->shm = node_shm_create(&books->address);
    PMPI_Bcast(&books->address, sizeof books->address, MPI_BYTE, 0, topology->node);
    if (!is_monitor)
        books->shm = node_shm_attach(&books->address);
    if (is_monitor && books->shm && meter)
        books->attribution = create_attribution(books, settings, meter, with_detail[NODES], keeps_seconds);

    books->regions =
        (struct region_options){.shm = books->shm, .node_rank = topology->node_rank, .visits_until = INT64_MAX};
    books->visits_stride = timeline->samples || with_detail[RANKS] ? 1 : (topology->ranks - 1) / RANKS_WITH_VISITS + 1;
    if (topology->rank % books->visits_stride == 0)
        books->regions.visit_capacity = timeline->samples
                                            ? (size_t)timeline->samples
                                            : share_of(JOB_VISITS, topology->ranks / books->visits_stride, MOST_VISITS);
    if (detail) {
        books->regions.visit_capacity =
            (size_t)max_i64(timeline->samples, (int64_t)share_of(JOB_DETAIL_VISITS, with_detail[RANKS], DETAIL_VISITS));
        books->regions.visits_from = timeline->from;
        books->regions.visits_until = timeline->until;
    }
    if (is_monitor) {
        const int32_t sensors = meter ? (int32_t)meter_sensor_count(meter) : 0;
        PMPI_Scan(&sensors, &books->first_sensor, 1, MPI_INT32_T, MPI_SUM, topology->monitors);
        books->first_sensor -= sensors;
        books->first_fix = clocks_compare(topology);
    }
    if (topology->rank == 0 && names_nodes(timeline) && with_detail[NODES] == 0)
        message("PM_MPI_TIMELINE_NODES=%s names no node of this job. It takes host names such as %s, or numbers from 0 "
                "to %d.",
                timeline->nodes, topology->host, topology->nodes - 1);
    return books->shm && (books->attribution || !is_monitor);
}

void books_close(struct books *books)
{
    attribution_destroy(books->attribution);
    node_shm_detach(books->shm, books->used_regions || books->sampler);
}

void books_begin(struct books *books, int64_t time, const struct function_sampler *sampler)
{
    if (books->attribution)
        attribution_begin(books->attribution, time);
    books->regions.begin = time;
    regions_start(&books->regions);
    books->sampler = sampler;
    if (sampler)
        sampler->start(books->shm);
}

void books_stop(struct books *books)
{
    if (books->sampler)
        books->sampler->stop();
    books->used_regions = regions_stop(clock_now() - books->regions.begin);
}

/* Each kind of mistake is told once for the job, by the first rank that made it. Returns whether any rank has regions.
 */
static bool report_offences(const struct books *books)
{
    const struct topology *topology = books->topology;
    int first[REGION_ERROR_COUNT + 1] = {[REGION_ERROR_COUNT] = !books->used_regions && books->shm->lane_count == 0};
    for (int error = 0; error < REGION_ERROR_COUNT; error++)
        first[error] = regions_error((enum region_error)error) ? topology->rank : INT_MAX;
    PMPI_Allreduce(MPI_IN_PLACE, first, REGION_ERROR_COUNT + 1, MPI_INT, MPI_MIN, topology->all);
    for (int error = 0; error < REGION_ERROR_COUNT; error++)
        if (first[error] == topology->rank)
            message("on rank %d, %s. The totals are still right.", topology->rank,
                    regions_error((enum region_error)error));
    return first[REGION_ERROR_COUNT] == 0;
}

static void name_path(void *row, const void *sums)
{
    struct visit_row *visit = row;
    visit->path = region_sums_path(sums, visit->path_key);
}

static void write_visits(const struct books *books, const struct region_sums *sums, struct writer *writer)
{
    const struct topology *topology = books->topology;
    struct stream stream = {.table = &region_visits_table,
                            .comm = topology->all,
                            .writer = writer,
                            .complete_row = name_path,
                            .context = sums,
                            .stride = books->visits_stride};
    if (topology->rank % stream.stride != 0)
        return;
    stream_begin(&stream);
    for (const struct thread_state *state = NULL; (state = regions_next_state(state));) {
        for (size_t i = 0; i < state->visits.count; i++) {
            const struct visit *visit = &state->visits.list[i];
            stream_put(&stream, &(struct visit_row){.path_key = books->shm->paths[visit->path].key,
                                                    .node = topology->node_index,
                                                    .rank = topology->rank,
                                                    .thread = state->number,
                                                    .start_s = clock_map_seconds(&books->clock, visit->begin),
                                                    .end_s = clock_map_seconds(&books->clock, visit->end)});
        }
    }
    stream_end(&stream);
}

static void write_sites(const struct books *books, struct writer *writer)
{
    struct site_sums sums;
    site_sums_init(&sums);
    site_sums_of_node(&sums, books->attribution);
    site_sums_reduce(&sums, books->topology->monitors);
    site_sums_write(&sums, books->topology->nodes, writer);
    site_sums_destroy(&sums);
}

void books_write(struct books *books, const struct phase_log *phases, struct writer *writer)
{
    const struct topology *topology = books->topology;
    struct region_sums sums;
    region_sums_init(&sums);
    if (books->attribution)
        books->clock = clocks_map(topology, books->first_fix, clocks_compare(topology), books->attribution->begin);
    if (report_offences(books)) {
        PMPI_Bcast(&books->clock, sizeof books->clock, MPI_BYTE, 0, topology->node);
        region_sums_collect(&sums, topology, books->shm, books->attribution);
        if (topology->rank == 0 && (sums.paths.lost || sums.regions.lost || sums.meters.lost))
            message("the job has too many different regions, and some are left out. The run's total is right.");
        if (topology->rank == 0)
            region_sums_write(&sums, writer);
        write_visits(books, &sums, writer);
    }
    if (books->attribution)
        detail_tables_write(&(struct detail_tables){topology, books->attribution, &books->clock, phases, &sums, writer,
                                                    books->first_sensor});
    if (books->attribution && books->attribution->options.keeps_sites)
        write_sites(books, writer);
    region_sums_destroy(&sums);
}
