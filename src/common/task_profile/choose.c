#include "common/task_profile/profile.h"

#include "common/base/text.h"

#include <stdlib.h>
#include <string.h>

static bool is_listed(const char *list, const char *variant)
{
    for (; list; list = strchr(list, ',') ? strchr(list, ',') + 1 : NULL) {
        const char *rest = text_after(list + strspn(list, " "), variant);
        if (rest && strchr(",", rest[strspn(rest, " ")]))
            return true;
    }
    return false;
}

/* What the goal minimises: time, energy, or their product. */
static double objective(const struct variant_cost *cost, double joules, pm_mpi_goal_e goal)
{
    return (goal == PM_MPI_LEAST_TIME ? 1 : joules) * (goal == PM_MPI_LEAST_ENERGY ? 1 : cost->seconds);
}

static bool is_candidate(const struct variant_cost *cost, const char *task, const char *busy)
{
    return strcmp(cost->task, task) == 0 && !is_listed(busy, cost->variant);
}

struct choice profile_choose(const struct pm_mpi_profile *profile, const char *task, pm_mpi_goal_e goal,
                             const char *busy)
{
    const struct variant_cost *const end = profile->variants + profile->count, *best = NULL;
    double least = INFINITY;
    for (const struct variant_cost *cost = profile->variants; cost < end; cost++) {
        if (isless(objective(cost, cost->joules, goal), least) && is_candidate(cost, task, busy)) {
            least = objective(cost, cost->joules, goal);
            best = cost;
        }
    }
    struct choice choice = {.variant = best ? best->variant : NULL};
    for (const struct variant_cost *cost = profile->variants; best && cost < end; cost++)
        choice.is_unsure |=
            cost != best &&
            isgreater(objective(best, best->high_j, goal), UNSURE_CHOICE_RATIO * objective(cost, cost->low_j, goal)) &&
            is_candidate(cost, task, busy) && strcmp(cost->variant, best->variant) != 0;
    return choice;
}

void profile_free(struct pm_mpi_profile *profile)
{
    for (size_t i = 0; profile && i < profile->count; i++) {
        free(profile->variants[i].task);
        free(profile->variants[i].variant);
    }
    free(profile);
}
