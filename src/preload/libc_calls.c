/* Fortified headers would give several of these one name. */
#undef _FORTIFY_SOURCE

#include "preload/libc_calls.h"

#include "common/base/common.h"
#include "preload/threads.h"
#include "preload/wrapper.h"

#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <sys/signalfd.h>

// clang-format off
#define NAMES(NAME) \
    NAME(pthread_create) NAME(dlclose) NAME(longjmp) NAME(_longjmp) NAME(siglongjmp) NAME(__longjmp_chk) \
    NAME(sigaction) NAME(signal) NAME(__sysv_signal) NAME(sigwait) NAME(sigwaitinfo) NAME(sigtimedwait) NAME(signalfd)
// clang-format on

#define AS_INDEX(name) INDEX_OF_##name,
#define AS_TEXT(name) #name,

enum name_index { NAMES(AS_INDEX) NAME_COUNT };

typedef void (*any_function)(void);

static any_function next_of(enum name_index index)
{
    static const char *const names[] = {NAMES(AS_TEXT)};
    static _Atomic any_function known[NAME_COUNT];
    any_function function = known[index];
    if (!function) {
        *(void **)&function = dlsym(RTLD_NEXT, names[index]);
        known[index] = function;
    }
    return function;
}

#define NEXT(name) ((__typeof__(name) *)next_of(INDEX_OF_##name))

/* A signal handler may be the first to call one, and must not ask the loader. */
__attribute__((constructor)) static void find_all(void)
{
    for (enum name_index index = 0; index < NAME_COUNT; index++)
        next_of(index);
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,readability-inconsistent-declaration-parameter-name)

PUBLIC int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument)
{
    return threads_create(NEXT(pthread_create), thread, attributes, run, argument);
}

PUBLIC int dlclose(void *library)
{
    const int status = NEXT(dlclose)(library);
    threads_forget_mappings();
    return status;
}

/* Where it lands is not known, so a jump within a wrapped call ends the region too. */
#define JUMP(name)                                                                                                     \
    PUBLIC void name(jmp_buf place, int value)                                                                         \
    {                                                                                                                  \
        wrapper_abandon();                                                                                             \
        NEXT(name)(place, value);                                                                                      \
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
    return threads_answer_sigaction(signal, action, before) ? 0 : NEXT(sigaction)(signal, action, before);
}

#define SET_HANDLER(name)                                                                                              \
    PUBLIC sighandler_t name(int number, sighandler_t handler)                                                         \
    {                                                                                                                  \
        struct sigaction before;                                                                                       \
        return threads_answer_sigaction(number, &(struct sigaction){.sa_handler = handler}, &before)                   \
                   ? before.sa_handler                                                                                 \
                   : NEXT(name)(number, handler);                                                                      \
    }

// clang-format off
SET_HANDLER(signal)
SET_HANDLER(__sysv_signal)
// clang-format on

PUBLIC int sigwait(const sigset_t *set, int *signal)
{
    threads_note_wait(set);
    return NEXT(sigwait)(set, signal);
}

PUBLIC int sigwaitinfo(const sigset_t *set, siginfo_t *info)
{
    threads_note_wait(set);
    return NEXT(sigwaitinfo)(set, info);
}

PUBLIC int sigtimedwait(const sigset_t *set, siginfo_t *info, const struct timespec *patience)
{
    threads_note_wait(set);
    return NEXT(sigtimedwait)(set, info, patience);
}

/* Any thread may come to read it. */
PUBLIC int signalfd(int fd, const sigset_t *set, int flags)
{
    threads_note_signalfd(set);
    return NEXT(signalfd)(fd, set, flags);
}

// NOLINTEND(bugprone-reserved-identifier,cert-dcl*,readability-inconsistent-declaration-parameter-name)
