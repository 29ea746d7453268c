/* The regions of this process's threads. Any thread may begin and end them; the other calls are for the run's. */
#ifndef RANK_REGIONS_H
#define RANK_REGIONS_H

#include "common/base/buffer.h"
#include "common/shm/thread_log.h"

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
    bool is_shared; /* with the node's agent */
    int64_t begin;  /* of the run, on the node's clock */
    int rank;
    size_t visit_capacity; /* of each thread */
    int64_t visits_from, visits_until;
};

void regions_start(const struct region_options *options);

/* These return a status. A region that is refused counts as part of the one around it. */
int regions_begin(const char *name, const char *variant);
int regions_end(const char *name);

/* The same for a wrapped call, whose name is good and whose end comes in turn. `known` remembers its region from call
 * to call, and starts as 0. */
bool regions_enter(const char *name, _Atomic uint64_t *known);
void regions_leave(const char *name);

/* For a process that is about to end: waits a short time for the agent to attach its logs, which then outlast it. */
void regions_await_agent(void);

/* Waits for calls that are under way, ends what is still open at a time since the start, and takes no more calls.
 * The calls that follow are for after this one. */
void regions_stop(int64_t time);

/* A message about the first such mistake in the run, or NULL if there was none. */
const char *regions_error(enum region_error error);

/* Threads that had regions, or only those whose logs the agent has not attached. */
size_t regions_count_logs(bool only_unattached);

/* Adds the times of those logs to the sums, and appends a struct visit_row for each of their visits. */
void regions_list_unattached(struct table_sums *sums, struct buffer *visits);

/* Frees the logs. False if a thread was stuck inside a call, so that the node's memory must stay mapped. */
bool regions_release(void);

#endif
