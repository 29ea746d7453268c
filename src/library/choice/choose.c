#include "library/choice/profile.h"

#include "base/text.h"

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

const char *profile_choose(const struct pm_mpi_profile *profile, const char *task, pm_mpi_goal_e goal, const char *busy)
{
    const char *best = NULL;
    double least = INFINITY;
    for (const struct variant_cost *cost = profile->variants; cost < profile->variants + profile->count; cost++) {
        const double price =
            (goal == PM_MPI_LEAST_TIME ? 1 : cost->joules) * (goal == PM_MPI_LEAST_ENERGY ? 1 : cost->seconds);
        if (isless(price, least) && strcmp(cost->task, task) == 0 && !is_listed(busy, cost->variant)) {
            least = price;
            best = cost->variant;
        }
    }
    return best;
}

void profile_free(struct pm_mpi_profile *profile)
{
    for (size_t i = 0; profile && i < profile->count; i++) {
        free(profile->variants[i].task);
        free(profile->variants[i].variant);
    }
    free(profile);
}
