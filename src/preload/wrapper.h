/* What happens before and after a wrapped call. Only a thread's outermost wrapped call counts, because they nest: a
 * tool's MPI_Send calls PMPI_Send, and CBLAS and LAPACK call BLAS. */
#ifndef PRELOAD_WRAPPER_H
#define PRELOAD_WRAPPER_H

#include "preload/binding.h"
#include "preload/unwinder.h"

#include <unwind.h>

/* The trampoline calls these two around the function. It calls wrapper_after only if wrapper_before returned true. */
bool wrapper_before(struct call *call);
void wrapper_after(struct call *call, uintptr_t result);

/* The trampoline's personality routine: ends the wrapped call that an exception or a cancellation unwinds. */
_Unwind_Reason_Code wrapper_unwound(int version, _Unwind_Action actions, uint64_t exception_class,
                                    struct _Unwind_Exception *exception, struct _Unwind_Context *context);

/* Ends the thread's wrapped call, if it is in one. For when that call may never return, as at a longjmp. */
void wrapper_abandon(void);

/* Whether the thread is in a wrapped call, other than an annotation. */
bool wrapper_is_in_call(void);

/* What the trampoline keeps at CALL_TO_FRAME_RECORD. */
struct frame_record {
    uintptr_t frame, return_address;
};

static inline struct frame_registers call_caller(const struct call *call, const struct frame_record *record)
{
    return (struct frame_registers){
        .instruction = record->return_address, .stack = (uintptr_t)call->stack, .frame = record->frame};
}

struct wrapped_frame {
    uintptr_t function; /* 0 if the loader has yet to choose it */
    struct frame_registers caller;
};

/* The wrapped call that the thread is in, or all zeros. Safe in a signal handler. */
struct wrapped_frame wrapper_frame(struct safe_memory *memory);

/* How many of so many arguments are passed on the stack. */
static inline uint32_t call_stack_words(uint32_t arguments)
{
#ifdef REGISTER_ARGUMENTS
    return arguments > REGISTER_ARGUMENTS ? arguments - REGISTER_ARGUMENTS : 0;
#else
    return arguments;
#endif
}

/* An argument, counted from 0, whether it came in a register or on the stack. */
static inline uintptr_t call_argument(const struct call *call, unsigned index)
{
#ifdef REGISTER_ARGUMENTS
    if (index >= REGISTER_ARGUMENTS)
        return call->stack[index - REGISTER_ARGUMENTS];
#endif
    return call->arguments[index];
}

#endif
