/* What was run, when and how: the attributes that are known at open. */
#ifndef LIBRARY_OUTPUT_PROVENANCE_H
#define LIBRARY_OUTPUT_PROVENANCE_H

#include "library/mpi/topology.h"
#include "settings/settings.h"

/* With no command line, it is this process's. */
void provenance_describe(struct run_attributes *attributes, const struct topology *topology,
                         const struct settings *settings, const char *command_line);

#endif
