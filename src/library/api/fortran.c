/* What the Fortran modules call. Strings and communicators are converted here, so that the modules need no Fortran
 * run-time library. */
#include "common/base/text.h"
#include "common/shm/node_shm.h"
#include "library/api/misuse.h"
#include "rank/caller_state.h"

#include <limits.h>
#include <papi_mpi_lib.h>
#include <pat_mpi_lib.h>
#include <string.h>

/* Has room for one character more than a path may have, so that a longer path is still seen to be too long. */
struct path {
    char text[PATH_MAX + 1];
};

/* The length of a Fortran string, up to any NUL and without trailing blanks. `length` is -1 for an array of characters,
 * which must end with a NUL. */
static size_t trimmed_length(const char *text, int length)
{
    size_t used = strnlen(text, length < 0 ? PATH_MAX : (size_t)length);
    while (used > 0 && text[used - 1] == ' ')
        used--;
    return used;
}

static struct path to_path(const char *text, int length)
{
    struct path path = {""};
    memcpy(path.text, text, min_size(trimmed_length(text, length), PATH_MAX));
    return path;
}

PUBLIC int pm_mpi_fortran_open(const char *path, int length)
{
    return pm_mpi_open(to_path(path, length).text);
}

PUBLIC int pm_mpi_fortran_open_comm(int comm, const char *path, int length)
{
    return pm_mpi_open_comm(mpi_is_running() ? PMPI_Comm_f2c(comm) : MPI_COMM_NULL, to_path(path, length).text);
}

PUBLIC int pm_mpi_fortran_pat_open(const char *path, int length)
{
    return pat_mpi_initialise(to_path(path, length).text);
}

PUBLIC int pm_mpi_fortran_papi_open(const char *path, int length)
{
    return papi_mpi_initialise(to_path(path, length).text);
}

/* Has room for one character more than a region's name may have, for the same reason as struct path. */
struct name {
    char text[REGION_NAME_SIZE + 1];
};

static const char *to_name(struct name *name, const char *text, int length)
{
    const size_t used = min_size(trimmed_length(text, length), REGION_NAME_SIZE);
    memcpy(name->text, text, used);
    name->text[used] = '\0';
    return name->text;
}

PUBLIC int pm_mpi_fortran_region_begin(const char *name, int length, const char *variant, int variant_length)
{
    struct name copies[2];
    if (variant_length == 0)
        return pm_mpi_region_begin(to_name(&copies[0], name, length));
    return pm_mpi_region_begin_variant(to_name(&copies[0], name, length), to_name(&copies[1], variant, variant_length));
}

PUBLIC int pm_mpi_fortran_region_end(const char *name, int length)
{
    struct name copy;
    return pm_mpi_region_end(to_name(&copy, name, length));
}

PUBLIC int pm_mpi_fortran_name_substep(int substep, const char *name, int length)
{
    struct name copy;
    return pm_mpi_name_substep(substep, to_name(&copy, name, length));
}

PUBLIC int pm_mpi_fortran_add_work(double amount, const char *unit, int length)
{
    struct name copy;
    return pm_mpi_add_work(amount, to_name(&copy, unit, length));
}

PUBLIC int pm_mpi_fortran_profile_load(const char *path, int length, pm_mpi_profile **profile)
{
    return pm_mpi_profile_load(to_path(path, length).text, profile);
}

/* `variant` is padded with blanks. It is all blank if nothing is chosen, or if the choice does not fit. */
PUBLIC int pm_mpi_fortran_profile_choose(const pm_mpi_profile *profile, const char *task, int length, int goal,
                                         const char *busy, int busy_length, char *variant, int variant_length)
{
    struct name copy;
    const char *chosen = "";
    int status = pm_mpi_profile_choose(profile, to_name(&copy, task, length), (pm_mpi_goal_e)goal,
                                       to_path(busy, busy_length).text, &chosen);
    const size_t used = strlen(chosen);
    memset(variant, ' ', (size_t)variant_length);
    if (used > (size_t)variant_length)
        return PM_MPI_BAD_ARGUMENT;
    memcpy(variant, chosen, used); // NOLINT(bugprone-not-null-terminated-result): a Fortran string
    return status;
}
