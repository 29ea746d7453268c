/* The energy and time of each step, and the steps that stand out. */
#ifndef ANALYSIS_RUN_STEPS_H
#define ANALYSIS_RUN_STEPS_H

#include "common/tables/schema.h"

enum { MAX_STEPS = 1 << 24, STANDS_OUT_FROM = 3, SPIKE_LEVELS = 3 };

/* Stands for a median of 0, which a substep has if it has nothing to do in most steps. */
#define SHORTEST_MEDIAN_S 1e-9

struct step {
    int64_t label;
    float joules, seconds; /* joules is NaN if energy was misplaced; both are if the job was suspended */
};

/* Starts as zeros. */
struct steps {
    struct step *list;
    size_t count, capacity;
    bool is_cut;       /* later steps were dropped, at MAX_STEPS or for lack of memory */
    bool is_unordered; /* a label is less than the one before */
    bool is_fitted;    /* the energies have the corrections of their substeps */
    double last_j, last_s;
    uint32_t last_flags;
};

/* Rows must come in the file's order. Consecutive marks with the same step make one step. Waits at barriers are in no
 * step. */
void steps_add(struct steps *steps, const struct record *records, size_t count);
void steps_free(struct steps *steps);

/* Adds the time of a mark to its step, for a list of the steps of one substep. Steps past `most` are dropped. */
void steps_add_time(struct steps *steps, int64_t label, double seconds, size_t most);

/* The steps above one threshold. Consecutive steps above it count as one spike. */
struct spikes {
    size_t count;
    int64_t period;                     /* in steps; 0 if the spikes are not regular */
    int64_t first_label, largest_label; /* of the first spike on the period, and of the largest */
    double typical, largest;            /* as multiples of the median step */
    double excess;                      /* the joules or seconds that the spikes have beyond the median */
};

/* Finds spikes in energy, or in time if `by_time`. The first level has those over STANDS_OUT_FROM times the median.
 * Each further level has those over twice the typical spike of the level before. Returns the number of levels. */
size_t steps_find_spikes(const struct steps *steps, bool by_time, struct spikes levels[SPIKE_LEVELS]);

/* Finds the spikes in time that keep a period, whatever their height, and have the most excess. Their `period` is 0 if
 * there are none. */
struct spikes steps_find_recurring(const struct steps *steps);

/* The median energy or time of a step; for a long run, that of a sample. NaN if no step has one. */
double steps_median(const struct steps *steps, bool by_time);

#endif
