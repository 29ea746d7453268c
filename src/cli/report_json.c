#include "cli/report.h"

static json_t *phase_json(const struct phase *phase)
{
    json_t *object = json_pack("{sIsIso}", "marks", (json_int_t)phase->marks, "doubtful_marks",
                               (json_int_t)phase->doubtful_marks, "time_s", json_measured(phase->time_s));
    json_set_energies(object, phase->energy_j);
    return object;
}

static json_t *phases_json(const struct phases *phases)
{
    json_t *list = json_array();
    for (const struct phase *phase = phases->list; phase < phases->list + phases->count; phase++) {
        json_t *object = json_pack("{si}", "substep", phase->substep);
        json_object_update_new(object, phase_json(phase));
        json_object_update_new(object, json_pack("{snsn}", "energy_low_j", "energy_high_j"));
        json_array_append_new(list, object);
    }
    return list;
}

static json_t *nodes_json(const struct result *result)
{
    json_t *list = json_array();
    for (size_t i = 0; i < result->node_count; i++) {
        json_t *object = json_row(&nodes_table, &result->nodes[i]);
        json_object_set_new(object, "estimated", json_boolean(result->nodes[i].estimated));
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

json_t *report_json(const struct result *result, const char *path)
{
    json_t *report = json_pack("{soso}", "file", json_text(path), "time_s", json_measured(result->last.time_s));
    json_set_energies(report, result->last.measures.energy_j);
    json_object_set_new(report, "unexplained_energy_j", json_measured(result->unexplained_j));
    json_object_set_new(report, "power_w", json_measured(result_joules(result) / result->last.time_s));
    json_object_update_new(report, json_row(&attributes_table, &result->attributes));
    json_object_del(report, "flag_names");
    json_object_set_new(report, "complete", json_boolean(result->attributes.complete));
    json_object_set_new(report, "estimated", json_boolean(result->attributes.estimated));
    json_object_set_new(report, "rows", json_integer(result->rows));
    json_object_set_new(report, "flagged_rows", json_integer(result->flagged_rows));
    json_object_set_new(report, "flags", json_flags(result->flags));
    json_object_set_new(report, "phases", phases_json(&result->phases));
    json_object_set_new(report, "other_substeps", phase_json(&result->phases.unlisted));
    json_object_set_new(report, "barriers", phase_json(&result->phases.barriers));
    json_object_set_new(report, "after_last_mark", phase_json(&result->phases.after_last_mark));
    json_object_set_new(report, "regions", json_array());
    json_object_set_new(report, "functions", json_array());
    json_object_set_new(report, "per_node", nodes_json(result));
    json_object_set_new(report, "meters", meters_json(&result->meters));
    json_object_set_new(report, "events", events_json(result));
    return report;
}
