#include "common/task_profile/profile.h"

#include "common/base/text.h"

#include <stdlib.h>
#include <string.h>

#define SEPARATORS ",; \t\r\n"

static bool is_variant_at(const char *text, const char *variant)
{
    const char *rest = text_after(text, variant);
    return rest && strchr(SEPARATORS, *rest);
}

/* A variant's name may have spaces, so each item is the longest name of the task that stands there, or else a word. */
static bool is_listed(const struct pm_mpi_profile *profile, const struct variant_cost *wanted, const char *list)
{
    for (size_t length; list && *(list += strspn(list, SEPARATORS)); list += length) {
        length = strcspn(list, SEPARATORS);
        for (const struct variant_cost *cost = profile->variants;
             list[length] && cost < profile->variants + profile->count; cost++)
            if (is_variant_at(list, cost->variant) && strlen(cost->variant) > length &&
                !strcmp(cost->task, wanted->task))
                length = strlen(cost->variant);
        if (strlen(wanted->variant) == length && is_variant_at(list, wanted->variant))
            return true;
    }
    return false;
}

/* What the goal minimises: time, energy, or their product. */
static double objective(const struct variant_cost *cost, double joules, pm_mpi_goal_e goal)
{
    return (goal == PM_MPI_LEAST_TIME ? 1 : joules) * (goal == PM_MPI_LEAST_ENERGY ? 1 : cost->seconds);
}

static bool is_candidate(const struct pm_mpi_profile *profile, const struct variant_cost *cost, const char *task,
                         const char *busy)
{
    return strcmp(cost->task, task) == 0 && !is_listed(profile, cost, busy);
}

struct choice profile_choose(const struct pm_mpi_profile *profile, const char *task, pm_mpi_goal_e goal,
                             const char *busy)
{
    const struct variant_cost *const end = profile->variants + profile->count, *best = NULL;
    double least = INFINITY;
    for (const struct variant_cost *cost = profile->variants; cost < end; cost++) {
        if (isless(objective(cost, cost->joules, goal), least) && is_candidate(profile, cost, task, busy)) {
            least = objective(cost, cost->joules, goal);
            best = cost;
        }
    }
    struct choice choice = {.variant = best ? best->variant : NULL};
    for (const struct variant_cost *cost = profile->variants; best && cost < end; cost++)
        choice.is_unsure |=
            cost != best &&
            isgreater(objective(best, best->high_j, goal), UNSURE_CHOICE_RATIO * objective(cost, cost->low_j, goal)) &&
            is_candidate(profile, cost, task, busy) && strcmp(cost->variant, best->variant) != 0;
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
