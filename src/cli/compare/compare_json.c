/* A comparison of runs as JSON. */
#include "cli/compare/compare.h"
#include "cli/shared/printable.h"

static const char *const phase_keys[PHASE_KINDS] = {"phases", "regions", "functions"};

/* Whether the group differs from the best by more than noise; null for the best itself, or if the noise is unknown. */
static json_t *verdict_json(const struct group *group, const struct group *best, enum cost cost)
{
    const enum verdict verdict = change_of_group(group, best, cost).verdict;
    return verdict == VERDICT_UNKNOWN || group == best ? json_null() : json_boolean(verdict == VERDICT_REAL);
}

static json_t *change_json(struct change change)
{
    if (isnan(change.share))
        return json_null();
    return json_pack("{sosososo}", "share", json_measured(change.share), "low", json_measured(change.low), "high",
                     json_measured(change.high), "p", json_measured(change.chance));
}

static json_t *phases_json(const struct group *group, const struct group *best, enum phase_kind kind)
{
    json_t *list = json_array();
    const struct phase_cost **phases = phases_in_order(group, kind);
    for (size_t i = 0; i < group->phase_counts[kind]; i++) {
        const struct phase_cost *phase = phases[i], *base = group == best ? NULL : group_phase(best, kind, phase->name);
        json_array_append_new(list, json_pack("{sososo sososs so ss*}", "name", json_text(phase->name), "time_s",
                                              json_measured(phase->time_s), "energy_j", json_measured(phase->energy_j),
                                              "energy_low_j", json_measured(phase->low_j), "energy_high_j",
                                              json_measured(phase->high_j), "method", method_name(phase->method),
                                              "energy_change", change_json(change_of_phase(phase, base)),
                                              "substep_name", kind == PHASE_KIND_SUBSTEP ? phase->substep_name : NULL));
    }
    free(phases);
    return list;
}

static void set_changes(json_t *object, const struct group *group, const struct group *best)
{
    json_t *most_changed = json_object();
    double joules;
    for (enum phase_kind kind = 0; kind < PHASE_KINDS; kind++)
        json_object_set_new(most_changed, phase_keys[kind], json_text(most_changed_phase(group, best, kind, &joules)));
    json_object_set_new(object, "most_changed", most_changed);
    json_object_set_new(object, "energy_change",
                        group == best ? json_null() : change_json(change_of_group(group, best, COST_ENERGY)));
    json_object_set_new(object, "time_change",
                        group == best ? json_null() : change_json(change_of_group(group, best, COST_TIME)));
}

static json_t *group_json(const struct groups *groups, const struct group *group)
{
    static const char *const keys[COST_COUNT][2] = {{"energy_j", "energy_sd_j"},
                                                    {"time_s", "time_sd_s"},
                                                    {"power_w", "power_sd_w"},
                                                    {"energy_delay_js", "energy_delay_sd_js"},
                                                    {"energy_per_work_j", "energy_per_work_sd_j"},
                                                    {"time_per_work_s", "time_per_work_sd_s"}};
    json_t *files = json_array(), *object = json_pack("{soso}", "label", json_text(group->label), "files", files);
    for (size_t i = 0; i < group->count; i++)
        json_array_append_new(files, json_text(group->runs[i]->path));
    for (int cost = 0; cost < COST_COUNT; cost++) {
        json_object_set_new(object, keys[cost][0], json_measured(moments_mean(&group->costs[cost])));
        json_object_set_new(object, keys[cost][1], json_measured(moments_deviation(&group->costs[cost])));
    }
    json_object_set_new(object, "energy_beyond_noise", verdict_json(group, groups->list, COST_ENERGY));
    json_object_set_new(object, "time_beyond_noise", verdict_json(group, groups_best(groups, COST_TIME), COST_TIME));
    set_changes(object, group, groups->list);
    const struct group *least = groups_best(groups, COST_ENERGY_PER_WORK);
    json_object_set_new(object, "energy_per_work_change",
                        group == least ? json_null()
                                       : change_json(change_of_group(group, least, COST_ENERGY_PER_WORK)));
    for (int kind = 0; kind < PHASE_KINDS; kind++)
        json_object_set_new(object, phase_keys[kind], phases_json(group, groups->list, (enum phase_kind)kind));
    return object;
}

static json_t *point_json(const struct scaling_law *law, const struct scaling_point *point)
{
    const double speedup = law->base.time_s / point->time_s;
    return json_pack("{sIsososososo}", "size", (json_int_t)point->size, "time_s", json_measured(point->time_s),
                     "energy_j", json_measured(point->energy_j), "time_speedup", json_measured(speedup), "efficiency",
                     json_measured(scaling_efficiency(law, point)), "energy_speedup",
                     json_measured(law->base.energy_j / point->energy_j));
}

/* The scaling law of one phase, or of the whole runs if `name` is NULL. */
static json_t *law_json(const struct comparison *comparison, enum phase_kind kind, const char *name)
{
    const struct scaling_law law = series_fit(comparison->series, kind, name);
    json_t *points = json_array(), *predictions = json_array();
    for (size_t i = 0; i < comparison->series->count; i++)
        json_array_append_new(points, point_json(&law, &comparison->series->points[i]));
    for (size_t i = 0; i < comparison->size_count; i++) {
        const struct scaling_point point = scaling_predict(&law, comparison->sizes[i]);
        json_array_append_new(predictions, point_json(&law, &point));
    }
    return json_pack("{ss*sososososo}", "name", name ? printable(name).text : NULL, "serial_share",
                     json_measured(law.serial_share), "dynamic_share", json_measured(law.dynamic_share), "worst_error",
                     json_measured(law.worst_error), "points", points, "predictions", predictions);
}

static json_t *scaling_json(const struct comparison *comparison)
{
    const struct group *base = comparison->series->groups[0];
    json_t *object = law_json(comparison, PHASE_KIND_SUBSTEP, NULL);
    json_object_set_new(object, "kind", json_string(comparison->series->is_weak ? "weak" : "strong"));
    json_object_set_new(object, "unit", json_string(comparison->series->unit));
    json_object_set_new(object, "measured_dynamic_share", json_measured(measured_dynamic_share(base)));
    for (int kind = 0; kind < PHASE_KINDS; kind++) {
        json_t *list = json_array();
        for (size_t i = 0; i < base->phase_counts[kind]; i++)
            json_array_append_new(list, law_json(comparison, (enum phase_kind)kind, base->phases[kind][i].name));
        json_object_set_new(object, phase_keys[kind], list);
    }
    return object;
}

static json_t *best_json(const struct groups *groups, enum cost cost)
{
    return groups->count ? json_text(groups_best(groups, cost)->label) : json_null();
}

json_t *compare_json(const void *data)
{
    const struct comparison *comparison = data;
    const struct groups *groups = &comparison->groups;
    json_t *list = json_array(), *set_aside = json_array();
    for (size_t i = 0; i < groups->count; i++)
        json_array_append_new(list, group_json(groups, &groups->list[i]));
    for (const struct compared_run *run = comparison->runs; run < comparison->runs + comparison->run_count; run++)
        if (groups_exclusion(groups, run))
            json_array_append_new(set_aside,
                                  json_pack("{sosssoso}", "file", json_text(run->path), "reason",
                                            groups_exclusion(groups, run), "energy_j", json_measured(run->energy_j),
                                            "time_s", json_measured(run->time_s)));
    return json_pack(
        "{so s{sosososo*} so so sb so so}", "groups", list, "best", "energy", best_json(groups, COST_ENERGY), "time",
        best_json(groups, COST_TIME), "energy_delay", best_json(groups, COST_PRODUCT), "energy_per_work",
        groups->work_unit ? best_json(groups, COST_ENERGY_PER_WORK) : NULL, "work_unit", json_text(groups->work_unit),
        "basis", json_text(groups->basis), "estimated", groups->count && groups->list->runs[0]->attributes.estimated,
        "set_aside", set_aside, "scaling", comparison->series ? scaling_json(comparison) : json_null());
}
