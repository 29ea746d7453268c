#include "preload/function_sampler.h"

#include "common/base/backoff.h"
#include "common/base/message.h"
#include "common/settings/batch.h"
#include "preload/call_stack.h"
#include "preload/instructions.h"
#include "preload/libc_calls.h"
#include "preload/mappings.h"

#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

/* SIGURG is ignored by default. Unlike SIGPROF, it does no harm to a program that puts every signal back to its
 * default, or that is profiled by another tool. */
#define SAMPLE_SIGNAL SIGURG

/* A sample that covers more time outside the kernel is dropped: the thread had the signal blocked, and spent that time
 * elsewhere. A long system call, or a virtual machine's pause, also delays a sample, but leaves the thread in place. */
#define MOST_USER_TIME (50 * MILLISECOND)

/* The agent has attributed any earlier time by now. */
#define LONGEST_SAMPLE (2 * SECOND)

/* The low bits of Linux's id for one of a thread's clocks. */
enum thread_clock { THREAD_USER_TIME = 5, THREAD_CPU_TIME = 6 };

enum { MAX_THREADS = 1024 };

static struct thread {
    pid_t id; /* 0 if the entry is free */
    timer_t timer;
    int64_t cpu_time, user_time; /* at the last sample */
    struct instructions instructions;
    struct mappings mappings;
    struct call_stack *stack; /* NULL if stacks are not recorded. It stays with the entry */
} threads[MAX_THREADS];

static size_t entries_used;
static bool records_stacks;
static struct node_shm *_Atomic sampled_shm; /* NULL unless sampling is on */
static _Atomic int handlers_running;
static _Atomic unsigned epoch; /* a change empties every thread's cache of mappings */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t thread_end_key;

/* The process in which the signal has our handler, or 0; and the action that the program believes the signal to
 * have. */
static _Atomic pid_t handling_process;
static struct sigaction programs_action;
static _Atomic bool has_signalfd; /* the program has made a signalfd for it */

static uint64_t address_in(const ucontext_t *context)
{
#if defined __x86_64__
    return (uint64_t)context->uc_mcontext.gregs[REG_RIP];
#elif defined __aarch64__
    return context->uc_mcontext.pc;
#elif defined __powerpc64__
    return context->uc_mcontext.regs->nip;
#else
    return (void)context, 0;
#endif
}

/* pthread_getcpuclockid gives only the clock of all CPU time, and only for a pthread_t. An id of 0 is the caller. */
static clockid_t clock_of(pid_t id, enum thread_clock clock)
{
    return (clockid_t)(~(unsigned)id << 3 | clock);
}

static void add_sample(const siginfo_t *info, const ucontext_t *context)
{
    struct node_shm *shm = sampled_shm;
    struct thread *thread = info->si_value.sival_ptr;
    if (!shm || info->si_code != SI_TIMER || (uintptr_t)thread - (uintptr_t)threads >= sizeof threads)
        return;
    const int error = errno;
    const int64_t cpu_time = clock_read(CLOCK_THREAD_CPUTIME_ID), used = cpu_time - thread->cpu_time;
    struct code_sample sample = {.time = clock_now(),
                                 .cpu_time = (int32_t)min_i64(used, LONGEST_SAMPLE),
                                 .instructions = instructions_take(&thread->instructions)};
    const int64_t user_time = clock_read(clock_of(0, THREAD_USER_TIME));
    const bool was_blocked = user_time - thread->user_time > MOST_USER_TIME;
    thread->cpu_time = cpu_time;
    thread->user_time = user_time;
    if (used > 0 && !was_blocked) {
        struct process_view view = {.mappings = &thread->mappings, .epoch = epoch, .shm = shm};
        const uint64_t address = address_in(context);
        const struct mapping mapping = mappings_find(view.mappings, view.epoch, shm, address);
        sample.module = mapping.module;
        sample.offset = mapping_offset(&mapping, address);
        sample.call_path =
            records_stacks && thread->stack ? call_stack_record(thread->stack, &view, context, address) : 0;
        samples_put(&shm->samples, sample);
        /* CPU time, because the end of a time slice often comes with a sample. */
        shm->samples.time_in_handlers += clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu_time;
    }
    errno = error;
}

static void handle_signal(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    handlers_running++;
    add_sample(info, context);
    handlers_running--;
}

static pid_t own_thread_id(void)
{
    return (pid_t)syscall(SYS_gettid);
}

static struct thread *find_thread(pid_t id)
{
    struct thread *thread = threads;
    while (thread < threads + entries_used && thread->id != id)
        thread++;
    return thread < threads + entries_used ? thread : NULL;
}

/* Starts a thread's timer, unless it has one or there is no room. The caller holds the lock. */
static void arm(pid_t id)
{
    struct thread *thread = find_thread(0);
    if (find_thread(id) || (!thread && entries_used == MAX_THREADS))
        return;
    if (!thread)
        thread = &threads[entries_used++];
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SAMPLE_SIGNAL, .sigev_value.sival_ptr = thread};
    event._sigev_un._tid = id;
    if (timer_create(clock_of(id, THREAD_CPU_TIME), &event, &thread->timer) != 0)
        return;
    thread->id = id;
    if (records_stacks && !thread->stack)
        thread->stack = call_stack_create();
    thread->cpu_time = clock_read(clock_of(id, THREAD_CPU_TIME));
    thread->user_time = clock_read(clock_of(id, THREAD_USER_TIME));
    instructions_open(&thread->instructions, id);
    /* A little under the period, so that the timer is due at every timer interrupt of a kernel that has the same
     * period. */
    const struct timespec period = to_timespec(SAMPLE_PERIOD * 15 / 16);
    timer_settime(thread->timer, 0, &(struct itimerspec){.it_interval = period, .it_value = period}, NULL);
}

static void disarm(struct thread *thread)
{
    if (!thread || thread->id == 0)
        return;
    timer_delete(thread->timer);
    instructions_close(&thread->instructions);
    thread->id = 0;
}

static void at_thread_end(void *unused)
{
    (void)unused;
    pthread_mutex_lock(&lock);
    disarm(find_thread(own_thread_id()));
    pthread_mutex_unlock(&lock);
}

/* A forked child inherits no timers, so its one thread is armed again. It records stacks only if no handler was under
 * way, since such a handler may have held one of libunwind's locks. */
static void start_afresh_in_child(void)
{
    pthread_mutex_init(&lock, NULL);
    records_stacks = records_stacks && handlers_running == 0;
    handlers_running = 0;
    handling_process = handling_process ? getpid() : 0;
    for (; entries_used > 0; threads[--entries_used].id = 0)
        if (threads[entries_used - 1].id != 0)
            instructions_close(&threads[entries_used - 1].instructions);
    if (sampled_shm)
        arm(own_thread_id());
}

static bool is_handler(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

/* Returns whether the signal has our handler. It does not if the program uses the signal. */
static bool install_handler(void)
{
    static bool is_prepared;
    struct sigaction action = {.sa_sigaction = handle_signal, .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    /* A handler of the program's could jump out of ours while libunwind holds a lock. */
    sigfillset(&action.sa_mask);
    if (handling_process)
        return true;
    if (has_signalfd || libc_sigaction(SAMPLE_SIGNAL, NULL, &programs_action) != 0 || is_handler(&programs_action))
        return false;
    is_prepared = is_prepared || (pthread_key_create(&thread_end_key, at_thread_end) == 0 &&
                                  pthread_atfork(NULL, NULL, start_afresh_in_child) == 0);
    if (is_prepared && libc_sigaction(SAMPLE_SIGNAL, &action, NULL) == 0)
        handling_process = getpid();
    return handling_process != 0;
}

static void prepare_stacks(void)
{
    static bool was_tried;
    if (was_tried)
        return;
    was_tried = true;
    const char *problem = call_stack_prepare();
    records_stacks = !problem;
    if (problem && batch_is_first_process())
        message("functions are sampled without their callers: %s.", problem);
}

void function_sampler_start(struct node_shm *shm)
{
    if (!install_handler()) {
        if (batch_is_first_process())
            message("functions are not sampled: the program handles SIGURG itself.");
        return;
    }
    prepare_stacks();
    pthread_mutex_lock(&lock);
    epoch++;
    sampled_shm = shm;
    DIR *tasks = opendir("/proc/self/task");
    for (const struct dirent *task; tasks && (task = readdir(tasks));)
        if (task->d_name[0] != '.')
            arm((pid_t)strtol(task->d_name, NULL, 10));
    if (tasks)
        closedir(tasks);
    pthread_mutex_unlock(&lock);
}

/* Goes ahead without the lock after 1 s, because the caller may be a signal handler in a thread that holds the lock. */
static void disarm_all(void)
{
    bool is_locked;
    sampled_shm = NULL;
    for (const int64_t start = clock_now();
         !(is_locked = pthread_mutex_trylock(&lock) == 0) && clock_now() - start < SECOND;)
        back_off(start);
    for (size_t i = 0; i < entries_used; i++)
        disarm(&threads[i]);
    if (is_locked)
        pthread_mutex_unlock(&lock);
}

/* The program's action ignores the signal, so restoring that action also drops any pending samples. */
static void restore_programs_action(void)
{
    const bool was_sampling = sampled_shm != NULL;
    disarm_all();
    libc_sigaction(SAMPLE_SIGNAL, &programs_action, NULL);
    handling_process = 0;
    if (was_sampling && batch_is_first_process())
        message("functions are not sampled from here on: the program has begun to take SIGURG itself.");
}

bool function_sampler_answer_sigaction(int signal, const struct sigaction *action, struct sigaction *before)
{
    /* A child of vfork shares this memory, but has handlers of its own. */
    if (signal != SAMPLE_SIGNAL || handling_process != getpid())
        return false;
    if (action && is_handler(action)) {
        restore_programs_action();
        return false;
    }
    const struct sigaction old = programs_action;
    if (action)
        programs_action = *action;
    if (before)
        *before = old;
    return true;
}

void function_sampler_note_signalfd(const sigset_t *set)
{
    if (!set || sigismember(set, SAMPLE_SIGNAL) != 1)
        return;
    has_signalfd = true;
    if (handling_process == getpid())
        restore_programs_action();
}

void function_sampler_note_wait(const sigset_t *set)
{
    if (!handling_process || !set || sigismember(set, SAMPLE_SIGNAL) != 1)
        return;
    pthread_mutex_lock(&lock);
    struct thread *thread = find_thread(own_thread_id());
    const bool was_armed = thread != NULL;
    disarm(thread);
    pthread_mutex_unlock(&lock);
    /* Drops a pending sample. A thread's own signals are taken before the process's, so it would come first. A SIGURG
     * that turns out to be no sample is queued again. */
    siginfo_t info;
    const uint64_t only_ours = UINT64_C(1) << (SAMPLE_SIGNAL - 1);
    if (was_armed && syscall(SYS_rt_sigtimedwait, &only_ours, &info, &(struct timespec){0}, sizeof only_ours) > 0 &&
        info.si_code != SI_TIMER)
        syscall(SYS_rt_tgsigqueueinfo, getpid(), own_thread_id(), SAMPLE_SIGNAL, &info);
}

bool function_sampler_stop(void)
{
    disarm_all();
    for (const int64_t start = clock_now(); clock_now() - start < SECOND; back_off(start))
        if (handlers_running == 0)
            return true;
    return false;
}

struct thread_start {
    void *(*run)(void *);
    void *argument;
};

static void *run_sampled(void *allocated)
{
    const struct thread_start start = *(struct thread_start *)allocated;
    free(allocated);
    pthread_setspecific(thread_end_key, threads);
    pthread_mutex_lock(&lock);
    if (sampled_shm)
        arm(own_thread_id());
    pthread_mutex_unlock(&lock);
    return start.run(start.argument);
}

int function_sampler_create_thread(__typeof__(pthread_create) *create, pthread_t *thread,
                                   const pthread_attr_t *attributes, void *(*run)(void *), void *argument)
{
    struct thread_start *start = sampled_shm ? malloc(sizeof *start) : NULL;
    if (!start)
        return create(thread, attributes, run, argument);
    *start = (struct thread_start){run, argument};
    const int error = create(thread, attributes, run_sampled, start);
    if (error)
        free(start);
    return error;
}

void function_sampler_forget_mappings(void)
{
    epoch++;
}
