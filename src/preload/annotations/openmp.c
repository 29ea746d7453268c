#include "preload/annotations/openmp.h"

#include "common/base/code.h"
#include "preload/annotations/ranges.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

enum { MOST_BODIES = 1024, LONGEST_PLACE = 48 };

/* LLVM's ident_t. */
struct location {
    int32_t unused[4];
    const char *text; /* ";file;function;line;column;;", where a program built without -g has "unknown" and 0 */
};

static _Atomic bool are_names_stale;

static struct body {
    uintptr_t address; /* 0 for an empty place in this hash table */
    const char *module;
    char name[REGION_NAME_SIZE];
} bodies[MOST_BODIES];

/* False if the compiler gave no names. */
static bool name_by_location(struct body *body, const struct location *location)
{
    enum { FILE_FIELD, FUNCTION_FIELD, LINE_FIELD, FIELDS };
    char text[1024], *rest = text + 1, *fields[FIELDS];
    if (!location || !location->text || *location->text != ';' || !text_copy(text, sizeof text, location->text))
        return false;
    for (int i = 0; i < FIELDS; i++)
        fields[i] = strsep(&rest, ";");
    if (!fields[LINE_FIELD] || strcmp(fields[LINE_FIELD], "0") == 0)
        return false;
    text_format(body->name, sizeof body->name, OPENMP_IN "%.*s (%.*s:%s)", LONGEST_PLACE, fields[FUNCTION_FIELD],
                LONGEST_PLACE, path_last_name(fields[FILE_FIELD]), fields[LINE_FIELD]);
    return true;
}

/* The function's name is in a file, and the job must not wait for a disk. So the writer looks it up. */
static void name_by_address(struct body *body)
{
    static char program[MODULE_PATH_SIZE];
    const struct code_range range = code_range_of(body->address);
    if (!program[0] && readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        program[0] = '\0';
    body->module = range.file && *range.file ? range.file : program;
    text_format(body->name, sizeof body->name, OPENMP_AT "%.*s+0x%" PRIx64, 2 * LONGEST_PLACE - 16,
                path_last_name(body->module), (uint64_t)(body->address - range.from + range.offset));
}

/* NULL if there is no room for another. */
static const struct body *find_body(uintptr_t address, const struct location *location)
{
    if (are_names_stale && atomic_exchange(&are_names_stale, false))
        for (struct body *body = bodies; body < bodies + MOST_BODIES; body++)
            if (body->address)
                body->address = 0;
    for (size_t i = 0; i < MOST_BODIES; i++) {
        struct body *body = &bodies[((address * UINT64_C(0x9E3779B97F4A7C15) >> 40) + i) % MOST_BODIES];
        if (body->address == 0) {
            const int error = errno;
            *body = (struct body){.address = address};
            if (!name_by_location(body, location))
                name_by_address(body);
            errno = error;
        }
        if (body->address == address)
            return body;
    }
    return NULL;
}

bool openmp_begin(uintptr_t body, const void *location)
{
    /* A Kokkos kernel is a region already, with a better name. */
    if (range_depth(RANGES_KOKKOS_KERNELS) > 0)
        return false;
    const struct body *known = find_body(body, location);
    range_push(RANGES_OPENMP, known ? (struct annotation){.name = known->name, .variant = "", .module = known->module}
                                    : (struct annotation){0});
    return true;
}

void openmp_end(void)
{
    range_pop(RANGES_OPENMP);
}

void openmp_forget_names(void)
{
    are_names_stale = true;
}
