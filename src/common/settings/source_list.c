#include "common/settings/source_list.h"

#include <strings.h>

const struct source_kind source_kinds[SOURCE_COUNT] = {
    [SOURCE_CRAY] = {.name = "cray"},
    [SOURCE_RAPL] = {.name = "rapl"},
    [SOURCE_PERF] = {.name = "perf"},
    [SOURCE_HWMON] = {.name = "hwmon"},
    [SOURCE_ROCM] = {.name = "rocm", .uses_library = true},
    [SOURCE_NVML] = {.name = "nvml", .uses_library = true},
    [SOURCE_PAPI] = {.name = "papi", .only_if_named = true, .uses_library = true},
    [SOURCE_MODEL] = {.name = "model", .only_if_named = true},
};

unsigned source_bit(const char *name)
{
    for (unsigned source = 0; source < SOURCE_COUNT; source++)
        if (strcasecmp(name, source_kinds[source].name) == 0)
            return 1U << source;
    return 0;
}

bool source_is_wanted(const struct source_options *options, enum source_id source)
{
    return options->named & 1U << source || (options->automatic && !source_kinds[source].only_if_named);
}
