/* Tests whether the phase fit, given a meter's delay, recovers from short blocks of a load the powers that long blocks
 * measure. */
#ifndef ANALYSIS_CALIBRATION_SELF_TEST_H
#define ANALYSIS_CALIBRATION_SELF_TEST_H

#include "analysis/calibration/delay_fit.h"
#include "analysis/calibration/load_plan.h"

enum { BLOCK_BUSY, BLOCK_IDLE, BLOCK_KINDS };

struct self_test {
    enum self_test_verdict { SELF_TEST_INCONCLUSIVE, SELF_TEST_PASSED, SELF_TEST_FAILED } verdict;
    struct block_power {
        double long_w;                  /* in the long block */
        double direct_w;                /* in short blocks, by differences between marks */
        double fitted_w, low_w, high_w; /* in short blocks, by the fit, with its 95% interval */
    } blocks[BLOCK_KINDS];
};

/* The sensor's delay must be set, and its updates must be in order, with times since the plan's start. With fewer than
 * two updates, or if memory runs out, the test is inconclusive and the powers are NaN. */
struct self_test self_test_run(const struct load_plan *plan, const struct sensor_row *sensor,
                               const struct fit_update_row *updates, size_t count);

#endif
