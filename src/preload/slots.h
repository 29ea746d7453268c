/* Wraps calls by changing the slots through which each loaded program and library makes them (its global offset table).
 * The preload defines none of the wrapped names. So the loader still chooses every caller's function, and a program
 * that asks whether a library is there gets the true answer. */
#ifndef PRELOAD_SLOTS_H
#define PRELOAD_SLOTS_H

#include "preload/binding.h"

/* When the program starts. */
void slots_wrap_first(void);

/* Wraps the calls of whatever has been loaded since the last time. It waits for the loader's lock. */
void slots_wrap_new(void);

/* After the first call through a lazy binding: the loader has put its choice in the slot, in place of our stub. */
void slots_rewrap(struct binding *binding);

/* In a forked child, where the loader's locks may be held for good. */
void slots_stop(void);

#endif
