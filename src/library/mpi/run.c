/* Opening a run, and keeping it going. */
#include "library/mpi/run.h"

#include "common/base/backoff.h"
#include "common/base/message.h"
#include "library/mpi/errors.h"

#include "common/settings/budgets.h"
#include "rank/own_use.h"

int run_service(struct run *run, int64_t elapsed)
{
    const int64_t now = run->monitor.agent.end.mark.time, poll = monitor_poll_length(&run->monitor, elapsed);
    const int status = monitor_service(&run->monitor, elapsed, now + poll);
    node_rounds_progress(&run->rounds, clock_now(), now + poll);
    monitor_plan_service(&run->monitor, run->rounds.merge.is_busy);
    own_cost_add_since(now);
    return status;
}

int run_agree_on_status(const struct run *run, int status)
{
    MPI_Request request = MPI_REQUEST_NULL;
    PMPI_Iallreduce(MPI_IN_PLACE, &status, 1, MPI_INT, MPI_MAX, run->topology.all, &request);
    for (const int64_t start = clock_now(); !request_is_complete(&request);)
        back_off(start);
    return status;
}

void run_release(struct run *run, bool shm_is_in_use)
{
    if (run->is_monitor) {
        table_merge_destroy(&run->rounds.merge);
        monitor_destroy(&run->monitor);
        agent_link_close(&run->monitor.agent);
    }
    node_setup_close(&run->node, shm_is_in_use);
    if (run->output)
        output_destroy(run->output);
    topology_destroy(&run->topology);
}

/* What every rank must know before its node is set up. Each is a sum over the ranks. */
struct job_totals {
    int64_t detail_nodes, detail_ranks, failed_outputs;
};

/* The writer starts first, so that it makes the file while the meters wake. */
static struct job_totals open_output(struct run *run, const struct run_options *options, bool keeps_detail)
{
    static struct output output;
    const struct topology *topology = &run->topology;
    const struct timeline_options *timeline = &run->settings.timeline;
    struct job_totals totals = {.detail_nodes = keeps_detail && run->is_monitor, .detail_ranks = keeps_detail};
    run->output = topology->rank == 0 ? &output : NULL;
    if (run->output) {
        static char mpi_version[MPI_MAX_LIBRARY_VERSION_STRING];
        PMPI_Get_library_version(mpi_version, &(int){0});
        const struct output_options output_options = {
            .path = options->path,
            .mpi_version = mpi_version,
            .nodes = topology->nodes,
            .ranks = topology->ranks,
            .node_batch = run->settings.per_node ? (size_t)monitor_node_batch(topology->nodes) : 0,
            .follows_discarded = options->follows_discarded};
        totals.failed_outputs = !output_open(run->output, &run->settings, &output_options);
    }
    PMPI_Allreduce(MPI_IN_PLACE, &totals, sizeof totals / sizeof(int64_t), MPI_INT64_T, MPI_SUM, topology->all);
    if (run->output && timeline_names_nodes(timeline) && totals.detail_nodes == 0)
        message("PM_MPI_TIMELINE_NODES=%s names no node of this job. It takes host names such as %s, or numbers from 0 "
                "to %d.",
                timeline->nodes, topology->host, topology->nodes - 1);
    return totals;
}

/* Collective. Sets up the monitor, the node's helpers and the counters. Returns whether this rank had the memory. */
static bool set_up(struct run *run, int64_t detail_nodes)
{
    const struct topology *topology = &run->topology;
    struct agent_link *agent = run->is_monitor ? &run->monitor.agent : NULL;
    bool is_ready = true;
    if (run->is_monitor) {
        is_ready &= monitor_create(&run->monitor, topology, run->output, run->settings.per_node);
        is_ready &= node_rounds_create(&run->rounds, topology->monitors, agent, run->output);
    }
    is_ready &= node_setup_open(&run->node, topology, &run->settings, detail_nodes, agent);
    run->counters = counters_open(topology, &run->counter_table, run->output ? &run->output->writer : NULL);
    if (run->output)
        counters_describe(&run->settings.counters, &run->output->attributes);
    return is_ready;
}

static int make_opening_round(struct run *run)
{
    if (!run->is_monitor)
        return PM_MPI_OK;
    table_merge_run(&run->rounds.merge, ROUND_OPENING);
    run->opening_offset = clocks_compare(&run->topology);
    return run->output && !writer_link_is_sound(&run->output->writer) ? PM_MPI_FILE_ERROR : PM_MPI_OK;
}

/* Every rank sleeps, because a rank that waited in MPI would spin, and raise the power. */
static void measure_idle_power(struct run *run, int64_t duration)
{
    if (run->is_monitor)
        agent_link_start_idle(&run->monitor.agent, duration);
    clock_sleep_until(clock_now() + duration);
    while (run->is_monitor && !agent_link_has_idle_power(&run->monitor.agent))
        clock_nap(MILLISECOND);
    run_agree_on_status(run, PM_MPI_OK);
}

static void begin(struct run *run, struct region_options regions, const struct function_sampler *sampler)
{
    run->timer = (struct call_timer){0};
    run->clock = (struct cycle_clock){.has_counter = run->is_monitor && clock_has_cycle_counter()};
    /* Ranks wake from run_agree_on_status at different times, so a true barrier makes all nodes start together. */
    PMPI_Barrier(run->topology.all);
    run->rows = 1;
    run->has_arrived = false;
    run->resets = 0;
    run->last_step = -1;
    run->begin = clock_now();
    if (run->is_monitor)
        monitor_begin(&run->monitor, run->begin, &run->node.shm->job_energy);
    PMPI_Bcast(&run->begin, 1, MPI_INT64_T, 0, run->topology.node);

    regions.begin = run->begin;
    regions_start(&regions);
    live_figures_start(&regions, regions.has_other_nodes ? JOB_ENERGY_FROM_MARKS : JOB_IS_ONE_NODE);
    own_use_begin(&regions, sampler != NULL);
    run->sampler = run->settings.functions ? sampler : NULL;
    if (run->sampler)
        run->sampler->start(run->node.shm);
    counters_begin(run->counters);
}

int run_open(struct run *run, MPI_Comm comm, const struct run_options *options)
{
    struct topology *topology = &run->topology;
    const struct timeline_options *timeline = &run->settings.timeline;
    counter_table_init(&run->counter_table, &run->settings.counters);
    if (!topology_create(topology, comm, run->counter_table.counted.column_count > 0)) {
        if (topology->rank == 0)
            message("MPI has no communicators to spare. The job runs unmeasured.");
        return PM_MPI_NO_RESOURCES;
    }
    run->is_monitor = topology_is_monitor(topology);
    const bool keeps_detail = timeline_keeps_detail(timeline, topology->host, topology->node_index);
    const struct job_totals totals = open_output(run, options, keeps_detail);
    if (totals.failed_outputs) {
        if (run->output)
            output_destroy(run->output);
        topology_destroy(topology);
        return PM_MPI_NO_RESOURCES;
    }
    if (run_agree_on_status(run, set_up(run, totals.detail_nodes) ? PM_MPI_OK : PM_MPI_NO_RESOURCES) != PM_MPI_OK) {
        if (run->output)
            message("a node has no memory to spare. The job runs unmeasured.");
        counters_close(run->counters);
        run_release(run, false);
        return PM_MPI_NO_RESOURCES;
    }

    const int status = run_agree_on_status(run, make_opening_round(run));
    if (run->settings.idle.duration > 0)
        measure_idle_power(run, run->settings.idle.duration);
    const struct region_options regions = {
        .shm = run->node.shm,
        .is_shared = run->node.address.kind != SEGMENT_PRIVATE,
        .rank = topology->rank,
        .has_other_nodes = topology->nodes > 1,
        .visit_capacity = budget_visits(timeline, topology->rank, topology->ranks, keeps_detail, totals.detail_ranks),
        .visits_from = keeps_detail ? timeline->from : 0,
        .visits_until = keeps_detail ? timeline->until : INT64_MAX};
    begin(run, regions, options->sampler);
    return status;
}
