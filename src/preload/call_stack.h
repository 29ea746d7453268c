/* Records the call stack of a sample, as a call path in the node's memory. */
#ifndef PRELOAD_CALL_STACK_H
#define PRELOAD_CALL_STACK_H

#include "preload/unwinder.h"

struct call_stack;

/* Must come before the others. Returns NULL, or why stacks can't be recorded. Not thread-safe. */
const char *call_stack_prepare(void);

/* Returns the working space for one thread at a time, which is never freed. NULL if stacks can't be recorded. */
struct call_stack *call_stack_create(void);

/* For a signal handler that interrupted the instruction at `address`. Returns the index of the call path, or 0. Frames
 * that can't be found are recorded as one frame of OFFSET_UNKNOWN. */
uint32_t call_stack_record(struct call_stack *stack, struct process_view *view, const ucontext_t *context,
                           uintptr_t address);

#endif
