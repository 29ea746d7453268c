/* Regions, the timeline and timed rows of a node of known power, in simulated time. */
#include "unit.h"

#include "agent/attribution/seconds.h"
#include "base/thread.h"
#include "library/regions.h"
#include "simulated_node.h"

static const struct power_phase phases[] = {{60 * MILLISECOND, 150}, {40 * MILLISECOND, 50}, {0}};
static struct node_shm *shm;
static struct meter *meter;
static struct attribution *attribution;
static int64_t begin;

static void open_node(struct simulated_node *node, int64_t interval, int ranks)
{
    struct segment_address address;
    shm = node_shm_create(&address);
    meter = simulated_node_open(node, interval);
    attribution = attribution_create(
        meter, shm,
        &(struct attribution_options){.interval = interval, .samples = 4096, .ranks = ranks, .keeps_seconds = true});
    begin = simulated_node_await_cycle();
    meter_begin(meter, begin);
    attribution_begin(attribution, begin);
    regions_start(&(struct region_options){.shm = shm, .begin = begin});
}

static void end_run(void)
{
    const int64_t end = clock_now();
    regions_stop(end - begin);
    attribution_pause(attribution);
    meter_end(meter, end);
    attribution_finish(attribution, end);
}

static void close_node(void)
{
    attribution_destroy(attribution);
    simulated_node_close(meter);
    node_shm_detach(shm, true);
}

static void work(const char *name, int64_t length)
{
    regions_begin(name, "");
    clock_nap(length);
    regions_end(name);
}

static double joules_of(const char *name)
{
    return attribution->channels[0].path_j[node_shm_path(shm, 0, node_shm_find_region(shm, region_key(name, "")))];
}

TEST(regions_of_60_and_40_ms_get_their_own_energy_from_rapl)
{
    open_node(&(struct simulated_node){.phases = phases}, MILLISECOND, 1);
    for (int step = 0; step < 20; step++) {
        work("hot", phases[0].length);
        work("cool", phases[1].length);
    }
    end_run();
    /* Each of 40 edges is blurred over a tick and a bin, which moves about 0.3 ms of the 100 W step. */
    assert_near(joules_of("hot"), 180, 1.2);
    assert_near(joules_of("cool"), 40, 1.2);
    assert_near(joules_of("hot") + joules_of("cool") + attribution->channels[0].path_j[0], 220, 0.15);
    close_node();
}

static void *help(void *unused)
{
    work("helper", SECOND);
    return unused;
}

TEST(a_ranks_share_of_the_node_is_split_among_its_threads_in_regions)
{
    static const struct power_phase steady[] = {{SECOND, 600}, {0}};
    pthread_t helpers[2];
    open_node(&(struct simulated_node){.phases = steady}, 10 * MILLISECOND, 2);
    for (size_t i = 0; i < COUNT_OF(helpers); i++)
        thread_start(&helpers[i], "helper", help, NULL);
    work("main", 2 * SECOND);
    for (size_t i = 0; i < COUNT_OF(helpers); i++)
        thread_join(helpers[i]);
    end_run();
    assert_near(joules_of("helper"), 200, 0.3);
    assert_near(joules_of("main"), 100 + 300, 0.3);
    assert_near(attribution->channels[0].path_j[0], 600, 0.6);
    close_node();
}

TEST(the_timeline_and_each_second_follow_a_cray_meter)
{
    static const struct power_phase slow[] = {{2500 * MILLISECOND, 500}, {2500 * MILLISECOND, 200}, {0}};
    open_node(&(struct simulated_node){SIMULATED_CRAY, .phases = slow}, 500 * MILLISECOND, 1);
    work("all", 60 * SECOND);
    end_run();
    const struct track *track = &attribution->channels[0].tracks[TRACK_AFTER];
    assert_int_equal(track->count, 120);
    /* A change of 300 W within a tick of 0.1 s can move a quarter of 30 J across a cell's edge. */
    for (int64_t i = 0; i < 120; i++)
        assert_near(track->cells[i].joules, true_joules(begin + i * SECOND / 2, begin + (i + 1) * SECOND / 2), 7.5 + 2);
    for (int64_t second = 0; second < 60; second++) {
        struct measures row;
        assert_true(seconds_read(attribution, second, &row) && row.flags == 0 && row.nodes_reporting == 1);
        assert_near(row.energy_j[FIGURE_TOTAL], true_joules(begin, begin + (second + 1) * SECOND), 7.5 + 2);
    }
    close_node();
}

RUN_TESTS(cmocka_unit_test(regions_of_60_and_40_ms_get_their_own_energy_from_rapl),
          cmocka_unit_test(a_ranks_share_of_the_node_is_split_among_its_threads_in_regions),
          cmocka_unit_test(the_timeline_and_each_second_follow_a_cray_meter))
