/* The threads' states and logs, and the calls of regions.h that start and stop a run. */
#include "rank/thread_states.h"

#include "common/base/backoff.h"

#include <errno.h>
#include <string.h>

/* A thread that holds its state for longer has been stopped, or has left the call by a longjmp. */
#define LONGEST_CALL SECOND
#define LONGEST_LOAN (100 * MILLISECOND)
#define LONGEST_WAIT_FOR_AGENT (200 * MILLISECOND)

_Atomic unsigned open_region_run;
pthread_key_t thread_state_key;

static struct {
    pthread_mutex_t lock;
    unsigned last_run;
    struct region_options options;
    bool has_cycle_counter;
    struct thread_state *states;
    int state_count;
    unsigned logs_to_attach; /* how many logs the node had when this process added its last */
} registry = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void at_thread_end(void *argument)
{
    struct thread_state *state = argument;
    pthread_mutex_lock(&registry.lock);
    if (state->log && state->run == open_region_run)
        regions_leave_all(state, thread_state_now(state));
    state->has_thread = false;
    thread_state_release(state);
    pthread_mutex_unlock(&registry.lock);
}

/* Gives the calling thread an unused state, or a new one. NULL if out of memory. The memory is not from malloc, which
 * would reserve an arena of 64 MB for a thread that had none. */
static struct thread_state *adopt_state(void)
{
    struct thread_state **link = &registry.states;
    struct segment_address unused;
    while (*link && (*link)->has_thread)
        link = &(*link)->next;
    if (!*link && (*link = segment_create_private(sizeof **link, &unused)))
        (*link)->number = registry.state_count++;
    if (*link) {
        (*link)->has_thread = true;
        pthread_setspecific(thread_state_key, *link);
    }
    return *link;
}

static void create_log(struct thread_state *state)
{
    const struct region_options *options = &registry.options;
    const size_t size = sizeof *state->log + options->visit_capacity * sizeof(struct visit);
    const bool is_shared = options->is_shared && options->shm->log_count < MAX_THREAD_LOGS;
    struct thread_log *log =
        is_shared ? segment_create(size, &state->log_address) : segment_create_private(size, &state->log_address);
    state->log = log;
    if (!log)
        return;
    log->rank = options->rank;
    log->thread = state->number;
    log->visits.list = log->visit_list;
    log->visits.capacity = options->visit_capacity;
    log->visits.from = options->visits_from;
    log->visits.until = options->visits_until;
    if (is_shared)
        registry.logs_to_attach = node_shm_add_log(options->shm, &state->log_address);
}

static void reset_for_run(struct thread_state *state)
{
    state->run = registry.last_run;
    state->shm = registry.options.shm;
    state->begin = registry.options.begin;
    state->timer = (struct call_timer){0};
    state->clock = (struct cycle_clock){.has_counter = registry.has_cycle_counter};
    memset(state->recent, 0, sizeof state->recent);
    state->quantum = -1;
    state->depth = state->ignored_depth = 0;
    state->was_stuck = false;
    create_log(state);
}

struct thread_state *thread_state_join_run(void)
{
    const int error = errno;
    pthread_mutex_lock(&registry.lock);
    struct thread_state *state = open_region_run ? pthread_getspecific(thread_state_key) : NULL;
    if (open_region_run && !state)
        state = adopt_state();
    if (state && state->run != registry.last_run)
        reset_for_run(state);
    if (state && state->log)
        state->is_held = true;
    else
        state = NULL;
    pthread_mutex_unlock(&registry.lock);
    errno = error;
    return state;
}

/* A forked child has the parent's logs, and must not write in them. */
static void leave_run_in_child(void)
{
    open_region_run = 0;
    registry.logs_to_attach = 0;
    pthread_mutex_init(&registry.lock, NULL);
}

void regions_start(const struct region_options *options)
{
    if (registry.last_run == 0 && (pthread_key_create(&thread_state_key, at_thread_end) != 0 ||
                                   pthread_atfork(NULL, NULL, leave_run_in_child) != 0))
        return;
    pthread_mutex_lock(&registry.lock);
    registry.options = *options;
    registry.has_cycle_counter = clock_has_cycle_counter();
    registry.logs_to_attach = 0;
    regions_forget_errors();
    open_region_run = ++registry.last_run;
    pthread_mutex_unlock(&registry.lock);
}

static bool has_log(const struct thread_state *state)
{
    return state->run == registry.last_run && !state->was_stuck && state->log;
}

int regions_own_thread(void)
{
    const struct thread_state *state = open_region_run ? pthread_getspecific(thread_state_key) : NULL;
    return state && has_log(state) ? state->number : -1;
}

bool thread_state_take_back(struct thread_state *state)
{
    for (const int64_t start = clock_now(); clock_now() - start < LONGEST_LOAN; back_off(start)) {
        const bool was_borrowed = state->is_borrowed;
        if (!atomic_exchange(&state->is_held, true))
            return true;
        if (!was_borrowed && !state->is_borrowed)
            break;
    }
    return false;
}

/* Call it with the registry's lock, so that there is only one borrower. */
static bool try_borrowed(struct thread_state *state, bool (*try)(struct thread_state *state, uint64_t tag),
                         uint64_t tag)
{
    bool is_taken, is_done = false;
    state->is_borrowed = true;
    for (const int64_t start = clock_now();
         !(is_taken = !atomic_exchange(&state->is_held, true)) && clock_now() - start < LONGEST_LOAN;)
        back_off(start);
    if (is_taken) {
        is_done = try(state, tag);
        thread_state_release(state);
    }
    state->is_borrowed = false;
    return is_done;
}

void thread_states_try_others(bool (*try)(struct thread_state *state, uint64_t tag), uint64_t tag)
{
    const int error = errno;
    pthread_mutex_lock(&registry.lock);
    for (struct thread_state *state = open_region_run ? registry.states : NULL; state; state = state->next)
        if (has_log(state) && state != pthread_getspecific(thread_state_key) && try_borrowed(state, try, tag))
            break;
    pthread_mutex_unlock(&registry.lock);
    errno = error;
}

void regions_stop(int64_t time)
{
    pthread_mutex_lock(&registry.lock);
    open_region_run = 0;
    const int64_t start = clock_now();
    for (struct thread_state *state = registry.states; state; state = state->next) {
        if (!has_log(state))
            continue;
        while ((state->was_stuck = atomic_exchange(&state->is_held, true)) && clock_now() - start < LONGEST_CALL)
            back_off(start);
        if (!state->was_stuck) {
            regions_leave_all(state, time);
            thread_state_release(state);
        }
    }
    pthread_mutex_unlock(&registry.lock);
}

size_t regions_count_logs(bool only_unattached)
{
    size_t count = 0;
    for (const struct thread_state *state = registry.states; state; state = state->next)
        count += has_log(state) && !(only_unattached && state->log->is_attached);
    return count;
}

void regions_list_unattached(struct table_sums *sums, struct buffer *visits)
{
    for (const struct thread_state *state = registry.states; state; state = state->next) {
        if (!has_log(state) || state->log->is_attached)
            continue;
        path_times_add(sums, state->shm, state->log->times, state->shm->path_count, NULL);
        for (size_t i = 0; i < state->log->visits.count; i++) {
            const struct visit_row row = thread_log_visit(state->log, state->shm, i);
            buffer_append(visits, &row, sizeof row);
        }
    }
}

void regions_await_agent(void)
{
    /* The process may be ending from a signal handler, in a thread that has the lock. */
    if (pthread_mutex_trylock(&registry.lock) != 0)
        return;
    for (const int64_t start = clock_now(); registry.logs_to_attach > 0 &&
                                            registry.options.shm->logs_tried < registry.logs_to_attach &&
                                            clock_now() - start < LONGEST_WAIT_FOR_AGENT;)
        back_off(start);
    pthread_mutex_unlock(&registry.lock);
}

bool regions_release(void)
{
    bool is_unused = true;
    for (const struct thread_state *state = registry.states; state; state = state->next) {
        if (has_log(state))
            segment_destroy(state->log, &state->log_address);
        is_unused &= state->run != registry.last_run || !state->was_stuck;
    }
    /* Skips a run number, so that no state appears to have a log. */
    pthread_mutex_lock(&registry.lock);
    registry.last_run += registry.last_run > 0;
    registry.logs_to_attach = 0;
    pthread_mutex_unlock(&registry.lock);
    return is_unused;
}
