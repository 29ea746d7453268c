#include "common/shm/phase_log.h"

#include "common/tables/schema.h"

static unsigned label_of(struct phase_log *log, const struct mark *mark)
{
    const bool is_phase = mark->kind != KIND_AFTER_BARRIER && mark->kind != KIND_CLOSE;
    const struct phase_label wanted = {is_phase ? KIND_MARK : mark->kind, is_phase ? mark->substep : 0};
    for (unsigned label = 1; label <= log->count; label++)
        if (log->labels[label].kind == wanted.kind && log->labels[label].substep == wanted.substep)
            return label;
    if (log->count == MAX_LOGGED_PHASES)
        return 0;
    log->labels[++log->count] = wanted;
    return log->count;
}

void phase_log_put(struct phase_log *log, const struct mark *mark)
{
    if (!log->is_kept) {
        log->next_time = INT64_MAX;
    } else if (mark->kind != KIND_OPEN && mark->kind != KIND_RESET) {
        const int64_t time = mark->time - log->begin;
        label_ring_put(&log->ring, time, label_of(log, mark));
        log->next_time = log->begin + (((time >> QUANTUM_BITS) + 1) << QUANTUM_BITS);
    }
}
