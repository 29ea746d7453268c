/* Substeps that take far longer in every Nth step, as one that writes a restart file does. They are found by time,
 * because a meter blurs a short substep's energy into its neighbours. */
#ifndef ANALYSIS_RUN_RECURRENCES_H
#define ANALYSIS_RUN_RECURRENCES_H

#include "analysis/run/steps.h"
#include "analysis/run/substeps.h"

/* Only the first substeps to appear, and their first steps, are searched. */
enum { SEARCHED_SUBSTEPS = 16, SEARCHED_STEPS = 1 << 16 };

/* Starts as zeros. */
struct substep_times {
    struct {
        int32_t substep;
        struct steps steps;
    } list[SEARCHED_SUBSTEPS];
    size_t count;
    double last_s;
    uint32_t flags; /* of the timed rows since then */
};

/* Rows must come in the file's order. */
void substep_times_add(struct substep_times *times, const struct record *records, size_t count);
void substep_times_free(struct substep_times *times);

struct recurrence {
    int32_t substep;
    int64_t period, first_step;
    double typical_s; /* of the substep in such a step */
    double excess_j;  /* over the whole run, at the substep's mean power; NaN without energy */
    double excess_s;
};

/* Fills in up to SEARCHED_SUBSTEPS recurrences, the longest first, and returns their number. */
size_t recurrences_find(const struct substep_times *times, const struct substeps *substeps, struct recurrence *found);

#endif
