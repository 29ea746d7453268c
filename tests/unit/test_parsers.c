#include "unit.h"

#include "common/base/sysfs.h"
#include "common/base/text.h"
#include "common/base/units.h"
#include "common/settings/batch.h"
#include "common/settings/job_identity.h"
#include "common/settings/settings.h"
#include "common/settings/values.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

TEST(counter_lines_of_every_layout)
{
    struct counter_line line;
    assert_true(counter_line_parse("12044825101 J 7810213855886 us\n", &line));
    assert_true(line.value == 12044825101 && line.stamp == 7810213855886000 && !strcmp(line.unit, "J"));
    assert_true(counter_line_parse("85 W\n\0\0\0", &line) && line.value == 85 && line.stamp == 0);
    assert_true(counter_line_parse("12895022", &line) && line.value == 12895022 && !line.unit[0]);
    const char *const garbage[] = {
        "", "\n", "J", "-5 J", "1.5 J", "5 J 7", "5 J 7 ms", "5 J 7 us x", "5 Joules", "0x10", "18446744073709551616"};
    for (size_t i = 0; i < COUNT_OF(garbage); i++)
        assert_false(counter_line_parse(garbage[i], &line));
}

TEST(any_counter_line_reads_back)
{
    for (int i = 0; i < 10000; i++) {
        uint64_t value = random_bits() >> random_below(64), stamp = random_bits() >> (13 + random_below(50));
        char text[96];
        struct counter_line line;
        text_format(text, sizeof text, "%" PRIu64 "%*sJ %" PRIu64 " us%s", value, 1 + random_below(3), "", stamp,
                    i % 2 ? "\r\n" : "");
        assert_true(counter_line_parse(text, &line) && line.value == value && line.stamp == (int64_t)stamp * 1000);
    }
}

TEST(durations_in_any_case_and_spacing)
{
    const struct {
        const char *unit;
        double seconds;
    } units[] = {{"ms", 1e-3}, {"MS", 1e-3}, {"s", 1}, {"Sec", 1}, {"m", 60}, {"H", 3600}};
    int64_t nanoseconds;
    for (int i = 0; i < 5000; i++) {
        char text[64];
        int unit = random_below(COUNT_OF(units)), thousandths = random_below(1000000);
        text_format(text, sizeof text, "%*s%d.%03d%*s%s%s", i % 3, "", thousandths / 1000, thousandths % 1000, i % 2,
                    "", units[unit].unit, i % 5 ? "" : " \r");
        assert_true(parse_duration(text, &nanoseconds));
        assert_near((double)nanoseconds, thousandths * 1e6 * units[unit].seconds, 1);
    }
    const char *const refused[] = {"",      "5",     "s",     "-1s",    "0,5s",   "1 fortnight",
                                   "nan s", "inf s", "1e30s", "0x1p3s", "1s|sec", "1s 2s"};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_false(parse_duration(refused[i], &nanoseconds));
}

TEST(power_ranges)
{
    const char *const same[] = {"90W,400W", " 90 w ; 0.4 KW\r", "90,400", "90 watts, 400 watts,"};
    const char *const refused[] = {"90W", "400W,90W", "90,5W,400W", "0,0", "90J,400J", "1MW,2MW", "90W,1e9W"};
    double low, high;
    for (size_t i = 0; i < COUNT_OF(same); i++)
        assert_true(parse_power_range(same[i], &low, &high) && low == 90 && high == 400);
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_false(parse_power_range(refused[i], &low, &high));
}

static const char *one_of(const char *const *texts, size_t count)
{
    return texts[random_below((int)count)];
}

#define ONE_OF(...) one_of((const char *const[]){__VA_ARGS__}, COUNT_OF(((const char *const[]){__VA_ARGS__})))

static void type_delay(char *text, size_t size, const char *source, int microseconds)
{
    const char *space = ONE_OF("", " ", "\t");
    const size_t start = strlen(text);
    if (source)
        text_join(text, size, "", "%s%s", source, ONE_OF("=", " = ", ":", ": ", " "));
    if (microseconds == 0 && random_below(2))
        text_join(text, size, "", "0 ");
    else if (random_below(3) == 0)
        text_join(text, size, "", "%d%s%s", microseconds, space, ONE_OF("us", "\u00b5s"));
    else if (random_below(2) == 0)
        text_join(text, size, "", "%.3f%s%s", microseconds * 1e-3, space, ONE_OF("ms", "msec", "milliseconds"));
    else
        text_join(text, size, "", random_below(2) ? "%.6f%s%s" : "%.6e%s%s", microseconds * 1e-6, space,
                  ONE_OF("s", "sec"));
    for (char *letter = text + start; *letter; letter++)
        *letter = (char)(random_below(3) ? *letter : toupper((unsigned char)*letter));
    text_join(text, size, "", "%s", ONE_OF(",", ", ", ";", " ; ", " ", "\r\n", ",,"));
}

TEST(delays_as_people_type_them)
{
    for (int trial = 0; trial < 5000; trial++) {
        char text[512] = "";
        int expected[SOURCE_COUNT + 1];
        const int first = random_below(SOURCE_COUNT + 1);
        for (int i = 0; i <= SOURCE_COUNT; i++) {
            const int source = (first + i) % (SOURCE_COUNT + 1);
            expected[source] = i > 0 && random_below(3) ? -1 : random_below(8) ? random_below(2000000) : 0;
            if (expected[source] >= 0)
                type_delay(text, sizeof text, source < SOURCE_COUNT ? source_kinds[source].name : NULL,
                           expected[source]);
        }
        struct delays delays = {0};
        assert_null(delays_parse(text, &delays));
        for (unsigned source = 0; source < SOURCE_COUNT; source++) {
            const int microseconds = expected[expected[source] >= 0 ? source : SOURCE_COUNT];
            assert_int_equal(delays.given >> source & 1, microseconds >= 0);
            assert_int_equal(delays.of[source], max_i64(0, microseconds) * MICROSECOND);
        }
    }
}

TEST(a_refused_delay_names_its_cause)
{
    const char *const refused[][2] = {{"30", "needs a unit"},
                                      {"0.03", "needs a unit"},
                                      {"cray=30 nvml=80ms", "needs a unit"},
                                      {"cray=0,5ms", "decimal point"},
                                      {"-30ms", "negative"},
                                      {"30s", "over 2 s"},
                                      {"30m", "over 2 s"},
                                      {"1e999ms", "over 2 s"},
                                      {"30 W", "unknown unit"},
                                      {"gpu=30ms", "unknown source"},
                                      {"30ms,80ms", "no source"},
                                      {"cray=1ms,CRAY=2ms", "two delays"},
                                      {"cray", "a number and"},
                                      {"cray=,30ms", "a number and"},
                                      {"cray=nan ms", "a number and"},
                                      {"0x1p3ms", "a number and"},
                                      {"30ms-40ms", "a number and"},
                                      {"0.0.5ms", "a number and"},
                                      {"=30ms", "a number and"},
                                      {";", "a number and"}};
    static struct settings settings;
    char assignment[64], problem[1024];
    assert_true(settings_apply(&settings, "PM_MPI_DELAY=rapl=1ms", problem, sizeof problem));
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        text_format(assignment, sizeof assignment, "PM_MPI_DELAY=%s", refused[i][0]);
        assert_false(settings_apply(&settings, assignment, problem, sizeof problem));
        assert_non_null(strstr(problem, refused[i][1]));
        assert_true(settings.delays.given == source_bit("rapl") && settings.delays.of[SOURCE_RAPL] == MILLISECOND);
    }
}

TEST(a_bad_setting_changes_nothing_and_is_named)
{
    static struct settings settings, before;
    const char *const bad[] = {"PM_MPI_SOURCES=cray,gpu", "PM_MPI_SOURCES=,",     "PM_MPI_TAGS=a=1,b",
                               "PM_MPI_TAGS==1",          "PM_MPI_INTERVAL=10us", "PM_MPI_COUNTERS=A,step",
                               "PM_MPI_SYNCH=1",          "pm_mpi_sync=1"};
    char problem[1024];
    assert_true(settings_apply(&settings, "PM_MPI_TAGS=Case = two words;n=4,", problem, sizeof problem));
    assert_string_equal(settings.tags, "Case=two words,n=4");
    assert_true(settings_apply(&settings, "PM_MPI_COUNTERS=A, a;B", problem, sizeof problem) &&
                settings.counters.count == 2);
    assert_true(settings_apply(&settings, "PM_MPI_SOURCES=RAPL nvml", problem, sizeof problem));
    assert_true(source_is_wanted(&settings.sources, SOURCE_NVML) && !source_is_wanted(&settings.sources, SOURCE_CRAY));
    memcpy(&before, &settings, sizeof before);
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_false(settings_apply(&settings, bad[i], problem, sizeof problem));
        assert_memory_equal(problem, bad[i], strcspn(bad[i], "="));
        assert_memory_equal(&settings, &before, sizeof before);
    }
}

TEST(placeholders_in_paths)
{
    char path[16];
    setenv("SLURM_JOB_ID", "1234", 1);
    assert_true(batch_expand("%j-%%j-%x%", path, sizeof path));
    assert_string_equal(path, "1234-%j-%x%");
    assert_false(batch_expand("%j%j%j%j", path, sizeof path));
}

static const char *expanded(const char *pattern)
{
    static char path[64];
    assert_true(batch_expand(pattern, path, sizeof path));
    return path;
}

TEST(placeholders_of_each_batch_system)
{
    clearenv();
    assert_string_equal(expanded("%j %J %A %a %s"), "0 0 0 0 0");
    setenv("FLUX_ENCLOSING_ID", "f2bq", 1);
    assert_string_equal(expanded("%j %A"), "f2bq f2bq");
    setenv("LSB_JOBID", "55", 1);
    setenv("LSB_JOBINDEX", "2", 1);
    assert_string_equal(expanded("%j %A_%a"), "55 55_2");
    setenv("SLURM_JOB_ID", "9", 1);
    setenv("SLURM_ARRAY_JOB_ID", "3", 1);
    setenv("SLURM_ARRAY_TASK_ID", "7", 1);
    assert_string_equal(expanded("%J %A_%a"), "9 3_7");
    setenv("SLURM_STEP_ID", "1", 1);
    assert_string_equal(expanded("%J %j.%s"), "9.1 9.1");
}

TEST(any_list_of_task_counts_reads_back)
{
    for (int trial = 0; trial < 1000; trial++) {
        char list[256] = "";
        int32_t counts[100], nodes = 0;
        for (int group = random_below(5); group >= 0; group--) {
            const int count = 1 + random_below(300), repeats = 1 + random_below(2) * random_below(20);
            text_join(list, sizeof list, ",", repeats > 1 ? "%d(x%d)" : "%d", count, repeats);
            for (int i = 0; i < repeats; i++)
                counts[nodes++] = count;
        }
        for (int32_t node = 0; node <= nodes; node++)
            assert_int_equal(job_identity_count_at(list, node), node < nodes ? counts[node] : 0);
    }
}

TEST(the_innermost_launcher_names_the_job)
{
    clearenv();
    setenv("SLURM_JOB_ID", "9", 1);
    setenv("SLURM_PROCID", "0", 1);
    assert_int_equal(job_identity_find().key, 0);

    const char *const step[][2] = {{"SLURM_STEP_ID", "0"},        {"SLURM_STEP_NUM_TASKS", "7"},
                                   {"SLURM_STEP_NUM_NODES", "3"}, {"SLURM_NODEID", "2"},
                                   {"SLURM_PROCID", "6"},         {"SLURM_STEP_TASKS_PER_NODE", "3(x2),1"}};
    for (size_t i = 0; i < COUNT_OF(step); i++)
        setenv(step[i][0], step[i][1], 1);
    const struct job_identity first = job_identity_find();
    assert_true(first.rank == 6 && first.ranks == 7 && first.node_ranks == 1 && first.nodes == 3);
    setenv("SLURM_STEP_ID", "1", 1);
    const uint64_t second_key = job_identity_find().key;
    assert_true(first.key && second_key && first.key != second_key);

    setenv("OMPI_COMM_WORLD_SIZE", "8", 1);
    setenv("OMPI_COMM_WORLD_LOCAL_SIZE", "4", 1);
    setenv("OMPI_COMM_WORLD_RANK", "5", 1);
    const struct job_identity inner = job_identity_find();
    assert_true(inner.key != second_key && inner.rank == 5 && inner.nodes == 2 && inner.node_index == 1);

    unsetenv("OMPI_COMM_WORLD_SIZE");
    setenv("SLURM_STEP_ID", "4294967290", 1);
    assert_int_equal(job_identity_find().key, 0);
}

TEST(a_cut_never_splits_a_character)
{
    char text[5];
    assert_false(text_copy(text, sizeof text, "ab\u20ac"));
    assert_string_equal(text, "ab");
}

TEST(units_keep_four_digits)
{
    assert_string_equal(show_joules(52263000).text, "52.26 MJ");
    assert_string_equal(show_joules(999.99).text, "1.000 kJ");
    assert_string_equal(show_watts(-62).text, "-62.00 W");
    assert_string_equal(show_seconds(0.087).text, "87.00 ms");
    assert_string_equal(show_seconds(19440).text, "5.400 h");
    assert_string_equal(show_joules(NAN).text, "-");
}

RUN_TESTS(cmocka_unit_test(counter_lines_of_every_layout), cmocka_unit_test(any_counter_line_reads_back),
          cmocka_unit_test(durations_in_any_case_and_spacing), cmocka_unit_test(power_ranges),
          cmocka_unit_test(delays_as_people_type_them), cmocka_unit_test(a_refused_delay_names_its_cause),
          cmocka_unit_test(a_bad_setting_changes_nothing_and_is_named), cmocka_unit_test(placeholders_in_paths),
          cmocka_unit_test(placeholders_of_each_batch_system), cmocka_unit_test(any_list_of_task_counts_reads_back),
          cmocka_unit_test(the_innermost_launcher_names_the_job), cmocka_unit_test(a_cut_never_splits_a_character),
          cmocka_unit_test(units_keep_four_digits))
