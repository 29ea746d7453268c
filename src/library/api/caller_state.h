/* Brackets the library's work, so that the application's errno and floating-point state come back untouched. A
 * program built to trap invalid operations would otherwise die of a comparison with NaN. */
#ifndef LIBRARY_API_CALLER_STATE_H
#define LIBRARY_API_CALLER_STATE_H

#include "base/common.h"

#include <errno.h>
#include <fenv.h>

struct guest {
    int error;
    fenv_t floating_point;
};

static inline void guest_enter(struct guest *guest)
{
    guest->error = errno;
    (void)feholdexcept(&guest->floating_point);
}

static inline int guest_leave(const struct guest *guest, int status)
{
    (void)fesetenv(&guest->floating_point);
    errno = guest->error;
    return status;
}

#endif
