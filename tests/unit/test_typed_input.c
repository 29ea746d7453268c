/* Parsers of what people type: tags, a site's file, command lines, counts, dates, work and choices. */
#include "cli/tune/choices.h"
#include "cli/usage/period.h"
#include "common/base/text.h"
#include "common/settings/program_name.h"
#include "common/settings/site_file.h"
#include "common/settings/tags.h"
#include "common/settings/values.h"
#include "common/settings/work.h"
#include "unit.h"

#include <stdlib.h>
#include <time.h>

#define ANY_OF(...) ((const char *const[]){__VA_ARGS__})[random_below(COUNT_OF(((const char *const[]){__VA_ARGS__})))]

enum { TRIALS = 2000 };

TEST(tags_in_any_spelling_give_the_clean_form)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        char typed[TAGS_SIZE] = "", clean[TAGS_SIZE] = "", tags[TAGS_SIZE];
        for (int tag = random_below(5); tag >= 0; tag--) {
            const char *value = ANY_OF("gnu", "40", "two words", "-O3"), *quote = ANY_OF("", "\"", "'");
            const char *separator = ANY_OF(",", ", ", " ", ";", "\r\n"), *equals = ANY_OF("=", " = ");
            text_join(typed, sizeof typed, separator, "n%d%s%s%s%s", tag, equals, quote, value, quote);
            text_join(clean, sizeof clean, ",", "n%d=%s", tag, value);
        }
        assert_true(tags_parse(typed, tags));
        assert_string_equal(tags, clean);
    }
    char tags[TAGS_SIZE];
    assert_true(tags_parse("\"case=1 compiler=gnu CASE=2\"", tags));
    assert_true(strcasestr(tags, "case=2") && !strstr(tags, "=1"));
    assert_false(tags_parse("case", tags));
}

TEST(a_sites_file_in_any_spelling_gives_the_same_settings)
{
    static struct site_file site;
    for (int trial = 0; trial < TRIALS; trial++) {
        char text[512] = "";
        const char *end = ANY_OF("\n", "\r\n"), *quote = ANY_OF("", "\"", "'");
        text_join(text, sizeof text, "", "%s# Energy%sARCHIVE=/old%s%s", ANY_OF("", "\xEF\xBB\xBF"), end, end, end);
        text_join(text, sizeof text, "", "%s", ANY_OF("", "  ", "export "));
        text_join(text, sizeof text, "", "%s", ANY_OF("PM_MPI_ARCHIVE", "pm_mpi_archive", "Archive"));
        text_join(text, sizeof text, ANY_OF("=", " = "), "%s/My Runs/#1%s", quote, quote);
        text_join(text, sizeof text, "", "%s", ANY_OF("", " # shared", end));
        site_file_parse(&site, text);
        assert_int_equal(site.count, 1);
        assert_string_equal(site.assignments[0], "PM_MPI_ARCHIVE=/My Runs/#1");
    }
}

#define WORDS(...) ((char *const[]){__VA_ARGS__, NULL})

TEST(a_program_is_named_by_its_script_and_never_by_an_option_or_code)
{
    assert_string_equal(program_name(WORDS("My Codes/fast", "-in", "x")), "fast");
    assert_string_equal(program_name(WORDS("python3", "-m", "mpi4py", "runs/a.py")), "a.py");
    assert_string_equal(program_name(WORDS("/usr/bin/python3.11", "-W", "ignore", "-u", "a.py", "b.py")), "a.py");
    assert_string_equal(program_name(WORDS("python", "-m", "gpaw", "run")), "gpaw");
    assert_string_equal(program_name(WORDS("python", "-m", "/home/someone/a.py")), "a.py");
    assert_string_equal(program_name(WORDS("python", "-c", "token = 'secret'")), "python");
    assert_string_equal(program_name(WORDS("bash", "-o", "pipefail", "job.sh")), "job.sh");
    assert_string_equal(program_name(WORDS("sh", "-ec", "./a --key secret")), "sh");
    assert_true(program_matches(WORDS("/opt/osu/osu_bw"), "gdb*, osu_*"));
    assert_true(program_matches(WORDS("python3", "a.py"), "x python*"));
    assert_false(program_matches(WORDS("./app", "osu_bw"), "osu_*,"));
}

TEST(counts_with_a_prefix_are_exact_and_a_thousands_point_is_refused)
{
    char text[32];
    int64_t count;
    for (int tenths = 1; tenths < 1000; tenths++) {
        text_format(text, sizeof text, "%d.%dk", tenths / 10, tenths % 10);
        assert_true(parse_count(text, &count) && count == 100 * (int64_t)tenths);
    }
    assert_false(parse_count("20.000", &count));
}

TEST(a_period_has_its_true_length_even_when_the_clocks_change)
{
    static const struct {
        const char *text;
        double start_s, hours;
    } periods[] = {{"2026-03", 1772319600, 31 * 24 - 1},    {" march 2026", 1772319600, 31 * 24 - 1},
                   {"2026/10/25", 1792879200, 25},          {"20261025", 1792879200, 25},
                   {"25 Oct 2026", 1792879200, 25},         {"2026-10-25Z", 1792886400, 24},
                   {"2026-10-25T00:00:00Z", 1792886400, 0}, {"2026", 1767222000, 365 * 24}};
    static const char *const refused[] = {"", "2026-11-31", "2026-13", "11/12/2026", "26-11-01", "202611", "yesterday"};
    struct period period;
    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
    tzset();
    for (size_t i = 0; i < COUNT_OF(periods); i++) {
        assert_true(period_parse(periods[i].text, &period));
        assert_near(period.start_s, periods[i].start_s, 0);
        assert_near(period.end_s - period.start_s, 3600 * periods[i].hours, 0);
    }
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_false(period_parse(refused[i], &period));
}

TEST(work_in_any_spelling_is_the_same_work)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        const double nanoseconds = pow(10, random_between(-6, 9));
        const bool is_in_ps = random_below(2);
        char typed[96];
        struct work work = {0};
        text_format(typed, sizeof typed, "%s%.17g%s%s%s", ANY_OF("", " "), nanoseconds * (is_in_ps ? 1000 : 1),
                    ANY_OF("", " ", "\t"), is_in_ps ? ANY_OF("ps", "PS", "picoseconds") : ANY_OF("ns", "Nanosecond"),
                    ANY_OF("", " ", "\r\n"));
        assert_true(work_parse(typed, &work));
        assert_near(work_in(&work, "ns") / nanoseconds, 1, 1e-12);
        assert_true(isnan(work_in(&work, "steps")));
        text_format(typed, sizeof typed, "%d%s%03d ns", 1 + random_below(999), ANY_OF(",", " ", "'"),
                    random_below(1000));
        assert_false(work_parse(typed, &work));
    }
}

TEST(choices_in_any_spelling_give_each_setting_once)
{
    static struct choices choices;
    for (int trial = 0; trial < TRIALS; trial++) {
        char typed[2][128], value[16];
        const int counts[2] = {1 + random_below(6), 1 + random_below(6)};
        choices.count = 0;
        for (int choice = 0; choice < 2; choice++) {
            text_format(typed[choice], sizeof typed[0], "%sname%d%s", ANY_OF("", " "), choice, ANY_OF("=", " = "));
            for (int i = 0; i < counts[choice]; i++)
                text_join(typed[choice], sizeof typed[0], "", "%d\\,x%s", i,
                          i + 1 < counts[choice] ? ANY_OF(",", " , ") : ANY_OF("", ",", ", \r"));
            assert_null(choices_add(&choices, typed[choice]));
        }
        assert_int_equal(choices_count_settings(&choices), counts[0] * counts[1]);
        for (int setting = 0; setting < counts[0] * counts[1]; setting++) {
            for (int choice = 0; choice < 2; choice++) {
                text_format(value, sizeof value, "%d,x", choice == 0 ? setting / counts[1] : setting % counts[1]);
                assert_string_equal(choices_value(&choices, setting, choice), value);
            }
        }
    }
}

RUN_TESTS(cmocka_unit_test(work_in_any_spelling_is_the_same_work),
          cmocka_unit_test(choices_in_any_spelling_give_each_setting_once),
          cmocka_unit_test(tags_in_any_spelling_give_the_clean_form),
          cmocka_unit_test(a_sites_file_in_any_spelling_gives_the_same_settings),
          cmocka_unit_test(a_program_is_named_by_its_script_and_never_by_an_option_or_code),
          cmocka_unit_test(counts_with_a_prefix_are_exact_and_a_thousands_point_is_refused),
          cmocka_unit_test(a_period_has_its_true_length_even_when_the_clocks_change))
