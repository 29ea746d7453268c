/* Findings about idle GPUs, idle nodes, and nodes that draw more than their peers. */
#include "cli/report/findings.h"

#include "cli/shared/command.h"
#include "common/base/units.h"
#include "common/tables/idle_cards.h"

#include <stdlib.h>

#define HOT_NODE_EXCESS 0.10
/* A node is idle if it draws under this share of the power of the working nodes like it. */
#define IDLE_NODE_POWER 0.5

static void find_idle_gpus(struct findings *findings, const struct result *result)
{
    const struct idle_cards cards =
        idle_cards_find(result->sensors, result->sensor_count, result->nodes, result->node_count);
    if (!cards.first || !(cards.energy_j > NOTABLE_SHARE * result_joules(result)))
        return;
    FINDING_APPEND(
        findings_add(findings, "idle_gpus", "GPUs that were busy for under 5% of the time, if they use over 1%"),
        "%zu of %zu GPU%s sat idle (%s on %s%s), a waste of %s, or %s of the energy. Check that the program "
        "uses the GPUs and that each rank gets one, or else ask for fewer.",
        cards.idle, cards.known, plural((double)cards.known), cards.first->name, result_host(result, cards.first->node),
        cards.idle > 1 ? ", ..." : "", show_joules(cards.energy_j).text,
        show_percent(fmin(1, cards.energy_j / result_joules(result))).text);
}

/* A node's mean power, or NaN if it was estimated, only partly measured, or includes a suspension. */
static double comparable_watts(const struct node_row *node)
{
    const bool is_comparable = !node->estimated && !(node->flags & PM_MPI_FLAG_SUSPENDED);
    return node->coverage >= WHOLE_COVERAGE && is_comparable ? node->energy_j[COMPONENT_TOTAL] / node->time_s : NAN;
}

/* Returns 0 for peers: nodes with as many ranks and CPUs, and meters of the same components and scope. */
static int compare_kinds(const struct node_row *a, const struct node_row *b)
{
    if (a->ranks != b->ranks)
        return a->ranks > b->ranks ? 1 : -1;
    int order = (a->cpus > b->cpus) - (a->cpus < b->cpus);
    for (int component = 0; order == 0 && component < COMPONENT_COUNT; component++)
        order = !isnan(a->energy_j[component]) - !isnan(b->energy_j[component]);
    return order ? order : strcmp(a->scope, b->scope);
}

static int by_kind_and_falling_power(const void *a, const void *b)
{
    const struct node_row *first = *(const struct node_row *const *)a, *second = *(const struct node_row *const *)b;
    const int order = compare_kinds(first, second);
    return order ? order : compare_descending(comparable_watts(first), comparable_watts(second));
}

struct unlike_nodes {
    size_t idle, hot;
    const struct node_row *idlest, *hottest;
    double idle_j, working_w; /* the second is that of the idlest node's peers */
    double hottest_ratio;     /* to the median of its peers */
};

/* Like nodes differ by a few percent, so among many, one is high by chance. Returns an excess over the median that
 * chance seldom gives, or 0 if there are too few to tell. The spread is that of the lower half, which hot nodes don't
 * widen. */
static double chance_excess_w(const struct node_row *const *peers, size_t count)
{
    enum { FEWEST_PEERS = 6 };
    if (count < FEWEST_PEERS)
        return 0;
    double squares = 0;
    const size_t middle = count / 2;
    for (size_t i = middle; i < count; i++)
        squares += pow(comparable_watts(peers[middle - 1]) - comparable_watts(peers[i]), 2);
    return sqrt(squares / (double)(count - middle)) * (sqrt(2 * log((double)count)) + 1.5);
}

/* `peers` are in order of falling power. */
static void compare_peers(struct unlike_nodes *unlike, const struct node_row *const *peers, size_t count)
{
    /* The working nodes end at the first wide step down. */
    size_t working = 1;
    while (working < count &&
           comparable_watts(peers[working]) >= IDLE_NODE_POWER * comparable_watts(peers[working - 1]))
        working++;
    for (size_t i = working; i < count; i++, unlike->idle++)
        unlike->idle_j += peers[i]->energy_j[COMPONENT_TOTAL];
    if (working < count) {
        unlike->idlest = peers[count - 1];
        unlike->working_w = comparable_watts(peers[working / 2]);
    }
    /* The median power of the working peers, without the highest. */
    const double usual_w =
        (comparable_watts(peers[working / 2]) + comparable_watts(peers[min_size((working + 1) / 2, working - 1)])) / 2;
    const double limit_w = usual_w + fmax(HOT_NODE_EXCESS * usual_w, chance_excess_w(peers, working));
    for (size_t i = 0; i < working && comparable_watts(peers[i]) > limit_w; i++, unlike->hot++) {
        if (comparable_watts(peers[i]) / usual_w > unlike->hottest_ratio) {
            unlike->hottest = peers[i];
            unlike->hottest_ratio = comparable_watts(peers[i]) / usual_w;
        }
    }
}

static struct unlike_nodes find_unlike_nodes(const struct result *result)
{
    const struct node_row **nodes = allocate(result->node_count, sizeof(const struct node_row *));
    struct unlike_nodes unlike = {0};
    size_t count = 0;
    for (size_t i = 0; i < result->node_count; i++)
        if (comparable_watts(&result->nodes[i]) > 0)
            nodes[count++] = &result->nodes[i];
    qsort(nodes, count, sizeof(const struct node_row *), by_kind_and_falling_power);
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && compare_kinds(nodes[first], nodes[end]) == 0;)
            end++;
        compare_peers(&unlike, nodes + first, end - first);
    }
    free(nodes);
    return unlike;
}

static void add_idle_nodes(struct findings *findings, const struct result *result, const struct unlike_nodes *unlike)
{
    FINDING_APPEND(
        findings_add(findings, "idle_nodes", "a mean power under half that of the working nodes like it"),
        "%zu of %zu nodes seem%s idle: %s draws %s against a working node's %s. That is a waste of up to %s, "
        "or %s of the energy. Ask for fewer nodes, or spread the work over all of them.",
        unlike->idle, result->node_count, unlike->idle == 1 ? "s" : "", unlike->idlest->host,
        show_watts(comparable_watts(unlike->idlest)).text, show_watts(unlike->working_w).text,
        show_joules(unlike->idle_j).text, show_percent(unlike->idle_j / result_joules(result)).text);
}

static void add_hot_nodes(struct findings *findings, const struct unlike_nodes *unlike)
{
    const struct node_row *node = unlike->hottest;
    const double watts = comparable_watts(node), usual_w = watts / unlike->hottest_ratio;
    char *text = findings_add(findings, "node",
                              "a mean power over 10% above the median of nodes like it, and beyond their scatter");
    FINDING_APPEND(text, "%s draws %.0f%% more than its peers: %s against %s, or %s more in all.", node->host,
                   100 * (unlike->hottest_ratio - 1), show_watts(watts).text, show_watts(usual_w).text,
                   show_joules((watts - usual_w) * node->time_s).text);
    if (unlike->hot > 1)
        FINDING_APPEND(text, " %zu other node%s stand%s out too.", unlike->hot - 1, plural((double)unlike->hot - 1),
                       unlike->hot == 2 ? "s" : "");
    FINDING_APPEND(text, " See whether it has more of the work, or whether the same node stands out in other jobs.");
}

void findings_of_hardware(struct findings *findings, const struct result *result)
{
    const struct unlike_nodes unlike = find_unlike_nodes(result);
    find_idle_gpus(findings, result);
    if (unlike.idlest)
        add_idle_nodes(findings, result, &unlike);
    if (unlike.hottest)
        add_hot_nodes(findings, &unlike);
}
