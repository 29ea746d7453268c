/* The visits of one node to one label, recovered from the stretches in which the label had a share of the node.
 *
 * A label is a phase as the fit numbers it: from 0, by falling energy. */
#ifndef ANALYSIS_FIT_VISITS_H
#define ANALYSIS_FIT_VISITS_H

#include "common/base/buffer.h"

enum { FIT_LABELS = 16 };

struct label_visit {
    double start_s, end_s;
    double weight;  /* the visit's share of the node */
    size_t context; /* see contexts.h */
};

/* Starts as zeros. Where ranks enter and leave at different times, the first in is taken to be the first out. So the
 * list is in order both of starts and of ends. */
struct label_visits {
    struct buffer changes; /* in the label's share; kept until label_visits_complete */
    struct label_visit *list;
    size_t count;
};

/* Add every stretch, then call label_visits_complete once to make the list. Stretches come in any order, and may
 * overlap. Both calls return false if out of memory. */
bool label_visits_add(struct label_visits *visits, double start_s, double length_s, double share);
bool label_visits_complete(struct label_visits *visits);
void label_visits_destroy(struct label_visits *visits);

/* The first visit that ends after `time_s`, or the end of the list. `hint` starts as 0 and keeps the position, so a
 * call for a time near the previous call's is cheap. */
static inline const struct label_visit *label_visits_after(const struct label_visits *visits, double time_s,
                                                           size_t *hint)
{
    while (*hint > 0 && visits->list[*hint - 1].end_s > time_s)
        --*hint;
    while (*hint < visits->count && visits->list[*hint].end_s <= time_s)
        ++*hint;
    return visits->list + *hint;
}

/* The seconds that the node spent in the label between two times, each visit counting by its weight. */
double label_visits_seconds(const struct label_visits *visits, double from_s, double until_s, size_t *hint);

#endif
