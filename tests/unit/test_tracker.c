/* Sensors and their faults, on a made-up clock. */
#include "unit.h"

#include "agent/meter/tracker.h"

#define INTEL_RANGE UINT64_C(262143328850)
#define START (1000 * SECOND)

static const struct sensor rapl = {
    .domain = DOMAIN_CPU, .joules_per_count = 1e-6, .wraps_at = INTEL_RANGE, .tick = MILLISECOND};
static const struct sensor card = {
    .domain = DOMAIN_GPU, .joules_per_count = 1e-6, .tick = MILLISECOND, .gives_power = true};
static const struct sensor cray = {
    .domain = DOMAIN_NODE, .joules_per_count = 1, .tick = 100 * MILLISECOND, .stamped = true};
static const struct sensor rail = {.domain = DOMAIN_CPU, .tick = 50 * MILLISECOND, .gives_power = true};

static struct tracker tracker;
static int64_t now;

static void begin(const struct sensor *sensor, uint64_t count, double watts)
{
    tracker_destroy(&tracker);
    assert_true(tracker_create(&tracker, sensor));
    now = START;
    tracker_add_reading(
        &tracker,
        &(struct reading){.time = now, .count = count, .has_count = sensor->joules_per_count > 0, .value = watts});
    tracker_begin(&tracker, now);
}

static void feed(struct reading reading)
{
    reading.time = now += 100 * MILLISECOND;
    tracker_add_reading(&tracker, &reading);
}

static void count(uint64_t value, double watts)
{
    feed((struct reading){.count = value, .has_count = true, .value = watts});
}

/* The run ends a moment before the last reading, as at a real close. */
static double total(void)
{
    tracker_end(&tracker, now - MILLISECOND);
    tracker_settle(&tracker, now - MILLISECOND);
    return tracker_joules_at(&tracker, now);
}

static uint32_t flags(void)
{
    uint32_t all = 0;
    for (size_t i = 0; i < tracker.run_stats.flagged_periods.count; i++)
        all |= tracker.run_stats.flagged_periods.list[i].flags;
    return all;
}

TEST(one_wrap)
{
    begin(&rapl, 261439000000, NAN);
    count(708000000, NAN);
    assert_near(total(), 1412.3, 0.05);
    assert_int_equal(flags(), 0);
}

TEST(half_an_hour_between_two_marks)
{
    begin(&rapl, 5, NAN);
    for (uint64_t i = 1; i <= 17950; i++)
        count((5 + i * 16300000) % INTEL_RANGE, NAN);
    assert_near(total(), 292585, 0.01);
    assert_int_equal(tracker.run_stats.wraps, 1);
}

TEST(a_falling_counter_leaves_a_flagged_gap_and_counts_on)
{
    begin(&card, UINT64_C(22543273000000), NAN);
    count(UINT64_C(22543283000000), NAN);
    for (uint64_t i = 0; i <= 10; i++)
        count(200000000 + i * 10000000, NAN);
    assert_near(total(), 100, 10);
    assert_int_equal(flags(), PM_MPI_FLAG_JUMP | PM_MPI_FLAG_GAP);
}

TEST(a_reset_is_not_taken_for_a_wrap)
{
    begin(&rapl, 100000000000, NAN);
    for (int i = 0; i < 300; i++)
        count(7, NAN);
    for (uint64_t i = 1; i <= 10; i++)
        count(7 + i * 10000000, NAN);
    assert_near(total(), 95, 5.01);
}

TEST(wraps_during_a_long_outage_are_not_guessed)
{
    begin(&rapl, 0, NAN);
    count(15000000, NAN);
    for (int i = 0; i < 30000; i++)
        feed((struct reading){.value = NAN, .faults = PM_MPI_FLAG_READ_ERROR});
    count(187871671150, NAN);
    count(187886671150, NAN);
    assert_near(total(), 30, 1e-6);
    assert_near(to_seconds(tracker.run_stats.gap), 3000, 0.3);
}

TEST(a_frozen_or_crawling_counter_gives_way_to_power)
{
    for (uint64_t crawl = 0; crawl < 2; crawl++) {
        begin(&card, 16430000, 35);
        for (uint64_t i = 1; i <= 10; i++)
            count(16430000 + crawl * i * 15, 35);
        assert_near(total(), 35, 0.1);
        assert_int_equal(flags(), PM_MPI_FLAG_STUCK | PM_MPI_FLAG_INTEGRATED);
    }
}

TEST(power_before_the_run_does_not_stand_in_for_a_frozen_counter)
{
    begin(&card, 42, 600);
    tracker.run_stats = (struct run_stats){.from = INT64_MAX, .to = INT64_MAX, .joules_before = NAN};
    count(42, 600);
    count(42, 600);
    count(42, 100);
    tracker_begin(&tracker, now);
    for (int i = 0; i < 20; i++)
        count(42, 100);
    assert_near(total(), 200, 0.2);
}

TEST(a_counter_that_comes_back_is_not_counted_twice)
{
    for (uint64_t lost = 0; lost <= 30; lost += 30) {
        begin(&card, 0, 100);
        for (uint64_t i = 1; i <= 100; i++)
            count((i <= 10 ? i : i <= 40 ? 10 : i - lost) * 10000000, 100);
        assert_near(total(), 1000, 0.2);
    }
}

TEST(a_counter_that_never_moves_is_unmeasured)
{
    begin(&rapl, 42, NAN);
    for (int i = 0; i < 30; i++)
        count(42, NAN);
    assert_true(isnan(total()));
}

TEST(a_dead_controllers_last_power_is_no_measurement)
{
    begin(&cray, 42, 300);
    for (int i = 0; i < 30; i++)
        count(42, NAN);
    assert_true(isnan(total()));
}

TEST(a_wrong_range_loses_nothing_until_the_counter_wraps)
{
    begin(&rapl, 2 * INTEL_RANGE, NAN);
    count(2 * INTEL_RANGE + 15000000, NAN);
    assert_near(total(), 15, 1e-6);
}

TEST(the_unknown_sentinel_is_not_integrated)
{
    begin(&rail, 0, 200);
    for (int i = 1; i <= 100; i++)
        feed((struct reading){.value = i == 10 || (i > 40 && i < 70) ? 4294967.295 : 200});
    assert_near(total(), 200 * (10 - to_seconds(tracker.run_stats.gap)), 0.3);
    assert_near(to_seconds(tracker.run_stats.gap), 3, 0.11);
}

/* Wild values among good ones cost nothing, since the counter has gone on counting. */
TEST(stray_values_never_reach_the_total)
{
    for (int run = 0; run < 300; run++) {
        uint64_t value = random_bits() % INTEL_RANGE + INTEL_RANGE, first = value,
                 wrap = run % 2 ? INTEL_RANGE : UINT64_MAX;
        begin(run % 2 ? &rapl : &card, value % wrap, NAN);
        double before = 0;
        for (int i = 0; i < 200; i++) {
            value += (uint64_t)random_between(5e6, 40e6);
            const uint64_t strays[] = {UINT64_MAX, random_bits() | UINT64_C(1) << 60, (value - 100000000) % wrap};
            if (i % 2 == 0 && random_below(4) == 0)
                count(strays[random_below(3)], NAN);
            else if (i % 2 == 0 && random_below(4) == 0)
                feed((struct reading){.value = NAN, .faults = PM_MPI_FLAG_READ_ERROR});
            else
                count(value % wrap, NAN);
            assert_true(curve_last(&tracker.curve)->joules >= before);
            before = curve_last(&tracker.curve)->joules;
        }
        assert_near(total(), (double)(value - first) * 1e-6, 1e-3);
    }
}

/* Values come every 104 ms, are sometimes skipped, and are up to 100 ms old when they appear. */
TEST(ragged_arrival_makes_no_spike)
{
    begin(&cray, 0, NAN);
    for (int64_t tick = 1; tick < 3000; tick += 1 + (random_below(4) == 0)) {
        int64_t time = tick * 104 * MILLISECOND;
        now = START + time + (int64_t)random_between(0, 100e6);
        int64_t stamp = 1734094386309238000 + time + (tick > 1500 ? 3600 * SECOND : 0);
        struct point before = *curve_last(&tracker.curve);
        tracker_add_reading(&tracker, &(struct reading){now, stamp, (uint64_t)(600 * to_seconds(time)), NAN, 0, true});
        const struct point *after = curve_last(&tracker.curve);
        if (tick > 2 && (tick <= 1500 || tick > 1502))
            assert_near((after->joules - before.joules) / to_seconds(after->time - before.time), 600, 40);
        assert_near(to_seconds(after->time - START - time), 0, 0.1);
    }
}

TEST(a_full_curve_keeps_its_energy_its_flags_and_the_last_mark)
{
    struct curve curve;
    assert_true(curve_create(&curve));
    curve.last_mark = 5 * SECOND;
    for (int64_t i = 0; i <= 1000000; i++)
        curve_append(&curve, (struct point){.time = i * 10 * MILLISECOND,
                                            .joules = (double)(i * i),
                                            .reported = NAN,
                                            .flags = i == 77777 ? PM_MPI_FLAG_JUMP : 0});
    assert_near(curve_joules_at(&curve, 5 * SECOND), 500 * 500, 0);
    assert_near(curve_joules_at(&curve, 10000 * SECOND), 1e12, 0);
    assert_int_equal(curve_release(&curve, INT64_MAX), PM_MPI_FLAG_JUMP);
    curve_destroy(&curve);
}

TEST(the_observed_tick_is_not_lengthened_by_missed_updates)
{
    assert_true(isnan(update_times_usual_s(&(struct update_times){0})));
    for (int trial = 0; trial < 1000; trial++) {
        const int64_t tick = (10 + random_below(990)) * MILLISECOND, read = tick * (5 + random_below(25)) / 100;
        const int updates = 20 + random_below(40), missed = 2 + random_below(10);
        struct update_times times = {0};
        int64_t seen = 0;
        for (int update = 1; update <= updates; update++) {
            if (update == missed || update == missed + 5)
                continue;
            const int64_t next_read = (update * tick + read - 1) / read * read;
            update_times_add(&times, next_read - seen);
            seen = next_read;
        }
        assert_near(update_times_usual_s(&times) / to_seconds(tick), 1, 0.04);
    }
}

RUN_TESTS(cmocka_unit_test(the_observed_tick_is_not_lengthened_by_missed_updates), cmocka_unit_test(one_wrap),
          cmocka_unit_test(half_an_hour_between_two_marks),
          cmocka_unit_test(a_falling_counter_leaves_a_flagged_gap_and_counts_on),
          cmocka_unit_test(a_reset_is_not_taken_for_a_wrap),
          cmocka_unit_test(wraps_during_a_long_outage_are_not_guessed),
          cmocka_unit_test(a_frozen_or_crawling_counter_gives_way_to_power),
          cmocka_unit_test(power_before_the_run_does_not_stand_in_for_a_frozen_counter),
          cmocka_unit_test(a_counter_that_comes_back_is_not_counted_twice),
          cmocka_unit_test(a_counter_that_never_moves_is_unmeasured),
          cmocka_unit_test(a_dead_controllers_last_power_is_no_measurement),
          cmocka_unit_test(a_wrong_range_loses_nothing_until_the_counter_wraps),
          cmocka_unit_test(the_unknown_sentinel_is_not_integrated),
          cmocka_unit_test(stray_values_never_reach_the_total), cmocka_unit_test(ragged_arrival_makes_no_spike),
          cmocka_unit_test(a_full_curve_keeps_its_energy_its_flags_and_the_last_mark))
