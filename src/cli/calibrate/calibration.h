/* The measurement of this node's meters' delays, for `pm-mpi calibrate`. */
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
    struct stored_delay delay; /* NaN unless it was measured */
    enum delay_outcome outcome;
    const struct calibrated_sensor *tested; /* NULL if there was no self-test */
    struct self_test test;
};

struct calibration {
    struct calibrated_sensor *sensors; /* those that can be read and give energy */
    size_t sensor_count;
    struct calibrated_source sources[MOST_STORED_DELAYS];
    size_t source_count;
    int cpus;
    double cpu_share; /* of the time that the load asked for, how much it got */
};

/* Returns an exit status, having said why if it failed. A node without sensors is no failure, and takes no time. */
int calibration_run(struct calibration *calibration, const struct source_options *options);
void calibration_free(struct calibration *calibration);

static inline bool calibrated_source_is_sound(const struct calibrated_source *source)
{
    return source->outcome == DELAY_MEASURED && source->test.verdict != SELF_TEST_FAILED;
}

#endif
