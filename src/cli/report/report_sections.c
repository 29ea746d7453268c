#include "cli/report/report_sections.h"

#include "cli/report/report_figures.h"
#include "cli/report/report_fit.h"
#include "cli/shared/command.h"
#include "common/base/text.h"
#include "common/base/units.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { LONG_LIST = 2 * SHORT_LIST };

/* An unresolved phase gets no caution if it has at most this share of the run's energy. */
#define NOTABLE_SHARE 0.001

struct interval_text {
    char text[80];
};

#define METHODS                                                                                                        \
    " The true energy lies in its 95% interval 19 times out of 20. It is direct if it was read off the meter, fit if " \
    "it was fitted to many readings, and unresolved if the meter is too slow to tell it from what runs around it."

bool print_section(struct document *doc, const struct result *result, const char *title, struct text_table *table)
{
    const bool has_rows = table->row_count > 1;
    if (has_rows)
        document_heading(doc, "%s%s", title, result->attributes.estimated ? ", with estimated energy and power" : "");
    document_table(doc, NULL, table);
    return has_rows;
}

static struct bar bar_of(const char *name, const struct estimate *estimate)
{
    return (struct bar){name, estimate->energy_j[COMPONENT_TOTAL], estimate->low_j[COMPONENT_TOTAL],
                        estimate->high_j[COMPONENT_TOTAL]};
}

static struct interval_text show_interval_of(const struct estimate *estimate, enum component component)
{
    struct interval_text shown = {"-"};
    if (!isnan(estimate->low_j[component]))
        text_format(shown.text, sizeof shown.text, "%s to %s", show_joules(estimate->low_j[component]).text,
                    show_joules(estimate->high_j[component]).text);
    return shown;
}

static struct interval_text show_interval(const struct estimate *estimate)
{
    return show_interval_of(estimate, COMPONENT_TOTAL);
}

static const char *show_method(const struct estimate *estimate)
{
    return isnan(estimate->energy_j[COMPONENT_TOTAL]) ? "-" : method_name(estimate->method);
}

static bool is_notably_unresolved(const struct result *result, const struct estimate *estimate)
{
    return estimate->method == METHOD_UNRESOLVED &&
           estimate->high_j[COMPONENT_TOTAL] > NOTABLE_SHARE * result_joules(result);
}

static void note_unresolved(char *list, size_t size, const struct result *result, const struct estimate *estimate,
                            const char *name)
{
    if (is_notably_unresolved(result, estimate))
        text_join(list, size, ", ", "%s", name);
}

static void add_substep(struct text_table *table, const struct result *result, const char *name,
                        const struct substep *phase)
{
    const double joules = phase->estimate.energy_j[COMPONENT_TOTAL], static_j = result->idle_power_w * phase->time_s;
    char note[80] = "";
    if (phase->doubtful_marks)
        text_format(note, sizeof note, "%" PRId64 " flagged mark%s", phase->doubtful_marks,
                    plural((double)phase->doubtful_marks));
    if (phase->marks)
        text_table_add(table, "%s\t%" PRId64 "\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", name, phase->marks,
                       show_seconds(phase->time_s).text, show_joules(joules).text, show_interval(&phase->estimate).text,
                       show_percent(joules / result_joules(result)).text, show_watts(joules / phase->time_s).text,
                       show_joules(static_j).text, show_joules(joules - static_j).text, show_method(&phase->estimate),
                       note);
}

void print_substeps(struct document *doc, const struct result *result)
{
    const struct substeps *phases = &result->substeps;
    char unresolved[256] = "";
    struct text_table table;
    text_table_start(&table,
                     "<substep\tmarks\ttime\tenergy\t95% interval\tshare\tmean power\tstatic\tdynamic\t<method\t<note");
    for (size_t i = 0; i < phases->count && (doc->lists_all || i < LONG_LIST); i++) {
        const struct substep_title title = result_substep_title(result, phases->list[i].substep);
        add_substep(&table, result, title.text, &phases->list[i]);
        note_unresolved(unresolved, sizeof unresolved, result, &phases->list[i].estimate, title.text);
    }
    if (!doc->lists_all && phases->count > LONG_LIST)
        text_table_add(&table, "(--all lists the rest)");
    add_substep(&table, result, "other substeps", &phases->unlisted);
    add_substep(&table, result, "barrier waits", &phases->barriers);
    if (phases->count > 0)
        add_substep(&table, result, "after the last mark", &phases->after_last_mark);
    if (print_section(doc, result, "Substeps (each ends at its mark)", &table))
        document_explain(doc, "A substep is the stretch of each step that ends at one of the program's marks." METHODS);
    explain_unresolved(doc, result, SUBJECT_SUBSTEPS, unresolved);
    struct bar bars[SHORT_LIST];
    char names[SHORT_LIST][sizeof "substep " + sizeof(struct substep_title)];
    const size_t shown = min_size(phases->count, SHORT_LIST);
    for (size_t i = 0; i < shown; i++) {
        text_format(names[i], sizeof names[i], "substep %s",
                    result_substep_title(result, phases->list[i].substep).text);
        bars[i] = bar_of(names[i], &phases->list[i].estimate);
    }
    if (shown > 1)
        draw_bars(doc, "phases", "Energy of each substep, with its 95% interval.", bars, shown);
}

static void add_region(struct text_table *table, const struct result *result, const struct region *region)
{
    const struct region_row *row = region->row;
    const double joules = region->inclusive.energy_j[COMPONENT_TOTAL];
    text_table_add(table, "%s\t%" PRId64 "\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", region_name(row).text, row->calls,
                   show_seconds(row->time_s).text, show_joules(joules).text, show_interval(&region->inclusive).text,
                   show_percent(joules / result_regions_joules(result)).text,
                   show_joules(region->exclusive.energy_j[COMPONENT_TOTAL]).text,
                   show_joules(row->inclusive.static_j).text, show_joules(joules - row->inclusive.static_j).text,
                   show_method(&region->inclusive));
}

static void add_region_components(struct text_table *table, const struct region *region)
{
    const struct region_row *row = region->row;
    const double *joules = region->inclusive.energy_j;
    /* The least and most on a node are direct energies, so they are scaled as the fit scaled the total. */
    const double correction = row->nodes > 1 ? joules[COMPONENT_TOTAL] / row->inclusive.energy_j[COMPONENT_TOTAL] : NAN;
    if (!isnan(correction) || !isnan(add_measured(joules[COMPONENT_CPU], joules[COMPONENT_GPU])))
        text_table_add(
            table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%d\t%s\t%s", region_name(row).text,
            show_joules(joules[COMPONENT_CPU]).text, show_interval_of(&region->inclusive, COMPONENT_CPU).text,
            show_joules(joules[COMPONENT_MEMORY]).text, show_interval_of(&region->inclusive, COMPONENT_MEMORY).text,
            show_joules(joules[COMPONENT_GPU]).text, show_interval_of(&region->inclusive, COMPONENT_GPU).text,
            row->nodes, show_joules(row->least_node_j * correction).text,
            show_joules(row->most_node_j * correction).text);
}

/* Adds a row for each source of a domain that several sources measure. */
static void add_region_meters(struct text_table *table, const struct regions *regions, const struct region *region)
{
    struct source_view views[MAX_SOURCE_VIEWS];
    const size_t count = regions_views(regions, region, views);
    for (size_t i = 0; i < count; i++) {
        size_t same_domain = 0;
        for (size_t j = 0; j < count; j++)
            same_domain += !strcmp(views[i].domain, views[j].domain);
        if (same_domain > 1)
            text_table_add(table, "%s\t%s\t%s\t%s", region_name(region->row).text, views[i].domain, views[i].source,
                           show_joules(views[i].energy_j).text);
    }
}

void print_regions(struct document *doc, const struct result *result)
{
    const struct regions *regions = &result->regions;
    const struct estimate *outside = &regions->outside;
    char unresolved[512] = "";
    struct text_table totals, components, meters;
    text_table_start(&totals, "<region\tcalls\ttime\tenergy\t95% interval\tshare\texclusive\tstatic\tdynamic\t<method");
    text_table_start(
        &components,
        "<region\tCPU\t95% interval\tmemory\t95% interval\tGPU\t95% interval\tnodes\tleast on a node\tmost");
    text_table_start(&meters, "<region\t<covers\t<source\tenergy");
    for (size_t i = 0; i < regions->count && (doc->lists_all || i < LONG_LIST); i++) {
        const struct region *region = regions->by_energy[i];
        add_region(&totals, result, region);
        add_region_components(&components, region);
        add_region_meters(&meters, regions, region);
        note_unresolved(unresolved, sizeof unresolved, result, &region->inclusive, region_name(region->row).text);
    }
    if (!doc->lists_all && regions->count > LONG_LIST)
        text_table_add(&totals, "(--all lists the rest)");
    const double joules = outside->energy_j[COMPONENT_TOTAL];
    if (regions->count > 0)
        text_table_add(&totals, "outside any region\t\t\t%s\t%s\t%s\t%s\t%s\t%s\t%s", show_joules(joules).text,
                       show_interval(outside).text, show_percent(joules / result_regions_joules(result)).text,
                       show_joules(joules).text, show_joules(regions->outside_static_j).text,
                       show_joules(joules - regions->outside_static_j).text, show_method(outside));
    if (print_section(doc, result, "Regions (inclusive)", &totals))
        document_explain(doc,
                         "A region is a named stretch of the program. Its energy includes the regions inside it, and "
                         "its exclusive energy does not." METHODS);
    explain_unresolved(doc, result, SUBJECT_REGIONS, unresolved);
    struct bar bars[SHORT_LIST];
    struct region_name names[SHORT_LIST];
    const size_t shown = min_size(regions->count, SHORT_LIST);
    for (size_t i = 0; i < shown; i++) {
        names[i] = region_name(regions->by_energy[i]->row);
        bars[i] = bar_of(names[i].text, &regions->by_energy[i]->inclusive);
    }
    draw_bars(doc, "regions", "Energy of each region with the regions inside it, and its 95% interval.", bars, shown);
    print_section(doc, result, "Regions by part and node", &components);
    print_section(doc, result, "Regions where two meters see one part, read directly off each", &meters);
}

static void add_function(struct text_table *table, const struct result *result, const struct function *function)
{
    const struct code_use *use = &function->row->use;
    const double *joules = function->estimate.energy_j;
    text_table_add(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s",
                   show_joules(joules[COMPONENT_TOTAL]).text, show_interval(&function->estimate).text,
                   show_percent(joules[COMPONENT_TOTAL] / result_joules(result)).text, show_seconds(use->time_s).text,
                   show_percent(use->time_s / result->last.time_s).text,
                   show_watts(joules[COMPONENT_TOTAL] / use->time_s).text, show_joules(joules[COMPONENT_CPU]).text,
                   show_joules(joules[COMPONENT_MEMORY]).text, show_joules(joules[COMPONENT_GPU]).text,
                   show_count(use->instructions).text, show_method(&function->estimate), function->row->module,
                   function->row->name);
}

void print_functions(struct document *doc, const struct result *result)
{
    const struct functions *functions = &result->functions;
    const size_t shown = min_size(functions->count, SHORT_LIST);
    bool has_unresolved = false;
    struct text_table table;
    text_table_start(&table, "energy\t95% interval\tshare\ttime\tshare\tmean "
                             "power\tCPU\tmemory\tGPU\tinstructions\t<method\t<in\t<function");
    for (size_t i = 0; i < (doc->lists_all ? functions->count : shown); i++) {
        add_function(&table, result, &functions->list[i]);
        has_unresolved |= is_notably_unresolved(result, &functions->list[i].estimate);
    }
    table.has_names_last = true;
    if (print_section(doc, result, "Functions (self)", &table))
        document_explain(doc, "A function's energy leaves out the functions that it calls." METHODS);
    if (!doc->lists_all && functions->count > SHORT_LIST)
        document_paragraph(doc, STYLE_PLAIN, "(--all lists %zu more)", functions->count - SHORT_LIST);
    explain_unresolved(doc, result, SUBJECT_FUNCTIONS, has_unresolved ? "the functions marked unresolved" : "");
    if (functions->unnamed[0])
        document_paragraph(doc, STYLE_CAUTION, "Some are shown by library: %s.", functions->unnamed);
    struct bar bars[SHORT_LIST];
    for (size_t i = 0; i < shown; i++)
        bars[i] = bar_of(functions->list[i].row->name, &functions->list[i].estimate);
    draw_bars(doc, "functions", "Energy of each function, with its 95% interval.", bars, shown);
}
