/* libc_calls.c interposes on the few functions of the C library that affect sampling, wrapped calls or annotations.
 * Unlike the wrapped names (slots.h), these are safe to define, since every program has them and means the same by
 * them. Each passes the call on to the next definition. */
#ifndef PRELOAD_LIBC_CALLS_H
#define PRELOAD_LIBC_CALLS_H

#include <signal.h>

/* Calls the next definition of sigaction, and so bypasses the preload's. */
int libc_sigaction(int signal, const struct sigaction *action, struct sigaction *before);

/* The same for getenv. */
char *libc_getenv(const char *name);

#endif
