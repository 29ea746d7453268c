/* What happens around the wrapped calls that are annotations: those of ROCTx, and those that begin a parallel region.
 */
#ifndef PRELOAD_ANNOTATED_CALLS_H
#define PRELOAD_ANNOTATED_CALLS_H

#include "preload/binding.h"

/* False if PM_MPI_ANNOTATIONS turns annotations off, or they can't be seen on this processor. */
bool annotations_are_wanted(void);

/* For a kind of which wrapped_is_annotation is true. The first may raise the call's `stack_words`. */
void annotated_call_before(struct call *call);
void annotated_call_after(const struct call *call, uintptr_t result);

#endif
