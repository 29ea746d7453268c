#include "analysis/usage/host_sweep.h"

#include "common/archive/host_ranges.h"
#include "common/base/text.h"

#include <stdlib.h>
#include <string.h>

/* A run's share of a host is its weight, times the rise of the host's `sums` from the run's start to its end. */
struct host {
    double sums[AMOUNT_COUNT]; /* for each unit of weight, since the host was last empty */
    double summed_until_s, weight;
    size_t active_runs;
    uint32_t job, job_runs; /* one of the jobs on it, and how many of that job's runs are */
    /* For each quality: the run whose mean power stands for the host's, and the run that takes over when it ends. */
    const struct ledger_run *measuring[QUALITY_COUNT], *last_to_end[QUALITY_COUNT];
};

struct sweep {
    struct ledger *ledger;
    struct name_set host_names;
    struct buffer hosts;
    bool has_failed;

    /* The event in hand. */
    const struct ledger_run *run;
    bool is_start;
    const char *job_name;
    double sums[AMOUNT_COUNT]; /* over the run's hosts */
    int64_t job_nodes;         /* how many nodes the run's job gains or loses */
};

static void advance(struct host *host, double time_s)
{
    const double each_s = (time_s - host->summed_until_s) / host->weight;
    host->summed_until_s = time_s;
    int quality = QUALITY_COUNT - 1;
    while (quality >= 0 && !host->measuring[quality])
        quality--;
    if (quality < 0)
        return;
    const struct ledger_run *run = host->measuring[quality];
    host->sums[AMOUNT_J] += each_s * run->node_w;
    host->sums[AMOUNT_ESTIMATED_J] += quality == QUALITY_MODEL ? each_s * run->node_w : 0;
    host->sums[AMOUNT_NODE_S] += each_s;
    host->sums[AMOUNT_UNMEASURED_S] += each_s * (1 - run->coverage);
    host->sums[AMOUNT_PARTS_S] += quality == QUALITY_PARTS ? each_s * run->coverage : 0;
}

/* The longer run measures, so that a run which lies round others is counted whole, and exactly. */
static void enter(struct host *host, const struct ledger_run *run)
{
    const struct ledger_run **measuring = &host->measuring[run->quality], **last = &host->last_to_end[run->quality];
    if (!*measuring || run->end_s - run->start_s > (*measuring)->end_s - (*measuring)->start_s)
        *measuring = run;
    if (!*last || run->end_s > (*last)->end_s)
        *last = run;
    host->weight += run->weight;
    host->active_runs++;
}

static void leave(struct host *host, const struct ledger_run *run)
{
    if (host->last_to_end[run->quality] == run)
        host->last_to_end[run->quality] = NULL;
    if (host->measuring[run->quality] == run)
        host->measuring[run->quality] = host->last_to_end[run->quality];
    host->weight -= run->weight;
    if (--host->active_runs == 0)
        *host = (struct host){0};
}

/* Whether the event is the job's first start on the host, or its last end there. */
static bool changes_jobs_nodes(struct host *host, uint32_t job, bool is_start)
{
    if (is_start && host->job_runs == 0)
        host->job = job;
    if (host->job != job || (!is_start && host->job_runs == 0))
        return true;
    return is_start ? host->job_runs++ == 0 : --host->job_runs == 0;
}

/* Applies the event to a host that stands for `count` nodes. */
static void apply(struct sweep *sweep, const char *name, int64_t count)
{
    const size_t known = sweep->host_names.count;
    const uint32_t number = sweep->has_failed ? NO_NAME : name_set_add(&sweep->host_names, name);
    if (number == NO_NAME ||
        (number == known && !buffer_append(&sweep->hosts, &(struct host){0}, sizeof(struct host)))) {
        sweep->has_failed = true;
        return;
    }
    struct host *host = (struct host *)sweep->hosts.bytes + number;
    advance(host, sweep->is_start ? sweep->run->start_s : sweep->run->end_s);
    for (int amount = 0; amount < AMOUNT_COUNT; amount++)
        sweep->sums[amount] += (double)count * host->sums[amount];
    sweep->job_nodes += changes_jobs_nodes(host, sweep->run->job, sweep->is_start) ? count : 0;
    (sweep->is_start ? enter : leave)(host, sweep->run);
}

/* Two clusters may have hosts of one name. */
static void apply_to_listed(const char *host, void *context)
{
    struct sweep *sweep = context;
    char name[256];
    text_format(name, sizeof name, "%.*s %s", (int)strcspn(sweep->job_name, "\t"), sweep->job_name, host);
    apply(sweep, name, 1);
}

static void count_uncovered_nodes(struct sweep *sweep)
{
    const struct ledger_run *run = sweep->run;
    struct ledger_job *job = ledger_job(sweep->ledger, run->job);
    const double time_s = sweep->is_start ? run->start_s : run->end_s;
    if (job->active_nodes > 0 && job->active_nodes < job->allocated_nodes)
        sweep->ledger->groups[run->group].uncovered_s +=
            (time_s - job->counted_until_s) * (job->allocated_nodes - job->active_nodes);
    job->counted_until_s = time_s;
    job->active_nodes =
        (int32_t)clamp_i64(job->active_nodes + (sweep->is_start ? 1 : -1) * sweep->job_nodes, 0, INT32_MAX);
}

static void charge(struct sweep *sweep, const struct ledger_run *run)
{
    struct ledger_total *group = &sweep->ledger->groups[run->group];
    struct ledger_job *job = ledger_job(sweep->ledger, run->job);
    for (int amount = 0; amount < AMOUNT_COUNT; amount++)
        group->amounts[amount] += run->weight * (sweep->sums[amount] - run->start_sums[amount]);
    const double joules = run->weight * (sweep->sums[AMOUNT_J] - run->start_sums[AMOUNT_J]);
    group->has_energy |= joules > 0 || run->quality != QUALITY_NONE;
    group->wasted_j += joules * run->waste.share;
    job->energy_j += (float)joules;
    job->wasted_j += (float)joules * run->waste.share;
}

static void take_event(struct sweep *sweep, struct ledger_run *run, bool is_start)
{
    sweep->run = run;
    sweep->is_start = is_start;
    sweep->job_name = name_set_text(&sweep->ledger->job_names, run->job);
    sweep->job_nodes = 0;
    memset(sweep->sums, 0, sizeof sweep->sums);
    const int64_t listed =
        host_ranges_read(name_set_text(&sweep->ledger->host_lists, run->hosts), run->nodes, apply_to_listed, sweep);
    /* The steps of a job are taken to share the nodes that their lists leave out. */
    if (listed < run->nodes)
        apply(sweep, sweep->job_name, run->nodes - listed);
    count_uncovered_nodes(sweep);
    if (is_start && (run->start_sums = malloc(sizeof sweep->sums))) {
        memcpy(run->start_sums, sweep->sums, sizeof sweep->sums);
    } else if (!is_start && run->start_sums) {
        charge(sweep, run);
        free(run->start_sums);
    } else {
        sweep->has_failed = true;
    }
}

/* An event is twice its run's number, plus 1 for the run's end. */
static double time_of(const struct ledger *ledger, uint32_t event)
{
    return event % 2 ? ledger_run(ledger, event / 2)->end_s : ledger_run(ledger, event / 2)->start_s;
}

static int by_time(const void *a, const void *b, void *ledger)
{
    const uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    const int order = compare_descending(time_of(ledger, second), time_of(ledger, first));
    return order ? order : (first > second) - (first < second);
}

bool host_sweep(struct ledger *ledger)
{
    const size_t count = 2 * ledger_run_count(ledger);
    uint32_t *events = count < UINT32_MAX ? calloc(count + 1, sizeof *events) : NULL;
    if (!events)
        return false;
    for (uint32_t i = 0; i < count; i++)
        events[i] = i;
    qsort_r(events, count, sizeof *events, by_time, ledger);
    struct sweep sweep = {.ledger = ledger};
    for (size_t i = 0; i < count; i++)
        take_event(&sweep, ledger_run(ledger, events[i] / 2), events[i] % 2 == 0);
    free(events);
    name_set_free(&sweep.host_names);
    buffer_free(&sweep.hosts);
    return !sweep.has_failed;
}
