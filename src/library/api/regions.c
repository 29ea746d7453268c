/* The public calls for regions, which any thread may make. */
#include "rank/regions.h"

#include "library/api/session.h"
#include "rank/caller_state.h"

static inline int begin(const char *name, const char *variant, const char *call)
{
    const int status = regions_begin(name, variant);
    return status == PM_MPI_NOT_INITIALISED ? session_pass_on_region_begin(name, variant, call) : status;
}

PUBLIC int pm_mpi_region_begin(const char *name)
{
    return begin(name, "", __func__);
}

PUBLIC int pm_mpi_region_begin_variant(const char *name, const char *variant)
{
    return begin(name, variant ? variant : "", __func__);
}

PUBLIC int pm_mpi_region_end(const char *name)
{
    const int status = regions_end(name);
    return status == PM_MPI_NOT_INITIALISED ? session_pass_on_region_end(name, __func__) : status;
}
