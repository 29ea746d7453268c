/* Tells the node's agent which substep was running when, for the fit. The monitor writes it at marks. */
#ifndef COMMON_SHM_PHASE_LOG_H
#define COMMON_SHM_PHASE_LOG_H

#include "common/shm/label_ring.h"
#include "common/shm/mark_log.h"

/* A substep is named by the mark that ends it, so the substep that is under way has LABEL_UNKNOWN. */
enum { MAX_LOGGED_PHASES = 256, LABEL_UNKNOWN = MAX_LABELS - 1 };

/* A label in the ring is an index into `labels`. Label 0 stands for all phases beyond MAX_LOGGED_PHASES. */
struct phase_log {
    struct label_ring ring;
    bool is_kept;             /* false, and nothing is logged, unless the node keeps windows for the fit */
    int64_t begin, next_time; /* the start of the run, and the start of the quantum after the last entry */
    unsigned count;           /* labels in use, from 1 up */
    struct phase_label {
        int32_t kind, substep;
    } labels[MAX_LOGGED_PHASES + 1];
};

/* Logs the phase that the mark ends. Opening and reset marks end none. */
void phase_log_put(struct phase_log *log, const struct mark *mark);

/* Like phase_log_put, but skips a mark that is in the same quantum as the last entry. */
static inline void phase_log_mark(struct phase_log *log, const struct mark *mark)
{
    if (mark->time >= log->next_time)
        phase_log_put(log, mark);
}

#endif
