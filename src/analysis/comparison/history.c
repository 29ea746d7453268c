#include "analysis/comparison/history.h"

#include <stdlib.h>
#include <string.h>

static int by_program_and_date(const void *a, const void *b)
{
    const struct compared_run *first = ((const struct history_entry *)a)->run,
                              *second = ((const struct history_entry *)b)->run;
    int order = strcmp(first->program, second->program);
    order = order ? order : strcmp(first->attributes.start_time, second->attributes.start_time);
    return order ? order : (first > second) - (first < second);
}

static void judge(struct history_entry *entries, size_t index)
{
    struct history_entry *entry = &entries[index];
    double joules[BASELINE_RUNS], seconds[BASELINE_RUNS];
    size_t count = 0;
    entry->first_alike = index;
    entry->is_latest = !compared_run_flaw(entry->run);
    for (size_t i = index; i-- > 0 && count < BASELINE_RUNS && !strcmp(entries[i].run->program, entry->run->program);) {
        const struct compared_run *earlier = entries[i].run;
        if (strcmp(entries[i].configuration, entry->configuration) != 0 ||
            strcmp(earlier->basis, entry->run->basis) != 0)
            continue;
        entry->first_alike = entries[i].first_alike;
        if (entry->is_latest && !compared_run_flaw(earlier)) {
            entries[i].is_latest = false;
            joules[count] = earlier->energy_j;
            seconds[count++] = earlier->time_s;
        }
    }
    entry->energy_change = entry->run->energy_j / median_of(joules, count) - 1;
    entry->time_change = entry->run->time_s / median_of(seconds, count) - 1;
}

struct history_entry *history_judge(const struct keys *keys, const struct compared_run *runs, size_t count)
{
    struct history_entry *entries = calloc(count + 1, sizeof *entries);
    if (!entries)
        return NULL;
    uint64_t chosen = 0;
    for (size_t i = 0; i < keys->count; i++)
        chosen |= (uint64_t)(strcasecmp(keys->names[i], "program") != 0) << i;
    for (size_t i = 0; i < count; i++) {
        entries[i].run = &runs[i];
        keys_label(keys, chosen, &runs[i], entries[i].configuration);
    }
    qsort(entries, count, sizeof *entries, by_program_and_date);
    for (size_t i = 0; i < count; i++)
        judge(entries, i);
    return entries;
}
