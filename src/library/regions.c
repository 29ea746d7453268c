#include "library/regions.h"

#include "base/clock.h"
#include "base/text.h"

#include <errno.h>
#include <pm_mpi_lib.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Strands are never freed, so that a thread that is late for the close does no harm. */
static struct {
    _Atomic unsigned open_run; /* 0 if there is none */
    unsigned last_run;
    struct region_options options;
    int64_t begin;
    uint64_t identity; /* of the run, among those of any copy of this code */
    pthread_mutex_t lock;
    pthread_key_t thread_end;
    struct thread_state *states;
    int state_count;
    _Atomic bool has_error[REGION_ERROR_COUNT];
    char error_texts[REGION_ERROR_COUNT][320];
} all = {.lock = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local struct thread_state *own;

static int note_error(enum region_error error, const char *name, const char *other)
{
    static const char *const texts[REGION_ERROR_COUNT] = {
        [REGION_ERROR_NO_NAME] = "has no name, and is ignored",
        [REGION_ERROR_LONG_NAME] = "is ignored: a name may have 127 characters, and a variant 31",
        [REGION_ERROR_ODD_NAME] = "is ignored: names and variants are in printable ASCII",
        [REGION_ERROR_TOO_MANY] = "is ignored, with those inside it: a node may have 1024 regions, nested in 4095 ways",
        [REGION_ERROR_TOO_DEEP] = "is ignored, with those inside it: regions nest 64 deep at most",
        [REGION_ERROR_CROSSED] = "ended before a region inside it, which was ended with it: ",
        [REGION_ERROR_NEVER_BEGUN] = "was ended by a thread that had not begun it",
        [REGION_ERROR_NEVER_ENDED] = "was still open at the close, and was ended there",
    };
    if (all.has_error[error] || atomic_exchange(&all.has_error[error], true))
        return PM_MPI_BAD_ARGUMENT;
    char *text = all.error_texts[error];
    if (error == REGION_ERROR_NO_NAME)
        text_format(text, sizeof all.error_texts[0], "a region %s", texts[error]);
    else
        text_format(text, sizeof all.error_texts[0], "the region \"%.60s%s\" %s%s", name,
                    strlen(name) > 60 ? "..." : "", texts[error], other);
    for (; *text; text++)
        if (*text < ' ' || *text > '~')
            *text = '?';
    return PM_MPI_BAD_ARGUMENT;
}

static int check_text(const char *text, size_t size, const char *name)
{
    if (strnlen(text, size) == size)
        return note_error(REGION_ERROR_LONG_NAME, name, "");
    for (; *text; text++)
        if (*text < ' ' || *text > '~')
            return note_error(REGION_ERROR_ODD_NAME, name, "");
    return PM_MPI_OK;
}

static int check_name(const char *name)
{
    return !name || text_is_blank(name) ? note_error(REGION_ERROR_NO_NAME, "", "")
                                        : check_text(name, REGION_NAME_SIZE, name);
}

/* Tells the node's attribution that the thread was in `left` until now, and is in `entered` from now. */
static inline void publish(struct thread_state *state, int64_t now, unsigned left, unsigned entered)
{
    if (!state->lane)
        return;
    if (now >> QUANTUM_BITS != state->quantum) {
        state->quantum = now >> QUANTUM_BITS;
        lane_put(state->lane, now, left);
    }
    atomic_store_explicit(&state->lane->current, entered, memory_order_release);
}

static inline void leave(struct thread_state *state, int64_t now)
{
    const struct frame *frame = &state->stack[state->depth--];
    const unsigned parent = frame[-1].path;
    const int64_t time = max_i64(0, now - frame->begin);
    state->times[frame->path].calls++;
    state->times[frame->path].time += time;
    state->times[parent].time_in_children += time;
    publish(state, now, frame->path, parent);
    visits_add(&state->visits, (struct visit){frame->begin, frame->begin + time, frame->path});
}

static void leave_all(struct thread_state *state, int64_t now)
{
    if (state->depth > 0)
        note_error(REGION_ERROR_NEVER_ENDED, all.options.shm->regions[state->stack[1].region].name, "");
    while (state->depth > 0)
        leave(state, now);
    state->ignored = 0;
}

static void at_thread_end(void *argument)
{
    struct thread_state *state = argument;
    pthread_mutex_lock(&all.lock);
    if (state->run == all.open_run)
        leave_all(state, clock_now() - all.begin);
    state->has_thread = false;
    own = NULL;
    pthread_mutex_unlock(&all.lock);
}

static struct thread_state *adopt_state(void)
{
    struct thread_state **link = &all.states;
    while (*link && (*link)->has_thread)
        link = &(*link)->next;
    if (!*link && all.state_count == 0 && pthread_key_create(&all.thread_end, at_thread_end) != 0)
        return NULL;
    if (!*link && (*link = calloc(1, sizeof **link)))
        (*link)->number = all.state_count++;
    if (*link) {
        (*link)->has_thread = true;
        pthread_setspecific(all.thread_end, *link);
    }
    return *link;
}

static void renew(struct thread_state *state, unsigned run)
{
    struct visits *visits = &state->visits;
    if (state->run != 0)
        memset(visits->rates, 0, sizeof visits->rates);
    if (state->times == state->spare_times)
        memset(state->spare_times, 0, sizeof state->spare_times);
    free(visits->list);
    visits->list = calloc(all.options.visit_capacity + 1, sizeof *visits->list);
    visits->count = 0;
    visits->capacity = visits->list ? all.options.visit_capacity : 0;
    visits->from = all.options.visits_from;
    visits->until = all.options.visits_until;
    state->lane = node_shm_take_lane(all.options.shm, all.options.node_rank);
    state->times = state->lane ? state->lane->times : state->spare_times;
    state->quantum = -1;
    state->depth = state->ignored = 0;
    state->run = run;
}

__attribute__((noinline)) static struct thread_state *join_run(void)
{
    const int error = errno;
    pthread_mutex_lock(&all.lock);
    const unsigned run = all.open_run;
    if (run && !own)
        own = adopt_state();
    if (run && own && own->run != run)
        renew(own, run);
    pthread_mutex_unlock(&all.lock);
    errno = error;
    return run ? own : NULL;
}

static inline struct thread_state *own_state(void)
{
    const unsigned run = atomic_load_explicit(&all.open_run, memory_order_acquire);
    struct thread_state *state = own;
    if (run == 0)
        return NULL;
    return state && state->run == run ? state : join_run();
}

/* The end of a region that is refused for its variant or for lack of room looks like any other, so it is counted. */
static int ignore(struct thread_state *state, int status)
{
    state->ignored++;
    return status;
}

static inline bool enter(struct thread_state *state, unsigned region, const char *wrapped)
{
    const unsigned parent = state->stack[state->depth].path,
                   path = region ? node_shm_path(all.options.shm, parent, region) : 0;
    if (path == 0)
        return false;
    const int64_t now = clock_now() - all.begin;
    state->stack[++state->depth] = (struct frame){now, path, region, wrapped};
    publish(state, now, parent, path);
    return true;
}

int regions_begin(const char *name, const char *variant)
{
    struct thread_state *state = own_state();
    if (!state)
        return PM_MPI_NOT_INITIALISED;
    struct node_shm *shm = all.options.shm;
    unsigned region = name ? node_shm_find_region(shm, region_key(name, variant)) : 0;
    if ((region == 0 && check_name(name) != PM_MPI_OK) || !name)
        return PM_MPI_BAD_ARGUMENT;
    if (state->ignored > 0 || (region == 0 && check_text(variant, VARIANT_SIZE, name) != PM_MPI_OK))
        return ignore(state, PM_MPI_BAD_ARGUMENT);
    if (state->depth == MAX_DEPTH)
        return ignore(state, note_error(REGION_ERROR_TOO_DEEP, name, ""));
    if (region == 0)
        region = node_shm_add_region(shm, name, variant);
    return enter(state, region, NULL) ? PM_MPI_OK : ignore(state, note_error(REGION_ERROR_TOO_MANY, name, ""));
}

bool regions_enter(const char *name, _Atomic uint64_t *known)
{
    struct thread_state *state = own_state();
    if (!state || state->ignored > 0 || state->depth == MAX_DEPTH)
        return false;
    uint64_t region = atomic_load_explicit(known, memory_order_relaxed);
    if (region >> 16 != all.identity)
        *known = region = all.identity << 16 | node_shm_add_region(all.options.shm, name, "");
    return enter(state, (uint16_t)region, name);
}

static const char *name_at(const struct thread_state *state, unsigned depth)
{
    return all.options.shm->regions[state->stack[depth].region].name;
}

__attribute__((noinline)) static int end_out_of_turn(struct thread_state *state, const char *name)
{
    if (check_name(name) != PM_MPI_OK || !name)
        return PM_MPI_BAD_ARGUMENT;
    if (state->ignored > 0) {
        state->ignored--;
        return PM_MPI_BAD_ARGUMENT;
    }
    unsigned depth = state->depth;
    while (depth > 0 && strcmp(name, name_at(state, depth)) != 0)
        depth--;
    /* After a crossing, the inner region's own end is the same mistake. */
    if (depth == 0)
        return all.has_error[REGION_ERROR_CROSSED] ? PM_MPI_BAD_ARGUMENT
                                                   : note_error(REGION_ERROR_NEVER_BEGUN, name, "");
    note_error(REGION_ERROR_CROSSED, name, name_at(state, state->depth));
    for (const int64_t now = clock_now() - all.begin; state->depth >= depth;)
        leave(state, now);
    return PM_MPI_BAD_ARGUMENT;
}

int regions_end(const char *name)
{
    struct thread_state *state = own_state();
    if (!state)
        return PM_MPI_NOT_INITIALISED;
    if (!name || state->ignored > 0 || state->depth == 0 || strcmp(name, name_at(state, state->depth)) != 0)
        return end_out_of_turn(state, name);
    leave(state, clock_now() - all.begin);
    return PM_MPI_OK;
}

int64_t regions_leave(const char *name)
{
    struct thread_state *state = own_state();
    const int64_t now = clock_now();
    /* A callback may have left a region open, or the run may be a new one. */
    if (state && state->depth > 0 && state->ignored == 0 && state->stack[state->depth].wrapped == name)
        leave(state, now - all.begin);
    else if (state)
        regions_end(name);
    return now;
}

/* A forked child has the parent's lanes, and must not write in them. */
static void leave_run_in_child(void)
{
    all.open_run = 0;
}

void regions_start(const struct region_options *options)
{
    if (all.last_run == 0)
        pthread_atfork(NULL, NULL, leave_run_in_child);
    pthread_mutex_lock(&all.lock);
    all.options = *options;
    all.begin = options->begin;
    all.identity = (uint64_t)clock_now() << 16 >> 16;
    for (int error = 0; error < REGION_ERROR_COUNT; error++)
        all.has_error[error] = false;
    all.open_run = ++all.last_run;
    pthread_mutex_unlock(&all.lock);
}

bool regions_stop(int64_t time)
{
    pthread_mutex_lock(&all.lock);
    all.open_run = 0;
    for (struct thread_state *state = all.states; state; state = state->next)
        if (state->run == all.last_run)
            leave_all(state, time);
    pthread_mutex_unlock(&all.lock);
    return regions_next_state(NULL) != NULL;
}

const struct thread_state *regions_next_state(const struct thread_state *state)
{
    state = state ? state->next : all.states;
    while (state && state->run != all.last_run)
        state = state->next;
    return state;
}

const char *regions_error(enum region_error error)
{
    return all.has_error[error] ? all.error_texts[error] : NULL;
}
