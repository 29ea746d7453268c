#include "analysis/run/suspended.h"

struct suspended suspended_sum(const struct event_row *events, size_t count)
{
    struct suspended sum = {.first_s = NAN, .joules = NAN};
    const struct event_row *before = NULL;
    double node_s = 0;
    for (const struct event_row *event = events; event < events + count; event++) {
        if (!(event->flags & PM_MPI_FLAG_SUSPENDED))
            continue;
        const bool is_new_node = !before || before->node != event->node;
        node_s = (is_new_node ? 0 : node_s) + event->affected_s;
        sum.nodes += is_new_node;
        sum.first_s = fmin(sum.first_s, event->start_s);
        sum.time_s = fmax(sum.time_s, node_s);
        sum.joules = add_measured(sum.joules, event->value);
        before = event;
    }
    return sum;
}
