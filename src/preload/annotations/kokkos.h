/* A Kokkos tool that makes regions of profiling regions, kernels and GPU fences. */
#ifndef PRELOAD_ANNOTATIONS_KOKKOS_H
#define PRELOAD_ANNOTATIONS_KOKKOS_H

/* Returns the function that Kokkos is to call for a hook, such as "begin_parallel_for". `users` is that of the user's
 * tool, or NULL, and is called too. */
void *kokkos_stand_in_for(const char *hook, void *users);

#endif
