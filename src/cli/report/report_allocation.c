#include "cli/report/report_allocation.h"

#include "common/base/text.h"
#include "common/base/units.h"

static bool is_partial(const struct allocation *allocation, double total_j)
{
    return allocation->energy_j < 0.999 * total_j;
}

void print_allocation(struct document *doc, const struct allocation *allocation, double total_j)
{
    if (is_partial(allocation, total_j))
        document_key_value(doc, "Allocation", "%s of it is allotted to this job (between %s and %s)",
                           show_joules(allocation->energy_j).text, show_joules(allocation->low_j).text,
                           show_joules(allocation->high_j).text);
}

static void describe_nodes(char *text, size_t size, size_t some, size_t nodes)
{
    if (nodes > 1)
        text_format(text, size, "%zu of the %zu nodes", some, nodes);
    else
        text_copy(text, size, nodes == 1 ? "the node" : "the job's nodes");
}

bool print_sharing(struct document *doc, const struct allocation *allocation, size_t nodes, double total_j)
{
    const double share = allocation_cpu_share(allocation);
    /* Steps that ran side by side take each other for others, but together they then have all of the energy. */
    const bool were_busy = allocation->busy_nodes > 0 && (nodes > 0 || is_partial(allocation, total_j));
    char where[64];
    describe_nodes(where, sizeof where, allocation->busy_nodes, nodes);
    if (isnan(share))
        return false;
    if (were_busy)
        document_paragraph(doc, STYLE_CAUTION,
                           "Other processes were busy on %s: the job had %s of the busy CPU time. The meters cover "
                           "whole nodes, so every energy here includes the others'.",
                           where, show_percent(share).text);
    else
        document_paragraph(doc, STYLE_PLAIN, "The meters cover whole nodes, and no other job kept their CPUs busy.");
    describe_nodes(where, sizeof where, allocation->nodes_with_spare_gpus, nodes);
    if (allocation->nodes_with_spare_gpus > 0 && (nodes > 0 || is_partial(allocation, total_j)))
        document_paragraph(doc, STYLE_CAUTION, "Some GPUs of %s were not this job's.", where);
    if (is_partial(allocation, total_j))
        document_paragraph(doc, STYLE_PLAIN,
                           "The allocation is not a measurement. It gives the job its own GPUs, and splits the rest of "
                           "the energy by CPU time.");
    return true;
}

void json_set_allocation(json_t *object, const struct allocation *allocation)
{
    json_object_set_new(object, "own_cpu_share", json_measured(allocation_cpu_share(allocation)));
    json_object_set_new(object, "own_energy_j", json_measured(allocation->energy_j));
    json_object_set_new(object, "own_energy_low_j", json_measured(allocation->low_j));
    json_object_set_new(object, "own_energy_high_j", json_measured(allocation->high_j));
}
