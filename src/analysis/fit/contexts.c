#include "analysis/fit/contexts.h"

/* Two visits are neighbours if the gap between them is under this. */
#define NEIGHBOUR_GAP_S 4e-4

/* A context with at most this share of the label's time is rare. */
#define RARE_SHARE 0.05

/* A neighbour is a label, or NO_NEIGHBOUR. */
enum { NO_NEIGHBOUR = FIT_LABELS, NEIGHBOURS };

/* The label, other than `label`, that has most of the node just after `time_s`. */
static size_t neighbour_at(const struct label_visits *all, size_t labels, size_t label, double time_s, size_t *hints)
{
    size_t found = NO_NEIGHBOUR;
    double most = 0;
    for (size_t other = 0; other < labels; other++) {
        const double seconds = label_visits_seconds(&all[other], time_s, time_s + NEIGHBOUR_GAP_S, &hints[other]);
        if (other != label && seconds > most) {
            most = seconds;
            found = other;
        }
    }
    return found;
}

size_t contexts_number(struct label_visits *all, size_t labels, size_t label)
{
    struct label_visit *first = all[label].list, *end = first + all[label].count;
    double seconds[NEIGHBOURS * NEIGHBOURS] = {0}, total_s = 0;
    size_t before_hints[FIT_LABELS] = {0}, after_hints[FIT_LABELS] = {0}, pairs[MOST_CONTEXTS], count = 0;
    /* Until the last loop, a visit's context is the number of its pair of neighbours. */
    for (struct label_visit *visit = first; visit < end; visit++) {
        visit->context = NEIGHBOURS * neighbour_at(all, labels, label, visit->start_s - NEIGHBOUR_GAP_S, before_hints) +
                         neighbour_at(all, labels, label, visit->end_s, after_hints);
        seconds[visit->context] += visit->weight * (visit->end_s - visit->start_s);
        total_s += visit->weight * (visit->end_s - visit->start_s);
    }
    for (; count < MOST_CONTEXTS; count++) {
        size_t most = 0;
        for (size_t pair = 1; pair < (size_t)NEIGHBOURS * NEIGHBOURS; pair++)
            most = seconds[pair] > seconds[most] ? pair : most;
        if (!(seconds[most] > RARE_SHARE * total_s))
            break;
        pairs[count] = most;
        seconds[most] = 0;
    }
    for (struct label_visit *visit = first; visit < end; visit++) {
        size_t context = 0;
        while (context < count && pairs[context] != visit->context)
            context++;
        visit->context = context < count ? context : MOST_CONTEXTS;
    }
    return count > 1 ? count : 0;
}
