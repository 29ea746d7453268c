/* How late each source's meters report, as PM_MPI_DELAY and --delay give it. */
#ifndef COMMON_SETTINGS_DELAYS_H
#define COMMON_SETTINGS_DELAYS_H

#include "common/base/clock.h"
#include "common/settings/source_list.h"

#define LONGEST_DELAY (2 * SECOND)

/* The standard deviation of a delay that the user gives. */
#define GIVEN_DELAY_ERROR MILLISECOND

/* All zeros gives no source a delay. */
struct delays {
    unsigned given;           /* source_bit of each source that has a delay */
    int64_t of[SOURCE_COUNT]; /* in nanoseconds */
};

/* Parses "30ms", "cray=30ms,nvml=80ms", or "30ms,nvml=80ms", where a delay with no source is for all other sources.
 * Sources that the text leaves out keep what they have. Returns NULL on success. Otherwise it changes nothing, and
 * returns a static string that says what is wrong. */
const char *delays_parse(const char *text, struct delays *delays);

#endif
