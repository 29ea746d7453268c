/* Tells the node's agent which phase each stretch of time was. */
#ifndef COMMON_SHM_PHASE_LOG_H
#define COMMON_SHM_PHASE_LOG_H

#include "common/shm/label_ring.h"
#include "common/shm/mark_log.h"

/* A phase's label is known only as it ends, and until then it is unknown. */
enum { MAX_LOGGED_PHASES = 256, LABEL_UNKNOWN = MAX_LABELS - 1 };

/* Label 0 is any phase past the limit. */
struct phase_log {
    struct label_ring ring;
    bool is_kept; /* only on a node that keeps windows for the fit */
    int64_t begin, next_time;
    unsigned count;
    struct phase_label {
        int32_t kind, substep;
    } labels[MAX_LOGGED_PHASES + 1];
};

void phase_log_put(struct phase_log *log, const struct mark *mark);

static inline void phase_log_mark(struct phase_log *log, const struct mark *mark)
{
    if (mark->time >= log->next_time)
        phase_log_put(log, mark);
}

#endif
