/* The regions of this process's threads. begin and end may be called from any thread; the rest from the run's. */
#ifndef LIBRARY_REGIONS_H
#define LIBRARY_REGIONS_H

#include "shm/visits.h"

enum { MAX_DEPTH = 64 };

enum region_error {
    REGION_ERROR_NO_NAME,
    REGION_ERROR_LONG_NAME,
    REGION_ERROR_ODD_NAME,
    REGION_ERROR_TOO_MANY,
    REGION_ERROR_TOO_DEEP,
    REGION_ERROR_CROSSED,
    REGION_ERROR_NEVER_BEGUN,
    REGION_ERROR_NEVER_ENDED,
    REGION_ERROR_COUNT
};

struct region_options {
    struct node_shm *shm;
    int64_t begin; /* of the run, on the node's clock */
    int node_rank;
    size_t visit_capacity; /* of each thread */
    int64_t visits_from, visits_until;
};

/* One thread's figures. A thread that ends leaves them to the next that starts. */
struct thread_state {
    unsigned run; /* that they belong to */
    int number;
    struct lane *lane;
    int64_t quantum; /* of the last record */
    unsigned depth, ignored;
    struct frame {
        int64_t begin;
        unsigned path, region;
        const char *wrapped; /* the name, if regions_enter began it */
    } stack[MAX_DEPTH + 1];
    struct path_time *times; /* its lane's, if it has one */
    struct path_time spare_times[MAX_PATHS];
    struct visits visits;
    struct thread_state *next;
    bool has_thread;
};

void regions_start(const struct region_options *options);

/* These return a status. A region that is refused counts as part of the one around it. */
int regions_begin(const char *name, const char *variant);
int regions_end(const char *name);

/* The same for a wrapped call, whose name is good and whose end comes in turn. `known` remembers its region from call
 * to call, and starts as 0. Leaving gives the time. */
bool regions_enter(const char *name, _Atomic uint64_t *known);
int64_t regions_leave(const char *name);

/* Ends what is still open, at a time since the start, and takes no more calls. Returns whether there were any. */
bool regions_stop(int64_t time);

/* After the stop: the first state of the run if given NULL, else the next; NULL at the end. */
const struct thread_state *regions_next_state(const struct thread_state *state);

/* A message about the first such mistake in the run, or NULL if there was none. */
const char *regions_error(enum region_error error);

#endif
