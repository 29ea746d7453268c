/* Beginning and ending regions. The rest of regions.h is in thread_states.c. */
#include "rank/thread_states.h"

#include "common/base/clock.h"
#include "common/base/text.h"

#include <pm_mpi_lib.h>

#include <string.h>

static _Atomic bool has_error[REGION_ERROR_COUNT];
static char error_texts[REGION_ERROR_COUNT][320];

/* Keeps a message for the first error of each kind. `suffix` is appended to it. Returns PM_MPI_BAD_ARGUMENT. */
static int note_error(enum region_error error, const char *name, const char *suffix)
{
    static const char *const texts[REGION_ERROR_COUNT] = {
        [REGION_ERROR_NO_NAME] = "has no name, and is ignored",
        [REGION_ERROR_LONG_NAME] = "is ignored: a name may have 127 characters, and a variant 31",
        [REGION_ERROR_UNPRINTABLE_NAME] = "is ignored: names and variants are in printable ASCII",
        [REGION_ERROR_TOO_MANY] = "is ignored, with those inside it: a node may have 1024 regions, nested in 4095 ways",
        [REGION_ERROR_TOO_DEEP] = "is ignored, with those inside it: regions nest 64 deep at most",
        [REGION_ERROR_CROSSED] = "ended before a region inside it, which was ended with it: ",
        [REGION_ERROR_NEVER_BEGUN] = "was ended by a thread that had not begun it",
        [REGION_ERROR_NEVER_ENDED] = "was still open at the close, and was ended there",
    };
    if (has_error[error] || atomic_exchange(&has_error[error], true))
        return PM_MPI_BAD_ARGUMENT;
    char *text = error_texts[error];
    if (error == REGION_ERROR_NO_NAME)
        text_format(text, sizeof error_texts[0], "a region %s", texts[error]);
    else
        text_format(text, sizeof error_texts[0], "the region \"%.60s%s\" %s%s", name, strlen(name) > 60 ? "..." : "",
                    texts[error], suffix);
    for (; *text; text++)
        if (*text < ' ' || *text > '~')
            *text = '?';
    return PM_MPI_BAD_ARGUMENT;
}

static int check_text(const char *text, size_t size, const char *name)
{
    if (strnlen(text, size) == size)
        return note_error(REGION_ERROR_LONG_NAME, name, "");
    return text_is_printable_ascii(text) ? PM_MPI_OK : note_error(REGION_ERROR_UNPRINTABLE_NAME, name, "");
}

static int check_name(const char *name)
{
    return !name || text_is_blank(name) ? note_error(REGION_ERROR_NO_NAME, "", "")
                                        : check_text(name, REGION_NAME_SIZE, name);
}

/* Tells the node's agent that the thread was in the path `left` until now, and is in `entered` from now. */
static inline void publish(struct thread_state *state, int64_t now, unsigned left, unsigned entered)
{
    if (now >> QUANTUM_BITS != state->quantum) {
        state->quantum = now >> QUANTUM_BITS;
        label_ring_put(&state->log->ring, now, left);
    }
    atomic_store_explicit(&state->log->ring.current, entered, memory_order_release);
}

static inline void leave(struct thread_state *state, int64_t now)
{
    const struct frame *frame = &state->stack[state->depth--];
    const unsigned parent = frame[-1].path;
    const int64_t time = max_i64(0, now - frame->begin);
    state->log->times[frame->path].calls++;
    state->log->times[frame->path].time += time;
    state->log->times[parent].time_in_children += time;
    publish(state, now, frame->path, parent);
    visits_add(&state->log->visits,
               (struct visit){.begin = frame->begin, .end = frame->begin + time, .path = frame->path});
}

void regions_leave_all(struct thread_state *state, int64_t now)
{
    if (state->depth > 0)
        note_error(REGION_ERROR_NEVER_ENDED, state->shm->regions[state->stack[1].region].name, "");
    while (state->depth > 0)
        leave(state, now);
    state->ignored_depth = 0;
}

/* Counts a refused begin. Its end will have a valid name, and must be ignored too. */
static int ignore(struct thread_state *state, int status)
{
    state->ignored_depth++;
    return status;
}

/* False if the node has no room for the region (which is then 0) or for its path. */
static inline bool enter(struct thread_state *state, unsigned region, const char *wrapped_name)
{
    const unsigned parent = state->stack[state->depth].path;
    const unsigned path = region ? node_shm_path(state->shm, parent, region) : 0;
    if (path == 0)
        return false;
    const int64_t now = clock_now() - state->begin;
    state->stack[++state->depth] =
        (struct frame){.begin = now, .path = path, .region = region, .wrapped_name = wrapped_name};
    publish(state, now, parent, path);
    return true;
}

static inline int begin(struct thread_state *state, const char *name, const char *variant)
{
    /* A region that the node has already was checked when it was added. */
    unsigned region = name ? node_shm_find_region(state->shm, region_key(name, variant)) : 0;
    if ((region == 0 && check_name(name) != PM_MPI_OK) || !name)
        return PM_MPI_BAD_ARGUMENT;
    if (state->ignored_depth > 0 || (region == 0 && check_text(variant, VARIANT_SIZE, name) != PM_MPI_OK))
        return ignore(state, PM_MPI_BAD_ARGUMENT);
    if (state->depth == MAX_REGION_DEPTH)
        return ignore(state, note_error(REGION_ERROR_TOO_DEEP, name, ""));
    if (region == 0)
        region = node_shm_add_region(state->shm, name, variant);
    return enter(state, region, NULL) ? PM_MPI_OK : ignore(state, note_error(REGION_ERROR_TOO_MANY, name, ""));
}

int regions_begin(const char *name, const char *variant)
{
    struct thread_state *state = thread_state_take();
    if (!state)
        return PM_MPI_NOT_INITIALISED;
    const int status = begin(state, name, variant);
    thread_state_release(state);
    return status;
}

bool regions_enter(const char *name, _Atomic uint64_t *cache)
{
    struct thread_state *state = thread_state_take();
    if (!state)
        return false;
    /* The cache has the run's identity above the region's 16 bits, so that a number from another run is not used. */
    uint64_t region = atomic_load_explicit(cache, memory_order_acquire);
    if (region >> 16 != state->run_identity)
        *cache = region = state->run_identity << 16 | node_shm_add_region(state->shm, name, "");
    const bool has_entered =
        state->ignored_depth == 0 && state->depth < MAX_REGION_DEPTH && enter(state, (uint16_t)region, name);
    thread_state_release(state);
    return has_entered;
}

static const char *name_at(const struct thread_state *state, unsigned depth)
{
    return state->shm->regions[state->stack[depth].region].name;
}

/* For an end that does not match the innermost open region. */
__attribute__((noinline)) static int end_unmatched(struct thread_state *state, const char *name)
{
    if (check_name(name) != PM_MPI_OK || !name)
        return PM_MPI_BAD_ARGUMENT;
    if (state->ignored_depth > 0) {
        state->ignored_depth--;
        return PM_MPI_BAD_ARGUMENT;
    }
    unsigned depth = state->depth;
    while (depth > 0 && strcmp(name, name_at(state, depth)) != 0)
        depth--;
    /* After crossed regions, the inner region's own end finds nothing open. That is no second error. */
    if (depth == 0)
        return has_error[REGION_ERROR_CROSSED] ? PM_MPI_BAD_ARGUMENT : note_error(REGION_ERROR_NEVER_BEGUN, name, "");
    note_error(REGION_ERROR_CROSSED, name, name_at(state, state->depth));
    for (const int64_t now = clock_now() - state->begin; state->depth >= depth;)
        leave(state, now);
    return PM_MPI_BAD_ARGUMENT;
}

static inline int end(struct thread_state *state, const char *name)
{
    if (!name || state->ignored_depth > 0 || state->depth == 0 || strcmp(name, name_at(state, state->depth)) != 0)
        return end_unmatched(state, name);
    leave(state, clock_now() - state->begin);
    return PM_MPI_OK;
}

int regions_end(const char *name)
{
    struct thread_state *state = thread_state_take();
    if (!state)
        return PM_MPI_NOT_INITIALISED;
    const int status = end(state, name);
    thread_state_release(state);
    return status;
}

void regions_leave(const char *name)
{
    struct thread_state *state = thread_state_take();
    if (!state)
        return;
    /* The call's region may not be the innermost: a callback may have left a region open, or the run may be new. */
    if (state->depth > 0 && state->ignored_depth == 0 && state->stack[state->depth].wrapped_name == name)
        leave(state, clock_now() - state->begin);
    else if (state->depth > 0)
        end(state, name);
    thread_state_release(state);
}

void regions_forget_errors(void)
{
    for (int error = 0; error < REGION_ERROR_COUNT; error++)
        has_error[error] = false;
}

const char *regions_error(enum region_error error)
{
    return has_error[error] ? error_texts[error] : NULL;
}
