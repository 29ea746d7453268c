#include "analysis/run/power.h"

#include <stdlib.h>
#include <string.h>

/* The job's power is not shown where more than this share of its nodes had a gap. */
#define MOST_IN_GAP 0.01

/* The state of a scan. `changes` and `gaps` hold the current node's rows, as differences from bin to bin. */
struct gathering {
    const struct result *result;
    struct power *power;
    int32_t node;
    double changes[COMPONENT_COUNT][POWER_BINS + 2], gaps[POWER_BINS + 2], nodes_in_gap[POWER_BINS];
    bool has[COMPONENT_COUNT];
    int32_t peak_sensor;
    float peaks[POWER_BINS];
    struct record before;
};

/* A time in bins, with its fraction, limited to the run. */
static double bin_of(const struct power *power, double time_s)
{
    const double bin = time_s / power->bin_s;
    if (bin > POWER_BINS)
        return POWER_BINS;
    return bin > 0 ? bin : 0;
}

static void add_span(double *changes, double from, double until, double height)
{
    bins_add_rise(changes, (size_t)from, from - floor(from), height);
    bins_add_rise(changes, (size_t)until, until - floor(until), -height);
}

/* Adds to the histogram, whose bins double in width until the power fits. */
static void add_level(struct power *power, double watts, double seconds)
{
    if (!(watts >= 0 && watts < 1e15))
        return;
    while (watts >= power->level_w * POWER_LEVELS) {
        for (size_t i = 0; i < POWER_LEVELS; i++)
            power->seconds_at[i] = 2 * i < POWER_LEVELS ? power->seconds_at[2 * i] + power->seconds_at[2 * i + 1] : 0;
        power->level_w *= 2;
    }
    power->seconds_at[(size_t)(watts / power->level_w)] += seconds;
}

static void end_sensor(struct gathering *gathering)
{
    for (size_t bin = 0; gathering->peak_sensor >= 0 && bin < POWER_BINS; bin++)
        gathering->power->peak_w[bin] += gathering->peaks[bin];
    memset(gathering->peaks, 0, sizeof gathering->peaks);
    gathering->peak_sensor = -1;
}

/* Adds the current node's total power to the histogram and the heat map. */
static void add_total(struct gathering *gathering, const double *watts)
{
    struct power *power = gathering->power;
    float *row = power->map_rows ? power->map_w[(size_t)gathering->node / power->nodes_per_row] : NULL;
    double gap = 0, cell_w = 0;
    for (size_t bin = 0; bin < POWER_BINS; bin++) {
        gap += gathering->gaps[bin];
        gathering->nodes_in_gap[bin] += gap > 1e-6;
        cell_w += gap > 1e-6 ? NAN : watts[bin] * MAP_COLUMNS / POWER_BINS;
        if (gap <= 1e-6)
            add_level(power, watts[bin], power->bin_s);
        if (row && (bin + 1) % (POWER_BINS / MAP_COLUMNS) == 0) {
            float *cell = &row[bin / (POWER_BINS / MAP_COLUMNS)];
            *cell = cell_w > *cell || isnan(*cell) ? (float)cell_w : *cell;
            cell_w = 0;
        }
    }
}

static void end_node(struct gathering *gathering)
{
    end_sensor(gathering);
    for (int component = 0; component < COMPONENT_COUNT; component++) {
        double watts = 0, *changes = gathering->changes[component], *sums = gathering->power->watts[component];
        if (!gathering->has[component])
            continue;
        for (size_t bin = 0; bin < POWER_BINS; bin++)
            changes[bin] = watts += changes[bin];
        /* Nodes start and end at slightly different times, which would show as a dip. */
        changes[0] = fmax(changes[0], changes[1]);
        changes[POWER_BINS - 1] = fmax(changes[POWER_BINS - 1], changes[POWER_BINS - 2]);
        for (size_t bin = 0; bin < POWER_BINS; bin++)
            sums[bin] = add_measured(sums[bin], changes[bin]);
        if (component == COMPONENT_TOTAL)
            add_total(gathering, changes);
        memset(changes, 0, sizeof gathering->changes[0]);
        gathering->has[component] = false;
    }
    memset(gathering->gaps, 0, sizeof gathering->gaps);
}

static void add_to_component(struct gathering *gathering, int component, double from, double until, double watts)
{
    if (isfinite(watts)) {
        add_span(gathering->changes[component], from, until, watts);
        gathering->has[component] = true;
    } else if (component == COMPONENT_TOTAL) {
        add_span(gathering->gaps, from, until, 1);
    }
}

static void add_peak(struct gathering *gathering, const struct timeline_row *row, double from, double until)
{
    if (row->sensor != gathering->peak_sensor)
        end_sensor(gathering);
    gathering->peak_sensor = row->sensor;
    gathering->power->has_peaks |=
        (until - from < 1 && from > 1 && until < POWER_BINS - 1) || row->peak_power_w > 1.05 * row->power_w;
    for (size_t bin = (size_t)from; (double)bin < until; bin++)
        gathering->peaks[bin] = row->peak_power_w > gathering->peaks[bin] ? row->peak_power_w : gathering->peaks[bin];
}

static bool take_timeline(const void *rows, size_t count, void *context)
{
    struct gathering *gathering = context;
    const struct result *result = gathering->result;
    int32_t known_sensor = -1;
    enum component component = COMPONENT_TOTAL;
    for (const struct timeline_row *row = rows; row < (const struct timeline_row *)rows + count; row++) {
        if ((size_t)row->sensor >= result->sensor_count || (size_t)row->node >= result->node_count)
            continue;
        const struct sensor_row *sensor = &result->sensors[row->sensor];
        if (row->node != gathering->node)
            end_node(gathering);
        gathering->node = row->node;
        if (row->sensor != known_sensor)
            component = sensor->in_part ? component_of_domain(sensor->domain) : COMPONENT_TOTAL;
        known_sensor = row->sensor;
        const double from = bin_of(gathering->power, row->start_s), until = bin_of(gathering->power, row->end_s);
        if (component != COMPONENT_TOTAL)
            add_to_component(gathering, (int)component, from, until, row->power_w);
        if (sensor->counted) {
            add_to_component(gathering, COMPONENT_TOTAL, from, until, row->power_w);
            add_peak(gathering, row, from, until);
        }
    }
    return true;
}

/* Uses rows about a second apart. Rows closer than a few of a Cray meter's ticks would show its updates, and not the
 * power. */
static bool take_records(const void *rows, size_t count, void *context)
{
    struct gathering *gathering = context;
    const double last_s = gathering->result->last.time_s, shortest_s = fmin(1, last_s / 4);
    struct record *before = &gathering->before;
    for (const struct record *row = rows; row < (const struct record *)rows + count; row++) {
        const double seconds = row->time_s - before->time_s;
        before->measures.flags |= row->measures.flags;
        if (!(seconds > 0) || (row->time_s < last_s && (seconds < shortest_s || last_s - row->time_s < shortest_s)))
            continue;
        for (int component = 0; component < COMPONENT_COUNT; component++)
            add_to_component(
                gathering, component, bin_of(gathering->power, before->time_s), bin_of(gathering->power, row->time_s),
                before->measures.flags & MISPLACING_FLAGS
                    ? NAN
                    : (row->measures.energy_j[component] - before->measures.energy_j[component]) / seconds);
        *before = *row;
    }
    return true;
}

static struct power *create(const struct result *result, bool has_map)
{
    struct power *power = calloc(1, sizeof *power);
    if (!power)
        return NULL;
    struct timeline_row last = {.end_s = result->last.time_s};
    if (has_map && !result->attributes.complete)
        result_reader_read(result->reader, &timeline_table, result_reader_count(result->reader, &timeline_table) - 1, 1,
                           &last);
    power->time_s = last.end_s;
    power->bin_s = power->time_s / POWER_BINS;
    power->level_w = 1e-3;
    power->nodes_per_row = (result->node_count + MAP_ROWS - 1) / MAP_ROWS;
    power->map_rows = has_map ? (result->node_count + power->nodes_per_row - 1) / power->nodes_per_row : 0;
    for (size_t i = 0; i < (size_t)COMPONENT_COUNT * POWER_BINS; i++)
        power->watts[i / POWER_BINS][i % POWER_BINS] = NAN;
    for (size_t i = 0; i < (size_t)MAP_ROWS * MAP_COLUMNS; i++)
        power->map_w[i / MAP_COLUMNS][i % MAP_COLUMNS] = NAN;
    return power;
}

struct power *power_load(const struct result *result)
{
    const bool has_timeline = result->node_count > 0 && result_reader_count(result->reader, &timeline_table) > 0;
    struct power *power = create(result, has_timeline);
    struct gathering gathering = {.result = result, .power = power, .peak_sensor = -1};
    if (!power || !(power->bin_s > 0))
        return power;
    const bool good = has_timeline ? result_reader_scan(result->reader, &timeline_table, take_timeline, &gathering)
                                   : result_reader_scan(result->reader, &records_table, take_records, &gathering);
    end_node(&gathering);
    for (size_t bin = 0; bin < POWER_BINS; bin++) {
        if (gathering.nodes_in_gap[bin] > MOST_IN_GAP * (has_timeline ? (double)result->node_count : 1))
            power->watts[COMPONENT_TOTAL][bin] = NAN;
        if (!has_timeline || isnan(power->watts[COMPONENT_TOTAL][bin]))
            power->peak_w[bin] = NAN;
    }
    if (good || !result->attributes.complete)
        return power;
    free(power);
    return NULL;
}
