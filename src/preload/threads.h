/* Samples where each thread of the process is running, on a timer of its own CPU time: one that sleeps is never woken.
 */
#ifndef PRELOAD_THREADS_H
#define PRELOAD_THREADS_H

#include "common/shm/node_shm.h"

#include <pthread.h>
#include <signal.h>

/* The threads that there are, and those to come. */
void threads_start_sampling(struct node_shm *shm);

/* Waits for handlers that are under way. False if one is stuck, and may yet write in the node's memory. */
bool threads_stop_sampling(void);

/* The rest is for the program's calls to the C library. This one creates a thread that is sampled too. */
int threads_create(__typeof__(pthread_create) *create, pthread_t *thread, const pthread_attr_t *attributes,
                   void *(*run)(void *), void *argument);

/* A library has been unloaded, and another may come to lie where it did. */
void threads_forget_mappings(void);

/* The program must never get a sample's signal. While it ignores that signal, its sigaction is answered here, and this
 * returns true. Sampling ends before it sets a handler or makes a signalfd, and for one thread, before that waits. */
bool threads_answer_sigaction(int signal, const struct sigaction *action, struct sigaction *before);
void threads_note_signalfd(const sigset_t *set);
void threads_note_wait(const sigset_t *set);

#endif
