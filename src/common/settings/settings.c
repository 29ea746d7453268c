#include "common/settings/settings.h"

#include "common/base/message.h"
#include "common/base/text.h"
#include "common/settings/batch.h"
#include "common/settings/site_file.h"
#include "common/settings/values.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PREFIX "PM_MPI_"

struct variable {
    const char *name;
    bool (*parse)(const char *text, void *field); /* NULL if the variable is read elsewhere */
    size_t offset;
    const char *accepted; /* for the warning. NULL for the delays, whose parser says what is wrong */
};

static bool set_switch(const char *text, void *field)
{
    return parse_switch(text, field);
}

/* For a variable that the preload reads itself, before any run begins. */
static bool check_switch(const char *text, void *field)
{
    (void)field;
    return parse_switch(text, &(bool){false});
}

static bool set_path(const char *text, void *field)
{
    return strlen(text) < PATH_MAX && text_copy(field, PATH_MAX, text);
}

/* The folder is made absolute, since the program may change folder. "off" means none. */
static bool set_archive(const char *text, void *field)
{
    char folder[PATH_MAX] = "";
    bool is_on;
    if (parse_switch(text, &is_on))
        return !is_on;
    return (text[0] == '/' || getcwd(folder, sizeof folder)) && text_join(folder, sizeof folder, "/", "%s", text) &&
           set_path(folder, field);
}

static bool set_tags(const char *text, void *field)
{
    return tags_parse(text, field);
}

static bool set_interval(const char *text, void *field)
{
    int64_t interval;
    if (!parse_duration(text, &interval) || interval < MILLISECOND)
        return false;
    *(int64_t *)field = interval;
    return true;
}

static bool set_model(const char *text, void *field)
{
    struct source_options *options = field;
    return parse_power_range(text, &options->model_idle_w, &options->model_peak_w);
}

static bool set_sources(const char *text, void *field)
{
    struct source_options *options = field;
    char copy[256], *rest = copy;
    if (!text_copy(copy, sizeof copy, text))
        return false;
    unsigned named = 0;
    bool automatic = false;
    for (const char *name; (name = next_item(&rest, ",;:+ \t"));) {
        if (strcasecmp(name, "auto") == 0)
            automatic = true;
        else if (source_bit(name))
            named |= source_bit(name);
        else
            return false;
    }
    if (!named && !automatic)
        return false;
    options->named = named;
    options->automatic = automatic;
    return true;
}

static bool set_samples(const char *text, void *field)
{
    int64_t samples;
    if (!parse_count(text, &samples) || samples < 2 || samples > 10000000)
        return false;
    *(int64_t *)field = samples;
    return true;
}

static bool set_nodes(const char *text, void *field)
{
    struct timeline_options *timeline = field;
    return strlen(text) < sizeof timeline->nodes && text_copy(timeline->nodes, sizeof timeline->nodes, text);
}

static bool set_window(const char *text, void *field)
{
    struct timeline_options *timeline = field;
    if (!parse_time_range(text, &timeline->from, &timeline->until))
        return false;
    timeline->has_window = true;
    return true;
}

/* Takes "off", a power or a duration. The unit is required, because a bare number could be either. */
static bool set_idle(const char *text, void *field)
{
    struct idle_options idle = {0};
    bool on, is_valid;
    if (parse_switch(text, &on))
        is_valid = !on;
    else if (strpbrk(text, "wW"))
        is_valid = parse_power(text, &idle.watts) && idle.watts != 0;
    else
        is_valid = parse_duration(text, &idle.duration) && idle.duration >= SECOND / 2 && idle.duration <= 600 * SECOND;
    if (!is_valid)
        return false;
    *(struct idle_options *)field = idle;
    return true;
}

static bool set_counters(const char *text, void *field)
{
    return counter_list_add(field, text);
}

static bool set_delays(const char *text, void *field)
{
    return !delays_parse(text, field);
}

static bool set_work(const char *text, void *field)
{
    return work_parse(text, field);
}

#define COUNTERS_ACCEPTED "up to 32 event names of under 128 bytes, such as PAPI_TOT_INS,PM_ENERGY:NODE"
#define FIELD(member) offsetof(struct settings, member)

static const struct variable variables[] = {
    {"OUTPUT", set_path, FIELD(output), "a path of under 4096 bytes"},
    {"ARCHIVE", set_archive, FIELD(archive), "off, or a folder's path of under 4096 bytes"},
    {"EXCLUDE", NULL, 0, NULL},
    {"SOURCES", set_sources, FIELD(sources), "auto, or a list of " SOURCE_NAMES},
    {"SYSFS_ROOT", NULL, 0, NULL},
    {"SYNC", set_switch, FIELD(sync), "0 or 1"},
    {"ALL_RANKS", set_switch, FIELD(all_ranks), "0 or 1"},
    {"PER_NODE", set_switch, FIELD(per_node), "0 or 1"},
    {"INTERVAL", set_interval, FIELD(sources.interval), "a duration of 1ms or more, such as 20ms, 0.5s or 2m"},
    {"TIMELINE_SAMPLES", set_samples, FIELD(timeline.samples),
     "a whole number from 2 to 10000000, such as 20000 or 20k"},
    {"TIMELINE_NODES", set_nodes, FIELD(timeline), "under 1024 bytes of host names or node numbers"},
    {"TIMELINE_WINDOW", set_window, FIELD(timeline), "a stretch of the run, such as 10s-20s"},
    {"IDLE", set_idle, FIELD(idle),
     "off, a time from 0.5s to 10m to measure for, or a node's idle power, such as 150W"},
    {"MODEL", set_model, FIELD(sources), "a node's idle and peak power up to 50kW, such as 90W,400W"},
    {"DELAY", set_delays, FIELD(delays), NULL},
    {"COUNTERS", set_counters, FIELD(counters), COUNTERS_ACCEPTED},
    {"FUNCTIONS", set_switch, FIELD(functions), "0 or 1"},
    {"ANNOTATIONS", check_switch, 0, "0 or 1"},
    {"TAGS", set_tags, FIELD(tags),
     "under 1024 bytes of name=value pairs with no comma in a value, such as compiler=gnu,case=40"},
    {"WORK", set_work, FIELD(work), WORK_ACCEPTED},
    {"DISABLE", set_switch, FIELD(disable), "0 or 1"},
    {"QUIET", set_switch, FIELD(quiet), "0 or 1"},
};

static const struct variable *find_variable(const char *assignment, size_t name_length)
{
    if (strncmp(assignment, PREFIX, strlen(PREFIX)) != 0)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        size_t length = strlen(variables[i].name);
        if (name_length == strlen(PREFIX) + length && !strncmp(assignment + strlen(PREFIX), variables[i].name, length))
            return &variables[i];
    }
    return NULL;
}

bool settings_apply(struct settings *settings, const char *assignment, char *problem, size_t size)
{
    size_t name_length = strcspn(assignment, "=");
    const struct variable *variable = find_variable(assignment, name_length);
    if (!variable) {
        text_format(problem, size, "%.*s is not a setting, and is ignored. The settings are",
                    (int)min_size(name_length, 80), assignment);
        for (size_t i = 0; i < COUNT_OF(variables); i++)
            text_join(problem, size, i ? ", " : " ", PREFIX "%s", variables[i].name);
        return false;
    }
    if (!variable->parse || !assignment[name_length] || text_is_blank(assignment + name_length + 1))
        return true;
    char *copy = strdup(assignment + name_length + 1);
    const char *value = copy ? text_trim(copy) : "";
    bool good = variable->parse(value, (char *)settings + variable->offset);
    if (!good)
        text_format(problem, size, PREFIX "%s=%.80s%s is ignored: %s%s.", variable->name, value,
                    strlen(value) > 80 ? "..." : "", variable->accepted ? "it takes " : "",
                    variable->accepted ? variable->accepted : delays_parse(value, &(struct delays){0}));
    free(copy);
    return good;
}

bool settings_disabled(void)
{
    const char *value = site_file_getenv(PREFIX "DISABLE");
    bool disabled = false;
    return value && parse_switch(value, &disabled) && disabled;
}

/* Applies a variable of pat_mpi_lib or papi_mpi_lib. */
static void load_family_variable(struct counter_list *counters, const char *name,
                                 bool (*apply)(struct counter_list *, const char *), const char *accepted)
{
    const char *value = getenv(name);
    if (!text_is_blank(value) && !apply(counters, value))
        message("%s=%.80s is ignored: it takes %s.", name, value, accepted);
}

static void load_site_file(struct settings *settings, bool warns)
{
    const struct site_file *site = site_file();
    if (site->problem && warns)
        message("%s is ignored: %s.", site->path, site->problem);
    for (size_t i = 0; i < site->count; i++) {
        char name[64], problem[1024];
        const char *assignment = site->assignments[i];
        text_format(name, sizeof name, "%.*s", (int)strcspn(assignment, "="), assignment);
        if (!strchr(assignment, '=') && warns)
            message("in %s, the line that starts with \"%.20s\" is ignored: it is not NAME=value.", site->path,
                    name + strlen(PREFIX));
        else if (!getenv(name) && !settings_apply(settings, assignment, problem, sizeof problem) && warns)
            message("in %s, %s", site->path, problem);
    }
    settings->has_sites_output = settings->output[0] != '\0';
}

static void load(struct settings *settings, enum api_family family, bool warns)
{
    memset(settings, 0, sizeof *settings);
    settings->sources = (struct source_options){.automatic = true, .interval = 100 * MILLISECOND};
    settings->timeline.until = INT64_MAX;
    settings->disable = settings_disabled();
    if (settings->disable)
        return;
    if (family != API_PM)
        load_family_variable(&settings->counters, family == API_PAT ? "PAT_RT_PERFCTR" : "PAPI_RT_PERFCTR",
                             counter_list_add, COUNTERS_ACCEPTED);
    if (family == API_PAT)
        load_family_variable(&settings->counters, "MY_RT_CTRCAT", counter_list_keep_categories,
                             "a list of PAT_CTRS_ followed by CPU, NETWORK, ACCEL, ACCMG, NB, RAPL, PM or UNCORE");
    load_site_file(settings, warns);
    char problem[1024];
    for (char **entry = environ; entry && *entry; entry++)
        if (text_after(*entry, PREFIX) && !settings_apply(settings, *entry, problem, sizeof problem) && warns)
            message("%s", problem);
    if (warns)
        batch_warn_of_placeholders(settings->output);
    settings->sources.frequent_gauges = settings->per_node;
}

void settings_load(struct settings *settings, enum api_family family)
{
    load(settings, family, true);
}

void settings_load_quietly(struct settings *settings)
{
    load(settings, API_PM, false);
}

uint64_t settings_fingerprint(void)
{
    uint64_t sum = 1;
    for (char **entry = environ; entry && *entry; entry++)
        if (text_after(*entry, PREFIX))
            sum += text_hash(1, *entry);
    return sum;
}

const char *settings_sysfs_root(void)
{
    static char root[PATH_MAX];
    const char *value = site_file_getenv(PREFIX "SYSFS_ROOT");
    text_copy(root, sizeof root, text_is_blank(value) ? "/sys" : value);
    return text_trim(root);
}
