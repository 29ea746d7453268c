/* By how much one group differs from another, with a 95% interval. */
#ifndef ANALYSIS_COMPARISON_CHANGES_H
#define ANALYSIS_COMPARISON_CHANGES_H

#include "analysis/comparison/groups.h"

/* The first three are shares of the base's value, and are NaN if that is 0 or missing. `high` may be
 * infinite. */
struct change {
    double share, low, high;
    double chance; /* that noise alone gives a change as large; NaN if the noise is unknown */
    enum verdict verdict;
};

/* The interval allows for the noise between runs. If that is unknown, it allows for the meters alone, and so is NaN for
 * any cost but an energy. */
struct change change_of_group(const struct group *group, const struct group *base, enum cost cost);

/* The interval allows for the meters, and for the noise between runs if that is known. There is no chance or
 * verdict. Either phase may be NULL. */
struct change change_of_phase(const struct phase_cost *phase, const struct phase_cost *base);

/* The name of the phase whose exclusive energy differs most between two groups, with that difference in `*joules`.
 * NULL unless both groups have phases of the kind, and one of them has several. */
const char *most_changed_phase(const struct group *group, const struct group *base, enum phase_kind kind,
                               double *joules);

#endif
