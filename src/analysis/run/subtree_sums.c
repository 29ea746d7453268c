#include "analysis/run/subtree_sums.h"

#include "common/base/clock.h"
#include "common/tables/bins.h"

#include <stdlib.h>

/* Of more stretches than this, only some are used. */
enum { MOST_STRETCHES = 1 << 17 };

#define BIN_S to_seconds(BIN_LENGTH)

static int by_host_and_time(const void *a, const void *b)
{
    const struct share_change *first = a, *second = b;
    if (first->host != second->host)
        return first->host < second->host ? -1 : 1;
    return (first->bin > second->bin) - (first->bin < second->bin);
}

static bool is_usable(const struct fit_stretch_row *row)
{
    return row->subject == SUBJECT_CALL_PATHS && row->start_s >= 0 && row->length_s > 0 &&
           row->start_s + row->length_s < 1e9 && row->share > 0;
}

/* Takes or leaves a slice at a time, so that no stretch is cut. */
static bool is_taken(const struct fit_stretch_row *row, uint64_t stride)
{
    const uint64_t slice = (uint64_t)llround(row->start_s / BIN_S) / SLICE_BINS;
    return is_usable(row) && (slice * UINT64_C(0x9E3779B97F4A7C15) >> 40) % stride == 0;
}

static bool list_changes(struct subtree_sums *sums)
{
    const struct fit_stretch_row *const first = sums->input->stretches, *const end = first + sums->input->stretch_count;
    size_t usable = 0, taken = 0;
    for (const struct fit_stretch_row *row = first; row < end; row++)
        usable += is_usable(row);
    const uint64_t stride = usable / MOST_STRETCHES + 1;
    for (const struct fit_stretch_row *row = first; row < end; row++)
        taken += is_taken(row, stride);
    sums->changes = calloc(2 * taken + 1, sizeof *sums->changes);
    if (!sums->changes)
        return false;
    for (const struct fit_stretch_row *row = first; row < end; row++)
        for (int is_end = 0; is_end < 2 && is_taken(row, stride); is_end++)
            sums->changes[sums->change_count++] =
                (struct share_change){.bin = llround((row->start_s + (is_end ? row->length_s : 0)) / BIN_S),
                                      .host = row->node,
                                      .node = row->label,
                                      .change = is_end ? -row->share : row->share};
    qsort(sums->changes, sums->change_count, sizeof *sums->changes, by_host_and_time);
    return true;
}

bool subtree_sums_init(struct subtree_sums *sums, const struct call_tree *tree, const struct fit_input *input,
                       const struct fit_notes *notes)
{
    *sums = (struct subtree_sums){.tree = tree, .input = input, .whole = NO_ESTIMATE, .tick_s = notes->tick_s};
    for (const struct call_node *node = tree->nodes; node < tree->nodes + tree->count; node++) {
        estimate_add(&sums->whole, &node->estimate);
        for (int component = 0; component < COMPONENT_COUNT; component++)
            sums->whole_direct_j[component] =
                add_measured(sums->whole_direct_j[component], node->use.energy_j[component]);
    }
    return list_changes(sums);
}

void subtree_sums_free(struct subtree_sums *sums)
{
    free(sums->changes);
}

/* The mean time for which the nodes run without a break, or 0 if the stretches never show them. */
static double mean_visit_s(const struct subtree_sums *sums, const bool *is_inside)
{
    /* One visit more than was seen, because the windows may have missed the only one's ends. */
    double edges = 2, bins = 0;
    for (size_t first = 0, end; first < sums->change_count; first = end) {
        double inside = 0, all = 0;
        for (end = first; end < sums->change_count && by_host_and_time(&sums->changes[first], &sums->changes[end]) == 0;
             end++) {
            all += sums->changes[end].change;
            inside += is_inside[sums->changes[end].node] ? sums->changes[end].change : 0;
        }
        bins -= inside * (double)sums->changes[first].bin;
        /* The shares always add up to 1, so their sum changes only where a window begins or ends. */
        edges += fabs(all) < 0.5 ? fabs(inside) : 0;
    }
    return fmax(0, 2 * bins * BIN_S / edges);
}

struct estimate subtree_sums_get(const struct subtree_sums *sums, const bool *is_inside)
{
    struct estimate sum = NO_ESTIMATE;
    struct sampled_visits visits = {.whole_j = sums->whole_direct_j, .tick_s = sums->tick_s};
    for (size_t i = 0; i < sums->tree->count; i++) {
        if (!is_inside[i])
            continue;
        const struct call_node *node = &sums->tree->nodes[i];
        estimate_add(&sum, &node->estimate);
        for (int component = 0; component < COMPONENT_COUNT; component++)
            visits.direct_j[component] = add_measured(visits.direct_j[component], node->use.energy_j[component]);
    }
    estimate_narrow(&sum, &sums->whole, estimate_edge_share(sums->input));
    visits.length_s = mean_visit_s(sums, is_inside);
    estimate_narrow_by_visits(&sum, sums->input, &visits);
    return sum;
}
