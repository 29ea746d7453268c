#include "config.h"

#include "common/papi/events.h"

#include "common/base/text.h"

#ifdef HAVE_PAPI

#include "common/base/loader.h"

#include <ctype.h>
#include <papi.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

// clang-format off
#define CALLS(CALL) \
    CALL(PAPI_is_initialized) CALL(PAPI_library_init) CALL(PAPI_thread_init) \
    CALL(PAPI_disable_component) CALL(PAPI_strerror) CALL(PAPI_get_component_index) \
    CALL(PAPI_get_component_info) CALL(PAPI_enum_cmp_event) CALL(PAPI_event_name_to_code) \
    CALL(PAPI_event_code_to_name) CALL(PAPI_get_event_info) CALL(PAPI_get_event_component) \
    CALL(PAPI_create_eventset) CALL(PAPI_add_event) CALL(PAPI_start) \
    CALL(PAPI_read) CALL(PAPI_stop) CALL(PAPI_cleanup_eventset) \
    CALL(PAPI_destroy_eventset) CALL(PAPI_register_thread) CALL(PAPI_num_components)
// clang-format on

#define SYMBOL(function) LOADER_SYMBOL(struct papi_api, function, true),

static struct papi_api {
    CALLS(LOADER_POINTER)
} api;

static const struct loader_symbol symbols[] = {CALLS(SYMBOL)};

/* The status of a component that starts at its first use. PAPI 6 has none. */
#ifndef PAPI_EDELAY_INIT
#define PAPI_EDELAY_INIT (-26)
#endif

/* A component that ignores what it is asked to enumerate could go on for ever. */
enum { MOST_MASKS = 256 };

/* An event set holds the events of one component. */
struct event_set {
    int component, handle, count;
    bool running;
    int indexes[MAX_PAPI_EVENTS]; /* of the set's events among the group's values */
};

struct papi_events {
    struct event_set sets[8];
    size_t set_count;
    int types[MAX_PAPI_EVENTS];
    int count;
};

static char load_problem[256];

static unsigned long thread_id(void)
{
    return (unsigned long)pthread_self();
}

static bool is_listed(const char *name, const char *barred_list)
{
    char barred[PAPI_MAX_STR_LEN + 2];
    text_format(barred, sizeof barred, "|%s|", name);
    return strstr(barred_list, barred) != NULL;
}

static void load(const char *components)
{
    char name[32];
    text_format(name, sizeof name, "libpapi.so.%d.%d", PAPI_VERSION_MAJOR(PAPI_VERSION),
                PAPI_VERSION_MINOR(PAPI_VERSION));
    const char *const names[] = {name, "libpapi.so", NULL};
    const bool is_applications = loader_loaded(names) != NULL;
    void *library = loader_load(names, (const char *const[]){PAPI_FOLDER, NULL});
    if (!library || loader_bind(library, symbols, COUNT_OF(symbols), &api)) {
        text_format(load_problem, sizeof load_problem, "%s was not found. Load the papi module", name);
        return;
    }
    for (int i = 0; components && !is_applications && i < api.PAPI_num_components(); i++)
        if (!is_listed(api.PAPI_get_component_info(i)->name, components))
            api.PAPI_disable_component(i);
    const int state = api.PAPI_is_initialized();
    if (state == PAPI_NOT_INITED && api.PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT)
        text_format(load_problem, sizeof load_problem, "PAPI did not start, or is not %s, which pm_mpi was built for",
                    name);
    else if (!(state & PAPI_THREAD_LEVEL_INITED))
        api.PAPI_thread_init(thread_id);
}

struct papi_events *papi_events_open(const char *components, char *problem, size_t size)
{
    static bool is_loaded;
    if (!is_loaded)
        load(components);
    is_loaded = true;
    if (!load_problem[0])
        api.PAPI_register_thread();
    struct papi_events *events = load_problem[0] ? NULL : calloc(1, sizeof *events);
    if (!events)
        text_copy(problem, size, load_problem[0] ? load_problem : "out of memory");
    return events;
}

void papi_events_close(struct papi_events *events)
{
    for (size_t i = 0; events && i < events->set_count; i++) {
        long long values[MAX_PAPI_EVENTS];
        if (events->sets[i].running)
            api.PAPI_stop(events->sets[i].handle, values);
        api.PAPI_cleanup_eventset(events->sets[i].handle);
        api.PAPI_destroy_eventset(&events->sets[i].handle);
    }
    free(events);
}

static void report_name(int code, void (*found)(const char *name, void *context), void *context)
{
    char name[PAPI_HUGE_STR_LEN];
    if (api.PAPI_event_code_to_name(code, name) == PAPI_OK)
        found(name, context);
}

void papi_events_list(const char *component, void (*found)(const char *name, void *context), void *context)
{
    int index = api.PAPI_get_component_index(component), code = PAPI_NATIVE_MASK;
    for (int modifier = PAPI_ENUM_FIRST; index >= 0 && api.PAPI_enum_cmp_event(&code, modifier, index) == PAPI_OK;
         modifier = PAPI_ENUM_EVENTS) {
        report_name(code, found, context);
        int masked = code;
        for (int i = 0; i < MOST_MASKS && api.PAPI_enum_cmp_event(&masked, PAPI_NTV_ENUM_UMASKS, index) == PAPI_OK; i++)
            report_name(masked, found, context);
    }
}

static const char *reason_for(int status)
{
    return api.PAPI_strerror(status) ? api.PAPI_strerror(status) : "unknown error";
}

/* The component that a name asks for, even if PAPI knows no such event. */
static int component_named_in(const char *name)
{
    char component[PAPI_MAX_STR_LEN] = "perf_event";
    const char *end = strstr(name, ":::");
    if (end)
        text_format(component, sizeof component, "%.*s", (int)(end - name), name);
    return api.PAPI_get_component_index(component);
}

const char *papi_event_component(const char *name, const char **reason)
{
    static char why_off[PAPI_HUGE_STR_LEN];
    int code;
    const int status = api.PAPI_event_name_to_code(name, &code);
    const PAPI_component_info_t *component =
        api.PAPI_get_component_info(status == PAPI_OK ? api.PAPI_get_event_component(code) : component_named_in(name));
    /* PAPI's status does not say why a component is off, as perf_event is on a processor that is newer than PAPI. */
    if (component && component->disabled && component->disabled != PAPI_EDELAY_INIT) {
        text_format(why_off, sizeof why_off, "PAPI's %s is off: %s", component->name, component->disabled_reason);
        *reason = why_off;
        return NULL;
    }
    if (status != PAPI_OK || !component) {
        *reason = reason_for(status);
        return NULL;
    }
    return component->name;
}

bool papi_component_is_per_process(const char *component)
{
    return is_listed(component, "|perf_event|sde|cuda|rocm|rocp_sdk|appio|io|intel_gpu|");
}

/* Whether a word of the name starts with `start`, as "temp1" does and "ATTEMPT" does not. */
static bool has_word(const char *name, const char *start)
{
    for (const char *at = name; (at = strcasestr(at, start)); at++)
        if (at == name || !isalpha((unsigned char)at[-1]))
            return true;
    return false;
}

/* PAPI has a field that tells levels from counts, but few components fill it in. */
bool papi_event_is_level(const char *component, const char *name)
{
    if (strcasestr(name, "energy"))
        return false;
    if (strcmp(component, "sde") == 0)
        return has_word(name, "power") || has_word(name, "temp");
    return is_listed(component, "|coretemp|lmsensors|nvml|rocm_smi|amd_smi|rapl|powercap|powercap_ppc|sensors_ppc|"
                                "libmsr|cray_pm|cray_rapl|micpower|host_micpower|");
}

/* Finds or creates the event set of a component. Returns PAPI's status. */
static int set_for(struct papi_events *events, int component, struct event_set **set)
{
    for (*set = events->sets; *set < events->sets + events->set_count; ++*set)
        if ((*set)->component == component)
            return PAPI_OK;
    if (events->set_count == COUNT_OF(events->sets))
        return PAPI_ECOUNT;
    **set = (struct event_set){.component = component, .handle = PAPI_NULL};
    int status = api.PAPI_create_eventset(&(*set)->handle);
    events->set_count += status == PAPI_OK;
    return status;
}

int papi_events_add(struct papi_events *events, const char *name, const char **reason)
{
    struct event_set *set = NULL;
    int code, status = events->count < MAX_PAPI_EVENTS ? api.PAPI_event_name_to_code(name, &code) : PAPI_ECOUNT;
    if (status == PAPI_OK)
        status = set_for(events, api.PAPI_get_event_component(code), &set);
    if (status == PAPI_OK)
        status = api.PAPI_add_event(set->handle, code);
    if (status != PAPI_OK) {
        *reason = reason_for(status);
        return -1;
    }
    PAPI_event_info_t info;
    events->types[events->count] =
        api.PAPI_get_event_info(code, &info) == PAPI_OK ? info.data_type : PAPI_DATATYPE_INT64;
    set->indexes[set->count++] = events->count;
    return events->count++;
}

void papi_events_start(struct papi_events *events)
{
    for (struct event_set *set = events->sets; set < events->sets + events->set_count; set++)
        set->running = set->count > 0 && api.PAPI_start(set->handle) == PAPI_OK;
}

static double to_double(long long raw, int type)
{
    double value;
    memcpy(&value, &raw, sizeof value);
    if (type == PAPI_DATATYPE_FP64)
        return value;
    return type == PAPI_DATATYPE_UINT64 ? (double)(unsigned long long)raw : (double)raw;
}

void papi_events_read(struct papi_events *events, double *values)
{
    for (const struct event_set *set = events->sets; set < events->sets + events->set_count; set++) {
        long long raw[MAX_PAPI_EVENTS];
        bool good = set->running && api.PAPI_read(set->handle, raw) == PAPI_OK;
        for (int i = 0; i < set->count; i++)
            values[set->indexes[i]] = good ? to_double(raw[i], events->types[set->indexes[i]]) : NAN;
    }
}

#else

/* No group is ever opened, so the other calls have nothing to do. */
struct papi_events *papi_events_open(const char *components, char *problem, size_t size)
{
    (void)components;
    text_copy(problem, size, "pm_mpi was built without PAPI. Configure it --with-papi");
    return NULL;
}

// clang-format off
#pragma GCC diagnostic ignored "-Wunused-parameter"
void papi_events_close(struct papi_events *events) {}

void papi_events_list(const char *component, void (*found)(const char *name, void *context), void *context) {}
const char *papi_event_component(const char *name, const char **reason) { return NULL; }
bool papi_component_is_per_process(const char *component) { return false; }
int papi_events_add(struct papi_events *events, const char *name, const char **reason) { return -1; }
bool papi_event_is_level(const char *component, const char *name) { return false; }
void papi_events_start(struct papi_events *events) {}
void papi_events_read(struct papi_events *events, double *values) {}
// clang-format on

#endif
