/* The sections that --scaling adds to a comparison's document. */
#include "cli/compare/compare.h"
#include "cli/shared/plot.h"
#include "cli/shared/printable.h"
#include "common/base/text.h"
#include "common/base/units.h"

/* Below this efficiency, more cores are said not to pay. */
#define LEAST_EFFICIENCY 0.7

enum { PHASES_SHOWN = 16, CURVE_POINTS = 60 };

static struct shown show_ratio(double ratio)
{
    struct shown shown = {"-"};
    if (isfinite(ratio))
        text_format(shown.text, sizeof shown.text, "%.3f", ratio);
    return shown;
}

/* The last point up to which every point is efficient. */
static const struct scaling_point *last_efficient(const struct series *series, const struct scaling_law *law)
{
    const struct scaling_point *point = series->points;
    while (point + 1 < series->points + series->count && scaling_efficiency(law, point + 1) >= LEAST_EFFICIENCY)
        point++;
    return point;
}

static void print_answer(struct document *doc, const struct series *series, const struct scaling_law *law)
{
    const struct scaling_point *efficient = last_efficient(series, law),
                               *shown = efficient == series->points ? efficient + 1 : efficient;
    const char *unit = series->unit;
    const struct shown energy = show_change(scaling_relative_energy(law, shown) - 1);
    char verdict[96];
    if (efficient == series->points)
        text_format(verdict, sizeof verdict, "More %s do not pay", unit);
    else if (efficient->size == law->last.size)
        text_format(verdict, sizeof verdict, "More %s pay", unit);
    else
        text_format(verdict, sizeof verdict, "More %s pay up to %.0f, and not beyond", unit, efficient->size);
    if (law->is_weak)
        document_paragraph(doc, STYLE_FINDING,
                           "The time does not fall, which is weak scaling if the work grew with the size. %s then: "
                           "from %.0f to %.0f %s, the time changes by %s, and the energy for the same work by %s. If "
                           "the work did not grow, more %s only cost energy.",
                           verdict, law->base.size, shown->size, unit,
                           show_change(shown->time_s / law->base.time_s - 1).text, energy.text, unit);
    else
        document_paragraph(doc, STYLE_FINDING,
                           "%s: from %.0f to %.0f %s, the run gets %.1f times as fast, and its energy changes by %s.",
                           verdict, law->base.size, shown->size, unit, law->base.time_s / shown->time_s, energy.text);
    document_paragraph(doc, STYLE_NOTE, "Rule: a size pays if it has at least %.0f%% of the ideal speed.",
                       100 * LEAST_EFFICIENCY);
}

static void add_point(struct text_table *table, const struct scaling_law *law, const struct scaling_point *point,
                      const char *label)
{
    text_table_add(table, "%.0f\t%s\t%s\t%s\t%s\t%s\t%s\t%s", point->size, show_seconds(point->time_s).text,
                   show_ratio(scaling_efficiency(law, point) * point->size / law->base.size).text,
                   show_percent(scaling_efficiency(law, point)).text, show_joules(point->energy_j).text,
                   show_ratio(1 / scaling_relative_energy(law, point)).text,
                   show_ratio(law->base.energy_j / scaling_energy(law, point)).text, printable(label).text);
}

static void print_points(struct document *doc, const struct comparison *comparison, const struct scaling_law *law)
{
    const struct series *series = comparison->series;
    char headings[160];
    text_format(headings, sizeof headings, "%s\ttime\tspeedup\tefficiency\tenergy\tenergy speedup\tby the law\t<group",
                series->unit);
    struct text_table table;
    text_table_start(&table, headings);
    for (size_t i = 0; i < series->count; i++)
        add_point(&table, law, &series->points[i], series->groups[i]->label);
    for (size_t i = 0; !isnan(law->serial_share) && i < comparison->size_count; i++) {
        const struct scaling_point point = scaling_predict(law, comparison->sizes[i]);
        add_point(&table, law, &point,
                  law->last.nodes == law->base.nodes ? "predicted, not run; on as many nodes" : "predicted, not run");
    }
    document_table(doc, law->is_weak ? "Weak scaling, with speedups for the same work" : "Scaling", &table);
}

static void print_laws(struct document *doc, const struct series *series, const struct scaling_law *law)
{
    if (law->worst_time_error > WORST_FIT)
        document_paragraph(doc, STYLE_CAUTION, "Amdahl's law misses the time of a run by %s, so nothing is predicted.",
                           show_percent(law->worst_time_error).text);
    else
        document_paragraph(doc, STYLE_PLAIN, "By Amdahl's law, %s of the base run's time is serial.",
                           show_percent(law->serial_share).text);
    if (law->worst_error > WORST_FIT)
        document_paragraph(doc, STYLE_CAUTION, "The law for energy misses a run by %s, so it is not used.",
                           show_percent(law->worst_error).text);
    else if (isnan(law->dynamic_share))
        document_paragraph(doc, STYLE_PLAIN,
                           "Time scales so well that these runs can't show the dynamic share of its energy.");
    else
        document_paragraph(
            doc, STYLE_PLAIN,
            "By the law for energy, %s of its energy is dynamic, and every run is within %s of that law.",
            show_percent(law->dynamic_share).text, show_percent(law->worst_error).text);
    if (!isnan(measured_dynamic_share(series->groups[0])))
        document_paragraph(doc, STYLE_PLAIN, "By its idle power, %s is dynamic.",
                           show_percent(measured_dynamic_share(series->groups[0])).text);
    if (series->count == 2)
        document_paragraph(doc, STYLE_CAUTION, "Two sizes can hardly test the laws. Run a third.");
}

static void draw_speedups(struct document *doc, const struct comparison *comparison, const struct scaling_law *law)
{
    const struct series *series = comparison->series;
    struct plot plot;
    if (!plot_begin(&plot, doc, 340))
        return;
    double least = law->base.size, most = series->points[series->count - 1].size;
    for (size_t i = 0; i < comparison->size_count; i++) {
        least = fmin(least, comparison->sizes[i]);
        most = fmax(most, comparison->sizes[i]);
    }
    plot_put(&plot, "$runs << END\n");
    for (const struct scaling_point *point = series->points; point < series->points + series->count; point++)
        plot_put(&plot, "%g %g %g\n", point->size, law->base.time_s / point->time_s,
                 law->base.energy_j / point->energy_j);
    plot_put(&plot, "END\n$law << END\n");
    for (int i = 0; i <= CURVE_POINTS; i++) {
        const struct scaling_point point = scaling_predict(law, least * pow(most / least, (double)i / CURVE_POINTS));
        plot_put(&plot, "%g %g %g\n", point.size, law->base.time_s / point.time_s, law->base.energy_j / point.energy_j);
    }
    plot_put(&plot,
             "END\nset multiplot layout 1,2 margins 0.09,0.96,0.18,0.89 spacing 0.1,0\nset logscale x 2\nset xrange "
             "[%g:%g]\nset yrange [0:*]\nset xlabel 'Size (%s)'\n"
             "set ylabel 'Speedup, T1/Tp'\nplot $law using 1:2 with lines lt 8 lw 1.5 title 'law', $runs using 1:2 "
             "with points lt 5 pt 7 title 'runs'\n"
             "set offsets 0, 0, graph 0.05, 0\nset ylabel 'Energy speedup, E1/Ep'\nplot $law using 1:3 with lines lt 8 "
             "lw 1.5 title 'law', $runs using 1:3 with points lt 2 pt 7 title 'runs'\nunset multiplot\n",
             least / 1.15, most * 1.15, series->unit);
    plot_end(&plot, "scaling",
             "Speedups over the smallest run, and Amdahl's laws for time and energy as fitted to them.");
}

static void print_phases(struct document *doc, struct series *series, enum phase_kind kind)
{
    char headings[160], title[96];
    text_format(headings, sizeof headings, "base energy\tspeedup\tenergy speedup\tserial\tdynamic\t<%s",
                phase_kind_names[kind]);
    struct text_table table;
    text_table_start(&table, headings);
    const struct phase_cost **phases = phases_in_order(series->groups[0], kind);
    /* Each series_fit below refills the points with that phase's time and energy. */
    const struct scaling_point *last = &series->points[series->count - 1];
    for (size_t i = 0; i < series->groups[0]->phase_counts[kind] && (doc->lists_all || i < PHASES_SHOWN); i++) {
        const struct scaling_law law = series_fit(series, kind, phases[i]->name);
        text_table_add(&table, "%s\t%s\t%s\t%s\t%s\t%s", show_joules(law.base.energy_j).text,
                       show_ratio(law.base.time_s / last->time_s).text,
                       show_ratio(law.base.energy_j / last->energy_j).text, show_percent(law.serial_share).text,
                       show_percent(law.dynamic_share).text, phase_title(phases[i]).text);
    }
    free(phases);
    table.has_names_last = true;
    text_format(title, sizeof title, "Scaling by %s, from %.0f to %.0f %s", phase_kind_names[kind],
                series->points[0].size, last->size, series->unit);
    document_table(doc, title, &table);
}

void compare_print_scaling(struct document *doc, const struct comparison *comparison)
{
    const struct scaling_law law = series_fit(comparison->series, PHASE_KIND_SUBSTEP, NULL);
    print_answer(doc, comparison->series, &law);
    print_points(doc, comparison, &law);
    if (law.is_weak)
        return;
    print_laws(doc, comparison->series, &law);
    if (!isnan(law.serial_share))
        draw_speedups(doc, comparison, &law);
    for (int kind = 0; kind < PHASE_KINDS; kind++)
        print_phases(doc, comparison->series, (enum phase_kind)kind);
}
