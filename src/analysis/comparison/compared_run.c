#include "analysis/comparison/compared_run.h"

#include "analysis/run/run_file.h"
#include "common/base/text.h"

#include <stdlib.h>
#include <string.h>

enum { HASH_SIZE = sizeof "...012345" };

const char *const phase_kind_names[PHASE_KINDS] = {"substep", "region", "function"};

static bool look_for_suspension(const void *rows, size_t count, void *was_suspended)
{
    for (size_t i = 0; i < count; i++)
        *(bool *)was_suspended |= (((const struct event_row *)rows)[i].flags & PM_MPI_FLAG_SUSPENDED) != 0;
    return !*(bool *)was_suspended;
}

static void describe(struct compared_run *run, const char *path, struct result_reader *reader,
                     const struct record *last)
{
    *run = (struct compared_run){.path = strdup(path),
                                 .attributes = *result_reader_attributes(reader),
                                 .time_s = last->time_s,
                                 .energy_j = last->measures.energy_j[COMPONENT_TOTAL],
                                 .idle_power_w = NAN};
    if (result_reader_exit_status(reader) > 0)
        text_format(run->failure, sizeof run->failure, "exited with status %d", result_reader_exit_status(reader));
    text_copy(run->program, sizeof run->program, run->attributes.program);
    counts_load(&run->counts, reader);
    result_reader_scan(reader, &events_table, look_for_suspension, &run->was_suspended);
    const char *scope = run->attributes.scope;
    for (enum component component = COMPONENT_CPU; !strcmp(scope, "parts") && component < COMPONENT_COUNT; component++)
        if (!isnan(last->measures.energy_j[component]))
            text_join(run->basis, sizeof run->basis, "+", "%s", component_name(component));
    if (run->attributes.estimated)
        text_copy(run->basis, sizeof run->basis, "an estimate");
    else if (!run->basis[0])
        text_copy(run->basis, sizeof run->basis, strcmp(scope, "node") ? "mixed scopes" : "whole nodes");
}

/* Joins the text at the offset `member` of each node's row, naming equal neighbours once. A list that is too long ends
 * in a hash of the whole, which tells it from other lists. */
static void list_places(char *list, const struct result *result, size_t member)
{
    uint64_t key = 0;
    bool fits = true;
    for (size_t i = 0; i < result->node_count; i++) {
        const char *name = (const char *)&result->nodes[i] + member;
        if (i > 0 && !strcmp(name, (const char *)&result->nodes[i - 1] + member))
            continue;
        key = text_hash(key, name);
        fits = fits && text_join(list, 60, "+", "%s", name);
    }
    if (!fits)
        text_join(list, FIELD_SIZE, "...", "%06x", (unsigned)(key >> 40));
}

/* Such as "gpu:300W", with the mean cap of each kind of device that has one. */
static void list_power_caps(struct compared_run *run, const struct result *result)
{
    for (enum domain domain = 0; domain < DOMAIN_COUNT; domain++) {
        const double cap_w = mean_power_cap(result->sensors, result->sensor_count, domain);
        if (!isnan(cap_w))
            text_join(run->power_cap, sizeof run->power_cap, "+", "%s:%.0fW", domain_name(domain), cap_w);
    }
}

static struct phase_cost *add_phase(struct compared_run *run, enum phase_kind kind, double time_s,
                                    const struct estimate *estimate)
{
    struct phase_cost *cost = &run->phases[kind][run->phase_counts[kind]++];
    *cost = (struct phase_cost){.time_s = time_s,
                                .energy_j = estimate->energy_j[COMPONENT_TOTAL],
                                .low_j = estimate->low_j[COMPONENT_TOTAL],
                                .high_j = estimate->high_j[COMPONENT_TOTAL],
                                .exclusive_j = estimate->energy_j[COMPONENT_TOTAL],
                                .exclusive_s = time_s,
                                .method = estimate->method};
    return cost;
}

struct phase_title phase_title(const struct phase_cost *phase)
{
    struct phase_title title;
    text_format(title.text, sizeof title.text, phase->substep_name[0] ? "%s (%s)" : "%s", phase->name,
                phase->substep_name);
    return title;
}

static bool list_phases(struct compared_run *run, const struct result *result)
{
    const size_t counts[PHASE_KINDS] = {result->substeps.count, result->regions.count, result->functions.count};
    for (int kind = 0; kind < PHASE_KINDS; kind++)
        if (!(run->phases[kind] = calloc(counts[kind] + 1, sizeof(struct phase_cost))))
            return false;
    for (size_t i = 0; i < counts[PHASE_KIND_SUBSTEP]; i++) {
        const struct substep *substep = &result->substeps.list[i];
        struct phase_cost *cost = add_phase(run, PHASE_KIND_SUBSTEP, substep->time_s, &substep->estimate);
        text_format(cost->name, FIELD_SIZE, "%d", substep->substep);
        text_copy(cost->substep_name, sizeof cost->substep_name, result_substep_name(result, substep->substep));
    }
    for (size_t i = 0; i < counts[PHASE_KIND_REGION]; i++) {
        const struct region *region = &result->regions.list[i];
        struct phase_cost *cost = add_phase(run, PHASE_KIND_REGION, region->row->time_s, &region->inclusive);
        cost->exclusive_j = region->exclusive.energy_j[COMPONENT_TOTAL];
        if (region->row->total_time_s > 0)
            cost->exclusive_s *= region->row->total_exclusive_time_s / region->row->total_time_s;
        text_copy(cost->name, FIELD_SIZE, region_name(region->row).text);
    }
    for (size_t i = 0; i < counts[PHASE_KIND_FUNCTION]; i++) {
        const struct function *function = result->functions.list[i];
        struct phase_cost *cost = add_phase(run, PHASE_KIND_FUNCTION, function->row->use.time_s, &function->estimate);
        text_copy(cost->name, FIELD_SIZE, function->row->name);
    }
    return true;
}

bool compared_run_load(struct compared_run *run, const char *path, char *problem, size_t size)
{
    struct result *result = result_load(path, problem, size);
    if (!result)
        return false;
    describe(run, path, result->reader, &result->last);
    run->idle_power_w = result->idle_power_w;
    run->conditions = result->conditions;
    run->low_j = result_low_joules(result);
    run->high_j = result_high_joules(result);
    list_power_caps(run, result);
    list_places(run->hosts, result, offsetof(struct node_row, host));
    list_places(run->cabinets, result, offsetof(struct node_row, place.cabinet));
    list_places(run->chassis, result, offsetof(struct node_row, place.chassis));
    const bool good = run->path && list_phases(run, result);
    result_free(result);
    if (!good) {
        compared_run_free(run);
        text_copy(problem, size, "out of memory");
    }
    return good;
}

bool compared_run_load_brief(struct compared_run *run, const char *path, char *problem, size_t size)
{
    struct result_reader *reader = run_file_open_hdf5(path, problem, size);
    if (!reader)
        return false;
    const struct record last = run_file_last_record(reader);
    describe(run, path, reader, &last);
    result_reader_close(reader);
    text_copy(problem, size, "out of memory");
    return run->path != NULL;
}

void compared_run_free(struct compared_run *run)
{
    free(run->path);
    counts_free(&run->counts);
    for (int kind = 0; kind < PHASE_KINDS; kind++)
        free(run->phases[kind]);
}

static const char *arguments_of(const struct compared_run *run)
{
    const char *line = run->attributes.command_line;
    const size_t length = strlen(run->program);
    /* The program's folder may have spaces, and an interpreter's options are not the program's. */
    for (const char *name = line; length > 0 && (name = strstr(name, run->program)); name++)
        if ((name == line || strchr("/ ", name[-1])) && strchr(" ", name[length]))
            return name + length;
    return line + strcspn(line, " ");
}

/* Each word starts with its space. An option stays with the value that follows it, so that the label says what differs.
 */
static size_t common_start(const struct compared_run *runs, size_t count)
{
    const char *first = arguments_of(runs);
    size_t length = strlen(first);
    for (size_t i = 1; i < count; i++) {
        const char *other = arguments_of(&runs[i]);
        size_t same = 0;
        while (same < length && first[same] == other[same])
            same++;
        while (same > 0 && !(strchr(" ", first[same]) && strchr(" ", other[same])))
            same--;
        length = same;
    }
    const char *word = memrchr(first, ' ', length);
    return word && word[1] == '-' && !memchr(word, '=', length - (size_t)(word - first)) ? (size_t)(word - first)
                                                                                         : length;
}

static size_t common_end(const struct compared_run *runs, size_t count, size_t start)
{
    const char *first = arguments_of(runs) + start, *first_end = first + strlen(first);
    size_t length = strlen(first);
    for (size_t i = 1; i < count; i++) {
        const char *other = arguments_of(&runs[i]) + start, *other_end = other + strlen(other);
        size_t same = 0;
        while (same < min_size(length, (size_t)(other_end - other)) &&
               *(first_end - same - 1) == *(other_end - same - 1))
            same++;
        while (same > 0 && *(first_end - same) != ' ')
            same--;
        length = same;
    }
    return length;
}

/* A field that was cut short ends in a hash of the whole text, which tells it from others that start alike. */
static void end_in_hash(char *field, const char *whole)
{
    text_join(field, FIELD_SIZE, "...", "%06x", (unsigned)(text_hash(0, whole) >> 40));
}

void compared_runs_name_arguments(struct compared_run *runs, size_t count)
{
    enum { LONGEST_SHOWN = 60 };
    const size_t start = count > 0 ? common_start(runs, count) : 0,
                 end = count > 0 ? common_end(runs, count, start) : 0;
    for (struct compared_run *run = runs; run < runs + count; run++) {
        const char *text = arguments_of(run) + start;
        const int length = (int)(strlen(text) - end);
        if (length > 0 && !text_format(run->arguments, LONGEST_SHOWN, "%.*s", length - 1, text + 1))
            end_in_hash(run->arguments, text);
    }
}

const char *compared_run_time_flaw(const struct compared_run *run)
{
    if (!run->attributes.complete)
        return "incomplete";
    if (run->failure[0])
        return run->failure;
    return run->was_suspended ? "suspended" : NULL;
}

const char *compared_run_flaw(const struct compared_run *run)
{
    if (compared_run_time_flaw(run))
        return compared_run_time_flaw(run);
    if (!(run->energy_j >= 0))
        return "energy not measured";
    return run->attributes.coverage < WHOLE_COVERAGE ? "only partly covered" : NULL;
}

static bool find_tag(const char *tags, const char *name, char *value)
{
    for (const char *tag = tags; *tag; tag += strcspn(tag, ","), tag += *tag == ',') {
        const char *rest = text_after(tag, name);
        if (rest && *rest == '=') {
            char whole[sizeof((struct run_attributes *)0)->tags];
            text_format(whole, sizeof whole, "%.*s", (int)strcspn(rest + 1, ","), rest + 1);
            if (!text_copy(value, FIELD_SIZE - HASH_SIZE, whole))
                end_in_hash(value, whole);
            return true;
        }
    }
    return false;
}

void compared_run_field(const struct compared_run *run, const char *name, char value[FIELD_SIZE])
{
    const struct run_attributes *attributes = &run->attributes;
    const struct {
        const char *name, *text;
        int32_t number;
    } fields[] = {{"program", run->program, 0},
                  {"nodes", "", attributes->nodes},
                  {"ranks", "", attributes->ranks},
                  {"threads", "", attributes->threads_per_rank},
                  {"power_cap", run->power_cap, 0},
                  {"arguments", run->arguments, 0},
                  {"affinity", attributes->affinity, 0},
                  {"hosts", run->hosts, 0},
                  {"cabinets", run->cabinets, 0},
                  {"chassis", run->chassis, 0},
                  {"user", attributes->job.user, 0},
                  {"account", attributes->job.account, 0},
                  {"partition", attributes->job.partition, 0},
                  {"job_name", attributes->job.name, 0},
                  {"cluster", attributes->job.cluster, 0},
                  {"file", run->path, 0}};
    value[0] = '\0';
    if (find_tag(attributes->tags, name, value))
        return;
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (strcasecmp(name, fields[i].name) == 0 && fields[i].number > 0)
            text_format(value, FIELD_SIZE, "%d", fields[i].number);
        else if (strcasecmp(name, fields[i].name) == 0)
            text_copy(value, FIELD_SIZE,
                      fields[i].text + (size_t)max_i64(0, (int64_t)strlen(fields[i].text) - FIELD_SIZE + 1));
    }
}
