/* Starting and stopping a node's sources. */
#include "agent/meter/meter_private.h"

#include "common/base/text.h"

#include <stdlib.h>

#define FIRST_UPDATE_LIMIT (300 * MILLISECOND)
#define FIRST_READ_LIMIT SECOND
#define STOP_LIMIT (300 * MILLISECOND)

static void note_problem(struct meter *meter, const char *problem)
{
    if (!meter->problem[0])
        text_copy(meter->problem, sizeof meter->problem, problem);
}

static void explain_absence(struct meter *meter, enum source_id source, const struct sampler *sampler,
                            const struct sampled *sampled)
{
    char absence[NOTE_SIZE];
    if (sampled)
        text_copy(absence, sizeof absence, sampled->set.absence[0] ? sampled->set.absence : "out of memory");
    else if (sampler)
        text_format(absence, sizeof absence, SOURCE_SILENT_FORMAT, source_kinds[source].name,
                    to_seconds(DISCOVERY_LIMIT));
    else
        text_format(absence, sizeof absence, "the %s source could not be given a thread", source_kinds[source].name);
    if (!sampled || sampled->set.obstructed)
        note_problem(meter, absence);
    /* Another reader of the same source may have sensors. */
    if (meter->absences[source][0])
        text_copy(meter->absences[source], NOTE_SIZE, absence);
}

static void adopt(struct meter *meter, enum source_id source, struct sampler *sampler, int64_t deadline)
{
    while (sampler && !sampler_found(sampler) && clock_now() < deadline)
        clock_nap(100 * MICROSECOND);

    struct sampled *sampled = sampler ? sampler_found(sampler) : NULL;
    if (sampled && sampled->set.count > 0 && meter->entry_count + sampled->set.count <= MAX_NODE_SENSORS) {
        meter->absences[source][0] = '\0';
        meter->feeds[meter->feed_count++] =
            (struct feed){sampler, sampled, meter->entry_count, sampled->set.count, false};
        for (size_t i = 0; i < sampled->set.count; i++)
            meter->entries[meter->entry_count++].sensor = &sampled->set.sensors[i];
        return;
    }
    explain_absence(meter, source, sampler, sampled);
    if (sampler)
        sampler_stop(sampler, sampled ? clock_now() + STOP_LIMIT : 0);
}

static bool has_been_read(const struct tracker *tracker)
{
    return tracker->last_read != 0;
}

static bool has_moved(const struct tracker *tracker)
{
    return tracker->counting || tracker->sensor->domain == DOMAIN_DETAIL ||
           (tracker->sensor->joules_per_count == 0 && tracker->alive);
}

/* Returns whether any sensor that could count has shown life. */
static bool start_sources(struct meter *meter, const struct source_options *options, const char *root,
                          const struct source *const *list, size_t count)
{
    struct sampler *samplers[MAX_FEEDS];
    for (size_t i = 0; i < count; i++)
        samplers[i] = sampler_start(list[i], options, root);
    const int64_t deadline = clock_now() + DISCOVERY_LIMIT;
    for (size_t i = 0; i < count; i++)
        adopt(meter, list[i]->id, samplers[i], deadline);

    if (count > 0) {
        meter_await(meter, has_been_read, clock_now() + FIRST_READ_LIMIT);
        meter_await(meter, has_moved, clock_now() + FIRST_UPDATE_LIMIT);
    }

    bool any_alive = false;
    for (const struct feed *feed = meter->feeds; feed < meter->feeds + meter->feed_count; feed++) {
        sampler_lock(feed->sampler);
        for (size_t i = 0; i < feed->count; i++) {
            struct account_entry *entry = &meter->entries[feed->first + i];
            entry->alive = feed->sampled->trackers[i].alive;
            any_alive |=
                entry->alive && entry->sensor->quantity == QUANTITY_ENERGY && entry->sensor->domain != DOMAIN_DETAIL;
        }
        sampler_unlock(feed->sampler);
    }
    return any_alive;
}

static void explain_shortfall(struct meter *meter, const struct source_options *options)
{
    if (meter->scope == SCOPE_NODE && !meter->estimate)
        meter->problem[0] = '\0';
    for (size_t i = 0; i < meter->entry_count; i++)
        if (meter->entries[i].missed || (meter->scope == SCOPE_NONE && meter->entries[i].sensor->unreadable))
            note_problem(meter, meter->entries[i].sensor->note);
    bool any_alive = false;
    for (size_t i = 0; i < meter->entry_count; i++)
        any_alive |= meter->entries[i].components && meter->entries[i].alive;
    if (meter->scope != SCOPE_NONE && !any_alive)
        note_problem(meter, "its meters give no value, or one that never changes. Try `pm-mpi sensors --check` there");
    if (meter->scope != SCOPE_NONE)
        return;
    for (size_t i = 0; i < SOURCE_COUNT; i++)
        if (options->named & 1U << i && meter->absences[i][0])
            note_problem(meter, meter->absences[i]);
    note_problem(meter, "no meter was found. `pm-mpi sensors` on such a node says why");
}

struct meter *meter_open(const struct source_options *options, const char *sysfs_root,
                         const struct source *const *given, size_t given_count)
{
    struct meter *meter = calloc(1, sizeof *meter);
    if (!meter)
        return NULL;
    const struct source *list[MAX_FEEDS];
    size_t count = 0;
    for (enum source_id id = 0; id < SOURCE_COUNT; id++) {
        const bool is_wanted = source_is_wanted(options, id);
        text_copy(meter->absences[id], NOTE_SIZE,
                  !is_wanted && source_kinds[id].only_if_named ? "used only when PM_MPI_SOURCES names it"
                  : !is_wanted                                 ? "left out by PM_MPI_SOURCES"
                  : id == SOURCE_MODEL                         ? "not needed: the node has a meter"
                                                               : "its reader could not be started");

        if (is_wanted && id != SOURCE_MODEL && !source_kinds[id].uses_library)
            list[count++] = sources[id];
        for (size_t i = 0; i < given_count; i++)
            if (given[i]->id == id)
                list[count++] = given[i];
    }
    if (!start_sources(meter, options, sysfs_root, list, count) && source_is_wanted(options, SOURCE_MODEL))
        start_sources(meter, options, sysfs_root, &sources[SOURCE_MODEL], 1);
    meter->scope = account_choose(meter->entries, meter->entry_count);
    for (struct feed *feed = meter->feeds; feed < meter->feeds + meter->feed_count; feed++) {
        for (const struct account_entry *entry = meter->entries + feed->first, *end = entry + feed->count; entry < end;
             entry++) {
            feed->fine |= entry->components && entry->sensor->tick <= 2 * MILLISECOND;
            meter->estimate |= entry->components && entry->sensor->route == ROUTE_MODEL;
        }
    }
    explain_shortfall(meter, options);
    return meter;
}

void meter_close(struct meter *meter)
{
    if (!meter)
        return;
    int64_t deadline = clock_now() + STOP_LIMIT;
    for (size_t i = 0; i < meter->feed_count; i++)
        sampler_stop(meter->feeds[i].sampler, deadline);
    free(meter);
}

enum scope meter_scope(const struct meter *meter)
{
    return meter->scope;
}

bool meter_is_estimate(const struct meter *meter)
{
    return meter->estimate;
}

bool meter_has_fast_sensor(const struct meter *meter)
{
    for (size_t i = 0; i < meter->feed_count; i++)
        if (meter->feeds[i].fine)
            return true;
    return false;
}

const char *meter_problem(const struct meter *meter)
{
    return meter->problem;
}

const char *meter_absence(const struct meter *meter, size_t source)
{
    return meter->absences[source][0] ? meter->absences[source] : NULL;
}

size_t meter_sensor_count(const struct meter *meter)
{
    return meter->entry_count;
}

const struct account_entry *meter_entry(const struct meter *meter, size_t sensor)
{
    return &meter->entries[sensor];
}
