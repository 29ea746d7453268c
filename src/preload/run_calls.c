/* The MPI calls that open a run and mark it. The library has MPI_Finalize close it, after the program's own callbacks.
 */
#include "preload/lookup.h"
#include "preload/process.h"
#include "preload/wrapper.h"

static void mark(word level)
{
    const struct core *core = process_core;
    if (core && core->mark)
        core->mark((int)level);
}

static void mark_fortran(word level)
{
    mark((word) * (const int *)level); // NOLINT(performance-no-int-to-ptr): it came as a pointer
}

static void start(word unused)
{
    (void)unused;
    process_start_run();
}

static void nothing(word unused)
{
    (void)unused;
}

/* Six words hold the arguments of each, and any that a profiler expects after MPI_Pcontrol's level. */
#define WRAP(name, before, after)                                                                                      \
    PUBLIC word name(PARAMETERS(6))                                                                                    \
    {                                                                                                                  \
        static struct target target = {.symbol = #name};                                                               \
        const any_function function = lookup(&target, __builtin_return_address(0));                                    \
        if (process_is_in_call)                                                                                        \
            return CALL(function, 6);                                                                                  \
        process_is_in_call = true;                                                                                     \
        before(a1);                                                                                                    \
        const word result = CALL(function, 6);                                                                         \
        after(a1);                                                                                                     \
        process_is_in_call = false;                                                                                    \
        return result;                                                                                                 \
    }

// clang-format off
WRAP(MPI_Init, nothing, start)
WRAP(mpi_init_, nothing, start)
WRAP(mpi_init_f08_, nothing, start)
WRAP(MPI_Init_thread, nothing, start)
WRAP(mpi_init_thread_, nothing, start)
WRAP(mpi_init_thread_f08_, nothing, start)
WRAP(MPI_Pcontrol, mark, nothing)
WRAP(mpi_pcontrol_, mark_fortran, nothing)
WRAP(mpi_pcontrol_f08_, mark_fortran, nothing)
// clang-format on
