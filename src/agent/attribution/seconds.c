#include "agent/attribution/seconds.h"

/* As in the rows of marks, a meter that is not counted has no gaps, and no faults if it has never worked. */
static uint32_t row_flags(const struct energy_sensor *sensor, uint32_t flags)
{
    if (!sensor->components && !(sensor->sampled_j > sensor->begin_j))
        return flags & PM_MPI_FLAG_IMPLAUSIBLE;
    return sensor->components ? flags : flags & ~(uint32_t)(PM_MPI_FLAG_GAP | PM_MPI_FLAG_INTEGRATED);
}

void seconds_note_flags(struct attribution *attribution, const struct energy_sensor *sensor, uint32_t flags)
{
    attribution->flags_this_second |= row_flags(sensor, flags);
}

void seconds_add(struct attribution *attribution)
{
    struct second_log *log = attribution->options.seconds;
    const int64_t time = attribution->begin + (log->count + 1) * SECOND;
    struct measures row = {
        .energy_j = {NAN, NAN, NAN, NAN}, .nodes_reporting = 1, .flags = attribution->flags_this_second};
    FOR_EACH_ENERGY_SENSOR (sensor, attribution) {
        /* As for a mark, a point at this very time ends the segment. */
        const struct point *end = curve_segment_at(&sensor->curve, time - 1);
        const uint32_t flags = row_flags(sensor, end ? end->flags : PM_MPI_FLAG_GAP);
        const double watts =
            end ? segment_watts(end - 1, end,
                                node_meters_entry(attribution->meters, sensor->number)->sensor->instant_power)
                : NAN;
        for (int component = 0; component < COMPONENT_COUNT; component++) {
            if (sensor->components & 1U << component) {
                row.energy_j[component] =
                    add_measured(row.energy_j[component], curve_joules_at(&sensor->curve, time) - sensor->begin_j);
                row.power_w[component] += (float)watts;
            }
        }
        row.nodes_reporting &= !(sensor->components & 1U << COMPONENT_TOTAL) || !isnan(watts);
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
