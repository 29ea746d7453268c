#include "agent/mark_resolver.h"

/* The monitor may overwrite marks while they are read, so a few are read and checked before any is used. */
enum { MARKS_AT_ONCE = 256 };

static void move_span(struct mark_resolver *resolver, int64_t time)
{
    node_meters_span(resolver->meters, time, &resolver->span);
    resolver->flags |= resolver->span.flags_before;
}

static inline void measure(struct mark_resolver *resolver, int64_t time, struct contribution *contribution,
                           struct row_detail *detail)
{
    const struct span *span = &resolver->span;
    if (time >= span->until)
        move_span(resolver, time);
    const double elapsed = (double)(time - span->from);
    for (int component = 0; component < COMPONENT_COUNT; component++) {
        contribution->measures.energy_j[component] = span->joules[component] + span->joules_per_ns[component] * elapsed;
        contribution->measures.power_w[component] = (float)span->watts[component];
    }
    contribution->measures.nodes_reporting = span->reporting;
    contribution->measures.flags = span->flags | resolver->flags;
    contribution->cores_j = span->joules[SUM_CORES] + span->joules_per_ns[SUM_CORES] * elapsed;
    resolver->flags = 0;
    if (resolver->keeps_details)
        *detail = (struct row_detail){.time_s = to_seconds(time - resolver->begin), .gauges = span->gauges};
}

/* Moves the cursor over at most MARKS_AT_ONCE marks, below number `end` and up to the time `known_until`. Stores
 * their times, and returns how many there were. */
static size_t read_times(struct agent_shm *shm, struct mark_cursor *cursor, int64_t end, int64_t known_until,
                         int64_t *times)
{
    const size_t most = (size_t)clamp_i64(end - cursor->count, 0, MARKS_AT_ONCE);
    struct mark_cursor next = *cursor;
    size_t count = 0;
    for (; count < most; count++) {
        mark_log_next(shm->marks, &next);
        times[count] = next.mark.time;
    }
    if (count > 0 && times[count - 1] > known_until) {
        /* This is rare, so the marks are simply read again. */
        next = *cursor;
        for (count = 0; times[count] <= known_until; count++)
            mark_log_next(shm->marks, &next);
    }
    *cursor = next;
    return count;
}

static void publish(struct mark_resolver *resolver, const int64_t *times, size_t count)
{
    struct agent_shm *shm = resolver->shm;
    size_t slot = 0;
    for (size_t i = 0; i < count; i++) {
        slot = ((size_t)resolver->cursor.count + i) % CONTRIBUTION_RING;
        measure(resolver, times[i], &shm->contributions[slot], &shm->details[slot]);
    }
    if (times[count - 1] - resolver->begin >= shm->latest_time) {
        shm->latest_contribution = shm->contributions[slot];
        shm->latest_time = times[count - 1] - resolver->begin;
    }
    atomic_store_explicit(&shm->resolved, resolver->cursor.count + (int64_t)count, memory_order_release);
}

bool mark_resolver_advance(struct mark_resolver *resolver, int64_t end, int64_t known_until)
{
    struct mark_cursor released = agent_shm_released(resolver->shm);
    for (;;) {
        if (released.count > resolver->cursor.count)
            resolver->cursor = released;
        const int64_t room_until = released.count + CONTRIBUTION_RING;
        struct mark_cursor cursor = resolver->cursor;
        int64_t times[MARKS_AT_ONCE];
        const size_t count = read_times(resolver->shm, &cursor, min_i64(end, room_until), known_until, times);
        if (count == 0)
            return cursor.count >= end || cursor.count < room_until;
        released = agent_shm_released(resolver->shm);
        if (released.count <= resolver->cursor.count) {
            publish(resolver, times, count);
            resolver->cursor = cursor;
        }
    }
}

void mark_resolver_close(struct mark_resolver *resolver, int64_t time)
{
    move_span(resolver, time);
    struct agent_shm *shm = resolver->shm;
    measure(resolver, time, &shm->closing_contribution, &shm->closing_detail);
    shm->latest_contribution = shm->closing_contribution;
    shm->latest_time = time - resolver->begin;
}
