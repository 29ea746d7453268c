/* The cost of each variant of each task, read from a profile in the EPEEC project's JSON, and the choice among them. */
#ifndef COMMON_TASK_PROFILE_PROFILE_H
#define COMMON_TASK_PROFILE_PROFILE_H

#include <pm_mpi_lib.h>
#include <stdbool.h>
#include <stddef.h>

/* A choice is unsure if, within the intervals, it could cost over this many times as much as another variant. */
#define UNSURE_CHOICE_RATIO 1.1

struct pm_mpi_profile {
    size_t count;
    struct variant_cost {
        char *task, *variant;
        double joules, seconds; /* of one execution; joules is NaN if the profile has none */
        double low_j, high_j;   /* the interval of `joules`; both equal it if the profile has none */
        double components_j;    /* the sum of the CPU, memory and GPU, or NaN */
        bool has_whole;         /* every execution has the energy of the whole node */
    } variants[];
};

/* Reads a profile, which the caller frees. Returns NULL, with the cause in `problem`, on failure. */
struct pm_mpi_profile *profile_read(const char *path, char *problem, size_t size);

/* Accepts NULL. */
void profile_free(struct pm_mpi_profile *profile);

struct choice {
    const char *variant; /* belongs to the profile; NULL if no variant can be chosen */
    bool is_unsure;
};

/* Chooses the task's variant that costs least by the goal. `busy` is NULL, or a comma-separated list of variants to
 * leave out. A variant whose cost is unknown is never chosen. */
struct choice profile_choose(const struct pm_mpi_profile *profile, const char *task, pm_mpi_goal_e goal,
                             const char *busy);

#endif
