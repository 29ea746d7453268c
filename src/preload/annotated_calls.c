#include "preload/annotated_calls.h"

#include "common/settings/program_name.h"
#include "common/settings/site_file.h"
#include "common/settings/values.h"
#include "preload/annotations/openmp.h"
#include "preload/annotations/ranges.h"
#include "preload/parallel_start.h"
#include "preload/wrapped.h"
#include "preload/wrapper.h"

bool annotations_are_wanted(void)
{
#ifdef REGISTER_ARGUMENTS
    static _Atomic enum { UNREAD, WANTED, UNWANTED } setting;
    if (setting == UNREAD) {
        const char *text = site_file_getenv("PM_MPI_ANNOTATIONS");
        char copy[16];
        bool is_on;
        const bool is_given = text && text_copy(copy, sizeof copy, text) && parse_switch(text_trim(copy), &is_on);
        setting = (!is_given || is_on) && !program_is_excluded() ? WANTED : UNWANTED;
    }
    return setting == WANTED;
#else
    return false;
#endif
}

// NOLINTBEGIN(performance-no-int-to-ptr): a call's arguments are words

static struct annotation roctx_range(const struct call *call)
{
    return (struct annotation){.name = (const char *)call->arguments[0], .variant = VARIANT_ROCTX};
}

void annotated_call_before(struct call *call)
{
    const struct wrapped_name *wrapped = call->binding->wrapped;
    /* __kmpc_fork_call's second argument says how many more follow its own. */
    if (wrapped->kind == WRAPPED_LLVM_PARALLEL_VARIADIC)
        call->stack_words = call_stack_words(wrapped->arguments + (uint32_t)call->arguments[1]);
    call->has_region = false;
    call->is_parallel_start = wrapped->kind >= WRAPPED_GNU_PARALLEL && parallel_start_open(call);
    if (wrapped->kind == WRAPPED_ROCTX_POP)
        range_pop(RANGES_ROCTX);
    else if (wrapped->kind == WRAPPED_ROCTX_STOP)
        range_end(RANGES_ROCTX, call->arguments[0]);
    else if (call->is_parallel_start && wrapped->kind == WRAPPED_GNU_PARALLEL)
        call->has_region = openmp_begin(call->arguments[0], NULL);
    else if (call->is_parallel_start)
        call->has_region = openmp_begin(call->arguments[2], (const void *)call->arguments[0]);
}

// NOLINTEND(performance-no-int-to-ptr)

void annotated_call_after(const struct call *call, uintptr_t result)
{
    const enum wrapped_kind kind = call->binding->wrapped->kind;
    if (kind == WRAPPED_ROCTX_PUSH)
        range_push(RANGES_ROCTX, roctx_range(call));
    else if (kind == WRAPPED_ROCTX_START)
        range_start(RANGES_ROCTX, result, roctx_range(call));
    else if (call->has_region)
        openmp_end();
    if (call->is_parallel_start)
        parallel_start_close();
}
