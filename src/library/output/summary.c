#include "library/output/summary.h"

#include "base/message.h"
#include "base/text.h"
#include "base/units.h"
#include "tables/describe.h"

#include <string.h>

enum { HOSTS_NAMED = 3 };

struct host_list {
    int count;
    char names[HOSTS_NAMED * (HOST_SIZE + 2) + 8];
    const struct node_row *first;
};

static void add_host(struct host_list *list, const struct node_row *node)
{
    if (list->count <= HOSTS_NAMED)
        text_join(list->names, sizeof list->names, ", ", "%s", list->count < HOSTS_NAMED ? node->host : "...");
    if (list->count++ == 0)
        list->first = node;
}

void summary_warn_of_meters(const struct inventory *inventory)
{
    const struct node_row *nodes = inventory->tables[INVENTORY_NODES].data;
    const int count = (int)inventory->tables[INVENTORY_NODES].count;
    struct host_list without = {0}, short_of = {0};
    for (const struct node_row *node = nodes; node < nodes + count; node++) {
        if (node->flags & PM_MPI_FLAG_NO_METER)
            add_host(&without, node);
        else if (node->problem[0] && !node->estimated)
            add_host(&short_of, node);
    }
    if (without.count)
        message("no energy on %d of %d node%s (%s): %s. PM_MPI_SOURCES=auto,model gives an estimate.", without.count,
                count, plural(count), without.names, without.first->problem);
    if (short_of.count)
        message("some energy is not measured on %d of %d node%s (%s): %s.", short_of.count, count, plural(count),
                short_of.names, short_of.first->problem);
}

static void print_parts(const struct record *last)
{
    static const char *const names[] = {[FIGURE_CPU] = "CPU", [FIGURE_MEMORY] = "memory", [FIGURE_GPU] = "GPU"};
    char parts[160] = "";
    for (int figure = FIGURE_CPU; figure < FIGURE_COUNT; figure++)
        if (!isnan(last->measures.energy_j[figure]))
            text_join(parts, sizeof parts, ", ", "%s %s", names[figure],
                      show_joules(last->measures.energy_j[figure]).text);
    if (parts[0])
        message("  parts: %s", parts);
}

static void print_faults(const struct inventory *inventory)
{
    const struct node_row *nodes = inventory->tables[INVENTORY_NODES].data;
    struct host_list faulty = {0};
    uint32_t flags = 0;
    for (const struct node_row *node = nodes; node < nodes + inventory->tables[INVENTORY_NODES].count; node++) {
        if (node->flags & ~(uint32_t)PM_MPI_FLAG_NO_METER) {
            add_host(&faulty, node);
            flags |= node->flags;
        }
    }
    char names[256];
    flags_describe(flags, names, sizeof names);
    if (faulty.count)
        message("  flagged on %d node%s (%s): %s", faulty.count, plural(faulty.count), faulty.names, names);
}

void summary_print(const struct inventory *inventory, const struct run_attributes *attributes,
                   const struct record *last, struct writer *writer)
{
    const double joules = last->measures.energy_j[FIGURE_TOTAL];
    char text[512];
    text_format(text, sizeof text, "%s on %d node%s", show_seconds(last->time_s).text, attributes->nodes,
                plural(attributes->nodes));
    if (isnan(joules)) {
        message("%s, energy not measured", text);
    } else {
        message("%s, %s%s, mean power %s", text, attributes->estimated ? "an estimated " : "", show_joules(joules).text,
                show_watts(joules / last->time_s).text);
        print_parts(last);
        const struct rows *sensors = &inventory->tables[INVENTORY_SENSORS];
        describe_total(sensors->data, sensors->count, text, sizeof text);
        if (strcmp(attributes->scope, scope_name(SCOPE_NODE)) != 0)
            text_join(text, sizeof text, "; ", "not the whole of every node");
        if (attributes->coverage < WHOLE_COVERAGE)
            text_join(text, sizeof text, "; ", "only %s of node time", show_percent(attributes->coverage).text);
        message("  from: %s", text);
    }
    print_faults(inventory);
    const char *kept = writer_kept_path(writer);
    if (writer)
        message("  file: %s%s%s%s%s", writer_path(writer), writer_is_sound(writer) ? "" : " (incomplete)",
                kept[0] ? " (the earlier one is now " : "", kept, kept[0] ? ")" : "");
}
