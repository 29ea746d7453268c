/* A node's agent in simulated time: the regions, timeline, timed rows and marks of a known power. */
#include "unit.h"

#include "agent/agent.h"
#include "common/base/thread.h"
#include "rank/regions.h"
#include "simulated_node.h"

static const struct power_phase phases[] = {{60 * MILLISECOND, 150}, {40 * MILLISECOND, 50}, {0}};
static struct agent agent;
static struct agent_start start;
static pthread_t agent_thread;
static const struct attribution *attribution;

/* The application's side. */
static struct node_shm *shm;
static struct agent_shm *monitor;
static struct mark_cursor log_end;
static int64_t begin;
static bool keeps_windows;

static void *run_agent(void *unused)
{
    while (agent.stage == AGENT_MEASURING)
        clock_sleep_until(agent_advance(&agent, clock_now()));
    return unused;
}

static void open_node(struct simulated_node *node, int64_t interval, int ranks)
{
    start = (struct agent_start){.settings.sources.interval = interval, .job.nodes = 1, .node.ranks = ranks};
    shm = node_shm_create(&start.node_shm);
    monitor = segment_create(sizeof *monitor, &start.agent_shm);
    monitor->phases.is_kept = keeps_windows;
    log_end = (struct mark_cursor){0};
    assert_true(agent_open(&agent, &start, simulated_node_open(node, interval)));
    attribution = agent.attribution;
    begin = simulated_node_await_cycle();
    agent_begin(&agent, begin);
    thread_start(&agent_thread, "agent", run_agent, NULL);
    regions_start(&(struct region_options){.shm = shm, .is_shared = true, .begin = begin});
}

static void end_run(void)
{
    const int64_t end = clock_now();
    regions_stop(end - begin);
    /* The real agent has one thread, which makes no step while it waits for the meters. */
    agent.stage = AGENT_WAITING;
    agent_end(&agent, (struct agent_end){.time = end, .rows = log_end.count});
    agent_advance(&agent, clock_now());
    thread_join(agent_thread);
    assert_true(monitor->has_ended);
}

static void close_node(void)
{
    attribution_destroy(agent.attribution);
    simulated_node_close(agent.meters);
    assert_true(regions_release());
    segment_destroy(shm, &start.node_shm);
    segment_destroy(monitor, &start.agent_shm);
}

static void work(const char *name, int64_t length)
{
    regions_begin(name, "");
    clock_nap(length);
    regions_end(name);
}

static double joules_of(const char *name)
{
    return attribution->energy_sensors[0]
        .path_j[node_shm_path(shm, 0, node_shm_find_region(shm, region_key(name, "")))];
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
    assert_near(joules_of("hot") + joules_of("cool") + attribution->energy_sensors[0].path_j[0], 220, 0.15);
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
    assert_near(attribution->energy_sensors[0].path_j[0], 600, 0.6);
    close_node();
}

TEST(the_timeline_and_each_second_follow_a_cray_meter)
{
    static const struct power_phase slow[] = {{2500 * MILLISECOND, 500}, {2500 * MILLISECOND, 200}, {0}};
    open_node(&(struct simulated_node){SIMULATED_CRAY, .phases = slow}, 500 * MILLISECOND, 1);
    work("all", 60 * SECOND);
    end_run();
    const struct timeline_section *track = &attribution->energy_sensors[0].timeline_sections[TIMELINE_AFTER];
    assert_int_equal(track->count, 120);
    /* A change of 300 W within a tick of 0.1 s can move a quarter of 30 J across a cell's edge. */
    for (int64_t i = 0; i < 120; i++)
        assert_near(track->cells[i].joules, true_joules(begin + i * SECOND / 2, begin + (i + 1) * SECOND / 2), 7.5 + 2);
    for (int64_t second = 0; second < 60; second++) {
        struct measures row;
        assert_true(second_log_read(&monitor->seconds, second, &row) && row.flags == 0 && row.nodes_reporting == 1);
        assert_near(row.energy_j[COMPONENT_TOTAL], true_joules(begin, begin + (second + 1) * SECOND), 7.5 + 2);
    }
    close_node();
}

static void mark(void)
{
    mark_log_put(monitor->marks, &log_end, (struct mark){.time = clock_now(), .step = log_end.count});
    monitor->marked = log_end.count;
}

static void release_up_to(struct mark_cursor *released, int64_t count)
{
    while (released->count < count)
        mark_log_next(monitor->marks, released);
    agent_shm_release(monitor, released);
}

static const struct power_phase steady_400[] = {{SECOND, 400}, {0}};

TEST(a_mark_has_its_energy_within_half_a_second_on_a_cray)
{
    open_node(&(struct simulated_node){SIMULATED_CRAY, .phases = steady_400}, SECOND, 1);
    for (int64_t row = 0; row < 100; row++) {
        const int64_t time = clock_now();
        mark();
        clock_nap(500 * MILLISECOND + random_below(100) * MILLISECOND);
        assert_int_equal(monitor->resolved, row + 1);
        assert_near(monitor->contributions[row].measures.energy_j[COMPONENT_TOTAL], true_joules(begin, time), 4);
        assert_near(monitor->contributions[row].measures.power_w[COMPONENT_TOTAL], 400, 0);
    }
    const int64_t end = clock_now();
    end_run();
    assert_near(monitor->closing_contribution.measures.energy_j[COMPONENT_TOTAL], true_joules(begin, end), 4);
    close_node();
}

TEST(the_agent_overwrites_no_share_that_is_wanted_and_passes_over_marks_that_were_dropped)
{
    enum { MARKS = 3 * CONTRIBUTION_RING, DROPPED = 2 * CONTRIBUTION_RING + 77 };
    struct mark_cursor released = {0};
    open_node(&(struct simulated_node){.phases = steady_400}, 10 * MILLISECOND, 1);
    for (int i = 0; i < MARKS; i++, clock_nap(10 * MICROSECOND))
        mark();
    clock_nap(SECOND);
    assert_int_equal(monitor->resolved, CONTRIBUTION_RING);
    assert_near(monitor->contributions[0].measures.energy_j[COMPONENT_TOTAL], 0, 1e-9);

    release_up_to(&released, DROPPED);
    clock_nap(SECOND);
    assert_int_equal(monitor->resolved, MARKS);
    for (int row = DROPPED; row < MARKS; row++)
        assert_near(monitor->contributions[row % CONTRIBUTION_RING].measures.energy_j[COMPONENT_TOTAL],
                    400 * 10e-6 * row, 0.4);
    end_run();
    close_node();
}

/* The node's shares wait behind a full ring, while its phases go on. Returns the flags of their rows. */
static uint32_t run_far_ahead(int cycles, double *phase_j)
{
    struct mark_cursor released = {0};
    open_node(&(struct simulated_node){.phases = phases}, MILLISECOND, 1);
    for (int i = 0; i < CONTRIBUTION_RING; i++)
        mark();
    for (int i = 0; i < 2 * cycles; i++) {
        clock_nap(phases[i % 2].length);
        mark();
    }
    release_up_to(&released, CONTRIBUTION_RING);
    end_run();
    uint32_t flags = 0;
    double before_j = 0;
    for (int i = 0; i < 2 * cycles; i++) {
        phase_j[i % 2] += monitor->contributions[i].measures.energy_j[COMPONENT_TOTAL] - before_j;
        before_j = monitor->contributions[i].measures.energy_j[COMPONENT_TOTAL];
        flags |= monitor->contributions[i].measures.flags;
    }
    close_node();
    return flags;
}

TEST(a_node_that_is_far_ahead_for_40_s_keeps_its_phases_apart)
{
    double phase_j[2] = {0};
    assert_int_equal(run_far_ahead(400, phase_j), 0);
    /* Each of 800 edges moves about 0.3 ms of the 100 W step. */
    assert_near(phase_j[0], 3600, 24);
    assert_near(phase_j[1], 800, 24);
}

TEST(a_node_that_is_ahead_for_longer_than_its_curve_holds_is_flagged)
{
    double phase_j[2] = {0};
    assert_int_equal(run_far_ahead(1400, phase_j), PM_MPI_FLAG_OVERRUN);
    assert_near(phase_j[0] + phase_j[1], 1400 * 11, 0.15);
}

TEST(a_mark_and_a_timed_row_of_one_moment_have_one_power)
{
    static const struct power_phase quick[] = {{37 * MILLISECOND, 500}, {20 * MILLISECOND, 200}, {0}};
    for (enum simulated_meter kind = SIMULATED_RAPL; kind <= SIMULATED_CRAY; kind++) {
        struct simulated_node node = {kind, .phases = quick};
        open_node(&node, 10 * MILLISECOND, 1);
        for (int64_t second = 1; second <= 12; second++) {
            clock_sleep_until(begin + second * SECOND);
            mark();
            node.fault = second >= 5 && second < 8 ? METER_EMPTY : METER_SOUND;
        }
        clock_nap(SECOND);
        end_run();
        for (int64_t i = 0; i < 12; i++) {
            struct measures timed;
            assert_true(second_log_read(&monitor->seconds, i, &timed));
            const float watts = monitor->contributions[i].measures.power_w[COMPONENT_TOTAL];
            assert_true(isnan(watts) == isnan(timed.power_w[COMPONENT_TOTAL]) && (isnan(watts) || i != 6));
            if (i < 4 || i > 8)
                assert_near(timed.power_w[COMPONENT_TOTAL], watts, 1e-3);
            if (i < 4 && kind == SIMULATED_CRAY)
                assert_true(watts == 500 || watts == 200);
        }
        close_node();
    }
}

static void check_suspended_ticks(int64_t from, int64_t until)
{
    const struct windows *windows = &attribution->windows[SUBJECT_SUBSTEPS];
    int64_t before = 0, flagged = 0;
    for (const struct window *window = windows->list; window < windows->list + windows->count; window++) {
        for (size_t i = 0; i < window->update_count; before = window->updates[i++].time) {
            const struct update *update = &window->updates[i];
            assert_true(update->flags == PM_MPI_FLAG_SUSPENDED || update->time <= from || before >= until);
            flagged += update->flags ? update->time - before : 0;
        }
    }
    assert_in_range(flagged, until - from, until - from + 750 * MILLISECOND);
}

TEST(a_job_that_is_frozen_while_another_draws_900_w_is_flagged_there_and_only_there)
{
    static const struct power_phase shared[] = {{4 * SECOND, 300}, {5 * SECOND, 900}, {5 * SECOND, 300}, {0}};
    for (enum simulated_meter kind = SIMULATED_RAPL; kind <= SIMULATED_CRAY; kind++) {
        keeps_windows = true;
        open_node(&(struct simulated_node){kind, .phases = shared}, 10 * MILLISECOND, 1);
        keeps_windows = false;
        for (int i = 0; i < 80; i++) {
            if (i == 40)
                simulated_node_freeze(5 * SECOND);
            clock_nap(100 * MILLISECOND);
            mark();
        }
        end_run();
        for (int i = 0; i < 80; i++)
            if (i < 36 || i == 40 || i > 45)
                assert_int_equal(monitor->contributions[i].measures.flags, i == 40 ? PM_MPI_FLAG_SUSPENDED : 0);
        for (int64_t second = 0; second < 12; second++) {
            struct measures row;
            assert_true(second_log_read(&monitor->seconds, second, &row));
            if (second != 3)
                assert_int_equal(row.flags, second > 3 && second < 10 ? PM_MPI_FLAG_SUSPENDED : 0);
        }
        check_suspended_ticks(4 * SECOND, 9 * SECOND);
        const struct flagged_periods *flagged_periods = node_meters_suspensions(agent.meters);
        assert_int_equal(flagged_periods->count, 1);
        assert_in_range(flagged_periods->list[0].affected, 5 * SECOND, 5 * SECOND + SLICE_LENGTH);
        /* All of the other job's energy, and the job's own 300 W for up to a slice, two ticks and the meter's rounding.
         */
        assert_in_range((uint64_t)flagged_periods->list[0].value, 4500, 4500 + 150);
        close_node();
    }
}

TEST(an_agent_that_is_only_held_up_takes_the_job_for_running)
{
    const struct suspensions suspensions = {.last = {.time = SECOND, .pid = 7}};
    const int64_t later = 6 * SECOND, most = 4500 * MILLISECOND;
    assert_true(suspensions_detect(&suspensions, &(struct job_snapshot){later, 7, .job_active = SLICE_LENGTH}));
    assert_false(suspensions_detect(&suspensions, &(struct job_snapshot){later, 7, .agent_active = most}));
    assert_false(suspensions_detect(&suspensions, &(struct job_snapshot){later, 7, .job_active = most}));
    assert_false(suspensions_detect(&suspensions, &(struct job_snapshot){.time = 2 * SECOND, .pid = 7}));
}

TEST(suspensions_past_the_last_episode_keep_their_time_and_energy)
{
    struct suspensions suspensions = {0};
    for (int64_t look = 1; look <= 200; look++) {
        const struct job_snapshot signs = {.time = look * SECOND / 4, .is_stopped = look % 10 == 5 || look % 10 == 6};
        suspensions_note(&suspensions, &signs, suspensions_detect(&suspensions, &signs), 100.0 * (double)look);
    }
    double joules = 0, seconds = 0;
    for (size_t i = 0; i < suspensions.flagged_periods.count; i++) {
        joules += suspensions.flagged_periods.list[i].value;
        seconds += to_seconds(suspensions.flagged_periods.list[i].affected);
    }
    assert_near(joules, 20 * 300, 1e-9);
    assert_near(seconds, 20 * 0.75, 1e-9);
}

RUN_TESTS(cmocka_unit_test(a_job_that_is_frozen_while_another_draws_900_w_is_flagged_there_and_only_there),
          cmocka_unit_test(an_agent_that_is_only_held_up_takes_the_job_for_running),
          cmocka_unit_test(suspensions_past_the_last_episode_keep_their_time_and_energy),
          cmocka_unit_test(a_node_that_is_far_ahead_for_40_s_keeps_its_phases_apart),
          cmocka_unit_test(a_node_that_is_ahead_for_longer_than_its_curve_holds_is_flagged),
          cmocka_unit_test(a_mark_and_a_timed_row_of_one_moment_have_one_power),
          cmocka_unit_test(a_mark_has_its_energy_within_half_a_second_on_a_cray),
          cmocka_unit_test(the_agent_overwrites_no_share_that_is_wanted_and_passes_over_marks_that_were_dropped),
          cmocka_unit_test(regions_of_60_and_40_ms_get_their_own_energy_from_rapl),
          cmocka_unit_test(a_ranks_share_of_the_node_is_split_among_its_threads_in_regions),
          cmocka_unit_test(the_timeline_and_each_second_follow_a_cray_meter))
