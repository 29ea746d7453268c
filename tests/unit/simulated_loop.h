/* A program's loop of phases on simulated nodes, seen by a simulated meter. The meter's values go through the real
 * dating, and the phases through the agent's real bins or sampled sites, to the real fit. */
#ifndef UNIT_SIMULATED_LOOP_H
#define UNIT_SIMULATED_LOOP_H

#include "analysis/fit/estimate.h"

enum { MOST_PHASES = 20, MOST_RANKS = 8, MOST_NODES = 8 };

/* One rank's run, as it is written. */
struct program;

/* What follows is a visit to this phase. */
void program_enter(struct program *program, int phase);
void program_draw(struct program *program, double seconds, double watts);
double program_time(const struct program *program);
double program_last_watts(const struct program *program);

struct loop_meter {
    bool is_rapl;          /* read every 10 ms; otherwise Cray's, of whole joules at 10 Hz */
    bool is_read_at_marks; /* RAPL is read just after each change of power instead */
    bool is_ragged, is_unstamped;
    double delay_s;       /* 0: drawn from 20 to 80 ms */
    double jitter_s;      /* each value is from up to this much earlier or later than its stamp says */
    double skipped_share; /* of the updates */
    double late_share;    /* of RAPL's readings: the reader is held up, and gets the value from before that */
    double late_s[2];     /* the least and the most for which it is held up */
    double average_s;     /* it counts a power that is averaged over this time */
    double clock_drift;
    double cpu_share;  /* unless 0, the node also has a CPU meter, which shows this share of its power */
    bool has_dead_gpu; /* the total is the sum of two equal meters, and the second has no updates in the windows */
};

struct loop {
    const char *name;
    /* Writes one step of each rank. */
    void (*step)(const struct loop *loop, struct program *const *ranks, int step);
    int variant; /* for `step` */
    int phases;
    double length_ms[MOST_PHASES], watts[MOST_PHASES];
    double vary, noise; /* how far each visit's length and power can be from those, as shares */
    double drift;       /* of the first phase's power over the run, as a share */

    int rare_every;                          /* steps between two of the last phase; 0: every step */
    int ranks, nodes, nodes_without_windows; /* the first two are 1 if 0 */
    double node_spread;                      /* how far each node's power in each phase is from the usual */
    double lag_s;                            /* power follows the program with this time constant */
    double neighbour_w;                      /* another job draws up to this, and changes twice a second */
    struct loop_meter meter;

    double seconds;
    bool is_sampled;      /* phases are functions */
    bool knows_delay;     /* to 1 ms */
    double wrong_delay_s; /* the delay that is given is off by this too */
};

struct outcome {
    double truth_j[MOST_PHASES], direct_j[MOST_PHASES + 1][COMPONENT_COUNT];
    struct estimate estimates[MOST_PHASES + 1];
    struct fit_notes notes;
    double fit_s; /* CPU time */
};

/* One seed always gives one outcome. */
struct outcome loop_simulate(const struct loop *loop, uint64_t seed);

/* From the random numbers of the simulation in progress. */
double loop_random(double low, double high);

#endif
