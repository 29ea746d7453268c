/* What was run, when and how: the attributes that are known at open. */
#ifndef COMMON_OUTPUT_PROVENANCE_H
#define COMMON_OUTPUT_PROVENANCE_H

#include "common/output/output.h"

/* Blanks the attributes, and fills in the job's size, owner, command line, tags, start time and versions. */
void provenance_describe(struct run_attributes *attributes, const struct settings *settings,
                         const struct output_options *options);

/* Sets the attribute `affinity` from the first node's CPUs and this process's OpenMP binding variables. */
void provenance_describe_affinity(struct run_attributes *attributes, const struct place *place);

/* Sets the run's work, unless it has some already. So PM_MPI_WORK overrides the program's own count. */
void provenance_add_work(struct run_attributes *attributes, const struct work *work);

#endif
