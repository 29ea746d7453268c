#include "preload/wrapped.h"

#include "common/base/common.h"

#include <stdlib.h>
#include <string.h>

#define BLOCKING(name, count)                                                                                          \
    {.symbol = "MPI_" #name, .region = "MPI_" #name, .kind = WRAPPED_REGION, .arguments = (count)},
#define LIBRARY(name, region_name, count)                                                                              \
    {.symbol = #name, .region = (region_name), .kind = WRAPPED_REGION, .arguments = (count)},

static struct wrapped_name names[] = {
    {.symbol = "MPI_Init", .kind = WRAPPED_INIT, .arguments = 2},
    {.symbol = "MPI_Init_thread", .kind = WRAPPED_INIT, .arguments = 4},
    {.symbol = "MPI_Session_init", .kind = WRAPPED_SESSION_INIT, .arguments = 3},
    {.symbol = "MPI_Finalize", .kind = WRAPPED_FINALIZE},
    /* MPI_Pcontrol is variadic, and another profiler may expect more arguments after the level. */
    {.symbol = "MPI_Pcontrol", .kind = WRAPPED_PCONTROL, .arguments = 8},
    {.symbol = "MPI_Comm_spawn", .kind = WRAPPED_SPAWN, .arguments = 8},
    {.symbol = "MPI_Comm_spawn_multiple", .kind = WRAPPED_SPAWN_MULTIPLE, .arguments = 9},
    {.symbol = "roctxRangePushA", .kind = WRAPPED_ROCTX_PUSH, .arguments = 1},
    {.symbol = "roctxRangePop", .kind = WRAPPED_ROCTX_POP},
    {.symbol = "roctxRangeStartA", .kind = WRAPPED_ROCTX_START, .arguments = 1},
    {.symbol = "roctxRangeStop", .kind = WRAPPED_ROCTX_STOP, .arguments = 1},
    {.symbol = "GOMP_parallel", .kind = WRAPPED_GNU_PARALLEL, .arguments = 4},
    {.symbol = "GOMP_parallel_reductions", .kind = WRAPPED_GNU_PARALLEL, .arguments = 4},
    {.symbol = "GOMP_parallel_sections", .kind = WRAPPED_GNU_PARALLEL, .arguments = 5},
    {.symbol = "GOMP_parallel_loop_static", .kind = WRAPPED_GNU_PARALLEL, .arguments = 8},
    {.symbol = "GOMP_parallel_loop_dynamic", .kind = WRAPPED_GNU_PARALLEL, .arguments = 8},
    {.symbol = "GOMP_parallel_loop_guided", .kind = WRAPPED_GNU_PARALLEL, .arguments = 8},
    {.symbol = "GOMP_parallel_loop_nonmonotonic_dynamic", .kind = WRAPPED_GNU_PARALLEL, .arguments = 8},
    {.symbol = "GOMP_parallel_loop_nonmonotonic_guided", .kind = WRAPPED_GNU_PARALLEL, .arguments = 8},
    {.symbol = "GOMP_parallel_loop_runtime", .kind = WRAPPED_GNU_PARALLEL, .arguments = 7},
    {.symbol = "GOMP_parallel_loop_nonmonotonic_runtime", .kind = WRAPPED_GNU_PARALLEL, .arguments = 7},
    {.symbol = "GOMP_parallel_loop_maybe_nonmonotonic_runtime", .kind = WRAPPED_GNU_PARALLEL, .arguments = 7},
    /* These are wrapped in place of using OMPT, which has room for only one tool. */
    {.symbol = "__kmpc_fork_call", .kind = WRAPPED_LLVM_PARALLEL_VARIADIC, .arguments = 3},
    {.symbol = "__kmpc_fork_call_if", .kind = WRAPPED_LLVM_PARALLEL, .arguments = 5},
    {.symbol = "dlopen", .kind = WRAPPED_DLOPEN, .arguments = 2},
    {.symbol = "dlsym", .kind = WRAPPED_DLSYM, .arguments = 2},
#include "preload/calls.def"
};

static int by_symbol(const void *a, const void *b)
{
    return strcmp(((const struct wrapped_name *)a)->symbol, ((const struct wrapped_name *)b)->symbol);
}

/* An insertion sort, because qsort allocates, and this may run inside another tool's malloc. */
static void sort_names(void)
{
    for (size_t i = 1; i < COUNT_OF(names); i++) {
        for (size_t j = i; j > 0 && by_symbol(&names[j - 1], &names[j]) > 0; j--) {
            const struct wrapped_name later = names[j - 1];
            names[j - 1] = names[j];
            names[j] = later;
        }
    }
}

struct wrapped_name *wrapped_find(const char *symbol)
{
    static bool is_sorted;
    char plain[48];
    /* Most of a C++ library's names are ruled out here. */
    if (symbol[0] == '_' && symbol[1] != '_')
        return NULL;
    if (!is_sorted)
        sort_names();
    is_sorted = true;
    symbol += strncmp(symbol, "PMPI_", 5) == 0;
    const size_t length = strncmp(symbol, "MPI_", 4) == 0 ? strlen(symbol) : 0;
    if (length > 0 && length < sizeof plain && strcmp(symbol + length - 2, "_c") == 0) {
        symbol = memcpy(plain, symbol, length);
        plain[length - 2] = '\0';
    }
    return bsearch(&(struct wrapped_name){.symbol = symbol}, names, COUNT_OF(names), sizeof *names, by_symbol);
}
