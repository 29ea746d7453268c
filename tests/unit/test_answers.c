#include "unit.h"

#include "analysis/log_lines.h"
#include "analysis/scaling.h"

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
        false_alarms += moments_compare(&a, &b) == VERDICT_REAL;
        found += moments_compare(&a, &far) == VERDICT_REAL;
    }
    assert_in_range(false_alarms, 100, 240);
    assert_in_range(found, 3600, 4000); /* two runs a side need a wide gap */
    assert_int_equal(moments_compare(&(struct moments){1, 5, 0}, &(struct moments){1, 50, 0}), VERDICT_UNKNOWN);
}

static struct scaling_point by_the_law(double serial, double dynamic, double base, double size)
{
    const double time = serial + (1 - serial) * base / size, efficiency = base / (size * time);
    return (struct scaling_point){size, 300 * time, 7e6 * ((1 - dynamic) / efficiency + dynamic)};
}

TEST(the_laws_are_recovered_and_foresee_a_size_not_run)
{
    for (int trial = 0; trial < 500; trial++) {
        const double serial = random_between(0.02, 0.9), dynamic = random_between(0, 1), base = 1 + random_below(128);
        struct scaling_point points[6];
        const size_t count = 2 + (size_t)random_below(5);
        for (size_t i = 0; i < count; i++)
            points[i] = by_the_law(serial, dynamic, base, base * (double)(1 + i * i));
        const struct scaling_law law = scaling_fit(points, count);
        assert_near(law.serial_share, serial, 1e-9);
        assert_near(law.dynamic_share, dynamic, 1e-9);
        assert_near(scaling_predict(&law, 99 * base).energy_j / by_the_law(serial, dynamic, base, 99 * base).energy_j,
                    1, 1e-9);
    }
    const struct scaling_law perfect = scaling_fit((struct scaling_point[]){{1, 8, 100}, {2, 4, 100}}, 2);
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
            row.measures.energy_j[FIGURE_TOTAL] += random_between(0.8, 1.2) * (spikes || row.step == 1 ? height : 1);
            steps_add(&steps, &row, 1);
        }
        struct spikes levels[SPIKE_LEVELS];
        assert_int_equal(steps_find_spikes(&steps, false, levels), 1);
        assert_int_equal(levels[0].period, is_periodic ? period : 0);
        assert_near(levels[0].typical / height, 1, 0.15);
        steps_free(&steps);
    }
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
        assert_memory_equal(lines.list[9].values, ((double[]){9.25, 8, 1, 300.5, 9000}), 5 * sizeof(double));
        free(lines.list);
        for (int i = 0; i < 4; i++)
            text[random_below(used)] = (char)random_bits();
        assert_true(!read_log(&lines, text, 1 + (size_t)random_below(used)) || lines.count <= 10);
        free(lines.list);
    }
}

RUN_TESTS(cmocka_unit_test(noise_alone_is_seldom_taken_for_a_difference),
          cmocka_unit_test(the_laws_are_recovered_and_foresee_a_size_not_run),
          cmocka_unit_test(a_period_is_found_among_noise_and_none_is_made_up),
          cmocka_unit_test(a_log_reads_the_same_however_it_was_saved_and_survives_damage))
