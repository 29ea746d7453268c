/* Regions that come from a program's annotations. The program did not write those for pm_mpi, so nothing about them is
 * a mistake, and they must leave room for its own regions and its MPI calls. */
#include "rank/region_stack.h"

#include "common/base/text.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_REGIONS = MAX_REGIONS * 3 / 4, MOST_PATHS = MAX_PATHS / 2, DEEPEST = MAX_REGION_DEPTH * 3 / 4 };

/* Long names, such as those of C++ templates, often differ only at the end. So a name that is cut gets a hash of it
 * all. */
static void make_valid_name(const char *given, char *name)
{
    const size_t length = strlen(given),
                 kept = length < REGION_NAME_SIZE ? length : REGION_NAME_SIZE - sizeof "...12345678";
    for (size_t i = 0; i < kept; i++)
        name[i] = (char)(given[i] >= ' ' && given[i] <= '~' ? given[i] : '?');
    name[kept] = '\0';
    if (kept < length)
        text_format(name + kept, REGION_NAME_SIZE - kept, "...%08" PRIx32, (uint32_t)text_hash(0, given));
}

/* Returns 0 if there is no room. */
static unsigned region_of(struct node_shm *shm, const struct annotation *annotation)
{
    unsigned region = node_shm_find_region(shm, region_key(annotation->name, annotation->variant));
    if (region)
        return region;
    char name[REGION_NAME_SIZE];
    make_valid_name(text_is_blank(annotation->name) ? "(no name)" : annotation->name, name);
    region = node_shm_find_region(shm, region_key(name, annotation->variant));
    if (region || shm->region_count >= MOST_REGIONS)
        return region;
    if (annotation->module)
        node_shm_add_module(shm, annotation->module);
    return node_shm_add_region(shm, name, annotation->variant);
}

void regions_begin_annotation(const struct annotation *annotation)
{
    struct thread_state *state = thread_state_take();
    if (!state)
        return;
    if (state->ignored_depth == 0 && state->depth < DEEPEST) {
        const unsigned region = region_of(state->shm, annotation), parent = state->stack[state->depth].path;
        if (region && (state->shm->path_count < MOST_PATHS || node_shm_find_path(state->shm, parent, region)))
            region_stack_push(state, region, NULL, annotation->tag);
        else
            regions_note_error(REGION_ERROR_TOO_MANY_ANNOTATIONS, annotation->name, "");
    }
    thread_state_give_back(state);
}

static bool end_if_open(struct thread_state *state, uint64_t tag)
{
    unsigned depth = state->depth;
    while (depth > 0 && state->stack[depth].tag != tag)
        depth--;
    if (depth > 0)
        region_stack_remove(state, depth);
    return depth > 0;
}

void regions_end_annotation(uint64_t tag, bool may_be_elsewhere)
{
    struct thread_state *state = thread_state_take();
    if (!state)
        return;
    const bool has_ended = end_if_open(state, tag);
    thread_state_give_back(state);
    if (!has_ended && may_be_elsewhere)
        thread_states_try_others(end_if_open, tag);
}
