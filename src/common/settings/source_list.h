/* The sources that PM_MPI_SOURCES can name, and what the settings tell them. */
#ifndef COMMON_SETTINGS_SOURCE_LIST_H
#define COMMON_SETTINGS_SOURCE_LIST_H

#include <stdbool.h>
#include <stdint.h>

enum source_id {
    SOURCE_CRAY,
    SOURCE_RAPL,
    SOURCE_PERF,
    SOURCE_HWMON,
    SOURCE_ROCM,
    SOURCE_NVML,
    SOURCE_PAPI,
    SOURCE_MODEL,
    SOURCE_COUNT
};

#define SOURCE_NAMES "cray, rapl, perf, hwmon, rocm, nvml, papi, model"

extern const struct source_kind {
    const char *name;
    bool only_if_named;
    bool uses_library; /* so it runs in a reader process, where a crash or a hang harms nothing else */
} source_kinds[SOURCE_COUNT];

struct source_options {
    unsigned named; /* source_bit of each source that the user named */
    bool automatic;
    bool frequent_gauges;
    int64_t interval;
    double model_idle_w, model_peak_w; /* peak 0: from the core count */
};

/* 0 for an unknown name. */
unsigned source_bit(const char *name);
bool source_is_wanted(const struct source_options *options, enum source_id source);

#endif
