#include "common/settings/budgets.h"

#include "common/base/common.h"
#include "common/settings/node_list.h"
#include "common/settings/window_nodes.h"

#include <strings.h>

/* JOB_* are totals for a whole job. The other numbers of samples and visits bound one sensor or thread. */
enum {
    JOB_SAMPLES = 4 << 20,
    FEWEST_SAMPLES = 32,
    MOST_SAMPLES = 4096,
    JOB_DETAIL_SAMPLES = 64 << 20,
    DETAIL_SAMPLES = 1 << 20,
    JOB_VISITS = 1 << 21,
    MOST_VISITS = 4096,
    JOB_DETAIL_VISITS = 16 << 20,
    DETAIL_VISITS = 1 << 18,
    RANKS_WITH_VISITS = 8192, /* so that each of them can keep 256 */
};

#define SHORTEST_CHECKPOINT_PERIOD SECOND
#define USUAL_LONGEST_PERIOD (60 * SECOND)

/* The first node gets tables from every node, so a period that grows with the job keeps its traffic constant. */
#define PERIOD_PER_NODE (30 * MILLISECOND)

/* The period is a tenth of the run's age, within the limits above. It is lengthened, up to 10 minutes, to keep
 * checkpoints to 1/300 of the time. */
enum { AGE_PER_PERIOD = 10, PERIOD_PER_WORK = 300 };

bool timeline_names_nodes(const struct timeline_options *timeline)
{
    return timeline->nodes[0] && strcasecmp(timeline->nodes, "all") != 0;
}

bool timeline_keeps_detail(const struct timeline_options *timeline, const char *host, int node_index)
{
    return timeline_names_nodes(timeline) ? node_list_has(timeline->nodes, host, node_index) : timeline->has_window;
}

/* Divides a budget among its holders. The result is even, and between FEWEST_SAMPLES and `most`. */
static int64_t divide_budget(int64_t budget, int64_t holders, int64_t most)
{
    return clamp_i64(budget / max_i64(1, holders), FEWEST_SAMPLES, most) & ~INT64_C(1);
}

size_t budget_samples(const struct timeline_options *timeline, int64_t sensors)
{
    return (size_t)(timeline->samples ? timeline->samples + timeline->samples % 2
                                      : divide_budget(JOB_SAMPLES, sensors, MOST_SAMPLES));
}

size_t budget_detail_samples(const struct timeline_options *timeline, int64_t sensors, int64_t detail_sensors)
{
    return (size_t)max_i64((int64_t)budget_samples(timeline, sensors),
                           divide_budget(JOB_DETAIL_SAMPLES, detail_sensors, DETAIL_SAMPLES));
}

size_t budget_visits(const struct timeline_options *timeline, int rank, int ranks, bool keeps_detail,
                     int64_t detail_ranks)
{
    if (keeps_detail)
        return (size_t)max_i64(timeline->samples, divide_budget(JOB_DETAIL_VISITS, detail_ranks, DETAIL_VISITS));
    if (timeline->samples)
        return (size_t)timeline->samples;
    const int stride = detail_ranks ? 1 : (ranks - 1) / RANKS_WITH_VISITS + 1;
    return rank % stride == 0 ? (size_t)divide_budget(JOB_VISITS, ranks / stride, MOST_VISITS) : 0;
}

bool budget_keeps_windows(int node_index, int nodes)
{
    const struct window_nodes chosen = window_nodes_choose(nodes);
    return window_nodes_has(&chosen, node_index);
}

int64_t budget_next_checkpoint(int64_t last, int nodes, int64_t work)
{
    int64_t period = clamp_i64(last / AGE_PER_PERIOD, SHORTEST_CHECKPOINT_PERIOD, USUAL_LONGEST_PERIOD);
    if (last > 0)
        period = max_i64(period,
                         max_i64(nodes * PERIOD_PER_NODE, min_i64(work * PERIOD_PER_WORK, 10 * USUAL_LONGEST_PERIOD)));
    return last + period;
}

bool budget_checkpoint_is_due(int64_t *last, int64_t age, int nodes, int64_t work)
{
    if (age < budget_next_checkpoint(*last, nodes, work))
        return false;
    *last = age;
    return true;
}
