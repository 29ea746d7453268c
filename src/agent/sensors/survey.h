/* Looks for what a node has that no source may read: GPUs, and energy files of unknown drivers. */
#ifndef AGENT_SENSORS_SURVEY_H
#define AGENT_SENSORS_SURVEY_H

#include "agent/sensors/pci_gpus.h"
#include "agent/sensors/source.h"

struct survey {
    struct pci_gpus gpus;
    char unread_files[NOTE_SIZE]; /* a list of paths below the sysfs root; empty if there are none */
};

struct survey_task;

/* Starts the survey in a thread, where a hung file harms nothing else. NULL on failure. */
struct survey_task *survey_start(const char *sysfs_root);

/* Ends the task, which may be NULL. The result is empty if the thread has not finished by the deadline. */
struct survey survey_finish(struct survey_task *task, int64_t deadline);

#endif
