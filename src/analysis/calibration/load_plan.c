#include "analysis/calibration/load_plan.h"

#include <stdlib.h>

#define RANDOM_BLOCKS_S 9.4
#define LONG_BLOCK_S 0.8
#define SHORT_BLOCKS_S 3.6

/* Adds at least `seconds` of blocks, the last of them idle. Random lengths keep the load from locking onto a meter's
 * tick, or onto the load of another calibration. */
static void add_blocks(struct load_plan *plan, unsigned short *random, double seconds, double least_s, double most_s)
{
    for (const double end_s = load_plan_seconds(plan) + seconds;
         load_plan_seconds(plan) < end_s || plan->count % 2 == 0; plan->count++)
        plan->switch_s[plan->count] = load_plan_seconds(plan) + least_s + (most_s - least_s) * erand48(random);
}

void load_plan_make(struct load_plan *plan, uint64_t seed)
{
    unsigned short random[] = {(unsigned short)(seed >> 32), (unsigned short)(seed >> 16), (unsigned short)seed};
    *plan = (struct load_plan){.count = 1};
    /* With blocks about as long as a Cray meter's tick, the load at one update says least about the load at the
     * next. */
    add_blocks(plan, random, RANDOM_BLOCKS_S, 0.04, 0.2);
    plan->first_long = plan->count - 1;
    add_blocks(plan, random, LONG_BLOCK_S, LONG_BLOCK_S, LONG_BLOCK_S);
    plan->first_short = plan->count - 1;
    add_blocks(plan, random, SHORT_BLOCKS_S, 0.01, 0.07);
}
