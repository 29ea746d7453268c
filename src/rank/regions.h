/* Records the regions of this process's threads, each thread in a log of its own that the node's agent reads. Any
 * thread may begin and end regions. The other calls are for the thread that opens or closes the run. */
#ifndef RANK_REGIONS_H
#define RANK_REGIONS_H

#include "common/base/buffer.h"
#include "common/shm/thread_log.h"

enum region_error {
    REGION_ERROR_NO_NAME,
    REGION_ERROR_LONG_NAME,
    REGION_ERROR_UNPRINTABLE_NAME,
    REGION_ERROR_TOO_MANY,
    REGION_ERROR_TOO_MANY_ANNOTATIONS,
    REGION_ERROR_TOO_DEEP,
    REGION_ERROR_CROSSED,
    REGION_ERROR_NEVER_BEGUN,
    REGION_ERROR_NEVER_ENDED,
    REGION_ERROR_COUNT
};

struct region_options {
    struct node_shm *shm;
    bool is_shared; /* whether the node's agent can reach `shm` */
    int64_t begin;  /* of the run, on the node's clock */
    int rank;
    bool has_other_nodes;
    size_t visit_capacity;             /* the most visits that each thread keeps */
    int64_t visits_from, visits_until; /* only visits that touch this span of the run are kept */
};

/* Begins to record, for a new run. `options->shm` must stay mapped until regions_release. */
void regions_start(const struct region_options *options);

/* These return PM_MPI_OK, PM_MPI_BAD_ARGUMENT for an enum region_error, or PM_MPI_NOT_INITIALISED if the thread can't
 * record (see thread_state_take). `variant` is "" for none. The time of a refused region goes to the region around
 * it. */
int regions_begin(const char *name, const char *variant);
int regions_end(const char *name);

/* Begin and end the region of a wrapped call. `name` is not checked, must last, and is the same pointer in both.
 * Call regions_leave only if regions_enter returned true. */
bool regions_enter(const char *name);
void regions_leave(const char *name);

/* A region that comes from the program's calls to another tool. */
struct annotation {
    const char *name;    /* any text; it is made printable, and cut to fit */
    const char *variant; /* see annotation_names.h */
    const char *module;  /* the path of a file that the name refers to, or NULL */
    uint64_t tag;        /* not 0, and unlike those of the other open annotations */
};

/* Annotations may overlap each other and any other region. One that finds no room is left out, and the regions inside
 * it are not. An end whose tag is not open does nothing. If `may_be_elsewhere`, another thread may have begun it. */
void regions_begin_annotation(const struct annotation *annotation);
void regions_end_annotation(uint64_t tag, bool may_be_elsewhere);

/* The number of the calling thread's log in the open run, or -1 if it has none. */
int regions_own_thread(void);

/* For a process that is about to end: waits up to 0.2 s for the agent to attach the logs, so that they outlast the
 * process. */
void regions_await_agent(void);

/* Stops recording. Waits up to 1 s for calls that are under way, and ends open regions at `time`, which counts from the
 * run's beginning. The functions below are for after this one. */
void regions_stop(int64_t time);

/* A message about the run's first error of this kind, or NULL if there was none. */
const char *regions_error(enum region_error error);

/* Counts the threads' logs: all of them, or only those that the agent has not attached. */
size_t regions_count_logs(bool only_unattached);

/* For each log that the agent has not attached: adds its times to `sums`, and appends a struct visit_row to `visits`
 * for each visit. */
void regions_list_unattached(struct table_sums *sums, struct buffer *visits);

/* Frees the logs. False if a thread was stuck inside a call, so that the node's memory must stay mapped. */
bool regions_release(void);

#endif
