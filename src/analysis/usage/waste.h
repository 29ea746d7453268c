/* The largest cause of waste that a run's entry shows. */
#ifndef ANALYSIS_USAGE_WASTE_H
#define ANALYSIS_USAGE_WASTE_H

#include "common/archive/entry.h"

enum waste_cause { WASTE_NONE, WASTE_KILLED, WASTE_FAILED, WASTE_IDLE_GPUS, WASTE_IDLE_CPUS, WASTE_WAITING };

struct waste {
    float share; /* the most that it can have cost, as a share of the run's energy */
    uint8_t cause, exit_status;
};

/* `now_s` is the Unix time, which tells a run that is still going from one that was killed unseen. */
struct waste waste_of_run(const struct archive_entry *entry, double now_s);

/* A word for scripts, such as "idle_gpus". */
const char *waste_name(struct waste waste);

/* Writes the cause for a person, such as "exited with status 1". */
void waste_describe(struct waste waste, char *text, size_t size);

#endif
