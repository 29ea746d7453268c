/* Makes regions of OpenMP's parallel regions. Only the thread that begins a parallel region is in its region. The
 * rank's whole energy then goes there, and to the regions around it. */
#ifndef PRELOAD_ANNOTATIONS_OPENMP_H
#define PRELOAD_ANNOTATIONS_OPENMP_H

#include <stdbool.h>
#include <stdint.h>

/* `body` is the function into which the compiler moved the parallel region's code. `location` is LLVM's description of
 * the source, or NULL. Call this only after parallel_start_open has returned true: that guards the names, and keeps out
 * a nested region, which on a worker thread would take energy away from the outer one. Call openmp_end only if this
 * returned true. */
bool openmp_begin(uintptr_t body, const void *location);
void openmp_end(void);

/* For after dlclose: another library may come to lie at the unloaded library's addresses. */
void openmp_forget_names(void);

#endif
