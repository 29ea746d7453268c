#include "analysis/run/steps.h"

#include "analysis/run/substeps.h"
#include "analysis/statistics.h"

#include <stdlib.h>

enum { FEWEST_STEPS = 8, SAMPLE_SIZE = 4001 };

/* Spikes are regular if this share of them fall on the period, and this share of the steps on the period are spikes. */
#define REGULAR_SHARE 0.8

static struct step *step_of(struct steps *steps, int64_t label)
{
    if (steps->count > 0 && steps->list[steps->count - 1].label == label)
        return &steps->list[steps->count - 1];
    if (steps->count == steps->capacity) {
        const size_t capacity = steps->capacity ? 4 * steps->capacity : 1024;
        struct step *list = capacity <= MAX_STEPS ? realloc(steps->list, capacity * sizeof *list) : NULL;
        steps->is_cut = !list;
        if (!list)
            return NULL;
        steps->list = list;
        steps->capacity = capacity;
    }
    steps->is_unordered |= steps->count > 0 && label < steps->list[steps->count - 1].label;
    steps->list[steps->count] = (struct step){.label = label};
    return &steps->list[steps->count++];
}

void steps_add(struct steps *steps, const struct record *records, size_t count)
{
    for (const struct record *row = records; row < records + count && !steps->is_cut; row++) {
        if (row->kind == KIND_TIMED) {
            steps->last_flags |= row->measures.flags;
            continue;
        }
        const double joules = row->measures.energy_j[COMPONENT_TOTAL];
        struct step *step =
            row->kind == KIND_MARK || row->kind == KIND_BEFORE_BARRIER ? step_of(steps, row->step) : NULL;
        if (step) {
            const uint32_t flags = row->measures.flags | steps->last_flags;
            step->joules += flags & MISPLACING_FLAGS ? NAN : (float)(joules - steps->last_j);
            step->seconds += flags & PM_MPI_FLAG_SUSPENDED ? NAN : (float)(row->time_s - steps->last_s);
        }
        steps->last_j = joules;
        steps->last_s = row->time_s;
        steps->last_flags = row->measures.flags;
    }
}

void steps_add_time(struct steps *steps, int64_t label, double seconds, size_t most)
{
    steps->is_cut |= steps->count == most;
    struct step *step = steps->is_cut ? NULL : step_of(steps, label);
    if (step)
        step->seconds += (float)seconds;
}

void steps_free(struct steps *steps)
{
    free(steps->list);
}

static inline double cost_of(const struct step *step, bool by_time)
{
    return by_time ? step->seconds : step->joules;
}

/* The sample's stride is the golden ratio, so that it locks onto no period in the steps. */
double steps_median(const struct steps *steps, bool by_time)
{
    double values[SAMPLE_SIZE];
    size_t count = 0;
    for (size_t i = 0; i < min_size(steps->count, SAMPLE_SIZE); i++) {
        const size_t index =
            steps->count <= SAMPLE_SIZE ? i : (size_t)(fmod((double)i * 0.6180339887498949, 1) * (double)steps->count);
        values[count] = cost_of(&steps->list[index], by_time);
        count += isnan(values[count]) ? 0 : 1;
    }
    return median_of(values, count);
}

/* A meter smears a spike over its neighbours, so consecutive high steps are one spike, at the highest of them. */
static const struct step *next_spike(const struct step **at, const struct step *end, bool by_time, double threshold)
{
    while (*at < end && !(cost_of(*at, by_time) > threshold))
        ++*at;
    if (*at >= end)
        return NULL;
    const struct step *peak = *at;
    for (; *at < end && cost_of(*at, by_time) > threshold; ++*at)
        peak = cost_of(*at, by_time) > cost_of(peak, by_time) ? *at : peak;
    return peak;
}

static void find_period(struct spikes *spikes, const int64_t *labels, size_t count)
{
    double gaps[SAMPLE_SIZE];
    for (size_t i = 1; i < count; i++)
        gaps[i - 1] = (double)labels[i] - (double)labels[i - 1];
    const double gap = count >= 3 ? median_of(gaps, count - 1 - count % 2) : 0;
    if (count < 3 || gap < 2 || gap > 1e15)
        return;
    const int64_t period = (int64_t)gap, middle = labels[count / 2];
    int64_t first = middle, last = middle;
    double regular = 0;
    for (size_t i = 0; i < count; i++) {
        if (fmod((double)labels[i] - (double)middle, gap) == 0) {
            regular++;
            first = min_i64(first, labels[i]);
            last = max_i64(last, labels[i]);
        }
    }
    /* One spike may be off the period, since the first step often holds the program's start. */
    if (regular >= 3 && regular >= REGULAR_SHARE * (double)(count - 1) &&
        regular >= REGULAR_SHARE * (((double)last - (double)first) / gap + 1)) {
        spikes->period = period;
        spikes->first_label = first;
    }
}

static struct spikes find_level(const struct steps *steps, bool by_time, double median, double threshold)
{
    struct spikes spikes = {0};
    int64_t labels[SAMPLE_SIZE] = {0};
    double ratios[SAMPLE_SIZE];
    const struct step *at = steps->list, *end = at + steps->count;
    for (const struct step *spike; (spike = next_spike(&at, end, by_time, threshold * median)); spikes.count++) {
        const double ratio = cost_of(spike, by_time) / median;
        if (spikes.count < SAMPLE_SIZE) {
            labels[spikes.count] = spike->label;
            ratios[spikes.count] = ratio;
        }
        if (ratio > spikes.largest) {
            spikes.largest = ratio;
            spikes.largest_label = spike->label;
        }
        spikes.excess += (ratio - 1) * median;
    }
    spikes.typical = median_of(ratios, min_size(spikes.count, SAMPLE_SIZE));
    if (!steps->is_unordered)
        find_period(&spikes, labels, min_size(spikes.count, SAMPLE_SIZE));
    return spikes;
}

size_t steps_find_spikes(const struct steps *steps, bool by_time, struct spikes levels[SPIKE_LEVELS])
{
    const double median = steps->count >= FEWEST_STEPS ? steps_median(steps, by_time) : NAN;
    size_t count = 0;
    for (double threshold = STANDS_OUT_FROM; median > 0 && count < SPIKE_LEVELS; count++) {
        if (count > 0 && levels[count - 1].largest <= threshold)
            break;
        levels[count] = find_level(steps, by_time, median, threshold);
        if (levels[count].count == 0)
            break;
        threshold = 2 * levels[count].typical;
    }
    return count;
}

/* Many heights are tried, and at one of them three spikes could be evenly spaced by chance. */
enum { FEWEST_RECURRENCES = 4, MOST_HEIGHTS = 24 };

/* A lower height must add this much excess, or it has only added stray spikes. */
#define LEAST_GAIN 1.1

struct spikes steps_find_recurring(const struct steps *steps)
{
    struct spikes best = {0};
    double longest_s = 0;
    if (steps->count < FEWEST_STEPS)
        return best;
    for (size_t i = 0; i < steps->count; i++)
        longest_s = fmax(longest_s, steps->list[i].seconds);
    const double median_s = fmax(steps_median(steps, true), SHORTEST_MEDIAN_S);
    for (int halvings = 1; halvings <= MOST_HEIGHTS; halvings++) {
        const double threshold = fmax(STANDS_OUT_FROM, ldexp(longest_s, -halvings) / median_s);
        const struct spikes spikes = find_level(steps, true, median_s, threshold);
        if (spikes.period && spikes.count >= FEWEST_RECURRENCES && spikes.excess > LEAST_GAIN * best.excess)
            best = spikes;
        if (threshold == STANDS_OUT_FROM)
            break;
    }
    return best;
}
