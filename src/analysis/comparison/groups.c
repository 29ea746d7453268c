#include "analysis/comparison/groups.h"

#include "analysis/run/old_log.h"
#include "common/base/text.h"
#include "common/settings/values.h"

#include <ctype.h>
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

uint64_t keys_hash(const struct keys *keys, const struct compared_run *run)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < keys->count; i++) {
        char value[FIELD_SIZE];
        uint64_t name = 1;
        for (const char *letter = keys->names[i]; *letter; letter++)
            name = text_hash(name, (char[]){(char)tolower((unsigned char)*letter), '\0'});
        value_of(run, keys->names[i], value);
        sum += value[0] ? text_hash(name, value) : 0;
    }
    return sum;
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

bool keys_add_for_comparing(struct keys *keys, const struct compared_run *runs, size_t count)
{
    return add_keys(keys, "power_cap,arguments", ",") &&
           (count != 2 || differences(keys, &runs[0], &runs[1]) || add_key(keys, "file"));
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

static void find_work_unit(struct groups *groups, const struct compared_run *runs, size_t count)
{
    bool all_have_it = true;
    for (const struct compared_run *run = runs; run < runs + count; run++) {
        if (groups_exclusion(groups, run))
            continue;
        if (!groups->work_unit && work_is_known(&run->attributes.work))
            groups->work_unit = run->attributes.work.unit;
        all_have_it &= groups->work_unit && !isnan(work_in(&run->attributes.work, groups->work_unit));
    }
    groups->has_unlike_work = groups->work_unit && !all_have_it;
    groups->work_unit = all_have_it ? groups->work_unit : NULL;
}

static bool add_run(struct group *group, const struct compared_run *run, const char *work_unit)
{
    const double work = work_unit ? work_in(&run->attributes.work, work_unit) : NAN;
    const struct compared_run **runs = reallocarray(group->runs, group->count + 1, sizeof(const struct compared_run *));
    if (!runs)
        return false;
    group->runs = runs;
    runs[group->count++] = run;
    group->has_several_commands |= strcmp(run->attributes.command_line, runs[0]->attributes.command_line) != 0;
    const double costs[COST_COUNT] = {[COST_ENERGY] = run->energy_j,
                                      [COST_TIME] = run->time_s,
                                      [COST_POWER] = run->energy_j / run->time_s,
                                      [COST_PRODUCT] = run->energy_j * run->time_s,
                                      [COST_ENERGY_PER_WORK] = run->energy_j / work,
                                      [COST_TIME_PER_WORK] = run->time_s / work};
    for (int cost = 0; cost < COST_COUNT; cost++)
        moments_add(&group->costs[cost], costs[cost]);
    group->low_j += (run->low_j - group->low_j) / (double)group->count;
    group->high_j += (run->high_j - group->high_j) / (double)group->count;
    return true;
}

static int by_name(const void *a, const void *b)
{
    return strverscmp(((const struct phase_cost *)a)->name, ((const struct phase_cost *)b)->name);
}

static void add_to_mean(struct phase_cost *mean, const struct phase_cost *phase, double runs)
{
    mean->time_s += phase->time_s / runs;
    mean->energy_j += phase->energy_j / runs;
    mean->exclusive_j += phase->exclusive_j / runs;
    /* Repeats share a meter's errors, so the intervals are averaged, and do not narrow. */
    mean->low_j += phase->low_j / runs;
    mean->high_j += phase->high_j / runs;
    mean->method = phase->method > mean->method ? phase->method : mean->method;
    moments_add(&mean->energies, phase->energy_j);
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
        const struct phase_cost phase = phases[i];
        if (kept == 0 || by_name(&phases[kept - 1], &phase) != 0) {
            phases[kept] = (struct phase_cost){0};
            memcpy(phases[kept++].name, phase.name, sizeof phase.name);
        }
        if (phase.substep_name[0])
            memcpy(phases[kept - 1].substep_name, phase.substep_name, sizeof phase.substep_name);
        add_to_mean(&phases[kept - 1], &phase, runs);
    }
    for (size_t i = 0; i < kept; i++)
        while (phases[i].energies.count < runs)
            moments_add(&phases[i].energies, 0);
    group->phase_counts[kind] = kept;
    return true;
}

/* Whether the keys whose bits are set tell every two groups apart. Adds the keys that differ to `differing`. */
static bool tell_apart(const struct groups *groups, const struct keys *keys, uint64_t chosen, uint64_t *differing)
{
    bool are_apart = true;
    for (size_t i = 0; i < groups->count; i++) {
        for (size_t j = 0; j < i; j++) {
            const uint64_t between = differences(keys, groups->list[i].runs[0], groups->list[j].runs[0]);
            *differing |= between;
            are_apart &= (between & chosen) != 0;
        }
    }
    return are_apart;
}

/* Labels the groups with the keys that tell them apart: only the tags if those suffice, and the arguments, which are
 * long, only if nothing else does. */
static void label_groups(struct groups *groups, const struct keys *keys)
{
    const uint64_t tags = keys->tag_count < MAX_KEYS ? (UINT64_C(1) << keys->tag_count) - 1 : UINT64_MAX;
    uint64_t differing = 0, all_but_arguments = UINT64_MAX, chosen = UINT64_MAX;
    for (size_t i = keys->tag_count; i < keys->count; i++)
        all_but_arguments &= ~((uint64_t)(strcmp(keys->names[i], "arguments") == 0) << i);
    if (tell_apart(groups, keys, tags, &differing))
        chosen = tags;
    else if (tell_apart(groups, keys, all_but_arguments, &differing))
        chosen = all_but_arguments;
    chosen &= differing;
    if (groups->count == 1)
        chosen = tags ? tags : all_but_arguments;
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
    find_work_unit(groups, runs, count);
    for (const struct compared_run *run = runs; good && run < runs + count; run++) {
        if (groups_exclusion(groups, run))
            continue;
        size_t place = 0;
        while (place < groups->count && differences(keys, run, groups->list[place].runs[0]))
            place++;
        good = add_run(&groups->list[place], run, groups->work_unit);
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
