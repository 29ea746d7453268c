/* Findings about ranks that are idle, that the others wait for, or whose threads share cores. */
#include "cli/report/findings.h"

#include "cli/shared/command.h"
#include "common/base/units.h"

#include <stdlib.h>

/* In a shorter run, ranks differ mostly in how they start and end. */
#define SHORTEST_RUN_S 0.5

#define IDLE_SHARE 0.05
#define BUSY_SHARE 0.5
#define IMBALANCE_SHARE 0.08
#define SHORTEST_IMBALANCE_S 0.1

/* A region is named as the cause of an imbalance if it explains this share of it. */
#define EXPLAINED_SHARE 0.3

/* Threads share cores if this many more want to run than there are CPUs, and one queues for this share of its time. */
#define EXCESS_THREADS 0.5
#define QUEUED_SHARE 0.1

enum { LISTED_RANGES = 4 };

/* Some of the rows of /ranks. */
struct rank_set {
    int32_t *ranks;
    size_t rows;
    int64_t count; /* of the ranks that the rows stand for */
    double joules; /* their equal shares of their nodes' energy */
};

struct balance {
    const struct result *result;
    double time_s; /* until the last rank ended its work */
    int64_t ranks;
    bool has_working_rank, has_busy_cpu;
};

static struct rank_set empty_set(const struct result *result)
{
    return (struct rank_set){.ranks = allocate(result->rank_count + 1, sizeof(int32_t)), .joules = NAN};
}

static void add_to_set(struct rank_set *set, const struct result *result, const struct rank_row *row)
{
    set->ranks[set->rows++] = row->rank;
    set->count += row->weight;
    const struct node_row *node = (size_t)row->node < result->node_count ? &result->nodes[row->node] : NULL;
    if (node && node->ranks > 0)
        set->joules = add_measured(set->joules, node->energy_j[COMPONENT_TOTAL] * row->weight / node->ranks);
}

static int by_number(const void *a, const void *b)
{
    return (*(const int32_t *)a > *(const int32_t *)b) - (*(const int32_t *)a < *(const int32_t *)b);
}

/* Appends "rank 3" or "ranks 0-3, 8", and sorts the set. */
static void append_ranks(char *text, struct rank_set *set)
{
    qsort(set->ranks, set->rows, sizeof *set->ranks, by_number);
    FINDING_APPEND(text, "rank%s", plural((double)set->count));
    size_t end = 0;
    for (size_t first = 0, ranges = 0; first < set->rows && ranges < LISTED_RANGES; first = end, ranges++) {
        for (end = first + 1; end < set->rows && set->ranks[end] - 1 <= set->ranks[end - 1];)
            end++;
        FINDING_APPEND(text, end - first > 1 ? "%s %d-%d" : "%s %d", first ? "," : "", set->ranks[first],
                       set->ranks[end - 1]);
    }
    if ((int64_t)end < set->count)
        FINDING_APPEND(text, " and %lld more", (long long)(set->count - (int64_t)end));
}

/* Appends "12 J, or 30.0% of the energy". In a run without energy, it is a share of the time instead. */
static void append_stake(char *text, const struct result *result, double joules, double time_share)
{
    if (isnan(joules))
        FINDING_APPEND(text, "%s of the ranks' time", show_percent(time_share).text);
    else
        FINDING_APPEND(text, "%s, or %s of the energy", show_joules(joules).text,
                       show_percent(joules / result_joules(result)).text);
}

static bool is_rank(const struct rank_row *row)
{
    return row->rank >= 0 && row->weight > 0 && row->time_s >= 0;
}

static struct balance find_balance(const struct result *result)
{
    struct balance balance = {.result = result};
    const struct rank_row *const end = result->ranks + result->rank_count;
    for (const struct rank_row *row = result->ranks; row < end; row++) {
        balance.time_s = is_rank(row) ? fmax(balance.time_s, row->time_s) : balance.time_s;
        balance.ranks += is_rank(row) ? row->weight : 0;
    }
    for (const struct rank_row *row = result->ranks; row < end; row++) {
        const bool works = is_rank(row) && rank_work_s(row) > BUSY_SHARE * balance.time_s;
        balance.has_working_rank |= works;
        balance.has_busy_cpu |= works && row->cpu_time_s > BUSY_SHARE * balance.time_s;
    }
    /* A rank that sleeps may be keeping a GPU busy. */
    balance.has_busy_cpu &= isnan(result->last.measures.energy_j[COMPONENT_GPU]);
    return balance;
}

static bool is_idle(const struct balance *balance, const struct rank_row *row)
{
    return (balance->has_working_rank && rank_work_s(row) < IDLE_SHARE * balance->time_s) ||
           (balance->has_busy_cpu && row->cpu_time_s < IDLE_SHARE * balance->time_s);
}

static void find_idle_ranks(struct findings *findings, const struct balance *balance)
{
    const struct result *result = balance->result;
    struct rank_set idle = empty_set(result);
    for (const struct rank_row *row = result->ranks; row < result->ranks + result->rank_count; row++)
        if (is_rank(row) && is_idle(balance, row))
            add_to_set(&idle, result, row);
    const double share = (double)idle.count / (double)balance->ranks;
    if (share > NOTABLE_SHARE) {
        char *text = findings_add(findings, "idle_ranks",
                                  "over 1% of the ranks work for under 5% of the time, while another is busy");
        FINDING_APPEND(text, "%lld of %lld ranks sat idle (", (long long)idle.count, (long long)balance->ranks);
        append_ranks(text, &idle);
        FINDING_APPEND(text, "), a waste of up to ");
        append_stake(text, result, idle.joules, share);
        FINDING_APPEND(text, ". Start fewer ranks, or spread the work over all of them.");
    }
    free(idle.ranks);
}

/* The region in which one of the slow ranks spends most time beyond the mean, or NULL. */
static const struct region_ranks_row *find_cause(const struct balance *balance, const struct rank_set *slow,
                                                 double least_s)
{
    const struct result *result = balance->result;
    const struct region_ranks_row *cause = NULL;
    for (const struct region_ranks_row *row = result->region_ranks;
         row < result->region_ranks + result->region_ranks_count; row++) {
        const bool is_work = row->region < 0 || ((size_t)row->region < result->regions.count &&
                                                 !region_is_wait(&result->regions.list[row->region]));
        const double excess_s = row->most_s - row->total_s / (double)balance->ranks;
        if (is_work && excess_s > least_s &&
            bsearch(&row->most_rank, slow->ranks, slow->rows, sizeof *slow->ranks, by_number)) {
            cause = row;
            least_s = excess_s;
        }
    }
    return cause;
}

/* Appends where the others wait longest, if that is in an MPI call. */
static void append_place_of_wait(char *text, const struct result *result, double least_s)
{
    const struct regions *regions = &result->regions;
    const struct region_row *longest = NULL;
    for (const struct region_row *path = regions->paths + 1; path < regions->paths + regions->path_count; path++) {
        if (region_is_wait(&regions->list[path->region]) && path->total_exclusive_time_s > least_s) {
            longest = path;
            least_s = path->total_exclusive_time_s;
        }
    }
    if (longest)
        FINDING_APPEND(text, ", mostly in %s", longest->name);
    if (longest && longest->parent > 0)
        FINDING_APPEND(text, " inside %s", region_name(&regions->paths[longest->parent]).text);
}

static void add_imbalance(struct findings *findings, const struct balance *balance, struct rank_set *slow,
                          double excess_s)
{
    const struct result *result = balance->result;
    char *text = findings_add(findings, "imbalance",
                              "the slowest rank's work exceeds the mean by over 8% of the time, and 0.1 s");
    FINDING_APPEND(text, "The other ranks wait for ");
    append_ranks(text, slow);
    append_place_of_wait(text, result, EXPLAINED_SHARE * excess_s * (double)(balance->ranks - slow->count));
    const struct region_ranks_row *cause = find_cause(balance, slow, EXPLAINED_SHARE * excess_s);
    if (cause)
        FINDING_APPEND(text, ". Rank %d spends %s %s%s, against a mean of %s", cause->most_rank,
                       show_seconds(cause->most_s).text, cause->region < 0 ? "outside any region" : "in ",
                       cause->region < 0 ? "" : region_name(&result->regions.rows[cause->region]).text,
                       show_seconds(cause->total_s / (double)balance->ranks).text);
    const double share = fmin(1, excess_s / result->last.time_s);
    FINDING_APPEND(text, ". An even split of the work would end the run %s sooner, and save up to ",
                   show_seconds(excess_s).text);
    append_stake(text, result, share * result_joules(result), share);
    FINDING_APPEND(text, ". Try the program's load balancing, or another decomposition.");
}

/* Idle ranks have a finding of their own, and are left out here. */
static void find_imbalance(struct findings *findings, const struct balance *balance)
{
    const struct result *result = balance->result;
    const struct rank_row *const end = result->ranks + result->rank_count;
    double most_s = 0, sum_s = 0, ranks = 0;
    for (const struct rank_row *row = result->ranks; row < end; row++) {
        if (is_rank(row) && !is_idle(balance, row)) {
            most_s = fmax(most_s, rank_work_s(row));
            sum_s += rank_work_s(row) * row->weight;
            ranks += row->weight;
        }
    }
    const double excess_s = most_s - sum_s / ranks;
    if (!(excess_s > fmax(SHORTEST_IMBALANCE_S, IMBALANCE_SHARE * balance->time_s)))
        return;
    struct rank_set slow = empty_set(result);
    for (const struct rank_row *row = result->ranks; row < end; row++)
        if (is_rank(row) && !is_idle(balance, row) && rank_work_s(row) > most_s - excess_s / 2)
            add_to_set(&slow, result, row);
    add_imbalance(findings, balance, &slow, excess_s);
    free(slow.ranks);
}

/* Queueing alone is not enough, since other jobs cause that too. */
static void find_shared_cores(struct findings *findings, const struct result *result)
{
    const struct rank_row *worst = NULL;
    struct rank_set crowded = empty_set(result);
    for (const struct rank_row *row = result->ranks; row < result->ranks + result->rank_count; row++) {
        if (row->ready_threads - (double)row->cpus > EXCESS_THREADS && row->queued_share > QUEUED_SHARE) {
            worst = !worst || row->queued_share > worst->queued_share ? row : worst;
            add_to_set(&crowded, result, row);
        }
    }
    if (worst) {
        char *text = findings_add(
            findings, "shared_cores",
            "more of the job's threads want to run than they have CPUs, and one queues for over 10% of its time");
        FINDING_APPEND(text, "Threads share cores");
        if (worst->rank >= 0) {
            FINDING_APPEND(text, " in ");
            append_ranks(text, &crowded);
        }
        FINDING_APPEND(text,
                       ". On %s, %.1f threads want to run on %d CPU%s, and one waits for its turn %s of the time. That "
                       "can cost up to ",
                       result_host(result, worst->node), worst->ready_threads, worst->cpus, plural(worst->cpus),
                       show_percent(worst->queued_share).text);
        append_stake(text, result, worst->queued_share * result_joules(result), worst->queued_share);
        FINDING_APPEND(text, ". Give each thread a core of its own, with srun --cpus-per-task or mpirun --map-by "
                             "slot:PE=N, or start fewer threads.");
    }
    free(crowded.ranks);
}

void findings_of_ranks(struct findings *findings, const struct result *result)
{
    if (!(result->last.time_s >= SHORTEST_RUN_S) || result->flags & PM_MPI_FLAG_SUSPENDED)
        return;
    const struct balance balance = find_balance(result);
    if (balance.ranks > 1 && balance.time_s >= SHORTEST_RUN_S) {
        find_imbalance(findings, &balance);
        find_idle_ranks(findings, &balance);
    }
    find_shared_cores(findings, result);
}
