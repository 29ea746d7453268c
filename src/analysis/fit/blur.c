/* A meter that averages turns every edge between phases into a ramp. Shapes can mimic such a blur, and would then move
 * energy across each edge, so the blur is fitted too. */
#include "analysis/fit/fitting.h"

/* A blur is used for the energies if it raises the log likelihood by this much. */
#define BETTER_WITH_BLUR 4.0

/* A blur that lowers the log likelihood by more than this is ruled out. */
#define BLUR_MARGIN 1.0

/* How far the true blur may be from the likeliest, as a share. */
#define BLUR_ERROR_SHARE 0.3

struct blur_trial {
    double blur_s, log_likelihood;
};

static void try_blur(struct fitting *fitting, double blur_s, struct blur_trial *best)
{
    const struct timing timing = {fitting->plan->best.delay_s, blur_s};
    const double log_likelihood =
        fitting_is_possible(fitting, timing) ? regression_log_likelihood(fitting->regression, timing, NULL) : -INFINITY;
    if (log_likelihood > best->log_likelihood)
        *best = (struct blur_trial){blur_s, log_likelihood};
}

/* A blur that fits only a little better than none is often chance, so it widens the intervals but leaves the
 * energies. */
void blur_choose(struct fitting *fitting, struct delay_range range)
{
    struct delay_plan *plan = fitting->plan;
    /* Ticks that are misdated at random are blurred on average. An even blur is sqrt(12) standard deviations wide. */
    const double misdating_blur_s =
        ticks_are_stamped(fitting->problem->ticks) ? 0 : sqrt(12) * regression_misdating(fitting->regression);
    const double without = regression_log_likelihood(fitting->regression, plan->best, NULL);
    struct blur_trial best = {0, without - BLUR_MARGIN};
    for (int halvings = 1; halvings <= 5; halvings++)
        try_blur(fitting, ldexp(1.25 * range.most_s, -halvings), &best);
    for (int pass = 1; pass <= 3 && best.blur_s > 0; pass++) {
        const double blur_s = best.blur_s, factor = pow(2, ldexp(1, -pass));
        try_blur(fitting, blur_s * factor, &best);
        try_blur(fitting, blur_s / factor, &best);
    }
    plan->likeliest_blur_s = fmax(best.blur_s, misdating_blur_s);
    plan->best.blur_s = best.log_likelihood > without + BETTER_WITH_BLUR ? best.blur_s : 0;
}

void blur_widen_intervals(struct fitting *fitting, struct sensor_fit *fit)
{
    const struct delay_plan *plan = fitting->plan;
    const double blurs_s[] = {plan->best.blur_s, plan->likeliest_blur_s * (1 - BLUR_ERROR_SHARE),
                              plan->likeliest_blur_s * (1 + BLUR_ERROR_SHARE)};
    struct solution solutions[COUNT_OF(blurs_s)];
    for (size_t i = 0; i < COUNT_OF(blurs_s); i++)
        if (plan->likeliest_blur_s == 0 ||
            !regression_solve(fitting->regression, (struct timing){plan->best.delay_s, blurs_s[i]}, &fitting->variances,
                              &solutions[i]))
            return;
    for (size_t label = 0; label < fitting->regression->shapes->labels; label++) {
        const double less_j = solutions[1].labels[label].joules - solutions[0].labels[label].joules;
        const double more_j = solutions[2].labels[label].joules - solutions[0].labels[label].joules;
        const double hidden_j = Z_95 * sqrt(fmax(0, solution_variance(&solutions[2].labels[label]) -
                                                        solution_variance(&solutions[0].labels[label])));
        struct label_energy *energy = &fit->energies[label];
        energy->below_j = hypot(energy->below_j, hypot(hidden_j, fmin(0, fmin(less_j, more_j))));
        energy->above_j = hypot(energy->above_j, hypot(hidden_j, fmax(0, fmax(less_j, more_j))));
    }
}
