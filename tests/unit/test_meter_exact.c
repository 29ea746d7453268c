/* The meter, with its real sources and sampler threads, in simulated time. Each bound follows from a meter's tick. */
#include "unit.h"

#include "simulated_node.h"

static const struct power_phase steady[] = {{SECOND, 150}, {0}};
static const struct power_phase two_phases[] = {{60 * MILLISECOND, 150}, {40 * MILLISECOND, 50}, {0}};

static double joules_at(struct node_meters *meters, int64_t time)
{
    struct span span;
    node_meters_span(meters, time, &span);
    return span.joules[COMPONENT_TOTAL];
}

static struct sensor_summary end_now(struct node_meters *meters)
{
    struct sensor_summary summary;
    const int64_t end = clock_now();
    node_meters_end(meters, end);
    node_meters_summarise(meters, 0, end, &summary);
    return summary;
}

TEST(rapl_resolves_phases_of_60_and_40_ms_at_their_marks)
{
    enum { MARKS = 40 };
    struct node_meters *meters = simulated_node_open(&(struct simulated_node){.phases = two_phases}, 100 * MILLISECOND);
    int64_t marks[MARKS + 1] = {simulated_node_await_cycle()};
    node_meters_begin(meters, marks[0]);
    for (int i = 0; i < MARKS; i++) {
        clock_nap(two_phases[i % 2].length);
        node_meters_note_mark(meters, marks[i + 1] = clock_now(), true);
    }
    end_now(meters);
    double before_j = 0, phase_j[2] = {0};
    for (int i = 0; i < MARKS; i++) {
        const double joules = joules_at(meters, marks[i + 1]);
        assert_near(joules, true_joules(marks[0], marks[i + 1]), 0.15);
        phase_j[i % 2] += joules - before_j;
        before_j = joules;
    }
    /* A reading is half a tick old on average, so each of 40 edges moves up to 0.5 ms of the 100 W step. */
    assert_near(phase_j[0], 180, 2);
    assert_near(phase_j[1], 40, 2);
    simulated_node_close(meters);
}

/* Reads are sometimes one tick of RAPL apart, and the slope between two such reads can be off by a factor of two. */
TEST(rapl_gives_a_steady_power_however_close_two_reads_are)
{
    enum { MARKS = 200 };
    struct node_meters *meters = simulated_node_open(&(struct simulated_node){.phases = steady}, 100 * MILLISECOND);
    int64_t marks[MARKS + 1] = {clock_now()};
    node_meters_begin(meters, marks[0]);
    for (int i = 1; i <= MARKS; i++) {
        clock_nap((int64_t)(random_between(0.3, i % 10 ? 5 : 105) * MILLISECOND));
        node_meters_note_mark(meters, marks[i] = clock_now(), true);
    }
    end_now(meters);
    for (int i = 0; i <= MARKS; i++) {
        struct span span;
        node_meters_span(meters, marks[i], &span);
        assert_near(span.watts[COMPONENT_TOTAL], 150, 150 * 0.1);
    }
    simulated_node_close(meters);
}

TEST(rapl_misses_no_wrap_between_marks)
{
    struct simulated_node node = {.phases = steady, .wraps_at_uj = 60000000};
    struct node_meters *meters = simulated_node_open(&node, 10 * SECOND);
    node_meters_begin(meters, clock_now());
    clock_nap(4 * SECOND);
    const struct sensor_summary summary = end_now(meters);
    assert_near(summary.joules, 600, 0.15);
    assert_true(summary.wraps == 10 && summary.flags == 0);
    simulated_node_close(meters);
}

TEST(a_cray_meter_follows_ten_minutes_to_within_its_rounding_and_one_tick)
{
    static const struct power_phase slow[] = {{1730 * MILLISECOND, 520}, {1190 * MILLISECOND, 260}, {0}};
    struct node_meters *meters = simulated_node_open(&(struct simulated_node){SIMULATED_CRAY, .phases = slow}, SECOND);
    const int64_t begin = simulated_node_await_cycle() + 500 * MILLISECOND;
    clock_sleep_until(begin);
    node_meters_begin(meters, begin);
    for (int64_t time = begin; time < begin + 600 * SECOND; time += 2920 * MILLISECOND) {
        clock_sleep_until(time + 250 * MILLISECOND);
        assert_true(node_meters_known_until(meters, clock_now()) >= time);
        assert_near(joules_at(meters, time), true_joules(begin, time), 3);
    }
    assert_int_equal(end_now(meters).flags, 0);
    simulated_node_close(meters);
}

TEST(a_first_update_that_is_seen_late_adds_nothing_to_the_total)
{
    for (int64_t late = 15 * MILLISECOND; late < 500 * MILLISECOND; late += 20 * MILLISECOND) {
        struct simulated_node node = {SIMULATED_CRAY, .phases = steady, .starved_for = 100 * MILLISECOND + late};
        struct node_meters *meters = simulated_node_open(&node, SECOND);
        node_meters_begin(meters, clock_now());
        clock_nap(3 * SECOND);
        assert_near(end_now(meters).joules, 450, 1.5);
        simulated_node_close(meters);
    }
}

TEST(a_counter_that_returns_makes_up_for_its_gap)
{
    struct simulated_node node = {.phases = steady};
    struct node_meters *meters = simulated_node_open(&node, 10 * MILLISECOND);
    node_meters_begin(meters, clock_now());
    clock_nap(500 * MILLISECOND);
    node.fault = METER_EMPTY;
    clock_nap(1500 * MILLISECOND);
    node.fault = METER_SOUND;
    clock_nap(SECOND);
    const struct sensor_summary summary = end_now(meters);
    assert_near(summary.joules, 450, 0.15);
    assert_near(summary.gap_s, 1.5, 0.021);
    assert_int_equal(summary.flags, PM_MPI_FLAG_READ_ERROR | PM_MPI_FLAG_GAP);
    simulated_node_close(meters);
}

TEST(a_frozen_cray_controller_is_a_gap_and_its_last_power_is_not_integrated)
{
    struct simulated_node node = {SIMULATED_CRAY, .phases = steady};
    struct node_meters *meters = simulated_node_open(&node, SECOND);
    node_meters_begin(meters, clock_now());
    clock_nap(2050 * MILLISECOND);
    node.fault = METER_FROZEN;
    clock_nap(2950 * MILLISECOND);
    const struct sensor_summary summary = end_now(meters);
    assert_near(summary.joules, 300, 1.5);
    assert_near(summary.gap_s, 3, 0.005);
    assert_int_equal(summary.flags, PM_MPI_FLAG_STUCK | PM_MPI_FLAG_GAP);
    simulated_node_close(meters);
}

TEST(idle_power_is_the_mean_of_the_wait)
{
    struct node_meters *meters =
        simulated_node_open(&(struct simulated_node){SIMULATED_CRAY, .phases = steady}, SECOND);
    node_meters_measure_idle(meters, 5 * SECOND);
    node_meters_begin(meters, clock_now());
    clock_nap(SECOND);
    assert_near(end_now(meters).idle_w, 150, 0.25);
    simulated_node_close(meters);
}

static int64_t hangs_at;

static void discover_card(struct sensor_set *set)
{
    sensor_add(set, (struct sensor){.domain = DOMAIN_GPU, .joules_per_count = 1e-6, .tick = MILLISECOND}, "gpu0");
}

static void read_card(struct sensor_set *set, bool with_gauges, struct reading *readings)
{
    (void)set, (void)with_gauges;
    if (clock_now() >= hangs_at)
        clock_nap(60 * SECOND);
    *readings = (struct reading){.count = (uint64_t)(300e6 * to_seconds(clock_now())), .has_count = true, .value = NAN};
}

TEST(a_hung_source_holds_up_neither_rows_nor_the_end)
{
    const struct source card = {.id = SOURCE_ROCM, .discover = discover_card, .read = read_card};
    hangs_at = clock_now() + 2 * SECOND;
    struct node_meters *meters = node_meters_open(&(struct source_options){.interval = 10 * MILLISECOND}, "/",
                                                  (const struct source *[]){&card}, 1);
    const int64_t begin = clock_now();
    node_meters_begin(meters, begin);
    while (clock_now() < begin + 5 * SECOND) {
        clock_nap(10 * MILLISECOND);
        assert_true(node_meters_known_until(meters, clock_now()) >= clock_now() - 1020 * MILLISECOND);
    }
    const struct sensor_summary summary = end_now(meters);
    assert_true(clock_now() == begin + 5 * SECOND);
    assert_near(summary.joules, 300 * to_seconds(hangs_at - begin), 300 * 0.011);
    assert_int_equal(summary.flags, PM_MPI_FLAG_HUNG | PM_MPI_FLAG_GAP);
    node_meters_close(meters);
    clock_nap(60 * SECOND);
}

RUN_TESTS(cmocka_unit_test(rapl_resolves_phases_of_60_and_40_ms_at_their_marks),
          cmocka_unit_test(rapl_gives_a_steady_power_however_close_two_reads_are),
          cmocka_unit_test(rapl_misses_no_wrap_between_marks),
          cmocka_unit_test(a_cray_meter_follows_ten_minutes_to_within_its_rounding_and_one_tick),
          cmocka_unit_test(a_first_update_that_is_seen_late_adds_nothing_to_the_total),
          cmocka_unit_test(a_counter_that_returns_makes_up_for_its_gap),
          cmocka_unit_test(a_frozen_cray_controller_is_a_gap_and_its_last_power_is_not_integrated),
          cmocka_unit_test(idle_power_is_the_mean_of_the_wait),
          cmocka_unit_test(a_hung_source_holds_up_neither_rows_nor_the_end))
