#include "analysis/comparison/history.h"

#include "analysis/name_set.h"
#include "common/base/text.h"

#include <stdlib.h>
#include <string.h>

/* A configuration is retired once the folder has gone on without it for MISSED_TURNS of its longest recent pause, and
 * also for a day, or for BASELINE_RUNS runs in a row of another. */
#define MISSED_TURNS 2.0
#define DAY_S 86400.0

/* How far back a baseline is sought, which keeps the work linear. */
enum { FARTHEST_BACK = 4 * DRIFT_RUNS };

static const struct trend no_trend = {.change = NAN, .drift = NAN};

static int by_program_and_date(const void *a, const void *b)
{
    const struct compared_run *first = ((const struct history_entry *)a)->run,
                              *second = ((const struct history_entry *)b)->run;
    int order = strcmp(first->program, second->program);
    order = order ? order : strcmp(first->attributes.start_time, second->attributes.start_time);
    return order ? order : (first > second) - (first < second);
}

/* How many times as much work a run did as an earlier run. 1 unless both say. */
static double work_ratio(const struct compared_run *run, const struct compared_run *earlier)
{
    const struct work *work = &run->attributes.work;
    const double ratio = work_in(work, work->unit) / work_in(&earlier->attributes.work, work->unit);
    return isnan(ratio) ? 1 : ratio;
}

/* Judges energy and time against the sound runs of the same basis. False if there are none. */
static bool judge_alike(struct history_entry *entry, struct history_entry *entries, double threshold)
{
    struct past_cost joules[DRIFT_RUNS], seconds[DRIFT_RUNS];
    size_t count = 0;
    for (const struct history_entry *earlier = entry->previous;
         earlier && count + 1 < DRIFT_RUNS && entry->number - earlier->number < FARTHEST_BACK;
         earlier = earlier->previous) {
        if (strcmp(earlier->run->basis, entry->run->basis) != 0)
            continue;
        entry->first_alike = earlier->first_alike;
        if (entry->is_latest && !compared_run_flaw(earlier->run)) {
            const double ratio = work_ratio(entry->run, earlier->run);
            entries[earlier - entries].is_latest = false;
            joules[count] = (struct past_cost){earlier->run->energy_j * ratio, earlier->energy.has_jumped};
            seconds[count++] = (struct past_cost){earlier->run->time_s * ratio, earlier->time.has_jumped};
        }
    }
    entry->energy = trend_judge(entry->run->energy_j, joules, count, threshold);
    entry->time = trend_judge(entry->run->time_s, seconds, count, threshold);
    return count > 0;
}

/* Time needs no meter, so any run that ended well can be its baseline. */
static void judge_time(struct history_entry *entry, double threshold)
{
    struct past_cost seconds[DRIFT_RUNS];
    size_t count = 0;
    for (const struct history_entry *earlier = entry->previous;
         earlier && count + 1 < DRIFT_RUNS && entry->number - earlier->number < FARTHEST_BACK;
         earlier = earlier->previous)
        if (!compared_run_time_flaw(earlier->run) && earlier->run->time_s > 0)
            seconds[count++] = (struct past_cost){earlier->run->time_s * work_ratio(entry->run, earlier->run),
                                                  earlier->time.has_jumped};
    entry->time =
        compared_run_time_flaw(entry->run) ? no_trend : trend_judge(entry->run->time_s, seconds, count, threshold);
}

static const struct keys *keys_of(const struct keys *given, const struct compared_run *run)
{
    static struct keys own;
    /* Of too many tags, the first ones serve. */
    if (!given)
        (void)keys_by_default(&own, run, 1);
    return given ? given : &own;
}

static void describe(struct history_entry *entry, const struct keys *keys, const struct compared_run *run)
{
    uint64_t chosen = 0;
    for (size_t i = 0; i < keys->count; i++)
        chosen |= (uint64_t)(strcasecmp(keys->names[i], "program") != 0) << i;
    *entry = (struct history_entry){.run = run,
                                    .configuration_hash = text_hash(keys_hash(keys, run), run->program),
                                    .start_s = run_start_unix_s(&run->attributes),
                                    .is_latest = !compared_run_flaw(run),
                                    .is_newest = true};
    keys_label(keys, chosen, run, entry->configuration);
}

/* Sets `previous`, `number` and `is_newest`. */
static bool link_configurations(struct history_entry *entries, size_t count)
{
    struct name_set hashes = {0};
    size_t *newest = calloc(count + 1, sizeof *newest), linked = 0;
    for (; newest && linked < count; linked++) {
        struct history_entry *entry = &entries[linked];
        char hash[24];
        text_format(hash, sizeof hash, "%llx", (unsigned long long)entry->configuration_hash);
        const size_t known = hashes.count, number = name_set_add(&hashes, hash);
        if (number == NO_NAME)
            break;
        if (number < known) {
            entry->previous = &entries[newest[number]];
            entries[newest[number]].is_newest = false;
        }
        entry->number = entry->previous ? entry->previous->number + 1 : 1;
        entry->first_alike = newest[number] = linked;
    }
    name_set_free(&hashes);
    free(newest);
    return linked == count;
}

/* Returns the start of the entry BASELINE_RUNS - 1 before, or NaN. Gives the longest pause since then too. */
static double look_back(const struct history_entry *entry, double *longest_pause_s)
{
    *longest_pause_s = 0;
    for (int i = 1; i < BASELINE_RUNS; i++, entry = entry->previous) {
        if (!entry->previous)
            return NAN;
        *longest_pause_s = fmax(*longest_pause_s, entry->start_s - entry->previous->start_s);
    }
    return entry->start_s;
}

static void find_current(struct history_entry *entries, size_t count)
{
    double newest_s = NAN, newest_series_s = NAN, pause_s;
    for (const struct history_entry *entry = entries; entry < entries + count; entry++) {
        newest_s = fmax(newest_s, entry->start_s);
        newest_series_s = entry->is_newest ? fmax(newest_series_s, look_back(entry, &pause_s)) : newest_series_s;
    }
    for (struct history_entry *entry = entries; entry < entries + count; entry++) {
        const double absent_s = newest_s - entry->start_s;
        look_back(entry, &pause_s);
        entry->is_current = entry->is_newest && !(absent_s > MISSED_TURNS * pause_s &&
                                                  (absent_s > DAY_S || newest_series_s > entry->start_s));
    }
}

struct history_entry *history_judge(const struct keys *keys, double threshold, const struct compared_run *runs,
                                    size_t count)
{
    struct history_entry *entries = calloc(count + 1, sizeof *entries);
    if (!entries)
        return NULL;
    for (size_t i = 0; i < count; i++)
        describe(&entries[i], keys_of(keys, &runs[i]), &runs[i]);
    qsort(entries, count, sizeof *entries, by_program_and_date);
    if (!link_configurations(entries, count)) {
        free(entries);
        return NULL;
    }
    for (struct history_entry *entry = entries; entry < entries + count; entry++)
        if (!judge_alike(entry, entries, threshold))
            judge_time(entry, threshold);
    find_current(entries, count);
    return entries;
}

struct key_lists history_compare_keys(const struct keys *keys, const struct compared_run *run,
                                      const struct compared_run *other)
{
    struct key_lists lists = {"", ""};
    const struct compared_run *const both[] = {run, other};
    for (size_t side = 0; side < (keys ? 1U : 2U); side++) {
        const struct keys *own = keys_of(keys, both[side]);
        for (size_t i = 0; i < own->count; i++) {
            char first[FIELD_SIZE], second[FIELD_SIZE];
            compared_run_field(run, own->names[i], first);
            compared_run_field(other, own->names[i], second);
            /* The other run adds only the tags that this run lacks. */
            if (strcmp(first, second) != 0 && (side == 0 || !first[0]))
                text_join(lists.differing, sizeof lists.differing, ", ", "%s", own->names[i]);
            else if (side == 0 && first[0])
                text_join(lists.equal, sizeof lists.equal, ",", "%s", own->names[i]);
        }
    }
    return lists;
}
