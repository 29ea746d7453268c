/* What one thread was doing when: a ring that the thread writes and its node's attribution reads, with no lock. */
#ifndef SHM_THREAD_LOG_H
#define SHM_THREAD_LOG_H

#include <stdatomic.h>
#include <stdint.h>

/* At most one record in each quantum of 131 us, so the ring holds over 2 s however busy the thread is. A stretch
 * that ends in the quantum where the last one did is left to its successor, which makes short ones a sample. */
enum { LABEL_BITS = 12, MAX_LABELS = 1 << LABEL_BITS, QUANTUM_BITS = 17, LANE_RECORDS = 1 << 14 };

struct path_time {
    int64_t calls, time, time_in_children;
};

struct lane {
    _Alignas(128) _Atomic uint64_t head;
    _Atomic uint32_t current; /* the label since the last record */
    _Atomic int32_t owner;    /* 1 + its rank within the node; 0 until it is taken */
    _Atomic uint64_t records[LANE_RECORDS];
    struct path_time times[MAX_LABELS]; /* here, the monitor has them even if the thread's process is gone */
};

/* Times count from the start of the run. */
static inline void lane_put(struct lane *lane, int64_t until, unsigned label)
{
    uint64_t head = atomic_load_explicit(&lane->head, memory_order_relaxed);
    atomic_store_explicit(&lane->records[head % LANE_RECORDS], (uint64_t)until << LABEL_BITS | label,
                          memory_order_relaxed);
    atomic_store_explicit(&lane->head, head + 1, memory_order_release);
}

static inline int64_t record_until(uint64_t record)
{
    return (int64_t)(record >> LABEL_BITS);
}

static inline unsigned record_label(uint64_t record)
{
    return record % MAX_LABELS;
}

#endif
