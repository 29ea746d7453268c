#include "analysis/run/result.h"

#include "analysis/run/inclusive.h"
#include "analysis/run/run_file.h"
#include "analysis/run/suspended.h"
#include "common/base/text.h"
#include "common/store/result_reader.h"

#include <stdlib.h>
#include <string.h>

/* While its meter measured nothing, a node is taken to have drawn at most this many times its mean power. */
#define GAP_POWER_FACTOR 2.0

static bool take_records(const void *rows, size_t count, void *context)
{
    struct result *result = context;
    const struct record *block = rows;
    size_t written = 0;
    for (; written < count && !isnan(block[written].time_s); written++) {
        substeps_add(&result->substeps, &block[written]);
        result->flags |= block[written].measures.flags;
        result->flagged_rows += block[written].measures.flags != 0;
    }
    steps_add(&result->steps, block, written);
    substep_times_add(&result->substep_times, block, written);
    result->rows += (int64_t)written;
    if (written > 0)
        result->last = block[written - 1];
    return written == count;
}

static bool sum_up_records(struct result *result, struct result_reader *reader)
{
    table_blank_row(&records_table, &result->last);
    substeps_init(&result->substeps);
    const bool good = result_reader_scan(reader, &records_table, take_records, result);
    substeps_end(&result->substeps, &result->last);
    /* A kill can leave the table longer than what can be read of it. */
    return good || (!result->attributes.complete && result->rows > 0);
}

static double unexplained_joules(const struct result *result)
{
    double sum = NAN;
    for (const struct node_row *node = result->nodes; node < result->nodes + result->node_count; node++) {
        double components_j = NAN, total = node->energy_j[COMPONENT_TOTAL];
        for (int component = COMPONENT_CPU; component < COMPONENT_COUNT; component++)
            components_j = add_measured(components_j, node->energy_j[component]);
        if (fabs(total - components_j) > 1e-9 * total)
            sum = add_measured(sum, total - components_j);
    }
    return sum;
}

static double idle_watts(const struct result *result)
{
    double sum = 0;
    for (const struct node_row *node = result->nodes; node < result->nodes + result->node_count; node++)
        sum += isnan(node->energy_j[COMPONENT_TOTAL]) ? 0 : node->idle_power_w;
    return sum > 0 ? sum : NAN;
}

/* The energy that is in the total but in no region, because a node's agent was lost together with its regions. */
static double unattributed_joules(const struct result *result)
{
    double joules = 0;
    for (size_t i = 0; i < result->event_count; i++) {
        const struct event_row *event = &result->events[i];
        if (strcmp(event->source, LOST_AGENT_SOURCE) == 0 && (size_t)event->node < result->node_count)
            joules = add_measured(joules, result->nodes[event->node].energy_j[COMPONENT_TOTAL]);
    }
    return joules;
}

static bool estimate_sampled(struct result *result, struct fit_input *input)
{
    struct functions *functions = &result->functions;
    struct fit_notes *path_notes = &result->fits[SUBJECT_CALL_PATHS];
    if (!function_tables_load(&functions->tables, result->reader) ||
        !functions_estimate(functions, &result->last, input, &result->fits[SUBJECT_FUNCTIONS]) ||
        !call_tree_build(&result->call_tree, functions, input, path_notes))
        return false;
    if (result->call_tree.count == 0)
        return true;
    struct subtree_sums sums;
    const bool good = subtree_sums_init(&sums, &result->call_tree, input, path_notes) &&
                      inclusive_estimate(functions, &sums) &&
                      callers_find(&result->callers, functions, &result->regions, &sums);
    subtree_sums_free(&sums);
    return good;
}

static bool estimate(struct result *result, struct result_reader *reader)
{
    struct regions *regions = &result->regions;
    struct fit_input input = {.sensors = result->sensors,
                              .sensor_count = result->sensor_count,
                              .nodes = result->attributes.nodes,
                              .time_s = result->last.time_s};
    for (const struct node_row *node = result->nodes; node < result->nodes + result->node_count; node++)
        if (node->coverage > 0)
            input.gap_j += GAP_POWER_FACTOR * node->energy_j[COMPONENT_TOTAL] * (1 - node->coverage) / node->coverage;
    for (const struct event_row *event = result->events; event < result->events + result->event_count; event++)
        if (event->flags & PM_MPI_FLAG_IMPLAUSIBLE)
            input.late_j = add_measured(input.late_j, event->value);
    input.gap_j += input.late_j;
    input.updates = result_reader_load(reader, &fit_updates_table, &input.update_count);
    input.stretches = result_reader_load(reader, &fit_stretches_table, &input.stretch_count);
    regions->rows = result_reader_load(reader, &regions_table, &regions->count);
    regions->paths = result_reader_load(reader, &region_paths_table, &regions->path_count);
    regions->meters = result_reader_load(reader, &region_meters_table, &regions->meter_count);
    /* A run may be killed, or read, in the middle of a checkpoint or of its close. */
    if (!result->attributes.complete)
        input.update_count = input.stretch_count = 0;
    if (!result->attributes.complete && regions->paths && regions->meters && !regions_are_consistent(regions))
        regions->count = regions->path_count = regions->meter_count = 0;
    /* Regions and functions also miss the energy of lost agents, and of suspensions. */
    struct fit_input attributed_input = input;
    attributed_input.gap_j += unattributed_joules(result);
    attributed_input.gap_j =
        add_measured(attributed_input.gap_j, suspended_sum(result->events, result->event_count).joules);
    result->edge_share = estimate_edge_share(&input);
    for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++)
        result->fits[subject] = NO_FIT_NOTES;
    const bool good = input.updates && input.stretches && regions->rows && regions->paths && regions->meters &&
                      regions_estimate(regions, &attributed_input, &result->fits[SUBJECT_REGIONS]) &&
                      estimate_sampled(result, &attributed_input);
    if (good)
        result->fits[SUBJECT_SUBSTEPS] = substeps_estimate(&result->substeps, &input);
    free(input.updates);
    free(input.stretches);
    return good;
}

struct result *result_load(const char *path, char *problem, size_t size)
{
    return result_load_with_delays(path, &(struct delays){0}, problem, size);
}

struct result *result_load_with_delays(const char *path, const struct delays *delays, char *problem, size_t size)
{
    struct result_reader *reader = run_file_open(path, problem, size);
    if (!reader)
        return NULL;
    struct result *result = calloc(1, sizeof *result);
    if (!result)
        result_reader_close(reader);
    if (result) {
        result->reader = reader;
        counts_load(&result->counts, reader);
        result->attributes = *result_reader_attributes(reader);
        result->nodes = result_reader_load(reader, &nodes_table, &result->node_count);
        result->sensors = result_reader_load(reader, &sensors_table, &result->sensor_count);
        if (result->sensors)
            sensor_delays_set(result->sensors, result->sensor_count, delays);
        result->events = result_reader_load(reader, &events_table, &result->event_count);
        result->substep_names = result_reader_load(reader, &substep_names_table, &result->substep_name_count);
        result->ranks = result_reader_load(reader, &ranks_table, &result->rank_count);
        result->region_ranks = result_reader_load(reader, &region_ranks_table, &result->region_ranks_count);
        result->hardware = result_reader_load(reader, &hardware_table, &result->hardware_count);
    }
    if (result && result->nodes && result->sensors && result->events && result->substep_names && result->ranks &&
        result->region_ranks && result->hardware && overhead_load(&result->overhead, reader) &&
        sum_up_records(result, reader) && estimate(result, reader)) {
        result->idle_power_w = idle_watts(result);
        result->unexplained_j = unexplained_joules(result);
        result->allocation = allocation_of_run(result->nodes, result->node_count, result_joules(result));
        result->conditions =
            conditions_of_run(result->hardware, result->hardware_count, result->sensors, result->sensor_count);
        meters_group(&result->meters, result->sensors, result->sensor_count);
    } else {
        text_copy(problem, size, "it is damaged: one of its tables cannot be read");
        result_free(result);
        result = NULL;
    }
    return result;
}

void result_free(struct result *result)
{
    if (!result)
        return;
    regions_free(&result->regions);
    functions_free(&result->functions);
    call_tree_free(&result->call_tree);
    steps_free(&result->steps);
    substep_times_free(&result->substep_times);
    counts_free(&result->counts);
    result_reader_close(result->reader);
    free(result->nodes);
    free(result->sensors);
    free(result->events);
    free(result->substep_names);
    free(result->ranks);
    free(result->region_ranks);
    free(result->hardware);
    free(result);
}

const char *result_host(const struct result *result, int32_t node)
{
    return node >= 0 && (size_t)node < result->node_count ? result->nodes[node].host : "?";
}

const char *result_substep_name(const struct result *result, int32_t substep)
{
    for (size_t i = 0; i < result->substep_name_count; i++)
        if (result->substep_names[i].substep == substep && text_is_printable_ascii(result->substep_names[i].name))
            return result->substep_names[i].name;
    return "";
}

struct substep_title result_substep_title(const struct result *result, int32_t substep)
{
    struct substep_title title;
    const char *name = result_substep_name(result, substep);
    text_format(title.text, sizeof title.text, *name ? "%d (%s)" : "%d", substep, name);
    return title;
}

size_t result_partly_used_nodes(const struct result *result)
{
    /* Half, because a job that fills every core often leaves their second hardware threads alone. */
    size_t count = 0;
    for (const struct node_row *node = result->nodes; node < result->nodes + result->node_count; node++)
        count +=
            2 * min_i64(node->cpus_allowed, (int64_t)node->ranks * result->attributes.threads_per_rank) < node->cpus;
    return count;
}
