#include "agent/agent.h"

#include "agent/share/own_gpus.h"
#include "common/settings/budgets.h"

#define BACKLOG_PERIOD (2 * MILLISECOND)

static struct attribution_options choose_options(const struct agent *agent)
{
    const struct agent_start *start = &agent->start;
    const struct timeline_options *timeline = &start->settings.timeline;
    const int64_t sensors = (int64_t)node_meters_sensor_count(agent->meters), job_sensors = start->job.nodes * sensors;
    struct attribution_options options = {
        .interval = start->settings.sources.interval,
        .samples = budget_samples(timeline, job_sensors),
        .detail_samples = budget_detail_samples(timeline, job_sensors, start->job.detail_nodes * sensors),
        .ranks = start->node.ranks,
        .phases = agent->shm->phases.is_kept ? &agent->shm->phases : NULL,
        .seconds = &agent->shm->seconds,
        .keeps_sites = start->settings.functions};
    if (timeline_keeps_detail(timeline, start->node.host, start->job.node_index)) {
        options.detail_from = timeline->from / options.interval;
        options.detail_until = (timeline->until - 1) / options.interval + 1;
    }
    return options;
}

bool agent_open(struct agent *agent, const struct agent_start *start, struct node_meters *meters)
{
    *agent = (struct agent){.start = *start, .shm = segment_attach(&start->agent_shm), .meters = meters};
    struct node_shm *node_shm = segment_attach(&start->node_shm);
    if (!agent->shm || !node_shm || !meters)
        return false;
    table_sums_init(&agent->rank_sums);
    node_meters_assume_idle(meters, start->settings.idle.watts);
    agent->shm->has_fast_meter = node_meters_has_fast_sensor(meters);
    const struct attribution_options options = choose_options(agent);
    agent->attribution = attribution_create(meters, node_shm, &options);
    return agent->attribution != NULL;
}

void agent_begin(struct agent *agent, int64_t time)
{
    agent->start.node.start_unix_s = to_seconds(clock_read(CLOCK_REALTIME) - (clock_now() - time));
    node_meters_begin(agent->meters, time);
    node_meters_watch_job(agent->meters, &agent->shm->job_pid);
    attribution_begin(agent->attribution, time);
    cpu_share_begin(&agent->cpu_share, &agent->shm->processes, agent->start.sysfs_root);
    own_gpus_find(agent->meters, &agent->shm->processes, agent->start.node.gpu_devices, agent->is_own_gpu);
    agent->resolver = (struct mark_resolver){
        .meters = agent->meters, .shm = agent->shm, .keeps_details = agent->start.settings.per_node, .begin = time};
    agent->stage = AGENT_MEASURING;
}

/* A program may make no marks, and then only the seconds say how far the node's energy is known. */
static void note_latest_second(struct agent_shm *shm)
{
    const int64_t seconds = shm->seconds.count;
    if (seconds * SECOND > shm->latest_time &&
        second_log_read(&shm->seconds, seconds - 1, &shm->latest_contribution.measures))
        shm->latest_time = seconds * SECOND;
}

static int64_t advance_while_measuring(struct agent *agent, int64_t now)
{
    struct agent_shm *shm = agent->shm;
    const int64_t marked = shm->marked;
    if (marked > agent->marks_seen)
        node_meters_note_mark(agent->meters, now, false);
    agent->marks_seen = marked;
    const bool has_room =
        mark_resolver_advance(&agent->resolver, marked, min_i64(now, node_meters_known_until(agent->meters, now)));
    shm->faults |= node_meters_take_faults(agent->meters);
    const int64_t due = attribution_advance(agent->attribution, now);
    note_latest_second(shm);
    latest_energy_set(&agent->attribution->logs.shm->node_energy, &shm->latest_contribution.measures,
                      to_seconds(shm->latest_time));
    /* When the ring of contributions is full, hurrying is no use: the monitor wakes the agent once it has made room. */
    return has_room && marked - agent->resolver.cursor.count > MANY_MARKS ? min_i64(due, now + BACKLOG_PERIOD) : due;
}

int64_t agent_advance(struct agent *agent, int64_t now)
{
    agent->shm->heartbeat++;
    if (agent->stage == AGENT_MEASURING)
        return min_i64(advance_while_measuring(agent, now), now + SLICE_LENGTH);
    if (agent->stage == AGENT_ENDING &&
        mark_resolver_advance(&agent->resolver, min_i64(agent->shm->marked, agent->end.rows), INT64_MAX)) {
        mark_resolver_close(&agent->resolver, agent->end.time);
        agent->stage = AGENT_ENDED;
        agent->shm->has_ended = true;
    }
    return now + SLICE_LENGTH;
}

void agent_end(struct agent *agent, struct agent_end end)
{
    agent->end = end;
    cpu_share_update(&agent->cpu_share);
    node_meters_note_mark(agent->meters, end.time, false);
    node_meters_end(agent->meters, end.time);
    attribution_finish(agent->attribution, end.time);
    agent->stage = AGENT_ENDING;
}

void agent_add_rank_piece(struct agent *agent, const struct piece *piece)
{
    if (table_is_summed(piece->head.table))
        table_sums_add(&agent->rank_sums, piece);
    else if (piece->head.table == TABLE_VISITS)
        buffer_append(&agent->rank_visits, piece->rows, piece_size(piece));
}
