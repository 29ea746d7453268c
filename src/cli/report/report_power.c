/* The figures of a run's power. */
#include "analysis/run/power.h"
#include "cli/report/report_figures.h"
#include "cli/shared/command.h"
#include "cli/shared/plot.h"
#include "common/base/text.h"
#include "common/base/units.h"

#include <stdlib.h>

enum { REGIONS_SHOWN = 6, STRIP_HEIGHT = 20, HISTOGRAM_BARS = 60, NAMED_NODES = 16 };

struct view {
    struct page *page;
    const struct result *result;
    const struct power *power;
    struct axis_unit time, watts;
    bool has[COMPONENT_COUNT], has_peaks;
    double greatest_w, peak_w;
};

/* Where rank 0 was in each of the regions with most energy. */
struct strips {
    const struct view *view;
    size_t count;
    bool is_in[REGIONS_SHOWN][POWER_BINS + 1];
};

static bool take_visits(const void *rows, size_t count, void *context)
{
    struct strips *strips = context;
    const struct regions *regions = &strips->view->result->regions;
    const double bin_s = strips->view->power->bin_s;
    const struct visit_row *visit = rows, *end = visit + count;
    for (; visit < end && visit->rank == 0; visit++) {
        for (size_t i = 0; visit->path > 0 && (size_t)visit->path < regions->path_count && i < strips->count; i++) {
            if (regions->by_energy[i] != &regions->list[regions->paths[visit->path].region])
                continue;
            const size_t last = (size_t)fmin(POWER_BINS - 1, fmax(0, visit->end_s / bin_s));
            for (size_t bin = (size_t)fmin(POWER_BINS, fmax(0, visit->start_s / bin_s)); bin <= last; bin++)
                strips->is_in[i][bin] = true;
        }
    }
    return visit == end;
}

static void put_strips(struct plot *plot, const struct strips *strips)
{
    const struct view *view = strips->view;
    const double bin = view->power->bin_s / view->time.size;
    plot_put(plot, "$strips << END\n0 0 0\n");
    for (size_t i = 0; i < strips->count; i++) {
        for (size_t first = 0, end; first < POWER_BINS; first = end + 1) {
            for (end = first; strips->is_in[i][end];)
                end++;
            if (end > first)
                plot_put(plot, "%g %g %zu\n", (double)first * bin, (double)end * bin, i);
        }
    }
    plot_put(plot, "END\nset ytics scale 0 font ',11' (");
    for (size_t i = 0; i < strips->count; i++) {
        char name[20];
        text_copy(name, sizeof name, region_name(view->result->regions.by_energy[i]->row).text);
        plot_put(plot, "%s%s %zu", i ? ", " : "", plot_quote_tic(name).text, i);
    }
    plot_put(plot,
             ")\nunset key\nunset ylabel\nunset grid\nset yrange [%g:-0.5]\n"
             "plot $strips using 1:3:1:2:($3-0.36):($3+0.36) with boxxyerror lc rgb '#7d8ba0'\n",
             (double)strips->count - 0.5);
}

/* Columns: time, each figure, the peak, and the running sums of the parts. */
static void put_curves(struct plot *plot, const struct view *view, double greatest_w)
{
    const struct power *power = view->power;
    plot_put(plot, "$power << END\n");
    for (size_t bin = 0; bin < POWER_BINS; bin++) {
        plot_put(plot, "%g", ((double)bin + 0.5) * power->bin_s / view->time.size);
        for (int component = 0; component < COMPONENT_COUNT; component++)
            plot_put(plot, " %g", power->watts[component][bin] / view->watts.size);
        plot_put(plot, " %g", fmax(power->peak_w[bin], power->watts[COMPONENT_TOTAL][bin]) / view->watts.size);
        double sum = 0;
        for (int component = COMPONENT_CPU; component < COMPONENT_COUNT; component++)
            plot_put(plot, " %g", (sum = add_measured(sum, power->watts[component][bin])) / view->watts.size);
        plot_put(plot, "\n");
    }
    plot_put(plot, "END\nset xrange [0:%g]\nset yrange [0:%g]\nset ylabel 'Power (%s)'\n",
             view->power->time_s / view->time.size, 1.06 * greatest_w / view->watts.size, view->watts.name);
}

/* A short phase has a power in the tables that no curve reaches. */
static void say_unfitted(char *caption, size_t size, const struct view *view)
{
    const double tick_s = meters_longest_tick(view->result->sensors, view->result->sensor_count);
    if (tick_s > 0)
        text_join(caption, size, " ",
                  "It is not fitted: anything shorter than about %s is averaged with its neighbours.",
                  show_seconds(fmax(tick_s, view->power->bin_s)).text);
}

static void draw_over_time(const struct view *view)
{
    struct strips strips = {.view = view, .count = min_size(view->result->regions.count, REGIONS_SHOWN)};
    if (reader_count(view->result->reader, &region_visits_table) == 0 ||
        !reader_scan(view->result->reader, &region_visits_table, take_visits, &strips))
        strips.count = 0;
    const int strips_height = (int)strips.count * STRIP_HEIGHT, height = 340 + strips_height;
    struct plot plot;
    if (!plot_begin(&plot, view->page, height))
        return;
    put_curves(&plot, view, fmax(view->greatest_w, view->peak_w));
    const double bottom = 56.0 / height, middle = (56.0 + strips_height) / height;
    plot_put(
        &plot,
        "set multiplot\nset lmargin screen %g\nset rmargin screen 0.96\nset tmargin screen %g\nset bmargin screen %g\n",
        strips.count ? 0.16 : 0.09, 1 - 34.0 / height, middle + (strips.count ? 0.025 : 0));
    plot_put(&plot, strips.count ? "set format x ''\nplot " : "set xlabel 'Time (%s)'\nplot ", view->time.name);
    if (view->has_peaks)
        plot_put(&plot, "$power using 1:2:6 with filledcurves lc rgb '#c9ced6' title 'peaks', ");
    for (int component = 0; component < COMPONENT_COUNT; component++)
        if (view->has[component])
            plot_put(&plot, "$power using 1:%d with lines lt %d lw 1.4 title '%s', ", component + 2, component + 1,
                     component_name((enum component)component));
    plot_put(&plot, "\nset format x '%%.10g'\nset xlabel 'Time (%s)'\nset tmargin screen %g\nset bmargin screen %g\n",
             view->time.name, middle, bottom);
    if (strips.count)
        put_strips(&plot, &strips);
    plot_put(&plot, "unset multiplot\n");
    char caption[512] = "Power of the whole job over time, by part.";
    say_unfitted(caption, sizeof caption, view);
    if (view->has_peaks)
        text_join(caption, sizeof caption, " ", "The band reaches the sum of each meter's highest sample.");
    if (strips.count)
        text_join(caption, sizeof caption, " ",
                  "Below, when rank 0 was in the regions with most energy; of frequent calls, a sample.");
    plot_end(&plot, "power", caption);
}

static void draw_distribution(const struct view *view)
{
    const struct power *power = view->power;
    size_t low = POWER_LEVELS, high = 0;
    double total_s = 0, sum_s = 0;
    for (size_t level = 0; level < POWER_LEVELS; level++) {
        total_s += power->seconds_at[level];
        low = power->seconds_at[level] > 0 ? min_size(low, level) : low;
        high = power->seconds_at[level] > 0 ? level : high;
    }
    struct plot plot;
    if (total_s == 0 || !plot_begin(&plot, view->page, 280))
        return;
    /* No finer than half a percent of the power, which is about what a meter resolves. */
    const size_t width = (size_t)max_i64((int64_t)(high - low) / HISTOGRAM_BARS, (int64_t)high / 200) + 1;
    const struct axis_unit unit = plot_unit((double)high * power->level_w, "W");
    const double scale = power->level_w / unit.size, margin = 3 * (double)width;
    plot_put(&plot, "$levels << END\n%g 0 0\n", ((double)low - (double)width / 2) * scale);
    for (size_t first = low; first <= high; first += width) {
        double bar_s = 0;
        for (size_t level = first; level < min_size(first + width, POWER_LEVELS); level++)
            bar_s += power->seconds_at[level];
        sum_s += bar_s;
        plot_put(&plot, "%g %g %g\n", ((double)first + (double)width / 2) * scale, 100 * bar_s / total_s,
                 100 * sum_s / total_s);
    }
    plot_put(&plot,
             "END\nunset key\nset multiplot layout 1,2 margins 0.09,0.96,0.21,0.95 spacing 0.1,0\nset xlabel 'Power of "
             "%s (%s)'\nset xrange [%g:%g]\n"
             "set yrange [0:*]\nset ylabel 'Share of time (%%)'\nw = %.10e\nset boxwidth 0.88*w\nplot $levels using "
             "1:2 with boxes lc rgb '#56a4d4'\n"
             "set yrange [0:102]\nset ylabel 'Time at or below (%%)'\nplot $levels using ($1+w/2):3 with lines lt 2 lw "
             "1.8\nunset multiplot\n",
             power->map_rows ? "a node" : "the job", unit.name, fmax(0, (double)low - margin) * scale,
             ((double)high + margin) * scale, (double)width * scale);
    char caption[512] = "How power was distributed: a histogram, and its cumulative distribution.";
    say_unfitted(caption, sizeof caption, view);
    plot_end(&plot, "distribution", caption);
}

static void draw_map(const struct view *view)
{
    const struct power *power = view->power;
    const size_t nodes = view->result->node_count;
    struct plot plot;
    if (power->map_rows < 2 || !plot_begin(&plot, view->page, 90 + (int)min_size(20 * power->map_rows + 40, 340)))
        return;
    double least = INFINITY, most = 0;
    plot_put(&plot, "$map << END\n");
    for (size_t i = 0; i < power->map_rows * MAP_COLUMNS; i++) {
        const double watts = power->map_w[i / MAP_COLUMNS][i % MAP_COLUMNS];
        least = fmin(least, watts);
        most = fmax(most, watts);
        plot_put(&plot, "%.5g%c", watts, (i + 1) % MAP_COLUMNS ? ' ' : '\n');
    }
    const double duration = view->power->time_s / view->time.size, per_row = (double)power->nodes_per_row;
    plot_put(&plot,
             "END\nunset key\nunset grid\nset palette defined (0 '#440154', 1 '#3b528b', 2 '#21918c', 3 '#5ec962', 4 "
             "'#fde725')\n"
             "set cblabel 'Power (W)'\nset cbrange [%g:%g]\nset xlabel 'Time (%s)'\nset xrange [0:%g]\nset yrange "
             "[%g:-0.5]\n",
             fmin(least, 0.98 * most), most + 1e-3, view->time.name, duration, (double)power->map_rows * per_row - 0.5);
    plot_put(&plot, nodes <= NAMED_NODES ? "set ytics scale 0 (" : "set ylabel 'Node'\n");
    for (size_t i = 0; nodes <= NAMED_NODES && i < nodes; i++)
        plot_put(&plot, "%s %zu%s", plot_quote_tic(view->result->nodes[i].host).text, i, i + 1 < nodes ? ", " : ")\n");
    /* Viewers blur an image of few rows. */
    plot_put(&plot, "plot $map matrix using (($1+0.5)*%.10e):(($2+0.5)*%.1f-0.5):3 with image%s\n",
             duration / MAP_COLUMNS, per_row, power->map_rows <= 24 ? " pixels" : "");
    char caption[256] = "Power of every node over time.";
    if (power->nodes_per_row > 1)
        text_join(caption, sizeof caption, " ", "Each line shows the highest of %zu nodes.", power->nodes_per_row);
    plot_end(&plot, "nodes", caption);
}

static void draw_against_parts(const struct view *view)
{
    struct plot plot;
    if (strcmp(view->result->attributes.scope, "node") != 0 ||
        !(view->has[COMPONENT_CPU] || view->has[COMPONENT_MEMORY] || view->has[COMPONENT_GPU]) ||
        !plot_begin(&plot, view->page, 320))
        return;
    put_curves(&plot, view, view->greatest_w);
    plot_put(&plot,
             "set lmargin screen 0.09\nset rmargin screen 0.96\nset xlabel 'Time (%s)'\nset style fill solid 0.6 "
             "noborder\nplot ",
             view->time.name);
    for (int component = COMPONENT_GPU; component >= COMPONENT_CPU; component--)
        if (view->has[component])
            plot_put(&plot, "$power using 1:%d with filledcurves y=0 lc rgb '%s' fs solid 1 title '%s', ",
                     component + 6,
                     component == COMPONENT_CPU   ? "#66aad1"
                     : component == COMPONENT_GPU ? "#f0c566"
                                                  : "#66c5ab",
                     component_name((enum component)component));
    plot_put(&plot, "$power using 1:2 with lines lt 1 lw 1.4 title 'node meter'\n");
    plot_end(&plot, "parts",
             "The node meter against the sum of its parts. The gap is what no part's meter sees: network, board and "
             "conversion losses.");
}

void draw_power(struct page *page, const struct result *result)
{
    if ((!page->is_html && !page->figure_folder) || page->lacks_gnuplot)
        return;
    struct power *power = power_load(result);
    if (!power) {
        warning("the timeline is damaged, so power is not drawn");
        return;
    }
    struct view view = {.page = page, .result = result, .power = power, .time = plot_unit(power->time_s, "s")};
    for (size_t bin = 0; bin < POWER_BINS; bin++) {
        for (int component = 0; component < COMPONENT_COUNT; component++) {
            view.has[component] |= !isnan(power->watts[component][bin]);
            view.greatest_w = fmax(view.greatest_w, power->watts[component][bin]);
        }
        view.has_peaks |= power->has_peaks && power->peak_w[bin] > 1.05 * power->watts[COMPONENT_TOTAL][bin];
    }
    for (size_t bin = 0; view.has_peaks && bin < POWER_BINS; bin++)
        view.peak_w = fmax(view.peak_w, power->peak_w[bin]);
    view.watts = plot_unit(view.greatest_w, "W");
    if (view.greatest_w > 0) {
        if (page->is_html)
            page_heading(page, "Power%s", result->attributes.estimated ? " (an estimate)" : "");
        draw_over_time(&view);
        draw_distribution(&view);
        draw_map(&view);
        draw_against_parts(&view);
    }
    free(power);
}
