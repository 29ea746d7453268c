/* Gets between Kokkos or NVTX and the tool that it loads. Both read a path from the environment, open that library, and
 * look up the tool's functions with dlsym. The preload answers those lookups with functions of its own, which call the
 * user's tool too. If the user has no tool, getenv names the preload as one. The environment itself is never changed,
 * because Kokkos aborts if two of its variables disagree, and a wrapper script may set one. */
#ifndef PRELOAD_TOOL_LOADING_H
#define PRELOAD_TOOL_LOADING_H

#include <stdbool.h>
#include <stdint.h>

/* What getenv is to give for a variable that is not set: the preload's path, or NULL. `caller` is an address in the
 * code that asks. */
char *tool_loading_default(const char *variable, uintptr_t caller);

/* Whether a call of dlsym with these arguments is to go to tool_loading_look_up instead. */
bool tool_loading_wants(const void *library, const char *symbol);
void *tool_loading_look_up(void *library, const char *symbol);

#endif
