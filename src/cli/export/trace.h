/* A run as tracks on one timeline, for the formats of trace viewers. */
#ifndef CLI_EXPORT_TRACE_H
#define CLI_EXPORT_TRACE_H

#include "analysis/run/result.h"

#include <stdio.h>

struct trace_track {
    enum { TRACK_OF_MARKS, TRACK_OF_THREAD, TRACK_OF_POWER } kind;
    int32_t node, rank; /* the node is a row of /nodes, or 0; a meter's rank is -1 */
    char name[96];
};

/* Within a track, everything comes in time order. Times are nanoseconds since the run began. */
struct trace_sink {
    void *self;
    FILE *out; /* if there is one to watch for failure */
    void (*begin_track)(void *self, const struct trace_track *track);
    void (*enter)(void *self, uint64_t time, const char *name, const int64_t *step);
    void (*leave)(void *self, uint64_t time, const char *name);
    void (*power)(void *self, uint64_t start, uint64_t end, double watts); /* it may be NaN */
};

/* Returns an exit status. */
int trace_walk(const struct result *result, const struct trace_sink *sink);

#endif
