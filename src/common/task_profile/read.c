/* Jansson is loaded at run time, so that it is linked into no program that doesn't read a profile. */
#include "config.h"

#include "common/task_profile/profile.h"

#include "common/base/text.h"

#ifdef HAVE_JANSSON

#include "common/base/loader.h"

#include <errno.h>
#include <jansson.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>

enum { LARGEST_FILE = 64 << 20 };

// clang-format off
#define CALLS(CALL) \
    CALL(json_loadf) CALL(json_delete) CALL(json_object_get) CALL(json_array_size) CALL(json_array_get) \
    CALL(json_string_value) CALL(json_number_value)
// clang-format on

#define SYMBOL(function) LOADER_SYMBOL(struct jansson_api, function, true),

static struct jansson_api {
    CALLS(LOADER_POINTER)
} api;

static bool loaded;

#define FOR_EACH_ITEM(item, object, key)                                                                               \
    for (size_t item##_index = 0; ((item) = api.json_array_get(api.json_object_get(object, key), item##_index));       \
         item##_index++)

static void load(void)
{
    static const struct loader_symbol symbols[] = {CALLS(SYMBOL)};
    void *library =
        loader_load((const char *const[]){"libjansson.so.4", NULL}, (const char *const[]){JANSSON_FOLDER, NULL});
    loaded = library && !loader_bind(library, symbols, COUNT_OF(symbols), &api);
}

static const char *text_at(const json_t *object, const char *key)
{
    return api.json_string_value(api.json_object_get(object, key));
}

static double number_at(const json_t *object, const char *key)
{
    const json_t *value = api.json_object_get(object, key);
    return json_is_number(value) && api.json_number_value(value) >= 0 ? api.json_number_value(value) : NAN;
}

/* Whether the key is missing, is null, or has a value of this type. */
static bool is_absent_or(const json_t *object, const char *key, json_type type)
{
    const json_t *value = api.json_object_get(object, key);
    return !value || json_is_null(value) || json_typeof(value) == type;
}

static bool is_list_of_objects(const json_t *object, const char *key)
{
    const json_t *item;
    FOR_EACH_ITEM (item, object, key)
        if (!json_is_object(item))
            return false;
    return is_absent_or(object, key, JSON_ARRAY);
}

/* Adds to *joules the value under `key` in one domain of each device in the array `devices`. A domain without that key
 * gives its total, and a missing domain is skipped. Returns false if a value is not a number of 0 or more. */
static bool add_domains(const json_t *execution, const char *devices, const char *domain, const char *key,
                        double *joules)
{
    const json_t *device;
    FOR_EACH_ITEM (device, execution, devices) {
        const json_t *reading = api.json_object_get(device, domain), *value = api.json_object_get(reading, key);
        const double more = number_at(reading, value && !json_is_null(value) ? key : "total");
        if (reading && !json_is_null(reading) && isnan(more))
            return false;
        *joules = add_measured(*joules, more);
    }
    return true;
}

/* Adds an execution to the sums in `cost`. Returns what is wrong with the execution, or NULL. */
static const char *add_execution(const json_t *execution, struct variant_cost *cost)
{
    double components_j = NAN, whole_j = NAN, low_j = NAN, high_j = NAN;
    if (isnan(number_at(execution, "time")))
        return "an execution's time is missing, or is not a number of 0 or more";
    if (!is_list_of_objects(execution, "cpu") || !is_list_of_objects(execution, "gpu") ||
        !is_list_of_objects(execution, "node"))
        return "an execution's cpu, gpu or node is not a list of devices, in square brackets";
    if (!add_domains(execution, "cpu", "package", "total", &components_j) ||
        !add_domains(execution, "cpu", "dram", "total", &components_j) ||
        !add_domains(execution, "gpu", "board", "total", &components_j) ||
        !add_domains(execution, "node", "whole", "total", &whole_j))
        return "a domain's total is missing, or is not a number of 0 or more";
    if (!add_domains(execution, "node", "whole", "low", &low_j) ||
        !add_domains(execution, "node", "whole", "high", &high_j))
        return "an interval's low or high is not a number of 0 or more";
    cost->has_whole &= !isnan(whole_j);
    cost->joules += isnan(whole_j) ? components_j : whole_j;
    cost->low_j += isnan(whole_j) ? components_j : low_j;
    cost->high_j += isnan(whole_j) ? components_j : high_j;
    cost->components_j += components_j;
    cost->seconds += number_at(execution, "time");
    return NULL;
}

/* Fills in `cost` with the means of a section's executions. Returns what is wrong with the section, or NULL. */
static const char *read_section(const json_t *group, const json_t *section, struct variant_cost *cost)
{
    const char *task = text_at(group, "label"), *variant = text_at(section, "label"),
               *device = text_at(section, "extra");
    const json_t *execution;
    double count = 0;
    if (!task)
        return "a group has no label in quotes";
    if (!is_absent_or(section, "label", JSON_STRING) || (!variant && !is_absent_or(section, "extra", JSON_STRING)))
        return "a section's label or extra is not a text in quotes";
    if (!is_absent_or(section, "executions", JSON_ARRAY))
        return "a section's executions are not a list, in square brackets";
    cost->task = strdup(task);
    if (!variant)
        variant = device ? device : "host";
    cost->variant = strdup(variant);
    cost->has_whole = true;
    FOR_EACH_ITEM (execution, section, "executions") {
        const char *flaw = add_execution(execution, cost);
        if (flaw)
            return flaw;
        count++;
    }
    cost->joules /= count;
    cost->low_j /= count;
    cost->high_j /= count;
    cost->components_j /= count;
    cost->seconds /= count;
    return cost->task && cost->variant ? NULL : "out of memory";
}

/* A variant that has only components would look cheaper than a variant with a whole node's energy. So if a task has any
 * such variant, all its variants are judged by their components. */
static void use_one_basis(struct variant_cost *first, const struct variant_cost *end)
{
    bool any_has_only_components = false;
    for (const struct variant_cost *cost = first; cost < end; cost++)
        any_has_only_components |= !cost->has_whole && !isnan(cost->components_j);
    for (struct variant_cost *cost = first; any_has_only_components && cost < end; cost++)
        if (!isnan(cost->components_j))
            cost->joules = cost->low_j = cost->high_j = cost->components_j;
}

static struct pm_mpi_profile *read_groups(const json_t *root, char *problem, size_t size)
{
    const json_t *group, *section;
    size_t count = 0;
    const json_t *units = api.json_object_get(root, "units");
    if ((text_at(units, "time") && strcasecmp(text_at(units, "time"), "s") != 0) ||
        (text_at(units, "energy") && strcasecmp(text_at(units, "energy"), "J") != 0)) {
        text_copy(problem, size, "its units are not s and J");
        return NULL;
    }
    FOR_EACH_ITEM (group, root, "groups") {
        if (!is_list_of_objects(group, "sections")) {
            text_format(problem, size, "the sections of groups[%zu] are not a list of sections, in square brackets",
                        group_index);
            return NULL;
        }
        count += api.json_array_size(api.json_object_get(group, "sections"));
    }
    struct pm_mpi_profile *profile = count ? calloc(1, sizeof *profile + count * sizeof *profile->variants) : NULL;
    if (!profile) {
        text_copy(problem, size, "it has no groups with sections");
        return NULL;
    }
    FOR_EACH_ITEM (group, root, "groups") {
        const size_t first = profile->count;
        FOR_EACH_ITEM (section, group, "sections") {
            const char *flaw = read_section(group, section, &profile->variants[profile->count++]);
            if (flaw) {
                text_format(problem, size, "%s, in groups[%zu].sections[%zu]", flaw, group_index, section_index);
                profile_free(profile);
                return NULL;
            }
        }
        use_one_basis(profile->variants + first, profile->variants + profile->count);
    }
    return profile;
}

struct pm_mpi_profile *profile_read(const char *path, char *problem, size_t size)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    struct stat status;
    FILE *file = NULL;
    if (!loaded)
        text_copy(problem, size, "libjansson.so.4 was not found");
    else if (stat(path, &status) == 0 && (!S_ISREG(status.st_mode) || status.st_size > LARGEST_FILE))
        text_copy(problem, size, "it is not a regular file of up to 64 MB");
    else if (!(file = fopen(path, "re")))
        text_copy(problem, size, strerror(errno));
    if (!file)
        return NULL;
    /* Windows editors start a file with a byte-order mark. */
    (void)!fscanf(file, "\xEF\xBB\xBF");
    json_error_t error;
    json_t *root = api.json_loadf(file, 0, &error);
    (void)fclose(file);
    if (!root) {
        text_format(problem, size, "it is not JSON: %s, on line %d", error.text, error.line);
        return NULL;
    }
    struct pm_mpi_profile *profile = read_groups(root, problem, size);
    api.json_delete(root);
    return profile;
}

#else

struct pm_mpi_profile *profile_read(const char *path, char *problem, size_t size)
{
    (void)path;
    text_copy(problem, size, "pm_mpi was built without Jansson");
    return NULL;
}

#endif
