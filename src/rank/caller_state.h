/* Saves and restores the application's errno and floating-point state around pm_mpi's work. A program built to trap
 * invalid operations would otherwise die of a comparison with NaN. */
#ifndef RANK_CALLER_STATE_H
#define RANK_CALLER_STATE_H

#include "common/base/common.h"

#include <errno.h>
#include <fenv.h>

struct caller_state {
    int error;
    fenv_t floating_point;
};

/* Also turns floating-point traps off until the restore. */
static inline void caller_state_save(struct caller_state *caller)
{
    caller->error = errno;
    (void)feholdexcept(&caller->floating_point);
}

/* Returns `status`, so that a call can restore and return in one statement. */
static inline int caller_state_restore(const struct caller_state *caller, int status)
{
    (void)fesetenv(&caller->floating_point);
    errno = caller->error;
    return status;
}

#endif
