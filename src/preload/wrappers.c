/* A wrapper for each line of calls.def. Only the outermost call of a thread is a region: Fortran's MPI calls C's, and
 * CBLAS and LAPACK call BLAS. */
#include "preload/lookup.h"
#include "preload/process.h"
#include "preload/wrapper.h"

struct wrapped {
    struct target target;
    const char *region;
    bool is_mpi;
    _Atomic uint64_t known;
};

struct call {
    any_function function;
    const struct core *core; /* NULL if it is no region */
};

__attribute__((noinline)) static struct call begin_call(struct wrapped *wrapped, const void *caller)
{
    struct call call = {lookup(&wrapped->target, caller), NULL};
    const struct core *core = atomic_load_explicit(&process_core, memory_order_acquire);
    if (core && !process_is_in_call && core->enter(wrapped->region, &wrapped->known)) {
        process_is_in_call = true;
        call.core = core;
    }
    return call;
}

__attribute__((noinline)) static void end_call(const struct wrapped *wrapped, const struct core *core,
                                               const void *caller)
{
    const int64_t now = core->leave(wrapped->region);
    if (wrapped->is_mpi && core->after_mpi_call)
        core->after_mpi_call(caller, now);
    process_is_in_call = false;
}

#define WRAP(name, label, count, mpi)                                                                                  \
    PUBLIC word name(PARAMETERS(count))                                                                                \
    {                                                                                                                  \
        static struct wrapped wrapped = {.target.symbol = #name, .region = (label), .is_mpi = (mpi)};                  \
        const struct call call = begin_call(&wrapped, __builtin_return_address(0));                                    \
        const word result = CALL(call.function, count);                                                                \
        if (call.core)                                                                                                 \
            end_call(&wrapped, call.core, __builtin_return_address(0));                                                \
        return result;                                                                                                 \
    }

/* Fortran adds the status, and the length of a file's name. */
// clang-format off
#define PLUS_2(count) PLUS_2_##count
#define PLUS_2_1 3
#define PLUS_2_2 4
#define PLUS_2_3 5
#define PLUS_2_4 6
#define PLUS_2_5 7
#define PLUS_2_6 8
#define PLUS_2_7 9
#define PLUS_2_8 10
#define PLUS_2_9 11
#define PLUS_2_12 14
// clang-format on

#define LIBRARY(symbol, region, count) WRAP(symbol, region, count, false)
#define BLOCKING(Name, name, count)                                                                                    \
    WRAP(MPI_##Name, "MPI_" #Name, count, true)                                                                        \
    WRAP(mpi_##name##_, "MPI_" #Name, PLUS_2(count), true)                                                             \
    WRAP(mpi_##name##_f08_, "MPI_" #Name, PLUS_2(count), true)                                                         \
    WRAP(mpi_##name##_f08ts_, "MPI_" #Name, PLUS_2(count), true)

#include "preload/calls.def"
