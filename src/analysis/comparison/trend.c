#include "analysis/comparison/trend.h"

#include "analysis/statistics.h"
#include "common/base/common.h"

/* The chances that noise alone passes each test. Energy and time have both tests, and together they stay under 5%. */
#define JUMP_CHANCE 0.007
#define DRIFT_CHANCE 0.002

/* A few runs say little about the noise, so they are joined by so many imagined runs with a quiet machine's scatter. */
#define IMAGINED_RUNS 3.0
#define QUIET_SCATTER 0.015

/* However the runs scatter, this rise is never put down to noise. */
#define MOST_NOISE 0.2

enum { FEWEST_DRIFT_RUNS = 8 };

/* Runs that jumped are left out of the noise, so that one regression can't hide the next. */
static double noise_margin(const struct past_cost *past, size_t count)
{
    struct moments logs = {0};
    for (size_t i = 0; i < count && logs.count < 2 * BASELINE_RUNS; i++)
        moments_add(&logs, past[i].has_jumped ? NAN : log(past[i].value));
    if (logs.count < 2)
        return 0;
    const double freedom = logs.count - 1 + IMAGINED_RUNS;
    const double variance = (logs.squares + IMAGINED_RUNS * QUIET_SCATTER * QUIET_SCATTER) / freedom;
    /* The median that the run is compared with has noise too. */
    const double spread = sqrt(variance * (1 + M_PI / 2 / (double)min_size(count, BASELINE_RUNS)));
    return fmin(MOST_NOISE, expm1(student_exceeded(JUMP_CHANCE, freedom) * spread));
}

/* A lasting jump has been reported already, so a drift is sought only in the runs since then. */
static size_t runs_since_jump(const struct past_cost *past, size_t count)
{
    size_t runs = 0;
    while (runs < count && !(runs + 1 < count && past[runs].has_jumped && past[runs + 1].has_jumped))
        runs++;
    return runs;
}

/* Fits a line to the logarithms. The run itself must be up too, so that mending the cause passes at once. */
static double drift_of(double cost, const struct past_cost *past, size_t count, double threshold)
{
    const double runs = (double)count + 1, middle = (double)count / 2, age_squares = runs * (runs * runs - 1) / 12;
    struct moments logs = {0};
    double slope = 0;
    for (size_t age = 0; age <= count; age++) {
        const double value = log(age ? past[age - 1].value : cost);
        moments_add(&logs, value);
        slope += value * (middle - (double)age) / age_squares;
    }
    const double error = sqrt(fmax(0, logs.squares - slope * slope * age_squares) / (runs - 2) / age_squares);
    const double rise = expm1(slope * (double)count), first = exp(logs.mean - slope * middle);
    return rise > threshold && cost / first - 1 > threshold && slope > student_exceeded(DRIFT_CHANCE, runs - 2) * error
               ? rise
               : NAN;
}

struct trend trend_judge(double cost, const struct past_cost *past, size_t count, double threshold)
{
    double baseline[BASELINE_RUNS];
    for (size_t i = 0; i < min_size(count, BASELINE_RUNS); i++)
        baseline[i] = past[i].value;
    struct trend trend = {.change = cost / median_of(baseline, min_size(count, BASELINE_RUNS)) - 1, .drift = NAN};
    trend.has_jumped = trend.change > threshold && trend.change > noise_margin(past, count);
    trend.drift_runs = runs_since_jump(past, count) + 1;
    if (!trend.has_jumped && trend.drift_runs >= FEWEST_DRIFT_RUNS)
        trend.drift = drift_of(cost, past, trend.drift_runs - 1, threshold);
    return trend;
}
