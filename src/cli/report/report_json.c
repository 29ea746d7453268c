/* The report on one run as JSON. */
#include "cli/report/report.h"

#include "cli/report/report_allocation.h"
#include "cli/report/report_fit.h"

static void set_static(json_t *object, double joules, double static_j)
{
    json_object_set_new(object, "static_energy_j", json_measured(static_j));
    json_object_set_new(object, "dynamic_energy_j", json_measured(joules - static_j));
}

static void set_estimate(json_t *object, const struct estimate *estimate, double direct_j)
{
    static const char *const keys[COMPONENT_COUNT][2] = {{"energy_low_j", "energy_high_j"},
                                                         {"cpu_energy_low_j", "cpu_energy_high_j"},
                                                         {"memory_energy_low_j", "memory_energy_high_j"},
                                                         {"gpu_energy_low_j", "gpu_energy_high_j"}};
    json_set_energies(object, estimate->energy_j);
    for (int component = 0; component < COMPONENT_COUNT; component++) {
        json_object_set_new(object, keys[component][0], json_measured(estimate->low_j[component]));
        json_object_set_new(object, keys[component][1], json_measured(estimate->high_j[component]));
    }
    json_object_set_new(object, "method", json_text(isnan(direct_j) ? NULL : method_name(estimate->method)));
    json_object_set_new(object, "direct_energy_j", json_measured(direct_j));
}

/* Adds keys to `object`, and returns the same object. */
static json_t *with_estimate(json_t *object, const struct estimate *estimate, double direct_j, double static_j)
{
    set_estimate(object, estimate, direct_j);
    set_static(object, estimate->energy_j[COMPONENT_TOTAL], static_j);
    return object;
}

static json_t *with_substep(json_t *object, const struct result *result, const struct substep *phase)
{
    json_object_update_new(object,
                           json_pack("{sIsIso}", "marks", (json_int_t)phase->marks, "doubtful_marks",
                                     (json_int_t)phase->doubtful_marks, "time_s", json_measured(phase->time_s)));
    return with_estimate(object, &phase->estimate, phase->energy_j[COMPONENT_TOTAL],
                         result->idle_power_w * phase->time_s);
}

static json_t *substeps_json(const struct result *result)
{
    json_t *list = json_array();
    for (const struct substep *phase = result->substeps.list; phase < result->substeps.list + result->substeps.count;
         phase++) {
        json_t *object = with_substep(json_pack("{si}", "substep", phase->substep), result, phase);
        json_object_set_new(object, "name", json_string(result_substep_name(result, phase->substep)));
        json_array_append_new(list, object);
    }
    return list;
}

static json_t *region_meters_json(const struct regions *regions, const struct region *region)
{
    json_t *list = json_array();
    struct source_view views[MAX_SOURCE_VIEWS];
    for (size_t i = 0, count = regions_views(regions, region, views); i < count; i++)
        json_array_append_new(list, json_pack("{sosososo}", "source", json_text(views[i].source), "domain",
                                              json_text(views[i].domain), "energy_j", json_measured(views[i].energy_j),
                                              "exclusive_energy_j", json_measured(views[i].exclusive_energy_j)));
    return list;
}

static json_t *region_json(const struct regions *regions, const struct region *region)
{
    const struct region_row *row = region->row;
    const double direct_j = row->inclusive.energy_j[COMPONENT_TOTAL],
                 correction = region->inclusive.energy_j[COMPONENT_TOTAL] / direct_j;
    json_t *object = json_pack("{sososIsisiso}", "name", json_text(row->name), "variant", json_text(row->variant),
                               "calls", (json_int_t)row->calls, "threads", row->threads, "nodes", row->nodes, "time_s",
                               json_measured(row->time_s));
    with_estimate(object, &region->inclusive, direct_j, row->inclusive.static_j);
    json_object_set_new(object, "least_node_energy_j", json_measured(row->least_node_j * correction));
    json_object_set_new(object, "most_node_energy_j", json_measured(row->most_node_j * correction));
    json_object_set_new(
        object, "exclusive",
        with_estimate(json_pack("{so}", "time_s", json_measured(row->total_exclusive_time_s / row->threads)),
                      &region->exclusive, row->exclusive.energy_j[COMPONENT_TOTAL], row->exclusive.static_j));
    json_object_set_new(object, "meters", region_meters_json(regions, region));
    return object;
}

static void set_regions(json_t *object, const struct regions *regions)
{
    json_t *list = json_array();
    for (size_t i = 0; i < regions->count; i++)
        json_array_append_new(list, region_json(regions, regions->by_energy[i]));
    json_object_set_new(object, "regions", list);
    json_object_set_new(object, "outside_regions",
                        regions->path_count == 0 ? json_null()
                                                 : with_estimate(json_object(), &regions->outside,
                                                                 regions->paths[0].exclusive.energy_j[COMPONENT_TOTAL],
                                                                 regions->outside_static_j));
}

static json_t *waiting_json(const struct result *result)
{
    const struct estimate waiting = regions_waiting(&result->regions);
    const double joules = waiting.energy_j[COMPONENT_TOTAL];
    return isnan(joules) ? json_null()
                         : json_pack("{sosososo}", "energy_j", json_measured(joules), "energy_low_j",
                                     json_measured(waiting.low_j[COMPONENT_TOTAL]), "energy_high_j",
                                     json_measured(waiting.high_j[COMPONENT_TOTAL]), "share",
                                     json_measured(joules / result_regions_joules(result)));
}

static json_t *function_json(const struct result *result, const struct function *function)
{
    const struct function_row *row = function->row;
    const struct estimate *inclusive = &function->inclusive;
    const struct source_line_row *line = function->hottest_line;
    const double inclusive_j = inclusive->energy_j[COMPONENT_TOTAL];
    json_t *object = json_row(&functions_table, row);
    set_estimate(object, &function->estimate, row->use.energy_j[COMPONENT_TOTAL]);
    json_object_update_new(
        object,
        json_pack("{sososososososososo}", "time_share", json_measured(row->use.time_s / result->last.time_s),
                  "energy_share", json_measured(function->estimate.energy_j[COMPONENT_TOTAL] / result_joules(result)),
                  "inclusive_time_s", json_measured(function->inclusive_time_s), "inclusive_energy_j",
                  json_measured(inclusive_j), "inclusive_energy_low_j",
                  json_measured(inclusive->low_j[COMPONENT_TOTAL]), "inclusive_energy_high_j",
                  json_measured(inclusive->high_j[COMPONENT_TOTAL]), "inclusive_method",
                  json_text(isnan(inclusive_j) ? NULL : method_name(inclusive->method)), "file",
                  json_text(line ? line->file : NULL), "line", line ? json_integer(line->line) : json_null()));
    return object;
}

/* The functions that were seen only as callers come last. */
static json_t *functions_json(const struct result *result)
{
    const struct functions *functions = &result->functions;
    json_t *list = json_array();
    for (size_t i = 0; i < functions->count; i++)
        json_array_append_new(list, function_json(result, functions->list[i]));
    for (const struct function *item = functions->of_row; item < functions->of_row + functions->tables.count; item++)
        if (item->row->use.cpu_time_s == 0 && item->inclusive_time_s > 0)
            json_array_append_new(list, function_json(result, item));
    return list;
}

static json_t *callers_json(const struct callers *callers)
{
    json_t *list = json_array();
    for (const struct caller *caller = callers->list; caller < callers->list + callers->count; caller++) {
        const struct estimate *estimate = &caller->estimate;
        const double joules = estimate->energy_j[COMPONENT_TOTAL];
        json_t *lines = json_array();
        for (const struct call_line *at = caller->lines; at < caller->lines + CALLER_LINES && at->line; at++)
            json_array_append_new(lines, json_pack("{sosiso}", "file", json_text(at->line->file), "line",
                                                   at->line->line, "time_s", json_measured(at->time_s)));
        json_array_append_new(list, json_pack("{sosososososososo}", "call", json_text(caller->call), "caller",
                                              json_text(caller->function ? caller->function->name : NULL), "time_s",
                                              json_measured(caller->time_s), "energy_j", json_measured(joules),
                                              "energy_low_j", json_measured(estimate->low_j[COMPONENT_TOTAL]),
                                              "energy_high_j", json_measured(estimate->high_j[COMPONENT_TOTAL]),
                                              "method", json_text(isnan(joules) ? NULL : method_name(estimate->method)),
                                              "lines", lines));
    }
    return list;
}

static json_t *nodes_json(const struct result *result)
{
    json_t *list = json_array();
    for (size_t i = 0; i < result->node_count; i++) {
        json_t *object = json_row(&nodes_table, &result->nodes[i]);
        json_object_set_new(object, "estimated", json_boolean(result->nodes[i].estimated));
        /* A file that lacks these columns reads as 0. */
        if (result->nodes[i].own_gpus < 0 || isnan(result->nodes[i].busy_cpus))
            json_object_set_new(object, "own_gpus", json_null());
        if (result->nodes[i].gpus == 0 && isnan(result->nodes[i].busy_cpus))
            json_object_set_new(object, "gpus", json_null());
        json_array_append_new(list, object);
    }
    return list;
}

static json_t *meters_json(const struct meter_groups *meters)
{
    json_t *list = json_array();
    for (const struct meter_group *group = meters->list; group < meters->list + meters->count; group++) {
        const struct sensor_row *sensor = group->first;
        json_array_append_new(list, json_pack("{sosososo sbsb sisoso}", "source", json_text(sensor->source), "name",
                                              json_text(sensor->name), "domain", json_text(sensor->domain), "method",
                                              json_text(sensor->method), "counted", sensor->counted, "in_part",
                                              sensor->in_part, "nodes", group->nodes, "energy_j",
                                              json_measured(group->energy_j), "mean_reported",
                                              json_measured(group->mean_reported)));
    }
    return list;
}

static json_t *events_json(const struct result *result)
{
    json_t *list = json_array();
    for (size_t i = 0; i < result->event_count; i++) {
        json_t *object = json_row(&events_table, &result->events[i]);
        json_object_set_new(object, "host", json_text(result_host(result, result->events[i].node)));
        json_array_append_new(list, object);
    }
    return list;
}

void json_set_findings(json_t *object, const struct findings *findings)
{
    json_t *list = json_array();
    for (const struct finding *finding = findings->list; finding < findings->list + findings->count; finding++)
        json_array_append_new(list, json_pack("{sssoss so*so*}", "topic", finding->topic, "text",
                                              json_text(finding->text), "rule", finding->rule, "period",
                                              finding->period ? json_integer(finding->period) : NULL, "substep",
                                              finding->has_substep ? json_integer(finding->substep) : NULL));
    json_object_set_new(object, "findings", list);
}

void json_set_cost(json_t *object, double joules, const struct tariff *tariff)
{
    const double kwh = joules / JOULES_PER_KWH;
    json_object_set_new(object, "cost", json_measured(kwh * tariff->price));
    json_object_set_new(object, "currency", json_text(tariff->currency));
    json_object_set_new(object, "co2_g", json_measured(kwh * tariff->carbon_g));
}

json_t *report_json(const void *data)
{
    const struct report *report = data;
    const struct result *result = report->result;
    json_t *object = json_pack("{soso}", "file", json_text(report->path), "time_s", json_measured(result->last.time_s));
    json_set_energies(object, result->last.measures.energy_j);
    json_object_set_new(object, "energy_low_j", json_measured(result_low_joules(result)));
    json_object_set_new(object, "energy_high_j", json_measured(result_high_joules(result)));
    json_object_set_new(object, "unexplained_energy_j", json_measured(result->unexplained_j));
    json_object_set_new(object, "power_w", json_measured(result_joules(result) / result->last.time_s));
    json_object_set_new(object, "idle_power_w", json_measured(result->idle_power_w));
    set_static(object, result_joules(result), result->idle_power_w * result->last.time_s);
    json_object_update_new(object, json_row(&attributes_table, &result->attributes));
    json_object_del(object, "flag_names");
    json_object_del(object, "counter_kinds");
    const int exit_status = result_reader_exit_status(result->reader);
    json_object_set_new(object, "exit_status", exit_status >= 0 ? json_integer(exit_status) : json_null());
    if (result->attributes.job.allocated_nodes == 0)
        json_object_set_new(object, "allocated_nodes", json_null());
    json_object_del(object, "run_id");
    const struct work work = run_work(&result->attributes);
    json_set_work(object, &work, result_joules(result), result->last.time_s);
    json_object_set_new(object, "conditions", json_conditions(&result->conditions));
    json_object_set_new(object, "overhead",
                        json_pack("{sososo}", "open_s", json_measured(result->overhead.open_s), "in_rank_s",
                                  json_measured(result->overhead.in_rank_s), "helpers_s",
                                  json_measured(result->overhead.helpers_s)));
    json_set_allocation(object, &result->allocation);
    json_object_set_new(object, "complete", json_boolean(result->attributes.complete));
    json_object_set_new(object, "estimated", json_boolean(result->attributes.estimated));
    if (result->attributes.nodes == 0)
        json_object_set_new(object, "nodes", json_null());
    if (result->attributes.ranks == 0)
        json_object_update_new(object, json_pack("{snsn}", "ranks", "threads_per_rank"));
    json_set_findings(object, &report->findings);
    json_set_cost(object, result_joules(result), &report->tariff);
    json_object_set_new(object, "counters", json_counts(&result->counts, result->last.time_s, result_joules(result)));
    json_object_set_new(object, "rows", json_integer(result->rows));
    json_object_set_new(object, "flagged_rows", json_integer(result->flagged_rows));
    json_object_set_new(object, "flags", json_flags(result->flags));
    json_object_set_new(object, "phases", substeps_json(result));
    json_object_set_new(object, "other_substeps", with_substep(json_object(), result, &result->substeps.unlisted));
    json_object_set_new(object, "barriers", with_substep(json_object(), result, &result->substeps.barriers));
    json_object_set_new(object, "after_last_mark",
                        with_substep(json_object(), result, &result->substeps.after_last_mark));
    json_set_fit_notes(object, result);
    set_regions(object, &result->regions);
    json_object_set_new(object, "waiting", waiting_json(result));
    json_object_set_new(object, "functions", functions_json(result));
    json_object_set_new(object, "callers", callers_json(&result->callers));
    json_object_set_new(object, "per_node", nodes_json(result));
    json_object_set_new(object, "meters", meters_json(&result->meters));
    json_object_set_new(object, "events", events_json(result));
    return object;
}
