#include "config.h"

#include "analysis/fit/ridge.h"

#include <math.h>
#include <string.h>

#ifdef HAVE_LAPACKE
#include <lapacke.h>
#endif

/* Prior standard deviations of coefficients. Levels start at LEVEL_SD, which is also their floor in the wide prior.
 * Other groups start at FIRST_SD, are drawn weakly towards SMALL_SD, and have the floor WIDE_SD. */
#define LEVEL_SD 1.0
#define FIRST_SD 0.23
#define SMALL_SD 0.008
#define WIDE_SD 0.115

/* SMALL_SD counts as much as this many coefficients that the data determine. */
#define SMALL_SD_WEIGHT 0.1

enum { ITERATIONS = 7, ITERATIONS_FROM_SIMILAR = 2 };

/* LAPACK reads by columns, so the triangle that is upper here is lower to it. */
#ifdef HAVE_LAPACKE
static bool factorise(struct ridge *ridge, int size)
{
    return LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', size, ridge->factor[0], RIDGE_WIDTH) == 0;
}

static void solve_right_sides(struct ridge *ridge, int size, double *sides, int count)
{
    LAPACKE_dpotrs_work(LAPACK_COL_MAJOR, 'L', size, count, ridge->factor[0], RIDGE_WIDTH, sides, RIDGE_WIDTH);
}

static void invert_factor(struct ridge *ridge, int size)
{
    LAPACKE_dtrtri_work(LAPACK_COL_MAJOR, 'L', 'N', size, ridge->factor[0], RIDGE_WIDTH);
}
#else
#define factorise(ridge, size) false
#define solve_right_sides(ridge, size, sides, count) (void)0
#define invert_factor(ridge, size) (void)0
#endif

void ridge_begin(struct ridge *ridge, const struct shapes *shapes)
{
    ridge->shapes = shapes;
    ridge->rows = 0;
    memset(ridge->block, 0, sizeof ridge->block);
    memset(ridge->gram, 0, (shapes->columns + 1) * sizeof ridge->gram[0]);
}

/* Adds the block's rows to `gram`. This takes most of a report's time, and is three times as fast as the reference BLAS
 * that many systems have. */
static void add_block(struct ridge *ridge)
{
    typedef double pair __attribute__((vector_size(2 * sizeof(double)), aligned(sizeof(double)), may_alias));
    _Static_assert(RIDGE_BLOCK == 4 && RIDGE_WIDTH % 2 == 0, "four rows, in pairs of columns");
    const size_t size = ridge->shapes->columns + 1;
    const double *w = ridge->block[0], *x = ridge->block[1], *y = ridge->block[2], *z = ridge->block[3];
    for (size_t a = 0; a < size; a++) {
        const double wa = w[a], xa = x[a], ya = y[a], za = z[a];
        for (size_t b = a - a % 2; b < size; b += 2)
            *(pair *)&ridge->gram[a][b] += (wa * *(const pair *)&w[b] + xa * *(const pair *)&x[b]) +
                                           (ya * *(const pair *)&y[b] + za * *(const pair *)&z[b]);
    }
    memset(ridge->block, 0, sizeof ridge->block);
}

double *ridge_next_row(struct ridge *ridge)
{
    if (ridge->rows > 0 && ridge->rows % RIDGE_BLOCK == 0)
        add_block(ridge);
    return ridge->block[ridge->rows++ % RIDGE_BLOCK];
}

static double prior_variance_of(const struct ridge *ridge, size_t column, bool is_wide)
{
    const size_t group = ridge->shapes->groups[column];
    const double wide_sd = group % LABEL_GROUPS == GROUP_LEVEL ? LEVEL_SD : WIDE_SD;
    const double least_sd = is_wide ? wide_sd : 0;
    return fmax(ridge->variances.groups[group], least_sd * least_sd);
}

/* Factorises `gram` with noise / prior variance added to its diagonal, and solves for the coefficients. */
static bool solve(struct ridge *ridge, bool is_wide, double *coefficients)
{
    const size_t size = ridge->shapes->columns;
    for (size_t a = 0; a < size; a++) {
        memcpy(&ridge->factor[a][a], &ridge->gram[a][a], (size - a) * sizeof(double));
        ridge->factor[a][a] += ridge->variances.noise / prior_variance_of(ridge, a, is_wide);
        coefficients[a] = ridge->gram[a][size];
    }
    if (!factorise(ridge, (int)size))
        return false;
    solve_right_sides(ridge, (int)size, coefficients, 1);
    return true;
}

/* The squares of the residuals, plus the penalty on the coefficients. */
static double penalised_squares(const struct ridge *ridge)
{
    const size_t size = ridge->shapes->columns;
    double sum = ridge->gram[size][size];
    for (size_t a = 0; a < size; a++)
        sum -= ridge->coefficients[a] * ridge->gram[a][size];
    return fmax(0, sum);
}

/* One iteration of MacKay's fixed point for the variances. It destroys the factor. */
static void update_variances(struct ridge *ridge, double least_noise)
{
    const struct shapes *shapes = ridge->shapes;
    struct ridge_variances *variances = &ridge->variances;
    double squares[FIT_LABELS * LABEL_GROUPS] = {0}, determined[FIT_LABELS * LABEL_GROUPS] = {0};
    double residual_squares = penalised_squares(ridge);
    invert_factor(ridge, (int)shapes->columns);
    ridge->freedom = (double)ridge->rows;
    for (size_t a = 0; a < shapes->columns; a++) {
        const double *inverse = &ridge->factor[a][a], penalty = variances->noise / prior_variance_of(ridge, a, false);
        const double by_data = fmax(0, 1 - penalty * dot(inverse, inverse, shapes->columns - a));
        const double square = ridge->coefficients[a] * ridge->coefficients[a];
        squares[shapes->groups[a]] += square;
        determined[shapes->groups[a]] += by_data;
        residual_squares -= penalty * square;
        ridge->freedom -= by_data;
    }
    ridge->freedom = fmax(1, ridge->freedom);
    variances->noise = fmax(least_noise, residual_squares / ridge->freedom);
    /* The levels share one variance, so that levels which the rows can't tell apart stay near the mean. */
    double level_squares = FIRST_SD * FIRST_SD, levels_determined = 1;
    for (size_t group = GROUP_LEVEL; group < shapes->labels * LABEL_GROUPS; group += LABEL_GROUPS) {
        level_squares += squares[group];
        levels_determined += determined[group];
    }
    for (size_t group = 0; group < shapes->labels * LABEL_GROUPS; group++)
        variances->groups[group] =
            group % LABEL_GROUPS == GROUP_LEVEL
                ? 2 * level_squares / levels_determined
                : (squares[group] + SMALL_SD_WEIGHT * SMALL_SD * SMALL_SD) / (determined[group] + SMALL_SD_WEIGHT);
}

bool ridge_solve(struct ridge *ridge, double least_noise, const struct ridge_variances *start)
{
    const struct shapes *shapes = ridge->shapes;
    const size_t size = shapes->columns;
    add_block(ridge);
    for (size_t group = 0; group < shapes->labels * LABEL_GROUPS; group++)
        ridge->variances.groups[group] = pow(group % LABEL_GROUPS == GROUP_LEVEL ? LEVEL_SD : FIRST_SD, 2);
    ridge->variances.noise = fmax(least_noise, ridge->gram[size][size] / (double)ridge->rows / 4);
    if (start)
        ridge->variances = *start;
    /* With levels alone, there is little to learn but the noise. */
    for (int iterations = start || size == shapes->labels ? ITERATIONS_FROM_SIMILAR : ITERATIONS;; iterations--) {
        if (!solve(ridge, false, ridge->coefficients))
            return false;
        if (iterations == 0)
            break;
        update_variances(ridge, least_noise);
    }
    const double noise = ridge->variances.noise;
    double deviance = (double)ridge->rows * log(noise) + penalised_squares(ridge) / noise;
    for (size_t a = 0; a < size; a++)
        deviance += log(ridge->factor[a][a] * ridge->factor[a][a] * prior_variance_of(ridge, a, false) / noise);
    ridge->log_likelihood = -deviance / 2;
    return isfinite(deviance);
}

bool ridge_sum_with_wide_prior(struct ridge *ridge, label_rows weights, struct ridge_sum *sums)
{
    const size_t size = ridge->shapes->columns, labels = ridge->shapes->labels;
    const double noise = ridge->variances.noise;
    double coefficients[RIDGE_WIDTH];
    label_rows solved_weights;
    if (!solve(ridge, true, coefficients))
        return false;
    memcpy(solved_weights, weights, sizeof solved_weights);
    solve_right_sides(ridge, (int)size, solved_weights[0], (int)labels);
    for (size_t label = 0; label < labels; label++) {
        double of_prior = 0;
        for (size_t a = 0; a < size; a++)
            of_prior += pow(noise * solved_weights[label][a], 2) / prior_variance_of(ridge, a, true);
        sums[label] = (struct ridge_sum){
            .value = dot(weights[label], coefficients, size),
            .noise_variance = fmax(0, noise * dot(weights[label], solved_weights[label], size) - of_prior),
            .prior_variance = of_prior};
    }
    return true;
}
