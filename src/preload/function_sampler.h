/* Samples where each thread of the process is running. Each thread has a timer on its own CPU time, which sends it
 * SIGURG, so a thread that sleeps is never woken. */
#ifndef PRELOAD_FUNCTION_SAMPLER_H
#define PRELOAD_FUNCTION_SAMPLER_H

#include "common/shm/node_shm.h"

#include <pthread.h>
#include <signal.h>

/* Starts sampling the present threads, and those created later, into `shm`. At most 1024 are sampled at once. If the
 * program handles SIGURG itself, nothing is sampled, and the job's first process says so. */
void function_sampler_start(struct node_shm *shm);

/* Stops sampling, and waits up to 1 s for signal handlers that are under way. False if a handler is stuck, so that
 * `shm` must stay mapped. */
bool function_sampler_stop(void);

/* The rest is for libc_calls.c.
 *
 * Creates a thread with `create`, and returns its result. The new thread is sampled if sampling is on. */
int function_sampler_create_thread(__typeof__(pthread_create) *create, pthread_t *thread,
                                   const pthread_attr_t *attributes, void *(*run)(void *), void *argument);

/* For after dlclose: another library may come to lie at the unloaded library's addresses. */
void function_sampler_forget_mappings(void);

/* These three keep the program from ever getting a sample's signal.
 *
 * While the program ignores SIGURG, its sigaction for that signal is answered here, and the result is true. Otherwise
 * the result is false, and the caller passes the call on. If the program sets a handler, sampling ends first. */
bool function_sampler_answer_sigaction(int signal, const struct sigaction *action, struct sigaction *before);

/* If `set` has SIGURG, sampling ends: for the whole process before signalfd, and for the calling thread before sigwait,
 * sigwaitinfo or sigtimedwait. */
void function_sampler_note_signalfd(const sigset_t *set);
void function_sampler_note_wait(const sigset_t *set);

#endif
