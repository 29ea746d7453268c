/* A comparison of runs as a document. */
#include "cli/compare/compare.h"
#include "cli/shared/plot.h"
#include "cli/shared/printable.h"
#include "common/base/text.h"
#include "common/base/units.h"

enum { GROUPS_LABELLED = 24, ENOUGH_REPEATS = 3 };

static struct printable with_spread(const struct moments *moments, struct shown (*show)(double))
{
    struct printable cell;
    text_copy(cell.text, sizeof cell.text, show(moments->mean).text);
    if (moments->count > 1)
        text_join(cell.text, sizeof cell.text, " +-", "%s",
                  show_percent(moments_deviation(moments) / moments->mean).text);
    return cell;
}

struct printable show_change_interval(struct change change)
{
    struct printable interval = {"-"};
    if (isfinite(change.low + change.high))
        text_format(interval.text, sizeof interval.text, "%s to %s", show_change(change.low).text,
                    show_change(change.high).text);
    else if (change.low == -1)
        text_copy(interval.text, sizeof interval.text, "any");
    else if (isfinite(change.low))
        text_format(interval.text, sizeof interval.text, "%s or more", show_change(change.low).text);
    return interval;
}

static const char *against_noise(struct change change)
{
    static const char *const verdicts[] = {[VERDICT_UNKNOWN] = "noise unknown",
                                           [VERDICT_NOISE] = "within the noise",
                                           [VERDICT_REAL] = "larger than the noise"};
    return verdicts[change.verdict];
}

static void print_best(struct document *doc, const struct groups *groups)
{
    const struct group *best = groups->list, *next = best + 1;
    const struct change change = change_of_group(best, next, COST_ENERGY);
    char interval[80];
    if (isinf(change.high))
        text_format(interval, sizeof interval, "at most %s", show_percent(-change.low).text);
    else
        text_format(interval, sizeof interval, "%s to %s", show_percent(-change.high).text,
                    show_percent(-change.low).text);
    document_paragraph(doc, STYLE_FINDING, "Least energy: %s, with %s. That is %s less than %s (%s; %s).", best->label,
                       show_joules(best->costs[COST_ENERGY].mean).text, show_percent(-change.share).text, next->label,
                       interval, against_noise(change));
    if (change.verdict == VERDICT_UNKNOWN)
        document_paragraph(doc, STYLE_CAUTION,
                           "There are too few repeats: with one run a side, the intervals allow only for the meters. "
                           "Identical runs can differ by several percent, so run each at least %d times.",
                           ENOUGH_REPEATS);
    else if (min_size(best->count, next->count) < ENOUGH_REPEATS)
        document_paragraph(doc, STYLE_CAUTION,
                           "There are too few repeats to know the noise well. Run each at least %d times.",
                           ENOUGH_REPEATS);
    compare_print_most_changed(doc, groups);
    document_paragraph(doc, STYLE_FINDING, "Least time: %s. Least energy-delay product: %s.",
                       groups_best(groups, COST_TIME)->label, groups_best(groups, COST_PRODUCT)->label);
}

/* Runs may have done different amounts of work, so this comes before their totals. */
static void print_best_per_work(struct document *doc, const struct groups *groups)
{
    if (groups->has_unlike_work)
        document_paragraph(doc, STYLE_CAUTION,
                           "Only whole runs are compared, since some have no work, or work in another unit.");
    if (!groups->work_unit)
        return;
    const struct group *best = groups_best(groups, COST_ENERGY_PER_WORK);
    document_paragraph(doc, STYLE_FINDING, "Least energy for its work: %s, with %s/%s.", best->label,
                       show_joules(best->costs[COST_ENERGY_PER_WORK].mean).text, groups->work_unit);
}

static void print_per_work(struct document *doc, const struct groups *groups)
{
    struct text_table table;
    char heading[80];
    if (!groups->work_unit)
        return;
    const struct group *best = groups_best(groups, COST_ENERGY_PER_WORK);
    text_table_start(&table, "<group\tenergy\ttime\tenergy against the least\t95% interval\t<that difference is");
    for (const struct group *group = groups->list; group < groups->list + groups->count; group++) {
        const struct change change = change_of_group(group, best, COST_ENERGY_PER_WORK);
        text_table_add(&table, group == best ? "%s\t%s\t%s" : "%s\t%s\t%s\t%s\t%s\t%s", printable(group->label).text,
                       with_spread(&group->costs[COST_ENERGY_PER_WORK], show_joules).text,
                       with_spread(&group->costs[COST_TIME_PER_WORK], show_seconds).text,
                       show_change(change.share).text, show_change_interval(change).text, against_noise(change));
    }
    text_format(heading, sizeof heading, "For each unit of work (%s)", groups->work_unit);
    document_table(doc, heading, &table);
}

static void print_groups(struct document *doc, const struct groups *groups)
{
    struct text_table table;
    bool has_several_commands = false;
    text_table_start(&table, "<group\truns\tenergy\ttime\tmean power\tenergy x time");
    for (const struct group *group = groups->list; group < groups->list + groups->count; group++) {
        const struct moments *costs = group->costs;
        has_several_commands |= group->has_several_commands;
        text_table_add(&table, "%s\t%zu\t%s\t%s\t%s\t%s", printable(group->label).text, group->count,
                       with_spread(&costs[COST_ENERGY], show_joules).text,
                       with_spread(&costs[COST_TIME], show_seconds).text,
                       with_spread(&costs[COST_POWER], show_watts).text,
                       with_spread(&costs[COST_PRODUCT], show_joule_seconds).text);
    }
    document_table(doc, "Groups, with the mean and standard deviation of their runs", &table);
    if (has_several_commands)
        document_paragraph(
            doc, STYLE_CAUTION,
            "Runs with different command lines share a group. PM_MPI_TAGS or --by file keeps them apart.");
}

static void print_changes(struct document *doc, const struct groups *groups)
{
    struct text_table table;
    text_table_start(&table, "<group\tenergy\t95% interval\t<that difference is\ttime\t95% interval");
    for (size_t i = 1; i < groups->count; i++) {
        const struct change energy = change_of_group(&groups->list[i], groups->list, COST_ENERGY),
                            time = change_of_group(&groups->list[i], groups->list, COST_TIME);
        char chance[32] = "";
        if (!isnan(energy.chance))
            text_format(chance, sizeof chance, energy.chance < 0.001 ? " (p < 0.001)" : " (p = %.3f)", energy.chance);
        text_table_add(&table, "%s\t%s\t%s\t%s%s\t%s\t%s", printable(groups->list[i].label).text,
                       show_change(energy.share).text, show_change_interval(energy).text, against_noise(energy), chance,
                       show_change(time.share).text, show_change_interval(time).text);
    }
    document_table(doc, "Against the group with least energy", &table);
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
    if (groups->count > 1) {
        print_best_per_work(doc, groups);
        print_best(doc, groups);
    }
    if (comparison->series)
        compare_print_scaling(doc, comparison);
    print_groups(doc, groups);
    print_changes(doc, groups);
    print_per_work(doc, groups);
    print_set_aside(doc, comparison);
    draw_groups(doc, groups);
    compare_print_phases(doc, groups);
}
