/* Samples of where a node's threads were running: a ring that their signal handlers write and the agent reads, with no
 * lock. */
#ifndef COMMON_SHM_SAMPLES_H
#define COMMON_SHM_SAMPLES_H

#include "common/base/clock.h"
#include "common/base/domains.h"
#include "common/shm/call_paths.h"

#include <stdatomic.h>
#include <stdbool.h>

/* The CPU time of a thread between its samples. The kernel rounds it up to a multiple of its timer's period. */
#define SAMPLE_PERIOD (4 * MILLISECOND)

/* The ring holds 2 s of 256 busy threads. */
enum { SAMPLE_RING = 1 << 17, MAX_MODULES = 1024 };

struct code_sample {
    int64_t time;
    int64_t offset;     /* of the instruction, in its module's file */
    int32_t cpu_time;   /* the nanoseconds that the sample stands for */
    float instructions; /* executed in that time; NaN if they are not counted */
    uint32_t module;    /* an index into `modules` */
    uint32_t call_path; /* an index into the list of `call_paths`; 0 if the stack is not known */
};

/* A program or library. Module 0 is code that is in no file. */
struct module {
    _Atomic uint64_t key; /* the same on every node */
    /* A signal handler sets the path. The agent then adds the file's size and time, because a handler must not wait for
     * the disk. */
    _Atomic enum { MODULE_UNNAMED, MODULE_NAMED, MODULE_DESCRIBED } stage;
    int64_t size, modified;
    char path[MODULE_PATH_SIZE];
};

struct samples {
    _Alignas(128) _Atomic uint64_t head; /* the number of the next sample */
    _Atomic int64_t time_in_handlers;    /* summed over the node's threads */
    struct module modules[MAX_MODULES];
    struct call_paths call_paths;
    struct sample_slot {
        _Atomic uint64_t number; /* the sample's number plus 1, set once the sample is complete */
        struct code_sample sample;
    } ring[SAMPLE_RING];
};

/* Appends a sample, overwriting the oldest. Any thread or signal handler may call this. */
static inline void samples_put(struct samples *samples, struct code_sample sample)
{
    const uint64_t number = atomic_fetch_add_explicit(&samples->head, 1, memory_order_relaxed);
    struct sample_slot *slot = &samples->ring[number % SAMPLE_RING];
    slot->sample = sample;
    atomic_store_explicit(&slot->number, number + 1, memory_order_release);
}

/* Reads the sample of a given number. Returns false if it is still being written, or has been overwritten. */
static inline bool samples_get(struct samples *samples, uint64_t number, struct code_sample *sample)
{
    struct sample_slot *slot = &samples->ring[number % SAMPLE_RING];
    if (atomic_load_explicit(&slot->number, memory_order_acquire) != number + 1)
        return false;
    *sample = slot->sample;
    return sample->module < MAX_MODULES && sample->call_path <= MAX_CALL_PATHS;
}

#endif
