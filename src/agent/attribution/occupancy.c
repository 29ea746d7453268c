#include "agent/attribution/occupancy.h"

#include <math.h>
#include <string.h>

#define NO_SHARE 1e-7

static double *row_for(struct occupancy *occupancy, unsigned label)
{
    if (occupancy->row_of[label] == 0 && occupancy->active < MAX_ACTIVE_LABELS) {
        occupancy->labels[occupancy->active++] = (uint16_t)label;
        occupancy->row_of[label] = (uint16_t)occupancy->active;
    }
    return occupancy->row_of[label] ? occupancy->changes[occupancy->row_of[label] - 1] : NULL;
}

bool occupancy_add(struct occupancy *occupancy, unsigned label, int64_t from, int64_t until, double share)
{
    double *changes = label != 0 ? row_for(occupancy, label) : NULL;
    if (changes) {
        occupancy_add_change(changes, from, share);
        occupancy_add_change(changes, until, -share);
    }
    return changes != NULL;
}

/* Turns every row's changes into shares, in place, and adds up each bin's shares in `sums`. */
static void sum_up(struct occupancy *occupancy, double *sums)
{
    memset(sums, 0, SLICE_BINS * sizeof *sums);
    for (size_t row = 0; row < occupancy->active; row++) {
        double share = 0, *bins = occupancy->changes[row];
        for (size_t bin = 0; bin < SLICE_BINS; bin++) {
            share += bins[bin];
            bins[bin] = share;
            sums[bin] += share;
        }
    }
}

static void clear(struct occupancy *occupancy)
{
    for (size_t row = 0; row < occupancy->active; row++)
        occupancy->row_of[occupancy->labels[row]] = 0;
    memset(occupancy->changes, 0, occupancy->active * sizeof occupancy->changes[0]);
    occupancy->active = 0;
}

void occupancy_fold(struct occupancy *node, struct occupancy *threads, double share)
{
    double inside[SLICE_BINS];
    sum_up(threads, inside);
    for (size_t row = 0; row < threads->active; row++) {
        double *changes = row_for(node, threads->labels[row]);
        for (size_t bin = 0; changes && bin < SLICE_BINS; bin++) {
            const double folded_share = share * threads->changes[row][bin] / (inside[bin] > 1 ? inside[bin] : 1);
            changes[bin] += folded_share;
            changes[bin + 1] -= folded_share;
        }
    }
    clear(threads);
}

static void drain_row(const double *shares, size_t bins, uint16_t label, void (*take)(const struct stretch *, void *),
                      void *context)
{
    for (size_t first = 0, end; first < bins; first = end) {
        for (end = first + 1; end < bins && fabs(shares[end] - shares[first]) < NO_SHARE;)
            end++;
        if (shares[first] > NO_SHARE)
            take(&(struct stretch){.first = (uint16_t)first,
                                   .bins = (uint16_t)(end - first),
                                   .label = label,
                                   .share = (float)shares[first]},
                 context);
    }
}

void occupancy_drain(struct occupancy *occupancy, size_t bins,
                     void (*take)(const struct stretch *stretch, void *context), void *context)
{
    double rest[SLICE_BINS];
    sum_up(occupancy, rest);
    for (size_t row = 0; row < occupancy->active; row++)
        drain_row(occupancy->changes[row], bins, occupancy->labels[row], take, context);
    for (size_t bin = 0; bin < bins; bin++)
        rest[bin] = 1 - rest[bin];
    drain_row(rest, bins, 0, take, context);
    clear(occupancy);
}
