/* Time and energy per substep, from the differences between rows and then from the fit. */
#ifndef ANALYSIS_RUN_PHASES_H
#define ANALYSIS_RUN_PHASES_H

#include "analysis/fit/estimate.h"

/* Energy may then be counted at another mark than its own. */
#define MISPLACING_FLAGS                                                                                               \
    (PM_MPI_FLAG_GAP | PM_MPI_FLAG_OVERRUN | PM_MPI_FLAG_MISSING_MARK | PM_MPI_FLAG_MISMATCHED_MARK |                  \
     PM_MPI_FLAG_SUSPENDED)

enum { MAX_PHASES = 4096 };

struct phase {
    int32_t substep;
    int64_t marks;
    int64_t doubtful_marks; /* whose energy was, or may have been, counted at another mark */
    double time_s;
    double energy_j[COMPONENT_COUNT]; /* direct */
    struct estimate estimate;
};

struct phases {
    struct phase list[MAX_PHASES]; /* by substep */
    size_t count;
    struct phase unlisted; /* substeps past the limit */
    struct phase barriers;
    struct phase after_last_mark;
    double doubtful_j; /* counted at doubtful marks */

    struct record start; /* of the phase in progress */
    uint32_t flags;      /* since then */
    bool started;
};

void phases_init(struct phases *phases);

/* Rows come in the file's order. */
void phases_add(struct phases *phases, const struct record *record);

/* For a run with no closing row: what follows its last mark is in no phase. */
void phases_end(struct phases *phases, const struct record *last);

/* After the end. */
struct fit_notes phases_estimate(struct phases *phases, const struct evidence *evidence);

#endif
