/* The public calls that choose a task's variant. */
#include "common/base/message.h"
#include "common/settings/batch.h"
#include "common/task_profile/profile.h"
#include "rank/caller_state.h"

PUBLIC int pm_mpi_profile_load(const char *path, pm_mpi_profile **profile)
{
    if (!profile)
        return PM_MPI_BAD_ARGUMENT;
    struct caller_state caller;
    char problem[512];
    caller_state_save(&caller);
    *profile = profile_read(path ? path : "", problem, sizeof problem);
    if (!*profile && batch_is_first_process())
        message("cannot use the profile %s: %s. No variant will be chosen from it.", path ? path : "", problem);
    return caller_state_restore(&caller, *profile ? PM_MPI_OK : PM_MPI_FILE_ERROR);
}

PUBLIC int pm_mpi_profile_choose(const pm_mpi_profile *profile, const char *task, pm_mpi_goal_e goal, const char *busy,
                                 const char **variant)
{
    if (!task || !variant || (unsigned)goal > PM_MPI_LEAST_ENERGY_TIME)
        return PM_MPI_BAD_ARGUMENT;
    const struct choice choice = profile ? profile_choose(profile, task, goal, busy) : (struct choice){0};
    if (!choice.variant)
        return PM_MPI_NO_CHOICE;
    *variant = choice.variant;
    return choice.is_unsure ? PM_MPI_UNSURE_CHOICE : PM_MPI_OK;
}

PUBLIC int pm_mpi_profile_free(pm_mpi_profile *profile)
{
    profile_free(profile);
    return PM_MPI_OK;
}
