/* What the reports say of nodes that the job may have shared with others. */
#ifndef CLI_REPORT_REPORT_ALLOCATION_H
#define CLI_REPORT_REPORT_ALLOCATION_H

#include "analysis/run/allocation.h"
#include "cli/shared/presentation.h"

/* Prints a line for the totals, if the job is allotted less than all of the energy. */
void print_allocation(struct document *doc, const struct allocation *allocation, double total_j);

/* Prints paragraphs on who else used the nodes. Returns false, and prints nothing, if that is not known. `nodes` is 0
 * for a job of several steps. */
bool print_sharing(struct document *doc, const struct allocation *allocation, size_t nodes, double total_j);

/* Sets "own_cpu_share", and "own_energy_j" with its bounds. */
void json_set_allocation(json_t *object, const struct allocation *allocation);

#endif
