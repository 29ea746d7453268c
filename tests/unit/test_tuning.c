/* The tuner's search, on a simulated machine whose runs scatter by 5% and whose speed drifts. */
#include "unit.h"

#include "analysis/tuning/search.h"

#include <stdio.h>

enum { SETTINGS = 8, SEEDS = 1000 };
enum drift { DRIFT_STEADY, DRIFT_WANDERING, DRIFT_SUDDEN, DRIFT_KINDS };

struct machine {
    double energy[SETTINGS], time[SETTINGS]; /* true, as changes from the baseline */
    double failure_chance[SETTINGS];
    double most_slowdown, budget_s; /* 0 for none */
};

struct tuned {
    enum search_state state;
    struct confirmation confirmation;
    int best, runs, runs_of[SETTINGS];
    double wall_s;
    struct trial list[100];
};

static double normal(void)
{
    return sqrt(-2 * log(1 - random_between(0, 1))) * cos(random_between(0, 2 * M_PI));
}

/* One run in twenty is disturbed by a neighbour, and the first has cold caches. */
static void run(const struct machine *machine, struct trial *trial, double level, bool is_first)
{
    const double speed = level + 0.04 * normal() + (random_below(20) == 0 ? 0.12 : 0) + (is_first ? 0.3 : 0);
    trial->outcome = random_between(0, 1) < machine->failure_chance[trial->setting] ? OUTCOME_FAILED : OUTCOME_GOOD;
    trial->time_s = 10 * (1 + machine->time[trial->setting]) * exp(speed);
    trial->cost = 5000 * (1 + machine->energy[trial->setting]) * exp(speed + 0.02 * normal());
    trial->wall_s = trial->time_s + 1;
}

static struct tuned tune(const struct machine *machine, int seed)
{
    const struct search_plan plan = {.settings = SETTINGS,
                                     .most_slowdown = machine->most_slowdown > 0 ? machine->most_slowdown : INFINITY,
                                     .budget_s = machine->budget_s > 0 ? machine->budget_s : INFINITY,
                                     .most_runs = search_usual_runs(SETTINGS),
                                     .seed = (uint64_t)seed};
    struct tuned tuned = {0};
    struct trials trials = {.list = tuned.list};
    const double slope = random_between(-0.005, 0.005);
    const size_t jump_at = (size_t)random_below(60);
    double level = 0;
    for (struct trial *trial = tuned.list; (tuned.state = search_next(&plan, &trials, trial)) == SEARCH_GOES_ON;
         trial++) {
        const double drifts[DRIFT_KINDS] = {slope, 0.012 * normal(), trials.count == jump_at ? 30 * slope : 0};
        level += drifts[seed % DRIFT_KINDS];
        run(machine, trial, level, trials.count == 0);
        if (tuned.wall_s + trial->wall_s > plan.budget_s)
            *trial = (struct trial){.setting = trial->setting,
                                    .stage = trial->stage,
                                    .round = trial->round,
                                    .candidate = trial->candidate,
                                    .pairs = trial->pairs,
                                    .outcome = OUTCOME_CUT,
                                    .wall_s = plan.budget_s - tuned.wall_s};
        tuned.wall_s += trial->wall_s;
        tuned.runs_of[trial->setting]++;
        assert_true(++trials.count <= 60);
    }
    tuned.runs = (int)trials.count;
    tuned.confirmation = search_confirmation(&plan, &trials);
    tuned.best = tuned.state == SEARCH_FOUND_SAVING ? tuned.confirmation.setting : BASELINE;
    return tuned;
}

struct rates {
    double won[SETTINGS], runs_of[SETTINGS], runs;
    double held; /* of the intervals of the savings that were claimed */
    double held_of_all;
};

static struct rates rates_of(const char *name, const struct machine *machine)
{
    struct rates rates = {0};
    double claims = 0, intervals = 0;
    for (int seed = 0; seed < SEEDS; seed++) {
        const struct tuned tuned = tune(machine, seed);
        const double truth = -machine->energy[tuned.confirmation.setting];
        const bool holds = tuned.confirmation.saving_low <= truth && truth <= tuned.confirmation.saving_high;
        rates.won[tuned.best] += 1.0 / SEEDS;
        rates.runs += (double)tuned.runs / SEEDS;
        for (int i = 0; i < SETTINGS; i++)
            rates.runs_of[i] += (double)tuned.runs_of[i] / SEEDS;
        claims += tuned.best != BASELINE;
        rates.held += tuned.best != BASELINE && holds;
        intervals += !isnan(tuned.confirmation.saving);
        rates.held_of_all += holds;
    }
    rates.held /= claims;
    rates.held_of_all /= intervals;
    printf("%s: %.1f runs; intervals held %.1f%%, of claims %.1f%%; won", name, rates.runs, 100 * rates.held_of_all,
           100 * rates.held);
    for (int i = 0; i < SETTINGS; i++)
        printf(i + 1 < SETTINGS ? " %.1f%%" : " %.1f%%\n", 100 * rates.won[i]);
    return rates;
}

TEST(equal_settings_seldom_give_a_saving)
{
    assert_true(rates_of("equal", &(struct machine){0}).won[BASELINE] > 0.95);
    const struct rates limited = rates_of("equal, within 5%", &(struct machine){.most_slowdown = 0.05});
    assert_true(limited.won[BASELINE] > 0.95 && limited.held_of_all > 0.9);
}

TEST(a_saving_of_a_tenth_is_found_within_60_runs_and_its_interval_holds)
{
    const struct rates free = rates_of("a tenth", &(struct machine){.energy[5] = -0.1});
    const struct rates limited =
        rates_of("a tenth, within 5%", &(struct machine){.energy[5] = -0.1, .most_slowdown = 0.05});
    assert_true(free.won[5] > 0.9 && free.held > 0.9 && limited.won[5] > 0.9 && limited.held > 0.9);
}

TEST(the_luck_that_chose_among_close_settings_is_not_in_the_interval)
{
    const struct rates rates =
        rates_of("seven alike", &(struct machine){.energy = {0, -0.08, -0.08, -0.08, -0.08, -0.08, -0.08, -0.08}});
    assert_true(rates.held > 0.9 && rates.won[BASELINE] < 0.25);
}

TEST(the_limit_on_slowdown_holds_and_hopeless_settings_are_dropped_early)
{
    const struct rates rates = rates_of("limited", &(struct machine){.energy = {0, -0.4, -0.3, -0.15, 0.8, 0.3, 0, 0},
                                                                     .time = {0, 0.6, 0.15, 0, 0.8, 0.3, 0, 0},
                                                                     .most_slowdown = 0.05});
    assert_true(rates.won[1] == 0 && rates.won[2] < 0.01 && rates.won[3] > 0.9);
    assert_true(rates.runs_of[1] < 1.2 && rates.runs_of[4] < 1.1 && rates.runs_of[5] < 2.1);
}

TEST(a_setting_just_over_the_limit_leaves_runs_for_a_safe_one)
{
    const struct rates rates = rates_of("just over", &(struct machine){.energy = {0, -0.35, -0.2, 1, 1, 1, 1, 1},
                                                                       .time = {0, 0.12, 0.02, 1, 1, 1, 1, 1},
                                                                       .most_slowdown = 0.1});
    assert_true(rates.won[BASELINE] < 0.1 && rates.won[2] > 0.6);
}

TEST(a_setting_that_has_failed_never_wins)
{
    const struct machine machine = {.energy = {0, -0.5, -0.2}, .failure_chance = {0.02, 0.3}};
    int second_won = 0;
    for (int seed = 0; seed < SEEDS; seed++) {
        const struct tuned tuned = tune(&machine, seed);
        assert_true(tuned.best == BASELINE ||
                    trials_failures(&(struct trials){tuned.list, (size_t)tuned.runs}, tuned.best) == 0);
        second_won += tuned.best == 2;
    }
    assert_true(second_won > 0.7 * SEEDS);
    assert_int_equal(tune(&(struct machine){.failure_chance[BASELINE] = 1}, 0).runs, 1);
}

TEST(a_small_budget_is_kept_and_still_gives_few_false_savings)
{
    int claims = 0;
    for (int seed = 0; seed < SEEDS; seed++) {
        const struct machine machine = {.budget_s = random_between(1, 400)};
        const struct tuned tuned = tune(&machine, seed);
        assert_true(tuned.wall_s <= machine.budget_s + 1e-9);
        claims += tuned.best != BASELINE;
    }
    assert_true(claims < 0.05 * SEEDS);
    assert_true(rates_of("a third, in 25 runs' time", &(struct machine){.energy[2] = -0.33, .budget_s = 275}).won[2] >
                0.9);
}

TEST(each_setting_is_as_likely_as_another_to_run_first)
{
    int firsts[SETTINGS] = {0};
    for (int seed = 0; seed < 400; seed++)
        firsts[tune(&(struct machine){.energy = {0, 9, 9, 9, 9, 9, 9, 9}}, seed).list[1].setting]++;
    for (int i = 0; i < SETTINGS; i++)
        assert_in_range(firsts[i], 28, 75);
}

RUN_TESTS(cmocka_unit_test(equal_settings_seldom_give_a_saving),
          cmocka_unit_test(a_saving_of_a_tenth_is_found_within_60_runs_and_its_interval_holds),
          cmocka_unit_test(the_luck_that_chose_among_close_settings_is_not_in_the_interval),
          cmocka_unit_test(the_limit_on_slowdown_holds_and_hopeless_settings_are_dropped_early),
          cmocka_unit_test(a_setting_just_over_the_limit_leaves_runs_for_a_safe_one),
          cmocka_unit_test(a_setting_that_has_failed_never_wins),
          cmocka_unit_test(a_small_budget_is_kept_and_still_gives_few_false_savings),
          cmocka_unit_test(each_setting_is_as_likely_as_another_to_run_first))
