#include "config.h"

#include "analysis/regression.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#ifdef HAVE_LAPACKE
#include <lapacke.h>
#endif

enum { N = REGRESSION_COLUMNS, FEW_WINDOWS = 10, LEAST_FREEDOM = 3 };

typedef double matrix[N][N];

/* Overwrites the rows of `sides` with their solutions, for a positive definite matrix. */
static bool solve(matrix system, size_t size, double (*sides)[N], size_t count)
{
#ifdef HAVE_LAPACKE
    matrix factors;
    memcpy(factors, system, sizeof factors);
    return LAPACKE_dposv_work(LAPACK_COL_MAJOR, 'U', (int)size, (int)count, &factors[0][0], N, &sides[0][0], N) == 0;
#else
    (void)system, (void)size, (void)sides, (void)count;
    return false;
#endif
}

static double dot(const double *a, const double *b, size_t size)
{
    double sum = 0;
    for (size_t i = 0; i < size; i++)
        sum += a[i] * b[i];
    return sum;
}

static void measure(const struct regression *regression, struct regression_row *row, double start_s, double end_s,
                    double *seconds)
{
    for (size_t label = 0; label < regression->labels; label++) {
        const struct presence *presence = &regression->presences[label];
        seconds[label] = presence_seconds(presence, end_s, &row->hints[1][label]) -
                         presence_seconds(presence, start_s, &row->hints[0][label]);
    }
}

static void measure_delayed(const struct regression *regression, struct regression_row *row, double delay_s,
                            double *seconds)
{
    measure(regression, row, row->start_s - delay_s, row->end_s - delay_s, seconds);
}

bool regression_start(struct regression *regression)
{
    regression->rows = calloc(regression->count + 1, sizeof *regression->rows);
    for (size_t i = 0; regression->rows && i < regression->count; i++) {
        struct regression_row *row = &regression->rows[i];
        if (i > 0)
            memcpy(row->hints, row[-1].hints, sizeof row->hints);
        measure(regression, row, regression->ticks[i].start_s, regression->ticks[i].end_s, row->dated_s);
    }
    return regression->rows != NULL;
}

void regression_end(struct regression *regression)
{
    free(regression->rows);
}

static double length_of(const struct regression_row *row)
{
    return row->end_s - row->start_s;
}

static size_t window_end(const struct regression *regression, size_t first)
{
    size_t end = first;
    while (end < regression->count && regression->ticks[end].window == regression->ticks[first].window)
        end++;
    return end;
}

/* Takes the window's level out of each column, and adds the rows' products to a Gram matrix. */
static void add_window(struct regression_row *first, struct regression_row *end, size_t columns, matrix gram)
{
    double levels[N] = {0}, squares = 0;
    for (const struct regression_row *row = first; row < end; row++) {
        squares += length_of(row) * length_of(row);
        for (size_t a = 0; a < columns; a++)
            levels[a] += row->values[a] * length_of(row);
    }
    for (struct regression_row *row = first; row < end; row++) {
        for (size_t a = 0; a < columns; a++)
            row->values[a] -= levels[a] / squares * length_of(row);
        for (size_t a = 0; a < columns; a++)
            for (size_t b = 0; b < columns; b++)
                gram[a][b] += row->values[a] * row->values[b];
    }
}

static void add_prior(matrix gram, size_t labels, double weight)
{
    for (size_t label = 0; label < labels; label++)
        gram[label][label] += weight;
}

bool regression_solve(struct regression *regression, double delay_s, size_t stride, struct solution *solution)
{
    const size_t labels = regression->labels;
    const double prior = regression->prior_w * regression->prior_w;
    matrix gram = {{0}};
    double freedom = -(double)labels, length_squares = 0, used = 0;
    for (size_t first = 0, end, window = 0; first < regression->count; first = end, window++) {
        end = window_end(regression, first);
        if (window % stride != 0)
            continue;
        used += (double)(end - first);
        for (size_t i = first; i < end; i++) {
            measure_delayed(regression, &regression->rows[i], delay_s, regression->rows[i].values);
            regression->rows[i].values[labels] = regression->ticks[i].joules;
            length_squares += length_of(&regression->rows[i]) * length_of(&regression->rows[i]);
        }
        add_window(regression->rows + first, regression->rows + end, labels + 1, gram);
        freedom += (double)(end - first - 1);
    }
    /* The prior's weight depends on the noise, and the noise on the fit. With too few ticks, all is noise. */
    const bool enough = freedom >= LEAST_FREEDOM;
    *solution = (struct solution){.delay_s = delay_s, .freedom = fmax(freedom, LEAST_FREEDOM)};
    solution->noise = enough ? regression->least_noise : prior * length_squares / used;
    for (int round = 0; round < 2; round++) {
        matrix system;
        double side[1][N];
        memcpy(system, gram, sizeof system);
        memcpy(side[0], gram[labels], sizeof side[0]);
        add_prior(system, labels, solution->noise / prior);
        if (!solve(system, labels, side, 1))
            return false;
        memcpy(solution->extra_w, side[0], labels * sizeof(double));
        if (enough)
            solution->noise =
                fmax(regression->least_noise, (gram[labels][labels] - dot(side[0], gram[labels], labels)) / freedom);
    }
    solution->likelihood = -0.5 * solution->freedom * log(solution->noise);
    return true;
}

/* A label's energy is its time at each tick's mean power, plus gains[label] . extra_w for what it drew above that. */
static void gather_gains(struct regression *regression, double delay_s, double *at_mean_j, matrix gains)
{
    const size_t labels = regression->labels;
    memset(at_mean_j, 0, labels * sizeof *at_mean_j);
    memset(gains, 0, sizeof(matrix));
    for (size_t i = 0; i < regression->count; i++) {
        struct regression_row *row = &regression->rows[i];
        double seconds[FIT_LABELS];
        measure_delayed(regression, row, delay_s, seconds);
        for (size_t a = 0; a < labels; a++) {
            const double weighted_s = regression->ticks[i].weight * row->dated_s[a];
            at_mean_j[a] += weighted_s * regression->ticks[i].joules / length_of(row);
            gains[a][a] += weighted_s;
            for (size_t b = 0; b < labels; b++)
                gains[a][b] -= weighted_s * seconds[b] / length_of(row);
        }
    }
}

void regression_energies(struct regression *regression, const struct solution *solution, double *fitted_j)
{
    matrix gains;
    gather_gains(regression, solution->delay_s, fitted_j, gains);
    for (size_t label = 0; label < regression->labels; label++)
        fitted_j[label] += dot(gains[label], solution->extra_w, regression->labels);
}

/* The regression once more, with the delay as one more unknown: column `labels`. The residual is the column after. */
struct linearised {
    matrix gram, scores; /* the second is the scatter of the windows' contributions */
    matrix misdated;     /* the Gram matrix of what the jitter does to the columns */
    double windows_with[FIT_LABELS];
};

static void linearise_row(struct regression *regression, size_t i, const struct solution *solution, double step_s,
                          double jitter_s, matrix misdated)
{
    const size_t labels = regression->labels;
    struct regression_row *row = &regression->rows[i];
    double earlier[FIT_LABELS], later[FIT_LABELS], jittered[FIT_LABELS];
    measure_delayed(regression, row, solution->delay_s + step_s, earlier);
    measure_delayed(regression, row, solution->delay_s - step_s, later);
    /* Each end is misdated on its own, and moving them apart counts both. */
    measure(regression, row, row->start_s - solution->delay_s - jitter_s / 2, row->end_s - solution->delay_s + jitter_s,
            jittered);
    measure_delayed(regression, row, solution->delay_s, row->values);
    row->values[labels] =
        (dot(earlier, solution->extra_w, labels) - dot(later, solution->extra_w, labels)) / (2 * step_s);
    row->values[labels + 1] = regression->ticks[i].joules - dot(row->values, solution->extra_w, labels);
    for (size_t a = 0; a < labels; a++)
        jittered[a] -= row->values[a] * (1 + 1.5 * jitter_s / length_of(row));
    for (size_t a = 0; a < labels; a++)
        for (size_t b = 0; b < labels; b++)
            misdated[a][b] += jittered[a] * jittered[b];
}

static void linearise(struct regression *regression, const struct solution *solution, double step_s, double jitter_s,
                      struct linearised *out)
{
    const size_t labels = regression->labels;
    memset(out, 0, sizeof *out);
    for (size_t first = 0, end; first < regression->count; first = end) {
        matrix gram = {{0}};
        end = window_end(regression, first);
        for (size_t i = first; i < end; i++)
            linearise_row(regression, i, solution, step_s, jitter_s, out->misdated);
        add_window(regression->rows + first, regression->rows + end, labels + 2, gram);
        for (size_t a = 0; a <= labels; a++) {
            for (size_t b = 0; b <= labels; b++) {
                out->gram[a][b] += gram[a][b];
                out->scores[a][b] += gram[a][labels + 1] * gram[b][labels + 1];
            }
        }
        for (size_t a = 0; a < labels; a++)
            out->windows_with[a] += gram[a][a] > 1e-12;
    }
}

static double quadratic(const double *vector, matrix form, size_t size)
{
    double sum = 0;
    for (size_t a = 0; a < size; a++)
        sum += vector[a] * dot(form[a], vector, size);
    return fmax(0, sum);
}

/* About the square of Student's t over the normal's, at 95%. */
static double small_sample_factor(double freedom)
{
    return pow(1 + 1.25 / freedom + 1.7 / (freedom * freedom), 2);
}

bool regression_errors(struct regression *regression, const struct solution *solution, double step_s, double jitter_s,
                       struct label_energy *energies)
{
    const size_t labels = regression->labels;
    const double prior_w = regression->prior_w, prior_weight = solution->noise / (prior_w * prior_w);
    struct linearised model;
    struct solution earlier = *solution, later = *solution;
    double earlier_j[FIT_LABELS], later_j[FIT_LABELS], at_mean_j[FIT_LABELS];
    matrix gains, system, levers;
    linearise(regression, solution, step_s, jitter_s, &model);
    earlier.delay_s += step_s;
    later.delay_s -= step_s;
    regression_energies(regression, &earlier, earlier_j);
    regression_energies(regression, &later, later_j);
    gather_gains(regression, solution->delay_s, at_mean_j, gains);
    for (size_t label = 0; label < labels; label++)
        gains[label][labels] = (earlier_j[label] - later_j[label]) / (2 * step_s);

    /* Delays further off than a few steps are the caller's to weigh. */
    memcpy(system, model.gram, sizeof system);
    add_prior(system, labels, prior_weight);
    system[labels][labels] += solution->noise / pow(4 * step_s, 2);
    memcpy(levers, gains, sizeof levers);
    if (!solve(system, labels + 1, levers, labels))
        return false;

    for (size_t label = 0; label < labels; label++) {
        struct label_energy *energy = &energies[label];
        *energy = (struct label_energy){.fitted_j = at_mean_j[label] + dot(gains[label], solution->extra_w, labels)};
        for (size_t i = 0; i < regression->count; i++) {
            const struct tick *tick = &regression->ticks[i];
            energy->direct_j +=
                tick->weight * tick->joules * regression->rows[i].dated_s[label] / (tick->end_s - tick->start_s);
        }
        /* The windows' scatter allows for noise that is neither even nor independent, but needs enough of them. */
        const double windows = model.windows_with[label];
        const double scattered = quadratic(levers[label], model.scores, labels + 1);
        const double textbook =
            solution->noise * quadratic(levers[label], model.gram, labels + 1) * small_sample_factor(solution->freedom);
        energy->variance = windows < FEW_WINDOWS
                               ? fmax(scattered, textbook)
                               : scattered * windows / (windows - 2) * small_sample_factor(windows - 2);

        /* Both the prior and misdating pull the extra powers toward 0, by a share of their unknown true size. */
        double pull = 0;
        for (size_t other = 0; other < labels; other++)
            pull += pow(prior_weight * levers[label][other] + dot(model.misdated[other], levers[label], labels), 2);
        energy->systematic_j = prior_w * sqrt(fmin(pull, dot(gains[label], gains[label], labels)));
    }
    return true;
}
