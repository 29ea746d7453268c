#include "common/settings/counter_list.h"

#include "common/base/domains.h"
#include "common/base/text.h"
#include "common/settings/values.h"

#include <string.h>

#define SEPARATORS ",; \t\r\n"

static const struct served_counter served[] = {
    {"PM_ENERGY:NODE", "PM", COMPONENT_TOTAL, false},
    {"PM_POWER:NODE", "PM", COMPONENT_TOTAL, true},
    {"PM_ENERGY:CPU", "PM", COMPONENT_CPU, false},
    {"PM_POWER:CPU", "PM", COMPONENT_CPU, true},
    {"PM_ENERGY:MEMORY", "PM", COMPONENT_MEMORY, false},
    {"PM_POWER:MEMORY", "PM", COMPONENT_MEMORY, true},
    {"PM_ENERGY:ACC", "PM", COMPONENT_GPU, false},
    {"PM_POWER:ACC", "PM", COMPONENT_GPU, true},
    {"PACKAGE_ENERGY", "RAPL", COMPONENT_CPU, false},
    {"DRAM_ENERGY", "RAPL", COMPONENT_MEMORY, false},
    {"PP0_ENERGY", "RAPL", SUM_CORES, false},
};

const struct served_counter *counter_served(const char *name)
{
    if (text_after(name, "cray_pm:::") || text_after(name, "cray_rapl:::"))
        name = strstr(name, ":::") + 3;
    for (size_t i = 0; i < COUNT_OF(served); i++)
        if (strcasecmp(name, served[i].name) == 0)
            return &served[i];
    return NULL;
}

static bool list_has(const struct counter_list *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcasecmp(list->names[i], name) == 0)
            return true;
    return false;
}

bool counter_list_add(struct counter_list *list, const char *text)
{
    static const struct counter_list labels = {{"time_s", "step", "substep", "kind"}, 4};
    struct counter_list longer = *list;
    char copy[MAX_COUNTERS * COUNTER_NAME_SIZE], *rest = copy;
    if (!text_copy(copy, sizeof copy, text))
        return false;
    for (const char *name; (name = next_item(&rest, SEPARATORS));) {
        if (list_has(&longer, name))
            continue;
        if (longer.count == MAX_COUNTERS || list_has(&labels, name) ||
            !text_copy(longer.names[longer.count++], COUNTER_NAME_SIZE, name))
            return false;
    }
    *list = longer;
    return true;
}

/* These are CrayPat's. */
static bool is_category(const char *name)
{
    static const char *const names[] = {"CPU", "NETWORK", "ACCEL", "ACCMG", "NB", "RAPL", "PM", "UNCORE"};
    bool is_known = false;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        is_known |= strcasecmp(name, names[i]) == 0;
    return is_known;
}

bool counter_list_keep_categories(struct counter_list *list, const char *text)
{
    char copy[256], *rest = copy;
    bool pm = false, rapl = false, others = false;
    if (!text_copy(copy, sizeof copy, text))
        return false;
    for (const char *item; (item = next_item(&rest, SEPARATORS));) {
        const char *category = text_after(item, "PAT_CTRS_");
        if (!category || !is_category(category))
            return false;
        if (strcasecmp(category, "PM") == 0)
            pm = true;
        else if (strcasecmp(category, "RAPL") == 0)
            rapl = true;
        else
            others = true;
    }
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        const struct served_counter *counter = counter_served(list->names[i]);
        bool is_wanted = others;
        if (counter)
            is_wanted = strcmp(counter->category, "PM") == 0 ? pm : rapl;
        if (is_wanted)
            memmove(list->names[kept++], list->names[i], COUNTER_NAME_SIZE);
    }
    list->count = kept;
    return true;
}
