#include "agent/attribution/seconds.h"

/* As in the rows of marks, a meter that is not counted has no gaps, and no faults if it has never worked. */
static uint32_t row_flags(const struct channel *channel, uint32_t flags)
{
    if (!channel->components && !(channel->sampled_j > channel->begin_j))
        return 0;
    return channel->components ? flags : flags & ~(uint32_t)(PM_MPI_FLAG_GAP | PM_MPI_FLAG_INTEGRATED);
}

void seconds_note_flags(struct attribution *attribution, const struct channel *channel, uint32_t flags)
{
    attribution->flags_this_second |= row_flags(channel, flags);
}

void seconds_add(struct attribution *attribution)
{
    struct second_log *log = attribution->options.seconds;
    const int64_t time = attribution->begin + (log->count + 1) * SECOND;
    struct measures row = {{NAN, NAN, NAN, NAN}, {0}, 1, attribution->flags_this_second};
    FOR_EACH_CHANNEL (channel, attribution) {
        /* As for a mark, a point at this very time ends the segment. */
        const struct point *end = curve_segment_at(&channel->curve, time - 1);
        const uint32_t flags = row_flags(channel, end ? end->flags : PM_MPI_FLAG_GAP);
        const double watts =
            end ? segment_watts(end - 1, end, meter_entry(attribution->meter, channel->sensor)->sensor->instant_power)
                : NAN;
        for (int component = 0; component < COMPONENT_COUNT; component++) {
            if (channel->components & 1U << component) {
                row.energy_j[component] =
                    add_measured(row.energy_j[component], curve_joules_at(&channel->curve, time) - channel->begin_j);
                row.power_w[component] += (float)watts;
            }
        }
        row.nodes_reporting &= !(channel->components & 1U << COMPONENT_TOTAL) || !isnan(watts);
        row.flags |= flags;
    }
    for (int component = 0; component < COMPONENT_COUNT; component++)
        if (isnan(row.energy_j[component]))
            row.power_w[component] = NAN;
    if (isnan(row.energy_j[COMPONENT_TOTAL])) {
        row.nodes_reporting = 0;
        row.flags |= PM_MPI_FLAG_NO_METER;
    }
    log->rows[log->count % SECONDS_KEPT] = row;
    attribution->flags_this_second = 0;
    log->count++;
}
