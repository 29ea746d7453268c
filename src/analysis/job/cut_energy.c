#include "analysis/job/cut_energy.h"

#include <stdlib.h>

/* A timeline that ends this close to its node's end covers all of the node's time. The two ends are by clocks that
 * drift apart a little. */
#define SHORTEST_REST_S 1e-3

/* What the timeline has for one component of one node. */
struct timeline_sum {
    double all_j, cut_j;
    double end_s; /* since the node's start; 0 if there are no rows */
};

struct cut_node {
    const struct cut *cuts;
    size_t cut_count;
    struct timeline_sum sums[COMPONENT_COUNT];
};

struct scan {
    const struct job_step_file *file;
    struct cut_node *nodes;
};

static int by_node_and_time(const void *a, const void *b)
{
    const struct cut *first = a, *second = b;
    if (first->node != second->node)
        return first->node > second->node ? 1 : -1;
    return compare_descending(second->from_s, first->from_s);
}

/* How many of the seconds between two times lie in the node's cuts. */
static double seconds_cut(const struct cut_node *node, double from_s, double to_s)
{
    size_t low = 0, high = node->cut_count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (node->cuts[middle].to_s <= from_s)
            low = middle + 1;
        else
            high = middle;
    }
    double seconds = 0;
    for (size_t i = low; i < node->cut_count && node->cuts[i].from_s < to_s; i++)
        seconds += fmin(to_s, node->cuts[i].to_s) - fmax(from_s, node->cuts[i].from_s);
    return seconds;
}

static void add_row(struct timeline_sum *sum, double joules, double cut_share, double end_s)
{
    sum->all_j = add_measured(sum->all_j, joules);
    sum->cut_j = add_measured(sum->cut_j, joules * cut_share);
    sum->end_s = fmax(sum->end_s, end_s);
}

static bool take_timeline(const void *rows, size_t count, void *context)
{
    const struct scan *scan = context;
    const struct job_step_file *file = scan->file;
    for (const struct timeline_row *row = rows; row < (const struct timeline_row *)rows + count; row++) {
        if ((size_t)row->node >= file->node_count || (size_t)row->sensor >= file->sensor_count ||
            scan->nodes[row->node].cut_count == 0 || !(row->end_s > row->start_s))
            continue;
        struct cut_node *node = &scan->nodes[row->node];
        const struct sensor_row *sensor = &file->sensors[row->sensor];
        const double from_s = row->start_s - file->nodes[row->node].start_s,
                     to_s = row->end_s - file->nodes[row->node].start_s,
                     cut_share = seconds_cut(node, from_s, to_s) / (to_s - from_s);
        const enum component component = sensor->in_part ? component_of_domain(sensor->domain) : COMPONENT_TOTAL;
        if (sensor->counted)
            add_row(&node->sums[COMPONENT_TOTAL], row->energy_j, cut_share, to_s);
        if (component != COMPONENT_TOTAL)
            add_row(&node->sums[component], row->energy_j, cut_share, to_s);
    }
    return true;
}

/* The energy in the cuts past the end of the timeline, where the rest of the node's energy is spread evenly. */
static double pro_rata_joules(const struct cut_node *node, const struct job_step_node *whole, int component)
{
    const struct timeline_sum *sum = &node->sums[component];
    const double length_s = whole->measured_end_s - whole->start_s;
    if (sum->end_s > 0 && length_s - sum->end_s < SHORTEST_REST_S)
        return 0;
    return fmax(0, whole->energy_j[component] - sum->all_j) * seconds_cut(node, sum->end_s, length_s) /
           (length_s - sum->end_s);
}

static void add_node(struct cut_energy *energy, const struct cut_node *node, const struct job_step_node *whole)
{
    const bool is_whole = node->cuts[0].is_whole;
    double total_share = 0;
    for (int component = 0; component < COMPONENT_COUNT; component++) {
        const double all_j = whole->energy_j[component];
        if (!(all_j > 0))
            continue;
        double joules = node->sums[component].cut_j + pro_rata_joules(node, whole, component);
        if (component == COMPONENT_TOTAL)
            total_share = joules / all_j;
        else if (node->sums[component].end_s == 0)
            joules = total_share * all_j;
        energy->energy_j[component] += is_whole ? all_j : fmin(joules, all_j);
    }
    if (!is_whole)
        energy->pro_rata_j = add_measured(energy->pro_rata_j, pro_rata_joules(node, whole, COMPONENT_TOTAL));
}

bool cut_energy_find(struct cut_energy *energy, const struct job_step_file *file, struct cut *cuts, size_t count)
{
    *energy = (struct cut_energy){0};
    struct scan scan = {.file = file, .nodes = calloc(file->node_count + 1, sizeof *scan.nodes)};
    if (!scan.nodes)
        return false;
    qsort(cuts, count, sizeof *cuts, by_node_and_time);
    bool needs_timeline = false;
    for (const struct cut *cut = cuts; cut < cuts + count && cut->node < file->node_count; cut++) {
        if (scan.nodes[cut->node].cut_count++ == 0)
            scan.nodes[cut->node].cuts = cut;
        needs_timeline |= !cut->is_whole;
    }
    /* A kill can leave the table longer than what can be read of it. */
    const bool good = !needs_timeline || result_reader_scan(file->reader, &timeline_table, take_timeline, &scan) ||
                      !file->attributes->complete;
    for (size_t i = 0; i < file->node_count; i++)
        if (scan.nodes[i].cut_count > 0)
            add_node(energy, &scan.nodes[i], &file->nodes[i]);
    free(scan.nodes);
    return good;
}
