/* Exports regions as the per-task profile of the EPEEC project's Energy Manager. Each variant has one execution: its
 * mean call. */
#include "cli/export/export.h"

#include "cli/shared/command.h"
#include "cli/shared/json.h"
#include "common/base/text.h"
#include "common/task_profile/profile.h"

#include <string.h>

enum { NAMED_VARIANTS = 4 };

static const char *device_of(const char *variant)
{
    if (strcasestr(variant, "openacc") || !strcasecmp(variant, "acc"))
        return "openacc";
    return strcasestr(variant, "cuda") || strcasestr(variant, "gpu") ? "cuda" : "host";
}

/* Returns the object in parent[array_name] whose `key` equals `value`, and adds the array or the object if need be.
 * Steals the reference to `value`, and returns a borrowed reference. */
static json_t *find_or_add(json_t *parent, const char *array_name, const char *key, json_t *value)
{
    if (!json_object_get(parent, array_name))
        json_object_set_new(parent, array_name, json_array());
    json_t *array = json_object_get(parent, array_name), *item;
    size_t index;
    json_array_foreach (array, index, item) {
        if (json_equal(json_object_get(item, key), value)) {
            json_decref(value);
            return item;
        }
    }
    item = json_pack("{so}", key, value);
    json_array_append_new(array, item);
    return item;
}

/* Adds to any energy already there, since each die of a socket has a meter. "delta" is the dynamic energy. */
static void add_domain(json_t *device, const char *name, double total_j, double static_j)
{
    const json_t *before = json_object_get(device, name);
    json_object_set_new(
        device, name,
        json_pack("{sfsf}", "total", total_j + json_number_value(json_object_get(before, "total")), "delta",
                  total_j - add_measured(static_j, 0) + json_number_value(json_object_get(before, "delta"))));
}

/* Adds the whole node's energy. EPEEC's format has only components, but the rest of the node also uses energy for as
 * long as a variant runs. */
static void add_whole(json_t *execution, const struct region *region)
{
    const struct estimate *estimate = &region->inclusive;
    const double calls = (double)region->row->calls;
    json_t *node = find_or_add(execution, "node", "index", json_integer(0));
    add_domain(node, "whole", estimate->energy_j[COMPONENT_TOTAL] / calls, region->row->inclusive.static_j / calls);
    json_t *whole = json_object_get(node, "whole");
    json_object_set_new(whole, "low", json_measured(estimate->low_j[COMPONENT_TOTAL] / calls));
    json_object_set_new(whole, "high", json_measured(estimate->high_j[COMPONENT_TOTAL] / calls));
    json_object_set_new(whole, "method", json_string(method_name(estimate->method)));
}

static json_t *execution_of(const struct regions *regions, size_t number)
{
    static const struct {
        const char *devices, *index, *name;
    } places[COMPONENT_COUNT] = {[COMPONENT_CPU] = {"cpu", "socket", "package"},
                                 [COMPONENT_MEMORY] = {"cpu", "socket", "dram"},
                                 [COMPONENT_GPU] = {"gpu", "device", "board"}};
    const struct region *region = &regions->list[number];
    const double calls = (double)region->row->calls;
    json_t *execution = json_pack("{so}", "time", json_measured(region->row->total_time_s / calls));
    for (const struct region_meter_row *meter = regions->meters; meter < regions->meters + regions->meter_count;
         meter++) {
        const enum component component = component_of_domain(meter->domain);
        if ((size_t)meter->region == number && meter->in_part && component != COMPONENT_TOTAL)
            add_domain(
                find_or_add(execution, places[component].devices, places[component].index, json_integer(meter->index)),
                places[component].name, meter->energy_j * regions_correction(regions, meter) / calls,
                meter->static_energy_j / calls);
    }
    if (!isnan(region->inclusive.energy_j[COMPONENT_TOTAL]))
        add_whole(execution, region);
    return execution;
}

/* Whether `chosen` looks no dearer per call than `other`, although their intervals allow it to be much dearer. */
static bool may_be_chosen_wrongly(const struct region *chosen, const struct region *other)
{
    const struct estimate *own = &chosen->inclusive, *others = &other->inclusive;
    const double scale = (double)chosen->row->calls / (double)other->row->calls;
    return own->energy_j[COMPONENT_TOTAL] <= scale * others->energy_j[COMPONENT_TOTAL] &&
           own->high_j[COMPONENT_TOTAL] > UNSURE_CHOICE_RATIO * scale * others->low_j[COMPONENT_TOTAL];
}

/* Whether a variant's energy is too uncertain to choose by. A task with one variant offers no choice, so is never in
 * doubt. */
static bool is_in_doubt(const struct regions *regions, const struct region *region)
{
    for (const struct region *other = regions->list; other < regions->list + regions->count; other++)
        if (other != region && strcmp(other->row->name, region->row->name) == 0 &&
            (region->inclusive.method == METHOD_UNRESOLVED || may_be_chosen_wrongly(region, other) ||
             may_be_chosen_wrongly(other, region)))
            return true;
    return false;
}

static void warn_of_doubts(const struct regions *regions)
{
    char names[NAMED_VARIANTS * sizeof(struct region_name) + 16] = "";
    size_t count = 0;
    for (size_t i = 0; i < regions->count && count <= NAMED_VARIANTS; i++)
        if (is_in_doubt(regions, regions->by_energy[i]))
            text_join(names, sizeof names, ", ", "%s",
                      count++ < NAMED_VARIANTS ? region_name(regions->by_energy[i]->row).text : "...");
    if (count > 0)
        warning("the energy of these variants is too uncertain to choose by: %s. pm-mpi report gives their intervals. "
                "Profile each variant separately, with calls that last for seconds in all",
                names);
}

int export_epeec(FILE *out, const void *request)
{
    const struct result *result = ((const struct export_request *)request)->result;
    const struct regions *regions = &result->regions;
    if (regions->count == 0)
        return failure("the run has no regions%s", result->attributes.complete
                                                       ? ". Mark each task with pm_mpi_region_begin_variant"
                                                       : ": they are written at its close");
    json_t *profile =
        json_pack("{s{ssss}sb}", "units", "time", "s", "energy", "J", "estimated", result->attributes.estimated);
    for (size_t i = 0; i < regions->count; i++) {
        const struct region_row *row = &regions->rows[i];
        json_t *section = find_or_add(find_or_add(profile, "groups", "label", json_text(row->name)), "sections",
                                      "label", json_text(row->variant[0] ? row->variant : "host"));
        json_object_set_new(section, "extra", json_string(device_of(row->variant)));
        json_t *execution = execution_of(regions, i);
        json_object_update(find_or_add(section, "executions", "time", json_incref(json_object_get(execution, "time"))),
                           execution);
        json_decref(execution);
    }
    warn_of_doubts(regions);
    if (isnan(result->idle_power_w))
        warning("the run has no idle power, so each delta equals its total. Set PM_MPI_IDLE to get them");
    return json_write(profile, out);
}
