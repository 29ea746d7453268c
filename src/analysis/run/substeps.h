/* The time and energy of each substep: first from the differences between rows, and then corrected by the fit. */
#ifndef ANALYSIS_RUN_SUBSTEPS_H
#define ANALYSIS_RUN_SUBSTEPS_H

#include "analysis/fit/estimate.h"

/* With one of these flags, energy may be counted at another mark than its own. */
#define MISPLACING_FLAGS                                                                                               \
    (PM_MPI_FLAG_GAP | PM_MPI_FLAG_OVERRUN | PM_MPI_FLAG_MISSING_MARK | PM_MPI_FLAG_MISMATCHED_MARK |                  \
     PM_MPI_FLAG_SUSPENDED)

enum { MAX_SUBSTEPS = 4096 };

struct substep {
    int32_t substep;
    int64_t marks;
    int64_t doubtful_marks; /* whose energy was, or may have been, counted at another mark */
    double time_s;
    double energy_j[COMPONENT_COUNT]; /* direct */
    struct estimate estimate;
};

struct substeps {
    struct substep list[MAX_SUBSTEPS]; /* sorted by number */
    size_t count;
    struct substep unlisted; /* all substeps past MAX_SUBSTEPS together */
    struct substep barriers;
    struct substep after_last_mark;
    double doubtful_j; /* counted at doubtful marks */

    struct record start; /* the row that began the substep in progress */
    uint32_t flags;      /* of the rows since `start` */
    bool started;
};

void substeps_init(struct substeps *substeps);

/* Rows must come in the file's order. */
void substeps_add(struct substeps *substeps, const struct record *record);

/* Call after the last row. If that is a timed row, as in a killed run, the time since the last mark goes to
 * after_last_mark. */
void substeps_end(struct substeps *substeps, const struct record *last);

/* Fills in the estimates. Call after substeps_end. */
struct fit_notes substeps_estimate(struct substeps *substeps, const struct fit_input *input);

#endif
