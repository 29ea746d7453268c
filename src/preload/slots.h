/* Wraps calls by changing the slots through which each loaded program and library makes them (its global offset table).
 * The preload defines none of the wrapped names. So the loader still chooses every caller's function, and a program
 * that asks whether a library is there gets the true answer. */
#ifndef PRELOAD_SLOTS_H
#define PRELOAD_SLOTS_H

#include "preload/binding.h"

/* Wraps the calls of the program and of the libraries that were loaded with it. For the preload's constructor. */
void slots_wrap_at_start(void);

/* Wraps the calls of whatever has been loaded since the last time. Any thread may call it; it waits for the loader's
 * lock. */
void slots_wrap_new(void);

/* Call this after the first call through a lazy binding, when the loader has overwritten the stub in the slot with the
 * function that it chose. Makes that function the binding's target, and puts the stub back. */
void slots_rewrap(struct binding *binding);

/* Makes slots_wrap_new do nothing from now on. For a forked child, where the loader's locks may be held for good. */
void slots_stop(void);

#endif
