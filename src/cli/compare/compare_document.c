/* A comparison of runs as a document. */
#include "cli/compare/compare.h"
#include "cli/shared/plot.h"
#include "cli/shared/printable.h"
#include "common/base/text.h"
#include "common/base/units.h"

enum { PHASES_SHOWN = 16, GROUPS_SHOWN = TEXT_TABLE_MAX_COLUMNS - 1, GROUPS_LABELLED = 24 };

static struct printable with_spread(const struct moments *moments, struct shown (*show)(double))
{
    struct printable cell;
    text_copy(cell.text, sizeof cell.text, show(moments->mean).text);
    if (moments->count > 1)
        text_join(cell.text, sizeof cell.text, " +-", "%s",
                  show_percent(moments_deviation(moments) / moments->mean).text);
    return cell;
}

static const char *against_noise(const struct group *a, const struct group *b, enum cost cost)
{
    static const char *const verdicts[] = {[VERDICT_UNKNOWN] = "noise unknown",
                                           [VERDICT_NOISE] = "within the noise",
                                           [VERDICT_REAL] = "larger than the noise"};
    return verdicts[moments_compare(&a->costs[cost], &b->costs[cost])];
}

static void print_best(struct document *doc, const struct groups *groups)
{
    const struct group *best = groups->list, *next = best + 1;
    document_paragraph(doc, STYLE_FINDING, "Least energy: %s, with %s. That is %s less than %s (%s).", best->label,
                       show_joules(best->costs[COST_ENERGY].mean).text,
                       show_percent(1 - best->costs[COST_ENERGY].mean / next->costs[COST_ENERGY].mean).text,
                       next->label, against_noise(best, next, COST_ENERGY));
    document_paragraph(doc, STYLE_FINDING, "Least time: %s. Least energy-delay product: %s.",
                       groups_best(groups, COST_TIME)->label, groups_best(groups, COST_PRODUCT)->label);
    if (moments_compare(&best->costs[COST_ENERGY], &next->costs[COST_ENERGY]) == VERDICT_UNKNOWN)
        document_paragraph(doc, STYLE_NOTE, "Repeat the runs to learn the noise.");
}

static void print_groups(struct document *doc, const struct groups *groups)
{
    struct text_table table;
    bool has_several_commands = false;
    text_table_start(&table,
                     "<group\truns\tenergy\ttime\tmean power\tenergy x time\tenergy over best\t<that difference is");
    for (const struct group *group = groups->list; group < groups->list + groups->count; group++) {
        const struct moments *costs = group->costs;
        const bool is_best = group == groups->list;
        has_several_commands |= group->has_several_commands;
        text_table_add(
            &table, "%s\t%zu\t%s\t%s\t%s\t%s\t%s\t%s", printable(group->label).text, group->count,
            with_spread(&costs[COST_ENERGY], show_joules).text, with_spread(&costs[COST_TIME], show_seconds).text,
            with_spread(&costs[COST_POWER], show_watts).text,
            with_spread(&costs[COST_PRODUCT], show_joule_seconds).text,
            is_best ? "" : show_change(costs[COST_ENERGY].mean / groups->list->costs[COST_ENERGY].mean - 1).text,
            is_best ? "" : against_noise(group, groups->list, COST_ENERGY));
    }
    document_table(doc, "Groups, with the mean and standard deviation of their runs", &table);
    if (has_several_commands)
        document_paragraph(
            doc, STYLE_CAUTION,
            "Runs with different command lines share a group. PM_MPI_TAGS or --by file keeps them apart.");
}

static void draw_groups(struct document *doc, const struct groups *groups)
{
    double most_j = 0, most_s = 0;
    for (size_t i = 0; i < groups->count; i++) {
        most_j = fmax(most_j, groups->list[i].costs[COST_ENERGY].mean);
        most_s = fmax(most_s, groups->list[i].costs[COST_TIME].mean);
    }
    struct plot plot;
    if (groups->count == 0 || !plot_begin(&plot, doc, 420))
        return;
    const struct axis_unit joules = plot_unit(most_j, "J"), seconds = plot_unit(most_s, "s");
    plot_put(&plot,
             "set key outside right top vertical\nset grid xtics ytics\nset offsets graph 0.06, graph 0.06, graph "
             "0.06, graph 0.06\nset xlabel 'Time (%s)'\nset ylabel 'Energy (%s)'\n",
             seconds.name, joules.name);
    for (size_t i = 0; i < groups->count; i++) {
        plot_put(&plot, "$g%zu << END\n", i);
        for (const struct compared_run **run = groups->list[i].runs; run < groups->list[i].runs + groups->list[i].count;
             run++)
            plot_put(&plot, "%g %g\n", (*run)->time_s / seconds.size, (*run)->energy_j / joules.size);
        plot_put(&plot, "END\n");
    }
    plot_put(&plot, "plot ");
    for (size_t i = 0; i < groups->count; i++)
        plot_put(&plot, "$g%zu with points lt %zu pt %zu ps 1.1 title %s, ", i, (i + 1) % PLOT_COLOURS + 1,
                 5 + 2 * ((i + 1 + i / 40) % 5), i < GROUPS_LABELLED ? plot_quote(groups->list[i].label).text : "''");
    plot_put(&plot, "\n");
    plot_end(&plot, "energy-time", "Energy against time, a point for each run. Lower and further left is better.");
}

static void add_phase(struct text_table *table, const struct groups *groups, enum phase_kind kind, const char *name)
{
    char cells[GROUPS_SHOWN * 64] = "";
    const struct phase_cost *base = group_phase(groups->list, kind, name);
    for (size_t i = 0; i < min_size(groups->count, GROUPS_SHOWN); i++) {
        const struct phase_cost *phase = group_phase(&groups->list[i], kind, name);
        text_join(cells, sizeof cells, "", "%s", show_joules(phase ? phase->energy_j : NAN).text);
        if (i > 0 && phase && base && base->energy_j > 0)
            text_join(cells, sizeof cells, " ", "(%s)", show_change(phase->energy_j / base->energy_j - 1).text);
        text_join(cells, sizeof cells, "", "\t");
    }
    text_table_add(table, "%s%s", cells, name);
}

/* Takes phases from the top of every group's list, so that a phase that only a worse group has is seen too. */
static void print_phases(struct document *doc, const struct groups *groups, enum phase_kind kind)
{
    static const char *const headings[PHASE_KINDS][2] = {
        {"Energy by substep", "substep"}, {"Energy by region", "region"}, {"Energy by function", "function"}};
    const size_t columns = min_size(groups->count, GROUPS_SHOWN);
    char column_headings[GROUPS_SHOWN * 48] = "";
    for (size_t i = 0; i < columns; i++)
        text_join(column_headings, sizeof column_headings, "", "%.40s\t", printable(groups->list[i].label).text);
    text_join(column_headings, sizeof column_headings, "", "<%s", headings[kind][1]);
    struct text_table table;
    text_table_start(&table, column_headings);
    for (size_t i = 0; i < columns; i++) {
        const struct phase_cost **phases = phases_in_order(&groups->list[i], kind);
        for (size_t j = 0; j < groups->list[i].phase_counts[kind] && (doc->lists_all || j < PHASES_SHOWN); j++) {
            size_t row = 1;
            while (row < table.row_count &&
                   strcmp(table.rows[row].cells[columns], printable(phases[j]->name).text) != 0)
                row++;
            if (row == table.row_count)
                add_phase(&table, groups, kind, phases[j]->name);
        }
        free(phases);
    }
    document_table(doc, headings[kind][0], &table);
}

static void print_set_aside(struct document *doc, const struct comparison *comparison)
{
    struct text_table table;
    text_table_start(&table, "<file\tenergy\ttime\t<of\t<why");
    for (const struct compared_run *run = comparison->runs; run < comparison->runs + comparison->run_count; run++)
        if (groups_exclusion(&comparison->groups, run))
            text_table_add(&table, "%s\t%s\t%s\t%s\t%s", printable(run->path).text, show_joules(run->energy_j).text,
                           show_seconds(run->time_s).text, isnan(run->energy_j) ? "-" : run->basis,
                           groups_exclusion(&comparison->groups, run));
    document_table(doc, "Set aside, and neither averaged nor ranked", &table);
}

void compare_print(struct document *doc, const void *data)
{
    const struct comparison *comparison = data;
    const struct groups *groups = &comparison->groups;
    char title[64];
    text_format(title, sizeof title, "%zu run%s in %zu group%s", comparison->run_count,
                plural((double)comparison->run_count), groups->count, plural((double)groups->count));
    document_begin(doc, title);
    if (groups->count > 0)
        document_paragraph(doc, groups->list->runs[0]->attributes.estimated ? STYLE_CAUTION : STYLE_PLAIN,
                           "The energy is %s%s.", groups->list->runs[0]->attributes.estimated ? "" : "that of ",
                           groups->basis);
    if (groups->count > 1)
        print_best(doc, groups);
    print_groups(doc, groups);
    print_set_aside(doc, comparison);
    draw_groups(doc, groups);
    if (comparison->series)
        compare_print_scaling(doc, comparison);
    for (int kind = 0; groups->count > 0 && kind < PHASE_KINDS; kind++)
        print_phases(doc, groups, (enum phase_kind)kind);
}
