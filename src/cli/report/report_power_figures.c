/* The figures of a run's power: over time, as a distribution, node by node, and by component. */
#include "analysis/run/power.h"
#include "cli/report/report_figures.h"
#include "cli/shared/command.h"
#include "cli/shared/plot.h"
#include "common/base/text.h"
#include "common/base/units.h"

#include <stdlib.h>

enum { REGIONS_SHOWN = 6, STRIP_HEIGHT = 20, HISTOGRAM_BARS = 60, NAMED_NODES = 16, HEIGHT_STEPS = 200 };

/* What the four figures share. */
struct power_figures {
    struct document *doc;
    const struct result *result;
    const struct power *power;
    struct axis_unit time, watts;
    bool has_component[COMPONENT_COUNT], has_peaks;
    double greatest_w, peak_w;
};

/* The strips under the power curves: for how much of each bin rank 0 was in the regions with most energy. */
struct strips {
    const struct power_figures *figures;
    size_t count;
    double shares[REGIONS_SHOWN][POWER_BINS], visits[REGIONS_SHOWN];
};

/* Rank 0's visits come first in the table, so the scan stops at another rank's. */
static bool take_visits(const void *rows, size_t count, void *context)
{
    struct strips *strips = context;
    const struct regions *regions = &strips->figures->result->regions;
    const double bin_s = strips->figures->power->bin_s;
    const struct visit_row *visit = rows, *end = visit + count;
    for (; visit < end && visit->rank == 0; visit++) {
        for (size_t i = 0; visit->path > 0 && (size_t)visit->path < regions->path_count && i < strips->count; i++) {
            if (regions->by_energy[i] != &regions->list[regions->paths[visit->path].region])
                continue;
            const size_t last = (size_t)fmin(POWER_BINS - 1, fmax(0, visit->end_s / bin_s));
            for (size_t bin = (size_t)fmin(POWER_BINS, fmax(0, visit->start_s / bin_s)); bin <= last; bin++)
                strips->shares[i][bin] +=
                    fmax(0, fmin((double)bin + 1, visit->end_s / bin_s) - fmax((double)bin, visit->start_s / bin_s));
            strips->visits[i]++;
        }
    }
    return visit == end;
}

static void put_strips(struct plot *plot, const struct strips *strips)
{
    const struct power_figures *figures = strips->figures;
    const double bin = figures->power->bin_s / figures->time.size;
    plot_put(plot, "$strips << END\n0 0 0 0\n");
    for (size_t i = 0; i < strips->count; i++) {
        /* Only a sample of frequent visits is kept, and each then stands for several. */
        const struct region_row *row = figures->result->regions.by_energy[i]->row;
        const double weight = fmax(1, (double)row->calls / fmax(1, row->threads) / fmax(1, strips->visits[i]));
        for (size_t first = 0, end; first < POWER_BINS; first = end) {
            const double share = round(HEIGHT_STEPS * fmin(1, weight * strips->shares[i][first])) / HEIGHT_STEPS;
            for (end = first + 1;
                 end < POWER_BINS && fabs(fmin(1, weight * strips->shares[i][end]) - share) < 0.5 / HEIGHT_STEPS;)
                end++;
            if (share > 0)
                plot_put(plot, "%g %g %zu %g\n", (double)first * bin, (double)end * bin, i, share);
        }
    }
    plot_put(plot, "END\nset ytics scale 0 font ',11' (");
    for (size_t i = 0; i < strips->count; i++) {
        char name[20];
        text_copy(name, sizeof name, region_name(figures->result->regions.by_energy[i]->row).text);
        plot_put(plot, "%s%s %zu", i ? ", " : "", plot_quote_tic(name).text, i);
    }
    plot_put(plot,
             ")\nunset key\nunset ylabel\nunset grid\nset yrange [%g:-0.5]\n"
             "plot $strips using 1:3:1:2:($3+0.4-0.8*$4):($3+0.4) with boxxyerror lc rgb '#7d8ba0'\n",
             (double)strips->count - 0.5);
}

/* Writes the data block $power. Its columns are time (1), each `enum component` (2 to 5), the peak (6), and the running
 * sum of CPU, memory and GPU (7 to 9). */
static void put_curves(struct plot *plot, const struct power_figures *figures, double greatest_w)
{
    const struct power *power = figures->power;
    plot_put(plot, "$power << END\n");
    for (size_t bin = 0; bin < POWER_BINS; bin++) {
        plot_put(plot, "%g", ((double)bin + 0.5) * power->bin_s / figures->time.size);
        for (int component = 0; component < COMPONENT_COUNT; component++)
            plot_put(plot, " %g", power->watts[component][bin] / figures->watts.size);
        plot_put(plot, " %g", fmax(power->peak_w[bin], power->watts[COMPONENT_TOTAL][bin]) / figures->watts.size);
        double sum = 0;
        for (int component = COMPONENT_CPU; component < COMPONENT_COUNT; component++) {
            sum = add_measured(sum, power->watts[component][bin]);
            plot_put(plot, " %g", sum / figures->watts.size);
        }
        plot_put(plot, "\n");
    }
    plot_put(plot, "END\nset xrange [0:%g]\nset yrange [0:%g]\nset ylabel 'Power (%s)'\n",
             figures->power->time_s / figures->time.size, 1.06 * greatest_w / figures->watts.size, figures->watts.name);
}

/* The tables give fitted power, so a short phase may have a power there that no curve reaches. The caption says why. */
static void explain_unfitted(char *caption, size_t size, const struct power_figures *figures)
{
    const double tick_s = meters_longest_tick(figures->result->sensors, figures->result->sensor_count);
    if (tick_s > 0)
        text_join(caption, size, " ",
                  "It is not fitted: anything shorter than about %s is averaged with its neighbours.",
                  show_seconds(fmax(tick_s, figures->power->bin_s)).text);
}

static void draw_over_time(const struct power_figures *figures)
{
    struct strips strips = {.figures = figures, .count = min_size(figures->result->regions.count, REGIONS_SHOWN)};
    if (result_reader_count(figures->result->reader, &region_visits_table) == 0 ||
        !result_reader_scan(figures->result->reader, &region_visits_table, take_visits, &strips))
        strips.count = 0;
    const int strips_height = (int)strips.count * STRIP_HEIGHT, height = 340 + strips_height;
    struct plot plot;
    if (!plot_begin(&plot, figures->doc, height))
        return;
    put_curves(&plot, figures, fmax(figures->greatest_w, figures->peak_w));
    const double bottom = 56.0 / height, middle = (56.0 + strips_height) / height;
    plot_put(
        &plot,
        "set multiplot\nset lmargin screen %g\nset rmargin screen 0.96\nset tmargin screen %g\nset bmargin screen %g\n",
        strips.count ? 0.16 : 0.09, 1 - 34.0 / height, middle + (strips.count ? 0.025 : 0));
    plot_put(&plot, strips.count ? "set format x ''\nplot " : "set xlabel 'Time (%s)'\nplot ", figures->time.name);
    if (figures->has_peaks)
        plot_put(&plot, "$power using 1:2:6 with filledcurves lc rgb '#c9ced6' title 'peaks', ");
    for (int component = 0; component < COMPONENT_COUNT; component++)
        if (figures->has_component[component])
            plot_put(&plot, "$power using 1:%d with lines lt %d lw 1.4 title '%s', ", component + 2, component + 1,
                     component_name((enum component)component));
    plot_put(&plot, "\nset format x '%%.10g'\nset xlabel 'Time (%s)'\nset tmargin screen %g\nset bmargin screen %g\n",
             figures->time.name, middle, bottom);
    if (strips.count)
        put_strips(&plot, &strips);
    plot_put(&plot, "unset multiplot\n");
    char caption[512] = "Power of the whole job over time, by part.";
    explain_unfitted(caption, sizeof caption, figures);
    if (figures->has_peaks)
        text_join(caption, sizeof caption, " ", "The band reaches the sum of each meter's highest sample.");
    if (strips.count)
        text_join(caption, sizeof caption, " ",
                  "Below, a bar's height is the share of the time that rank 0 spent in each of the regions with most "
                  "energy.");
    plot_end(&plot, "power", caption);
}

static void draw_distribution(const struct power_figures *figures)
{
    const struct power *power = figures->power;
    size_t low = POWER_LEVELS, high = 0;
    double total_s = 0, sum_s = 0;
    for (size_t level = 0; level < POWER_LEVELS; level++) {
        total_s += power->seconds_at[level];
        if (power->seconds_at[level] > 0) {
            low = min_size(low, level);
            high = level;
        }
    }
    struct plot plot;
    if (total_s == 0 || !plot_begin(&plot, figures->doc, 280))
        return;
    /* A bar is no narrower than half a percent of the power, which is about what a meter resolves. */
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
    explain_unfitted(caption, sizeof caption, figures);
    plot_end(&plot, "distribution", caption);
}

static void draw_node_map(const struct power_figures *figures)
{
    const struct power *power = figures->power;
    const size_t nodes = figures->result->node_count;
    struct plot plot;
    if (power->map_rows < 2 || !plot_begin(&plot, figures->doc, 90 + (int)min_size(20 * power->map_rows + 40, 340)))
        return;
    double least = INFINITY, most = 0;
    plot_put(&plot, "$map << END\n");
    for (size_t i = 0; i < power->map_rows * MAP_COLUMNS; i++) {
        const double watts = power->map_w[i / MAP_COLUMNS][i % MAP_COLUMNS];
        least = fmin(least, watts);
        most = fmax(most, watts);
        plot_put(&plot, "%.5g%c", watts, (i + 1) % MAP_COLUMNS ? ' ' : '\n');
    }
    const double duration = figures->power->time_s / figures->time.size, per_row = (double)power->nodes_per_row;
    plot_put(&plot,
             "END\nunset key\nunset grid\nset palette defined (0 '#440154', 1 '#3b528b', 2 '#21918c', 3 '#5ec962', 4 "
             "'#fde725')\n"
             "set cblabel 'Power (W)'\nset cbrange [%g:%g]\nset xlabel 'Time (%s)'\nset xrange [0:%g]\nset yrange "
             "[%g:-0.5]\n",
             fmin(least, 0.98 * most), most + 1e-3, figures->time.name, duration,
             (double)power->map_rows * per_row - 0.5);
    /* The bar can be short, so it gets only three numbers. */
    const double low_w = fmin(least, 0.98 * most);
    plot_put(&plot, "set cbtics (%.6g, %.6g, %.6g) format '%%.%df'\n", low_w + 0.1 * (most - low_w), (low_w + most) / 2,
             most - 0.1 * (most - low_w), most - low_w < 10);
    plot_put(&plot, nodes <= NAMED_NODES ? "set ytics scale 0 (" : "set ylabel 'Node'\n");
    for (size_t i = 0; nodes <= NAMED_NODES && i < nodes; i++)
        plot_put(&plot, "%s %zu%s", plot_quote_tic(figures->result->nodes[i].host).text, i,
                 i + 1 < nodes ? ", " : ")\n");
    /* Viewers blur an image of few rows, so "pixels" draws each cell as a rectangle. */
    plot_put(&plot, "plot $map matrix using (($1+0.5)*%.10e):(($2+0.5)*%.1f-0.5):3 with image%s\n",
             duration / MAP_COLUMNS, per_row, power->map_rows <= 24 ? " pixels" : "");
    char caption[256] = "Power of every node over time.";
    if (power->nodes_per_row > 1)
        text_join(caption, sizeof caption, " ", "Each line shows the highest of %zu nodes.", power->nodes_per_row);
    plot_end(&plot, "nodes", caption);
}

static void draw_against_components(const struct power_figures *figures)
{
    static const char *const colours[COMPONENT_COUNT] = {
        [COMPONENT_CPU] = "#66aad1", [COMPONENT_MEMORY] = "#66c5ab", [COMPONENT_GPU] = "#f0c566"};
    struct plot plot;
    if (strcmp(figures->result->attributes.scope, "node") != 0 ||
        !(figures->has_component[COMPONENT_CPU] || figures->has_component[COMPONENT_MEMORY] ||
          figures->has_component[COMPONENT_GPU]) ||
        !plot_begin(&plot, figures->doc, 320))
        return;
    put_curves(&plot, figures, figures->greatest_w);
    plot_put(&plot,
             "set lmargin screen 0.09\nset rmargin screen 0.96\nset xlabel 'Time (%s)'\nset style fill solid 0.6 "
             "noborder\nplot ",
             figures->time.name);
    for (int component = COMPONENT_GPU; component >= COMPONENT_CPU; component--)
        if (figures->has_component[component])
            plot_put(&plot, "$power using 1:%d with filledcurves y=0 lc rgb '%s' fs solid 1 title '%s', ",
                     component + 6, colours[component], component_name((enum component)component));
    plot_put(&plot, "$power using 1:2 with lines lt 1 lw 1.4 title 'node meter'\n");
    plot_end(&plot, "parts",
             "The node meter against the sum of its parts. The gap is what no part's meter sees: network, board and "
             "conversion losses.");
}

void draw_power(struct document *doc, const struct result *result)
{
    if ((!doc->is_html && !doc->figure_folder) || doc->lacks_gnuplot)
        return;
    struct power *power = power_load(result);
    if (!power) {
        warning("the timeline is damaged, so power is not drawn");
        return;
    }
    struct power_figures figures = {
        .doc = doc, .result = result, .power = power, .time = plot_unit(power->time_s, "s")};
    for (size_t bin = 0; bin < POWER_BINS; bin++) {
        for (int component = 0; component < COMPONENT_COUNT; component++) {
            figures.has_component[component] |= !isnan(power->watts[component][bin]);
            figures.greatest_w = fmax(figures.greatest_w, power->watts[component][bin]);
        }
        figures.has_peaks |= power->has_peaks && power->peak_w[bin] > 1.05 * power->watts[COMPONENT_TOTAL][bin];
    }
    for (size_t bin = 0; figures.has_peaks && bin < POWER_BINS; bin++)
        figures.peak_w = fmax(figures.peak_w, power->peak_w[bin]);
    figures.watts = plot_unit(figures.greatest_w, "W");
    if (figures.greatest_w > 0) {
        if (doc->is_html)
            document_heading(doc, "Power%s", result->attributes.estimated ? " (an estimate)" : "");
        draw_over_time(&figures);
        draw_distribution(&figures);
        draw_node_map(&figures);
        draw_against_components(&figures);
    }
    free(power);
}
