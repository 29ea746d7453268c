/* Calibration on simulated meters, through the real dating of their values. */
#include "unit.h"

#include "config.h"

#include "agent/meter/tracker.h"
#include "analysis/calibration/self_test.h"

#include <stdio.h>
#include <stdlib.h>

#define START (1000 * SECOND)

enum { SELF_TESTS = 10 };

/* It gives whole joules at 10 Hz, unless it is fast or averages. */
struct meter_model {
    const char *name;
    double added_w, delay_s;
    double noise_w;   /* the standard deviation of the node's other power, from tick to tick */
    double drift_w;   /* each second */
    double average_s; /* it gives only power, as the mean over this long */
    double pauses;    /* how often in a second the reader is held up, each time for up to 0.2 s */
    bool is_unstamped, is_ragged, is_fast;
};

static struct load_plan plan;
static struct load_history load;
static struct fit_update_row updates[CURVE_CAPACITY];
static size_t update_count;
static struct sensor_row row;

static void make_load(void)
{
    load_plan_make(&plan, random_bits());
    free(load.on_s);
    assert_true(load_history_create(&load, load_plan_seconds(&plan)));
    for (size_t i = 0; i + 1 < plan.count; i += 2)
        load_history_add(&load, plan.switch_s[i], plan.switch_s[i + 1], 1);
    load_history_complete(&load);
}

/* From the plan itself, so that the history is tested too. */
static double true_joules(const struct meter_model *model, double time_s)
{
    double on_s = 0;
    for (size_t i = 0; i + 1 < plan.count && plan.switch_s[i] < time_s; i += 2)
        on_s += fmin(time_s, plan.switch_s[i + 1]) - plan.switch_s[i];
    return 1e6 + 303.7 * time_s + model->drift_w * time_s * time_s / 2 + model->added_w * on_s;
}

static struct reading reading_at(const struct meter_model *model, const struct sensor *sensor, double time_s,
                                 double other_j)
{
    const double joules = true_joules(model, time_s);
    if (model->average_s > 0)
        return (struct reading){.value = (joules - true_joules(model, time_s - model->average_s)) / model->average_s};
    return (struct reading){.has_count = true,
                            .value = NAN,
                            .count = (uint64_t)((joules + other_j) / sensor->joules_per_count),
                            .stamp = sensor->stamped ? 7810213855886000 + (int64_t)(time_s * 1e6) * 1000 : 0};
}

/* The meter is read as the command reads it: every 3 ms, and then at a job's pace. */
static void run_meter(const struct meter_model *model)
{
    const double tick_s = model->is_fast ? 0.001 : model->average_s > 0 ? 0.05 : 0.1;
    const struct sensor sensor = {.domain = DOMAIN_NODE,
                                  .joules_per_count = model->average_s > 0 ? 0
                                                      : model->is_fast     ? 1e-6
                                                                           : 1,
                                  .tick = llround(tick_s * 1e9),
                                  .stamped = !model->is_unstamped && !model->is_fast};
    struct tracker tracker;
    double sampled_s = -3 - random_between(0, tick_s), appears_s = sampled_s, other_j = random_between(0, 1);
    struct reading reading = {0}, next = reading;
    make_load();
    assert_true(tracker_create(&tracker, &sensor));
    for (int64_t now = -300 * MILLISECOND; to_seconds(now) < load_plan_seconds(&plan) + 0.3;) {
        while (appears_s <= to_seconds(now)) {
            reading = next;
            sampled_s += model->is_ragged ? 0.104 * (1 + (random_below(5) == 0)) : tick_s;
            other_j += model->noise_w * sqrt(3) * random_between(-1, 1) * tick_s;
            next = reading_at(model, &sensor, sampled_s, other_j);
            appears_s = sampled_s + model->delay_s + (model->is_ragged ? random_between(0, 0.06) : 0);
        }
        reading.time = START + now;
        tracker_add_reading(&tracker, &reading);
        const bool hurries = to_seconds(now) < plan.switch_s[plan.first_long];
        const double period_s = hurries ? 0.003 : sensor.stamped ? 0.093 : 0.037;
        now += (int64_t)((period_s + random_between(0, 2e-4)) * 1e9);
        if (model->pauses > 0 && random_between(0, 1) < model->pauses * period_s)
            now += (int64_t)(random_between(0, 0.2) * 1e9);
    }
    update_count = 0;
    for (const struct point *point = tracker.curve.points; point < tracker.curve.points + tracker.curve.end; point++)
        if (point->time > START)
            updates[update_count++] =
                (struct fit_update_row){.flags = point->flags,
                                        .time_s = to_seconds(point->time - START),
                                        .meter_time_s = to_seconds(point->time - point->correction - START),
                                        .energy_j = point->joules};
    tracker_destroy(&tracker);
    row = (struct sensor_row){.method = "counter", .tick_s = tick_s};
}

static struct delay_fit calibrate(const struct meter_model *model)
{
    struct meter_intervals intervals;
    size_t count = 0;
    run_meter(model);
    while (updates[count].time_s <= plan.switch_s[plan.first_long])
        count++;
    assert_true(meter_intervals_create(&intervals, updates, count, row.tick_s));
    const struct delay_fit fit = delay_fit_sensor(&intervals, &load);
    free(intervals.list);
    row.delay_s = fit.delay_s;
    row.delay_error_s = fit.error_s;
    return fit;
}

/* Shares are of all runs. */
struct score {
    double rms_s, stated_s, measured, held, within_2ms;
};

static struct score score_of(struct meter_model model, int runs)
{
    struct score score = {0};
    for (int seed = 0; seed < runs; seed++) {
        random_state = (uint64_t)seed;
        model.delay_s = random_between(0, seed % 4 ? 0.12 : 0.8);
        const struct delay_fit fit = calibrate(&model);
        /* A mean is as old as the middle of its window, and is then shown for a whole tick. */
        const double miss_s =
            fit.delay_s - model.delay_s - (model.average_s > 0 ? (model.average_s + row.tick_s) / 2 : 0);
        if (fit.outcome != DELAY_MEASURED)
            continue;
        score.measured++;
        score.rms_s += miss_s * miss_s;
        score.stated_s += fit.error_s;
        score.held += fabs(miss_s) <= 1.96 * fit.error_s;
        score.within_2ms += fabs(miss_s) <= 0.002;
    }
    score = (struct score){sqrt(score.rms_s / score.measured), score.stated_s / score.measured, score.measured / runs,
                           score.held / runs, score.within_2ms / runs};
    printf("%-18s %3.0f W: measured %3.0f%%, rms %.2f ms, stated %.2f ms, held %3.0f%%, within 2 ms %3.0f%%\n",
           model.name, model.added_w, 100 * score.measured, 1e3 * score.rms_s, 1e3 * score.stated_s, 100 * score.held,
           100 * score.within_2ms);
    return score;
}

/* Hundreds of runs take minutes under a sanitizer, and find nothing that a dozen don't. */
static void skip_if_quick(void)
{
    if (getenv("QUICK_UNITS"))
        skip();
}

TEST(a_step_of_50_watts_gives_the_delay_to_2_ms)
{
    skip_if_quick();
    const struct score score = score_of((struct meter_model){.name = "whole joules", .added_w = 50}, 200);
    assert_true(score.measured == 1 && score.rms_s < 0.0015 && score.stated_s < 0.002);
    assert_true(score.held >= 0.9 && score.within_2ms >= 0.9);
}

TEST(the_stated_error_holds_on_every_kind_of_meter)
{
    skip_if_quick();
    const struct meter_model models[] = {{.name = "whole joules", .added_w = 200},
                                         {.name = "unstamped", .added_w = 50, .is_unstamped = true},
                                         {.name = "held up", .added_w = 200, .pauses = 1, .is_unstamped = true},
                                         {.name = "ragged", .added_w = 50, .is_ragged = true},
                                         {.name = "ragged", .added_w = 200, .is_ragged = true},
                                         {.name = "noisy, drifting", .added_w = 50, .noise_w = 5, .drift_w = 2},
                                         {.name = "averaging", .added_w = 50, .average_s = 0.05},
                                         {.name = "fast", .added_w = 50, .noise_w = 20, .is_fast = true}};
    for (size_t i = 0; i < COUNT_OF(models); i++) {
        const struct score score = score_of(models[i], 40);
        assert_true(score.measured == 1 && score.held >= 0.9 && score.rms_s < 0.004);
    }
}

TEST(no_delay_is_made_up)
{
    const struct meter_model models[] = {{.added_w = 0},
                                         {.added_w = 0, .noise_w = 30, .drift_w = 3},
                                         {.added_w = 0, .is_fast = true},
                                         {.added_w = 2},
                                         {.added_w = -50},
                                         {.added_w = 50, .delay_s = 1.1},
                                         {.added_w = 50, .delay_s = 1.9},
                                         {.added_w = 200, .average_s = 1}};
    for (size_t i = 0; i < 5 * COUNT_OF(models); i++) {
        random_state = i;
        const struct delay_fit fit = calibrate(&models[i % COUNT_OF(models)]);
        assert_true(fit.outcome != DELAY_MEASURED && isnan(fit.delay_s));
    }
    assert_int_equal(delay_fit_sensor(&(struct meter_intervals){0}, &load).outcome, DELAY_TOO_FEW_UPDATES);
}

TEST(sensors_that_disagree_widen_their_shared_error)
{
    struct delay_fit fits[] = {
        {DELAY_MEASURED, 0.030, 0.001, 200}, {DELAY_NOT_MOVED, NAN, NAN, NAN}, {DELAY_MEASURED, 0.031, 0.002, 90}};
    assert_near(delay_fit_combine(fits, 3).delay_s, 0.0302, 1e-9);
    assert_near(delay_fit_combine(fits, 3).error_s, 0.001, 1e-9);
    fits[2].delay_s = 0.040;
    assert_true(delay_fit_combine(fits, 3).error_s > 0.004);
    fits[2].delay_s = 0.130;
    assert_true(delay_fit_combine(fits, 3).outcome == DELAY_UNCLEAR && isnan(delay_fit_combine(fits, 3).delay_s));
    assert_int_equal(delay_fit_combine(fits + 1, 1).outcome, DELAY_NOT_MOVED);
}

TEST(the_self_test_passes_a_right_delay_and_no_wrong_one)
{
    for (int added_w = 50; added_w <= 200; added_w += 150) {
        int right[3] = {0}, wrong[3] = {0};
        for (uint64_t seed = 0; seed < SELF_TESTS; seed++) {
            random_state = seed;
            calibrate(&(struct meter_model){.added_w = added_w, .delay_s = 0.045});
            const struct self_test test = self_test_run(&plan, &row, updates, update_count);
            assert_near(test.blocks[BLOCK_BUSY].long_w, 303.7 + added_w, 2);
            assert_near(test.blocks[BLOCK_IDLE].long_w, 303.7, 2);
            right[test.verdict]++;
            row.delay_s += 0.03;
            wrong[self_test_run(&plan, &row, updates, update_count).verdict]++;
        }
        printf("self-test at %3d W: %d passed, %d failed; with the delay 30 ms off, %d passed, %d failed\n", added_w,
               right[SELF_TEST_PASSED], right[SELF_TEST_FAILED], wrong[SELF_TEST_PASSED], wrong[SELF_TEST_FAILED]);
        assert_true(right[SELF_TEST_FAILED] == 0 && wrong[SELF_TEST_PASSED] == 0);
#ifdef HAVE_LAPACKE
        assert_true(right[SELF_TEST_PASSED] >= 0.8 * SELF_TESTS && wrong[SELF_TEST_FAILED] > 0);
#endif
    }
}

/* In these runs, one of the short blocks' few updates was read as soon as it appeared. */
TEST(the_self_test_does_not_doubt_a_right_delay)
{
    const uint64_t seeds[] = {91, 103, 272};
    for (size_t i = 0; i < COUNT_OF(seeds); i++) {
        random_state = seeds[i];
        calibrate(&(struct meter_model){.added_w = 200, .delay_s = 0.12});
        assert_int_not_equal(self_test_run(&plan, &row, updates, update_count).verdict, SELF_TEST_FAILED);
    }
}

TEST(a_reader_that_is_held_up_keeps_the_dates_of_an_unstamped_meter)
{
    skip_if_quick();
    for (uint64_t seed = 0; seed < 3 * (uint64_t)SELF_TESTS; seed++) {
        random_state = seed;
        calibrate(&(struct meter_model){.added_w = 200, .delay_s = 0.12, .pauses = 0.5, .is_unstamped = true});
        const struct self_test test = self_test_run(&plan, &row, updates, update_count);
        assert_near(test.blocks[BLOCK_BUSY].long_w, 503.7, 15);
        assert_near(test.blocks[BLOCK_IDLE].long_w, 303.7, 9);
    }
}

RUN_TESTS(cmocka_unit_test(a_step_of_50_watts_gives_the_delay_to_2_ms),
          cmocka_unit_test(the_stated_error_holds_on_every_kind_of_meter), cmocka_unit_test(no_delay_is_made_up),
          cmocka_unit_test(sensors_that_disagree_widen_their_shared_error),
          cmocka_unit_test(the_self_test_passes_a_right_delay_and_no_wrong_one),
          cmocka_unit_test(the_self_test_does_not_doubt_a_right_delay),
          cmocka_unit_test(a_reader_that_is_held_up_keeps_the_dates_of_an_unstamped_meter))
