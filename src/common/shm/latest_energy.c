#include "common/shm/latest_energy.h"

void latest_energy_set(struct latest_energy *latest, const struct measures *measures, double seconds)
{
    const struct energy_so_far before = latest_energy_get(latest);
    const double joules = measures->energy_j[COMPONENT_TOTAL];
    const uint64_t number = latest->number + 1;
    if (seconds <= before.seconds)
        return;
    /* Nodes are summed in varying order, so rounding alone could make the energy fall. */
    latest->copies[number % 2].joules = isless(joules, before.joules) ? before.joules : joules;
    latest->copies[number % 2].seconds = seconds;
    latest->copies[number % 2].is_partial = isnan(joules) || measures->flags & LACKS_ENERGY;
    latest->number = number;
}

struct energy_so_far latest_energy_get(const struct latest_energy *latest)
{
    for (;;) {
        const uint64_t number = latest->number;
        const struct energy_so_far copy = {.joules = latest->copies[number % 2].joules,
                                           .seconds = latest->copies[number % 2].seconds,
                                           .is_partial = latest->copies[number % 2].is_partial};
        if (latest->number == number)
            return copy;
    }
}
