/* The columns of the regression: the basis functions for the shape of each label's power during a visit. That power is
 * the sum of:
 *
 *     a level;
 *     fixed work, which is the same energy in every visit, however long the visit takes;
 *     small jumps at knots, placed by the time since the start, by the time until the end, and by the fraction passed;
 *     for each of the label's contexts, an extra level, extra fixed work, and a jump halfway.
 *
 * With three kinds of knots, that makes six groups of columns for a label. A column's value is the integral of its
 * basis function over a span of time. */
#ifndef ANALYSIS_FIT_SHAPES_H
#define ANALYSIS_FIT_SHAPES_H

#include "analysis/fit/visits.h"

#include <stdint.h>

enum { FIT_COLUMNS = 111, MOST_KNOTS = 11 };

enum { GROUP_LEVEL, GROUP_FIXED_WORK, GROUP_SINCE_START, GROUP_UNTIL_END, GROUP_FRACTION, GROUP_CONTEXT, LABEL_GROUPS };

struct shape {
    const struct label_visits *visits;
    double mean_s;         /* of a visit */
    double distinct_share; /* of the label's time: in visits that are long and whole enough to show their shape */
    size_t first_column;   /* the column of the level */
    size_t knots;          /* of each kind. With none, the level is the label's only column */
    size_t contexts;       /* that have columns */
    double knot_s[MOST_KNOTS], knot_fraction[MOST_KNOTS]; /* the knots, as times from either end and as fractions */
    double jump_height;
};

/* For each label, a weight for each column. */
typedef double label_rows[FIT_LABELS][FIT_COLUMNS + 1];

struct shapes {
    size_t labels, columns;
    struct shape list[FIT_LABELS];
    uint8_t groups[FIT_COLUMNS]; /* of each column: label * LABEL_GROUPS + group */
    double shortest_s;           /* the least mean_s among the labels with a notable share of the time */
    double sample_s;             /* the time between samples if the visits were sampled, and otherwise 0 */

    /* Weights on the columns, for each second in a label. `shared` gives the energy that the label gets from the
     * columns of visits that overlap its own. `lagged` gives the energy that the label gains for each second by which
     * the power trails the labels. */
    label_rows shared, lagged;
};

/* For each label, the hint of label_visits_after. Starts as zeros. */
struct shape_hints {
    size_t of_label[FIT_LABELS];
};

/* Chooses at most FIT_COLUMNS columns for the labels in `visits`, and numbers the visits' contexts. The shapes point
 * into `visits`. */
void shapes_choose(struct shapes *shapes, struct label_visits *visits, size_t labels, double sample_s);

/* Makes `flat` the same labels, with only a level each. */
void shapes_flatten(struct shapes *flat, const struct shapes *shapes);

/* Adds `weight` times each column's value, between two times, to `row`. */
void shapes_integrate(const struct shapes *shapes, double from_s, double until_s, double weight,
                      struct shape_hints *hints, double *row);

#endif
