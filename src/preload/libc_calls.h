/* The few functions of the C library that the preload defines itself. Every program has them, and means the same by
 * them. Each passes the call on to the next definition. */
#ifndef PRELOAD_LIBC_CALLS_H
#define PRELOAD_LIBC_CALLS_H

#include <signal.h>

/* The next definition of sigaction. */
int libc_sigaction(int signal, const struct sigaction *action, struct sigaction *before);

#endif
