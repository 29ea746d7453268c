#include "preload/wrapper.h"

#include "preload/annotated_calls.h"
#include "preload/process.h"
#include "preload/rank_marks.h"
#include "preload/rank_run.h"
#include "preload/slots.h"
#include "preload/spawn.h"
#include "preload/tool_loading.h"
#include "preload/wrapped.h"
#include "rank/caller_state.h"

#include <stdlib.h>

/* The thread's outermost wrapped call. `frame` can't be trusted as a pointer, because a frame can be left in ways
 * that the preload does not see. */
static _Thread_local struct {
    uintptr_t frame; /* the address of its struct call; 0 if there is none */
    struct binding *binding;
    const struct region_calls *regions; /* NULL if the call is no region */
    unsigned lazy_frames;               /* trampoline frames inside it, which stay only to rewrap a lazy slot */
} thread __attribute__((tls_model("initial-exec")));

static void end_outermost(void)
{
    if (thread.regions)
        thread.regions->leave(thread.binding->wrapped->region);
    thread.frame = 0;
    thread.lazy_frames = 0;
}

void wrapper_abandon(void)
{
    if (!thread.frame)
        return;
    if (thread.binding->is_lazy)
        slots_rewrap(thread.binding);
    end_outermost();
}

bool wrapper_is_in_call(void)
{
    return thread.frame > (uintptr_t)__builtin_frame_address(0);
}

struct wrapped_frame wrapper_frame(struct safe_memory *memory)
{
    struct call call;
    struct frame_record saved;
    /* A frame that was left unseen lies below this one, or has been written over. */
    if (thread.frame < (uintptr_t)&call || !safe_memory_read(memory, thread.frame, &call, sizeof call) ||
        call.binding != thread.binding ||
        !safe_memory_read(memory, thread.frame + (uintptr_t)CALL_TO_FRAME_RECORD, &saved, sizeof saved))
        return (struct wrapped_frame){0};
    return (struct wrapped_frame){.function = call.binding->is_lazy ? 0 : call.binding->target,
                                  .caller = call_caller(&call, &saved)};
}

_Unwind_Reason_Code wrapper_unwound(int version, _Unwind_Action actions, uint64_t exception_class,
                                    struct _Unwind_Exception *exception, struct _Unwind_Context *context)
{
    (void)version, (void)exception_class, (void)exception, (void)context;
    if (actions & _UA_CLEANUP_PHASE && thread.lazy_frames > 0)
        thread.lazy_frames--;
    else if (actions & _UA_CLEANUP_PHASE)
        wrapper_abandon();
    return _URC_CONTINUE_UNWIND;
}

__attribute__((noinline)) static void before_special_call(struct call *call, enum wrapped_kind kind)
{
    struct caller_state caller;
    caller_state_save(&caller);
    if (kind == WRAPPED_INIT || kind == WRAPPED_SESSION_INIT)
        rank_run_before_init(kind == WRAPPED_INIT, (uintptr_t)call->binding->slot);
    else if (kind == WRAPPED_FINALIZE)
        rank_run_before_finalize();
    else if (kind == WRAPPED_PCONTROL)
        rank_marks_pcontrol((int)call->arguments[0]);
    else if (kind == WRAPPED_SPAWN || kind == WRAPPED_SPAWN_MULTIPLE)
        call->allocated = spawn_add_preload(call, kind == WRAPPED_SPAWN_MULTIPLE);
    caller_state_restore(&caller, 0);
}

__attribute__((noinline)) static void after_special_call(const struct call *call, enum wrapped_kind kind, int status)
{
    struct caller_state caller;
    caller_state_save(&caller);
    if (kind == WRAPPED_INIT || kind == WRAPPED_SESSION_INIT)
        rank_run_after_init(status == 0, call->binding->target);
    else if (kind == WRAPPED_FINALIZE)
        rank_run_after_finalize();
    else if (kind != WRAPPED_PCONTROL)
        free(call->allocated);
    caller_state_restore(&caller, 0);
}

__attribute__((noinline)) static void before_loader_call(struct call *call)
{
    static struct binding tool_lookup;
    slots_wrap_new();
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a call's arguments are words
    const void *library = (const void *)call->arguments[0], *symbol = (const void *)call->arguments[1];
    if (call->binding->wrapped->kind == WRAPPED_DLSYM && tool_loading_wants(library, symbol)) {
        tool_lookup.target = (uintptr_t)tool_loading_look_up;
        call->binding = &tool_lookup;
    }
}

bool wrapper_before(struct call *call)
{
    struct binding *binding = call->binding;
    struct wrapped_name *wrapped = binding->wrapped;
    if (wrapped->kind >= WRAPPED_DLOPEN) {
        before_loader_call(call);
        return false;
    }
    /* A call that is no deeper in the stack than the outermost can't be inside it, so the outermost was left unseen. */
    if (thread.frame && (uintptr_t)call >= thread.frame)
        end_outermost();
    call->was_lazy = binding->is_lazy;
    call->stack_words = call_stack_words(wrapped->arguments);
    /* The calls inside a parallel region are still the program's own, so an annotation is never the outermost. */
    if (wrapped_is_annotation(wrapped->kind)) {
        annotated_call_before(call);
        return true;
    }
    call->is_outermost = !thread.frame;
    if (!call->is_outermost) {
        thread.lazy_frames += call->was_lazy;
        return call->was_lazy;
    }
    thread.regions = NULL;
    thread.binding = binding;
    thread.frame = (uintptr_t)call;
    if (wrapped->kind != WRAPPED_REGION)
        before_special_call(call, wrapped->kind);
    else
        thread.regions = process_enter_region(wrapped->region);
    return true;
}

void wrapper_after(struct call *call, uintptr_t result)
{
    const enum wrapped_kind kind = call->binding->wrapped->kind;
    if (call->was_lazy)
        slots_rewrap(call->binding);
    if (wrapped_is_annotation(kind)) {
        annotated_call_after(call, result);
        return;
    }
    if (!call->is_outermost) {
        thread.lazy_frames -= thread.lazy_frames > 0;
        return;
    }
    if (kind != WRAPPED_REGION)
        after_special_call(call, kind, (int)result);
    if (thread.frame == (uintptr_t)call)
        end_outermost();
}
