/* Steps from a frame to its caller's with libunwind, by the unwind tables that compilers put in every program, so it
 * needs no frame pointers.
 *
 * libunwind's usual, local mode calls the loader, which can deadlock in a signal handler, and trusts every address. So
 * it is used as for another process: it gets registers, memory and tables only from the callbacks in unwinder.c. */
#ifndef PRELOAD_UNWINDER_H
#define PRELOAD_UNWINDER_H

#include "preload/mappings.h"
#include "preload/safe_memory.h"

#include <ucontext.h>

/* The registers that locate a frame. */
struct frame_registers {
    uintptr_t instruction, stack, frame;
};

/* How one walk sees the process. */
struct process_view {
    struct safe_memory memory;
    struct mappings *mappings;
    unsigned epoch; /* as for mappings_find */
    struct node_shm *shm;
};

struct unwinder;

/* Loads libunwind, and returns NULL or why it can't be used. Not thread-safe. */
const char *unwinder_load(void);

/* Returns an unwinder for one thread at a time, which is never freed. NULL if unwinder_load has not succeeded, or
 * memory runs out. The functions after this one are safe in a signal handler. */
struct unwinder *unwinder_create(void);

/* Begin a walk, at the frame that a signal interrupted or at one that has made a call. The view and the context must
 * outlast the walk. */
bool unwinder_begin_at_signal(struct unwinder *unwinder, struct process_view *view, const ucontext_t *context);
bool unwinder_begin_at_call(struct unwinder *unwinder, struct process_view *view, struct frame_registers registers);

enum unwinding { UNWOUND_TO_CALLER, UNWOUND_ALL, UNWINDING_FAILED };

/* Moves on to the caller, and gives its return address and stack pointer. It never guesses: where there is no table, it
 * fails. */
enum unwinding unwinder_step(struct unwinder *unwinder, uintptr_t *return_address, uintptr_t *stack);

/* During a walk, the start of the function that holds an address; or the address itself if no table covers it. */
uintptr_t unwinder_function_start(struct unwinder *unwinder, uintptr_t address);

#endif
