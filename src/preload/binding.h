/* The structs that trampoline.S shares with C, and their offsets. Stub N of the trampoline belongs to bindings[N]. */
#ifndef PRELOAD_BINDING_H
#define PRELOAD_BINDING_H

/* How many integer arguments are passed in registers. Undefined on a processor where calls can't be wrapped. */
#if defined __x86_64__ && defined __LP64__
#define REGISTER_ARGUMENTS 6
#elif defined __aarch64__ && defined __LP64__
#define REGISTER_ARGUMENTS 8
#endif

#define MAX_BINDINGS 4096
#define STUB_SIZE 16

#define BINDING_TARGET 0
#define BINDING_SLOT 8
#define BINDING_SIZE 32

#define CALL_BINDING 64
#define CALL_STACK 72
#define CALL_STACK_WORDS 80
#define CALL_SIZE 96

/* From a struct call to where the trampoline keeps its caller's frame pointer and return address. */
#ifdef __x86_64__
#define CALL_TO_FRAME_RECORD (CALL_SIZE + 32)
#else
#define CALL_TO_FRAME_RECORD (-16)
#endif

#ifndef __ASSEMBLER__

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A wrapped name, and the function that the loader chose for some caller of it. */
struct binding {
    _Atomic uintptr_t target; /* the function to call; the loader's resolver while `is_lazy` */
    /* NULL, unless the binding was made for one lazy slot: a slot that the loader had yet to resolve. */
    _Atomic uintptr_t *slot;
    struct wrapped_name *wrapped;
    _Atomic bool is_lazy; /* the loader has still to choose the function */
};

/* One wrapped call, in the trampoline's frame. Each integer, handle or pointer argument is one word; the trampoline
 * saves floating-point arguments elsewhere. Changes to `arguments` reach the function. */
struct call {
    uintptr_t arguments[8];
    struct binding *binding;
    const uintptr_t *stack; /* the arguments that follow those in registers */
    uint32_t stack_words;   /* how many of those there are */
    bool is_outermost, was_lazy;
    bool has_region, is_parallel_start; /* for a parallel region */
    void *allocated;                    /* memory to free after the call */
};

_Static_assert(offsetof(struct binding, slot) == BINDING_SLOT && sizeof(struct binding) == BINDING_SIZE,
               "the trampoline's view of a binding");
_Static_assert(offsetof(struct call, binding) == CALL_BINDING && offsetof(struct call, stack) == CALL_STACK &&
                   offsetof(struct call, stack_words) == CALL_STACK_WORDS && sizeof(struct call) == CALL_SIZE,
               "the trampoline's view of a call");

extern struct binding bindings[MAX_BINDINGS];

#endif
#endif
