/* The public calls for regions, which any thread may make. */
#include "library/regions.h"

#include "library/api/caller_state.h"
#include "library/api/session.h"

static inline int checked(int status, const char *call)
{
    return status == PM_MPI_NOT_INITIALISED ? session_refuse_region(call) : status;
}

PUBLIC int pm_mpi_region_begin(const char *name)
{
    return checked(regions_begin(name, ""), __func__);
}

PUBLIC int pm_mpi_region_begin_variant(const char *name, const char *variant)
{
    return checked(regions_begin(name, variant ? variant : ""), __func__);
}

PUBLIC int pm_mpi_region_end(const char *name)
{
    return checked(regions_end(name), __func__);
}
