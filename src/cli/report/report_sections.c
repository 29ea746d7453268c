#include "cli/report/report_sections.h"

#include "cli/report/report_estimates.h"
#include "cli/report/report_figures.h"
#include "cli/report/report_fit.h"
#include "cli/shared/command.h"
#include "common/base/text.h"
#include "common/base/units.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { LONG_LIST = 2 * SHORT_LIST };

bool print_section(struct document *doc, const struct result *result, const char *title, struct text_table *table)
{
    const bool has_rows = table->row_count > 1;
    if (has_rows)
        document_heading(doc, "%s%s", title, result->attributes.estimated ? ", with estimated energy and power" : "");
    document_table(doc, NULL, table);
    return has_rows;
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

/* Whether a region may only launch work on a GPU, and end before that work does. */
static bool may_only_launch(const struct region_row *row, const struct result *result)
{
    if (!strcmp(row->variant, VARIANT_KOKKOS_LAUNCH) || text_after(row->name, "rocblas_") ||
        text_after(row->name, "cublas"))
        return true;
    return (!strcmp(row->variant, VARIANT_NVTX) || !strcmp(row->variant, VARIANT_ROCTX)) &&
           !isnan(result->last.measures.energy_j[COMPONENT_GPU]);
}

static void warn_of_launches(struct document *doc, const struct result *result)
{
    enum { EXAMPLES = 3 };
    char names[EXAMPLES * (sizeof(struct region_name) + 2)] = "";
    size_t count = 0;
    for (size_t i = 0; i < result->regions.count; i++)
        if (may_only_launch(result->regions.by_energy[i]->row, result) && count++ < EXAMPLES)
            text_join(names, sizeof names, ", ", "%s", region_name(result->regions.by_energy[i]->row).text);
    if (count > 0)
        document_paragraph(
            doc, STYLE_CAUTION,
            "These may cover only the launch of GPU kernels: %s%s. A kernel's energy goes to the region that "
            "the host is in while it runs. To give each kernel its own, run with CUDA_LAUNCH_BLOCKING=1 "
            "or HIP_LAUNCH_BLOCKING=1, which is slower.",
            names, count > EXAMPLES ? ", ..." : "");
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
    warn_of_launches(doc, result);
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
