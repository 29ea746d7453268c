/* The model of an interval's energy has a base power, a linear drift, and an added power for the time that the load was
 * on, one delay earlier. For each delay that is linear least squares, and the delays are weighed by their
 * likelihood. */
#include "analysis/calibration/delay_fit.h"

#include <stdlib.h>

#define UNTIMELY_FLAGS (PM_MPI_FLAG_GAP | PM_MPI_FLAG_JUMP | PM_MPI_FLAG_RESTART | PM_MPI_FLAG_HUNG)

/* The delays that are tried: all of them coarsely, then those near the best finely. */
#define FIRST_DELAY_S (-0.04)
#define COARSE_SPACING_S 4e-3
#define FINE_SPACING_S 2e-4
enum { COARSE_DELAYS = 270, FINE_DELAYS = 351 };

/* Shorter intervals add little but errors that their neighbours share. */
#define SHORTEST_INTERVAL_S 0.02

/* No update is dated better than LEAST_ERROR_S. A delay with an error over MOST_ERROR_S is of no use to the phase
 * fit. */
#define LEAST_ERROR_S 3e-4
#define MOST_ERROR_S 0.01

/* If updates arrive irregularly, even the least offset of date from stamp is too great, by up to this many times the
 * mean by which the offsets exceed it. */
#define IRREGULAR_ERROR_FACTOR 1.5

/* An added power of fewer standard errors could be chance, given how many delays are tried. */
#define SIGNIFICANT_ERRORS 6.0

enum { FEWEST_INTERVALS = 20, JACKKNIFE_GROUPS = 10, NO_GROUP = -1 };
enum { COLUMN_BASE, COLUMN_DRIFT, COLUMN_LOAD, COLUMN_JOULES, COLUMNS };

bool load_history_create(struct load_history *load, double seconds)
{
    load->count = (size_t)(seconds / LOAD_GRID_S) + 3;
    load->on_s = calloc(load->count, sizeof *load->on_s);
    return load->on_s != NULL;
}

/* Until the history is complete, it holds second differences, so that a span of any length takes four additions. */
static void add_switch(struct load_history *load, double time_s, double change)
{
    const double place = fmin(fmax(0, time_s / LOAD_GRID_S), (double)load->count - 3), fraction = place - floor(place);
    load->on_s[(size_t)place + 1] += change * (1 - fraction) * LOAD_GRID_S;
    load->on_s[(size_t)place + 2] += change * fraction * LOAD_GRID_S;
}

void load_history_add(struct load_history *load, double start_s, double end_s, double share)
{
    add_switch(load, start_s, share);
    add_switch(load, end_s, -share);
}

void load_history_complete(struct load_history *load)
{
    double slope = 0;
    for (size_t i = 1; i < load->count; i++) {
        slope += load->on_s[i];
        load->on_s[i] = load->on_s[i - 1] + slope;
    }
}

double load_history_on_s(const struct load_history *load, double time_s)
{
    const double place = fmin(fmax(0, time_s / LOAD_GRID_S), (double)load->count - 2);
    const double *before = &load->on_s[(size_t)place];
    return before[0] + (before[1] - before[0]) * (place - floor(place));
}

bool meter_intervals_create(struct meter_intervals *intervals, const struct fit_update_row *updates, size_t count,
                            double tick_s)
{
    *intervals = (struct meter_intervals){.list = calloc(count + 1, sizeof *intervals->list)};
    if (!intervals->list || count == 0)
        return intervals->list != NULL;
    /* Updates are never dated too early, so the least offset of date from stamp is the nearest to the true offset. */
    double least_offset_s = INFINITY;
    for (const struct fit_update_row *update = updates; update < updates + count; update++)
        least_offset_s = fmin(least_offset_s, update->time_s - update->meter_time_s);
    /* If updates arrive irregularly, the offsets stay well above the least, even once the dating has settled. */
    const size_t unsettled = count / 4;
    for (const struct fit_update_row *update = updates + unsettled; update < updates + count; update++)
        intervals->dating_error_s += IRREGULAR_ERROR_FACTOR * (update->time_s - update->meter_time_s - least_offset_s) /
                                     (double)(count - unsettled);
    for (const struct fit_update_row *first = updates, *last = updates + 1; last < updates + count; last++) {
        if (last->flags & UNTIMELY_FLAGS) {
            first = last;
        } else if (last->meter_time_s - first->meter_time_s >= fmax(SHORTEST_INTERVAL_S, 0.8 * tick_s)) {
            intervals->list[intervals->count++] =
                (struct meter_interval){.start_s = first->meter_time_s + least_offset_s,
                                        .end_s = last->meter_time_s + least_offset_s,
                                        .joules = last->energy_j - first->energy_j};
            first = last;
        }
    }
    return true;
}

struct problem {
    const struct meter_interval *intervals;
    size_t count;
    const struct load_history *load;
    /* The share of an interval's variance that is the counter's rounding. What rounding takes from one interval it
     * gives to the next, so allowing for it sharpens the fit. */
    double rounding;
    int left_out; /* one of the JACKKNIFE_GROUPS, or NO_GROUP */
};

struct solution {
    double log_likelihood; /* -infinity unless the load adds power */
    double added_w, added_error_w;
};

/* Adds up the products of the whitened columns, and counts the rows. Returns the logarithm of the determinant of the
 * intervals' covariance. */
static double sum_products(const struct problem *problem, double delay_s, double sums[COLUMNS][COLUMNS], double *rows)
{
    double before[COLUMNS] = {0}, scale = 1, before_end_s = NAN, log_determinant = 0, scales = 1;
    for (size_t i = 0; i < problem->count; i++) {
        const struct meter_interval *interval = &problem->intervals[i];
        if ((int)(i * JACKKNIFE_GROUPS / problem->count) == problem->left_out)
            continue;
        const double length_s = interval->end_s - interval->start_s;
        const double row[COLUMNS] = {length_s, length_s * (interval->start_s + interval->end_s) / 2,
                                     load_history_on_s(problem->load, interval->end_s - delay_s) -
                                         load_history_on_s(problem->load, interval->start_s - delay_s),
                                     interval->joules};
        /* One row of the Cholesky factor of a tridiagonal covariance. */
        const double link = interval->start_s == before_end_s ? -problem->rounding / 2 / scale : 0;
        scale = sqrt(1 - link * link);
        scales *= scale;
        if (scales < 1e-100) {
            log_determinant += 2 * log(scales);
            scales = 1;
        }
        before_end_s = interval->end_s;
        for (int a = 0; a < COLUMNS; a++) {
            before[a] = (row[a] - link * before[a]) / scale;
            for (int b = 0; b <= a; b++)
                sums[b][a] += before[a] * before[b];
        }
        ++*rows;
    }
    return log_determinant + 2 * log(scales);
}

static struct solution solve(const struct problem *problem, double delay_s)
{
    double sums[COLUMNS][COLUMNS] = {{0}}, rows = 0;
    double log_determinant = sum_products(problem, delay_s, sums, &rows);
    const double least_squares = 1e-12 * sums[COLUMN_JOULES][COLUMN_JOULES];
    for (int pivot = 0; pivot < COLUMN_JOULES; pivot++) {
        log_determinant += log(sums[pivot][pivot]);
        for (int a = pivot + 1; a < COLUMNS; a++)
            for (int b = a; b < COLUMNS; b++)
                sums[a][b] -= sums[pivot][a] * sums[pivot][b] / sums[pivot][pivot];
    }
    const double freedom = rows - COLUMN_JOULES,
                 variance = fmax(least_squares, sums[COLUMN_JOULES][COLUMN_JOULES]) / freedom;
    struct solution solution = {.log_likelihood = -(freedom * log(variance) + log_determinant) / 2,
                                .added_w = sums[COLUMN_LOAD][COLUMN_JOULES] / sums[COLUMN_LOAD][COLUMN_LOAD],
                                .added_error_w = sqrt(variance / sums[COLUMN_LOAD][COLUMN_LOAD])};
    if (!(solution.added_w > 0) || !isfinite(solution.log_likelihood))
        solution.log_likelihood = -INFINITY;
    return solution;
}

/* The likeliest of some delays, and their mean and standard deviation when weighed by likelihood. */
struct delay_posterior {
    double best_s, mean_s, deviation_s;
};

static struct delay_posterior weigh_delays(const struct problem *problem, double first_s, double spacing_s, int count)
{
    double log_likelihoods[FINE_DELAYS] = {0}, weights = 0, sum = 0, squares = 0;
    int best = 0;
    for (int i = 0; i < count; i++) {
        log_likelihoods[i] = solve(problem, first_s + i * spacing_s).log_likelihood;
        best = log_likelihoods[i] > log_likelihoods[best] ? i : best;
    }
    for (int i = 0; i < count; i++) {
        const double weight = exp(log_likelihoods[i] - log_likelihoods[best]);
        weights += weight;
        sum += weight * (i - best);
        squares += weight * (i - best) * (i - best);
    }
    return (struct delay_posterior){.best_s = first_s + best * spacing_s,
                                    .mean_s = first_s + (best + sum / weights) * spacing_s,
                                    .deviation_s =
                                        spacing_s * sqrt(fmax(0, squares / weights - pow(sum / weights, 2)))};
}

static struct delay_posterior weigh_near(const struct problem *problem, double delay_s)
{
    return weigh_delays(problem, delay_s - FINE_SPACING_S * (FINE_DELAYS - 1) / 2, FINE_SPACING_S, FINE_DELAYS);
}

static void choose_rounding(struct problem *problem, double delay_s)
{
    static const double shares[] = {0, 0.5, 0.8, 0.9, 0.96, 0.99};
    struct problem trial = *problem;
    for (size_t i = 0; i < COUNT_OF(shares); i++) {
        trial.rounding = shares[i];
        if (solve(&trial, delay_s).log_likelihood > solve(problem, delay_s).log_likelihood)
            *problem = trial;
    }
}

/* The standard error from how the delay moves when each group of consecutive intervals is left out. Unlike the
 * likelihood, it does not rely on the model of the noise. */
static double jackknife_error(struct problem problem, double delay_s)
{
    double sum = 0, squares = 0;
    for (problem.left_out = 0; problem.left_out < JACKKNIFE_GROUPS; problem.left_out++) {
        const double change_s = weigh_near(&problem, delay_s).mean_s - delay_s;
        sum += change_s;
        squares += change_s * change_s;
    }
    return sqrt(fmax(0, squares - sum * sum / JACKKNIFE_GROUPS) * (JACKKNIFE_GROUPS - 1) / JACKKNIFE_GROUPS);
}

static struct delay_fit no_delay(enum delay_outcome outcome, double added_w)
{
    return (struct delay_fit){.outcome = outcome, .delay_s = NAN, .error_s = NAN, .added_w = added_w};
}

void delay_fit_widen(struct delay_fit *fit, double error_s)
{
    fit->error_s = hypot(fit->error_s, error_s);
    if (fit->outcome == DELAY_MEASURED && !(fit->error_s <= MOST_ERROR_S))
        *fit = no_delay(DELAY_UNCLEAR, fit->added_w);
}

struct delay_fit delay_fit_sensor(const struct meter_intervals *intervals, const struct load_history *load)
{
    struct problem problem = {
        .intervals = intervals->list, .count = intervals->count, .load = load, .left_out = NO_GROUP};
    if (problem.count < FEWEST_INTERVALS)
        return no_delay(DELAY_TOO_FEW_UPDATES, NAN);
    const double rough_s = weigh_delays(&problem, FIRST_DELAY_S, COARSE_SPACING_S, COARSE_DELAYS).best_s;
    choose_rounding(&problem, weigh_near(&problem, rough_s).best_s);
    const struct delay_posterior all = weigh_delays(&problem, FIRST_DELAY_S, COARSE_SPACING_S, COARSE_DELAYS),
                                 near = weigh_near(&problem, all.best_s);
    const struct solution best = solve(&problem, near.best_s);
    if (!(best.added_w > SIGNIFICANT_ERRORS * best.added_error_w))
        return no_delay(DELAY_NOT_MOVED, NAN);
    /* Unless the load explains half of the changes in power, the meter may only resemble the load at this delay. That
     * happens if the meter averages over several blocks of the load, or is later than the search goes. */
    if (pow(best.added_w / best.added_error_w, 2) < (double)problem.count)
        return no_delay(DELAY_UNCLEAR, NAN);
    /* A best delay at an end of the search may only be the nearest to a true delay beyond the end. */
    if (all.best_s < FIRST_DELAY_S + 2 * COARSE_SPACING_S ||
        all.best_s > FIRST_DELAY_S + (COARSE_DELAYS - 3) * COARSE_SPACING_S || all.deviation_s > MOST_ERROR_S)
        return no_delay(DELAY_UNCLEAR, best.added_w);
    struct delay_fit fit = {.outcome = DELAY_MEASURED,
                            .delay_s = near.mean_s,
                            .error_s = fmax(near.deviation_s, jackknife_error(problem, near.mean_s)),
                            .added_w = best.added_w};
    delay_fit_widen(&fit, hypot(LEAST_ERROR_S, intervals->dating_error_s));
    return fit;
}

struct delay_fit delay_fit_combine(const struct delay_fit *fits, size_t count)
{
    struct delay_fit all = no_delay(DELAY_TOO_FEW_UPDATES, NAN);
    double weights = 0, sum = 0, disagreement_s = 0;
    for (const struct delay_fit *fit = fits; fit < fits + count; fit++) {
        all.outcome = fit->outcome > all.outcome ? fit->outcome : all.outcome;
        all.added_w = fmax(all.added_w, fit->added_w);
        /* The sensors saw the same load, and a node's meter includes its components, so together they are no surer than
         * the best of them. */
        all.error_s = fmin(all.error_s, fit->error_s);
        if (fit->outcome == DELAY_MEASURED) {
            weights += pow(fit->error_s, -2);
            sum += pow(fit->error_s, -2) * fit->delay_s;
        }
    }
    all.delay_s = weights > 0 ? sum / weights : NAN;
    for (const struct delay_fit *fit = fits; fit < fits + count; fit++)
        disagreement_s = fmax(disagreement_s, fabs(fit->delay_s - all.delay_s) - 2 * fit->error_s);
    delay_fit_widen(&all, disagreement_s);
    return all;
}
