/* The cost of each variant of each task, from a profile in the EPEEC project's JSON. */
#ifndef COMMON_TASK_PROFILE_PROFILE_H
#define COMMON_TASK_PROFILE_PROFILE_H

#include <pm_mpi_lib.h>
#include <stdbool.h>
#include <stddef.h>

/* A choice is unsure if the intervals allow that it costs this many times as much as another variant. */
#define UNSURE_CHOICE_RATIO 1.1

struct pm_mpi_profile {
    size_t count;
    struct variant_cost {
        char *task, *variant;
        double joules, seconds; /* of one execution; joules is NaN if the profile has none */
        double low_j, high_j;   /* the interval of `joules`; both equal it if the profile has none */
        double parts_j;         /* the sum of the CPU, memory and GPU, or NaN */
        bool has_whole;         /* `joules` is that of the whole node */
    } variants[];
};

/* NULL, with the cause in `problem`. */
struct pm_mpi_profile *profile_read(const char *path, char *problem, size_t size);
void profile_free(struct pm_mpi_profile *profile);

struct choice {
    const char *variant; /* NULL if there is none */
    bool is_unsure;
};

struct choice profile_choose(const struct pm_mpi_profile *profile, const char *task, pm_mpi_goal_e goal,
                             const char *busy);

#endif
