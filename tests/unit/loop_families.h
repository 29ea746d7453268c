/* Families of simulated loops, from how programs and meters behave, and how the fit fares on one over many seeds. */
#ifndef UNIT_LOOP_FAMILIES_H
#define UNIT_LOOP_FAMILIES_H

#include "simulated_loop.h"

/* The last has no name. Each lacks its length in seconds. */
extern const struct loop loop_families[];

struct loop loop_family(const char *name, double seconds, bool knows_delay);

/* Errors and widths are shares of the truth, and medians over the seeds. */
struct score {
    double worst_error, worst_direct_error; /* of the worst phase */
    double half_width, widest_half_width;   /* of the median phase, and of the widest */
    double held, unresolved;                /* shares of all the intervals */
    double doubted;                         /* the share of runs whose given delay was doubted */
    double fit_s;
};

struct score loop_score(const struct loop *loop, int seeds);

#endif
