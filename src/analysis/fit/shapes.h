/* The columns of the regression. A label's power during a visit is the sum of:
 *
 *     a level;
 *     a part that is the same energy in every visit, however long it takes;
 *     small steps, by the time since the visit's start, by the time until its end, and by the fraction that has passed;
 *     an extra level, fixed part and step for each of the contexts in which the label is visited.
 *
 * Those are the label's six groups of columns. A column's value is the integral of its part over a span of time. */
#ifndef ANALYSIS_FIT_SHAPES_H
#define ANALYSIS_FIT_SHAPES_H

#include "analysis/fit/visits.h"

#include <stdint.h>

enum { FIT_COLUMNS = 111, MOST_STEPS = 11 };

enum { GROUP_LEVEL, GROUP_FIXED_WORK, GROUP_SINCE_START, GROUP_UNTIL_END, GROUP_FRACTION, GROUP_CONTEXT, LABEL_GROUPS };

struct shape {
    const struct label_visits *visits;
    double mean_s;       /* of a visit */
    double plain_share;  /* of its time: in visits that are long and whole enough to show their shape */
    size_t first_column; /* its level */
    size_t steps;        /* in each group of steps. With none, the level is its only column */
    size_t contexts;
    double step_s[MOST_STEPS], step_fraction[MOST_STEPS], step_height;
};

/* For each label, a weight for each column. */
typedef double label_rows[FIT_LABELS][FIT_COLUMNS + 1];

struct shapes {
    size_t labels, columns;
    struct shape list[FIT_LABELS];
    uint8_t groups[FIT_COLUMNS]; /* of each column: label * LABEL_GROUPS + group */
    double shortest_s;           /* the mean visit of the shortest label that matters */
    double sample_s;             /* the time between samples if the visits were sampled, and otherwise 0 */

    /* Both are for one second on a label. The first is the energy that the label gets beyond its own columns'. The
     * second is the energy that it gains for each second by which the power trails the labels. */
    label_rows shared, lagged;
};

/* Where in each label's visits the last call was. Starts as zeros. */
struct shape_hints {
    size_t of_label[FIT_LABELS];
};

/* It also numbers the visits' contexts. */
void shapes_choose(struct shapes *shapes, struct label_visits *visits, size_t labels, double sample_s);

/* The same labels, with only a level each. */
void shapes_flatten(struct shapes *flat, const struct shapes *shapes);

/* Adds `weight` times each column's value to `row`. */
void shapes_integrate(const struct shapes *shapes, double from_s, double until_s, double weight,
                      struct shape_hints *hints, double *row);

#endif
