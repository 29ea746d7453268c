/* The phase fit on simulated runs: a loop of phases, a 10 Hz meter of whole joules, and the real dating of its values.
 */
#include "unit.h"

#include "agent/meter/tracker.h"
#include "analysis/estimate.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_PHASES = 5, MOST_NODES = 3, MOST_STRETCHES = 600000, MOST_UPDATES = 20000 };

#define START (1000 * SECOND)
#define WINDOW_S 2.147

struct shape {
    double seconds, jitter, delay_s;
    int phases, nodes;
    double length_ms[MOST_PHASES], watts[MOST_PHASES];
    int rare_every; /* steps between two of the last phase; 0: every step */
    double drift;   /* of the first phase's power over the run, as a share */
    double noise;   /* of each stretch's power, likewise */
    double clock_drift;
    bool ragged, unstamped;
};

struct outcome {
    double truth_j[MOST_PHASES], direct_j[MOST_PHASES][FIGURE_COUNT];
    struct estimate estimates[MOST_PHASES];
    double delay_s;
};

static struct fit_stretch_row stretches[MOST_STRETCHES];
static struct fit_update_row updates[MOST_UPDATES];
static double used_j[MOST_STRETCHES]; /* up to the end of each stretch */
static struct sensor_row sensors[MOST_NODES];
static struct evidence evidence;

/* Returns the end of the run. Nodes differ in the power of each phase. */
static double run_loop(const struct shape *shape, int node, struct outcome *outcome, double *marks)
{
    double time = 0, joules = 0, scales[MOST_PHASES];
    for (int phase = 0; phase < MOST_PHASES; phase++)
        scales[phase] = node == 0 ? 1 : random_between(0.7, 1.3);
    for (int step = 1; time < shape->seconds; step++) {
        for (int phase = 0; phase < shape->phases - (shape->rare_every && step % shape->rare_every); phase++) {
            const float length =
                (float)(shape->length_ms[phase] * 1e-3 * (1 + shape->jitter * sqrt(3) * random_between(-1, 1)));
            const double trend = phase == 0 ? 1 + shape->drift * (time / shape->seconds - 0.5) : 1;
            const double used =
                length * shape->watts[phase] * scales[phase] * trend * (1 + shape->noise * random_between(-1, 1));
            used_j[evidence.stretch_count] = joules += used;
            stretches[evidence.stretch_count++] =
                (struct fit_stretch_row){0, time, length, 1, node, phase, SUBJECT_SUBSTEPS, KIND_MARK};
            outcome->truth_j[phase] += used;
            marks[phase]++;
            time += length;
        }
    }
    return time;
}

/* Before and after the run, the node draws 300 W. */
static double true_joules(size_t first, size_t *at, double time)
{
    while (*at + 1 < evidence.stretch_count && stretches[*at + 1].start_s <= time)
        ++*at;
    const struct fit_stretch_row *stretch = &stretches[*at];
    const double before = *at > first ? used_j[*at - 1] : 0, into = time - stretch->start_s;
    if (into < 0 || into > stretch->length_s)
        return into < 0 ? 300 * into : used_j[*at] + 300 * (into - stretch->length_s);
    return before + (used_j[*at] - before) * into / stretch->length_s;
}

static void run_meter(const struct shape *shape, int node, size_t first, double end_s, struct outcome *outcome)
{
    const struct sensor cray = {.domain = DOMAIN_NODE, .joules_per_count = 1, .tick = 100 * MILLISECOND};
    const double period = shape->ragged ? 0.104 : 0.1, poll = shape->unstamped ? 0.037 : 0.093,
                 origin = random_between(0, 1);
    struct tracker tracker;
    struct reading reading = {.has_count = true, .value = NAN}, next = reading;
    size_t at = first;
    double sampled = -1 - random_between(0, period), appears = sampled;
    assert_true(tracker_create(&tracker, &cray));
    tracker.curve.last_mark = INT64_MAX / 2;
    for (int64_t now = -400 * MILLISECOND; to_seconds(now) < end_s + 0.7;) {
        while (appears <= to_seconds(now)) {
            reading = next;
            sampled += period * (shape->ragged && random_below(5) == 0 ? 2 : 1);
            next.count = (uint64_t)(1e6 + origin + true_joules(first, &at, sampled));
            next.stamp =
                shape->unstamped ? 0 : 7810213855886000 + (int64_t)(sampled * (1 + shape->clock_drift) * 1e6) * 1000;
            appears = sampled + shape->delay_s + (shape->ragged ? random_between(0, 0.06) : 0);
        }
        reading.time = START + now;
        tracker_feed(&tracker, &reading);
        now += (int64_t)((now < 0 ? 0.003 : poll + random_between(0, 2e-4)) * 1e9);
    }
    for (const struct point *point = tracker.curve.points; point < tracker.curve.points + tracker.curve.end; point++) {
        const double time = to_seconds(point->time - START);
        if (time > 0 && time < end_s)
            updates[evidence.update_count++] = (struct fit_update_row){
                node, node, (int32_t)(time / WINDOW_S),           SUBJECT_SUBSTEPS, point->flags,
                1,    time, time - to_seconds(point->correction), point->joules};
    }
    for (const struct fit_stretch_row *stretch = stretches + first; stretch < stretches + evidence.stretch_count;
         stretch++)
        outcome->direct_j[stretch->label][FIGURE_TOTAL] +=
            curve_joules_at(&tracker.curve, START + (int64_t)((stretch->start_s + stretch->length_s) * 1e9)) -
            curve_joules_at(&tracker.curve, START + (int64_t)(stretch->start_s * 1e9));
    tracker_destroy(&tracker);
}

static struct outcome simulate(const struct shape *shape)
{
    struct outcome outcome = {0};
    struct estimand estimands[MOST_PHASES];
    double marks[MOST_PHASES] = {0}, direct_j = 0, estimated_j = 0;
    evidence = (struct evidence){updates, stretches, sensors, 0, 0, (size_t)shape->nodes, shape->nodes, 0, 0};
    for (int node = 0; node < shape->nodes; node++) {
        const size_t first = evidence.stretch_count;
        sensors[node] = (struct sensor_row){.node = node, .counted = 1, .tick_s = 0.1};
        evidence.time_s = run_loop(shape, node, &outcome, marks);
        run_meter(shape, node, first, evidence.time_s, &outcome);
    }
    for (int phase = 0; phase < shape->phases; phase++)
        estimands[phase] = (struct estimand){KIND_MARK, phase, outcome.direct_j[phase], shape->length_ms[phase] * 1e-3,
                                             &outcome.estimates[phase]};
    outcome.delay_s = estimate_energies(&evidence, SUBJECT_SUBSTEPS, estimands, (size_t)shape->phases);
    for (int phase = 0; phase < shape->phases; phase++) {
        direct_j += outcome.direct_j[phase][FIGURE_TOTAL];
        estimated_j += outcome.estimates[phase].energy_j[FIGURE_TOTAL];
    }
    assert_near(estimated_j, direct_j, 1e-9 * direct_j);
    return outcome;
}

static double error_of(const struct outcome *outcome, int phase)
{
    return fabs(outcome->estimates[phase].energy_j[FIGURE_TOTAL] / outcome->truth_j[phase] - 1);
}

static int falling(const void *a, const void *b)
{
    return compare_falling(*(const double *)a, *(const double *)b);
}

/* The median over seeds of the worst phase's error. */
static double typical_error(const char *name, struct shape shape)
{
    double errors[21] = {0}, direct_errors[COUNT_OF(errors)] = {0};
    for (size_t seed = 0; seed < COUNT_OF(errors); seed++) {
        random_state = seed;
        const struct outcome outcome = simulate(&shape);
        for (int phase = 0; phase < shape.phases; phase++) {
            errors[seed] = fmax(errors[seed], error_of(&outcome, phase));
            direct_errors[seed] =
                fmax(direct_errors[seed], fabs(outcome.direct_j[phase][FIGURE_TOTAL] / outcome.truth_j[phase] - 1));
        }
    }
    qsort(errors, COUNT_OF(errors), sizeof *errors, falling);
    qsort(direct_errors, COUNT_OF(errors), sizeof *errors, falling);
    printf("%-44s %4.0f s: direct %5.1f%%, fit %5.2f%%\n", name, shape.seconds, 100 * direct_errors[10],
           100 * errors[10]);
    return errors[10];
}

static struct shape loop_of(double first_ms, double second_ms, double third_ms, double seconds)
{
    return (struct shape){seconds, 0.1, 0.03, 3, 1, {first_ms, second_ms, third_ms}, {520, 260, 400}, .ragged = false};
}

/* Hundreds of runs take minutes under a sanitizer, and find nothing that a dozen don't. */
static void skip_if_quick(void)
{
    if (getenv("QUICK_UNITS"))
        skip();
}

TEST(phases_shorter_than_the_tick)
{
    skip_if_quick();
    assert_true(typical_error("50, 12, 25 ms", loop_of(50, 12, 25, 30)) < 0.05);
    assert_true(typical_error("50, 12, 25 ms", loop_of(50, 12, 25, 300)) < 0.01);
    assert_true(typical_error("7, 3, 11 ms", loop_of(7, 3, 11, 300)) < 0.03);
}

TEST(awkward_meters_and_loops)
{
    skip_if_quick();
    struct shape shape = loop_of(50, 12, 25, 300);
    shape.ragged = true;
    shape.delay_s = 0.07;
    assert_true(typical_error("... ragged and 70 ms late", shape) < 0.01);
    shape.phases = 4;
    shape.rare_every = 400;
    shape.length_ms[3] = 150;
    shape.watts[3] = 180;
    assert_true(typical_error("... and a 150 ms phase every 400 steps", shape) < 0.02);
    shape.drift = 0.2;
    assert_true(typical_error("... and one power drifting by 20%", shape) < 0.03);
    shape = loop_of(7, 3, 11, 300);
    shape.clock_drift = 50e-6;
    assert_true(typical_error("7, 3, 11 ms, the meter's clock 50 ppm off", shape) < 0.04);
    shape = loop_of(50, 12, 25, 100);
    shape.nodes = 3;
    assert_true(typical_error("50, 12, 25 ms on three unlike nodes", shape) < 0.01);
}

TEST(long_phases_keep_their_direct_figures)
{
    const struct outcome outcome =
        simulate(&(struct shape){60, 0.1, 0.07, 2, 1, {5000, 3000}, {500, 200}, .ragged = true});
    for (int phase = 0; phase < 2; phase++) {
        const struct estimate *estimate = &outcome.estimates[phase];
        assert_true(estimate->method == METHOD_DIRECT &&
                    estimate->energy_j[FIGURE_TOTAL] == outcome.direct_j[phase][FIGURE_TOTAL]);
        assert_true(estimate->low_j <= outcome.truth_j[phase] && outcome.truth_j[phase] <= estimate->high_j);
    }
}

TEST(a_loop_in_step_with_the_meter_is_not_told_apart)
{
    const struct outcome outcome = simulate(&(struct shape){100, 0, 0.03, 2, 1, {25, 25}, {520, 260}, .ragged = false});
    for (int phase = 0; phase < 2; phase++) {
        const struct estimate *estimate = &outcome.estimates[phase];
        assert_true(estimate->method == METHOD_UNRESOLVED && estimate->low_j <= outcome.truth_j[phase] &&
                    outcome.truth_j[phase] <= estimate->high_j);
    }
}

static struct shape random_shape(void)
{
    const double scale_ms = exp(random_between(log(1), log(500)));
    struct shape shape = {
        random_between(15, 120),  random_between(0.02, 0.25), random_between(0, 0.09), 2 + random_below(3), 1,
        .ragged = random_below(2)};
    for (int phase = 0; phase < MOST_PHASES; phase++) {
        shape.length_ms[phase] = scale_ms * random_between(0.3, 2);
        shape.watts[phase] = random_between(200, 600);
    }
    shape.nodes += scale_ms > 5 && random_below(5) == 0;
    shape.drift = random_below(3) ? 0 : random_between(-0.2, 0.2);
    shape.noise = random_below(3) ? 0 : 0.05;
    shape.unstamped = random_below(8) == 0;
    if (random_below(4) == 0) {
        shape.rare_every = (int)(shape.seconds * 1e3 / scale_ms / shape.phases / random_between(4, 20)) + 2;
        shape.length_ms[shape.phases++] = random_between(30, 600);
    }
    return shape;
}

TEST(every_estimate_is_inside_its_interval)
{
    for (uint64_t seed = 0; seed < 12; seed++) {
        random_state = seed;
        const struct shape shape = random_shape();
        const struct outcome outcome = simulate(&shape);
        for (const struct estimate *estimate = outcome.estimates; estimate < outcome.estimates + shape.phases;
             estimate++)
            assert_true(estimate->low_j >= 0 && estimate->low_j <= estimate->energy_j[FIGURE_TOTAL] &&
                        estimate->energy_j[FIGURE_TOTAL] < estimate->high_j);
    }
}

TEST(intervals_are_honest)
{
    skip_if_quick();
    int intervals = 0, held = 0, resolved = 0, resolved_held = 0;
    for (uint64_t seed = 0; seed < 300; seed++) {
        random_state = 1000 + seed;
        const struct shape shape = random_shape();
        const struct outcome outcome = simulate(&shape);
        for (int phase = 0; phase < shape.phases; phase++, intervals++) {
            const struct estimate *estimate = &outcome.estimates[phase];
            const bool holds = estimate->low_j <= outcome.truth_j[phase] && outcome.truth_j[phase] <= estimate->high_j;
            held += holds;
            resolved += estimate->method != METHOD_UNRESOLVED;
            resolved_held += holds && estimate->method != METHOD_UNRESOLVED;
            /* Nonsense never comes with a narrow interval. */
            const double width = (estimate->high_j - estimate->low_j) / outcome.truth_j[phase];
            if (!(error_of(&outcome, phase) < 0.1 || error_of(&outcome, phase) < width))
                fail_msg("seed %d: phase %d of %.1f ms is %.0f%% off, in an interval of %.0f%%", (int)seed, phase,
                         shape.length_ms[phase], 100 * error_of(&outcome, phase), 100 * width);
        }
    }
    printf("%d of %d intervals hold the truth; of those not unresolved, %d of %d\n", held, intervals, resolved_held,
           resolved);
    assert_in_range(1000 * held / intervals, 920, 990);
    assert_in_range(1000 * resolved_held / resolved, 920, 990);
}

RUN_TESTS(cmocka_unit_test(phases_shorter_than_the_tick), cmocka_unit_test(awkward_meters_and_loops),
          cmocka_unit_test(long_phases_keep_their_direct_figures),
          cmocka_unit_test(a_loop_in_step_with_the_meter_is_not_told_apart),
          cmocka_unit_test(every_estimate_is_inside_its_interval), cmocka_unit_test(intervals_are_honest))
