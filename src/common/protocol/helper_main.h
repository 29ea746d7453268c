/* The first thing that a helper program does. */
#ifndef COMMON_PROTOCOL_HELPER_MAIN_H
#define COMMON_PROTOCOL_HELPER_MAIN_H

#include "common/protocol/connection.h"

/* Lets go of all that came from the application but the descriptors of messages.h, and returns the connection. If the
 * library did not start the program, it says so and exits. */
struct connection helper_main_begin(int argc, char **argv);

#endif
