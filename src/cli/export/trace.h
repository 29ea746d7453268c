/* Walks a run as tracks on one timeline, for the formats of trace viewers: first the marks, then each thread's regions,
 * then each sensor's power. */
#ifndef CLI_EXPORT_TRACE_H
#define CLI_EXPORT_TRACE_H

#include "analysis/run/result.h"

#include <stdio.h>

struct trace_track {
    enum { TRACK_OF_MARKS, TRACK_OF_THREAD, TRACK_OF_POWER } kind;
    int32_t node; /* a row of /nodes, or 0 if there is no such row */
    int32_t rank; /* -1 for a track of power */
    char name[96];
};

/* A format's callbacks. Within a track, events come in time order. Times are nanoseconds since the run began. Pointers
 * are valid only during the call. */
struct trace_sink {
    void *self; /* the first argument of each callback */
    FILE *out;  /* the walk stops early if this has a write error; may be NULL */
    void (*begin_track)(void *self, const struct trace_track *track);
    void (*enter)(void *self, uint64_t time, const char *name, const int64_t *step); /* `step` is NULL for a region */
    void (*leave)(void *self, uint64_t time, const char *name);
    void (*power)(void *self, uint64_t start, uint64_t end, double watts); /* `watts` is NaN if not measured */
};

/* Returns an exit status, and prints the cause of a failure. The last track is left for the caller to end. */
int trace_walk(const struct result *result, const struct trace_sink *sink);

#endif
