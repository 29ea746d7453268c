/* Rows on a one-second grid, for a program that makes few marks or none. The agent gives each node's share, and a
 * reduction of their own adds them up. A second gets a row only if it falls after the same, latest mark on every node.
 */
#ifndef LIBRARY_MPI_TIMED_H
#define LIBRARY_MPI_TIMED_H

#include "library/mpi/monitor.h"

struct timed {
    struct monitor *monitor;
    struct batch_reduce reduce;
};

/* False if out of memory; it must be destroyed all the same. */
bool timed_create(struct timed *timed, struct monitor *monitor, MPI_Comm comm);
void timed_destroy(struct timed *timed);

void timed_progress(struct timed *timed);

/* Collective over monitors, when the agent has ended and every mark is written. */
void timed_finish(struct timed *timed, MPI_Comm monitors);

#endif
