/* Which run, if any, this process's wrapped calls and samples belong to, and what it has of the launcher's. */
#ifndef PRELOAD_PROCESS_H
#define PRELOAD_PROCESS_H

#include "rank/launch.h"
#include "rank/preload_abi.h"
#include "rank/regions.h"

extern struct process {
    struct launch launch;          /* all zeros without the launcher */
    struct launch_shm *launch_shm; /* may be NULL */
    bool is_on_all_ranks;       /* every rank of the launcher's job is certain to be this program, with the preload */
    const struct core *library; /* pm_mpi's, if the process has one of this version */
    char other_version[WORD_SIZE]; /* of one that is not */
} process;

/* Begins a wrapped call's region. Returns what is to end it, or NULL if it is no region. */
const struct region_calls *process_enter_region(const char *name, _Atomic uint64_t *known);

/* Shows the process's regions, and its samples if asked, to a launched run. It may then stop, and start for another. */
void process_start_regions(const struct region_options *options, const struct segment_address *node_shm,
                           bool samples_functions);

/* Appends the tables that the node's agent could not read for itself, unless `pieces` is NULL. */
void process_stop_regions(struct buffer *pieces);

/* For the launcher, which reads the file when the program has ended. */
void process_note_file(const char *path);

#endif
