/* Rows on a one-second grid, for a program that makes few marks or none. The attribution has each node's share, and a
 * batch_reduce of their own adds them up. A second gets a row only if it falls after the same, latest mark on every
 * node. */
#ifndef LIBRARY_MPI_TIMED_H
#define LIBRARY_MPI_TIMED_H

#include "agent/attribution/attribution.h"
#include "library/mpi/monitor.h"

struct timed {
    struct monitor *monitor;
    const struct attribution *attribution;
    MPI_Comm comm;
    struct batch_reduce batch_reduce;
};

/* Collective over monitors. False if out of memory; it must be destroyed all the same. */
bool timed_create(struct timed *timed, struct monitor *monitor, const struct attribution *attribution);
void timed_destroy(struct timed *timed);

void timed_progress(struct timed *timed);

/* Collective over monitors, when the attribution is finished and every mark is written. */
void timed_finish(struct timed *timed);

#endif
