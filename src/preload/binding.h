/* What the trampoline shares with C. Its stubs come with `bindings`, one for one. */
#ifndef PRELOAD_BINDING_H
#define PRELOAD_BINDING_H

#if defined __x86_64__ && defined __LP64__
#define REGISTER_ARGUMENTS 6
#elif defined __aarch64__ && defined __LP64__
#define REGISTER_ARGUMENTS 8
#endif

#define MAX_BINDINGS 4096
#define STUB_SIZE 16

#define BINDING_TARGET 0
#define BINDING_SLOT 8
#define BINDING_STACK_WORDS 16
#define BINDING_SIZE 40

#define CALL_BINDING 64
#define CALL_STACK 72
#define CALL_SIZE 96

#ifndef __ASSEMBLER__

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A wrapped name, and the function that the loader chose for some caller of it. */
struct binding {
    _Atomic uintptr_t target;
    _Atomic uintptr_t
        *slot; /* the one caller's, if the loader had yet to choose; the target is then the loader's own code */
    uint64_t stack_words;
    struct wrapped *wrapped;
    _Atomic bool is_lazy; /* the loader has still to choose */
};

/* In the trampoline's frame. Every integer, handle and pointer is one word, and real numbers are kept apart. Changes to
 * the arguments reach the function. */
struct call {
    uintptr_t arguments[8];
    struct binding *binding;
    const uintptr_t *stack; /* the arguments that follow those in registers */
    bool is_outermost, was_lazy;
    void *allocated; /* for the length of the call */
};

_Static_assert(offsetof(struct binding, slot) == BINDING_SLOT &&
                   offsetof(struct binding, stack_words) == BINDING_STACK_WORDS &&
                   sizeof(struct binding) == BINDING_SIZE,
               "the trampoline's view of a binding");
_Static_assert(offsetof(struct call, binding) == CALL_BINDING && offsetof(struct call, stack) == CALL_STACK &&
                   sizeof(struct call) == CALL_SIZE,
               "the trampoline's view of a call");

extern struct binding bindings[MAX_BINDINGS];

#endif
#endif
