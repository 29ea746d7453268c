/* qemu-user refuses to make a process that has no exit signal, which is how helpers are started. This adds one. */
#include <sched.h>
#include <signal.h>

int clone_with_signal(int (*run)(void *), void *stack, int flags, void *argument) __asm__("__clone");

int clone_with_signal(int (*run)(void *), void *stack, int flags, void *argument)
{
    return clone(run, stack, flags | SIGCHLD, argument);
}
