#include "analysis/result.h"

#include "base/text.h"
#include "store/reader.h"

#include <stdlib.h>
#include <string.h>

enum { BLOCK_ROWS = 8192 };

static bool sum_up_records(struct result *result, struct reader *reader)
{
    const uint64_t total = reader_count(reader, &records_table);
    struct record *block = malloc(BLOCK_ROWS * sizeof *block);
    bool good = block != NULL, written = true;
    table_blank_row(&records_table, &result->last);
    phases_init(&result->phases);
    for (uint64_t first = 0; good && written && first < total; first += BLOCK_ROWS) {
        size_t count = min_size(total - first, BLOCK_ROWS), i = 0;
        good = reader_read(reader, &records_table, first, count, block);
        for (; good && i < count && (written = !isnan(block[i].time_s)); i++) {
            phases_add(&result->phases, &block[i]);
            result->flags |= block[i].measures.flags;
            result->flagged_rows += block[i].measures.flags != 0;
        }
        result->rows += (int64_t)i;
        if (i > 0)
            result->last = block[i - 1];
    }
    phases_end(&result->phases, &result->last);
    free(block);
    /* A kill can leave the table longer than what can be read of it. */
    return good || (!result->attributes.complete && result->rows > 0);
}

static double unexplained_joules(const struct result *result)
{
    double sum = NAN;
    for (const struct node_row *node = result->nodes; node < result->nodes + result->node_count; node++) {
        double parts = NAN, total = node->energy_j[FIGURE_TOTAL];
        for (int figure = FIGURE_CPU; figure < FIGURE_COUNT; figure++)
            parts = add_measured(parts, node->energy_j[figure]);
        if (fabs(total - parts) > 1e-9 * total)
            sum = add_measured(sum, total - parts);
    }
    return sum;
}

static double idle_watts(const struct result *result)
{
    double sum = 0;
    for (const struct node_row *node = result->nodes; node < result->nodes + result->node_count; node++)
        sum += isnan(node->energy_j[FIGURE_TOTAL]) ? 0 : node->idle_power_w;
    return sum > 0 ? sum : NAN;
}

static bool estimate(struct result *result, struct reader *reader)
{
    struct regions *regions = &result->regions;
    struct evidence evidence = {.sensors = result->sensors,
                                .sensor_count = result->sensor_count,
                                .nodes = result->attributes.nodes,
                                .time_s = result->last.time_s};
    for (const struct node_row *node = result->nodes; node < result->nodes + result->node_count; node++)
        if (node->coverage > 0)
            evidence.gap_j += node->energy_j[FIGURE_TOTAL] * (1 - node->coverage) / node->coverage;
    evidence.updates = reader_load(reader, &fit_updates_table, &evidence.update_count);
    evidence.stretches = reader_load(reader, &fit_stretches_table, &evidence.stretch_count);
    regions->rows = reader_load(reader, &regions_table, &regions->count);
    regions->paths = reader_load(reader, &region_paths_table, &regions->path_count);
    regions->meters = reader_load(reader, &region_meters_table, &regions->meter_count);
    const bool good = evidence.updates && evidence.stretches && regions->rows && regions->paths && regions->meters &&
                      regions_estimate(regions, &evidence);
    if (good)
        result->meter_delay_s = phases_estimate(&result->phases, &evidence);
    free(evidence.updates);
    free(evidence.stretches);
    return good;
}

struct result *result_load(const char *path, char *problem, size_t size)
{
    struct reader *reader = reader_open(path, problem, size);
    if (!reader)
        return NULL;
    struct result *result = calloc(1, sizeof *result);
    if (result) {
        result->attributes = *reader_attributes(reader);
        result->nodes = reader_load(reader, &nodes_table, &result->node_count);
        result->sensors = reader_load(reader, &sensors_table, &result->sensor_count);
        result->events = reader_load(reader, &events_table, &result->event_count);
    }
    if (result && result->nodes && result->sensors && result->events && sum_up_records(result, reader) &&
        estimate(result, reader) && functions_load(&result->functions, reader)) {
        functions_complete(&result->functions, &result->last);
        result->idle_power_w = idle_watts(result);
        result->unexplained_j = unexplained_joules(result);
        meters_group(&result->meters, result->sensors, result->sensor_count);
    } else {
        text_copy(problem, size, "it is damaged: one of its tables cannot be read");
        result_free(result);
        result = NULL;
    }
    reader_close(reader);
    return result;
}

void result_free(struct result *result)
{
    if (!result)
        return;
    regions_free(&result->regions);
    functions_free(&result->functions);
    free(result->nodes);
    free(result->sensors);
    free(result->events);
    free(result);
}

const char *result_host(const struct result *result, int32_t node)
{
    return node >= 0 && (size_t)node < result->node_count ? result->nodes[node].host : "?";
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
