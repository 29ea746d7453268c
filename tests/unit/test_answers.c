#include "unit.h"

#include "analysis/comparison/scaling.h"
#include "analysis/run/log_lines.h"
#include "analysis/run/step_fit.h"
#include "analysis/run/suspended.h"
#include "common/store/result_reader.h"

#include <stdlib.h>

static double normal(void)
{
    return sqrt(-2 * log(random_between(1e-12, 1))) * cos(random_between(0, 2 * M_PI));
}

TEST(noise_alone_is_seldom_taken_for_a_difference)
{
    int false_alarms = 0, found = 0;
    for (int trial = 0; trial < 4000; trial++) {
        struct moments a = {0}, b = {0}, far = {0};
        for (int i = 2 + random_below(12); i > 0; i--)
            moments_add(&a, 100 + normal());
        for (int i = 1 + random_below(12); i > 0; i--) {
            moments_add(&b, 100 + normal());
            moments_add(&far, 110 + normal());
        }
        false_alarms += moments_compare(&a, &b).verdict == VERDICT_REAL;
        found += moments_compare(&a, &far).verdict == VERDICT_REAL;
    }
    assert_in_range(false_alarms, 100, 240);
    assert_in_range(found, 3600, 4000); /* two runs a side need a wide gap */
    assert_int_equal(moments_compare(&(struct moments){1, 5, 0}, &(struct moments){1, 50, 0}).verdict, VERDICT_UNKNOWN);
}

TEST(the_interval_of_a_ratio_holds_however_uncertain_the_divisor)
{
    int held = 0;
    for (int trial = 0; trial < 4000; trial++) {
        const double truth = exp(random_between(-2, 2)),
                     errors[] = {truth * random_between(0, 0.3), random_between(0, 0.3)};
        double low, high;
        ratio_interval((struct uncertain){fabs(truth + errors[0] * normal()), 1.96 * errors[0], 1.96 * errors[0]},
                       (struct uncertain){fabs(1 + errors[1] * normal()), 1.96 * errors[1], 1.96 * errors[1]}, &low,
                       &high);
        held += low <= truth && truth <= high;
    }
    assert_in_range(held, 3760, 3840);
}

/* One and two degrees of freedom have closed forms. The other values are from printed tables. */
TEST(students_distribution_is_right_between_whole_degrees_of_freedom_too)
{
    for (int trial = 0; trial < 200; trial++) {
        const double t = exp(random_between(-3, 5)), freedom = random_between(1, 50);
        assert_near(student_chance(t, 1), 1 - 2 * atan(t) / M_PI, 1e-7);
        assert_near(student_chance(t, 2), 1 - t / sqrt(2 + t * t), 1e-7);
        assert_true(student_chance(t, freedom + 0.1) <= student_chance(t, freedom) + 1e-9);
        assert_near(student_chance(student_critical(freedom), freedom), 0.05, 1e-6);
    }
    assert_near(student_critical(1), 12.706, 0.001);
    assert_near(student_critical(5), 2.571, 0.001);
    assert_near(student_critical(120), 1.980, 0.001);
    assert_near(student_critical(1e6), 1.960, 0.003);
}

static struct scaling_point by_the_law(double serial, double dynamic, double base, double size)
{
    const double time = serial + (1 - serial) * base / size, efficiency = base / (size * time);
    return (struct scaling_point){size, size, 300 * time, 7e6 * ((1 - dynamic) / efficiency + dynamic)};
}

TEST(the_laws_are_recovered_and_foresee_a_size_not_run)
{
    for (int trial = 0; trial < 500; trial++) {
        const double serial = random_between(0.02, 0.9), dynamic = random_between(0, 1), base = 1 + random_below(128);
        struct scaling_point points[6];
        const size_t count = 2 + (size_t)random_below(5);
        for (size_t i = 0; i < count; i++)
            points[i] = by_the_law(serial, dynamic, base, base * (double)(1 + i * i));
        const struct scaling_law law = scaling_fit(points, count, false);
        assert_near(law.serial_share, serial, 1e-9);
        assert_near(law.dynamic_share, dynamic, 1e-9);
        assert_near(scaling_predict(&law, 99 * base).energy_j / by_the_law(serial, dynamic, base, 99 * base).energy_j,
                    1, 1e-9);
    }
    const struct scaling_law perfect = scaling_fit((struct scaling_point[]){{1, 1, 8, 100}, {2, 2, 4, 100}}, 2, false);
    assert_true(isnan(perfect.dynamic_share) && scaling_predict(&perfect, 4).energy_j == 100);
}

TEST(a_period_is_found_among_noise_and_none_is_made_up)
{
    for (int trial = 0; trial < 60; trial++) {
        const int period = 5 + random_below(300), offset = random_below(period);
        const double height = random_between(5, 40);
        const bool is_periodic = trial % 2;
        struct steps steps = {0};
        struct record row = {.kind = KIND_OPEN};
        steps_add(&steps, &row, 1);
        row.kind = KIND_MARK;
        for (row.step = 1; row.step <= 30L * period; row.step++) {
            const bool spikes = is_periodic ? row.step % period == offset : random_below(period) == 0;
            row.measures.energy_j[COMPONENT_TOTAL] += random_between(0.8, 1.2) * (spikes || row.step == 1 ? height : 1);
            steps_add(&steps, &row, 1);
        }
        struct spikes levels[SPIKE_LEVELS];
        assert_int_equal(steps_find_spikes(&steps, false, levels), 1);
        assert_int_equal(levels[0].period, is_periodic ? period : 0);
        assert_near(levels[0].typical / height, 1, 0.15);
        steps_free(&steps);
    }
}

TEST(a_substep_that_recurs_is_found_among_other_spikes_and_seldom_made_up)
{
    int made_up = 0;
    for (int trial = 0; trial < 600; trial++) {
        const bool recurs = trial % 3 == 0;
        const int period = 5 + random_below(100),
                  count = recurs ? period * (5 + random_below(20)) : 10 + random_below(1000);
        const double spike_chance = exp(random_between(log(0.002), log(0.2)));
        struct steps steps = {0};
        for (int step = 1; step <= count; step++) {
            const double usual =
                random_between(0.8, 1.2) * (random_between(0, 1) < spike_chance ? random_between(3, 12) : 1);
            steps_add_time(&steps, step,
                           step == 1 ? 500 : usual + (recurs && step % period == 0 ? random_between(40, 60) : 0),
                           SIZE_MAX);
        }
        const int64_t found = steps_find_recurring(&steps).period;
        assert_true(!recurs || found == period);
        made_up += !recurs && found != 0;
        steps_free(&steps);
    }
    assert_in_range(made_up, 0, 400 / 20);
}

enum { STEPS = 1000, ROWS = 2 * STEPS + 1, RESTART_PERIOD = 100, LONG_RESTART = 500 };

/* Each step works for 7 ms at 940 W. Some then write a restart file at 520 W, for 70 ms or once for 10 s. */
static double true_restart_s(int64_t step)
{
    return step == LONG_RESTART ? 10 : step % RESTART_PERIOD == 50 ? 0.07 : 0;
}

/* The rows have the true energy, and get that of a meter with a tick of 0.1 s. */
static void blur(struct record *rows)
{
    static double at_tick[256];
    for (size_t tick = 1, row = 1; tick < COUNT_OF(at_tick); tick++) {
        while (row < ROWS - 2 && rows[row].time_s < 0.1 * (double)tick)
            row++;
        at_tick[tick] = rows[row].measures.energy_j[COMPONENT_TOTAL] +
                        (rows[row].substep == 1 ? 940 : 520) * (0.1 * (double)tick - rows[row].time_s);
    }
    for (struct record *row = rows; row < rows + ROWS; row++) {
        const size_t tick = (size_t)(row->time_s / 0.1);
        row->measures.energy_j[COMPONENT_TOTAL] =
            at_tick[tick] + (at_tick[tick + 1] - at_tick[tick]) * (row->time_s / 0.1 - (double)tick);
    }
}

TEST(steps_get_the_corrections_of_their_substeps)
{
    static struct result result;
    struct record *rows = calloc(ROWS, sizeof *rows);
    double true_j[2] = {0}, time_s = 0;
    for (int i = 1; i < ROWS; i++) {
        const int step = (i + 1) / 2, substep = 2 - i % 2;
        const double length_s = substep == 1 ? 0.007 : true_restart_s(step);
        true_j[substep - 1] += length_s * (substep == 1 ? 940 : 520);
        rows[i] = (struct record){time_s += length_s, step, substep, KIND_MARK, {.energy_j = {true_j[0] + true_j[1]}}};
    }
    blur(rows);
    substeps_init(&result.substeps);
    for (int i = 0; i < ROWS; i++)
        substeps_add(&result.substeps, &rows[i]);
    steps_add(&result.steps, rows, ROWS);
    for (int i = 0; i < 2; i++)
        result.substeps.list[i].estimate.energy_j[COMPONENT_TOTAL] = true_j[i];
    result.sensors = &(struct sensor_row){.counted = 1, .tick_s = 0.1};
    result.sensor_count = 1;
    result.reader =
        result_reader_of_rows(&result.attributes, (struct rows){&records_table, .count = ROWS, .data = rows},
                              (struct rows){&nodes_table, .data = calloc(1, sizeof(struct node_row))});

    const double restart_j = 0.007 * 940 + 0.07 * 520;
    double direct_j = 0, fitted_j = 0, all_j = 0;
    for (int step = 50; step < STEPS; step += RESTART_PERIOD)
        direct_j += result.steps.list[step - 1].joules / 10;
    step_fit_apply(&result);
    for (int step = 1; step <= STEPS; step++) {
        all_j += result.steps.list[step - 1].joules;
        fitted_j += step % RESTART_PERIOD == 50 ? result.steps.list[step - 1].joules / 10 : 0;
    }
    assert_true(direct_j > 1.25 * restart_j);
    assert_near(fitted_j, restart_j, 0.06 * restart_j);
    assert_near(result.steps.list[LONG_RESTART - 1].joules, 5200 + 0.007 * 940, 26);
    assert_near(all_j, true_j[0] + true_j[1], 0.01);
    result_reader_close(result.reader);
    steps_free(&result.steps);
}

static bool read_log(struct log_lines *lines, char *text, size_t size)
{
    char problem[256];
    FILE *file = fmemopen(text, size, "r");
    const bool good = log_lines_read(lines, file, problem, sizeof problem);
    (void)fclose(file);
    return good;
}

TEST(a_log_reads_the_same_however_it_was_saved_and_survives_damage)
{
    static const char *const separators[] = {" ", "\t", ";", "   ", " ; ", ",", ", ", "\",\""};
    for (int trial = 0; trial < 600; trial++) {
        const int choice = random_below(COUNT_OF(separators));
        const char *gap = separators[choice], *end = random_below(2) ? "\n" : "\r\n\r\n";
        const char point = choice < 5 && random_below(2) ? ',' : '.';
        char text[2048];
        int used = snprintf(
            text, sizeof text, "%s%s",
            random_below(2) ? "\xEF\xBB\xBF"
                              "2014 runs, ARCHER\n"
                            : "",
            random_below(4) ? "PM_MPI_LIB v3.1.0: Time (s), step, substep, average power (W), energy used (J)\n" : "");
        for (int i = 0; i < 10; i++)
            used += snprintf(text + used, sizeof text - (size_t)used, "%d%c250%s%d%s1%s300%c5%s%d%s", i, point, gap,
                             i - 1, gap, gap, point, gap, 1000 * i, end);
        struct log_lines lines;
        assert_true(read_log(&lines, text, (size_t)used) && lines.count == 10);
        assert_memory_equal(lines.list[9].values,
                            ((double[LOG_FIELDS]){[LOG_TIME] = 9.25, 8, 1, 300.5, [LOG_ENERGIES] = 9000}),
                            sizeof lines.list->values);
        free(lines.list);
        for (int i = 0; i < 4; i++)
            text[random_below(used)] = (char)random_bits();
        assert_true(!read_log(&lines, text, 1 + (size_t)random_below(used)) || lines.count <= 10);
        free(lines.list);
    }
}

TEST(suspensions_add_up_in_energy_over_nodes_but_in_time_only_within_one)
{
    const struct event_row events[] = {
        {.node = 0, .flags = PM_MPI_FLAG_SUSPENDED, .start_s = 10, .affected_s = 2, .value = 200},
        {.node = 0, .flags = PM_MPI_FLAG_SUSPENDED, .start_s = 20, .affected_s = 3, .value = 300},
        {.node = 1, .flags = PM_MPI_FLAG_CAP_CHANGED, .start_s = 1, .affected_s = 50, .value = 400},
        {.node = 2, .flags = PM_MPI_FLAG_SUSPENDED, .start_s = 9, .affected_s = 4, .value = 800}};
    const struct suspended sum = suspended_sum(events, COUNT_OF(events));
    assert_true(sum.nodes == 2 && sum.first_s == 9 && sum.time_s == 5 && sum.joules == 1300);
}

RUN_TESTS(cmocka_unit_test(suspensions_add_up_in_energy_over_nodes_but_in_time_only_within_one),
          cmocka_unit_test(steps_get_the_corrections_of_their_substeps),
          cmocka_unit_test(noise_alone_is_seldom_taken_for_a_difference),
          cmocka_unit_test(the_interval_of_a_ratio_holds_however_uncertain_the_divisor),
          cmocka_unit_test(students_distribution_is_right_between_whole_degrees_of_freedom_too),
          cmocka_unit_test(a_substep_that_recurs_is_found_among_other_spikes_and_seldom_made_up),
          cmocka_unit_test(the_laws_are_recovered_and_foresee_a_size_not_run),
          cmocka_unit_test(a_period_is_found_among_noise_and_none_is_made_up),
          cmocka_unit_test(a_log_reads_the_same_however_it_was_saved_and_survives_damage))
