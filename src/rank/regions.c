/* Beginning and ending regions. The rest of regions.h is in annotations.c and thread_states.c. */
#include "rank/region_stack.h"

#include "common/base/text.h"

#include <pm_mpi_lib.h>

#include <string.h>

static _Atomic bool has_error[REGION_ERROR_COUNT];
static char error_texts[REGION_ERROR_COUNT][320];

int regions_note_error(enum region_error error, const char *name, const char *suffix)
{
    static const char *const texts[REGION_ERROR_COUNT] = {
        [REGION_ERROR_NO_NAME] = "has no name, and is ignored",
        [REGION_ERROR_LONG_NAME] = "is ignored: a name may have 127 characters, and a variant 31",
        [REGION_ERROR_UNPRINTABLE_NAME] = "is ignored: names and variants are in printable ASCII",
        [REGION_ERROR_TOO_MANY] = "is ignored, with those inside it: a node may have 1024 regions, nested in 4095 ways",
        [REGION_ERROR_TOO_MANY_ANNOTATIONS] =
            "is ignored, as are later new annotations: they may have 768 names on a node, nested in 2048 ways",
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
        return regions_note_error(REGION_ERROR_LONG_NAME, name, "");
    return text_is_printable_ascii(text) ? PM_MPI_OK : regions_note_error(REGION_ERROR_UNPRINTABLE_NAME, name, "");
}

static int check_name(const char *name)
{
    return !name || text_is_blank(name) ? regions_note_error(REGION_ERROR_NO_NAME, "", "")
                                        : check_text(name, REGION_NAME_SIZE, name);
}

bool region_stack_push(struct thread_state *state, unsigned region, const char *wrapped_name, uint64_t tag)
{
    const unsigned path = region ? node_shm_path(state->shm, state->stack[state->depth].path, region) : 0;
    if (path != 0)
        region_stack_push_path(
            state, (struct frame){.path = path, .region = region, .wrapped_name = wrapped_name, .tag = tag});
    return path != 0;
}

void region_stack_remove(struct thread_state *state, unsigned depth)
{
    const unsigned innermost = state->depth;
    for (const int64_t now = thread_state_now(state); state->depth >= depth;)
        region_stack_pop(state, now);
    /* Popping leaves the frames as they were, and each push writes only below the frame that it copies. */
    for (const struct frame *inner = state->stack + depth + 1; inner <= state->stack + innermost; inner++)
        region_stack_push(state, inner->region, inner->wrapped_name, inner->tag);
}

void regions_leave_all(struct thread_state *state, int64_t now)
{
    /* A program's annotations know nothing of our run, and may well outlast it. */
    for (const struct frame *frame = state->stack + 1; frame <= state->stack + state->depth; frame++)
        if (!frame->tag)
            regions_note_error(REGION_ERROR_NEVER_ENDED, state->shm->regions[frame->region].name, "");
    while (state->depth > 0)
        region_stack_pop(state, now);
    state->ignored_depth = 0;
}

/* Counts a refused begin. Its end will have a valid name, and must be ignored too. */
static int ignore(struct thread_state *state, int status)
{
    state->ignored_depth++;
    return status;
}

/* The first letter is hashed too, because all names from Fortran come at one address. */
static inline struct recent_path *recent_slot(struct thread_state *state, const char *name, unsigned parent)
{
    const uint64_t mixed = (uintptr_t)name + ((uint64_t)parent << 32) + ((uint64_t)(unsigned char)name[0] << 24);
    return &state->recent[mixed * UINT64_C(0x9E3779B97F4A7C15) >> (64 - RECENT_BITS)];
}

/* The path that this pointer last led to from the innermost open region. NULL if there is none, or if the thread is
 * inside a region that is ignored. A path is never too deep, since it has been entered before. */
static inline const struct recent_path *find_recent(struct thread_state *state, const char *name)
{
    const unsigned parent = state->stack[state->depth].path;
    const struct recent_path *recent = recent_slot(state, name, parent);
    return recent->name == name && recent->parent == parent && state->ignored_depth == 0 ? recent : NULL;
}

/* Call it when the region of this name has just been entered. */
static void keep_recent(struct thread_state *state, const char *name)
{
    const struct frame *frame = &state->stack[state->depth];
    *recent_slot(state, name, frame[-1].path) = (struct recent_path){.name = name,
                                                                     .parent = (uint16_t)frame[-1].path,
                                                                     .region = (uint16_t)frame->region,
                                                                     .path = (uint16_t)frame->path};
}

__attribute__((noinline)) static int look_up_and_begin(struct thread_state *state, const char *name,
                                                       const char *variant)
{
    /* A region that the node has already was checked when it was added. */
    unsigned region = name ? node_shm_find_region(state->shm, region_key(name, variant)) : 0;
    if ((region == 0 && check_name(name) != PM_MPI_OK) || !name)
        return PM_MPI_BAD_ARGUMENT;
    if (state->ignored_depth > 0 || (region == 0 && check_text(variant, VARIANT_SIZE, name) != PM_MPI_OK))
        return ignore(state, PM_MPI_BAD_ARGUMENT);
    if (state->depth == MAX_REGION_DEPTH)
        return ignore(state, regions_note_error(REGION_ERROR_TOO_DEEP, name, ""));
    if (region == 0)
        region = node_shm_add_region(state->shm, name, variant);
    if (!region_stack_push(state, region, NULL, 0))
        return ignore(state, regions_note_error(REGION_ERROR_TOO_MANY, name, ""));
    if (!variant[0])
        keep_recent(state, name);
    return PM_MPI_OK;
}

int regions_begin(const char *name, const char *variant)
{
    struct thread_state *state = thread_state_take();
    if (!state)
        return PM_MPI_NOT_INITIALISED;
    int status = PM_MPI_OK;
    const struct recent_path *recent = name && !variant[0] ? find_recent(state, name) : NULL;
    if (recent && strcmp(name, state->shm->regions[recent->region].name) == 0)
        region_stack_push_path(state, (struct frame){.path = recent->path, .region = recent->region});
    else
        status = look_up_and_begin(state, name, variant);
    thread_state_give_back(state);
    return status;
}

__attribute__((noinline)) static bool look_up_and_enter(struct thread_state *state, const char *name)
{
    if (state->ignored_depth > 0 || state->depth == MAX_REGION_DEPTH)
        return false;
    const unsigned known = node_shm_find_region(state->shm, region_key(name, ""));
    if (!region_stack_push(state, known ? known : node_shm_add_region(state->shm, name, ""), name, 0))
        return false;
    keep_recent(state, name);
    return true;
}

bool regions_enter(const char *name)
{
    struct thread_state *state = thread_state_take();
    if (!state)
        return false;
    const struct recent_path *recent = find_recent(state, name);
    if (recent)
        region_stack_push_path(state,
                               (struct frame){.path = recent->path, .region = recent->region, .wrapped_name = name});
    const bool has_entered = recent || look_up_and_enter(state, name);
    thread_state_give_back(state);
    return has_entered;
}

static const char *name_at(const struct thread_state *state, unsigned depth)
{
    return state->shm->regions[state->stack[depth].region].name;
}

/* An annotation is ended only by its tag, whatever its name. */
static inline bool is_named(const struct thread_state *state, unsigned depth, const char *name)
{
    return !state->stack[depth].tag && strcmp(name, name_at(state, depth)) == 0;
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
    unsigned depth = state->depth, crossed = 0;
    for (; depth > 0 && !is_named(state, depth, name); depth--)
        crossed = crossed || state->stack[depth].tag ? crossed : depth;
    /* After crossed regions, the inner region's own end finds nothing open. That is no second error. */
    if (depth == 0)
        return has_error[REGION_ERROR_CROSSED] ? PM_MPI_BAD_ARGUMENT
                                               : regions_note_error(REGION_ERROR_NEVER_BEGUN, name, "");
    const int status = crossed ? regions_note_error(REGION_ERROR_CROSSED, name, name_at(state, crossed)) : PM_MPI_OK;
    for (unsigned inner = state->depth; inner >= depth; inner--)
        if (!state->stack[inner].tag)
            region_stack_remove(state, inner);
    return status;
}

__attribute__((always_inline)) static inline int end(struct thread_state *state, const char *name)
{
    if (!name || state->ignored_depth > 0 || state->depth == 0 || !is_named(state, state->depth, name))
        return end_unmatched(state, name);
    region_stack_pop(state, thread_state_now(state));
    return PM_MPI_OK;
}

int regions_end(const char *name)
{
    struct thread_state *state = thread_state_take();
    if (!state)
        return PM_MPI_NOT_INITIALISED;
    const int status = end(state, name);
    thread_state_give_back(state);
    return status;
}

void regions_leave(const char *name)
{
    struct thread_state *state = thread_state_take();
    if (!state)
        return;
    /* The call's region may not be the innermost: a callback may have left a region open, or the run may be new. */
    if (state->depth > 0 && state->ignored_depth == 0 && state->stack[state->depth].wrapped_name == name)
        region_stack_pop(state, thread_state_now(state));
    else if (state->depth > 0)
        end_unmatched(state, name);
    thread_state_give_back(state);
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
