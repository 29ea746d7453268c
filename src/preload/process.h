/* The preload's state in one process: what the launcher passed on, whether pm_mpi's library is loaded, and which run,
 * if any, gets the process's wrapped calls and samples. process.c also has the preload's constructor and destructor. */
#ifndef PRELOAD_PROCESS_H
#define PRELOAD_PROCESS_H

#include "rank/launch.h"
#include "rank/preload_abi.h"
#include "rank/regions.h"

extern struct process {
    struct launch launch;                /* all zeros without the launcher */
    struct launch_shm *launch_shm;       /* may be NULL */
    bool is_on_all_ranks;                /* every rank of the job is certain to run this program, with the preload */
    const struct library_calls *library; /* NULL unless the process has pm_mpi's library, of this version */
    char other_version[WORD_SIZE];       /* of a pm_mpi library of another version; else empty */
} process;

/* Begins a wrapped call's region, as regions_enter does. Returns the functions whose `leave` ends the
 * region. NULL if no region was begun, as when no run is open or the call is pm_mpi's own. */
const struct region_calls *process_enter_region(const char *name);

/* Starts recording regions for a launched run, and sampling functions if asked. `node_shm` is attached here, and
 * replaces `shm` and `is_shared` of the options. If it can't be reached, the regions go to private memory and nothing
 * is sampled. After process_stop_regions, this may be called again for another run. */
void process_start_regions(const struct region_options *options, const struct segment_address *node_shm,
                           bool samples_functions);

/* Stops the regions and the sampling, if they were started. Unless `pieces` is NULL, appends to it the rows of the logs
 * that the node's agent could not attach. */
void process_stop_regions(struct buffer *pieces);

/* Gives the result file's path to a launcher that waits, which reads the file when the program has ended. */
void process_note_file(const char *path);

#endif
