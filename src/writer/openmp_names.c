#include "writer/openmp_names.h"

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/base/thread.h"
#include "common/symbols/symbols.h"
#include "common/tables/annotation_names.h"

#include <stdlib.h>

#define LONGEST_LOOKUP (2 * SECOND)

/* The lookup has a thread of its own, which is left behind if a disk hangs. So it has copies of all that it needs. */
struct lookup {
    _Atomic size_t done;
    size_t count;
    struct request {
        uint64_t key;
        struct module_row module;
        int64_t offset;
        char name[REGION_NAME_SIZE]; /* the address, until it is replaced */
    } requests[];
};

/* False unless the name has an address in exactly one of the modules. */
static bool parse_address(const struct region_row *region, const struct row_sums *modules, struct request *request)
{
    const char *file = text_after(region->name, OPENMP_AT), *plus = file ? strrchr(file, '+') : NULL;
    size_t matches = 0;
    for (size_t i = 0; plus && i < modules->count; i++) {
        const struct module_row *module = (const struct module_row *)modules->rows + i;
        const char *name = path_last_name(module->path);
        if (strlen(name) != (size_t)(plus - file) || strncmp(name, file, strlen(name)) != 0)
            continue;
        /* One file can be listed under two paths: the loader's, and the kernel's. */
        matches += matches == 0 || module->size != request->module.size || module->modified != request->module.modified;
        *request = (struct request){.key = region->key, .module = *module, .offset = strtoll(plus + 1, NULL, 16)};
        memcpy(request->name, region->name, sizeof request->name);
    }
    return matches == 1;
}

static void rename_request(struct request *request, struct symbols *symbols)
{
    int line;
    char function[REGION_NAME_SIZE] = "", place[REGION_NAME_SIZE / 2];
    const char *symbol = symbols_find(symbols, request->offset),
               *file = symbols_find_line(symbols, request->offset, &line);
    /* An old clang gives the moved code a name that says nothing of its function. */
    if (!symbol || *symbol == '.')
        return;
    symbol_make_readable(symbol, function, sizeof function);
    if (file)
        text_format(place, sizeof place, "%.48s:%d", path_last_name(file), line);
    else
        text_copy(place, sizeof place, request->name + strlen(OPENMP_AT));
    const size_t room = REGION_NAME_SIZE - sizeof OPENMP_IN " ()" - strlen(place);
    text_format(request->name, sizeof request->name, OPENMP_IN "%.*s (%s)",
                (int)min_size(room, 1 + strcspn(function + 1, "(")), function, place);
}

static int by_module(const void *a, const void *b)
{
    return row_compare_keys(&((const struct request *)a)->module, &((const struct request *)b)->module);
}

static void *look_up(void *argument)
{
    struct lookup *lookup = argument;
    struct symbols *symbols = NULL;
    for (struct request *request = lookup->requests; request < lookup->requests + lookup->count; request++) {
        if (request == lookup->requests || by_module(request - 1, request) != 0) {
            symbols_close(symbols);
            symbols = symbols_open(&request->module, &(const char *){NULL});
        }
        if (symbols)
            rename_request(request, symbols);
        lookup->done++;
    }
    symbols_close(symbols);
    return NULL;
}

static void apply(const struct request *request, struct table_sums *sums)
{
    struct region_row *region = row_sums_find(&sums->regions, request->key),
                      *paths = (struct region_row *)sums->paths.rows;
    memcpy(region->name, request->name, sizeof region->name);
    for (size_t i = 0; i < sums->paths.count; i++)
        if (paths[i].region_key == request->key)
            memcpy(paths[i].name, request->name, sizeof paths[i].name);
}

void openmp_names_look_up(struct table_sums *sums)
{
    struct lookup *lookup =
        sums->modules.count > 0 ? calloc(1, sizeof *lookup + sums->regions.count * sizeof(struct request)) : NULL;
    for (size_t i = 0; lookup && i < sums->regions.count; i++)
        lookup->count += parse_address((const struct region_row *)sums->regions.rows + i, &sums->modules,
                                       &lookup->requests[lookup->count]);
    pthread_t thread;
    if (lookup)
        qsort(lookup->requests, lookup->count, sizeof(struct request), by_module);
    if (!lookup || lookup->count == 0 || !thread_start(&thread, "names", look_up, lookup)) {
        free(lookup);
        return;
    }
    const struct timespec deadline = to_timespec(clock_read(CLOCK_REALTIME) + LONGEST_LOOKUP);
    const bool has_ended = pthread_timedjoin_np(thread, NULL, &deadline) == 0;
    for (size_t i = 0, done = lookup->done; i < done; i++)
        apply(&lookup->requests[i], sums);
    if (has_ended)
        free(lookup);
} // NOLINT(clang-analyzer-unix.Malloc): a thread that was left behind keeps the memory
