#include "analysis/comparison/groups.h"

#include "analysis/run/old_log.h"
#include "common/base/text.h"
#include "common/settings/values.h"

#include <stdlib.h>
#include <string.h>

static bool add_key(struct keys *keys, const char *name)
{
    for (size_t i = 0; i < keys->count; i++)
        if (strcasecmp(keys->names[i], name) == 0)
            return true;
    return keys->count < MAX_KEYS && text_copy(keys->names[keys->count++], sizeof keys->names[0], name);
}

static bool add_keys(struct keys *keys, const char *list, const char *separators)
{
    char copy[LABEL_SIZE], *rest = copy;
    bool good = text_copy(copy, sizeof copy, list);
    for (char *name; good && (name = next_item(&rest, separators));) {
        name[strcspn(name, "=")] = '\0';
        good = add_key(keys, name);
    }
    return good;
}

bool keys_by_default(struct keys *keys, const struct compared_run *runs, size_t count)
{
    bool good = true, has_old_log = false;
    keys->count = 0;
    for (size_t i = 0; i < count; i++) {
        good &= add_keys(keys, runs[i].attributes.tags, ",");
        has_old_log |= is_old_log(&runs[i].attributes);
    }
    keys->tag_count = keys->count;
    /* Only the file's name says what an old log measured. */
    return good && add_keys(keys, has_old_log ? "program,nodes,ranks,threads,log" : "program,nodes,ranks,threads", ",");
}

bool keys_parse(struct keys *keys, const char *list)
{
    keys->count = 0;
    const bool good = add_keys(keys, list, ",;+ \t");
    keys->tag_count = keys->count;
    return good;
}

static void value_of(const struct compared_run *run, const char *name, char *value)
{
    compared_run_field(run, !strcmp(name, "log") && is_old_log(&run->attributes) ? "file" : name, value);
}

void keys_label(const struct keys *keys, uint64_t chosen, const struct compared_run *run, char label[LABEL_SIZE])
{
    label[0] = '\0';
    for (size_t i = 0; i < keys->count; i++) {
        char value[FIELD_SIZE];
        value_of(run, keys->names[i], value);
        if (chosen >> i & 1 && value[0])
            text_join(label, LABEL_SIZE, " ", "%s=%s", keys->names[i], value);
    }
}

/* A bit for each key whose values differ. */
static uint64_t differences(const struct keys *keys, const struct compared_run *a, const struct compared_run *b)
{
    uint64_t differing = 0;
    for (size_t i = 0; i < keys->count; i++) {
        char first[FIELD_SIZE], second[FIELD_SIZE];
        value_of(a, keys->names[i], first);
        value_of(b, keys->names[i], second);
        differing |= (uint64_t)(strcmp(first, second) != 0) << i;
    }
    return differing;
}

/* A measured basis starts with so many votes that it beats any estimated basis. */
static const char *usual_basis(const struct compared_run *runs, size_t count)
{
    const char *basis = "";
    size_t best = 0;
    for (const struct compared_run *run = runs; run < runs + count; run++) {
        if (compared_run_flaw(run) || !strcmp(run->basis, basis))
            continue;
        size_t votes = run->attributes.estimated ? 0 : count;
        for (size_t i = 0; i < count; i++)
            votes += !compared_run_flaw(&runs[i]) && !strcmp(runs[i].basis, run->basis);
        basis = votes > best ? run->basis : basis;
        best = votes > best ? votes : best;
    }
    return basis;
}

const char *groups_exclusion(const struct groups *groups, const struct compared_run *run)
{
    if (compared_run_flaw(run))
        return compared_run_flaw(run);
    if (!strcmp(run->basis, groups->basis))
        return NULL;
    return run->attributes.estimated ? "estimated" : "measured with another scope";
}

static bool add_run(struct group *group, const struct compared_run *run)
{
    const struct compared_run **runs = reallocarray(group->runs, group->count + 1, sizeof(const struct compared_run *));
    if (!runs)
        return false;
    group->runs = runs;
    runs[group->count++] = run;
    group->has_several_commands |= strcmp(run->attributes.command_line, runs[0]->attributes.command_line) != 0;
    const double costs[COST_COUNT] = {[COST_ENERGY] = run->energy_j,
                                      [COST_TIME] = run->time_s,
                                      [COST_POWER] = run->energy_j / run->time_s,
                                      [COST_PRODUCT] = run->energy_j * run->time_s};
    for (int cost = 0; cost < COST_COUNT; cost++)
        moments_add(&group->costs[cost], costs[cost]);
    return true;
}

static int by_name(const void *a, const void *b)
{
    return strverscmp(((const struct phase_cost *)a)->name, ((const struct phase_cost *)b)->name);
}

/* The mean is over the runs that have any phases of the kind, since a run that was not sampled says nothing of
 * functions. */
static bool average_phases(struct group *group, enum phase_kind kind)
{
    size_t total = 0, kept = 0;
    double runs = 0;
    for (size_t i = 0; i < group->count; i++) {
        total += group->runs[i]->phase_counts[kind];
        runs += group->runs[i]->phase_counts[kind] > 0;
    }
    struct phase_cost *phases = group->phases[kind] = calloc(total + 1, sizeof *phases);
    if (!phases)
        return false;
    for (size_t i = 0, used = 0; i < group->count; used += group->runs[i++]->phase_counts[kind])
        memcpy(phases + used, group->runs[i]->phases[kind], group->runs[i]->phase_counts[kind] * sizeof *phases);
    qsort(phases, total, sizeof *phases, by_name);
    for (size_t i = 0; i < total; i++) {
        const double time_s = phases[i].time_s / runs, energy_j = phases[i].energy_j / runs;
        if (kept == 0 || by_name(&phases[kept - 1], &phases[i]) != 0) {
            phases[kept] = phases[i];
            phases[kept].time_s = phases[kept].energy_j = 0;
            kept++;
        }
        phases[kept - 1].time_s += time_s;
        phases[kept - 1].energy_j += energy_j;
    }
    group->phase_counts[kind] = kept;
    return true;
}

/* Labels the groups with the keys that tell them apart: only the tags, if those suffice. */
static void label_groups(struct groups *groups, const struct keys *keys)
{
    const uint64_t tags = keys->tag_count < MAX_KEYS ? (UINT64_C(1) << keys->tag_count) - 1 : UINT64_MAX;
    uint64_t differing = 0;
    bool tags_suffice = true;
    for (size_t i = 0; i < groups->count; i++) {
        for (size_t j = 0; j < i; j++) {
            const uint64_t between = differences(keys, groups->list[i].runs[0], groups->list[j].runs[0]);
            differing |= between;
            tags_suffice &= (between & tags) != 0;
        }
    }
    uint64_t chosen = tags_suffice ? differing & tags : differing;
    if (groups->count == 1)
        chosen = tags ? tags : UINT64_MAX;
    for (struct group *group = groups->list; group < groups->list + groups->count; group++) {
        keys_label(keys, chosen, group->runs[0], group->label);
        if (!group->label[0])
            text_copy(group->label, sizeof group->label, "(untagged)");
    }
}

static int by_energy(const void *a, const void *b)
{
    return compare_descending(((const struct group *)b)->costs[COST_ENERGY].mean,
                              ((const struct group *)a)->costs[COST_ENERGY].mean);
}

bool groups_form(struct groups *groups, const struct keys *keys, const struct compared_run *runs, size_t count)
{
    *groups = (struct groups){.list = calloc(count + 1, sizeof *groups->list), .basis = usual_basis(runs, count)};
    bool good = groups->list != NULL;
    for (const struct compared_run *run = runs; good && run < runs + count; run++) {
        if (groups_exclusion(groups, run))
            continue;
        size_t place = 0;
        while (place < groups->count && differences(keys, run, groups->list[place].runs[0]))
            place++;
        good = add_run(&groups->list[place], run);
        groups->count += good && place == groups->count;
    }
    for (size_t i = 0; good && i < groups->count * PHASE_KINDS; i++)
        good = average_phases(&groups->list[i / PHASE_KINDS], (enum phase_kind)(i % PHASE_KINDS));
    if (good) {
        label_groups(groups, keys);
        qsort(groups->list, groups->count, sizeof *groups->list, by_energy);
    }
    return good;
}

void groups_free(struct groups *groups)
{
    for (size_t i = 0; i < groups->count; i++) {
        free(groups->list[i].runs);
        for (int kind = 0; kind < PHASE_KINDS; kind++)
            free(groups->list[i].phases[kind]);
    }
    free(groups->list);
}

const struct group *groups_best(const struct groups *groups, enum cost cost)
{
    const struct group *best = groups->count ? groups->list : NULL;
    for (size_t i = 1; i < groups->count; i++)
        best = groups->list[i].costs[cost].mean < best->costs[cost].mean ? &groups->list[i] : best;
    return best;
}

const struct phase_cost *group_phase(const struct group *group, enum phase_kind kind, const char *name)
{
    struct phase_cost wanted;
    text_copy(wanted.name, sizeof wanted.name, name);
    return bsearch(&wanted, group->phases[kind], group->phase_counts[kind], sizeof wanted, by_name);
}
