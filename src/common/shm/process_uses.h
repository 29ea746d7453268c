/* How each of a node's processes used its CPUs. A process adds its entry when its own work ends. */
#ifndef COMMON_SHM_PROCESS_USES_H
#define COMMON_SHM_PROCESS_USES_H

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { MAX_PROCESS_USES = 1024 };

struct process_use {
    int32_t rank;   /* -1 for a process without MPI */
    int32_t thread; /* the number of the log of the thread that ended the work; -1 if it has none */
    bool sees_waits;
    double time_s;       /* from the start of the node's run */
    double cpu_time_s;   /* of all threads, even those that have ended */
    double ready_s;      /* for which the remaining threads ran or waited for a CPU; NaN if unknown */
    double queued_share; /* the most of its ready time that a busy thread spent waiting for a CPU; NaN if unknown */
    double open_s;       /* for which pm_mpi kept the process waiting before the run; NaN if unknown */
    double in_calls_s;   /* estimated time in pm_mpi's calls, summed over threads */
    cpu_set_t cpus;      /* on which its busy threads may run */
};

/* All zeros is an empty list. */
struct process_uses {
    _Atomic uint32_t count; /* may exceed MAX_PROCESS_USES */
    struct process_use_entry {
        _Atomic bool is_written;
        struct process_use use;
    } entries[MAX_PROCESS_USES];
};

/* Does nothing if the list is full. */
static inline void process_uses_add(struct process_uses *uses, const struct process_use *use)
{
    const uint32_t index = uses->count++;
    if (index < MAX_PROCESS_USES) {
        uses->entries[index].use = *use;
        uses->entries[index].is_written = true;
    }
}

#endif
