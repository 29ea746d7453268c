/* The visits that a node paid to one label, recovered from the stretches in which the label had a share of the node. */
#ifndef ANALYSIS_FIT_VISITS_H
#define ANALYSIS_FIT_VISITS_H

#include "common/base/buffer.h"

enum { FIT_LABELS = 16 };

struct label_visit {
    double start_s, end_s;
    double weight;  /* its share of the node */
    size_t context; /* see contexts.h */
};

/* Starts as zeros. Where ranks come and go at different times, the first in is taken to be the first out. So both the
 * starts and the ends of the list are in order. */
struct label_visits {
    struct buffer changes; /* until label_visits_complete */
    struct label_visit *list;
    size_t count;
};

/* Stretches come in any order, and may overlap. Both calls return false if out of memory. */
bool label_visits_add(struct label_visits *visits, double start_s, double length_s, double share);
bool label_visits_complete(struct label_visits *visits);
void label_visits_destroy(struct label_visits *visits);

/* The first visit that ends after a time. `hint` starts as 0, and makes the call cheap for a time near the last. */
static inline const struct label_visit *label_visits_after(const struct label_visits *visits, double time_s,
                                                           size_t *hint)
{
    while (*hint > 0 && visits->list[*hint - 1].end_s > time_s)
        --*hint;
    while (*hint < visits->count && visits->list[*hint].end_s <= time_s)
        ++*hint;
    return visits->list + *hint;
}

/* The node's seconds on the label between two times. */
double label_visits_seconds(const struct label_visits *visits, double from_s, double until_s, size_t *hint);

#endif
