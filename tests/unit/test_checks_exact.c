/* Meters that check each other, with the real sampler threads, in simulated time. The node has a meter of the whole, a
 * CPU's counter, and a GPU whose power reading is the mean of the last second. */
#include "unit.h"

#include "agent/meter/node_meters.h"

enum { WHOLE, CPU, GPU, SENSORS, MOST_STEPS = 4096 };

#define GPU_LIMIT_W 700.0
#define WHOLE_TICK (100 * MILLISECOND)

/* The load is a staircase that starts at `origin`. */
static struct step {
    int64_t until;
    double cpu_w, gpu_w;
} steps[MOST_STEPS];
static size_t step_count;
static int64_t origin;

/* From `from` on, a sensor counts this share of the truth. */
static struct fault {
    int64_t from;
    double share;
} faults[SENSORS];
static double whole_per_parts;
static int64_t whole_lag, power_window;

static double true_joules(int sensor, int64_t time)
{
    double joules = 0;
    int64_t from = origin - 10 * SECOND;
    for (const struct step *step = steps; step < steps + step_count && from < time; from = origin + step++->until) {
        const int64_t until = step + 1 < steps + step_count ? min_i64(time, origin + step->until) : time;
        joules += ((sensor != GPU ? step->cpu_w : 0) + (sensor != CPU ? step->gpu_w : 0)) * to_seconds(until - from);
    }
    return sensor == WHOLE ? joules * whole_per_parts : joules;
}

static double counted_joules(int sensor, int64_t time)
{
    const double sound_j = true_joules(sensor, min_i64(time, origin + faults[sensor].from));
    return sound_j + faults[sensor].share * (true_joules(sensor, time) - sound_j);
}

static void discover(struct sensor_set *set)
{
    sensor_add(set, (struct sensor){.domain = DOMAIN_NODE, .joules_per_count = 1, .tick = WHOLE_TICK}, "whole");
    sensor_add(set, (struct sensor){.domain = DOMAIN_CPU, .joules_per_count = 1e-6, .tick = MILLISECOND}, "cpu");
    sensor_add(set,
               (struct sensor){.domain = DOMAIN_GPU,
                               .joules_per_count = 1e-3,
                               .tick = WHOLE_TICK,
                               .gives_power = true,
                               .limit_w = GPU_LIMIT_W},
               "gpu");
    set->sensors[WHOLE].unreadable = whole_per_parts == 0;
}

static void read_node(struct sensor_set *set, bool with_gauges, struct reading *readings)
{
    (void)with_gauges;
    const int64_t now = clock_now(), update = now - now % WHOLE_TICK, times[] = {update - whole_lag, now, update};
    for (int i = 0; i < SENSORS; i++) {
        readings[i].has_count = true;
        readings[i].count = (uint64_t)(counted_joules(i, times[i]) / set->sensors[i].joules_per_count);
    }
    readings[GPU].value =
        (true_joules(GPU, update) - true_joules(GPU, update - power_window)) / to_seconds(power_window);
}

static void describe_sound_node(double whole_share)
{
    for (int i = 0; i < SENSORS; i++)
        faults[i] = (struct fault){.share = 1};
    whole_per_parts = whole_share;
    whole_lag = 0;
    power_window = SECOND;
    steps[0] = (struct step){.cpu_w = 100, .gpu_w = 300};
    step_count = 1;
}

struct outcome {
    double joules, parts_j, late_j, gap_s;
    int64_t opening;
    uint32_t flags;
    enum scope scope;
    char remarks[REMARKS_SIZE];
};

/* Reads the node four times a second, as the agent does. */
static struct outcome run_for(int64_t length)
{
    static const struct source source = {.id = SOURCE_ROCM, .discover = discover, .read = read_node};
    clock_nap(20 * SECOND);
    origin = clock_now();
    struct node_meters *meters = node_meters_open(&(struct source_options){.interval = 100 * MILLISECOND},
                                                  "/nonexistent", (const struct source *[]){&source}, 1);
    const int64_t begin = clock_now(), end = begin + length;
    struct outcome outcome = {.opening = begin - origin};
    struct span span;
    node_meters_begin(meters, begin);
    for (bool is_last = false; !is_last;) {
        clock_sleep_until(min_i64(end, clock_now() + 268 * MILLISECOND));
        is_last = clock_now() == end;
        if (is_last)
            node_meters_end(meters, end);
        node_meters_span(meters, is_last ? end : max_i64(begin, node_meters_known_until(meters, clock_now())), &span);
        assert_true(span.joules[COMPONENT_TOTAL] >= outcome.joules);
        outcome.joules = span.joules[COMPONENT_TOTAL];
        outcome.flags |= span.flags | span.flags_before;
    }
    for (size_t i = 0; i < SENSORS; i++) {
        struct sensor_summary summary;
        node_meters_summarise(meters, i, end, &summary);
        outcome.late_j += summary.late_j;
        outcome.gap_s += summary.components ? summary.gap_s : 0;
    }
    outcome.parts_j = true_joules(CPU, end) - true_joules(CPU, begin) + true_joules(GPU, end) - true_joules(GPU, begin);
    outcome.scope = node_meters_scope(meters);
    memcpy(outcome.remarks, node_meters_remarks(meters), REMARKS_SIZE);
    node_meters_close(meters);
    return outcome;
}

TEST(sound_nodes_get_no_flag_whatever_their_load_and_lag)
{
    for (int trial = 0; trial < 150; trial++) {
        describe_sound_node(trial % 2 ? 1 / 1.14 : random_between(0.88, 1.5));
        whole_lag = (int64_t)(random_between(0, 0.3) * 1e9);
        const double mean_s = exp(random_between(log(0.05), log(5)));
        double until_s = random_between(-1.5, 0);
        for (step_count = 0; until_s < 30; step_count++) {
            until_s += mean_s * random_between(0.2, 1.8);
            steps[step_count] =
                (struct step){.until = (int64_t)(until_s * 1e9),
                              .cpu_w = random_between(0, 1) < 0.5 ? 30 : random_between(30, 300),
                              .gpu_w = random_between(0, 1) < 0.5 ? 60 : random_between(60, GPU_LIMIT_W)};
        }
        const struct outcome outcome = run_for((int64_t)(random_between(1, 25) * 1e9));
        assert_string_equal(outcome.remarks, "");
        assert_true(outcome.flags == 0 && outcome.scope == SCOPE_NODE);
    }
}

/* As measured on a real A100, whose loop had 52 ms at 191 W and 52 ms at 67 W. */
TEST(power_readings_that_cover_a_quarter_of_the_time_get_no_flag)
{
    for (int64_t half_period = 40 * MILLISECOND; half_period <= 60 * MILLISECOND; half_period += MILLISECOND) {
        if (half_period == WHOLE_TICK / 2)
            continue;
        describe_sound_node(0);
        power_window = WHOLE_TICK / 4;
        for (step_count = 0; step_count < 600; step_count++)
            steps[step_count] = (struct step){
                .until = (int64_t)step_count * half_period, .cpu_w = 100, .gpu_w = step_count % 2 ? 191 : 67};
        assert_string_equal(run_for(20 * SECOND).remarks, "");
    }
}

TEST(a_steady_sound_node_opens_without_a_trial)
{
    describe_sound_node(1 / 1.14);
    assert_true(run_for(SECOND).opening <= WHOLE_TICK + 5 * MILLISECOND);
}

TEST(a_low_whole_is_dropped_before_the_run)
{
    describe_sound_node(6.0 / 45);
    const struct outcome outcome = run_for(500 * MILLISECOND);
    assert_near(outcome.joules, outcome.parts_j, 2);
    assert_true(outcome.scope == SCOPE_PARTS && outcome.flags == PM_MPI_FLAG_IMPLAUSIBLE && outcome.late_j == 0);
    assert_true(outcome.opening < 2 * SECOND);
}

TEST(a_whole_that_fails_in_the_run_gives_way_once_its_parts_have_caught_up)
{
    describe_sound_node(1.25);
    faults[WHOLE] = (struct fault){.from = 40 * SECOND, .share = 0.4};
    struct outcome outcome = run_for(70 * SECOND);
    assert_near(outcome.joules, outcome.parts_j, 2);
    assert_true(outcome.scope == SCOPE_PARTS && outcome.gap_s == 0);

    outcome = run_for(50 * SECOND);
    assert_true(outcome.scope == SCOPE_NODE && outcome.flags == (PM_MPI_FLAG_IMPLAUSIBLE | PM_MPI_FLAG_GAP));
    assert_near(outcome.gap_s, 6, 1.5);
}

TEST(a_run_too_short_for_three_windows_is_judged_as_a_whole)
{
    describe_sound_node(1);
    faults[WHOLE] = (struct fault){.from = 300 * MILLISECOND, .share = 0.2};
    const struct outcome outcome = run_for(2500 * MILLISECOND);
    assert_near(outcome.joules, outcome.parts_j, 2);
    assert_near(outcome.late_j, 0.8 * 400 * 2.3, 50);
}

TEST(a_low_counter_is_made_up_for_from_its_power_readings)
{
    for (int64_t from = -5 * SECOND; from < 6 * SECOND; from += 10 * SECOND) {
        describe_sound_node(0);
        faults[GPU] = (struct fault){.from = from, .share = 0.57};
        const struct outcome outcome = run_for(20 * SECOND);
        assert_near(outcome.joules, outcome.parts_j, 0.002 * outcome.parts_j);
        assert_true(outcome.flags & PM_MPI_FLAG_INTEGRATED && (outcome.late_j > 0) == (from > 0));
        assert_non_null(strstr(outcome.remarks, "rocm gpu counts 17"));
    }
}

TEST(a_doubt_at_open_lasts_although_the_power_changes)
{
    describe_sound_node(0);
    power_window = MILLISECOND;
    faults[GPU] = (struct fault){.from = -5 * SECOND, .share = 0.57};
    steps[0].until = 250 * MILLISECOND;
    steps[step_count++] = (struct step){.cpu_w = 100, .gpu_w = 200};
    const struct outcome outcome = run_for(100 * MILLISECOND);
    assert_true(outcome.flags == (PM_MPI_FLAG_IMPLAUSIBLE | PM_MPI_FLAG_INTEGRATED) && outcome.late_j == 0);
}

TEST(a_low_counter_that_the_first_look_misses_is_found_in_a_short_run)
{
    describe_sound_node(0);
    faults[GPU] = (struct fault){.from = 150 * MILLISECOND, .share = 0.57};
    const struct outcome outcome = run_for(2500 * MILLISECOND);
    assert_true(outcome.opening < TRIAL_WINDOW && outcome.flags & PM_MPI_FLAG_IMPLAUSIBLE);
    assert_near(outcome.joules, outcome.parts_j, 0.01 * outcome.parts_j);
}

TEST(a_counter_that_leaves_its_limit_behind_is_soon_ignored)
{
    describe_sound_node(0);
    faults[GPU] = (struct fault){.from = 5 * SECOND, .share = 5};
    const struct outcome outcome = run_for(60 * SECOND);
    assert_true(outcome.joules > outcome.parts_j && outcome.joules < outcome.parts_j + 4 * 4 * 300);
    assert_non_null(strstr(outcome.remarks, "but its limit is 700.0 W, so its power readings are used"));
}

static int64_t answers_from, read_length;
static int reads;

static void discover_rail(struct sensor_set *set)
{
    sensor_add(set, (struct sensor){.domain = DOMAIN_NODE, .gives_power = true, .tick = 50 * MILLISECOND}, "rail");
}

static void read_rail(struct sensor_set *set, bool with_gauges, struct reading *readings)
{
    (void)set, (void)with_gauges;
    reads++;
    clock_nap(read_length);
    *readings = clock_now() >= answers_from ? (struct reading){.value = 100}
                                            : (struct reading){.value = NAN, .faults = PM_MPI_FLAG_READ_ERROR};
}

/* Returns the time in gaps. */
static double run_rail(int64_t silence, int64_t length)
{
    static const struct source source = {.id = SOURCE_ROCM, .discover = discover_rail, .read = read_rail};
    struct sensor_summary summary;
    reads = 0;
    answers_from = clock_now() + silence;
    struct node_meters *meters = node_meters_open(&(struct source_options){.interval = 100 * MILLISECOND},
                                                  "/nonexistent", (const struct source *[]){&source}, 1);
    node_meters_begin(meters, clock_now());
    clock_nap(length);
    const int64_t end = clock_now();
    node_meters_end(meters, end);
    node_meters_summarise(meters, 0, end, &summary);
    node_meters_close(meters);
    return summary.gap_s;
}

TEST(a_meter_that_never_answers_is_left_alone_but_one_that_is_late_is_found)
{
    assert_near(run_rail(3600 * SECOND, 600 * SECOND), 600, 0.1);
    assert_in_range(reads, 10, 17);
    assert_true(run_rail(10 * SECOND, 60 * SECOND) < 20);
    read_length = 5 * SECOND;
    run_rail(3600 * SECOND, 60 * SECOND);
    assert_int_equal(reads, 1);
}

RUN_TESTS(cmocka_unit_test(sound_nodes_get_no_flag_whatever_their_load_and_lag),
          cmocka_unit_test(power_readings_that_cover_a_quarter_of_the_time_get_no_flag),
          cmocka_unit_test(a_steady_sound_node_opens_without_a_trial),
          cmocka_unit_test(a_low_whole_is_dropped_before_the_run),
          cmocka_unit_test(a_whole_that_fails_in_the_run_gives_way_once_its_parts_have_caught_up),
          cmocka_unit_test(a_run_too_short_for_three_windows_is_judged_as_a_whole),
          cmocka_unit_test(a_low_counter_is_made_up_for_from_its_power_readings),
          cmocka_unit_test(a_doubt_at_open_lasts_although_the_power_changes),
          cmocka_unit_test(a_low_counter_that_the_first_look_misses_is_found_in_a_short_run),
          cmocka_unit_test(a_counter_that_leaves_its_limit_behind_is_soon_ignored),
          cmocka_unit_test(a_meter_that_never_answers_is_left_alone_but_one_that_is_late_is_found))
