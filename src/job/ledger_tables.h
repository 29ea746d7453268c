/* The finished ledgers of all nodes, as /timeline, /fit_updates and /fit_stretches. */
#ifndef JOB_LEDGER_TABLES_H
#define JOB_LEDGER_TABLES_H

#include "job/clocks.h"
#include "job/phase_log.h"
#include "job/region_sums.h"

struct ledger_tables {
    const struct topology *topology;
    const struct ledger *ledger;
    const struct clock_map *clock;
    const struct phase_log *phases;
    const struct region_sums *regions;
    struct writer *writer;
};

/* Collective over monitors. */
void ledger_tables_write(const struct ledger_tables *tables);

#endif
