/* An NVTX 3 tool that makes regions of ranges. */
#ifndef PRELOAD_ANNOTATIONS_NVTX_H
#define PRELOAD_ANNOTATIONS_NVTX_H

#define NVTX_ENTRY "InitializeInjectionNvtx2"

/* Returns the function that NVTX is to call as NVTX_ENTRY. `users` is that of the user's tool, or NULL. That tool gets
 * every call that it asks for, and its results are the ones that the program sees. */
void *nvtx_stand_in_for(void *users);

#endif
