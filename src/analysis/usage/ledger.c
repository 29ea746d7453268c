#include "analysis/usage/ledger.h"

#include "analysis/usage/host_sweep.h"
#include "common/base/text.h"

#include <stdlib.h>
#include <string.h>

/* A run that kept no CPU busy still has a share of a host. */
#define LEAST_WEIGHT 0.01

static enum meter_quality quality_of(const struct archive_entry *entry)
{
    if (isnan(entry->energy_j[COMPONENT_TOTAL]))
        return QUALITY_NONE;
    if (entry->estimated)
        return QUALITY_MODEL;
    return strcmp(entry->scope, "node") == 0 ? QUALITY_NODE : QUALITY_PARTS;
}

/* The CPUs that the run kept busy on each node, or else its ranks there. */
static float weight_of(const struct archive_entry *entry)
{
    const double cpus = isnan(entry->own_busy_cpus) ? (double)entry->ranks / entry->nodes : entry->own_busy_cpus;
    return (float)fmin(1e6, fmax(LEAST_WEIGHT, cpus));
}

/* A run outside any batch job is a job of its own. */
static uint32_t add_job(struct ledger *ledger, const struct archive_entry *entry)
{
    char text[1024];
    if (entry->job_id[0])
        text_format(text, sizeof text, "%s\t%s", entry->job.cluster, entry->job_id);
    else
        text_format(text, sizeof text, "%s\trun %016llx", entry->job.cluster, (unsigned long long)entry->run_id);
    const size_t known = ledger->job_names.count;
    const uint32_t number = name_set_add(&ledger->job_names, text);
    if (number == NO_NAME ||
        (number == known && !buffer_append(&ledger->jobs, &(struct ledger_job){0}, sizeof(struct ledger_job))))
        return NO_NAME;
    struct ledger_job *job = ledger_job(ledger, number);
    job->allocated_nodes = (int32_t)clamp_i64(entry->job.allocated_nodes, job->allocated_nodes, MOST_ENTRY_NODES);
    return number;
}

/* Until the ledger is closed, a job's `worst_j` is by its runs' own energies, without sharing. */
static bool note_waste(struct ledger *ledger, const struct ledger_run *run, const struct archive_entry *entry)
{
    struct ledger_job *job = ledger_job(ledger, run->job);
    const float wasted_j = (float)(run->waste.share * run->node_w * run->nodes * (run->end_s - run->start_s));
    if (!(wasted_j > job->worst_j))
        return true;
    char owner[1024];
    text_format(owner, sizeof owner, "%s\t%s\t%s", entry->job.user, entry->job.account, entry->program);
    job->worst_j = wasted_j;
    job->worst_run = (uint32_t)ledger_run_count(ledger);
    job->owner = name_set_add(&ledger->owners, owner);
    return job->owner != NO_NAME;
}

bool ledger_add(struct ledger *ledger, const struct archive_entry *entry, const char *label)
{
    const double start_s = entry->start_unix_s, end_s = start_s + entry->time_s;
    if (start_s >= ledger->until_s || (end_s <= ledger->since_s && start_s < ledger->since_s))
        return true;
    const enum meter_quality quality = quality_of(entry);
    const bool has_power = quality != QUALITY_NONE && entry->time_s > 0;
    const struct ledger_run run = {.start_s = fmax(start_s, ledger->since_s),
                                   .end_s = fmin(end_s, ledger->until_s),
                                   .node_w = has_power && end_s > start_s
                                                 ? entry->energy_j[COMPONENT_TOTAL] / entry->nodes / (end_s - start_s)
                                                 : 0,
                                   .weight = weight_of(entry),
                                   .coverage = !has_power                         ? 0
                                               : entry->coverage < WHOLE_COVERAGE ? (float)fmax(0, entry->coverage)
                                                                                  : 1,
                                   .waste = waste_of_run(entry, ledger->now_s),
                                   .group = name_set_add(&ledger->labels, label),
                                   .job = add_job(ledger, entry),
                                   .hosts = name_set_add(&ledger->host_lists, entry->hosts),
                                   .nodes = (uint32_t)entry->nodes,
                                   .quality = (uint8_t)quality};
    ledger->first_s = ledger->runs.size ? fmin(ledger->first_s, run.start_s) : run.start_s;
    ledger->last_s = fmax(ledger->last_s, run.end_s);
    return run.group != NO_NAME && run.job != NO_NAME && run.hosts != NO_NAME && note_waste(ledger, &run, entry) &&
           buffer_append(&ledger->runs, &run, sizeof run);
}

static int by_value(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* A job counts once in each group that has one of its runs. */
static bool count_jobs(struct ledger *ledger)
{
    const size_t count = ledger_run_count(ledger);
    uint64_t *pairs = calloc(count + 1, sizeof *pairs);
    if (!pairs)
        return false;
    for (size_t i = 0; i < count; i++)
        pairs[i] = (uint64_t)ledger_run(ledger, i)->group << 32 | ledger_run(ledger, i)->job;
    qsort(pairs, count, sizeof *pairs, by_value);
    for (size_t i = 0; i < count; i++) {
        ledger->groups[pairs[i] >> 32].runs++;
        ledger->groups[pairs[i] >> 32].jobs += i == 0 || pairs[i] != pairs[i - 1];
    }
    free(pairs);
    return true;
}

bool ledger_close(struct ledger *ledger)
{
    ledger->groups = calloc(ledger->labels.count + 1, sizeof *ledger->groups);
    if (!ledger->groups || !host_sweep(ledger) || !count_jobs(ledger))
        return false;
    struct ledger_total *total = &ledger->total;
    *total = (struct ledger_total){.jobs = ledger->job_names.count, .runs = ledger_run_count(ledger)};
    for (const struct ledger_total *group = ledger->groups; group < ledger->groups + ledger->labels.count; group++) {
        for (int amount = 0; amount < AMOUNT_COUNT; amount++)
            total->amounts[amount] += group->amounts[amount];
        total->uncovered_s += group->uncovered_s;
        total->wasted_j += group->wasted_j;
        total->has_energy |= group->has_energy;
    }
    return true;
}

void ledger_free(struct ledger *ledger)
{
    buffer_free(&ledger->runs);
    buffer_free(&ledger->jobs);
    name_set_free(&ledger->labels);
    name_set_free(&ledger->host_lists);
    name_set_free(&ledger->job_names);
    name_set_free(&ledger->owners);
    free(ledger->groups);
}
