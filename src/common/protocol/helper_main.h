/* The start-up that all helper programs have in common. */
#ifndef COMMON_PROTOCOL_HELPER_MAIN_H
#define COMMON_PROTOCOL_HELPER_MAIN_H

#include "common/protocol/connection.h"

/* Call this first in main. It closes all inherited descriptors but those that messages.h names and the standard
 * streams, unbinds the process from its rank's CPUs, and returns the helper's connection. If pm_mpi did not start the
 * program, it prints a message and exits with status 2. */
struct connection helper_main_begin(int argc, char **argv);

#endif
