#include "common/tables/second_host.h"

#include "common/base/text.h"
#include "common/settings/source_list.h"
#include "common/tables/describe.h"

#define FOR_EACH_ROW(type, row, piece)                                                                                 \
    for (struct type * (row) = (struct type *)(piece)->rows;                                                           \
         (row) < (struct type *)(piece)->rows + (piece)->head.count; (row)++)

void second_host_add_earlier(struct second_host *second, const char *host, uint64_t gpu_devices)
{
    if (!second->first_host[0])
        text_copy(second->first_host, sizeof second->first_host, host);
    second->earlier_gpu_devices |= gpu_devices;
}

/* The components to which the host still adds its GPUs' energy. */
static unsigned kept_components(const struct second_host *second, const struct node_row *node)
{
    const bool has_own_gpus = node->gpu_devices != 0 && !(node->gpu_devices & second->earlier_gpu_devices);
    return has_own_gpus ? node->library_components : 0;
}

/* The total becomes 0 rather than NaN, because nothing is missing from the job. Returns the share of it that stays. */
static double trim(unsigned kept, double *values)
{
    const double total = values[COMPONENT_TOTAL];
    values[COMPONENT_TOTAL] = kept & 1U << COMPONENT_TOTAL ? values[COMPONENT_GPU] : 0 * total;
    values[COMPONENT_CPU] = values[COMPONENT_MEMORY] = NAN;
    values[COMPONENT_GPU] = kept ? values[COMPONENT_GPU] : NAN;
    return isgreater(total, 0) ? values[COMPONENT_TOTAL] / total : 0;
}

void second_host_trim_contribution(const struct second_host *second, const struct node_row *node,
                                   struct contribution *contribution)
{
    if (!second->first_host[0])
        return;
    struct measures *measures = &contribution->measures;
    double watts[COMPONENT_COUNT];
    for (int component = 0; component < COMPONENT_COUNT; component++)
        watts[component] = measures->power_w[component];
    trim(kept_components(second, node), measures->energy_j);
    trim(kept_components(second, node), watts);
    for (int component = 0; component < COMPONENT_COUNT; component++)
        measures->power_w[component] = (float)watts[component];
    contribution->cores_j = NAN;
}

static bool is_kept(unsigned kept, const char *source, const char *domain)
{
    const unsigned bit = source_bit(source);
    return kept && bit && source_kinds[__builtin_ctz(bit)].uses_library && component_of_domain(domain) == COMPONENT_GPU;
}

static void trim_node(const struct second_host *second, unsigned kept, struct node_row *row)
{
    char remark[NOTE_SIZE];
    row->idle_power_w *= trim(kept, row->energy_j);
    text_format(remark, sizeof remark, "it is the same machine as %s, which has the machine's energy%s",
                second->first_host, kept ? " but for this host's own GPUs" : "");
    remarks_add(row->remarks, remark);
}

static void trim_region(unsigned kept, struct region_row *row)
{
    row->inclusive.static_j *= trim(kept, row->inclusive.energy_j);
    row->exclusive.static_j *= trim(kept, row->exclusive.energy_j);
    row->least_node_j = row->most_node_j = NAN;
}

static void trim_region_meters(unsigned kept, struct piece *piece)
{
    struct region_meter_row *const first = (struct region_meter_row *)piece->rows, *end = first;
    FOR_EACH_ROW (region_meter_row, row, piece)
        if (is_kept(kept, row->source, row->domain))
            *end++ = *row;
    piece->head.count = (uint32_t)(end - first);
}

void second_host_trim_piece(const struct second_host *second, const struct node_row *node, struct piece *piece)
{
    if (!second->first_host[0] || piece->head.count == 0)
        return;
    const unsigned kept = kept_components(second, node);
    switch (piece->head.table) {
    case TABLE_NODES:
        FOR_EACH_ROW (node_row, row, piece)
            trim_node(second, kept, row);
        break;
    case TABLE_SENSORS:
        FOR_EACH_ROW (sensor_row, row, piece)
            if (!is_kept(kept, row->source, row->domain))
                row->counted = row->in_part = 0;
        break;
    case TABLE_PATHS:
    case TABLE_REGIONS:
        FOR_EACH_ROW (region_row, row, piece)
            trim_region(kept, row);
        break;
    case TABLE_REGION_METERS:
        trim_region_meters(kept, piece);
        break;
    case TABLE_SITES:
        FOR_EACH_ROW (site_row, row, piece)
            trim(kept, row->use.energy_j);
        break;
    case TABLE_CALL_PATHS:
        FOR_EACH_ROW (call_path_row, row, piece)
            trim(kept, row->use.energy_j);
        break;
    default:
        break;
    }
}
