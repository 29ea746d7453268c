/* Fortified headers would turn all the forms of longjmp into __longjmp_chk. */
#undef _FORTIFY_SOURCE

#include "preload/libc_calls.h"

#include "common/base/common.h"
#include "preload/annotations/openmp.h"
#include "preload/function_sampler.h"
#include "preload/tool_loading.h"
#include "preload/wrapper.h"

#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

// clang-format off
#define NAMES(NAME) \
    NAME(pthread_create) NAME(dlclose) NAME(longjmp) NAME(_longjmp) NAME(siglongjmp) NAME(__longjmp_chk) \
    NAME(sigaction) NAME(signal) NAME(__sysv_signal) NAME(sigwait) NAME(sigwaitinfo) NAME(sigtimedwait) NAME(signalfd) \
    NAME(getenv)
// clang-format on

#define AS_INDEX(name) INDEX_OF_##name,
#define AS_TEXT(name) #name,

enum name_index { NAMES(AS_INDEX) NAME_COUNT };

typedef void (*any_function)(void);

static _Atomic any_function definitions[NAME_COUNT];

static any_function next_definition(enum name_index index)
{
    static const char *const names[] = {NAMES(AS_TEXT)};
    any_function function = definitions[index];
    if (!function) {
        *(void **)&function = dlsym(RTLD_NEXT, names[index]);
        definitions[index] = function;
    }
    return function;
}

#define NEXT(name) ((__typeof__(name) *)next_definition(INDEX_OF_##name))

/* Looks all the functions up at the start, because a signal handler may make the first call, and must not call
 * dlsym. */
__attribute__((constructor)) static void find_all(void)
{
    for (enum name_index index = 0; index < NAME_COUNT; index++)
        next_definition(index);
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,readability-inconsistent-declaration-parameter-name)

PUBLIC int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument)
{
    return function_sampler_create_thread(NEXT(pthread_create), thread, attributes, run, argument);
}

PUBLIC int dlclose(void *library)
{
    const int status = NEXT(dlclose)(library);
    function_sampler_forget_mappings();
    openmp_forget_names();
    return status;
}

char *libc_getenv(const char *name)
{
    if (definitions[INDEX_OF_getenv])
        return NEXT(getenv)(name);
    /* This call has come before find_all. It may be from malloc as that starts up, and dlsym can call malloc. */
    const size_t length = strlen(name);
    for (char **assignment = environ; assignment && *assignment; assignment++)
        if (strncmp(*assignment, name, length) == 0 && (*assignment)[length] == '=')
            return *assignment + length + 1;
    return NULL;
}

PUBLIC char *getenv(const char *name)
{
    char *value = libc_getenv(name);
    return value ? value : tool_loading_default(name, (uintptr_t)__builtin_return_address(0));
}

/* A jump ends the thread's wrapped call. Where it lands is not known, so even a jump within the call does so. */
#define JUMP(name)                                                                                                     \
    PUBLIC void name(jmp_buf environment, int value)                                                                   \
    {                                                                                                                  \
        wrapper_abandon();                                                                                             \
        NEXT(name)(environment, value);                                                                                \
        abort();                                                                                                       \
    }

// clang-format off
JUMP(longjmp)
JUMP(_longjmp)
JUMP(siglongjmp)
JUMP(__longjmp_chk)
// clang-format on

int libc_sigaction(int signal, const struct sigaction *action, struct sigaction *before)
{
    return NEXT(sigaction)(signal, action, before);
}

PUBLIC int sigaction(int signal, const struct sigaction *action, struct sigaction *before)
{
    return function_sampler_answer_sigaction(signal, action, before) ? 0 : NEXT(sigaction)(signal, action, before);
}

#define SET_HANDLER(name)                                                                                              \
    PUBLIC sighandler_t name(int number, sighandler_t handler)                                                         \
    {                                                                                                                  \
        struct sigaction before;                                                                                       \
        return function_sampler_answer_sigaction(number, &(struct sigaction){.sa_handler = handler}, &before)          \
                   ? before.sa_handler                                                                                 \
                   : NEXT(name)(number, handler);                                                                      \
    }

// clang-format off
SET_HANDLER(signal)
SET_HANDLER(__sysv_signal)
// clang-format on

PUBLIC int sigwait(const sigset_t *set, int *signal)
{
    function_sampler_note_wait(set);
    return NEXT(sigwait)(set, signal);
}

PUBLIC int sigwaitinfo(const sigset_t *set, siginfo_t *info)
{
    function_sampler_note_wait(set);
    return NEXT(sigwaitinfo)(set, info);
}

PUBLIC int sigtimedwait(const sigset_t *set, siginfo_t *info, const struct timespec *timeout)
{
    function_sampler_note_wait(set);
    return NEXT(sigtimedwait)(set, info, timeout);
}

/* Any thread may read the descriptor, so sampling must end for all of them. */
PUBLIC int signalfd(int fd, const sigset_t *set, int flags)
{
    function_sampler_note_signalfd(set);
    return NEXT(signalfd)(fd, set, flags);
}

// NOLINTEND(bugprone-reserved-identifier,cert-dcl*,readability-inconsistent-declaration-parameter-name)
