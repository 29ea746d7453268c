/* The sources that PM_MPI_SOURCES can name, and what the settings tell them. */
#ifndef COMMON_SETTINGS_SOURCE_LIST_H
#define COMMON_SETTINGS_SOURCE_LIST_H

#include <stdbool.h>
#include <stdint.h>

/* Each entry is a source's id, its name, and its `struct source_kind`. A file in agent/sensors defines NAME_source. */
#define FOR_HARDWARE_SOURCES(ENTRY)                                                                                    \
    ENTRY(SOURCE_CRAY, cray, .uses_library = false)                                                                    \
    ENTRY(SOURCE_RAPL, rapl, .uses_library = false)                                                                    \
    ENTRY(SOURCE_PERF, perf, .uses_library = false)                                                                    \
    ENTRY(SOURCE_HWMON, hwmon, .uses_library = false)                                                                  \
    ENTRY(SOURCE_ROCM, rocm, .uses_library = true)                                                                     \
    ENTRY(SOURCE_NVML, nvml, .uses_library = true)                                                                     \
    ENTRY(SOURCE_PAPI, papi, .uses_library = true, .only_if_named = true)
#define FOR_ALL_SOURCES(ENTRY) FOR_HARDWARE_SOURCES(ENTRY) ENTRY(SOURCE_MODEL, model, .only_if_named = true)

#define SOURCE_ID(id, word, ...) id,
enum source_id { FOR_ALL_SOURCES(SOURCE_ID) SOURCE_COUNT };

/* "cray, rapl, ..., model", for messages. */
#define SOURCE_NAME(id, word, ...) #word ", "
#define SOURCE_NAMES FOR_HARDWARE_SOURCES(SOURCE_NAME) "model"

extern const struct source_kind {
    const char *name;
    bool only_if_named;
    bool uses_library; /* so the source runs in a reader, where a crash or a hang harms nothing else */
} source_kinds[SOURCE_COUNT];

struct source_options {
    unsigned named;                    /* source_bit of each source that the user named */
    bool automatic;                    /* also use every source that is not `only_if_named` */
    bool frequent_gauges;              /* read gauges more often, for /node_records */
    int64_t interval;                  /* PM_MPI_INTERVAL, in nanoseconds */
    double model_idle_w, model_peak_w; /* a peak of 0 means that the model goes by the number of cores */
};

/* Returns 1 << the id of the source with this name, in any letter case, or 0 for an unknown name. */
unsigned source_bit(const char *name);
bool source_is_wanted(const struct source_options *options, enum source_id source);

#endif
