#include "preload/threads.h"

#include "base/backoff.h"
#include "base/message.h"
#include "preload/instructions.h"
#include "preload/lookup.h"
#include "preload/mappings.h"
#include "settings/batch.h"

#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

/* Unlike SIGPROF, it does no harm to a program that puts every signal back to its default, or is profiled itself. */
#define SAMPLE_SIGNAL SIGURG

/* A thread that had the signal blocked for longer was somewhere else. */
#define LONGEST_SAMPLE (50 * MILLISECOND)

enum { MAX_THREADS = 1024 };

static struct thread {
    pid_t id; /* 0 if the place is free */
    timer_t timer;
    int64_t cpu_time;
    struct instructions instructions;
    struct mappings mappings;
} threads[MAX_THREADS];

static size_t places_used;
static struct node_shm *_Atomic sampled_shm;
static _Atomic int handlers_running;
static _Atomic unsigned epoch; /* of the mappings */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t thread_end;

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

static void add_sample(const siginfo_t *info, const ucontext_t *context)
{
    struct node_shm *shm = sampled_shm;
    struct thread *thread = info->si_value.sival_ptr;
    if (!shm || info->si_code != SI_TIMER || (uintptr_t)thread - (uintptr_t)threads >= sizeof threads)
        return;
    const int error = errno;
    const int64_t cpu_time = clock_read(CLOCK_THREAD_CPUTIME_ID), used = cpu_time - thread->cpu_time;
    struct code_sample sample = {
        .time = clock_now(), .cpu_time = (int32_t)used, .instructions = instructions_take(&thread->instructions)};
    thread->cpu_time = cpu_time;
    if (used > 0 && used <= LONGEST_SAMPLE) {
        mappings_locate(&thread->mappings, epoch, shm, address_in(context), &sample);
        samples_put(&shm->samples, sample);
    }
    errno = error;
}

static void take_sample(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    handlers_running++;
    add_sample(info, context);
    handlers_running--;
}

static pid_t own_id(void)
{
    return (pid_t)syscall(SYS_gettid);
}

/* Linux's name for a thread's clock, which pthread_getcpuclockid gives only for a pthread_t. */
static clockid_t clock_of(pid_t id)
{
    return (clockid_t)(~(unsigned)id << 3 | 6);
}

static struct thread *find(pid_t id)
{
    struct thread *thread = threads;
    while (thread < threads + places_used && thread->id != id)
        thread++;
    return thread < threads + places_used ? thread : NULL;
}

static void arm(pid_t id)
{
    struct thread *thread = find(0);
    if (find(id) || (!thread && places_used == MAX_THREADS))
        return;
    thread = thread ? thread : &threads[places_used++];
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SAMPLE_SIGNAL, .sigev_value.sival_ptr = thread};
    event._sigev_un._tid = id;
    if (timer_create(clock_of(id), &event, &thread->timer) != 0)
        return;
    thread->id = id;
    thread->cpu_time = clock_read(clock_of(id));
    instructions_open(&thread->instructions, id);
    /* A little under the period, so that it is due at every tick of a kernel whose tick that is. */
    const struct timespec period = to_timespec(SAMPLE_PERIOD * 15 / 16);
    timer_settime(thread->timer, 0, &(struct itimerspec){period, period}, NULL);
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
    disarm(find(own_id()));
    pthread_mutex_unlock(&lock);
}

/* A child inherits no timer. */
static void start_afresh_in_child(void)
{
    pthread_mutex_init(&lock, NULL);
    handlers_running = 0;
    for (; places_used > 0; threads[--places_used].id = 0)
        if (threads[places_used - 1].id != 0)
            instructions_close(&threads[places_used - 1].instructions);
    if (sampled_shm)
        arm(own_id());
}

static bool take_signal(void)
{
    static bool is_taken;
    struct sigaction action = {.sa_sigaction = take_sample, .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK}, before;
    sigaction(SAMPLE_SIGNAL, NULL, &before);
    if (before.sa_handler != SIG_DFL && before.sa_handler != SIG_IGN)
        return before.sa_sigaction == take_sample;
    is_taken = is_taken || (pthread_key_create(&thread_end, at_thread_end) == 0 &&
                            pthread_atfork(NULL, NULL, start_afresh_in_child) == 0);
    return is_taken && sigaction(SAMPLE_SIGNAL, &action, NULL) == 0;
}

void threads_start_sampling(struct node_shm *shm)
{
    if (!take_signal()) {
        if (batch_is_first_process())
            message("functions are not sampled: the program handles SIGURG itself.");
        return;
    }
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

bool threads_stop_sampling(void)
{
    pthread_mutex_lock(&lock);
    sampled_shm = NULL;
    for (size_t i = 0; i < places_used; i++)
        disarm(&threads[i]);
    pthread_mutex_unlock(&lock);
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
    pthread_setspecific(thread_end, threads);
    pthread_mutex_lock(&lock);
    if (sampled_shm)
        arm(own_id());
    pthread_mutex_unlock(&lock);
    return start.run(start.argument);
}

PUBLIC int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument)
{
    static struct target target = {.symbol = "pthread_create"};
    __typeof__(pthread_create) *create = (__typeof__(create))lookup(&target, NULL);
    struct thread_start *start = sampled_shm ? malloc(sizeof *start) : NULL;
    if (!start)
        return create(thread, attributes, run, argument);
    *start = (struct thread_start){run, argument};
    const int error = create(thread, attributes, run_sampled, start);
    if (error)
        free(start);
    return error;
}

/* Another library may come to lie where this one did. */
PUBLIC int dlclose(void *library)
{
    static struct target target = {.symbol = "dlclose"};
    const int status = ((int (*)(void *))lookup(&target, NULL))(library);
    epoch++;
    return status;
}
