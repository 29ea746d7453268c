/* The events to record at each mark. Plain data, as part of the settings. */
#ifndef COMMON_SETTINGS_COUNTER_LIST_H
#define COMMON_SETTINGS_COUNTER_LIST_H

#include <stdbool.h>
#include <stddef.h>

enum { MAX_COUNTERS = 32, COUNTER_NAME_SIZE = 128 };

struct counter_list {
    char names[MAX_COUNTERS][COUNTER_NAME_SIZE];
    size_t count;
};

/* One of CrayPat's names, which our own meters serve. */
struct served_counter {
    const char *name;
    const char *category;
    int sum; /* a figure, or SUM_CORES */
    bool is_power;
};

/* NULL for an event that is PAPI's to count. */
const struct served_counter *counter_served(const char *name);

/* Adds the names of a list that are not there yet. On failure it adds none. */
bool counter_list_add(struct counter_list *list, const char *text);

/* Keeps the events of these CrayPat categories, such as "PAT_CTRS_CPU,PAT_CTRS_PM". On failure it keeps all. */
bool counter_list_keep_categories(struct counter_list *list, const char *text);

#endif
