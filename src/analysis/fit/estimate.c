#include "analysis/fit/estimate.h"

#include "analysis/fit/pool.h"
#include "common/shm/samples.h"

#include <stdlib.h>

/* All errors in this file are how far a 95% interval reaches, which is about twice a standard deviation. */

/* With nothing to go on, a piece's power is the mean give or take this share. */
#define PRIOR_SHARE 1.0

/* Visits shorter than this have no shape in the fit. A shape that it can't see moves their energy by this share. */
#define SHAPELESS_S 1e-3
#define SHAPELESS_SHARE 0.3

/* An interval that reaches this far from the estimate tells nothing apart. */
#define UNRESOLVED_SHARE 0.25

/* A smaller piece of the run is not worth a word about the fit. */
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
    double time_s, edge_share;
    double tick_s, unfitted_tick_s; /* of the sensors that were fitted, and of any others */
};

static int by_falling_energy(const void *a, const void *b)
{
    return compare_falling(((const struct estimand *)a)->direct_j[COMPONENT_TOTAL],
                           ((const struct estimand *)b)->direct_j[COMPONENT_TOTAL]);
}

static double nominal_tick(const struct evidence *evidence)
{
    double longest_s = 0;
    for (size_t i = 0; i < evidence->sensor_count; i++)
        longest_s = evidence->sensors[i].counted ? fmax(longest_s, evidence->sensors[i].tick_s) : longest_s;
    return longest_s;
}

double estimate_edge_share(const struct evidence *evidence)
{
    double misplaced_s = 0;
    for (const struct sensor_row *sensor = evidence->sensors; sensor < evidence->sensors + evidence->sensor_count;
         sensor++) {
        const double delay_s = isnan(sensor->delay_s) ? MOST_DELAY_TICKS * sensor->tick_s : fabs(sensor->delay_s);
        if (sensor->counted)
            misplaced_s = fmax(misplaced_s, delay_s + sensor->tick_s / 2);
    }
    /* At worst the node drew nothing before the run, and all that was measured is from the rest of it. */
    return misplaced_s > 0 ? misplaced_s / fmax(evidence->time_s - misplaced_s, evidence->time_s / 2) : 0;
}

/* The error of a direct figure, as a share, on a meter that blurs so much time. */
static double blurred_share(double blur_s, double length_s)
{
    return PRIOR_SHARE * fmin(1, 2 * blur_s / length_s);
}

/* The share of a figure's energy whose fit worked. */
static double fitted_share(const struct pooled_component *component)
{
    return component->unfitted_j > 0 ? component->fitted_j / (component->fitted_j + component->unfitted_j) : 1;
}

/* The error, as a share, that a piece has because the fit could not see it well or at all. */
static double unseen_share(const struct correction *correction, size_t piece, enum component component)
{
    const struct pooled_component *pooled = &correction->pooled->components[component];
    const double length_s = correction->estimands[piece].length_s, fitted = fitted_share(pooled);
    const double unfitted = blurred_share(correction->unfitted_tick_s, length_s);
    if (!(pooled->energies[min_size(piece, OTHER_LABELS)].direct_j > 0))
        return unfitted;
    double share = piece >= OTHER_LABELS ? blurred_share(correction->tick_s, length_s) : 0;
    if (pooled->averaged_j > 0)
        share += pooled->averaged_j / pooled->fitted_j * blurred_share(pooled->average_s / 2, length_s);
    if (length_s < SHAPELESS_S)
        share = hypot(share, SHAPELESS_SHARE * (1 - correction->pooled->plain_share[min_size(piece, OTHER_LABELS)]));
    /* A function that lasts about one sample may really be far shorter, and share its sample with others. */
    if (correction->subject == SUBJECT_FUNCTIONS)
        share = hypot(share, PRIOR_SHARE * fmin(1, pow(to_seconds(SAMPLE_PERIOD) / length_s, 3)));
    return fitted * fmin(share, PRIOR_SHARE) + (1 - fitted) * unfitted;
}

/* The error, as a share, of a function's time. Each visit's ends are off by up to half a period, and the count of
 * visits that are shorter than a period is left to chance. Ranks run in step, so only one thread's samples count. */
static double sampling_share(const struct correction *correction, const struct estimand *estimand, double time_share)
{
    const double period_s = to_seconds(SAMPLE_PERIOD), seconds = fmax(period_s, time_share * correction->time_s);
    const double brief = pow(fmin(1, period_s / estimand->length_s), 2);
    const double visits = seconds / fmax(period_s, estimand->length_s);
    return 2 * period_s * sqrt(visits * (1.0 / 6 + brief * 5 / 6) * fmin(1, 2 * (1 - time_share))) / seconds;
}

/* Sets the energy, and in place of the interval its reach below and above. The fit gives a ratio to the direct figure,
 * which carries over from the windows and nodes that were kept to the whole job. */
static void apply_fit(const struct correction *correction, size_t piece, enum component component)
{
    const struct pooled_component *pooled = &correction->pooled->components[component];
    const size_t label = min_size(piece, OTHER_LABELS);
    const struct label_energy *fit = &pooled->energies[label];
    struct estimate *estimate = correction->estimands[piece].estimate;
    const double direct_j = correction->estimands[piece].direct_j[component];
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

/* What one piece's figure lacks, the others have too much of, and the more so the more energy they have. */
static double unseen_joules(const struct correction *correction, size_t piece, enum component component, double total_j)
{
    const double direct_j = correction->estimands[piece].direct_j[component];
    const double joules = unseen_share(correction, piece, component) * fmin(direct_j, 2 * (total_j - direct_j));
    return joules > 0 ? joules : 0;
}

static double passed_on(const struct correction *correction, size_t piece, enum component component, double total_j)
{
    const double joules = unseen_joules(correction, piece, component, total_j);
    return joules > 0 ? pow(joules / (total_j - correction->estimands[piece].direct_j[component]), 2) : 0;
}

static void add_other_errors(const struct correction *correction, enum component component, double total_j)
{
    const bool is_fitted = correction->pooled->tick_s > 0;
    double passed = 0;
    for (size_t i = 0; is_fitted && i < correction->count; i++)
        passed += passed_on(correction, i, component, total_j);
    for (size_t i = 0; total_j > 0 && i < correction->count; i++) {
        const struct estimand *estimand = &correction->estimands[i];
        const double direct_j = estimand->direct_j[component], share = direct_j / total_j;
        double squares =
            LEAST_ERROR_SHARE * LEAST_ERROR_SHARE + fmax(0, passed - passed_on(correction, i, component, total_j));
        if (correction->subject == SUBJECT_FUNCTIONS)
            squares += pow(sampling_share(correction, estimand, share), 2);
        /* The run's ends fall on any piece that is long, and otherwise on all alike. */
        const double edge_j = correction->edge_share *
                              fmax(direct_j, total_j * fmin(1, estimand->length_s / correction->unfitted_tick_s));
        const double error_j =
            hypot(hypot(direct_j * sqrt(squares), unseen_joules(correction, i, component, total_j)), edge_j);
        estimand->estimate->low_j[component] = hypot(estimand->estimate->low_j[component], error_j);
        estimand->estimate->high_j[component] = hypot(estimand->estimate->high_j[component], error_j);
    }
}

/* What the corrections leave over is shared by the size of each one's error. */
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

static void judge(struct estimate *estimate)
{
    const double joules = estimate->energy_j[COMPONENT_TOTAL];
    if (fmax(estimate->high_j[COMPONENT_TOTAL] - joules, joules - estimate->low_j[COMPONENT_TOTAL]) >
        UNRESOLVED_SHARE * joules)
        estimate->method = METHOD_UNRESOLVED;
    else
        estimate->method = estimate->is_fitted ? METHOD_FIT : METHOD_DIRECT;
}

struct fit_notes estimate_energies(const struct evidence *evidence, enum subject subject, struct estimand *estimands,
                                   size_t count)
{
    struct pooled pooled;
    qsort(estimands, count, sizeof *estimands, by_falling_energy);
    pool_fits(evidence, subject, estimands, count, &pooled);
    struct correction correction = {.subject = subject,
                                    .pooled = &pooled,
                                    .estimands = estimands,
                                    .count = count,
                                    .time_s = evidence->time_s,
                                    .edge_share = estimate_edge_share(evidence),
                                    .unfitted_tick_s = fmax(nominal_tick(evidence), USUAL_INTERVAL_S)};
    correction.tick_s = pooled.tick_s > 0 ? pooled.tick_s : correction.unfitted_tick_s;
    double total_j = 0, short_j = 0;
    for (size_t i = 0; i < count; i++) {
        if (subject == SUBJECT_FUNCTIONS)
            estimands[i].length_s = fmax(to_seconds(SAMPLE_PERIOD), i < OTHER_LABELS ? pooled.visit_s[i] : 0);
        const double direct_j = estimands[i].direct_j[COMPONENT_TOTAL];
        total_j = add_measured(total_j, direct_j);
        if (!(estimands[i].length_s >= LONG_TICKS * correction.tick_s))
            short_j = fmax(short_j, direct_j);
    }
    /* Long pieces keep their direct figures, unless short ones between them have to be given their due. */
    const bool keeps_direct = short_j <= 1e-4 * total_j;
    for (enum component component = 0; component < COMPONENT_COUNT; component++)
        estimate_component(&correction, component, keeps_direct);
    for (size_t i = 0; i < count; i++) {
        estimands[i].estimate->is_fitted =
            pooled.components[COMPONENT_TOTAL].energies[min_size(i, OTHER_LABELS)].direct_j > 0 && !keeps_direct &&
            estimands[i].length_s < LONG_TICKS * correction.tick_s;
        judge(estimands[i].estimate);
        pooled.notes.is_used |= estimands[i].estimate->is_fitted && i > 0 &&
                                estimands[i].direct_j[COMPONENT_TOTAL] > NOTABLE_SHARE * total_j;
    }
    return pooled.notes;
}

void estimate_add(struct estimate *sum, const struct estimate *piece)
{
    if (piece->energy_j[COMPONENT_TOTAL] > add_measured(sum->energy_j[COMPONENT_TOTAL], 0)) {
        sum->method = piece->method;
        sum->is_fitted = piece->is_fitted;
    }
    for (int component = 0; component < COMPONENT_COUNT; component++) {
        sum->energy_j[component] = add_measured(sum->energy_j[component], piece->energy_j[component]);
        sum->low_j[component] = add_measured(sum->low_j[component], piece->low_j[component]);
        sum->high_j[component] = add_measured(sum->high_j[component], piece->high_j[component]);
    }
}

void estimate_narrow(struct estimate *part, const struct estimate *whole, double edge_share)
{
    for (int component = 0; component < COMPONENT_COUNT; component++) {
        const double joules = part->energy_j[component], total_j = whole->energy_j[component];
        const double rest_low_j = whole->low_j[component] - part->low_j[component];
        const double rest_high_j = whole->high_j[component] - part->high_j[component];
        if (isnan(joules))
            continue;
        part->low_j[component] = fmin(joules, fmax(part->low_j[component], total_j * (1 - edge_share) - rest_high_j));
        part->high_j[component] = fmax(joules, fmin(part->high_j[component], total_j * (1 + edge_share) - rest_low_j));
    }
    judge(part);
}

void estimate_widen(struct estimate *estimate, double joules)
{
    for (int component = 0; component < COMPONENT_COUNT; component++) {
        if (isnan(estimate->low_j[component]))
            continue;
        estimate->low_j[component] = fmax(0, estimate->low_j[component] - joules);
        estimate->high_j[component] += joules;
    }
    judge(estimate);
}

const char *method_name(enum method method)
{
    static const char *const names[] = {
        [METHOD_DIRECT] = "direct", [METHOD_FIT] = "fit", [METHOD_UNRESOLVED] = "unresolved"};
    return names[method];
}
