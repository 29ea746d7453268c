#include "agent/attribution/seconds.h"

/* As in the rows of marks, a meter that is not counted has no gaps, and no faults if it has never worked. */
static uint32_t row_flags(const struct channel *channel, uint32_t flags)
{
    if (!channel->figures && !(channel->sampled_j > channel->begin_j))
        return 0;
    return channel->figures ? flags : flags & ~(uint32_t)(PM_MPI_FLAG_GAP | PM_MPI_FLAG_INTEGRATED);
}

void seconds_note_flags(struct attribution *attribution, const struct channel *channel, uint32_t flags)
{
    attribution->flags_this_second |= row_flags(channel, flags);
}

void seconds_add(struct attribution *attribution)
{
    struct second_log *log = attribution->options.seconds;
    const int64_t time = attribution->begin + (log->count + 1) * SECOND;
    struct measures row = {{NAN, NAN, NAN, NAN}, {NAN, NAN, NAN, NAN}, 1, attribution->flags_this_second};
    FOR_EACH_CHANNEL (channel, attribution) {
        const struct point *end = curve_segment_at(&channel->curve, time);
        const uint32_t flags = row_flags(channel, end ? end->flags : PM_MPI_FLAG_GAP);
        const double watts = !end || flags & PM_MPI_FLAG_GAP
                                 ? NAN
                                 : (end->joules - end[-1].joules) / to_seconds(end->time - end[-1].time);
        for (int figure = 0; figure < FIGURE_COUNT; figure++) {
            if (channel->figures & 1U << figure) {
                row.energy_j[figure] =
                    add_measured(row.energy_j[figure], curve_joules_at(&channel->curve, time) - channel->begin_j);
                row.power_w[figure] = (float)add_measured(row.power_w[figure], watts);
            }
        }
        row.nodes_reporting &= !(channel->figures & 1U << FIGURE_TOTAL) || !isnan(watts);
        row.flags |= flags;
    }
    if (isnan(row.energy_j[FIGURE_TOTAL])) {
        row.nodes_reporting = 0;
        row.flags |= PM_MPI_FLAG_NO_METER;
    }
    log->rows[log->count % SECONDS_KEPT] = row;
    attribution->flags_this_second = 0;
    log->count++;
}
