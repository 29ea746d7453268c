/* The energy and time of each step, and the steps that stand out. */
#ifndef ANALYSIS_RUN_STEPS_H
#define ANALYSIS_RUN_STEPS_H

#include "common/tables/schema.h"

enum { MAX_STEPS = 1 << 24, STANDS_OUT_FROM = 3, SPIKE_LEVELS = 3 };

struct step {
    int64_t label;
    float joules, seconds; /* NaN if some energy was counted elsewhere; both if the job was suspended */
};

/* All zeros is an empty one. */
struct steps {
    struct step *list;
    size_t count, capacity;
    bool is_cut;       /* at the limit */
    bool is_unordered; /* a label is less than the one before */
    bool is_fitted;    /* the energies have the corrections of their substeps */
    double last_j, last_s;
    uint32_t last_flags;
};

/* Rows come in the file's order. Marks in a row with one label make a step; barrier waits are in none. */
void steps_add(struct steps *steps, const struct record *records, size_t count);
void steps_free(struct steps *steps);

struct spikes {
    size_t count;
    int64_t period; /* 0 if they have none */
    int64_t first_label, largest_label;
    double typical, largest; /* times the median step */
    double excess;           /* their sum over what median steps would have had */
};

/* The steps over STANDS_OUT_FROM times the median, by energy or by time; then those over twice the typical one of them,
 * and so on. Returns how many such levels there are. */
size_t steps_find_spikes(const struct steps *steps, bool by_time, struct spikes levels[SPIKE_LEVELS]);

double steps_median(const struct steps *steps, bool by_time);

#endif
