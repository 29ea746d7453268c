/* One rank's part in the timeline, the regions and the windows for the phase fit, from open to the file. */
#ifndef LIBRARY_MPI_BUDGETS_H
#define LIBRARY_MPI_BUDGETS_H

#include "agent/attribution/attribution.h"
#include "library/mpi/clocks.h"
#include "library/preload_abi.h"
#include "library/regions.h"
#include "settings/settings.h"
#include "shm/phase_log.h"
#include "store/writer.h"

struct books {
    const struct topology *topology;
    struct node_shm *shm;
    struct attribution *attribution; /* on monitors */
    struct segment_address address;
    const struct function_sampler *sampler; /* NULL unless this process is sampled */
    struct region_options regions;
    int visits_stride;    /* only every so many ranks keep visits */
    int32_t first_sensor; /* this node's, in /sensors */
    struct clock_fix first_fix;
    struct clock_map clock; /* known once they are written */
    bool used_regions;
};

/* Collective over the node. Monitors give their meter. False if out of memory; they must be closed all the same. */
bool books_open(struct books *books, const struct topology *topology, const struct settings *settings,
                struct meter *meter, bool keeps_seconds);
void books_close(struct books *books);

/* The time is the node's. */
void books_begin(struct books *books, int64_t time, const struct function_sampler *sampler);

/* The calling rank is done. */
void books_stop(struct books *books);

/* Collective, after the attributions have finished. The log and the writer are those of monitors and of rank 0. */
void books_write(struct books *books, const struct phase_log *phases, struct writer *writer);

#endif
