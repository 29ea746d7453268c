/* Starting and stopping a node's sources. */
#include "agent/meter/node_meters_private.h"

#include "common/base/text.h"
#include "common/tables/describe.h"

#include <stdlib.h>

#define FIRST_UPDATE_LIMIT (300 * MILLISECOND)
#define FIRST_READ_LIMIT SECOND
#define LONGEST_OVERSLEEP (5 * MILLISECOND)
#define SURVEY_LIMIT (500 * MILLISECOND)
#define STOP_LIMIT (300 * MILLISECOND)

static void note_problem(struct node_meters *meters, const char *problem)
{
    if (!meters->problem[0])
        text_copy(meters->problem, sizeof meters->problem, problem);
}

void node_meters_remark(struct node_meters *meters, const char *format, ...)
{
    char remark[REMARKS_SIZE];
    va_list arguments;
    va_start(arguments, format);
    text_vformat(remark, sizeof remark, format, arguments);
    va_end(arguments);
    remarks_add(meters->remarks, remark);
}

static void explain_absence(struct node_meters *meters, enum source_id source, const struct sampler *sampler,
                            const struct sampler_data *data)
{
    char absence[NOTE_SIZE];
    if (data && data->set.count > 0)
        text_format(absence, sizeof absence, "the %s source is left out, because a node may have only %d sensors",
                    source_kinds[source].name, MAX_NODE_SENSORS);
    else if (data)
        text_copy(absence, sizeof absence, data->set.absence[0] ? data->set.absence : "out of memory");
    else if (sampler)
        text_format(absence, sizeof absence, SOURCE_SILENT_FORMAT, source_kinds[source].name,
                    to_seconds(DISCOVERY_LIMIT));
    else
        text_format(absence, sizeof absence, "the %s source could not be given a thread", source_kinds[source].name);
    if (!data || data->set.count > 0 || data->set.absence_is_problem)
        note_problem(meters, absence);
    /* An empty absence means that another reader of the same source has sensors. */
    if (meters->absences[source][0])
        text_copy(meters->absences[source], NOTE_SIZE, absence);
}

/* Adds the sampler's sensors to the node's, or else stops the sampler and notes why. `sampler` may be NULL. */
static void await_discovery(struct node_meters *meters, enum source_id source, struct sampler *sampler,
                            int64_t deadline)
{
    while (sampler && !sampler_discovered(sampler) && clock_now() < deadline)
        clock_nap(100 * MICROSECOND);

    struct sampler_data *data = sampler ? sampler_discovered(sampler) : NULL;
    if (data && data->set.count > 0 && meters->entry_count + data->set.count <= MAX_NODE_SENSORS) {
        meters->absences[source][0] = '\0';
        if (data->set.remark[0])
            node_meters_remark(meters, "%s", data->set.remark);
        meters->sources[meters->source_count++] = (struct active_source){
            .sampler = sampler, .data = data, .first = meters->entry_count, .count = data->set.count};
        for (size_t i = 0; i < data->set.count; i++)
            meters->entries[meters->entry_count++].sensor = &data->set.sensors[i];
        return;
    }
    explain_absence(meters, source, sampler, data);
    if (sampler)
        sampler_stop(sampler, data ? clock_now() + STOP_LIMIT : 0);
}

static bool has_been_read(const struct tracker *tracker)
{
    return tracker->last_read != 0;
}

static bool has_moved(const struct tracker *tracker)
{
    return tracker_has_first_update(tracker) || tracker->sensor->domain == DOMAIN_DETAIL ||
           (tracker->sensor->joules_per_count == 0 && tracker->alive);
}

static bool is_not_seen_late(const struct tracker *tracker)
{
    return !tracker->counting || has_moved(tracker);
}

/* A pause that makes an update late may also use up the time in which to see the next, so that time is given again. */
static void await_first_updates(struct node_meters *meters)
{
    const int64_t deadline = clock_now() + FIRST_UPDATE_LIMIT;
    node_meters_await(meters, has_moved, deadline);
    const bool was_paused = clock_now() > deadline + LONGEST_OVERSLEEP;
    node_meters_await(meters, was_paused ? has_moved : is_not_seen_late, clock_now() + FIRST_UPDATE_LIMIT);
}

/* Returns whether any meter that could count has measured something. */
static bool start_sources(struct node_meters *meters, const struct source_options *options, const char *root,
                          const struct source *const *list, size_t count)
{
    struct sampler *samplers[MAX_ACTIVE_SOURCES];
    for (size_t i = 0; i < count; i++)
        samplers[i] = sampler_start(list[i], options, root);
    const int64_t deadline = clock_now() + DISCOVERY_LIMIT;
    for (size_t i = 0; i < count; i++)
        await_discovery(meters, list[i]->id, samplers[i], deadline);

    if (count > 0) {
        node_meters_await(meters, has_been_read, clock_now() + FIRST_READ_LIMIT);
        meters->first_read = clock_now();
        await_first_updates(meters);
    }

    bool any_alive = false;
    for (const struct active_source *source = meters->sources; source < meters->sources + meters->source_count;
         source++) {
        sampler_lock(source->sampler);
        for (size_t i = 0; i < source->count; i++) {
            struct sensor_entry *entry = &meters->entries[source->first + i];
            entry->alive = source->data->trackers[i].alive;
            any_alive |=
                entry->alive && entry->sensor->quantity == QUANTITY_ENERGY && entry->sensor->domain != DOMAIN_DETAIL;
        }
        sampler_unlock(source->sampler);
    }
    return any_alive;
}

/* Settles `problem`. The first problem that is noted stays, so the most specific come first. */
static void explain_shortfall(struct node_meters *meters, const struct source_options *options)
{
    if (meters->scope == SCOPE_NODE && !meters->estimate)
        meters->problem[0] = '\0';
    for (size_t i = 0; i < meters->entry_count; i++)
        if (meters->entries[i].refuted && (meters->entries[i].missed || meters->scope == SCOPE_NONE))
            note_problem(meters, "a meter gives values that can't be true. Try `pm-mpi sensors --check` there");
        else if (meters->entries[i].missed || (meters->scope == SCOPE_NONE && meters->entries[i].sensor->unreadable))
            note_problem(meters, meters->entries[i].sensor->note);
    bool any_alive = false;
    for (size_t i = 0; i < meters->entry_count; i++)
        any_alive |= meters->entries[i].components && meters->entries[i].alive;
    if (meters->scope != SCOPE_NONE && !any_alive)
        note_problem(meters, "its meters give no value, or one that never changes. Try `pm-mpi sensors --check` there");
    if (meters->scope != SCOPE_NONE)
        return;
    for (size_t i = 0; i < SOURCE_COUNT; i++)
        if (options->named & 1U << i && meters->absences[i][0])
            note_problem(meters, meters->absences[i]);
    note_problem(meters, "no meter was found. `pm-mpi sensors` on such a node says why");
}

/* Why a source has no sensors, unless its discovery says otherwise. */
static const char *default_absence(enum source_id id, bool is_wanted)
{
    if (!is_wanted)
        return source_kinds[id].only_if_named ? "used only when PM_MPI_SOURCES names it" : "left out by PM_MPI_SOURCES";
    return id == SOURCE_MODEL ? "not needed: the node has a meter" : "its reader could not be started";
}

void node_meters_adopt_choice(struct node_meters *meters, enum scope scope)
{
    meters->scope = scope;
    FOR_EACH_ACTIVE_SOURCE (source, meters) {
        sampler_lock(source->sampler);
        for (size_t i = 0; i < source->count; i++) {
            const struct sensor_entry *entry = &meters->entries[source->first + i];
            source->data->trackers[i].curve.gives_rows = entry->components != 0;
            source->has_fast_sensor |= entry->components && entry->sensor->tick <= 2 * MILLISECOND;
            meters->estimate |= entry->components && entry->sensor->route == ROUTE_MODEL;
        }
        sampler_unlock(source->sampler);
    }
}

struct node_meters *node_meters_open(const struct source_options *options, const char *sysfs_root,
                                     const struct source *const *given, size_t given_count)
{
    struct node_meters *meters = calloc(1, sizeof *meters);
    if (!meters)
        return NULL;
    struct survey_task *survey = survey_start(sysfs_root);
    const struct source *list[MAX_ACTIVE_SOURCES];
    size_t count = 0;
    for (enum source_id id = 0; id < SOURCE_COUNT; id++) {
        const bool is_wanted = source_is_wanted(options, id);
        text_copy(meters->absences[id], NOTE_SIZE, default_absence(id, is_wanted));
        if (is_wanted && id != SOURCE_MODEL && !source_kinds[id].uses_library)
            list[count++] = sources[id];
        if (is_wanted && id == acpi_source.id)
            list[count++] = &acpi_source;
        for (size_t i = 0; i < given_count; i++)
            if (given[i]->id == id)
                list[count++] = given[i];
    }
    if (!start_sources(meters, options, sysfs_root, list, count) && source_is_wanted(options, SOURCE_MODEL))
        start_sources(meters, options, sysfs_root, &sources[SOURCE_MODEL], 1);
    node_meters_adopt_choice(meters, choose_counted_sensors(meters->entries, meters->entry_count));
    node_meters_try(meters);
    meters->survey = survey_finish(survey, clock_now() + SURVEY_LIMIT);
    node_meters_remark_on_unread(meters);
    explain_shortfall(meters, options);
    return meters;
}

void node_meters_close(struct node_meters *meters)
{
    if (!meters)
        return;
    int64_t deadline = clock_now() + STOP_LIMIT;
    for (size_t i = 0; i < meters->source_count; i++)
        sampler_stop(meters->sources[i].sampler, deadline);
    snapshot_files_close(&meters->suspensions.files);
    free(meters);
}

enum scope node_meters_scope(const struct node_meters *meters)
{
    return meters->scope;
}

bool node_meters_is_estimate(const struct node_meters *meters)
{
    return meters->estimate;
}

bool node_meters_has_fast_sensor(const struct node_meters *meters)
{
    for (size_t i = 0; i < meters->source_count; i++)
        if (meters->sources[i].has_fast_sensor)
            return true;
    return false;
}

const char *node_meters_problem(const struct node_meters *meters)
{
    return meters->problem;
}

const char *node_meters_remarks(const struct node_meters *meters)
{
    return meters->remarks;
}

const char *node_meters_absence(const struct node_meters *meters, size_t source)
{
    return meters->absences[source][0] ? meters->absences[source] : NULL;
}

size_t node_meters_sensor_count(const struct node_meters *meters)
{
    return meters->entry_count;
}

const struct sensor_entry *node_meters_entry(const struct node_meters *meters, size_t sensor)
{
    return &meters->entries[sensor];
}

const struct source *node_meters_source(const struct node_meters *meters, size_t sensor)
{
    const struct active_source *source = meters->sources;
    while (sensor >= source->first + source->count)
        source++;
    return source->data->set.source;
}
