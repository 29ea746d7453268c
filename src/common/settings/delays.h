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
    unsigned given; /* source_bit of each source that has one */
    int64_t of[SOURCE_COUNT];
};

/* "30ms", "cray=30ms,nvml=80ms", or "30ms,nvml=80ms", where the first is for all other sources. Sources that it leaves
 * out keep what they have. Returns NULL, or what is wrong with the text, and then changes nothing. */
const char *delays_parse(const char *text, struct delays *delays);

#endif
