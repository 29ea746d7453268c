#include "agent/attribution/sites.h"

#include <stdlib.h>
#include <string.h>

/* What one thread that ran from the start of the slice would have been given, at each bin's edge. */
struct thread_share {
    double seconds[SLICE_BINS + 2], joules[COMPONENT_COUNT][SLICE_BINS + 2];
};

struct sample_period {
    int64_t from, until; /* since the slice began */
};

/* A sample stands for the time around it. Shifting all by the same amount leaves no gap between a thread's samples. */
static int64_t end_of(const struct code_sample *sample)
{
    return sample->time + SAMPLE_PERIOD / 2;
}

/* Sets `period` to the sample's time within the slice. False if it has none there. */
static bool clip_to_slice(const struct slice_energy *slice, const struct code_sample *sample,
                          struct sample_period *period)
{
    *period = (struct sample_period){max_i64(end_of(sample) - sample->cpu_time, slice->from) - slice->from,
                                     min_i64(end_of(sample), slice->until) - slice->from};
    return period->from < period->until;
}

/* How much a value rises during the period. `edges` has the value at each bin's edge. */
static double rise_during(const double *edges, struct sample_period period)
{
    const double *from = edges + period.from / BIN_LENGTH, *until = edges + period.until / BIN_LENGTH;
    return until[0] - from[0] +
           ((until[1] - until[0]) * (double)(period.until % BIN_LENGTH) -
            (from[1] - from[0]) * (double)(period.from % BIN_LENGTH)) /
               BIN_LENGTH;
}

static void find_thread_share(struct thread_share *per_thread, const double *changes, const struct slice_energy *slice)
{
    double running = 0;
    *per_thread = (struct thread_share){0};
    for (size_t bin = 0; bin < SLICE_BINS; bin++) {
        running += changes[bin];
        const double share = 1 / fmax(1, running);
        per_thread->seconds[bin + 1] = per_thread->seconds[bin] + share * to_seconds(BIN_LENGTH);
        for (int component = 0; component < COMPONENT_COUNT; component++)
            per_thread->joules[component][bin + 1] =
                per_thread->joules[component][bin] +
                share * (slice->joules[component][bin + 1] - slice->joules[component][bin]);
    }
}

static uint32_t *slot_of(struct sites *sites, uint64_t key)
{
    for (uint64_t i = key >> 40;; i++) {
        uint32_t *slot = &sites->slots[i % COUNT_OF(sites->slots)];
        if (*slot == 0 || sites->rows[*slot - 1].key == key)
            return slot;
    }
}

static uint64_t site_key(uint64_t module_key, int64_t offset)
{
    return module_key + (uint64_t)offset * UINT64_C(0x9E3779B97F4A7C15);
}

static struct site_row *site_of(struct sites *sites, uint64_t module_key, int64_t offset)
{
    if (sites->count >= MAX_ADDRESSES && *slot_of(sites, site_key(module_key, offset)) == 0)
        offset = OFFSET_UNKNOWN;
    const uint64_t key = site_key(module_key, offset);
    uint32_t *slot = slot_of(sites, key);
    if (*slot == 0) {
        sites->rows[sites->count++] = (struct site_row){
            .key = key, .module_key = module_key, .offset = offset, .use.energy_j = {NAN, NAN, NAN, NAN}};
        *slot = (uint32_t)sites->count;
    }
    return &sites->rows[*slot - 1];
}

static struct code_use use_of(const struct code_sample *sample, struct sample_period period,
                              const struct thread_share *per_thread)
{
    const int64_t length = period.until - period.from;
    struct code_use use = {.time_s = rise_during(per_thread->seconds, period),
                           .cpu_time_s = to_seconds(length),
                           .instructions = sample->instructions * (double)length / sample->cpu_time};
    for (int component = 0; component < COMPONENT_COUNT; component++)
        use.energy_j[component] = rise_during(per_thread->joules[component], period);
    return use;
}

void sites_attribute(struct sites *sites, struct samples *samples, const struct slice_energy *slice,
                     struct sample_stretches *stretches)
{
    const uint64_t head = samples->head;
    const uint64_t first = head - sites->next_sample > SAMPLE_RING ? head - SAMPLE_RING : sites->next_sample;
    struct code_sample sample;
    struct sample_period period;
    double changes[SLICE_BINS + 2] = {0};
    for (uint64_t i = first; i < head; i++) {
        if (samples_get(samples, i, &sample) && clip_to_slice(slice, &sample, &period)) {
            occupancy_add_change(changes, period.from, 1);
            occupancy_add_change(changes, period.until, -1);
        }
    }
    struct thread_share per_thread;
    find_thread_share(&per_thread, changes, slice);
    bool all_done = true;
    for (uint64_t i = first; i < head; i++) {
        if (!samples_get(samples, i, &sample))
            continue;
        all_done &= end_of(&sample) <= slice->until;
        sites->next_sample = all_done ? i + 1 : sites->next_sample;
        if (clip_to_slice(slice, &sample, &period)) {
            const struct code_use use = use_of(&sample, period, &per_thread);
            struct site_row *site = site_of(sites, samples->modules[sample.module].key, sample.offset);
            code_use_add(&site->use, &use);
            call_path_uses_add(&sites->call_paths, sample.call_path, &use);
            if (!stretches)
                continue;
            site_stretches_add(&stretches->by_site, i, (uint32_t)(site - sites->rows) + 1, period.from, period.until);
            site_stretches_add(&stretches->by_call_path, i, sample.call_path, period.from, period.until);
        }
    }
}

void sites_list(const struct sites *sites, const struct samples *samples, struct table_sums *sums)
{
    struct site_row *sorted = calloc(sites->count + 1, sizeof *sorted);
    if (sorted) {
        memcpy(sorted, sites->rows, sites->count * sizeof *sorted);
        qsort(sorted, sites->count, sizeof *sorted, row_compare_keys);
        row_sums_add_sorted(&sums->sites, sorted, sites->count);
    }
    free(sorted);
    call_path_uses_list(&sites->call_paths, &samples->call_paths, sums);
}
