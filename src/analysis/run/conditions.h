/* The clocks and caps that were in force during a run, as means over its nodes. */
#ifndef ANALYSIS_RUN_CONDITIONS_H
#define ANALYSIS_RUN_CONDITIONS_H

#include "common/base/units.h"
#include "common/tables/schema.h"

enum condition {
    CONDITION_CPU_CLOCK,
    CONDITION_CPU_CLOCK_LIMIT,
    CONDITION_GPU_CLOCK,
    CONDITION_NODE_CAP,
    CONDITION_CPU_CAP,
    CONDITION_GPU_CAP,
    CONDITION_COUNT
};

extern const struct condition_kind {
    const char *key, *name; /* in JSON, and for a person */
    struct shown (*show)(double);
    bool is_cap; /* otherwise it is a clock */
} condition_kinds[CONDITION_COUNT];

/* In hertz or watts. NaN for what was not recorded, or had no cap. */
struct conditions {
    double of[CONDITION_COUNT];
};

struct conditions conditions_of_run(const struct hardware_row *hardware, size_t nodes, const struct sensor_row *sensors,
                                    size_t sensor_count);

/* Such as "CPU clock 2.000 GHz, GPU cap 300.0 W". Empty if nothing is known. */
void conditions_describe(const struct conditions *conditions, char *text, size_t size);

/* The mean power cap of the sensors of one domain that have a cap, or NaN. */
double mean_power_cap(const struct sensor_row *sensors, size_t count, enum domain domain);

#endif
