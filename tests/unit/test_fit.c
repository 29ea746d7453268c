/* The fit on simulated runs. `make bench-fit` has many more seeds of the same families. */
#include "unit.h"

#include "analysis/fit/node_sample.h"
#include "loop_families.h"

#include <stdio.h>
#include <stdlib.h>

/* Hundreds of runs take minutes under a sanitizer, and find nothing that a dozen don't. */
static void skip_if_quick(void)
{
    if (getenv("QUICK_UNITS"))
        skip();
}

static bool holds(const struct outcome *outcome, int phase)
{
    const struct estimate *estimate = &outcome->estimates[phase];
    return estimate->low_j[COMPONENT_TOTAL] <= outcome->truth_j[phase] &&
           outcome->truth_j[phase] <= estimate->high_j[COMPONENT_TOTAL];
}

static double width_of(const struct outcome *outcome, int phase)
{
    const struct estimate *estimate = &outcome->estimates[phase];
    return (estimate->high_j[COMPONENT_TOTAL] - estimate->low_j[COMPONENT_TOTAL]) / outcome->truth_j[phase];
}

static struct score score_of(struct loop loop, int seeds)
{
    const struct score score = loop_score(&loop, seeds);
    printf("%-28s %3.0f s, delay %-7s: direct %5.1f%%, fit %5.2f%%, half-width %4.1f%%, %3.0f%% hold\n", loop.name,
           loop.seconds, loop.knows_delay ? "known" : "unknown", 100 * score.worst_direct_error,
           100 * score.worst_error, 100 * score.half_width, 100 * score.held);
    return score;
}

TEST(shapes_are_recovered_when_the_delay_is_known)
{
    skip_if_quick();
    for (const struct loop *family = loop_families; family < loop_families + 6; family++) {
        /* The median of 61 seeds is good to about half a point, and that of 1000 to a seventh. */
        struct score brief = score_of(loop_family(family->name, 30, true), 61);
        if (brief.worst_error >= 0.04)
            brief = score_of(loop_family(family->name, 30, true), 1000);
        assert_true(brief.worst_error < 0.04 && brief.half_width < 0.06 && brief.held >= 0.9 && brief.doubted == 0);
        const struct score longer = score_of(loop_family(family->name, 300, true), 7);
        assert_true(longer.worst_error < 0.02 && longer.half_width < 0.05 && longer.held >= 0.9);
    }
}

/* Nine intervals are too few to show 90%, but a family that the fit gets wrong misses most of them. */
TEST(intervals_hold_in_every_family)
{
    skip_if_quick();
    for (int knows_delay = 0; knows_delay < 2; knows_delay++) {
        double held = 0;
        int families = 0;
        for (const struct loop *family = loop_families; family->name; family++, families++) {
            const struct loop loop = loop_family(family->name, family->length_ms[1] < 1 ? 10 : 30, knows_delay);
            const struct score score = loop_score(&loop, 3);
            if (score.held < 0.75)
                fail_msg("%s: only %.0f%% of the intervals hold", family->name, 100 * score.held);
            held += score.held;
        }
        assert_true(held / families > 0.95);
    }
}

/* A long run has little noise, so what the model gets wrong shows most there. */
TEST(intervals_hold_in_long_runs_that_the_model_describes_badly)
{
    skip_if_quick();
    assert_true(score_of(loop_family("ragged and unstamped", 300, true), 5).held >= 0.9);
    assert_true(score_of(loop_family("slightly averaging meter", 300, false), 5).held >= 0.9);
    assert_true(score_of(loop_family("long and short phases", 300, false), 5).held >= 0.9);
}

static struct loop level_loop(const char *name, double first_ms, double second_ms, double third_ms, double seconds)
{
    struct loop loop = loop_family("level", seconds, true);
    loop.name = name;
    memcpy(loop.length_ms, (double[]){first_ms, second_ms, third_ms}, 3 * sizeof(double));
    loop.noise = 0;
    return loop;
}

TEST(awkward_meters_and_loops)
{
    skip_if_quick();
    struct loop loop = level_loop("50, 12, 25 ms", 50, 12, 25, 300);
    assert_true(score_of(loop, 7).worst_error < 0.01);
    loop.name = "... ragged";
    loop.meter.is_ragged = true;
    assert_true(score_of(loop, 7).worst_error < 0.01);
    loop.name = "... a rare phase, and drift";
    loop.phases = 4;
    loop.rare_every = 400;
    loop.length_ms[3] = 150;
    loop.watts[3] = 180;
    loop.drift = 0.2;
    assert_true(score_of(loop, 7).worst_error < 0.02);
    loop = level_loop("7, 3, 11 ms", 7, 3, 11, 300);
    assert_true(score_of(loop, 5).worst_error < 0.03);
    loop.name = "... the clock 50 ppm off";
    loop.meter.clock_drift = 50e-6;
    assert_true(score_of(loop, 5).worst_error < 0.04);
    loop = level_loop("three unlike nodes", 50, 12, 25, 100);
    loop.nodes = 3;
    loop.node_spread = 0.3;
    assert_true(score_of(loop, 7).worst_error < 0.01);
}

TEST(a_few_stale_readings_do_not_spoil_the_fit)
{
    struct loop loop = level_loop("RAPL with stale readings", 50, 12, 25, 10);
    loop.meter = (struct loop_meter){.is_rapl = true, .late_share = 0.003, .late_s = {0.065, 0.065}};
    loop.knows_delay = false;
    const struct score score = score_of(loop, 7);
    assert_true(score.worst_error < 0.03 && score.half_width < 0.1 && score.held > 0.9);
}

/* Ticks that are the phases themselves say nothing of the delay. */
TEST(rapl_that_is_read_at_the_marks_is_not_given_a_delay)
{
    skip_if_quick();
    struct loop loop = level_loop("RAPL read at marks", 60, 40, 50, 30);
    loop.meter =
        (struct loop_meter){.is_rapl = true, .is_read_at_marks = true, .late_share = 0.01, .late_s = {0, 0.005}};
    loop.knows_delay = false;
    loop.phases = 2;
    loop.watts[0] = 150;
    loop.watts[1] = 50;
    loop.noise = 0;
    int held = 0;
    for (uint64_t seed = 0; seed < 40; seed++) {
        const struct outcome outcome = loop_simulate(&loop, seed);
        assert_near(outcome.estimates[1].energy_j[COMPONENT_TOTAL] / outcome.truth_j[1], 1, 0.03);
        held += holds(&outcome, 1);
    }
    assert_true(held >= 38);
}

TEST(functions_get_their_energy_or_are_unresolved)
{
    skip_if_quick();
    const struct score rapl = score_of(loop_family("functions on RAPL", 10, false), 11);
    assert_true(rapl.worst_error < 0.05 && rapl.held >= 0.9 && rapl.unresolved == 0);
    const struct score cray = score_of(loop_family("functions", 35, true), 21);
    assert_true(cray.worst_error < 0.1 && cray.held >= 0.9 && cray.worst_direct_error > 0.5);
    const struct loop brief = loop_family("brief functions", 35, true);
    const struct outcome outcome = loop_simulate(&brief, 1);
    assert_true(outcome.estimates[1].method == METHOD_UNRESOLVED && holds(&outcome, 1));
}

TEST(an_unknown_delay_leaves_a_phase_that_waits_unresolved)
{
    const struct loop loop = loop_family("wait after", 30, false);
    const struct outcome outcome = loop_simulate(&loop, 1);
    assert_true(outcome.notes.delay == FIT_DELAY_UNKNOWN && outcome.notes.is_used);
    assert_true(outcome.estimates[1].method == METHOD_UNRESOLVED && holds(&outcome, 1));
}

/* Only level phases can show that, since shapes fit as well at other delays. */
TEST(a_wrong_delay_is_doubted)
{
    struct loop loop = loop_family("level", 30, true);
    loop.seconds = 100;
    loop.wrong_delay_s = 0.02;
    const struct outcome outcome = loop_simulate(&loop, 1);
    assert_true(outcome.notes.delay == FIT_DELAY_DOUBTED && holds(&outcome, 0) && holds(&outcome, 1));
    assert_near(outcome.notes.delay_s, outcome.notes.given_delay_s - 0.02, 0.005);
}

/* In this run, a delay that is two phases too short happens to fit much better than the true one. */
TEST(a_right_delay_is_not_doubted_by_chance)
{
    const struct loop loop = loop_family("wait before", 30, true);
    const struct outcome outcome = loop_simulate(&loop, 5036);
    assert_true(outcome.notes.delay == FIT_DELAY_KNOWN);
    assert_true(holds(&outcome, 0) && holds(&outcome, 1) && holds(&outcome, 2));
}

TEST(power_that_the_phases_do_not_explain_is_noted)
{
    struct loop loop = loop_family("level", 30, true);
    assert_true(loop_simulate(&loop, 1).notes.misfit == 0);
    loop.noise = 0.5;
    assert_true(loop_simulate(&loop, 1).notes.misfit > 0.1);
}

TEST(a_part_has_an_interval_that_holds)
{
    skip_if_quick();
    int held = 0;
    for (int seed = 0; seed < 20; seed++) {
        struct loop loop = loop_family("wait after", 30, seed % 2);
        loop.meter.cpu_share = 0.2;
        const struct outcome outcome = loop_simulate(&loop, (uint64_t)seed);
        for (int phase = 0; phase < 3; phase++) {
            const struct estimate *estimate = &outcome.estimates[phase];
            const double truth_j = 0.2 * outcome.truth_j[phase];
            held += estimate->low_j[COMPONENT_CPU] <= truth_j && truth_j <= estimate->high_j[COMPONENT_CPU];
            assert_true(isnan(estimate->low_j[COMPONENT_GPU]) && isnan(estimate->high_j[COMPONENT_GPU]));
        }
        assert_true(!loop.knows_delay || outcome.estimates[0].low_j[COMPONENT_CPU] > 0.15 * outcome.truth_j[0]);
    }
    assert_in_range(held, 54, 60);
}

TEST(a_sensor_without_a_fit_widens_the_total)
{
    struct loop loop = loop_family("level", 30, true);
    loop.meter.has_dead_gpu = true;
    const struct outcome outcome = loop_simulate(&loop, 1);
    for (int phase = 0; phase < 3; phase++)
        assert_true(outcome.estimates[phase].method == METHOD_UNRESOLVED && holds(&outcome, phase));
}

TEST(a_run_of_a_few_ticks_on_a_late_meter_has_intervals_that_hold)
{
    for (int seed = 0; seed < 40; seed++) {
        struct loop loop = level_loop("short", 200, 250, 0, 0.3);
        loop.phases = 1 + seed % 2;
        loop.knows_delay = seed % 4 < 2;
        loop.meter.delay_s = random_between(0.07, 0.16);
        const struct outcome outcome = loop_simulate(&loop, (uint64_t)seed);
        assert_true(holds(&outcome, 0) && (loop.phases == 1 || holds(&outcome, 1)));
    }
}

TEST(long_phases_keep_their_direct_figures)
{
    struct loop loop = level_loop("long", 5000, 3000, 4000, 60);
    loop.meter.is_ragged = true;
    loop.knows_delay = false;
    const struct outcome outcome = loop_simulate(&loop, 1);
    for (int phase = 0; phase < 3; phase++) {
        const struct estimate *estimate = &outcome.estimates[phase];
        assert_true(estimate->method == METHOD_DIRECT &&
                    estimate->energy_j[COMPONENT_TOTAL] == outcome.direct_j[phase][COMPONENT_TOTAL]);
        assert_true(holds(&outcome, phase) && width_of(&outcome, phase) < 0.1);
    }
}

TEST(a_loop_in_step_with_the_meter_is_not_told_apart)
{
    struct loop loop = level_loop("in step", 25, 25, 0, 100);
    loop.phases = 2;
    loop.vary = 0;
    const struct outcome outcome = loop_simulate(&loop, 1);
    for (int phase = 0; phase < 2; phase++)
        assert_true(outcome.estimates[phase].method == METHOD_UNRESOLVED && holds(&outcome, phase));
}

/* The agent kept the first 8 windows and a quarter of the rest. The report then takes only some of those. */
TEST(a_sample_of_the_kept_windows_stands_for_the_whole_run)
{
    enum { WINDOWS = 2008, UPDATES = 21 };
    static struct fit_update_row updates[WINDOWS * UPDATES];
    static struct fit_stretch_row stretches[WINDOWS];
    static struct tick list[WINDOWS * UPDATES];
    static struct node_sample sample;
    struct fit_input input = {.updates = updates, .stretches = stretches, .nodes = 1};
    for (int window = 0; window < WINDOWS; window += window < 8 ? 1 : 4) {
        stretches[input.stretch_count++] =
            (struct fit_stretch_row){.start_s = 2.1 * window, .length_s = 2.1F, .share = 1};
        for (int update = 0; update < UPDATES; update++) {
            const double time_s = 2.1 * window + 0.1 * update;
            updates[input.update_count++] = (struct fit_update_row){.window = window,
                                                                    .weight = window < 8 ? 1 : 4,
                                                                    .time_s = time_s,
                                                                    .meter_time_s = time_s,
                                                                    .energy_j = 300 * time_s};
        }
    }
    const struct node_windows windows = {.input = &input,
                                         .first = updates,
                                         .end = updates + input.update_count,
                                         .estimands = &(struct estimand){0},
                                         .labels = 2};
    struct ticks ticks = {.list = list};
    assert_true(node_sample_take(&sample, &windows, 2000));
    node_sample_ticks(&sample, 0, &ticks);
    double joules = 0;
    for (size_t i = 0; i < ticks.count; i++)
        joules += list[i].weight * list[i].joules;
    assert_in_range(ticks.count, 1000, 3000);
    /* The tick that would join two windows is lost where they are not neighbours. */
    assert_near(joules / (300 * 2.0 * WINDOWS), 1, 0.03);
    node_sample_destroy(&sample);
}

static struct loop random_loop(void)
{
    const double scale_ms = exp(random_between(log(1), log(500)));
    struct loop loop = loop_family(loop_families[random_below(6)].name, random_between(15, 60), random_below(2));
    loop.vary = random_between(0.03, 0.4);
    loop.phases = 2 + random_below(3);
    for (int phase = 0; phase < 5; phase++) {
        loop.length_ms[phase] = scale_ms * random_between(0.3, 2);
        loop.watts[phase] = random_between(200, 600);
    }
    loop.nodes = 1 + (scale_ms > 5 && random_below(5) == 0);
    loop.node_spread = 0.3;
    loop.drift = random_below(3) ? 0 : random_between(-0.2, 0.2);
    loop.meter = (struct loop_meter){.is_ragged = random_below(2), .is_unstamped = random_below(8) == 0};
    if (random_below(4) == 0) {
        loop.rare_every = (int)(loop.seconds * 1e3 / scale_ms / loop.phases / random_between(4, 20)) + 2;
        loop.length_ms[loop.phases++] = random_between(30, 600);
    }
    return loop;
}

TEST(estimates_add_up_to_the_true_total)
{
    for (uint64_t seed = 0; seed < 6; seed++) {
        random_state = seed;
        const struct loop loop = random_loop();
        const struct outcome outcome = loop_simulate(&loop, seed);
        double direct_j = 0, estimated_j = 0, truth_j = 0;
        for (int phase = 0; phase < loop.phases; phase++) {
            direct_j += outcome.direct_j[phase][COMPONENT_TOTAL];
            estimated_j += outcome.estimates[phase].energy_j[COMPONENT_TOTAL];
            truth_j += outcome.truth_j[phase];
        }
        assert_near(estimated_j, direct_j, 1e-9 * direct_j);
        assert_near(estimated_j, truth_j, 0.01 * truth_j);
    }
}

TEST(intervals_hold_in_random_loops)
{
    skip_if_quick();
    int intervals = 0, held = 0, resolved = 0, resolved_held = 0;
    for (uint64_t seed = 1000; seed < 1120; seed++) {
        random_state = seed;
        const struct loop loop = random_loop();
        const struct outcome outcome = loop_simulate(&loop, seed);
        for (int phase = 0; phase < loop.phases; phase++, intervals++) {
            const struct estimate *estimate = &outcome.estimates[phase];
            held += holds(&outcome, phase);
            resolved += estimate->method != METHOD_UNRESOLVED;
            resolved_held += holds(&outcome, phase) && estimate->method != METHOD_UNRESOLVED;
            /* Nonsense never comes with a narrow interval. */
            const double error = fabs(estimate->energy_j[COMPONENT_TOTAL] / outcome.truth_j[phase] - 1);
            if (!(error < 0.1 || error < width_of(&outcome, phase)))
                fail_msg("seed %d: phase %d of %.1f ms is %.0f%% off, in an interval of %.0f%%", (int)seed, phase,
                         loop.length_ms[phase], 100 * error, 100 * width_of(&outcome, phase));
        }
    }
    printf("%d of %d intervals hold the truth; of those not unresolved, %d of %d\n", held, intervals, resolved_held,
           resolved);
    assert_true(100 * held > 92 * intervals && 100 * resolved_held > 92 * resolved && 2 * resolved > intervals);
}

RUN_TESTS(cmocka_unit_test(shapes_are_recovered_when_the_delay_is_known),
          cmocka_unit_test(intervals_hold_in_every_family),
          cmocka_unit_test(intervals_hold_in_long_runs_that_the_model_describes_badly),
          cmocka_unit_test(awkward_meters_and_loops), cmocka_unit_test(a_few_stale_readings_do_not_spoil_the_fit),
          cmocka_unit_test(rapl_that_is_read_at_the_marks_is_not_given_a_delay),
          cmocka_unit_test(functions_get_their_energy_or_are_unresolved),
          cmocka_unit_test(an_unknown_delay_leaves_a_phase_that_waits_unresolved),
          cmocka_unit_test(a_wrong_delay_is_doubted), cmocka_unit_test(a_right_delay_is_not_doubted_by_chance),
          cmocka_unit_test(power_that_the_phases_do_not_explain_is_noted),
          cmocka_unit_test(a_part_has_an_interval_that_holds),
          cmocka_unit_test(a_sensor_without_a_fit_widens_the_total),
          cmocka_unit_test(a_run_of_a_few_ticks_on_a_late_meter_has_intervals_that_hold),
          cmocka_unit_test(long_phases_keep_their_direct_figures),
          cmocka_unit_test(a_loop_in_step_with_the_meter_is_not_told_apart),
          cmocka_unit_test(a_sample_of_the_kept_windows_stands_for_the_whole_run),
          cmocka_unit_test(estimates_add_up_to_the_true_total), cmocka_unit_test(intervals_hold_in_random_loops))
