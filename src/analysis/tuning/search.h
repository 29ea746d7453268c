/* Decides which setting the tuner runs next, and what the runs have shown.
 *
 * After one run that warms the caches, the search runs the settings in rounds, each in a new random order, and drops
 * those that are hopeless. Its most promising setting is then confirmed: it runs in pairs with the baseline, for a
 * number of pairs that is fixed beforehand. Only those pairs give the saving, so the luck that chose the setting is not
 * in it.
 *
 * Every decision follows from the plan and the trials so far, so a tuner that was killed can go on from its list. */
#ifndef ANALYSIS_TUNING_SEARCH_H
#define ANALYSIS_TUNING_SEARCH_H

#include "analysis/tuning/trials.h"

struct search_plan {
    int settings;
    double most_slowdown, budget_s; /* each may be infinite */
    int most_runs;
    uint64_t seed;
};

/* The number of runs that the search may make unless told otherwise. */
int search_usual_runs(int settings);

enum search_state { SEARCH_GOES_ON, SEARCH_FOUND_SAVING, SEARCH_FOUND_NONE, SEARCH_RAN_OUT, SEARCH_BASELINE_FAILED };

/* With SEARCH_GOES_ON, sets all but the results in `next`. */
enum search_state search_next(const struct search_plan *plan, const struct trials *trials, struct trial *next);

/* What the pairs say of one setting. Each share is of the baseline, and has a 95% interval; all are NaN with under two
 * pairs. */
struct confirmation {
    int setting; /* BASELINE if no setting has been paired */
    int pairs;
    double saving, saving_low, saving_high;
    double slowdown, slowdown_low, slowdown_high;
    enum { CONFIRMATION_UNDER_WAY, CONFIRMED, NOT_CONFIRMED, CONFIRMATION_TOO_SLOW, CONFIRMATION_FAILED } verdict;
};

/* Of the setting that was paired last. */
struct confirmation search_confirmation(const struct search_plan *plan, const struct trials *trials);

/* The last round of the search in which a setting ran, counted from 1; or 0. */
int search_last_round(const struct trials *trials, int setting);

#endif
