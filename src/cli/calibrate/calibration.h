/* Measures how late this node's meters report, by switching a CPU load on and off, and tests the result. */
#ifndef CLI_CALIBRATE_CALIBRATION_H
#define CLI_CALIBRATE_CALIBRATION_H

#include "agent/calibration/stored_delays.h"
#include "analysis/calibration/self_test.h"
#include "common/settings/source_list.h"

struct calibrated_sensor {
    struct sensor_row row;
    struct delay_fit fit;
    struct fit_update_row *updates;
    size_t update_count;
};

/* The sensors of one source that have one tick, and so share a delay. */
struct calibrated_source {
    struct stored_delay delay; /* its delay_s is NaN unless the outcome is DELAY_MEASURED */
    enum delay_outcome outcome;
    const struct calibrated_sensor *tested; /* the sensor of the self-test, or NULL if there was none */
    struct self_test test;
};

struct calibration {
    struct calibrated_sensor *sensors; /* only sensors that can be read and give energy */
    size_t sensor_count;
    struct calibrated_source sources[MOST_STORED_DELAYS];
    size_t source_count;
    int cpus;         /* on which the load ran */
    double cpu_share; /* the CPU time that the load got, as a share of its plan; NaN if it did not run */
};

/* Takes about 15 s. Returns an exit status, and prints the cause of a failure. On a node without sensors it succeeds
 * without running the load, and lists no sources. Call calibration_free either way. */
int calibration_run(struct calibration *calibration, const struct source_options *options);
void calibration_free(struct calibration *calibration);

/* Whether the source's delay is good enough to store. */
static inline bool calibrated_source_is_usable(const struct calibrated_source *source)
{
    return source->outcome == DELAY_MEASURED && source->test.verdict != SELF_TEST_FAILED;
}

#endif
