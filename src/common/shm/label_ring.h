/* What one thread was doing when: a ring that the thread writes and its node's agent reads, with no lock. Each entry
 * says that a label, such as a region's path, held from the previous entry until a given time. */
#ifndef COMMON_SHM_LABEL_RING_H
#define COMMON_SHM_LABEL_RING_H

#include <stdatomic.h>
#include <stdint.h>

/* The thread writes at most one entry in each quantum of 131 us, so the ring holds over 2 s however busy the thread is.
 * A visit that ends in the same quantum as the last entry is counted under the next entry's label, so very short visits
 * are in effect sampled. */
enum { LABEL_BITS = 12, MAX_LABELS = 1 << LABEL_BITS, QUANTUM_BITS = 17, RING_RECORDS = 1 << 14 };

struct label_ring {
    _Alignas(128) _Atomic uint64_t head; /* how many entries have been written */
    _Atomic uint32_t current;            /* the label since the last entry */
    _Atomic uint64_t records[RING_RECORDS];
};

/* Appends an entry. `until` counts from the start of the run. Only the ring's own thread may call this. */
static inline void label_ring_put(struct label_ring *ring, int64_t until, unsigned label)
{
    uint64_t head = atomic_load_explicit(&ring->head, memory_order_relaxed);
    atomic_store_explicit(&ring->records[head % RING_RECORDS], (uint64_t)until << LABEL_BITS | label,
                          memory_order_relaxed);
    atomic_store_explicit(&ring->head, head + 1, memory_order_release);
}

/* The time and the label of an entry. */
static inline int64_t record_until(uint64_t record)
{
    return (int64_t)(record >> LABEL_BITS);
}

static inline unsigned record_label(uint64_t record)
{
    return record % MAX_LABELS;
}

#endif
