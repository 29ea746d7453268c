#include "analysis/fit/visits.h"

#include "common/base/common.h"

#include <stdlib.h>

/* A stretch's length is a float, so its end misses the next one's start by up to this. */
#define SAME_TIME_S 2e-6

/* The agent counts in bins of 262 us, which spreads one edge over two changes of the share. */
#define ONE_EDGE_S 6e-4

#define LEAST_SHARE 1e-5

/* A rise or fall in the label's share of the node. */
struct change {
    double time_s, share;
};

bool label_visits_add(struct label_visits *visits, double start_s, double length_s, double share)
{
    const struct change changes[] = {{start_s, share}, {start_s + length_s, -share}};
    return buffer_append(&visits->changes, changes, sizeof changes);
}

static int by_time(const void *a, const void *b)
{
    return compare_descending(((const struct change *)b)->time_s, ((const struct change *)a)->time_s);
}

/* Merges simultaneous changes, and returns how many are left. A change that is too small to keep is added to the next,
 * so that the share does not drift. */
static size_t merge_simultaneous(struct change *changes, size_t count)
{
    size_t kept = 0;
    double share = 0;
    for (size_t i = 0; i < count; i++) {
        share += changes[i].share;
        if ((i + 1 < count && changes[i + 1].time_s - changes[i].time_s < SAME_TIME_S) || fabs(share) < LEAST_SHARE)
            continue;
        changes[kept++] = (struct change){changes[i].time_s, share};
        share = 0;
    }
    return kept;
}

/* Merges close changes of one sign, at the time that keeps the label's seconds the same. Returns how many are left. */
static size_t join_edges(struct change *changes, size_t count)
{
    size_t kept = 0;
    for (size_t first = 0, end; first < count; first = end) {
        const struct change start = changes[first];
        double share = 0, moment = 0;
        for (end = first;
             end < count && changes[end].time_s - start.time_s < ONE_EDGE_S && changes[end].share * start.share > 0;
             end++) {
            share += changes[end].share;
            moment += changes[end].share * (changes[end].time_s - start.time_s);
        }
        changes[kept++] = (struct change){start.time_s + moment / share, share};
    }
    return kept;
}

/* Makes visits by matching each fall in the share with the earliest rises that are still unmatched. */
static void pair_changes(struct label_visits *visits, struct change *changes, size_t count)
{
    struct change *rise = changes;
    for (struct change *fall = changes; fall < changes + count; fall++) {
        while (fall->share < 0 && rise < fall) {
            const double weight = fmin(rise->share, -fall->share);
            if (weight > LEAST_SHARE)
                visits->list[visits->count++] =
                    (struct label_visit){.start_s = rise->time_s, .end_s = fall->time_s, .weight = weight};
            if (weight > 0) {
                rise->share -= weight;
                fall->share += weight;
            }
            rise += rise->share <= 0;
        }
    }
}

bool label_visits_complete(struct label_visits *visits)
{
    struct change *changes = (struct change *)visits->changes.bytes;
    size_t count = visits->changes.size / sizeof *changes;
    if (count > 0)
        qsort(changes, count, sizeof *changes, by_time);
    count = join_edges(changes, merge_simultaneous(changes, count));
    visits->list = calloc(count + 1, sizeof *visits->list);
    if (visits->list && count > 0)
        pair_changes(visits, changes, count);
    buffer_free(&visits->changes);
    return visits->list != NULL;
}

void label_visits_destroy(struct label_visits *visits)
{
    buffer_free(&visits->changes);
    free(visits->list);
    *visits = (struct label_visits){0};
}

double label_visits_seconds(const struct label_visits *visits, double from_s, double until_s, size_t *hint)
{
    double seconds = 0;
    for (const struct label_visit *visit = label_visits_after(visits, from_s, hint);
         visit < visits->list + visits->count && visit->start_s < until_s; visit++)
        seconds += visit->weight * (fmin(until_s, visit->end_s) - fmax(from_s, visit->start_s));
    return seconds;
}
