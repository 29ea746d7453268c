/* Prints the warnings about a run's nodes, and the closing summary. */
#ifndef COMMON_OUTPUT_SUMMARY_H
#define COMMON_OUTPUT_SUMMARY_H

#include "common/helpers/writer_link.h"
#include "common/tables/node_summary.h"

/* These warn of nodes that lack meters, of nodes that lost their agent, and of `marks` marks that differed between
 * nodes. They print nothing if there are none. */
void summary_warn_of_meters(const struct summary *summary);
void summary_warn_of_agents(const struct summary *summary);
void summary_warn_of_mismatches(int64_t marks);

/* Prints the closing summary. `last` is the run's last row. */
void summary_print(const struct summary *summary, const struct run_attributes *attributes, const struct record *last,
                   const struct writer_link *writer);

#endif
