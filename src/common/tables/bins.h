/* The bins of time in which the agent shares out energy. A stored stretch begins and ends on a bin's edge, and lies
 * within one slice. */
#ifndef COMMON_TABLES_BINS_H
#define COMMON_TABLES_BINS_H

#include <stdint.h>

enum { BIN_BITS = 18, SLICE_BINS = 1024 };

#define BIN_LENGTH (INT64_C(1) << BIN_BITS)
#define SLICE_LENGTH (SLICE_BINS * BIN_LENGTH)

#endif
