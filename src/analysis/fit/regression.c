#include "analysis/fit/regression.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* No meter is better than this share of a tick's energy. */
#define LEAST_NOISE_SHARE 1e-4

/* A blur is computed as the mean over several delays, about this far apart. */
#define BLUR_SPACING_S 0.003

enum { MOST_BLUR_POINTS = 8 };

static double length_of(const struct tick *tick)
{
    return tick->end_s - tick->start_s;
}

static void set_noise(struct regression *regression, struct noise noise)
{
    regression->noise = noise;
    regression->log_determinant = noise_prepare_filter(noise, regression->ticks, regression->terms);
}

/* The direct energies used the tick's dropped reading, so some of the tick's energy was moved across that date. */
static void add_effect_of_stale_reading(struct regression *regression, const struct tick *tick, const double *whole)
{
    const struct shapes *shapes = regression->shapes;
    const double before_s = tick->stale_s - tick->dated_start_s, after_s = tick->dated_end_s - tick->stale_s;
    const double moved_j = tick->joules * before_s / (before_s + after_s) - tick->stale_j;
    double before[RIDGE_WIDTH] = {0};
    shapes_integrate(shapes, tick->dated_start_s, tick->stale_s, tick->weight, &(struct shape_hints){{0}}, before);
    for (size_t label = 0; label < shapes->labels; label++) {
        const size_t column = shapes->list[label].first_column;
        regression->direct_j[label] +=
            moved_j * ((whole[column] - before[column]) / after_s - before[column] / before_s);
    }
}

/* Adds up what each label did in the ticks at their dates, which is how the direct energies see them. */
static void sum_dated_ticks(struct regression *regression)
{
    const struct shapes *shapes = regression->shapes;
    struct shape_hints hints = {{0}};
    for (size_t i = 0; i < regression->ticks->count; i++) {
        const struct tick *tick = &regression->ticks->list[i];
        double row[RIDGE_WIDTH] = {0};
        shapes_integrate(shapes, tick->dated_start_s, tick->dated_end_s, tick->weight, &hints, row);
        for (size_t column = 0; column < shapes->columns; column++)
            regression->contrasts[shapes->groups[column] / LABEL_GROUPS][column] += row[column];
        for (size_t label = 0; label < shapes->labels; label++) {
            const double seconds = regression->dated_s[i][label] = row[shapes->list[label].first_column];
            regression->seconds[label] += seconds;
            regression->direct_j[label] += seconds * tick->joules / (tick->dated_end_s - tick->dated_start_s);
        }
        if (tick->stale_s != 0)
            add_effect_of_stale_reading(regression, tick, row);
    }
    for (size_t label = 0; label < shapes->labels; label++)
        for (size_t column = 0; column < shapes->columns; column++)
            regression->contrasts[label][column] += regression->seconds[label] * shapes->shared[label][column];
}

struct regression *regression_create(const struct shapes *shapes, const struct ticks *ticks)
{
    struct regression *regression = calloc(1, sizeof *regression);
    if (!regression)
        return NULL;
    regression->shapes = shapes;
    regression->ticks = ticks;
    regression->terms = calloc(ticks->count + 1, sizeof *regression->terms);
    regression->residuals = calloc(ticks->count + 1, sizeof *regression->residuals);
    regression->dated_s = calloc(ticks->count + 1, sizeof *regression->dated_s);
    if (!regression->terms || !regression->residuals || !regression->dated_s) {
        regression_destroy(regression);
        return NULL;
    }
    sum_dated_ticks(regression);
    set_noise(regression, USUAL_NOISE);
    return regression;
}

void regression_destroy(struct regression *regression)
{
    if (!regression)
        return;
    free(regression->terms);
    free(regression->residuals);
    free(regression->dated_s);
    free(regression);
}

/* Adds a tick's columns to a row of zeros, and then its energy above the mean in the ridge's units. */
static void fill_row(const struct regression *regression, const struct tick *tick, struct timing timing,
                     struct shape_hints *hints, double *row)
{
    /* A sampled visit's edge may be anywhere between two samples, which on average is a blur too. */
    const double blur_s = hypot(timing.blur_s, regression->shapes->sample_s);
    const int points = 1 + (int)fmin(MOST_BLUR_POINTS - 1, ceil(blur_s / BLUR_SPACING_S));
    for (int point = 0; point < points; point++) {
        const double delay_s = timing.delay_s + blur_s * ((point + 0.5) / points - 0.5);
        shapes_integrate(regression->shapes, tick->start_s - delay_s, tick->end_s - delay_s, 1.0 / points, hints, row);
    }
    const struct ticks *ticks = regression->ticks;
    row[regression->shapes->columns] = (tick->joules - ticks->mean_w * length_of(tick)) / ticks->scale_w;
}

static double least_noise(const struct ticks *ticks)
{
    return fmax(ticks->rounding / (ticks->scale_w * ticks->scale_w), pow(LEAST_NOISE_SHARE * ticks->typical_s, 2));
}

/* Solves the ridge, and returns the log likelihood or -infinity. Unless `contrasts` is NULL, it subtracts from each
 * label's contrast that label's share of each tick's row. */
static double regress(struct regression *regression, struct timing timing, const struct ridge_variances *start,
                      label_rows contrasts)
{
    const size_t width = regression->shapes->columns + 1;
    double wander[RIDGE_WIDTH] = {0}, reading[RIDGE_WIDTH] = {0};
    struct shape_hints hints = {{0}};
    ridge_begin(&regression->ridge, regression->shapes);
    for (size_t i = 0; i < regression->ticks->count; i++) {
        const struct tick *tick = &regression->ticks->list[i];
        double *row = ridge_next_row(&regression->ridge);
        fill_row(regression, tick, timing, &hints, row);
        for (size_t label = 0; contrasts && label < regression->shapes->labels; label++) {
            const double share = regression->dated_s[i][label] / length_of(tick);
            for (size_t column = 0; share > 0 && column < width; column++)
                contrasts[label][column] -= share * row[column];
        }
        noise_filter(&regression->terms[i], width, row, wander, reading);
    }
    if (!ridge_solve(&regression->ridge, least_noise(regression->ticks), start))
        return -INFINITY;
    return regression->ridge.log_likelihood - regression->log_determinant / 2;
}

double regression_log_likelihood(struct regression *regression, struct timing timing,
                                 const struct ridge_variances *start)
{
    return regress(regression, timing, start, NULL);
}

/* About the square of Student's t over the normal's, at 95%. */
static double small_sample_factor(double freedom)
{
    return pow(1 + 1.25 / freedom + 1.7 / (freedom * freedom), 2);
}

bool regression_solve(struct regression *regression, struct timing timing, const struct ridge_variances *start,
                      struct solution *solution)
{
    const struct shapes *shapes = regression->shapes;
    const double scale_w = regression->ticks->scale_w, *powers = regression->ridge.coefficients;
    struct ridge_sum sums[FIT_LABELS];
    label_rows contrasts;
    memcpy(contrasts, regression->contrasts, sizeof contrasts);
    *solution = (struct solution){.timing = timing, .log_likelihood = regress(regression, timing, start, contrasts)};
    if (!isfinite(solution->log_likelihood) || !ridge_sum_with_wide_prior(&regression->ridge, contrasts, sums))
        return false;
    for (size_t label = 0; label < shapes->labels; label++) {
        const double seconds = regression->seconds[label];
        const double at_mean_j = seconds * regression->ticks->mean_w - scale_w * contrasts[label][shapes->columns];
        solution->labels[label] =
            (struct label_solution){.joules = at_mean_j + scale_w * dot(contrasts[label], powers, shapes->columns),
                                    .wide_prior_j = at_mean_j + scale_w * sums[label].value,
                                    .noise_variance = scale_w * scale_w * sums[label].noise_variance *
                                                          small_sample_factor(regression->ridge.freedom) +
                                                      regression->residual_variance[label],
                                    .prior_variance = scale_w * scale_w * sums[label].prior_variance,
                                    .lag_w = scale_w * seconds * dot(shapes->lagged[label], powers, shapes->columns)};
    }
    return true;
}

/* The variance that one tick's residual adds to a label's energy. The residual is shared among the labels by their
 * dated time. If it is real power, it belongs to the labels a delay earlier, and unevenly. If it is a reading's error,
 * it cancels against the previous tick's only where the shares are equal. */
static double misplaced_square(double residual, double share, double delayed_share, double share_before)
{
    const double uneven = 2 * delayed_share * (1 - delayed_share);
    return residual * residual * (pow(share - delayed_share, 2) + uneven * uneven + pow(share - share_before, 2));
}

static void find_residuals(struct regression *regression, struct timing timing)
{
    const struct shapes *shapes = regression->shapes;
    struct shape_hints hints = {{0}};
    double shares_before[FIT_LABELS] = {0};
    memset(regression->residual_variance, 0, sizeof regression->residual_variance);
    for (size_t i = 0; i < regression->ticks->count; i++) {
        const struct tick *tick = &regression->ticks->list[i];
        double row[RIDGE_WIDTH] = {0};
        fill_row(regression, tick, timing, &hints, row);
        regression->residuals[i] = row[shapes->columns] - dot(row, regression->ridge.coefficients, shapes->columns);
        for (size_t label = 0; label < shapes->labels; label++) {
            const double share = regression->dated_s[i][label] / tick->weight / length_of(tick);
            regression->residual_variance[label] +=
                misplaced_square(tick->weight * regression->ticks->scale_w * regression->residuals[i], share,
                                 row[shapes->list[label].first_column] / length_of(tick), shares_before[label]);
            shares_before[label] = share;
        }
    }
}

bool regression_learn_noise(struct regression *regression, struct timing timing)
{
    if (!isfinite(regression_log_likelihood(regression, timing, NULL)))
        return false;
    find_residuals(regression, timing);
    struct noise noise = noise_choose(regression->ticks, regression->residuals, regression->terms);
    /* The fit has taken some of the noise out of the residuals, and more of the white noise than of the readings'. */
    noise.white = fmin(0.98, noise.white * (double)regression->ticks->count / regression->ridge.freedom);
    set_noise(regression, noise);
    return isfinite(regression_log_likelihood(regression, timing, NULL));
}

double regression_misfit(const struct regression *regression)
{
    const struct ticks *ticks = regression->ticks;
    const double noise = regression->ridge.variances.noise * ticks->scale_w * ticks->scale_w,
                 white = regression->noise.white;
    /* Differences between neighbouring ticks, so that slow changes don't count. They hold the readings' variance three
     * times. */
    double squares = 0;
    for (const struct tick *tick = ticks->list + 1; tick < ticks->list + ticks->count; tick++)
        squares += pow(tick->joules - tick[-1].joules - ticks->mean_w * (length_of(tick) - length_of(tick - 1)), 2);
    const double changes = (squares / (double)(ticks->count - 1) - 3 * noise * (1 - white)) / 2;
    return noise * white > changes / 2 ? sqrt(noise * white) / (ticks->mean_w * ticks->typical_s) : 0;
}

double regression_misdating(const struct regression *regression)
{
    const struct ticks *ticks = regression->ticks;
    const double noise = regression->ridge.variances.noise * ticks->scale_w * ticks->scale_w;
    return sqrt(fmax(0, noise * (1 - regression->noise.white) / 2 - ticks->rounding)) / ticks->mean_w;
}
