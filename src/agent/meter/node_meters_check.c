/* Checks a node's meters against each other, and takes those that fail out of the sums. */
#include "agent/meter/node_meters_private.h"

#include "common/base/text.h"
#include "common/base/units.h"

#include <string.h>

/* The parts of a sound Cray node can add up to 114% of it, which makes the node 88% of its parts. */
#define LEAST_SHARE_OF_PARTS 0.75

#define CHECK_PERIOD (100 * MILLISECOND)
#define FIRST_LOOK (25 * MILLISECOND)
#define TRIAL_PERIOD (20 * MILLISECOND)

/* A trial takes FAILING_WINDOWS windows, which end at the meters' updates. A second trial judges the meter that has
 * taken the place of the first. */
#define LONGEST_TRIAL (2200 * MILLISECOND)
enum { MOST_TRIALS = 2, TICKS_PER_WINDOW = 5 };

enum role { ROLE_NONE, ROLE_WHOLE, ROLE_PART };

static bool is_whole(const struct sensor_entry *entry)
{
    return entry->components & 1U << COMPONENT_TOTAL && entry->sensor->domain <= DOMAIN_MODULE;
}

static void find_roles(const struct node_meters *meters, enum role *roles)
{
    unsigned parts = COMPONENTS_BUT_TOTAL;
    for (size_t i = 0; i < meters->entry_count; i++)
        if (meters->entries[i].components && meters->entries[i].sensor->may_include_cpu)
            parts = 1U << COMPONENT_GPU;
    for (size_t i = 0; i < meters->entry_count; i++) {
        const struct sensor_entry *entry = &meters->entries[i];
        roles[i] = entry->components & parts ? ROLE_PART : ROLE_NONE;
        roles[i] = is_whole(entry) ? ROLE_WHOLE : roles[i];
        roles[i] = entry->refuted ? ROLE_NONE : roles[i];
    }
}

void node_meters_restart_whole_check(struct node_meters *meters, int64_t shortest_window)
{
    enum role roles[MAX_NODE_SENSORS] = {ROLE_NONE};
    struct energy_check comparison = {.least_share = LEAST_SHARE_OF_PARTS, .window = shortest_window};
    unsigned present = 0;
    find_roles(meters, roles);
    for (size_t i = 0; i < meters->entry_count; i++) {
        if (roles[i] == ROLE_NONE)
            continue;
        present |= 1U << roles[i];
        comparison.slack_j += meters->entries[i].sensor->joules_per_count;
        comparison.window = max_i64(comparison.window, TICKS_PER_WINDOW * meters->entries[i].sensor->tick);
    }
    if (present != (1U << ROLE_WHOLE | 1U << ROLE_PART))
        comparison.window = 0;
    meters->whole_check = (struct whole_check){.comparison = comparison};
}

static void name_sensor(const struct node_meters *meters, size_t sensor, char *name, size_t size)
{
    text_format(name, size, "%s %s", source_kinds[node_meters_source(meters, sensor)->id].name,
                meters->entries[sensor].sensor->name);
}

static void set_lasting_flags(struct node_meters *meters, size_t sensor, uint32_t flags)
{
    struct active_source *source;
    node_meters_lock_tracker(meters, sensor, &source)->lasting_flags = flags;
    sampler_unlock(source->sampler);
}

/* For as long as a refuted sensor counts, the node's energy is not known. */
static void refute(struct node_meters *meters, size_t sensor)
{
    struct sensor_entry *entry = &meters->entries[sensor];
    entry->refuted = meters->awaits_new_choice = true;
    set_lasting_flags(meters, sensor, PM_MPI_FLAG_IMPLAUSIBLE | PM_MPI_FLAG_GAP);
}

static void refute_whole(struct node_meters *meters, double whole_w, double parts_w)
{
    char name[2 * SENSOR_NAME_SIZE] = "";
    size_t count = 0;
    for (size_t i = 0; i < meters->entry_count; i++) {
        if (!is_whole(&meters->entries[i]))
            continue;
        if (count++ == 0)
            name_sensor(meters, i, name, sizeof name);
        refute(meters, i);
    }
    node_meters_remark(meters, "%s%s %s, but the parts inside add up to %s, so %s not believed", name,
                       count > 1 ? " and its like give" : " gives", show_watts(whole_w).text, show_watts(parts_w).text,
                       count > 1 ? "they are" : "it is");
    meters->whole_check.comparison.window = 0;
}

/* Adds the time up to `time` to the comparison of the whole with its parts, unless one of them had a gap in it. */
static void compare_whole(struct node_meters *meters, int64_t time)
{
    struct whole_check *check = &meters->whole_check;
    if (check->comparison.window == 0 || time <= check->time)
        return;
    enum role roles[MAX_NODE_SENSORS] = {ROLE_NONE};
    double joules[] = {[ROLE_WHOLE] = 0, [ROLE_PART] = 0};
    bool is_comparable = check->time != 0;
    find_roles(meters, roles);
    for (size_t i = 0; i < meters->entry_count; i++) {
        if (roles[i] == ROLE_NONE)
            continue;
        struct active_source *source;
        const struct tracker *tracker = node_meters_lock_tracker(meters, i, &source);
        joules[roles[i]] = add_measured(joules[roles[i]], curve_joules_at(&tracker->curve, time));
        /* A part that has never worked only makes the parts' sum smaller. */
        is_comparable &= tracker->alive ? tracker->last_gap_end <= check->time : roles[i] == ROLE_PART;
        sampler_unlock(source->sampler);
    }
    if (is_comparable && energy_check_add(&check->comparison, time - check->time, joules[ROLE_WHOLE] - check->whole_j,
                                          joules[ROLE_PART] - check->parts_j))
        refute_whole(meters, check->comparison.low_w, check->comparison.high_w);
    check->time = time;
    check->whole_j = joules[ROLE_WHOLE];
    check->parts_j = joules[ROLE_PART];
}

/* Takes note of the sensors that have newly failed their own checks. */
static void collect_self_checks(struct node_meters *meters)
{
    for (size_t i = 0; i < meters->entry_count; i++) {
        char name[2 * SENSOR_NAME_SIZE], description[NOTE_SIZE];
        struct active_source *source;
        const struct self_check *check = &node_meters_lock_tracker(meters, i, &source)->check;
        const enum trust trust = self_check_trust(check);
        if (trust != meters->trusts[i])
            self_check_describe(check, description, sizeof description);
        sampler_unlock(source->sampler);
        if (trust == meters->trusts[i])
            continue;
        meters->trusts[i] = trust;
        name_sensor(meters, i, name, sizeof name);
        node_meters_remark(meters, "%s %s", name, description);
        if (trust == TRUST_NOTHING)
            refute(meters, i);
    }
}

/* The energy of each component since the run began, if the sensors counted as `entries` say. */
static void add_up(struct node_meters *meters, const struct sensor_entry *entries, int64_t time, double *joules)
{
    for (int component = 0; component < COMPONENT_COUNT; component++)
        joules[component] = NAN;
    for (size_t i = 0; i < meters->entry_count; i++) {
        struct active_source *source;
        const double own_j = tracker_joules_at(node_meters_lock_tracker(meters, i, &source), time);
        sampler_unlock(source->sampler);
        for (int component = 0; component < COMPONENT_COUNT; component++)
            if (entries[i].components & 1U << component)
                joules[component] = add_measured(joules[component], own_j);
    }
}

/* Rows that are already written can't change, so in the run a new choice waits until it makes no energy fall. Returns
 * by how much the total then rises, or NaN if the choice must wait. */
static double rise_by_choice(struct node_meters *meters, const struct sensor_entry *entries, int64_t time)
{
    double before_j[COMPONENT_COUNT], after_j[COMPONENT_COUNT];
    add_up(meters, meters->entries, time, before_j);
    add_up(meters, entries, time, after_j);
    for (int component = 0; component < COMPONENT_COUNT; component++)
        if (!isnan(before_j[component]) && !(after_j[component] >= before_j[component]))
            return NAN;
    return add_measured(after_j[COMPONENT_TOTAL] - before_j[COMPONENT_TOTAL], 0);
}

/* `time` is 0 before the run. */
static void choose_again(struct node_meters *meters, int64_t time)
{
    struct sensor_entry entries[MAX_NODE_SENSORS];
    memcpy(entries, meters->entries, sizeof entries);
    const enum scope scope = choose_counted_sensors(entries, meters->entry_count);
    double rise_j = time ? rise_by_choice(meters, entries, time) : 0;
    meters->awaits_new_choice = isnan(rise_j);
    meters->flags_of_next_span |= rise_j > 0 ? PM_MPI_FLAG_GAP : 0;
    for (size_t i = 0; i < meters->entry_count; i++) {
        const bool has_counted = meters->entries[i].components != 0;
        if (!entries[i].refuted || (has_counted && meters->awaits_new_choice))
            continue;
        set_lasting_flags(meters, i, PM_MPI_FLAG_IMPLAUSIBLE);
        meters->late_j[i] += has_counted ? rise_j : 0;
        rise_j = has_counted ? 0 : rise_j;
    }
    if (meters->awaits_new_choice)
        return;
    memcpy(meters->entries, entries, sizeof entries);
    node_meters_adopt_choice(meters, scope);
    node_meters_restart_whole_check(meters, time ? WINDOW_FOR_WHOLE : TRIAL_WINDOW);
}

/* A run can end before enough windows have failed. Its whole length then stands in for them. */
static void compare_whole_run(struct node_meters *meters, int64_t end)
{
    const struct energy_check *comparison = &meters->whole_check.comparison;
    const int64_t length = end - meters->begin;
    if (comparison->window == 0 || length < 2 * comparison->window)
        return;
    enum role roles[MAX_NODE_SENSORS] = {ROLE_NONE};
    double watts[] = {[ROLE_NONE] = 0, [ROLE_WHOLE] = 0, [ROLE_PART] = 0};
    bool has_gap = false;
    find_roles(meters, roles);
    for (size_t i = 0; i < meters->entry_count; i++) {
        struct active_source *source;
        const struct tracker *tracker = node_meters_lock_tracker(meters, i, &source);
        watts[roles[i]] = add_measured(watts[roles[i]], tracker_joules_at(tracker, end) / to_seconds(length));
        has_gap |= roles[i] == ROLE_WHOLE && (tracker->run_stats.gap > 0 || !tracker->alive);
        sampler_unlock(source->sampler);
    }
    if (!has_gap && energy_check_doubts(comparison, watts[ROLE_WHOLE], watts[ROLE_PART], length))
        refute_whole(meters, watts[ROLE_WHOLE], watts[ROLE_PART]);
}

void node_meters_cross_check(struct node_meters *meters, int64_t time, bool is_last_check)
{
    if (!is_last_check && time - meters->last_cross_check < CHECK_PERIOD)
        return;
    meters->last_cross_check = time;
    collect_self_checks(meters);
    compare_whole(meters, time);
    if (is_last_check)
        compare_whole_run(meters, time);
    if (meters->awaits_new_choice)
        choose_again(meters, time);
}

struct look {
    int64_t known_until; /* which every working whole and part has reached */
    bool has_doubt;
};

static struct look look_at_meters(struct node_meters *meters)
{
    struct energy_check *whole = &meters->whole_check.comparison;
    struct look look = {.known_until = clock_now()};
    enum role roles[MAX_NODE_SENSORS] = {ROLE_NONE};
    double watts[] = {[ROLE_NONE] = 0, [ROLE_WHOLE] = 0, [ROLE_PART] = 0};
    int64_t shortest = TRIAL_WINDOW;
    find_roles(meters, roles);
    for (size_t i = 0; i < meters->entry_count; i++) {
        struct active_source *source;
        struct tracker *tracker = node_meters_lock_tracker(meters, i, &source);
        int64_t length;
        const double counter_w = tracker_first_watts(tracker, &length);
        look.has_doubt |= self_check_doubts(&tracker->check, counter_w, length);
        if (roles[i] != ROLE_NONE && tracker->alive) {
            watts[roles[i]] = add_measured(watts[roles[i]], isnan(counter_w) ? tracker->watts : counter_w);
            shortest = min_i64(shortest, length);
            look.known_until = min_i64(look.known_until, curve_last(&tracker->curve)->time);
        }
        sampler_unlock(source->sampler);
    }
    if (whole->window == TRIAL_WINDOW && watts[ROLE_WHOLE] > 0)
        look.has_doubt |= energy_check_look(whole, watts[ROLE_WHOLE], watts[ROLE_PART], shortest);
    return look;
}

static bool has_anything_to_check(const struct node_meters *meters)
{
    for (const struct sensor_entry *entry = meters->entries; entry < meters->entries + meters->entry_count; entry++)
        if (entry->sensor->joules_per_count > 0 && (entry->sensor->limit_w > 0 || entry->sensor->gives_power))
            return true;
    return meters->whole_check.comparison.window > 0;
}

void node_meters_try(struct node_meters *meters)
{
    node_meters_restart_whole_check(meters, TRIAL_WINDOW);
    /* Even with nothing to check, the first row's power needs a slope. */
    clock_sleep_until(meters->first_read + (has_anything_to_check(meters) ? FIRST_LOOK : SHORTEST_SLOPE));
    const int64_t start = clock_now();
    for (int trials = 1; clock_now() < start + trials * LONGEST_TRIAL; clock_nap(TRIAL_PERIOD)) {
        const struct look look = look_at_meters(meters);
        collect_self_checks(meters);
        compare_whole(meters, look.known_until);
        if (meters->awaits_new_choice) {
            choose_again(meters, 0);
            trials = MOST_TRIALS;
        } else if (!look.has_doubt) {
            return;
        }
    }
}
