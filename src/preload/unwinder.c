#include "preload/unwinder.h"

#include "config.h"

#if defined HAVE_LIBUNWIND && (defined __x86_64__ || defined __aarch64__)
#include "common/base/loader.h"
#include "preload/unwind_table.h"

#include <dlfcn.h>
#include <libunwind.h>
#include <stdlib.h>

#define TEXT_OF(name) #name
#define EXPANDED_TEXT_OF(name) TEXT_OF(name)
#define UNWIND_LIBRARY "libunwind-" EXPANDED_TEXT_OF(UNW_TARGET) ".so.8"

/* libunwind exports this for tools such as perf, but no header declares it. */
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int search_unwind_table(unw_addr_space_t space, unw_word_t address, unw_dyn_info_t *table, unw_proc_info_t *function,
                        int needs_rules, void *context);

/* These names are macros for the processor's own, which is what the library exports. */
#define EXPANDED_SYMBOL(function) LOADER_SYMBOL(struct unwind_calls, function, true)

static struct unwind_calls {
    LOADER_POINTER(unw_create_addr_space)
    LOADER_POINTER(unw_set_caching_policy)
    LOADER_POINTER(unw_flush_cache)
    LOADER_POINTER(unw_init_remote)
    LOADER_POINTER(unw_step)
    LOADER_POINTER(unw_get_reg)
    LOADER_POINTER(search_unwind_table)
} calls;

static bool is_loaded;

struct unwinder {
    unw_addr_space_t space; /* holds libunwind's cache, so that threads don't wait for each other */
    unw_cursor_t cursor;
    unsigned epoch; /* of the view, when the cache was last emptied */
    struct process_view *view;
    const ucontext_t *context; /* NULL if only `registers` are known */
    struct frame_registers registers;
    bool has_failed; /* a callback failed. libunwind may then guess, or report the end of the stack */
};

#ifdef __x86_64__
enum { FRAME_REGISTER = UNW_X86_64_RBP, INSTRUCTION_REGISTER = UNW_X86_64_RIP, STACK_REGISTER = UNW_X86_64_RSP };

static unw_word_t register_in(const ucontext_t *context, unw_regnum_t number)
{
    /* In the order of DWARF's numbers. */
    static const int places[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
                                 REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    return (unw_word_t)context->uc_mcontext.gregs[places[number]];
}
#else
enum { FRAME_REGISTER = UNW_AARCH64_X29, INSTRUCTION_REGISTER = UNW_AARCH64_PC, STACK_REGISTER = UNW_AARCH64_SP };

static unw_word_t register_in(const ucontext_t *context, unw_regnum_t number)
{
    if (number == INSTRUCTION_REGISTER)
        return context->uc_mcontext.pc;
    return number == STACK_REGISTER ? context->uc_mcontext.sp : context->uc_mcontext.regs[number];
}
#endif

static int fail(struct unwinder *unwinder)
{
    unwinder->has_failed = true;
    return -UNW_ESTOPUNWIND;
}

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value, int writes, void *context)
{
    (void)space;
    struct unwinder *unwinder = context;
    if (writes || number < 0 || number > INSTRUCTION_REGISTER)
        return fail(unwinder);
    if (unwinder->context)
        *value = register_in(unwinder->context, number);
    else if (number == INSTRUCTION_REGISTER)
        *value = unwinder->registers.instruction;
    else if (number == STACK_REGISTER || number == FRAME_REGISTER)
        *value = number == STACK_REGISTER ? unwinder->registers.stack : unwinder->registers.frame;
    else
        return fail(unwinder);
    return 0;
}

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int writes, void *context)
{
    (void)space;
    struct unwinder *unwinder = context;
    return !writes && safe_memory_read(&unwinder->view->memory, address, value, sizeof *value) ? 0 : fail(unwinder);
}

static int find_function(unw_addr_space_t space, unw_word_t address, unw_proc_info_t *function, int needs_rules,
                         void *context)
{
    struct unwinder *unwinder = context;
    struct process_view *view = unwinder->view;
    const struct mapping mapping = mappings_find(view->mappings, view->epoch, view->shm, address);
    struct unwind_table table;
    if (!unwind_table_find(&view->memory, &mapping, address, &table))
        return fail(unwinder);
    unw_dyn_info_t description = {
        .start_ip = mapping.from,
        .end_ip = mapping.until,
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .u.rti = {.segbase = table.header, .table_data = table.entries, .table_len = table.size / sizeof(unw_word_t)}};
    return calls.search_unwind_table(space, address, &description, function, needs_rules, context) < 0 ? fail(unwinder)
                                                                                                       : 0;
}

static void release_function(unw_addr_space_t space, unw_proc_info_t *function, void *context)
{
    (void)space, (void)function, (void)context;
}

static int find_no_generated_code(unw_addr_space_t space, unw_word_t *list, void *context)
{
    (void)space, (void)context;
    *list = 0;
    return -UNW_ENOINFO;
}

static int access_no_float(unw_addr_space_t space, unw_regnum_t number, unw_fpreg_t *value, int writes, void *context)
{
    (void)space, (void)number, (void)writes;
    *value = 0;
    return fail(context);
}

const char *unwinder_load(void)
{
    static const struct loader_symbol symbols[] = {EXPANDED_SYMBOL(unw_create_addr_space),
                                                   EXPANDED_SYMBOL(unw_set_caching_policy),
                                                   EXPANDED_SYMBOL(unw_flush_cache),
                                                   EXPANDED_SYMBOL(unw_init_remote),
                                                   EXPANDED_SYMBOL(unw_step),
                                                   EXPANDED_SYMBOL(unw_get_reg),
                                                   EXPANDED_SYMBOL(search_unwind_table)};
    if (is_loaded)
        return NULL;
    /* It stays local, or its _Unwind_ functions could take over C++ exceptions. Its calls are bound now, because a
     * signal handler must not enter the loader. */
    void *library = dlopen(UNWIND_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (!library && *LIBUNWIND_FOLDER)
        library = dlopen(LIBUNWIND_FOLDER "/" UNWIND_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    is_loaded = library && !loader_bind(library, symbols, COUNT_OF(symbols), &calls);
    dlerror();
    return is_loaded ? NULL : UNWIND_LIBRARY " can't be loaded";
}

struct unwinder *unwinder_create(void)
{
    static unw_accessors_t callbacks = {.find_proc_info = find_function,
                                        .put_unwind_info = release_function,
                                        .get_dyn_info_list_addr = find_no_generated_code,
                                        .access_mem = access_memory,
                                        .access_reg = access_register,
                                        .access_fpreg = access_no_float};
    struct unwinder *unwinder = is_loaded ? calloc(1, sizeof *unwinder) : NULL;
    if (unwinder && (unwinder->space = calls.unw_create_addr_space(&callbacks, 0))) {
        calls.unw_set_caching_policy(unwinder->space, UNW_CACHE_GLOBAL);
        return unwinder;
    }
    free(unwinder);
    return NULL;
}

static bool begin(struct unwinder *unwinder, struct process_view *view)
{
    if (unwinder->epoch != view->epoch)
        calls.unw_flush_cache(unwinder->space, 0, 0);
    unwinder->epoch = view->epoch;
    unwinder->view = view;
    return calls.unw_init_remote(&unwinder->cursor, unwinder->space, unwinder) == 0;
}

bool unwinder_begin_at_signal(struct unwinder *unwinder, struct process_view *view, const ucontext_t *context)
{
    unwinder->context = context;
    return begin(unwinder, view);
}

bool unwinder_begin_at_call(struct unwinder *unwinder, struct process_view *view, struct frame_registers registers)
{
    unwinder->context = NULL;
    unwinder->registers = registers;
    /* A return address may already lie past the function's end. */
    unwinder->registers.instruction--;
    return begin(unwinder, view);
}

enum unwinding unwinder_step(struct unwinder *unwinder, uintptr_t *return_address, uintptr_t *stack)
{
    unw_word_t instruction = 0, pointer = 0;
    unwinder->has_failed = false;
    const int status = calls.unw_step(&unwinder->cursor);
    if (status < 0 || unwinder->has_failed)
        return UNWINDING_FAILED;
    if (status == 0)
        return UNWOUND_ALL;
    if (calls.unw_get_reg(&unwinder->cursor, UNW_REG_IP, &instruction) != 0 ||
        calls.unw_get_reg(&unwinder->cursor, UNW_REG_SP, &pointer) != 0)
        return UNWINDING_FAILED;
    *return_address = instruction;
    *stack = pointer;
    return UNWOUND_TO_CALLER;
}

uintptr_t unwinder_function_start(struct unwinder *unwinder, uintptr_t address)
{
    unw_proc_info_t function = {0};
    return find_function(unwinder->space, address, &function, false, unwinder) == 0 ? function.start_ip : address;
}
#else
const char *unwinder_load(void)
{
    return "pm_mpi was built without libunwind, or for another processor than x86-64 or 64-bit Arm";
}

struct unwinder *unwinder_create(void)
{
    return NULL;
}

bool unwinder_begin_at_signal(struct unwinder *unwinder, struct process_view *view, const ucontext_t *context)
{
    (void)unwinder, (void)view, (void)context;
    return false;
}

bool unwinder_begin_at_call(struct unwinder *unwinder, struct process_view *view, struct frame_registers registers)
{
    (void)unwinder, (void)view, (void)registers;
    return false;
}

enum unwinding unwinder_step(struct unwinder *unwinder, uintptr_t *return_address, uintptr_t *stack)
{
    (void)unwinder;
    *return_address = *stack = 0;
    return UNWINDING_FAILED;
}

uintptr_t unwinder_function_start(struct unwinder *unwinder, uintptr_t address)
{
    (void)unwinder;
    return address;
}
#endif
