/* An archive's entries, and the ledger against a count of every second of every host. */
#include "analysis/usage/ledger.h"
#include "common/archive/host_ranges.h"
#include "common/base/text.h"
#include "unit.h"

enum { TRIALS = 300, HOSTS = 6, RUNS = 12, SECONDS = 60, GROUPS = 3, START = 1000000 };

static void add_host(const char *host, void *names)
{
    const size_t known = ((struct name_set *)names)->count;
    assert_int_equal(name_set_add(names, host), known);
}

TEST(host_ranges_give_each_host_back_once)
{
    static const char *const patterns[] = {"nid%05d", "n%d", "x1c%ds0", "node%d.site2.org", "login%.0d", "%d"};
    static struct node_row nodes[200];
    for (int trial = 0; trial < TRIALS; trial++) {
        struct name_set given = {0}, read = {0};
        char text[4096];
        const size_t count = 1 + (size_t)random_below(COUNT_OF(nodes)),
                     size = trial % 2 ? sizeof text : 1 + (size_t)random_below(300);
        for (size_t i = 0; i < count; i++) {
            text_format(nodes[i].host, HOST_SIZE, patterns[random_below(COUNT_OF(patterns))], random_below(120));
            name_set_add(&given, nodes[i].host);
        }
        host_ranges_write(nodes, count, text, size);
        const size_t different = given.count;
        assert_true(strlen(text) < size);
        const int64_t listed = host_ranges_read(text, (int64_t)count, add_host, &read);
        assert_true(listed == (int64_t)read.count && (size < sizeof text || read.count == different));
        for (uint32_t i = 0; i < read.count; i++)
            assert_true(name_set_add(&given, name_set_text(&read, i)) < different);
        name_set_free(&given);
        name_set_free(&read);
    }
    static const char *const damaged[] = {"n[1-", "n[2-1]", "n[]", "n[1,,2]", "n[1-999999999]", "a,,b", "n[1x]"};
    for (size_t i = 0; i < COUNT_OF(damaged); i++)
        assert_int_equal(host_ranges_read(damaged[i], 100, NULL, NULL), -1);
}

static struct archive_entry entry_of(int start_s, int time_s, int first_host, int nodes, double node_w)
{
    struct archive_entry entry;
    entry_describe(&entry, &(struct entry_sources){.attributes = &(struct run_attributes){
                                                       .nodes = nodes, .complete = 1, .coverage = 1, .scope = "node"}});
    entry.start_unix_s = START + start_s;
    entry.time_s = time_s;
    entry.energy_j[COMPONENT_TOTAL] = node_w * nodes * time_s;
    text_format(entry.hosts, sizeof entry.hosts, "n[%d-%d]", first_host, first_host + nodes - 1);
    return entry;
}

TEST(an_entry_reads_back_and_damage_never_gives_an_impossible_one)
{
    static char text[ENTRY_TEXT_SIZE], copy[ENTRY_TEXT_SIZE];
    struct archive_entry entry = entry_of(5, 20, 1, 3, 400), read;
    text_copy(entry.job.name, sizeof entry.job.name, "a=b\nenergy_j=1");
    entry_format(&entry, text);
    const size_t length = (size_t)max_i64(1, (int64_t)strlen(text));
    text_format(copy, sizeof copy, "%sexit_status=3\nnew_key=1\nexit_status=0\n", text);
    assert_null(entry_parse(&read, copy));
    assert_true(read.energy_j[COMPONENT_TOTAL] == 24000 && read.exit_status == 3 && isnan(read.wait_share));
    assert_string_equal(read.job.name, "a=b?energy_j=1");
    for (size_t cut = 0; cut < length; cut++) {
        text_format(copy, sizeof copy, "%.*s", (int)cut, text);
        assert_non_null(entry_parse(&read, copy));
    }
    for (int trial = 0; trial < 10 * TRIALS; trial++) {
        struct ledger ledger = {.since_s = -INFINITY, .until_s = INFINITY};
        text_copy(copy, sizeof copy, text);
        copy[random_below((int)length)] = "0919-e.[,=\n"[random_below(11)];
        if (!entry_parse(&read, copy)) {
            assert_true(ledger_add(&ledger, &read, "all") && ledger_close(&ledger));
            assert_true(isfinite(ledger.total.amounts[AMOUNT_J]) && ledger.total.amounts[AMOUNT_J] >= 0);
        }
        ledger_free(&ledger);
    }
}

struct simulated_run {
    int start_s, time_s, first_host, nodes, group, cpus;
    bool has_meter;
};

static bool is_on(const struct simulated_run *run, int host, int second)
{
    return host >= run->first_host && host < run->first_host + run->nodes && second >= run->start_s &&
           second < run->start_s + run->time_s;
}

/* Every host draws 300 W. */
static void count_second(const struct simulated_run *runs, int host, int second, double truth[GROUPS][AMOUNT_COUNT])
{
    double cpus = 0;
    bool is_measured = false;
    for (const struct simulated_run *run = runs; run < runs + RUNS; run++) {
        cpus += is_on(run, host, second) ? run->cpus : 0;
        is_measured |= is_on(run, host, second) && run->has_meter;
    }
    for (const struct simulated_run *run = runs; run < runs + RUNS; run++) {
        const double share = is_on(run, host, second) ? run->cpus / cpus : 0;
        truth[run->group][AMOUNT_NODE_S] += share;
        truth[run->group][is_measured ? AMOUNT_J : AMOUNT_UNMEASURED_S] += share * (is_measured ? 300 : 1);
    }
}

TEST(each_second_of_a_host_counts_once)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        const int since = random_below(SECONDS / 2), until = SECONDS - random_below(SECONDS / 2);
        struct ledger ledger = {.since_s = START + since, .until_s = START + until};
        struct simulated_run runs[RUNS];
        double truth[GROUPS][AMOUNT_COUNT] = {0};
        for (struct simulated_run *run = runs; run < runs + RUNS; run++) {
            *run = (struct simulated_run){.start_s = random_below(SECONDS)};
            run->time_s = random_below(SECONDS / 2);
            run->first_host = random_below(HOSTS);
            run->nodes = 1 + random_below(HOSTS);
            run->nodes = (int)min_i64(run->nodes, HOSTS - run->first_host);
            run->group = random_below(GROUPS);
            run->cpus = 1 + random_below(64);
            run->has_meter = random_below(4) > 0;
            struct archive_entry entry =
                entry_of(run->start_s, run->time_s, run->first_host, run->nodes, run->has_meter ? 300 : NAN);
            entry.own_busy_cpus = run->cpus;
            assert_true(ledger_add(&ledger, &entry, (char[]){(char)('0' + run->group), '\0'}));
        }
        assert_true(ledger_close(&ledger));
        for (int host = 0; host < HOSTS; host++)
            for (int second = since; second < until; second++)
                count_second(runs, host, second, truth);
        for (uint32_t i = 0; i < ledger.labels.count; i++)
            for (int amount = 0; amount < AMOUNT_COUNT; amount++)
                assert_true(fabs(ledger.groups[i].amounts[amount] -
                                 truth[*name_set_text(&ledger.labels, i) - '0'][amount]) < 1e-6);
        assert_true(
            fabs(ledger.total.amounts[AMOUNT_J] - truth[0][AMOUNT_J] - truth[1][AMOUNT_J] - truth[2][AMOUNT_J]) < 1e-6);
        ledger_free(&ledger);
    }
}

TEST(a_run_round_others_is_counted_whole_and_a_meter_beats_a_model)
{
    struct ledger ledger = {.since_s = -INFINITY, .until_s = INFINITY};
    struct archive_entry entries[] = {entry_of(10, 10, 0, 1, 900), entry_of(10, 100, 0, 2, 200),
                                      entry_of(0, 200, 1, 1, 50)};
    entries[2].estimated = 1;
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        assert_true(ledger_add(&ledger, &entries[i], "all"));
    assert_true(ledger_close(&ledger));
    assert_true(fabs(ledger.total.amounts[AMOUNT_J] - (2 * 100 * 200 + 100 * 50)) < 1e-6);
    assert_true(fabs(ledger.total.amounts[AMOUNT_ESTIMATED_J] - 100 * 50) < 1e-6);
    ledger_free(&ledger);
}

RUN_TESTS(cmocka_unit_test(host_ranges_give_each_host_back_once),
          cmocka_unit_test(an_entry_reads_back_and_damage_never_gives_an_impossible_one),
          cmocka_unit_test(each_second_of_a_host_counts_once),
          cmocka_unit_test(a_run_round_others_is_counted_whole_and_a_meter_beats_a_model))
