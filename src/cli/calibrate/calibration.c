#include "cli/calibrate/calibration.h"

#include "agent/meter/sensor_row.h"
#include "cli/calibrate/switched_load.h"
#include "cli/sensors/live_sensors.h"
#include "cli/shared/command.h"
#include "cli/shared/output.h"
#include "common/base/text.h"

#include <stdlib.h>
#include <unistd.h>

/* The load as it was planned, and as it ran. */
struct loads {
    struct load_plan plan;
    struct load_history planned, actual;
    int64_t start;
};

static bool gives_energy(const struct node_meters *meters, size_t sensor)
{
    const struct sensor *found = node_meters_entry(meters, sensor)->sensor;
    return found->quantity == QUANTITY_ENERGY && !found->unreadable;
}

/* For the delay, the meters are read often, which dates their updates best. For the self-test they are read as in a job
 * that makes a mark at each switch. */
static void follow_load(const struct switched_load *load, struct node_meters *meters)
{
    const struct load_plan *plan = load->plan;
    node_meters_hurry(meters, true);
    for (size_t i = 0; i < plan->count; i++) {
        clock_sleep_until(switched_load_time_of(load, i));
        if (i == plan->first_long)
            node_meters_hurry(meters, false);
        node_meters_note_mark(meters, clock_now(), i >= plan->first_long);
        node_meters_known_until(meters, clock_now()); /* called only so that a hung meter is noticed */
        progress_update("calibrating", plan->switch_s[i] / load_plan_seconds(plan));
    }
    node_meters_end(meters, clock_now());
}

static int run_load(struct calibration *calibration, struct node_meters *meters, struct loads *loads)
{
    struct load_plan *plan = &loads->plan;
    struct switched_load load;
    load_plan_make(plan, text_hash((uint64_t)clock_now() ^ (uint64_t)getpid() << 32, "plan"));
    const double seconds = load_plan_seconds(plan);
    if (!load_history_create(&loads->planned, seconds) || !load_history_create(&loads->actual, seconds))
        return failure("out of memory");
    if (!switched_load_start(&load, plan))
        return failure("cannot start a thread for the load");
    follow_load(&load, meters);
    switched_load_finish(&load, &loads->actual);
    for (size_t i = 0; i + 1 < plan->count; i += 2)
        load_history_add(&loads->planned, plan->switch_s[i], plan->switch_s[i + 1], 1);
    load_history_complete(&loads->planned);
    load_history_complete(&loads->actual);
    loads->start = load.start;
    calibration->cpus = load.count;
    calibration->cpu_share = load_history_on_s(&loads->actual, seconds) / load_history_on_s(&loads->planned, seconds);
    return EXIT_SUCCESS;
}

/* Copies a sensor's row and updates out of the meter, with times that count from `start`. */
static void take_updates(struct calibrated_sensor *sensor, struct node_meters *meters, size_t index, int64_t start)
{
    struct sensor_summary summary;
    struct curve curve;
    node_meters_summarise(meters, index, clock_now(), &summary);
    sensor_row_fill(&sensor->row, &summary, 0);
    if (!curve_create(&curve))
        exit(failure("out of memory"));
    node_meters_drain(meters, index, &curve);
    sensor->updates = allocate(curve.end, sizeof *sensor->updates);
    for (const struct point *point = curve.points + curve.first; point < curve.points + curve.end; point++)
        if (point->time > start)
            sensor->updates[sensor->update_count++] =
                (struct fit_update_row){.flags = point->flags,
                                        .time_s = to_seconds(point->time - start),
                                        .meter_time_s = to_seconds(point->time - point->correction - start),
                                        .energy_j = point->joules};
    curve_destroy(&curve);
}

/* Fits only the random blocks, so that the self-test uses data that played no role in finding the delay. */
static void fit_sensor_delay(struct calibrated_sensor *sensor, const struct loads *loads)
{
    const double until_s = loads->plan.switch_s[loads->plan.first_long];
    struct meter_intervals intervals;
    size_t count = 0;
    while (count < sensor->update_count && sensor->updates[count].time_s <= until_s)
        count++;
    if (!meter_intervals_create(&intervals, sensor->updates, count, sensor->row.tick_s))
        exit(failure("out of memory"));
    /* While the load waited for a CPU, that CPU may have been idle, or at other work and drawing power as planned. So
     * both histories are fitted. The better fit is used, and its error is widened to allow for the other. */
    const struct delay_fit actual = delay_fit_sensor(&intervals, &loads->actual),
                           planned = delay_fit_sensor(&intervals, &loads->planned);
    sensor->fit = planned.outcome > actual.outcome || planned.error_s < actual.error_s ? planned : actual;
    delay_fit_widen(&sensor->fit, planned.delay_s - actual.delay_s);
    free(intervals.list);
}

static void add_source(struct calibration *calibration, const struct sensor_row *row)
{
    for (size_t i = 0; i < calibration->source_count; i++)
        if (stored_delay_is_for(&calibration->sources[i].delay, row))
            return;
    if (calibration->source_count == COUNT_OF(calibration->sources))
        return;
    struct stored_delay *delay = &calibration->sources[calibration->source_count++].delay;
    text_copy(delay->source, sizeof delay->source, row->source);
    delay->tick_s = row->tick_s;
}

/* Combines the delays of a source's sensors, and runs the self-test on the sensor whose power the load changes most. */
static void combine_and_test(const struct calibration *calibration, struct calibrated_source *source,
                             const struct load_plan *plan)
{
    struct delay_fit *fits = allocate(calibration->sensor_count, sizeof *fits);
    const struct calibrated_sensor *strongest = NULL;
    size_t count = 0;
    for (size_t i = 0; i < calibration->sensor_count; i++) {
        const struct calibrated_sensor *sensor = &calibration->sensors[i];
        if (!stored_delay_is_for(&source->delay, &sensor->row))
            continue;
        fits[count++] = sensor->fit;
        if (sensor->fit.outcome == DELAY_MEASURED && (!strongest || sensor->fit.added_w > strongest->fit.added_w))
            strongest = sensor;
    }
    const struct delay_fit fit = delay_fit_combine(fits, count);
    free(fits);
    source->outcome = fit.outcome;
    source->delay.delay_s = fit.delay_s;
    source->delay.error_s = fit.error_s;
    if (fit.outcome != DELAY_MEASURED || !strongest)
        return;
    struct sensor_row row = strongest->row;
    row.delay_s = fit.delay_s;
    row.delay_error_s = fit.error_s;
    source->tested = strongest;
    source->test = self_test_run(plan, &row, strongest->updates, strongest->update_count);
}

int calibration_run(struct calibration *calibration, const struct source_options *options)
{
    struct live_sensors live;
    struct loads loads = {0};
    live_sensors_open(&live, options);
    *calibration =
        (struct calibration){.sensors = allocate(live.count, sizeof *calibration->sensors), .cpu_share = NAN};
    bool has_sensors = false;
    for (size_t i = 0; i < live.count; i++)
        has_sensors |= gives_energy(live.meters, i);
    const int status = has_sensors ? run_load(calibration, live.meters, &loads) : EXIT_SUCCESS;
    for (size_t i = 0; status == EXIT_SUCCESS && i < live.count; i++)
        if (gives_energy(live.meters, i))
            take_updates(&calibration->sensors[calibration->sensor_count++], live.meters, i, loads.start);
    live_sensors_close(&live);
    for (size_t i = 0; i < calibration->sensor_count; i++) {
        fit_sensor_delay(&calibration->sensors[i], &loads);
        add_source(calibration, &calibration->sensors[i].row);
    }
    for (size_t i = 0; i < calibration->source_count; i++)
        combine_and_test(calibration, &calibration->sources[i], &loads.plan);
    free(loads.planned.on_s);
    free(loads.actual.on_s);
    return status;
}

void calibration_free(struct calibration *calibration)
{
    for (size_t i = 0; i < calibration->sensor_count; i++)
        free(calibration->sensors[i].updates);
    free(calibration->sensors);
}
