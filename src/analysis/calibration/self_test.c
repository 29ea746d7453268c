#include "analysis/calibration/self_test.h"

#include "analysis/fit/estimate.h"

#include <stdlib.h>

/* A job's windows are about this long. */
#define WINDOW_S 2.147

/* The long blocks have errors too, and a processor does not draw quite the same power in short blocks. So the fit's
 * interval may miss by this share of the difference between busy and idle. */
#define TOLERATED_SHARE 0.1

/* A fitted power counts as recovered if it is off by less than this share of that difference. */
#define RECOVERED_SHARE 0.25

/* The mean power of the meter's intervals that lie well inside the block from ends_s[0] to ends_s[1]. NaN if there are
 * none. */
static double long_watts(const struct meter_intervals *intervals, const struct sensor_row *sensor, const double *ends_s)
{
    const double margin_s = 0.02 + 3 * sensor->delay_error_s + sensor->tick_s / 2;
    double joules = 0, seconds = 0;
    for (const struct meter_interval *each = intervals->list; each < intervals->list + intervals->count; each++) {
        if (each->start_s - sensor->delay_s > ends_s[0] + margin_s &&
            each->end_s - sensor->delay_s < ends_s[1] - margin_s) {
            joules += each->joules;
            seconds += each->end_s - each->start_s;
        }
    }
    return seconds > 0 ? joules / seconds : NAN;
}

/* Interpolates between updates, as for a mark's energy. There must be at least two updates. */
static double joules_at(const struct fit_update_row *updates, size_t count, double time_s)
{
    const struct fit_update_row *after = updates + 1;
    while (after + 1 < updates + count && after->time_s < time_s)
        after++;
    const double share = (time_s - after[-1].time_s) / (after->time_s - after[-1].time_s);
    return after[-1].energy_j + (after->energy_j - after[-1].energy_j) * fmin(1, fmax(0, share));
}

/* Fits the short blocks as a run of their own, with a mark at each switch. `input` has room for that run's rows.
 * Returns false if the fit found a delay that suits the blocks far better than the sensor's. */
static bool fit_short_blocks(const struct load_plan *plan, const struct fit_update_row *updates, size_t count,
                             struct fit_input *input, struct block_power *blocks)
{
    const double start_s = plan->switch_s[plan->first_short];
    double direct_j[BLOCK_KINDS][COMPONENT_COUNT] = {{0}}, seconds[BLOCK_KINDS] = {0};
    input->time_s = load_plan_seconds(plan) - start_s;
    for (size_t i = plan->first_short; i + 1 < plan->count; i++) {
        const double from_s = plan->switch_s[i], until_s = plan->switch_s[i + 1];
        input->stretches[input->stretch_count++] = (struct fit_stretch_row){.start_s = from_s - start_s,
                                                                            .length_s = (float)(until_s - from_s),
                                                                            .share = 1,
                                                                            .label = (int32_t)(i % BLOCK_KINDS),
                                                                            .subject = SUBJECT_SUBSTEPS,
                                                                            .kind = KIND_MARK};
        direct_j[i % BLOCK_KINDS][COMPONENT_TOTAL] +=
            joules_at(updates, count, until_s) - joules_at(updates, count, from_s);
        seconds[i % BLOCK_KINDS] += until_s - from_s;
    }
    for (size_t i = 0; i < count; i++) {
        const double time_s = updates[i].time_s - start_s;
        if (time_s > 0 && time_s < input->time_s)
            input->updates[input->update_count++] =
                (struct fit_update_row){.window = (int32_t)(time_s / WINDOW_S),
                                        .subject = SUBJECT_SUBSTEPS,
                                        .flags = updates[i].flags,
                                        .weight = 1,
                                        .time_s = time_s,
                                        .meter_time_s = updates[i].meter_time_s - start_s,
                                        .energy_j = updates[i].energy_j};
    }
    struct estimate estimates[BLOCK_KINDS] = {0};
    struct estimand estimands[BLOCK_KINDS];
    for (int kind = 0; kind < BLOCK_KINDS; kind++)
        estimands[kind] = (struct estimand){.kind = KIND_MARK,
                                            .label = kind,
                                            .direct_j = direct_j[kind],
                                            .length_s = seconds[kind] * BLOCK_KINDS / (double)input->stretch_count,
                                            .estimate = &estimates[kind]};
    const struct fit_notes notes = estimate_energies(input, SUBJECT_SUBSTEPS, estimands, BLOCK_KINDS);
    for (int kind = 0; kind < BLOCK_KINDS; kind++) {
        blocks[kind].direct_w = direct_j[kind][COMPONENT_TOTAL] / seconds[kind];
        blocks[kind].fitted_w = estimates[kind].energy_j[COMPONENT_TOTAL] / seconds[kind];
        blocks[kind].low_w = estimates[kind].low_j[COMPONENT_TOTAL] / seconds[kind];
        blocks[kind].high_w = estimates[kind].high_j[COMPONENT_TOTAL] / seconds[kind];
    }
    return notes.delay != FIT_DELAY_DOUBTED;
}

/* A wide interval holds anything. So the test passes only if the fitted powers are near the true ones, and the busy and
 * idle intervals don't overlap. */
static enum self_test_verdict judge(const struct block_power *blocks)
{
    const struct block_power *busy = &blocks[BLOCK_BUSY], *idle = &blocks[BLOCK_IDLE];
    const double difference_w = fabs(busy->long_w - idle->long_w), tolerance_w = TOLERATED_SHARE * difference_w;
    bool is_recovered = busy->low_w > idle->high_w;
    for (const struct block_power *block = blocks; block < blocks + BLOCK_KINDS; block++) {
        if (block->long_w < block->low_w - tolerance_w || block->long_w > block->high_w + tolerance_w)
            return SELF_TEST_FAILED;
        is_recovered &= fabs(block->fitted_w - block->long_w) < RECOVERED_SHARE * difference_w;
    }
    return is_recovered ? SELF_TEST_PASSED : SELF_TEST_INCONCLUSIVE;
}

struct self_test self_test_run(const struct load_plan *plan, const struct sensor_row *sensor,
                               const struct fit_update_row *updates, size_t count)
{
    const struct block_power unknown = {.long_w = NAN, .direct_w = NAN, .fitted_w = NAN, .low_w = NAN, .high_w = NAN};
    struct self_test test = {.blocks = {unknown, unknown}};
    struct sensor_row only_sensor = *sensor;
    only_sensor.node = 0;
    only_sensor.counted = 1;
    only_sensor.in_part = 0;
    struct meter_intervals intervals;
    struct fit_input input = {.updates = calloc(count + 1, sizeof *input.updates),
                              .stretches = calloc(plan->count, sizeof *input.stretches),
                              .sensors = &only_sensor,
                              .sensor_count = 1,
                              .nodes = 1};
    if (meter_intervals_create(&intervals, updates, count, sensor->tick_s) && input.updates && input.stretches &&
        count >= 2) {
        for (size_t kind = 0; kind < BLOCK_KINDS; kind++)
            test.blocks[kind].long_w = long_watts(&intervals, sensor, &plan->switch_s[plan->first_long + kind]);
        test.verdict =
            fit_short_blocks(plan, updates, count, &input, test.blocks) ? judge(test.blocks) : SELF_TEST_FAILED;
    }
    free(intervals.list);
    free(input.updates);
    free(input.stretches);
    return test;
}
