/* What happens around a wrapped call. Only a thread's outermost one counts: a tool's MPI_Send calls PMPI_Send, and
 * CBLAS and LAPACK call BLAS. */
#ifndef PRELOAD_WRAPPER_H
#define PRELOAD_WRAPPER_H

#include "preload/binding.h"

#include <unwind.h>

/* The trampoline calls these three. The first returns whether it is to call the second. */
bool wrapper_before(struct call *call);
void wrapper_after(struct call *call, uintptr_t result);
_Unwind_Reason_Code wrapper_unwound(int version, _Unwind_Action actions, uint64_t exception_class,
                                    struct _Unwind_Exception *exception, struct _Unwind_Context *context);

/* Ends the thread's wrapped call, if it is in one, as that may never return. */
void wrapper_abandon(void);

static inline uintptr_t call_argument(const struct call *call, unsigned index)
{
#ifdef REGISTER_ARGUMENTS
    if (index >= REGISTER_ARGUMENTS)
        return call->stack[index - REGISTER_ARGUMENTS];
#endif
    return call->arguments[index];
}

#endif
