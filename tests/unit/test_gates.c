/* The error rates of `compare --baseline` and `history`, on simulated runs. */
#include "analysis/comparison/gate.h"
#include "analysis/comparison/trend.h"
#include "unit.h"

#include <stdio.h>

#define NOISE 0.04
#define LIMIT 0.05

enum { REPEATS = 5, GATE_TRIALS = 10000, HISTORY_TRIALS = 300 };

static double noisy(double value)
{
    const double radius = sqrt(-2 * log(1 - random_between(0, 1)));
    return value * (1 + NOISE * radius * cos(random_between(0, 2 * M_PI)));
}

static double share_that_fails(double rise)
{
    int failures = 0;
    for (int trial = 0; trial < GATE_TRIALS; trial++) {
        struct moments logs = {0}, baseline = {0};
        for (int i = 0; i < REPEATS; i++) {
            moments_add(&logs, log(noisy(1 + rise)));
            moments_add(&baseline, log(noisy(1)));
        }
        failures += rise_between(&logs, &baseline, LIMIT).verdict != GATE_PASSED;
    }
    printf("gate, with a rise of %g%%: %.2f%% fail\n", 100 * rise, 100.0 * failures / GATE_TRIALS);
    return (double)failures / GATE_TRIALS;
}

TEST(a_gate_seldom_fails_falsely_and_catches_a_rise_of_15_percent)
{
    assert_true(share_that_fails(0) < 0.005);
    assert_true(fabs(share_that_fails(LIMIT) - 0.05) < 0.007);
    assert_true(share_that_fails(0.15) > 0.9);
}

TEST(students_t_agrees_with_the_tables)
{
    static const double rows[][3] = {{0.05, 1, 6.314},  {0.05, 8, 1.860},   {0.01, 1, 31.821},  {0.01, 19, 2.539},
                                     {0.001, 6, 5.208}, {0.001, 40, 3.307}, {0.05, 1000, 1.646}};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_true(fabs(student_exceeded(rows[i][0], rows[i][1]) - rows[i][2]) < 0.001);
}

struct series {
    struct past_cost past[DRIFT_RUNS];
    size_t count;
};

static bool next_regresses(struct series *series, double cost)
{
    const struct trend trend = trend_judge(cost, series->past, series->count, LIMIT);
    memmove(series->past + 1, series->past, series->count * sizeof *series->past);
    series->past[0] = (struct past_cost){cost, trend.has_jumped};
    series->count = min_size(series->count + 1, DRIFT_RUNS - 1);
    return trend_regresses(&trend);
}

TEST(noise_is_seldom_a_regression_and_a_jump_or_a_drift_is)
{
    enum { FIRST_COUNTED = 10, RUNS = 40 };
    int alarms = 0, jumps = 0, drifts = 0;
    for (int trial = 0; trial < HISTORY_TRIALS; trial++) {
        struct series energy = {0}, time = {0}, drifting = {0};
        for (int run = 0; run < RUNS; run++) {
            const bool in_energy = next_regresses(&energy, noisy(1)), in_time = next_regresses(&time, noisy(1));
            alarms += run >= FIRST_COUNTED && (in_energy || in_time);
            drifts += next_regresses(&drifting, noisy(pow(1.008, run))) && run == RUNS - 1;
        }
        jumps += next_regresses(&energy, noisy(1.15));
    }
    const double alarm_share = (double)alarms / HISTORY_TRIALS / (RUNS - FIRST_COUNTED);
    printf("history: %.1f%% false alarms, %.0f%% of jumps, %.0f%% of drifts\n", 100 * alarm_share,
           100.0 * jumps / HISTORY_TRIALS, 100.0 * drifts / HISTORY_TRIALS);
    assert_true(alarm_share < 0.05);
    assert_true(jumps > 0.7 * HISTORY_TRIALS && drifts > 0.8 * HISTORY_TRIALS);
}

TEST(a_lasting_jump_is_accepted_and_a_mended_drift_passes)
{
    struct series jumping = {0}, drifting = {0};
    for (int run = 0; run < 60; run++)
        assert_int_equal(next_regresses(&jumping, run < 20 ? 100 : 130), run >= 20 && run <= 25);
    for (int run = 0; run < 40; run++)
        assert_int_equal(next_regresses(&drifting, pow(1.008, run)), run >= 7);
    assert_false(next_regresses(&drifting, 1));
}

RUN_TESTS(cmocka_unit_test(a_gate_seldom_fails_falsely_and_catches_a_rise_of_15_percent),
          cmocka_unit_test(students_t_agrees_with_the_tables),
          cmocka_unit_test(noise_is_seldom_a_regression_and_a_jump_or_a_drift_is),
          cmocka_unit_test(a_lasting_jump_is_accepted_and_a_mended_drift_passes))
