/* The sampled sites of all nodes, added up, as /function_sites and /function_modules. */
#ifndef JOB_SITE_SUMS_H
#define JOB_SITE_SUMS_H

#include "job/topology.h"
#include "ledger/ledger.h"
#include "store/writer.h"

/* Collective over monitors. The ledger is finished, and the writer is rank 0's. */
void site_sums_write(const struct topology *topology, const struct ledger *ledger, struct writer *writer);

#endif
