#include "cli/report/report_figures.h"

#include "cli/shared/plot.h"
#include "common/base/text.h"
#include "common/base/units.h"

enum { STEP_BUCKETS = 800, LINE_HEIGHT = 24, RESOLVED_TICKS = 20 };

/* Consecutive steps that are drawn as one point, because a run may have more steps than a figure has pixels. */
struct bucket {
    double least, most, sum, count;
};

static struct bucket summarise_steps(const struct step *first, const struct step *end, bool by_time)
{
    struct bucket bucket = {.least = INFINITY, .most = -INFINITY};
    for (const struct step *step = first; step < end; step++) {
        const double cost = by_time ? step->seconds : step->joules;
        if (isnan(cost))
            continue;
        bucket.least = cost < bucket.least ? cost : bucket.least;
        bucket.most = cost > bucket.most ? cost : bucket.most;
        bucket.sum += cost;
        bucket.count++;
    }
    return bucket.count > 0 ? bucket : (struct bucket){.least = NAN, .most = NAN, .sum = NAN, .count = 1};
}

static void draw_step_panel(struct plot *plot, const struct steps *steps, size_t steps_per_bucket, bool by_time)
{
    double greatest = 0;
    plot_put(plot, "$steps << END\n");
    for (size_t first = 0; first < steps->count; first += steps_per_bucket) {
        const size_t end = min_size(first + steps_per_bucket, steps->count), middle = (first + end) / 2;
        const struct bucket bucket = summarise_steps(steps->list + first, steps->list + end, by_time);
        greatest = fmax(greatest, bucket.most);
        plot_put(plot, "%.15g %g %g %g\n", steps->is_unordered ? (double)middle : (double)steps->list[middle].label,
                 bucket.sum / bucket.count, bucket.least, bucket.most);
    }
    const struct axis_unit unit = plot_unit(greatest, by_time ? "s" : "J");
    plot_put(plot, "END\nu = %.10e\nset ylabel '%s (%s)'\nset yrange [0:%g]\nplot ", unit.size,
             by_time ? "Time" : "Energy", unit.name, 1.08 * fmax(greatest / unit.size, 1e-3));
    if (steps_per_bucket > 1)
        plot_put(plot, "$steps using 1:($3/u):(0):(($4-$3)/u) with vectors nohead lw 1.3 lc rgb '%s', ",
                 by_time ? "#f0c08a" : "#9cc8e4");
    plot_put(plot, "$steps using 1:($2/u) with %s lt %d lw 1.3\n",
             steps->count <= 60 ? "linespoints pt 7 ps 0.5" : "lines", by_time ? 5 : 2);
}

static void explain_blur(char *caption, size_t size, const struct result *result)
{
    const double tick_s = meters_longest_tick(result->sensors, result->sensor_count);
    const bool are_short = steps_median(&result->steps, true) < RESOLVED_TICKS * tick_s;
    if (result->steps.is_fitted || are_short)
        text_join(caption, size, " ", "%s",
                  result->steps.is_fitted ? "The energies are corrected by the fit, as in the table of substeps."
                                          : "The energies are the meter's, and are not fitted.");
    if (are_short)
        text_join(caption, size, " ", "The meter updates only every %s, so neighbouring steps blur into each other.",
                  show_seconds(tick_s).text);
}

void draw_steps(struct document *doc, const struct result *result)
{
    const struct steps *steps = &result->steps;
    const bool has_energy = !isnan(steps_median(steps, false));
    struct plot plot;
    if (steps->count < 2 || !plot_begin(&plot, doc, has_energy ? 420 : 240))
        return;
    const size_t steps_per_bucket = (steps->count + STEP_BUCKETS - 1) / STEP_BUCKETS;
    plot_put(&plot,
             "unset key\nset autoscale xfix\nset offsets graph 0.005, graph 0.005, 0, 0\n"
             "set multiplot layout %d,1 margins 0.09,0.96,%g,0.97 spacing 0,0.09\n",
             1 + has_energy, has_energy ? 0.14 : 0.24);
    if (has_energy)
        draw_step_panel(&plot, steps, steps_per_bucket, false);
    plot_put(&plot, "set xlabel '%s'\n", steps->is_unordered ? "Steps since the start" : "Step");
    draw_step_panel(&plot, steps, steps_per_bucket, true);
    plot_put(&plot, "unset multiplot\n");
    char caption[640] = "Energy and time of each step.";
    if (has_energy)
        explain_blur(caption, sizeof caption, result);
    if (steps_per_bucket > 1)
        text_join(caption, sizeof caption, " ",
                  "The line is the mean of %zu steps; the band goes from their least to their most.", steps_per_bucket);
    if (steps->is_cut)
        text_join(caption, sizeof caption, " ", "Only the first %zu steps are shown and searched.", steps->count);
    if (doc->is_html)
        document_heading(doc, "Steps");
    plot_end(&plot, "steps", caption);
}

void draw_bars(struct document *doc, const char *name, const char *caption, const struct bar *bars, size_t count)
{
    double greatest = 0;
    for (size_t i = 0; i < count; i++)
        greatest = fmax(greatest, fmax(bars[i].joules, bars[i].high_j));
    struct plot plot;
    if (greatest == 0 || !plot_begin(&plot, doc, 80 + LINE_HEIGHT * (int)count))
        return;
    const struct axis_unit unit = plot_unit(greatest, "J");
    plot_put(&plot, "$bars << END\n");
    for (size_t i = 0; i < count; i++)
        plot_put(&plot, "%zu %g %g %g\n", i, bars[i].joules / unit.size,
                 add_measured(bars[i].low_j, isnan(bars[i].low_j) ? bars[i].joules : 0) / unit.size,
                 fmax(bars[i].high_j, bars[i].joules) / unit.size);
    plot_put(&plot, "END\nset ytics scale 0 (");
    for (size_t i = 0; i < count; i++)
        plot_put(&plot, "%s%s %zu", i ? ", " : "", plot_quote_tic(bars[i].name).text, i);
    plot_put(&plot,
             ")\nunset key\nset grid noytics xtics\nset xlabel 'Energy (%s)'\nset xrange [0:%g]\nset yrange [%g:-0.6]\n"
             "plot $bars using ($2/2):1:($2/2):(0.34) with boxxyerror lc rgb '#56a4d4'%s\n",
             unit.name, 1.04 * greatest / unit.size, (double)count - 0.4,
             isnan(bars[0].low_j) ? "" : ", $bars using 2:1:3:4 with xerrorbars lt 1 ps 0");
    plot_end(&plot, name, caption);
}
