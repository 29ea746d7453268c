/* What the user is told of a run's nodes, and at its end. */
#ifndef COMMON_OUTPUT_SUMMARY_H
#define COMMON_OUTPUT_SUMMARY_H

#include "common/helpers/writer_link.h"
#include "common/tables/node_summary.h"

void summary_warn_of_meters(const struct summary *summary);
void summary_warn_of_agents(const struct summary *summary);
void summary_warn_of_mismatches(int64_t marks);

/* The closing summary. `last` is the run's last row. */
void summary_print(const struct summary *summary, const struct run_attributes *attributes, const struct record *last,
                   const struct writer_link *writer);

#endif
