#include "agent/node_tables.h"

#include "agent/attribution/detail_tables.h"
#include "agent/attribution/modules.h"
#include "agent/attribution/rank_times.h"
#include "agent/attribution/region_energy.h"
#include "agent/calibration/delay_lookup.h"
#include "agent/hardware.h"
#include "agent/meter/sensor_row.h"
#include "agent/readers/reader_pool.h"
#include "agent/share/own_gpus.h"
#include "common/base/text.h"
#include "common/tables/sensor_delays.h"

#include <string.h>

/* The most rows of /events for the job, so that the table is bounded even if every meter of a whole machine fails. */
enum { JOB_EVENTS = 1 << 18 };

/* Cells of a checkpoint's timeline, for the job and for each sensor. */
enum { JOB_CELLS = 1 << 19, FEWEST_CELLS = 8, MOST_CELLS = 512 };

/* Rows of /ranks, for the job and for each node. */
enum { JOB_RANK_ROWS = 1 << 16, FEWEST_RANK_ROWS = 4 };

static void list_events(const struct flagged_periods *flagged_periods, const struct sensor_row *sensor, int64_t begin,
                        const struct row_sink *sink, int64_t *budget)
{
    for (size_t i = 0; *budget > 0 && i < flagged_periods->count; i++, --*budget) {
        const struct flagged_period *period = &flagged_periods->list[i];
        struct event_row event = {.node = sensor->node,
                                  .flags = period->flags,
                                  .start_s = to_seconds(period->from - begin),
                                  .end_s = to_seconds(period->to - begin),
                                  .affected_s = to_seconds(period->affected),
                                  .value = period->value};
        memcpy(event.source, sensor->source, sizeof event.source);
        memcpy(event.name, sensor->name, sizeof event.name);
        sink->put(sink->context, piece_of(TABLE_EVENTS, sensor->node, &event, 1));
    }
}

static struct node_row describe_node(const struct agent *agent)
{
    const struct node_meters *meters = agent->meters;
    struct node_row node = agent->start.node;
    text_copy(node.scope, sizeof node.scope, scope_name(node_meters_scope(meters)));
    /* The monitor may know of GPUs that have no reader, which matter unless a meter covers the whole node. */
    if (!node.problem[0] || (node_meters_scope(meters) == SCOPE_NODE && !node_meters_is_estimate(meters)))
        text_copy(node.problem, sizeof node.problem, node_meters_problem(meters));
    text_copy(node.remarks, sizeof node.remarks, node_meters_remarks(meters));
    node.gpus = node_meters_gpu_count(meters);
    node.estimated = node_meters_is_estimate(meters);
    node.flags = node_meters_scope(meters) == SCOPE_NONE ? PM_MPI_FLAG_NO_METER : 0;
    return node;
}

/* The energy that a meter missed before it failed a check is an event that lasts up to the failure. */
static void list_late_energy(const struct sensor_summary *summary, const struct sensor_row *sensor, int64_t begin,
                             int64_t end, const struct row_sink *sink)
{
    const struct flagged_periods *periods = &summary->flagged_periods;
    struct flagged_periods late = {0};
    for (size_t i = periods->count; i-- > 0;)
        end = periods->list[i].flags & PM_MPI_FLAG_IMPLAUSIBLE ? periods->list[i].from : end;
    if (summary->late_j > 0)
        flagged_periods_add(&late, begin, end, PM_MPI_FLAG_IMPLAUSIBLE, summary->late_j);
    list_events(&late, sensor, begin, sink, &(int64_t){1});
}

static void add_card(const struct agent *agent, size_t sensor, const struct sensor_summary *summary,
                     struct node_row *node, struct sensor_row *row)
{
    if (summary->sensor->domain == DOMAIN_GPU &&
        source_kinds[node_meters_source(agent->meters, sensor)->id].uses_library)
        node->library_components |= summary->components;
    if (!is_drivers_card(summary->sensor) || agent->stage == AGENT_WAITING)
        return;
    if (node->own_gpus < 0) {
        node->own_gpus = 0;
        node->own_gpu_energy_j = 0;
    }
    row->own = agent->is_own_gpu[sensor];
    node->own_gpus += row->own;
    node->own_gpu_energy_j += row->own ? summary->joules : 0;
}

/* Fills in the node's and the sensors' rows up to `end`, and lists their events. Energies are NaN while `end` is the
 * run's beginning. */
static void list_meters(struct agent *agent, int64_t end, const struct row_sink *sink, struct node_row *node,
                        struct sensor_row *sensors)
{
    const int64_t begin = agent->resolver.begin;
    int64_t event_budget = max_i64(MAX_FLAGGED_PERIODS, JOB_EVENTS / agent->start.job.nodes);
    double gap_s = 0, idle_w = 0;
    *node = describe_node(agent);
    const struct flagged_periods *suspensions = node_meters_suspensions(agent->meters);
    const struct sensor_row job = {.node = agent->start.job.node_index, .source = "job", .name = "processes"};
    list_events(suspensions, &job, begin, sink, &event_budget);
    node->flags |= suspensions->count > 0 ? PM_MPI_FLAG_SUSPENDED : 0;
    for (size_t i = 0; i < node_meters_sensor_count(agent->meters); i++) {
        struct sensor_summary summary;
        node_meters_summarise(agent->meters, i, end, &summary);
        if (end == begin)
            summary.joules = NAN;
        sensor_row_fill(&sensors[i], &summary, agent->start.job.node_index);
        add_card(agent, i, &summary, node, &sensors[i]);
        list_late_energy(&summary, &sensors[i], begin, end, sink);
        list_events(&summary.flagged_periods, &sensors[i], begin, sink, &event_budget);
        for (int component = 0; component < COMPONENT_COUNT; component++)
            if (summary.components & 1U << component)
                node->energy_j[component] = add_measured(node->energy_j[component], summary.joules);
        idle_w += sensors[i].counted && !isnan(summary.joules) ? summary.idle_w : 0;
        gap_s = sensors[i].counted ? fmax(gap_s, summary.gap_s) : gap_s;
        node->flags |= summary.flags;
    }
    delay_lookup_apply(sensors, node_meters_sensor_count(agent->meters));
    sensor_delays_set(sensors, node_meters_sensor_count(agent->meters), &agent->start.settings.delays);
    if (end != begin) {
        node->time_s = to_seconds(end - begin);
        node->busy_cpus = agent->cpu_share.busy_cpus;
        node->own_cpu_share = agent->cpu_share.own_share;
        node->idle_power_w = idle_w > 0 ? idle_w : NAN;
        node->coverage = isnan(node->energy_j[COMPONENT_TOTAL]) ? 0 : fmax(0, 1 - gap_s / node->time_s);
    }
}

static int64_t known_until(struct agent *agent)
{
    if (agent->stage == AGENT_WAITING)
        return agent->resolver.begin;
    if (agent->stage != AGENT_MEASURING)
        return agent->end.time;
    const int64_t now = clock_now();
    return clamp_i64(max_i64(agent->resolver.span.from, node_meters_known_until(agent->meters, now)),
                     agent->resolver.begin, now);
}

static void list_sums(struct agent *agent, enum table_round round, const struct row_sink *sink)
{
    const struct attribution *attribution = agent->attribution;
    struct table_sums so_far, *sums = round == ROUND_FINAL ? &agent->rank_sums : &so_far;
    table_sums_init(&so_far);
    region_energy_list(attribution, sums);
    if (round == ROUND_FINAL)
        rank_times_add_regions(&attribution->logs, sums);
    if (attribution->options.keeps_sites)
        sites_list(&attribution->sites, &attribution->logs.shm->samples, sums);
    if (attribution->options.keeps_sites || attribution->logs.shm->samples.modules[1].key)
        modules_list(&attribution->logs.shm->samples, sums);
    FOR_EACH_SUMMED_TABLE (table)
        sink->put(sink->context, table_sums_piece(sums, table));
    table_sums_clear(sums);
}

void node_tables_list(struct agent *agent, const struct table_request *request, const struct row_sink *sink,
                      struct node_row *node, struct sensor_row *sensors)
{
    const struct job_shape *job = &agent->start.job;
    const struct detail_view view = {
        .attribution = agent->attribution, .clock = request->clock, .node = job->node_index, .sink = sink};
    if (request->round == ROUND_DETAILS) {
        detail_list_visits(&view, (const struct visit_row *)agent->rank_visits.bytes,
                           agent->rank_visits.size / sizeof(struct visit_row));
        detail_list_windows(&view);
        rank_times_list(&agent->attribution->logs, job->node_index,
                        (size_t)max_i64(FEWEST_RANK_ROWS, JOB_RANK_ROWS / job->nodes), sink);
        const struct hardware_row hardware =
            hardware_describe(job->node_index, sensors, node_meters_sensor_count(agent->meters));
        sink->put(sink->context, piece_of(TABLE_HARDWARE, job->node_index, &hardware, 1));
        struct overhead_row overhead = rank_times_overhead(agent->attribution->logs.shm, job->node_index);
        overhead.helpers_s = own_cpu_time_s() + reader_pool_cpu_time_s();
        sink->put(sink->context, piece_of(TABLE_OVERHEAD, job->node_index, &overhead, 1));
        return;
    }
    if (agent->stage == AGENT_MEASURING)
        cpu_share_update(&agent->cpu_share);
    list_meters(agent, known_until(agent), sink, node, sensors);
    attribution_follow_choice(agent->attribution);
    if (request->round == ROUND_OPENING)
        return;
    node->start_s = request->clock.start_s;
    const int64_t cells = JOB_CELLS / (job->nodes * max_i64(1, (int64_t)agent->attribution->energy_sensor_count));
    detail_list_timeline(&view, request->round == ROUND_FINAL ? 0 : (size_t)clamp_i64(cells, FEWEST_CELLS, MOST_CELLS));
    list_sums(agent, request->round, sink);
    const struct substep_names *names = &agent->attribution->logs.shm->substep_names;
    if (names->count > 0)
        sink->put(sink->context, piece_of(TABLE_SUBSTEP_NAMES, job->node_index, names->rows, names->count));
}
