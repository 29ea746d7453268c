#include "preload/call_stack.h"

#include "common/base/code.h"
#include "common/tables/schema.h"
#include "preload/parallel_start.h"
#include "preload/wrapper.h"

#include <signal.h>
#include <stdlib.h>

enum { MOST_STEPS = 128 };

/* libunwind takes about 2 kB of the stack. */
enum { STACK_TO_SPARE = 4096 };

struct call_stack {
    struct unwinder *unwinder;
    struct process_view *view;
    unsigned depth, steps;
    struct stack_frame
        frames[MOST_STEPS + 8]; /* innermost first. Those past the steps are for frames that no step gives */
};

static struct code_range preload_code;

const char *call_stack_prepare(void)
{
    preload_code = code_range_of((uintptr_t)call_stack_record);
    return unwinder_load();
}

struct call_stack *call_stack_create(void)
{
    struct call_stack *stack = calloc(1, sizeof *stack);
    if (stack && (stack->unwinder = unwinder_create()))
        return stack;
    free(stack);
    return NULL;
}

static bool is_preloads(uintptr_t address)
{
    return address >= preload_code.from && address < preload_code.until;
}

/* False if the address is in no code, as after a wrong unwind table. */
static bool add_frame(struct call_stack *stack, uintptr_t address)
{
    struct process_view *view = stack->view;
    /* An address that is in no mapping would have the list of mappings read at every sample. */
    if (!safe_memory_is_readable(&view->memory, address))
        return false;
    const struct mapping mapping = mappings_find(view->mappings, view->epoch, view->shm, address);
    if (mapping.is_executable)
        stack->frames[stack->depth++] = (struct stack_frame){
            .module_key = view->shm->samples.modules[mapping.module].key, .offset = mapping_offset(&mapping, address)};
    return mapping.is_executable;
}

static void add_unknown_frames(struct call_stack *stack)
{
    stack->frames[stack->depth++] = (struct stack_frame){.offset = OFFSET_UNKNOWN};
}

/* Adds the callers of the unwinder's frame, but for the preload's own. A wrapped function that ends in a jump leaves no
 * frame, so `*wrapped` is added where the walk passes it, and then cleared. Returns whether all callers were found. */
static bool add_callers(struct call_stack *stack, struct wrapped_frame *wrapped)
{
    while (stack->steps++ < MOST_STEPS) {
        uintptr_t return_address, pointer;
        const enum unwinding result = unwinder_step(stack->unwinder, &return_address, &pointer);
        if (result != UNWOUND_TO_CALLER)
            return result == UNWOUND_ALL;
        if (wrapped->caller.stack && pointer == wrapped->caller.stack &&
            return_address == wrapped->caller.instruction) {
            add_frame(stack, wrapped->function);
            *wrapped = (struct wrapped_frame){0};
        }
        if (!is_preloads(return_address) && !add_frame(stack, return_address - 1))
            return false;
    }
    return false;
}

/* Hand-written kernels, such as OpenBLAS's, have no unwind tables. The walk can go on from the wrapped call. */
static bool add_callers_of_wrapped(struct call_stack *stack, const struct wrapped_frame *wrapped)
{
    add_unknown_frames(stack);
    add_frame(stack, wrapped->function);
    return add_frame(stack, wrapped->caller.instruction - 1) &&
           unwinder_begin_at_call(stack->unwinder, stack->view, wrapped->caller) &&
           add_callers(stack, &(struct wrapped_frame){0});
}

static uint64_t module_key_at(const struct call_stack *stack, uintptr_t address)
{
    struct process_view *view = stack->view;
    return view->shm->samples.modules[mappings_find(view->mappings, view->epoch, view->shm, address).module].key;
}

/* Gives a worker thread the callers of the thread that began the region, in place of the C library's two frames that
 * start a thread. Returns whether all callers are then known. */
static bool add_callers_of_worker(struct call_stack *stack, const struct parallel_start *start, uint64_t run_time)
{
    enum { STARTING_FRAMES = 2 };
    if (pthread_equal(start->thread, pthread_self()) || stack->depth <= STARTING_FRAMES ||
        stack->frames[stack->depth - STARTING_FRAMES - 1].module_key != run_time)
        return true;
    const unsigned own_depth = stack->depth -= STARTING_FRAMES;
    const bool are_found = add_frame(stack, start->caller.instruction - 1) &&
                           unwinder_begin_at_call(stack->unwinder, stack->view, start->caller) &&
                           add_callers(stack, &(struct wrapped_frame){0});
    /* A worker that only waits does not hold the region open, so the other thread's stack may have changed. */
    if (parallel_start_is_still_open(start))
        return are_found;
    stack->depth = own_depth;
    return false;
}

/* Leaves out the run time's frames that lead to the program's code, since they differ between threads. */
static void drop_run_time_frames(struct call_stack *stack, uint64_t run_time, uint64_t program)
{
    unsigned kept = 1;
    for (unsigned i = 1; i < stack->depth; i++)
        if (stack->frames[i].module_key != run_time || stack->frames[kept - 1].module_key != program)
            stack->frames[kept++] = stack->frames[i];
    stack->depth = kept;
}

static bool has_stack_to_spare(struct process_view *view, const ucontext_t *context)
{
    const uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    const uintptr_t above_alternate_end = here - (uintptr_t)context->uc_stack.ss_sp;
    if (above_alternate_end < context->uc_stack.ss_size)
        return above_alternate_end > STACK_TO_SPARE;
    /* A thread's stack ends in a page that can't be read. */
    return safe_memory_is_readable(&view->memory, here - STACK_TO_SPARE);
}

uint32_t call_stack_record(struct call_stack *stack, struct process_view *view, const ucontext_t *context,
                           uintptr_t address)
{
    stack->view = view;
    stack->depth = stack->steps = 0;
    /* All of a function's instructions share one innermost frame, which keeps the paths few. */
    if (!has_stack_to_spare(view, context) || !unwinder_begin_at_signal(stack->unwinder, view, context) ||
        !add_frame(stack, unwinder_function_start(stack->unwinder, address)))
        return 0;
    struct wrapped_frame wrapped = wrapper_frame(&view->memory);
    bool is_whole = add_callers(stack, &wrapped) || (wrapped.caller.stack && add_callers_of_wrapped(stack, &wrapped));
    struct parallel_start start;
    if (parallel_start_get(&start)) {
        const uint64_t run_time = module_key_at(stack, parallel_start_run_time(&start));
        is_whole = is_whole && add_callers_of_worker(stack, &start, run_time);
        drop_run_time_frames(stack, run_time, module_key_at(stack, start.caller.instruction));
    }
    if (!is_whole)
        add_unknown_frames(stack);
    return call_paths_add(&view->shm->samples.call_paths, stack->frames, stack->depth);
}
