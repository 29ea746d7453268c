#include "preload/spawn.h"

#include "common/base/executable.h"
#include "common/base/text.h"
#include "preload/programs_mpi.h"
#include "preload/rank_run.h"
#include "preload/wrapper.h"
#include "rank/launch.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ENV_PROGRAM "/usr/bin/env"

enum { MOST_COMMANDS = 1 << 16 };

/* The arguments of either call, in the form that MPI_Comm_spawn_multiple has. */
struct commands {
    int count;
    char *const *names, **const *arguments;
    uintptr_t infos;
    bool is_multiple;
};

/* The new arguments, in one allocation. `lists` has each command's name, then a pointer to each command's words, and
 * then those words. */
struct new_arguments {
    char preload[4 * PATH_MAX], parent[64], output[PATH_MAX + 32];
    void *lists[];
};

static size_t count_words(char *const *words)
{
    size_t count = 0;
    while (words && words[count])
        count++;
    return count;
}

/* Whether `env` would run the program that MPI would. It must still be MPI that fails on a missing program. Unlike
 * `env`, MPI also looks in the folders that the info names, and in the working folder. */
static bool env_finds_same_program(const struct commands *commands, int index)
{
    char path[PATH_MAX];
    const char *name = commands->names[index];
    if (!name || name[0] == '-' || strchr(name, '=') || !executable_find(name, path))
        return false;
    return name[0] == '/' || (programs_mpi_lacks_info_key(commands->infos, index, commands->is_multiple, "wdir") &&
                              programs_mpi_lacks_info_key(commands->infos, index, commands->is_multiple, "path") &&
                              (strchr(name, '/') || access(name, X_OK) != 0));
}

static struct new_arguments *rewrite_commands(const struct commands *commands, const struct run_entry *entry)
{
    /* Four variables, the original command, and the closing NULL. */
    enum { ADDED_WORDS = 6 };
    const size_t count = (size_t)commands->count;
    size_t words = 0;
    for (size_t i = 0; i < count; i++)
        words += ADDED_WORDS + count_words(commands->arguments ? commands->arguments[i] : NULL);
    struct new_arguments *changed = calloc(1, sizeof *changed + (2 * count + words) * sizeof(void *));
    if (!changed || !text_format(changed->preload, sizeof changed->preload, "LD_PRELOAD=%s", getenv("LD_PRELOAD"))) {
        free(changed);
        return NULL;
    }
    text_format(changed->parent, sizeof changed->parent, PARENT_VARIABLE "=%" PRIx64, entry->job.key);
    /* The workers look for the job's rendezvous file beside the output. */
    text_format(changed->output, sizeof changed->output, "PM_MPI_OUTPUT=%s", entry->settings.output);

    void **names = changed->lists, **lists = names + count, **next = lists + count;
    for (size_t i = 0; i < count; i++) {
        const bool is_changed = env_finds_same_program(commands, (int)i);
        char *const *arguments = commands->arguments ? commands->arguments[i] : NULL;
        names[i] = is_changed ? ENV_PROGRAM : commands->names[i];
        lists[i] = next;
        if (is_changed) {
            void *const added[] = {(INSIDE_RANK_VARIABLE "="), changed->preload, changed->parent, changed->output,
                                   commands->names[i]};
            next = mempcpy(next, added, sizeof added);
        }
        for (size_t j = 0; arguments && arguments[j]; j++)
            *next++ = arguments[j];
        next++;
    }
    return changed;
}

// NOLINTBEGIN(performance-no-int-to-ptr): they came as pointers
void *spawn_add_preload(struct call *call, bool is_multiple)
{
    const struct run_entry *entry = rank_run_entry();
    /* After the count that only the multiple call has, both take: command, argv, maxprocs, info, root, comm. */
    uintptr_t *arguments = call->arguments + is_multiple;
    const struct commands commands = {.count = is_multiple ? (int)call->arguments[0] : 1,
                                      .names = is_multiple ? (char *const *)arguments[0] : (char *const *)&arguments[0],
                                      .arguments =
                                          is_multiple ? (char **const *)arguments[1] : (char **const *)&arguments[1],
                                      .infos = arguments[3],
                                      .is_multiple = is_multiple};
    /* Only the root's arguments mean anything. */
    if (!entry || !getenv("LD_PRELOAD") || access(ENV_PROGRAM, X_OK) != 0 ||
        programs_mpi_rank(call_argument(call, 5U + is_multiple)) != (int)arguments[4] || commands.count < 1 ||
        commands.count > MOST_COMMANDS || !commands.names || (is_multiple && !commands.infos))
        return NULL;
    struct new_arguments *changed = rewrite_commands(&commands, entry);
    if (changed) {
        arguments[0] = is_multiple ? (uintptr_t)changed->lists : (uintptr_t)changed->lists[0];
        arguments[1] = is_multiple ? (uintptr_t)(changed->lists + commands.count) : (uintptr_t)changed->lists[1];
    }
    return changed;
}
// NOLINTEND(performance-no-int-to-ptr)
