/* What was run, when and how: the attributes that are known at open. */
#ifndef COMMON_OUTPUT_PROVENANCE_H
#define COMMON_OUTPUT_PROVENANCE_H

#include "common/output/output.h"

void provenance_describe(struct run_attributes *attributes, const struct settings *settings,
                         const struct output_options *options);

/* Sets `affinity` from the first node's. */
void provenance_describe_affinity(struct run_attributes *attributes, const struct place *place);

#endif
