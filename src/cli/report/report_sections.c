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

/* A smaller piece of the run is not worth a sentence. */
#define NOTABLE_SHARE 0.001

struct text {
    char text[80];
};

void show_section(struct page *page, const struct result *result, const char *title, struct grid *grid)
{
    if (grid->row_count > 1)
        page_heading(page, "%s%s", title, result->attributes.estimated ? " (energy and power are estimates)" : "");
    page_table(page, NULL, grid);
}

static struct bar bar_of(const char *name, const struct estimate *estimate)
{
    return (struct bar){name, estimate->energy_j[COMPONENT_TOTAL], estimate->low_j[COMPONENT_TOTAL],
                        estimate->high_j[COMPONENT_TOTAL]};
}

static struct text show_interval_of(const struct estimate *estimate, enum component component)
{
    struct text shown = {"-"};
    if (!isnan(estimate->low_j[component]))
        text_format(shown.text, sizeof shown.text, "%s to %s", show_joules(estimate->low_j[component]).text,
                    show_joules(estimate->high_j[component]).text);
    return shown;
}

static struct text show_interval(const struct estimate *estimate)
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

static void add_phase(struct grid *grid, const struct result *result, const char *name, const struct phase *phase)
{
    const double joules = phase->estimate.energy_j[COMPONENT_TOTAL], static_j = result->idle_power_w * phase->time_s;
    char note[80] = "";
    if (phase->doubtful_marks)
        text_format(note, sizeof note, "%" PRId64 " flagged mark%s", phase->doubtful_marks,
                    plural((double)phase->doubtful_marks));
    if (phase->marks)
        grid_add(grid, "%s\t%" PRId64 "\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", name, phase->marks,
                 show_seconds(phase->time_s).text, show_joules(joules).text, show_interval(&phase->estimate).text,
                 show_percent(joules / result_joules(result)).text, show_watts(joules / phase->time_s).text,
                 show_joules(static_j).text, show_joules(joules - static_j).text, show_method(&phase->estimate), note);
}

void show_phases(struct page *page, const struct result *result)
{
    const struct phases *phases = &result->phases;
    char unresolved[256] = "";
    struct grid grid;
    grid_start(&grid,
               "<substep\tmarks\ttime\tenergy\t95% interval\tshare\tmean power\tstatic\tdynamic\t<method\t<note");
    for (size_t i = 0; i < phases->count && (page->lists_all || i < LONG_LIST); i++) {
        char name[16];
        text_format(name, sizeof name, "%d", phases->list[i].substep);
        add_phase(&grid, result, name, &phases->list[i]);
        note_unresolved(unresolved, sizeof unresolved, result, &phases->list[i].estimate, name);
    }
    if (!page->lists_all && phases->count > LONG_LIST)
        grid_add(&grid, "(--all lists the rest)");
    add_phase(&grid, result, "other substeps", &phases->unlisted);
    add_phase(&grid, result, "barrier waits", &phases->barriers);
    if (phases->count > 0)
        add_phase(&grid, result, "after the last mark", &phases->after_last_mark);
    show_section(page, result, "Substeps, each from the mark before to its own", &grid);
    explain_unresolved(page, result, SUBJECT_SUBSTEPS, unresolved);
    struct bar bars[SHORT_LIST];
    char names[SHORT_LIST][24];
    const size_t shown = min_size(phases->count, SHORT_LIST);
    for (size_t i = 0; i < shown; i++) {
        text_format(names[i], sizeof names[i], "substep %d", phases->list[i].substep);
        bars[i] = bar_of(names[i], &phases->list[i].estimate);
    }
    if (shown > 1)
        draw_bars(page, "phases", "Energy of each substep, with its 95% interval.", bars, shown);
}

static void add_region(struct grid *grid, const struct result *result, const struct region *region)
{
    const struct region_row *row = region->row;
    const double joules = region->inclusive.energy_j[COMPONENT_TOTAL];
    grid_add(grid, "%s\t%" PRId64 "\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", region_name(row).text, row->calls,
             show_seconds(row->time_s).text, show_joules(joules).text, show_interval(&region->inclusive).text,
             show_percent(joules / result_regions_joules(result)).text,
             show_joules(region->exclusive.energy_j[COMPONENT_TOTAL]).text, show_joules(row->inclusive.static_j).text,
             show_joules(joules - row->inclusive.static_j).text, show_method(&region->inclusive));
}

static void add_region_parts(struct grid *grid, const struct region *region)
{
    const struct region_row *row = region->row;
    const double *joules = region->inclusive.energy_j;
    const double correction = row->nodes > 1 ? joules[COMPONENT_TOTAL] / row->inclusive.energy_j[COMPONENT_TOTAL] : NAN;
    if (!isnan(correction) || !isnan(add_measured(joules[COMPONENT_CPU], joules[COMPONENT_GPU])))
        grid_add(grid, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%d\t%s\t%s", region_name(row).text,
                 show_joules(joules[COMPONENT_CPU]).text, show_interval_of(&region->inclusive, COMPONENT_CPU).text,
                 show_joules(joules[COMPONENT_MEMORY]).text,
                 show_interval_of(&region->inclusive, COMPONENT_MEMORY).text, show_joules(joules[COMPONENT_GPU]).text,
                 show_interval_of(&region->inclusive, COMPONENT_GPU).text, row->nodes,
                 show_joules(row->least_node_j * correction).text, show_joules(row->most_node_j * correction).text);
}

/* One row for each source that sees a domain. */
static void add_region_meters(struct grid *grid, const struct regions *regions, const struct region *region)
{
    struct source_view views[MAX_SOURCE_VIEWS];
    const size_t count = regions_views(regions, region, views);
    for (size_t i = 0; i < count; i++) {
        size_t rivals = 0;
        for (size_t j = 0; j < count; j++)
            rivals += !strcmp(views[i].domain, views[j].domain);
        if (rivals > 1)
            grid_add(grid, "%s\t%s\t%s\t%s", region_name(region->row).text, views[i].domain, views[i].source,
                     show_joules(views[i].energy_j).text);
    }
}

void show_regions(struct page *page, const struct result *result)
{
    const struct regions *regions = &result->regions;
    const struct estimate *outside = &regions->outside;
    char unresolved[512] = "";
    struct grid main, parts, meters;
    grid_start(&main, "<region\tcalls\ttime\tenergy\t95% interval\tshare\texclusive\tstatic\tdynamic\t<method");
    grid_start(&parts,
               "<region\tCPU\t95% interval\tmemory\t95% interval\tGPU\t95% interval\tnodes\tleast on a node\tmost");
    grid_start(&meters, "<region\t<covers\t<source\tenergy");
    for (size_t i = 0; i < regions->count && (page->lists_all || i < LONG_LIST); i++) {
        const struct region *region = regions->by_energy[i];
        add_region(&main, result, region);
        add_region_parts(&parts, region);
        add_region_meters(&meters, regions, region);
        note_unresolved(unresolved, sizeof unresolved, result, &region->inclusive, region_name(region->row).text);
    }
    if (!page->lists_all && regions->count > LONG_LIST)
        grid_add(&main, "(--all lists the rest)");
    const double joules = outside->energy_j[COMPONENT_TOTAL];
    if (regions->count > 0)
        grid_add(&main, "outside any region\t\t\t%s\t%s\t%s\t%s\t%s\t%s\t%s", show_joules(joules).text,
                 show_interval(outside).text, show_percent(joules / result_regions_joules(result)).text,
                 show_joules(joules).text, show_joules(regions->outside_static_j).text,
                 show_joules(joules - regions->outside_static_j).text, show_method(outside));
    show_section(page, result, "Regions, with those inside them", &main);
    explain_unresolved(page, result, SUBJECT_REGIONS, unresolved);
    struct bar bars[SHORT_LIST];
    struct region_name names[SHORT_LIST];
    const size_t shown = min_size(regions->count, SHORT_LIST);
    for (size_t i = 0; i < shown; i++) {
        names[i] = region_name(regions->by_energy[i]->row);
        bars[i] = bar_of(names[i].text, &regions->by_energy[i]->inclusive);
    }
    draw_bars(page, "regions", "Energy of each region with those inside it, and its 95% interval.", bars, shown);
    show_section(page, result, "Regions by part and node", &parts);
    show_section(page, result, "Regions where two meters see one part, read directly off each", &meters);
}

static void add_function(struct grid *grid, const struct result *result, const struct function *function)
{
    const struct code_use *use = &function->row->use;
    const double *joules = function->estimate.energy_j;
    grid_add(grid, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", show_joules(joules[COMPONENT_TOTAL]).text,
             show_interval(&function->estimate).text,
             show_percent(joules[COMPONENT_TOTAL] / result_joules(result)).text, show_seconds(use->time_s).text,
             show_percent(use->time_s / result->last.time_s).text,
             show_watts(joules[COMPONENT_TOTAL] / use->time_s).text, show_joules(joules[COMPONENT_CPU]).text,
             show_joules(joules[COMPONENT_MEMORY]).text, show_joules(joules[COMPONENT_GPU]).text,
             show_count(use->instructions).text, show_method(&function->estimate), function->row->module,
             function->row->name);
}

void show_functions(struct page *page, const struct result *result)
{
    const struct functions *functions = &result->functions;
    const size_t shown = min_size(functions->count, SHORT_LIST);
    bool has_unresolved = false;
    struct grid grid;
    grid_start(&grid, "energy\t95% interval\tshare\ttime\tshare\tmean "
                      "power\tCPU\tmemory\tGPU\tinstructions\t<method\t<in\t<function");
    for (size_t i = 0; i < (page->lists_all ? functions->count : shown); i++) {
        add_function(&grid, result, &functions->list[i]);
        has_unresolved |= is_notably_unresolved(result, &functions->list[i].estimate);
    }
    show_section(page, result, "Functions, without those that they call", &grid);
    if (!page->lists_all && functions->count > SHORT_LIST)
        page_say(page, TONE_PLAIN, "(--all lists %zu more)", functions->count - SHORT_LIST);
    explain_unresolved(page, result, SUBJECT_FUNCTIONS, has_unresolved ? "the functions marked unresolved" : "");
    if (functions->unnamed[0])
        page_say(page, TONE_CAUTION, "Some are shown by library: %s.", functions->unnamed);
    struct bar bars[SHORT_LIST];
    for (size_t i = 0; i < shown; i++)
        bars[i] = bar_of(functions->list[i].row->name, &functions->list[i].estimate);
    draw_bars(page, "functions", "Energy of each function, with its 95% interval.", bars, shown);
}
