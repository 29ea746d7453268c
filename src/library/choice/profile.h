/* The cost of each variant of each task, from a profile in the EPEEC project's JSON. */
#ifndef LIBRARY_CHOICE_PROFILE_H
#define LIBRARY_CHOICE_PROFILE_H

#include <pm_mpi_lib.h>
#include <stddef.h>

struct pm_mpi_profile {
    size_t count;
    struct variant_cost {
        char *task, *variant;
        double joules, seconds; /* of one execution; joules is NaN if the profile has none */
    } variants[];
};

/* NULL, with the cause in `problem`. */
struct pm_mpi_profile *profile_read(const char *path, char *problem, size_t size);
void profile_free(struct pm_mpi_profile *profile);

/* NULL if there is none. */
const char *profile_choose(const struct pm_mpi_profile *profile, const char *task, pm_mpi_goal_e goal,
                           const char *busy);

#endif
