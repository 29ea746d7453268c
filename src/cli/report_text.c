#include "cli/report.h"

#include "base/text.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/printable.h"
#include "cli/report_sections.h"
#include "store/describe.h"

#include <inttypes.h>
#include <string.h>

static void say(const char *format, ...) PRINTF_LIKE(1);
static void say(const char *format, ...)
{
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    text_vformat(line, sizeof line, format, arguments);
    va_end(arguments);
    make_printable(line);
    puts(line);
}

static void print_heading(const struct result *result, const char *path)
{
    const struct run_attributes *run = &result->attributes;
    char from[512];
    describe_total(result->sensors, result->sensor_count, from, sizeof from);
    say("%s: %.200s", path, run->command_line);
    say("  %s, %d rank%s on %d node%s%s%s%s%s", run->start_time, run->ranks, plural(run->ranks), run->nodes,
        plural(run->nodes), run->job_id[0] ? ", job " : "", run->job_id, run->tags[0] ? ", " : "", run->tags);
    say("  Time        %s", show_seconds(result->last.time_s).text);
    if (isnan(result_joules(result))) {
        say("  Energy      not measured");
        return;
    }
    const char *estimate = run->estimated ? ", an estimate" : "";
    say("  Energy      %s (%.4g kWh)%s", show_joules(result_joules(result)).text, result_joules(result) / 3.6e6,
        estimate);
    say("  Mean power  %s%s", show_watts(result_joules(result) / result->last.time_s).text, estimate);
    const double static_j = result->idle_power_w * result->last.time_s;
    if (!isnan(static_j))
        say("  Of which    %s static, at an idle power of %s, and %s dynamic", show_joules(static_j).text,
            show_watts(result->idle_power_w).text, show_joules(result_joules(result) - static_j).text);
    say("  From        %s", from);
}

static void print_cautions(const struct result *result)
{
    const struct run_attributes *run = &result->attributes;
    putchar('\n');
    if (!run->complete)
        say("This run is incomplete: it is still going, or was killed. Figures end at its last written mark.");
    if (run->coverage < 0.9995)
        say("Only %s of the node time was measured.", show_percent(run->coverage).text);
    if (!strcmp(run->scope, "parts") || !strcmp(run->scope, "mixed"))
        say("On %s the total is a sum of parts, and leaves out the rest of the node.",
            strcmp(run->scope, "parts") ? "some nodes" : "these nodes");
    size_t partly_used = result_partly_used_nodes(result);
    if (partly_used)
        say("The meters cover whole nodes, but the job used under half the CPUs of %zu node%s: other jobs' energy may "
            "be included.",
            partly_used, plural((double)partly_used));
    else
        say("The meters cover whole nodes, including any other job on them.");
    for (size_t i = 0; i < result->node_count; i++) {
        if (result->nodes[i].problem[0]) {
            say("On %s: %s.", result->nodes[i].host, result->nodes[i].problem);
            break;
        }
    }
    char names[256];
    flags_describe(result->flags, names, sizeof names);
    if (result->flags)
        say("%" PRId64 " of %" PRId64 " rows are flagged: %s.", result->flagged_rows, result->rows, names);
}

static void add_part(struct grid *grid, const struct result *result, const char *name, double joules)
{
    if (!isnan(joules))
        grid_add(grid, "%s\t%s\t%s\t%s", name, show_joules(joules).text,
                 show_percent(joules / result_joules(result)).text, show_watts(joules / result->last.time_s).text);
}

static void print_parts(const struct result *result)
{
    struct grid grid;
    grid_start(&grid, "<part\tenergy\tshare\tmean power");
    add_part(&grid, result, "CPU", result->last.measures.energy_j[FIGURE_CPU]);
    add_part(&grid, result, "memory", result->last.measures.energy_j[FIGURE_MEMORY]);
    add_part(&grid, result, "GPU", result->last.measures.energy_j[FIGURE_GPU]);
    add_part(&grid, result, "in no part", result->unexplained_j);
    print_section(result, "Parts", &grid);
}

static int by_falling_energy(const void *a, const void *b)
{
    const struct node_row *first = *(const struct node_row *const *)a, *second = *(const struct node_row *const *)b;
    const int by_energy = compare_falling(first->energy_j[FIGURE_TOTAL], second->energy_j[FIGURE_TOTAL]);
    return by_energy ? by_energy : (first > second) - (first < second);
}

static void print_nodes(const struct result *result, bool all)
{
    const size_t count = result->node_count;
    const struct node_row **order = allocate(count, sizeof(const struct node_row *));
    for (size_t i = 0; i < count; i++)
        order[i] = &result->nodes[i];
    qsort(order, count, sizeof(const struct node_row *), by_falling_energy);
    struct grid grid;
    grid_start(&grid, "<host\tranks\tenergy\tmean power\tCPU\tmemory\tGPU\t<note");
    for (size_t i = 0; i < count; i++) {
        if (!all && count > SHORT_LIST && i == SHORT_LIST / 2) {
            grid_add(&grid, "(%zu more)", count - SHORT_LIST);
            i = count - SHORT_LIST / 2;
        }
        const struct node_row *node = order[i];
        const double *joules = node->energy_j;
        char note[256];
        flags_describe(node->flags, note, sizeof note);
        if (node->estimated)
            text_join(note, sizeof note, ", ", "estimate");
        grid_add(&grid, "%s\t%d\t%s\t%s\t%s\t%s\t%s\t%s", node->host, node->ranks,
                 show_joules(joules[FIGURE_TOTAL]).text, show_watts(joules[FIGURE_TOTAL] / node->time_s).text,
                 show_joules(joules[FIGURE_CPU]).text, show_joules(joules[FIGURE_MEMORY]).text,
                 show_joules(joules[FIGURE_GPU]).text, note);
    }
    print_section(result, "Nodes", &grid);
    free(order);
}

static void print_meters(const struct result *result)
{
    struct grid grid;
    grid_start(&grid, "<covers\t<source\t<meter\tnodes\tenergy\tpower per node\tits own reading\t<method\t<counted in");
    for (int domain = 0; domain < DOMAIN_COUNT; domain++) {
        for (const struct meter_group *group = result->meters.list; group < result->meters.list + result->meters.count;
             group++) {
            const struct sensor_row *sensor = group->first;
            if (strcmp(sensor->domain, domain_name((enum domain)domain)) != 0 ||
                (describe_is_gauge(sensor) && !(group->mean_reported > 0)))
                continue;
            grid_add(&grid, "%s\t%s\t%s\t%d\t%s\t%s\t%s\t%s\t%s", sensor->domain, sensor->source, sensor->name,
                     group->nodes, show_joules(group->energy_j).text,
                     show_watts(group->energy_j / result->last.time_s / group->nodes).text,
                     describe_reported(sensor, group->mean_reported).text, sensor->method, describe_role(sensor));
        }
    }
    print_section(result, "Meters", &grid);
}

static void print_events(const struct result *result, bool all)
{
    struct grid grid;
    grid_start(&grid, "<host\t<meter\tfrom\tto\tshare of run\t<what");
    for (size_t i = 0; i < result->event_count && (all || i < SHORT_LIST); i++) {
        const struct event_row *event = &result->events[i];
        char what[256];
        flags_describe(event->flags, what, sizeof what);
        if (!isnan(event->value))
            text_join(what, sizeof what, " to ", "%s", event->value == 0 ? "none" : show_watts(event->value).text);
        grid_add(&grid, "%s\t%s %s\t%s\t%s\t%s\t%s", result_host(result, event->node), event->source, event->name,
                 show_seconds(event->start_s).text, show_seconds(event->end_s).text,
                 show_percent(event->affected_s > 0 ? event->affected_s / result->last.time_s : NAN).text, what);
    }
    if (!all && result->event_count > SHORT_LIST)
        grid_add(&grid, "(%zu more)", result->event_count - SHORT_LIST);
    print_section(result, "Meter faults and changes", &grid);
}

void report_text(const struct result *result, const char *path, bool all)
{
    print_heading(result, path);
    print_cautions(result);
    print_parts(result);
    print_phases(result, all);
    print_regions(result, all);
    print_functions(result, all);
    print_nodes(result, all);
    print_meters(result);
    print_events(result, all);
}
