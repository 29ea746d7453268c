#include "analysis/estimate.h"

#include "analysis/evidence.h"

#include <stdlib.h>

/* With nothing to go on, a phase's power is the mean give or take this share. */
#define PRIOR_SHARE 0.5

/* An interval that reaches this far from the estimate tells nothing apart. */
#define UNRESOLVED_SHARE 0.25

#define LEAST_ERROR_SHARE 2e-4

/* Only the ends of a phase this many ticks long can be in the wrong place. */
enum { LONG_TICKS = 20 };

struct run_facts {
    double joules, tick_s, edge_j;
    bool fitted;
};

static int by_falling_energy(const void *a, const void *b)
{
    return compare_falling(((const struct estimand *)a)->direct_j[FIGURE_TOTAL],
                           ((const struct estimand *)b)->direct_j[FIGURE_TOTAL]);
}

static double nominal_tick(const struct evidence *evidence)
{
    double longest_s = 0;
    for (size_t i = 0; i < evidence->sensor_count; i++)
        longest_s = evidence->sensors[i].counted ? fmax(longest_s, evidence->sensors[i].tick_s) : longest_s;
    return longest_s;
}

/* A late meter has the run start and end at the wrong moments, and the power outside it is unknown. */
static double edge_error(const struct evidence *evidence, double joules)
{
    return PRIOR_SHARE * joules / evidence->time_s * nominal_tick(evidence) / 2;
}

static struct run_facts study_run(const struct evidence *evidence, const struct pooled *pooled,
                                  const struct estimand *estimands, size_t count)
{
    struct run_facts facts = {.tick_s = pooled->tick_s};

    for (size_t i = 0; i < count; i++)
        facts.joules = add_measured(facts.joules, estimands[i].direct_j[FIGURE_TOTAL]);

    if (facts.tick_s == 0)
        facts.tick_s = fmax(nominal_tick(evidence), 0.1);
    facts.edge_j = edge_error(evidence, facts.joules);
    return facts;
}

/* The standard error of the total. The fit gives a ratio to the direct figure, which carries over from the windows
 * and nodes that were kept to the whole job. */
static double correct(const struct estimand *estimand, const struct pooled *pooled, size_t slot,
                      const struct run_facts *facts)
{
    for (int figure = 0; figure < FIGURE_COUNT; figure++) {
        const struct label_energy *energy = &pooled->energies[figure][slot];
        estimand->estimate->energy_j[figure] =
            estimand->direct_j[figure] * (energy->direct_j > 0 ? fmax(0, energy->fitted_j) / energy->direct_j : 1);
    }
    const struct label_energy *total = &pooled->energies[FIGURE_TOTAL][slot];
    const double direct_j = estimand->direct_j[FIGURE_TOTAL];
    const double unfitted = PRIOR_SHARE * fmin(1, 2 * facts->tick_s / estimand->length_s);
    double share = LEAST_ERROR_SHARE;
    if (total->direct_j > 0)
        share = hypot(share, hypot(hypot(sqrt(total->variance), total->systematic_j) / total->direct_j,
                                   pooled->node_error[slot]));
    if (!(total->direct_j > 0) || slot == OTHER_LABELS)
        share = hypot(share, unfitted);
    return hypot(share * direct_j,
                 facts->edge_j * fmax(direct_j / facts->joules, fmin(1, estimand->length_s / facts->tick_s)));
}

/* What the corrections leave over is shared by the size of each one's error. */
static void add_up_to_direct(const struct estimand *estimands, size_t count)
{
    for (int figure = 0; figure < FIGURE_COUNT; figure++) {
        double direct_j = 0, sum_j = 0, errors = 0, kept_j = 0;
        for (size_t i = 0; i < count; i++) {
            direct_j = add_measured(direct_j, estimands[i].direct_j[figure]);
            sum_j = add_measured(sum_j, estimands[i].estimate->energy_j[figure]);
            errors = add_measured(errors, estimands[i].estimate->error_j);
        }
        for (size_t i = 0; i < count; i++) {
            double *joules = &estimands[i].estimate->energy_j[figure];
            if (figure == FIGURE_TOTAL && errors > 0 && !isnan(*joules))
                *joules =
                    fmax(0, *joules + (direct_j - sum_j) * add_measured(estimands[i].estimate->error_j, 0) / errors);
            kept_j = add_measured(kept_j, *joules);
        }
        for (size_t i = 0; kept_j > 0 && i < count; i++)
            estimands[i].estimate->energy_j[figure] *= direct_j / kept_j;
    }
}

static void conclude(const struct estimand *estimand, bool keeps_direct, const struct run_facts *facts)
{
    struct estimate *estimate = estimand->estimate;
    const double joules = estimate->energy_j[FIGURE_TOTAL], reach_j = NORMAL_95 * estimate->error_j;
    estimate->low_j = isnan(joules) ? NAN : fmax(0, joules - reach_j);
    estimate->high_j = isnan(joules) ? NAN : fmin(facts->joules + NORMAL_95 * facts->edge_j, joules + reach_j);
    if (isnan(joules) || estimand->length_s >= LONG_TICKS * facts->tick_s)
        estimate->method = METHOD_DIRECT;
    else if (reach_j > UNRESOLVED_SHARE * joules)
        estimate->method = METHOD_UNRESOLVED;
    else
        estimate->method = facts->fitted ? METHOD_FIT : METHOD_DIRECT;
    for (int figure = 0; keeps_direct && figure < FIGURE_COUNT; figure++)
        estimate->energy_j[figure] = estimand->direct_j[figure];
    estimate->low_j = fmin(estimate->low_j, estimate->energy_j[FIGURE_TOTAL]);
    estimate->high_j = fmax(estimate->high_j, estimate->energy_j[FIGURE_TOTAL]);
}

double estimate_energies(const struct evidence *evidence, enum subject subject, struct estimand *estimands,
                         size_t count)
{
    struct pooled pooled;
    qsort(estimands, count, sizeof *estimands, by_falling_energy);
    evidence_pool(evidence, subject, estimands, count, &pooled);
    struct run_facts facts = study_run(evidence, &pooled, estimands, count);
    facts.fitted = pooled.tick_s > 0;
    bool keeps_direct = true;
    for (size_t i = 0; i < count; i++) {
        estimands[i].estimate->error_j = correct(&estimands[i], &pooled, min_size(i, OTHER_LABELS), &facts);
        const double direct_j = estimands[i].direct_j[FIGURE_TOTAL];
        keeps_direct &= estimands[i].length_s >= LONG_TICKS * facts.tick_s || !(direct_j > 1e-4 * facts.joules);
    }
    add_up_to_direct(estimands, count);
    /* Long phases keep their direct figures, unless short ones between them have to be given their due. */
    for (size_t i = 0; i < count; i++)
        conclude(&estimands[i], keeps_direct, &facts);
    return pooled.delay_s;
}

static void judge(struct estimate *estimate)
{
    const double joules = estimate->energy_j[FIGURE_TOTAL];
    if (fmax(estimate->high_j - joules, joules - estimate->low_j) > UNRESOLVED_SHARE * joules)
        estimate->method = METHOD_UNRESOLVED;
    else if (estimate->method == METHOD_UNRESOLVED)
        estimate->method = METHOD_FIT;
}

void estimate_add(struct estimate *sum, const struct estimate *piece)
{
    if (piece->energy_j[FIGURE_TOTAL] > add_measured(sum->energy_j[FIGURE_TOTAL], 0))
        sum->method = piece->method;
    for (int figure = 0; figure < FIGURE_COUNT; figure++)
        sum->energy_j[figure] = add_measured(sum->energy_j[figure], piece->energy_j[figure]);
    sum->low_j = add_measured(sum->low_j, piece->low_j);
    sum->high_j = add_measured(sum->high_j, piece->high_j);
}

void estimate_narrow(struct estimate *part, const struct estimate *whole, const struct evidence *evidence)
{
    const double joules = part->energy_j[FIGURE_TOTAL], total_j = whole->energy_j[FIGURE_TOTAL];
    const double edge_j = NORMAL_95 * edge_error(evidence, total_j);
    const double rest_low_j = whole->low_j - part->low_j, rest_high_j = whole->high_j - part->high_j;
    part->low_j = fmin(joules, fmax(part->low_j, total_j - rest_high_j - edge_j));
    part->high_j = fmax(joules, fmin(part->high_j, total_j - rest_low_j + edge_j));
    judge(part);
}

void estimate_widen(struct estimate *estimate, double joules)
{
    if (isnan(estimate->low_j))
        return;
    estimate->low_j = fmax(0, estimate->low_j - joules);
    estimate->high_j += joules;
    judge(estimate);
}

const char *method_name(enum method method)
{
    static const char *const names[] = {
        [METHOD_DIRECT] = "direct", [METHOD_FIT] = "fit", [METHOD_UNRESOLVED] = "unresolved"};
    return names[method];
}
