/* The call stacks in which a node's threads were sampled, as a tree. Signal handlers add to it with no lock. */
#ifndef COMMON_SHM_CALL_PATHS_H
#define COMMON_SHM_CALL_PATHS_H

#include <stdatomic.h>
#include <stdint.h>

enum { MAX_CALL_PATHS = 1 << 16 };

/* One frame of a stack: an offset in a module's file. */
struct stack_frame {
    uint64_t module_key;
    int64_t offset;
};

/* A call path is a frame below the path of its callers. All zeros is an empty tree. */
struct call_paths {
    _Atomic uint32_t count;
    _Atomic uint32_t slots[2 * MAX_CALL_PATHS]; /* a hash table of indexes into `list`; 0 is an empty slot */
    struct call_path {
        uint64_t key, parent_key; /* the same on every node; `parent_key` is 0 for a thread's outermost frame */
        struct stack_frame frame;
    } list[MAX_CALL_PATHS + 1]; /* only those that are in `slots` are valid */
};

/* Returns the index of a stack's path, which is added if it is new. The innermost frame comes first. Returns 0 if there
 * is no frame or no room. A signal handler may call this. */
uint32_t call_paths_add(struct call_paths *paths, const struct stack_frame *frames, unsigned depth);

#endif
