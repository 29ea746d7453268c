#include "analysis/fit/estimate.h"

#include "analysis/fit/pool.h"
#include "common/shm/samples.h"

#include <stdlib.h>

/* Every error in this file is the half-width of a 95% interval, which is about two standard deviations. */

/* With nothing to go on, a phase's power is the mean give or take this share. */
#define PRIOR_SHARE 1.0

/* Visits shorter than SHAPELESS_S have no shape in the fit. A shape that the fit can't see may move their energy by
 * SHAPELESS_SHARE. */
#define SHAPELESS_S 1e-3
#define SHAPELESS_SHARE 0.3

/* A phase is unresolved if an end of its interval is further than this share from its energy. */
#define UNRESOLVED_SHARE 0.25

/* A phase with less of the run's energy is no reason for the report to mention the fit. */
#define NOTABLE_SHARE 0.01

#define LEAST_ERROR_SHARE 4e-4

/* Without a mark to ask for it, even a fast meter is read only this often. */
#define USUAL_INTERVAL_S 0.1

/* Only the ends of a phase this many ticks long can be in the wrong place. */
enum { LONG_TICKS = 20 };

struct correction {
    enum subject subject;
    const struct pooled *pooled;
    const struct estimand *estimands;
    size_t count;
    double time_s, edge_share;      /* of the whole run */
    double tick_s, unfitted_tick_s; /* of the sensors that were fitted, and of any others */
};

static int by_falling_energy(const void *a, const void *b)
{
    return compare_descending(((const struct estimand *)a)->direct_j[COMPONENT_TOTAL],
                              ((const struct estimand *)b)->direct_j[COMPONENT_TOTAL]);
}

static double longest_tick(const struct fit_input *input)
{
    double longest_s = 0;
    for (size_t i = 0; i < input->sensor_count; i++)
        longest_s = input->sensors[i].counted ? fmax(longest_s, input->sensors[i].tick_s) : longest_s;
    return longest_s;
}

double estimate_edge_share(const struct fit_input *input)
{
    double misplaced_s = 0;
    for (const struct sensor_row *sensor = input->sensors; sensor < input->sensors + input->sensor_count; sensor++) {
        const double delay_s = isnan(sensor->delay_s) ? MOST_DELAY_TICKS * sensor->tick_s : fabs(sensor->delay_s);
        if (sensor->counted)
            misplaced_s = fmax(misplaced_s, delay_s + sensor->tick_s / 2);
    }
    /* At worst the node drew nothing before the run, and all that was measured is from the rest of it. */
    return misplaced_s > 0 ? misplaced_s / fmax(input->time_s - misplaced_s, input->time_s / 2) : 0;
}

/* The relative error of a direct energy, for visits of `length_s` on a meter that blurs `blur_s`. */
static double blurred_share(double blur_s, double length_s)
{
    return PRIOR_SHARE * fmin(1, 2 * blur_s / length_s);
}

/* The share of a component's energy that is on sensors whose fit worked. */
static double fitted_share(const struct pooled_component *component)
{
    return component->unfitted_j > 0 ? component->fitted_j / (component->fitted_j + component->unfitted_j) : 1;
}

/* The relative error that a phase has because the fit could not see it well, or at all. */
static double unseen_share(const struct correction *correction, size_t phase, enum component component)
{
    const struct pooled_component *pooled = &correction->pooled->components[component];
    const double length_s = correction->estimands[phase].length_s, fitted = fitted_share(pooled);
    const double unfitted = blurred_share(correction->unfitted_tick_s, length_s);
    if (!(pooled->energies[min_size(phase, OTHER_LABELS)].direct_j > 0))
        return unfitted;
    double share = phase >= OTHER_LABELS ? blurred_share(correction->tick_s, length_s) : 0;
    if (pooled->averaged_j > 0)
        share += pooled->averaged_j / pooled->fitted_j * blurred_share(pooled->average_s / 2, length_s);
    if (length_s < SHAPELESS_S)
        share = hypot(share, SHAPELESS_SHARE * (1 - correction->pooled->distinct_share[min_size(phase, OTHER_LABELS)]));
    /* A function that lasts about one sample may really be far shorter, and share its sample with others. */
    if (subject_is_sampled(correction->subject))
        share = hypot(share, PRIOR_SHARE * fmin(1, pow(to_seconds(SAMPLE_PERIOD) / length_s, 3)));
    return fitted * fmin(share, PRIOR_SHARE) + (1 - fitted) * unfitted;
}

/* The relative error of a function's time. Each visit's ends are off by up to half a period, and it is chance whether a
 * visit shorter than a period is sampled. Ranks run in lockstep, so only one thread's samples count. */
static double sampling_share(const struct correction *correction, const struct estimand *estimand, double time_share)
{
    const double period_s = to_seconds(SAMPLE_PERIOD), seconds = fmax(period_s, time_share * correction->time_s);
    const double brief = pow(fmin(1, period_s / estimand->length_s), 2);
    const double visits = seconds / fmax(period_s, estimand->length_s);
    return 2 * period_s * sqrt(visits * (1.0 / 6 + brief * 5 / 6) * fmin(1, 2 * (1 - time_share))) / seconds;
}

/* Sets the energy. Until the end of estimate_component, low_j and high_j hold the errors below and above it. The fit
 * gives a ratio to the direct energy, which carries over from the windows and nodes that were kept to the whole job. */
static void apply_fit(const struct correction *correction, size_t phase, enum component component)
{
    const struct pooled_component *pooled = &correction->pooled->components[component];
    const size_t label = min_size(phase, OTHER_LABELS);
    const struct label_energy *fit = &pooled->energies[label];
    struct estimate *estimate = correction->estimands[phase].estimate;
    const double direct_j = correction->estimands[phase].direct_j[component];
    const double scale = fit->direct_j > 0 ? fitted_share(pooled) * direct_j / fit->direct_j : 0 * direct_j;
    const double noise_j = 2 * hypot(sqrt(fit->variance), pooled->node_error[label] * fit->direct_j);
    estimate->energy_j[component] = direct_j + scale * (fit->fitted_j - fit->direct_j);
    estimate->low_j[component] = scale * hypot(noise_j, fit->below_j);
    estimate->high_j[component] = scale * hypot(noise_j, fit->above_j);
    if (estimate->energy_j[component] < 0) {
        estimate->high_j[component] = fmax(estimate->high_j[component], direct_j);
        estimate->energy_j[component] = 0;
    }
}

/* unseen_share in joules. What one phase lacks the others have in excess, so their energy limits the error too. */
static double unseen_joules(const struct correction *correction, size_t phase, enum component component, double total_j)
{
    const double direct_j = correction->estimands[phase].direct_j[component];
    const double joules = unseen_share(correction, phase, component) * fmin(direct_j, 2 * (total_j - direct_j));
    return joules > 0 ? joules : 0;
}

/* The square of the relative error that a phase's unseen error causes in each of the other phases. */
static double induced_square(const struct correction *correction, size_t phase, enum component component,
                             double total_j)
{
    const double joules = unseen_joules(correction, phase, component, total_j);
    return joules > 0 ? pow(joules / (total_j - correction->estimands[phase].direct_j[component]), 2) : 0;
}

static void add_other_errors(const struct correction *correction, enum component component, double total_j)
{
    const bool is_fitted = correction->pooled->tick_s > 0;
    double induced = 0;
    for (size_t i = 0; is_fitted && i < correction->count; i++)
        induced += induced_square(correction, i, component, total_j);
    for (size_t i = 0; total_j > 0 && i < correction->count; i++) {
        const struct estimand *estimand = &correction->estimands[i];
        const double direct_j = estimand->direct_j[component], share = direct_j / total_j;
        double squares = LEAST_ERROR_SHARE * LEAST_ERROR_SHARE +
                         fmax(0, induced - induced_square(correction, i, component, total_j));
        if (subject_is_sampled(correction->subject))
            squares += pow(sampling_share(correction, estimand, share), 2);
        /* The error of the run's ends may fall wholly on any phase with long visits. Phases with short visits share
         * it. */
        const double edge_j = correction->edge_share *
                              fmax(direct_j, total_j * fmin(1, estimand->length_s / correction->unfitted_tick_s));
        const double error_j =
            hypot(hypot(direct_j * sqrt(squares), unseen_joules(correction, i, component, total_j)), edge_j);
        estimand->estimate->low_j[component] = hypot(estimand->estimate->low_j[component], error_j);
        estimand->estimate->high_j[component] = hypot(estimand->estimate->high_j[component], error_j);
    }
}

/* Makes the energies add up to `total_j`. The difference is shared among the phases in proportion to their errors. */
static void add_up_to_direct(const struct correction *correction, enum component component, double total_j)
{
    const struct estimand *first = correction->estimands, *end = first + correction->count;
    double sum_j = 0, errors = 0, kept_j = 0;
    for (const struct estimand *estimand = first; estimand < end; estimand++) {
        sum_j = add_measured(sum_j, estimand->estimate->energy_j[component]);
        errors = add_measured(errors, estimand->estimate->low_j[component] + estimand->estimate->high_j[component]);
    }
    for (const struct estimand *estimand = first; estimand < end; estimand++) {
        struct estimate *estimate = estimand->estimate;
        const double share = (estimate->low_j[component] + estimate->high_j[component]) / errors;
        if (share > 0)
            estimate->energy_j[component] = fmax(0, estimate->energy_j[component] + (total_j - sum_j) * share);
        kept_j = add_measured(kept_j, estimate->energy_j[component]);
    }
    for (const struct estimand *estimand = first; kept_j > 0 && estimand < end; estimand++)
        estimand->estimate->energy_j[component] *= total_j / kept_j;
}

static void estimate_component(const struct correction *correction, enum component component, bool keeps_direct)
{
    double total_j = 0;
    for (size_t i = 0; i < correction->count; i++) {
        total_j = add_measured(total_j, correction->estimands[i].direct_j[component]);
        apply_fit(correction, i, component);
    }
    add_other_errors(correction, component, total_j);
    add_up_to_direct(correction, component, total_j);
    for (size_t i = 0; i < correction->count; i++) {
        struct estimate *estimate = correction->estimands[i].estimate;
        const double fitted_j = estimate->energy_j[component];
        const double joules = keeps_direct ? correction->estimands[i].direct_j[component] : fitted_j;
        const double high_j = fmin(total_j * (1 + correction->edge_share), fitted_j + estimate->high_j[component]);
        estimate->energy_j[component] = joules;
        estimate->low_j[component] = isnan(joules) ? NAN : fmin(joules, fmax(0, fitted_j - estimate->low_j[component]));
        estimate->high_j[component] = isnan(joules) ? NAN : fmax(joules, high_j);
    }
}

static void set_method(struct estimate *estimate)
{
    const double joules = estimate->energy_j[COMPONENT_TOTAL];
    if (fmax(estimate->high_j[COMPONENT_TOTAL] - joules, joules - estimate->low_j[COMPONENT_TOTAL]) >
        UNRESOLVED_SHARE * joules)
        estimate->method = METHOD_UNRESOLVED;
    else
        estimate->method = estimate->is_fitted ? METHOD_FIT : METHOD_DIRECT;
}

struct fit_notes estimate_energies(const struct fit_input *input, enum subject subject, struct estimand *estimands,
                                   size_t count)
{
    struct pooled pooled;
    qsort(estimands, count, sizeof *estimands, by_falling_energy);
    pool_fits(input, subject, estimands, count, &pooled);
    struct correction correction = {.subject = subject,
                                    .pooled = &pooled,
                                    .estimands = estimands,
                                    .count = count,
                                    .time_s = input->time_s,
                                    .edge_share = estimate_edge_share(input),
                                    .unfitted_tick_s = fmax(longest_tick(input), USUAL_INTERVAL_S)};
    correction.tick_s = pooled.tick_s > 0 ? pooled.tick_s : correction.unfitted_tick_s;
    pooled.notes.tick_s = correction.tick_s;
    double total_j = 0, short_j = 0;
    for (size_t i = 0; i < count; i++) {
        if (subject_is_sampled(subject))
            estimands[i].length_s = fmax(to_seconds(SAMPLE_PERIOD), i < OTHER_LABELS ? pooled.visit_s[i] : 0);
        const double direct_j = estimands[i].direct_j[COMPONENT_TOTAL];
        total_j = add_measured(total_j, direct_j);
        if (!(estimands[i].length_s >= LONG_TICKS * correction.tick_s))
            short_j = fmax(short_j, direct_j);
    }
    /* Long phases keep their direct energies, unless short phases between them need their share of the edges. */
    const bool keeps_direct = short_j <= 1e-4 * total_j;
    for (enum component component = 0; component < COMPONENT_COUNT; component++)
        estimate_component(&correction, component, keeps_direct);
    for (size_t i = 0; i < count; i++) {
        estimands[i].estimate->is_fitted =
            pooled.components[COMPONENT_TOTAL].energies[min_size(i, OTHER_LABELS)].direct_j > 0 && !keeps_direct &&
            estimands[i].length_s < LONG_TICKS * correction.tick_s;
        set_method(estimands[i].estimate);
        pooled.notes.is_used |= estimands[i].estimate->is_fitted && i > 0 &&
                                estimands[i].direct_j[COMPONENT_TOTAL] > NOTABLE_SHARE * total_j;
    }
    return pooled.notes;
}

void estimate_add(struct estimate *sum, const struct estimate *term)
{
    if (term->energy_j[COMPONENT_TOTAL] > add_measured(sum->energy_j[COMPONENT_TOTAL], 0)) {
        sum->method = term->method;
        sum->is_fitted = term->is_fitted;
    }
    for (int component = 0; component < COMPONENT_COUNT; component++) {
        sum->energy_j[component] = add_measured(sum->energy_j[component], term->energy_j[component]);
        sum->low_j[component] = add_measured(sum->low_j[component], term->low_j[component]);
        sum->high_j[component] = add_measured(sum->high_j[component], term->high_j[component]);
    }
}

void estimate_narrow(struct estimate *subset, const struct estimate *whole, double edge_share)
{
    for (int component = 0; component < COMPONENT_COUNT; component++) {
        const double joules = subset->energy_j[component], total_j = whole->energy_j[component];
        const double rest_low_j = whole->low_j[component] - subset->low_j[component];
        const double rest_high_j = whole->high_j[component] - subset->high_j[component];
        if (isnan(joules))
            continue;
        subset->low_j[component] =
            fmin(joules, fmax(subset->low_j[component], total_j * (1 - edge_share) - rest_high_j));
        subset->high_j[component] =
            fmax(joules, fmin(subset->high_j[component], total_j * (1 + edge_share) - rest_low_j));
    }
    set_method(subset);
}

void estimate_narrow_by_visits(struct estimate *estimate, const struct fit_input *input,
                               const struct sampled_visits *visits)
{
    const double edge_share = estimate_edge_share(input);
    const double blur_s = visits->tick_s + edge_share * input->time_s + to_seconds(SAMPLE_PERIOD);
    const double share = blurred_share(blur_s, visits->length_s);
    for (int component = 0; share < PRIOR_SHARE && component < COMPONENT_COUNT; component++) {
        const double joules = estimate->energy_j[component], direct_j = visits->direct_j[component];
        const double total_j = visits->whole_j[component];
        const double error_j =
            hypot(share * fmin(direct_j, 2 * (total_j - direct_j)), edge_share * total_j) + input->gap_j;
        if (isnan(joules))
            continue;
        estimate->low_j[component] = fmin(joules, fmax(estimate->low_j[component], direct_j - error_j));
        estimate->high_j[component] = fmax(joules, fmin(estimate->high_j[component], direct_j + error_j));
    }
    set_method(estimate);
}

void estimate_widen(struct estimate *estimate, double joules)
{
    for (int component = 0; component < COMPONENT_COUNT; component++) {
        if (isnan(estimate->low_j[component]))
            continue;
        estimate->low_j[component] = fmax(0, estimate->low_j[component] - joules);
        estimate->high_j[component] += joules;
    }
    set_method(estimate);
}

void estimate_raise_high(struct estimate *estimate, double joules)
{
    for (int component = 0; component < COMPONENT_COUNT; component++)
        estimate->high_j[component] += joules;
    if (joules > 0)
        set_method(estimate);
}

const char *method_name(enum method method)
{
    static const char *const names[] = {
        [METHOD_DIRECT] = "direct", [METHOD_FIT] = "fit", [METHOD_UNRESOLVED] = "unresolved"};
    return names[method];
}
