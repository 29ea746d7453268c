/* The bounded stores, and a node's attribution beside real threads. */
#include "unit.h"

#include "agent/attribution/attribution.h"
#include "common/base/text.h"
#include "common/settings/node_list.h"
#include "common/settings/values.h"
#include "rank/regions.h"

#include <stdlib.h>

TEST(a_track_keeps_its_energy_and_its_peak_evenly)
{
    for (int run = 0; run < 200; run++) {
        struct timeline_section track = {.capacity = 2 + 2 * (size_t)random_below(50)};
        const int samples = 1 + random_below(5000), peak_at = random_below(samples);
        double joules = 0, kept_j = 0;
        for (int i = 0; i < samples; i++) {
            const struct timeline_cell sample = {random_between(0, 50), i == peak_at ? 999 : i % 7 ? 400 : NAN, 0};
            timeline_section_add(&track, sample);
            joules += sample.joules;
        }
        for (size_t i = 0; i < track.count; i++)
            kept_j += track.cells[i].joules;
        assert_near(kept_j, joules, 1e-9 * joules);
        assert_true(track.cells[peak_at >> track.merges].peak_w == 999);
        assert_true(track.count <= track.capacity && (track.merges == 0 || track.count > track.capacity / 2));
        timeline_section_destroy(&track);
    }
}

static void add_up(const struct stretch *stretch, void *seconds)
{
    ((double *)seconds)[stretch->label] += (double)stretch->share * stretch->bins * BIN_LENGTH;
}

TEST(occupancy_loses_no_time_and_leaves_the_rest_outside)
{
    static struct occupancy node, threads;
    for (int run = 0; run < 50; run++) {
        double expected[6] = {0}, drained[6] = {0};
        for (int rank = 0; rank < 3; rank++) {
            for (int64_t from = 0, until; from < SLICE_LENGTH; from = until) {
                const unsigned label = (unsigned)random_below(5);
                until = min_i64(SLICE_LENGTH, from + 1 + random_below(run % 2 ? 100000 : 30000000));
                occupancy_add(&node, label, from, until, 0.25);
                expected[label] += 0.25 * (double)(until - from);
            }
        }
        /* A fourth rank has three threads in one region for half the time. */
        for (int thread = 0; thread < 3; thread++)
            occupancy_add(&threads, 5, 0, SLICE_LENGTH / 2, 1);
        occupancy_fold(&node, &threads, 0.25);
        expected[0] += 0.125 * SLICE_LENGTH;
        expected[5] += 0.125 * SLICE_LENGTH;
        occupancy_drain(&node, SLICE_BINS, add_up, drained);
        for (int label = 0; label < 6; label++)
            assert_near(drained[label], expected[label], 1e-6 * SLICE_LENGTH);
    }
}

TEST(windows_of_a_day_stay_within_budget_and_keep_a_rare_phase)
{
    static struct windows windows;
    const int64_t slices = 86400 * SECOND / SLICE_LENGTH, rare_slice = slices / 3;
    for (int64_t slice = 0; slice < slices; slice++) {
        windows_begin_slice(&windows, slice);
        for (uint16_t i = 0; i < 40; i++)
            windows_add_stretch(&windows, slice,
                                (struct stretch){i, 1, slice == rare_slice ? 9 : (uint16_t)(i % 3), 1});
    }
    size_t bytes = 0, rare = 0;
    double weight = 0;
    for (const struct window *window = windows.list; window < windows.list + windows.count; window++) {
        bytes += window->stretch_count * sizeof(struct stretch);
        rare += window->number == rare_slice / WINDOW_SLICES;
        weight += windows_weight(&windows, window);
    }
    assert_true(rare == 1 && bytes < WINDOWS_BYTES + 4096 && bytes > WINDOWS_BYTES / 3);
    assert_near(weight * WINDOW_SLICES / (double)slices, 1, 0.1);
    windows_destroy(&windows);
}

TEST(visits_cover_the_run_evenly_and_keep_rare_regions_whole)
{
    static struct visit list[100];
    static struct visits visits = {.list = list, .capacity = COUNT_OF(list), .until = INT64_MAX};
    size_t rare = 0, late = 0;
    for (int64_t time = 0; time < 1000000; time++)
        visits_add(&visits, (struct visit){time, time + 1, time % 100000 == 5 ? 7 : 1 + (uint32_t)time % 2});
    for (size_t i = 0; i < visits.count; i++) {
        rare += list[i].path == 7;
        late += list[i].begin >= 500000;
    }
    assert_true(rare == 10 && visits.count >= 40);
    assert_near((double)late / (double)visits.count, 0.5, 0.1);
}

TEST(timeline_settings)
{
    int64_t from, until;
    const char *const same[] = {"10s-20s", "10 - 20 S", "10000ms,20s", "10s:20s"}, *const refused[] = {"10s", "20s-10s",
                                                                                                       "10-20", "-5",
                                                                                                       "1s-2s-3s"};
    for (size_t i = 0; i < COUNT_OF(same); i++)
        assert_true(parse_time_range(same[i], &from, &until) && from == 10 * SECOND && until == 20 * SECOND);
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_false(parse_time_range(refused[i], &from, &until));
    assert_true(parse_time_range("1m-", &from, &until) && from == 60 * SECOND && until == INT64_MAX);
    assert_true(parse_count("20 K", &from) && from == 20000 && !parse_count("1.5", &from) &&
                !parse_count("1,000", &from));
    assert_true(node_list_has("login1, NID[001-004,007]", "nid007.cluster", 9) && node_list_has("0,3-5", "x", 4));
    assert_false(node_list_has("nid[001-004,007]", "nid005", 7) || node_list_has("nid00", "nid007", 0) ||
                 node_list_has("nid[1", "nid1", 1));
}

static void *work(void *name)
{
    for (const int64_t end = clock_now() + 700 * MILLISECOND; clock_now() < end;) {
        regions_begin(name, "");
        regions_begin("inner", "");
        clock_nap(300 * MICROSECOND);
        regions_end("inner");
        regions_end(name);
    }
    return NULL;
}

TEST(threads_race_with_the_attribution)
{
    struct segment_address address;
    struct node_shm *shm = node_shm_create(&address);
    struct node_meters *meters = node_meters_open(
        &(struct source_options){
            .named = source_bit("model"), .interval = SECOND, .model_idle_w = 80, .model_peak_w = 80},
        "/", NULL, 0);
    static struct phase_log phases;
    static struct second_log seconds;
    struct attribution *attribution = attribution_create(meters, shm,
                                                         &(struct attribution_options){.interval = 10 * MILLISECOND,
                                                                                       .samples = 16,
                                                                                       .detail_samples = 16,
                                                                                       .ranks = 1,
                                                                                       .phases = &phases,
                                                                                       .seconds = &seconds,
                                                                                       .keeps_sites = true});
    pthread_t threads[3];
    const int64_t begin = clock_now();
    node_meters_begin(meters, begin);
    attribution_begin(attribution, begin);
    regions_start(&(struct region_options){
        .shm = shm, .is_shared = true, .begin = begin, .visit_capacity = 64, .visits_until = INT64_MAX});
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_create(&threads[i], NULL, work, i ? "helper" : "main");
    while (clock_now() < begin + 600 * MILLISECOND)
        clock_sleep_until(min_i64(attribution_advance(attribution, clock_now()), begin + 600 * MILLISECOND));
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    const int64_t end = clock_now();
    regions_stop(end - begin);
    assert_int_equal(regions_count_logs(false), 3);
    node_meters_end(meters, end);
    attribution_finish(attribution, end);

    double all_j = 0, timeline_j = 0;
    for (size_t path = 0; path <= shm->path_count; path++)
        all_j += attribution->energy_sensors[0].path_j[path];
    for (size_t i = 0; i < attribution->energy_sensors[0].timeline_sections[TIMELINE_AFTER].count; i++)
        timeline_j += attribution->energy_sensors[0].timeline_sections[TIMELINE_AFTER].cells[i].joules;
    assert_int_equal(shm->path_count, 4);
    assert_near(timeline_j, 80 * to_seconds(end - begin), 1e-3);
    assert_near(all_j, timeline_j, 0.05);
    assert_true(attribution->energy_sensors[0].path_j[0] < 0.2 * all_j);
    attribution_destroy(attribution);
    node_meters_close(meters);
    assert_true(regions_release());
    segment_destroy(shm, &address);
}

RUN_TESTS(cmocka_unit_test(a_track_keeps_its_energy_and_its_peak_evenly),
          cmocka_unit_test(occupancy_loses_no_time_and_leaves_the_rest_outside),
          cmocka_unit_test(windows_of_a_day_stay_within_budget_and_keep_a_rare_phase),
          cmocka_unit_test(visits_cover_the_run_evenly_and_keep_rare_regions_whole),
          cmocka_unit_test(timeline_settings), cmocka_unit_test(threads_race_with_the_attribution))
