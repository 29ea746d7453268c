#include "simulated_loop.h"

#include "random.h"

#include "agent/attribution/sites.h"
#include "agent/attribution/windows.h"
#include "agent/meter/tracker.h"
#include "common/base/buffer.h"

#include <stdlib.h>
#include <string.h>

#define START (1000 * SECOND)
#define IDLE_W 130.0

/* A ragged meter's values come up to this much later than its youngest. */
#define RAGGED_S 0.06

struct knot {
    double time_s, joules;
    int phase; /* from here on */
};

struct program {
    struct buffer knots;
    int phase;
    double last_w, scales[MOST_PHASES];
};

struct simulation {
    const struct loop *loop;
    struct outcome outcome;
    struct buffer updates, stretches;
    struct sensor_row sensors[2 * MOST_NODES];
    double visits[MOST_PHASES], visit_seconds[MOST_PHASES], delay_s, given_s, end_s;

    int node, ranks;
    struct program programs[MOST_RANKS], neighbour;
    int64_t slice;
    struct occupancy occupancy;
    struct sites sites;
    struct sample_stretches sample_stretches;
    struct samples samples;
};

double loop_random(double low, double high)
{
    return random_between(low, high);
}

static struct knot *knots_of(const struct program *program)
{
    return (struct knot *)program->knots.bytes;
}

static struct knot *last_knot(const struct program *program)
{
    return knots_of(program) + program->knots.size / sizeof(struct knot) - 1;
}

static void append(struct buffer *buffer, const void *item, size_t size)
{
    if (!buffer_append(buffer, item, size))
        abort();
}

static void start_program(struct program *program)
{
    program->knots.size = 0;
    program->last_w = IDLE_W;
    append(&program->knots, &(struct knot){0}, sizeof(struct knot));
    for (int phase = 0; phase < MOST_PHASES; phase++)
        program->scales[phase] = 1;
}

void program_enter(struct program *program, int phase)
{
    program->phase = phase;
}

void program_draw(struct program *program, double seconds, double watts)
{
    struct knot *last = last_knot(program);
    const struct knot next = {last->time_s + seconds, last->joules + seconds * watts * program->scales[program->phase],
                              -1};
    last->phase = program->phase;
    program->last_w = watts;
    append(&program->knots, &next, sizeof next);
}

double program_time(const struct program *program)
{
    return last_knot(program)->time_s;
}

double program_last_watts(const struct program *program)
{
    return program->last_w;
}

static const struct knot *knot_at(const struct program *program, double time_s)
{
    const struct knot *low = knots_of(program), *high = last_knot(program) + 1;
    while (high - low > 1) {
        const struct knot *middle = low + (high - low) / 2;
        if (middle->time_s <= time_s)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static double program_joules(const struct program *program, double time_s, double idle_w)
{
    const struct knot *knot = knot_at(program, time_s);
    const bool is_inside = time_s > 0 && knot < last_knot(program);
    const double watts = is_inside ? (knot[1].joules - knot->joules) / (knot[1].time_s - knot->time_s) : idle_w;
    return knot->joules + watts * (time_s - knot->time_s);
}

static double wanted_joules(const struct simulation *simulation, double time_s)
{
    double joules = program_joules(&simulation->neighbour, time_s, 0);
    for (int rank = 0; rank < simulation->ranks; rank++)
        joules += program_joules(&simulation->programs[rank], time_s, IDLE_W) / simulation->ranks;
    return joules;
}

static double true_joules(const struct simulation *simulation, double time_s)
{
    const int points = simulation->loop->lag_s > 0 ? 24 : 1;
    double joules = 0;
    for (int i = 0; i < points; i++)
        joules += wanted_joules(simulation, time_s + simulation->loop->lag_s * log((i + 0.5) / points)) / points;
    return joules;
}

static double metered_joules(const struct simulation *simulation, double time_s)
{
    const struct loop_meter *meter = &simulation->loop->meter;
    const int points = meter->average_s > 0 ? 25 : 1;
    const double moment_s = time_s + random_between(-meter->jitter_s, meter->jitter_s);
    double joules = 0;
    for (int i = 0; i < points; i++)
        joules += true_joules(simulation, moment_s + meter->average_s * ((i + 0.5) / points - 0.5)) / points;
    return joules;
}

static void run_programs(struct simulation *simulation)
{
    const struct loop *loop = simulation->loop;
    struct program *ranks[MOST_RANKS];
    for (int rank = 0; rank < simulation->ranks; rank++)
        start_program(ranks[rank] = &simulation->programs[rank]);
    for (int phase = 0; phase < loop->phases; phase++) {
        const double scale = 1 + random_between(-loop->node_spread, loop->node_spread);
        for (int rank = 0; rank < simulation->ranks; rank++)
            simulation->programs[rank].scales[phase] = scale;
    }
    for (int step = 1; program_time(&simulation->programs[0]) < loop->seconds; step++)
        loop->step(loop, ranks, step);
    simulation->end_s = program_time(&simulation->programs[0]);
    start_program(&simulation->neighbour);
    while (loop->neighbour_w > 0 && program_time(&simulation->neighbour) < simulation->end_s + 1)
        program_draw(&simulation->neighbour, random_between(0.05, 1), random_between(0, loop->neighbour_w));
}

static void read_cray(const struct simulation *simulation, double share, struct tracker *tracker)
{
    const struct loop_meter *meter = &simulation->loop->meter;
    const double period = meter->is_ragged ? 0.104 : 0.1, poll = meter->is_unstamped ? 0.037 : 0.093;
    const double origin = 1e6 + random_between(0, 1), skipped = meter->is_ragged ? 0.2 : meter->skipped_share;
    struct reading reading = {.has_count = true, .value = NAN}, next = reading;
    double sampled = -1 - random_between(0, period), appears = sampled;
    double now = -0.4;
    while (now < simulation->end_s + 0.9) {
        while (appears <= now) {
            reading = next;
            sampled += period;
            for (int i = 0; i < (meter->is_ragged ? 1 : 3) && random_between(0, 1) < skipped; i++)
                sampled += period;
            next.count = (uint64_t)(origin + share * metered_joules(simulation, sampled));
            next.stamp =
                meter->is_unstamped ? 0 : 7810213855886000 + (int64_t)(sampled * (1 + meter->clock_drift) * 1e6) * 1000;
            appears = sampled + simulation->delay_s + (meter->is_ragged ? random_between(0, RAGGED_S) : 0);
        }
        reading.time = START + (int64_t)(now * 1e9);
        tracker_add_reading(tracker, &reading);
        now += now < 0 ? 0.003 : poll + random_between(0, 2e-4);
    }
}

static void read_rapl(const struct simulation *simulation, double share, struct tracker *tracker)
{
    const struct loop_meter *meter = &simulation->loop->meter;
    const double period = 1.0 / 1024;
    double now = -0.1;
    while (now < simulation->end_s + 0.1) {
        const double joules = share * metered_joules(simulation, floor(now / period) * period);
        if (meter->late_share > 0 && random_between(0, 1) < meter->late_share)
            now += random_between(meter->late_s[0], meter->late_s[1]);
        const struct reading reading = {.has_count = true,
                                        .value = NAN,
                                        .time = START + (int64_t)(now * 1e9),
                                        .count = (uint64_t)(1e9 + 1e6 * joules)};
        tracker_add_reading(tracker, &reading);
        const bool is_in_run = now >= 0 && now < program_time(simulation->programs);
        if (meter->is_read_at_marks && is_in_run)
            now = knot_at(simulation->programs, now)[1].time_s + random_between(1e-4, 3e-4);
        else
            now += 0.01 + random_between(0, 2e-4);
    }
}

static int8_t subject_of(const struct loop *loop)
{
    return loop->is_sampled ? SUBJECT_FUNCTIONS : SUBJECT_REGIONS;
}

static bool keeps_windows(const struct simulation *simulation)
{
    return simulation->node >= simulation->loop->nodes_without_windows;
}

static void add_updates(struct simulation *simulation, const struct curve *curve, int sensor)
{
    for (const struct point *point = curve->points; point < curve->points + curve->end; point++) {
        const int64_t time = point->time - START;
        const struct fit_update_row row = {.node = simulation->node,
                                           .sensor = sensor,
                                           .window = (int32_t)(time / (WINDOW_SLICES * SLICE_LENGTH)),
                                           .subject = subject_of(simulation->loop),
                                           .flags = point->flags,
                                           .weight = 1,
                                           .time_s = to_seconds(time),
                                           .meter_time_s = to_seconds(time - point->correction),
                                           .energy_j = point->joules};
        if (time > 0 && row.time_s < simulation->end_s && keeps_windows(simulation))
            append(&simulation->updates, &row, sizeof row);
    }
}

static int by_window(const void *a, const void *b)
{
    return compare_descending(((const struct fit_update_row *)b)->time_s, ((const struct fit_update_row *)a)->time_s);
}

static double curve_joules(const struct curve *curve, double from_s, double until_s)
{
    return curve_joules_at(curve, START + (int64_t)(until_s * 1e9)) -
           curve_joules_at(curve, START + (int64_t)(from_s * 1e9));
}

/* Ranks have equal shares of their node. `curves` follows the figures, and has NULL for those that are not measured. */
static void add_visits(struct simulation *simulation, const struct curve *const *curves)
{
    struct outcome *outcome = &simulation->outcome;
    for (int rank = 0; rank < simulation->ranks; rank++) {
        const struct program *program = &simulation->programs[rank];
        for (const struct knot *first = knots_of(program), *end; first < last_knot(program); first = end) {
            for (end = first; end->phase == first->phase;)
                end++;
            const double share = 1.0 / simulation->ranks, from_s = first->time_s, until_s = end->time_s;
            simulation->visits[first->phase]++;
            simulation->visit_seconds[first->phase] += until_s - from_s;
            outcome->truth_j[first->phase] +=
                share * (true_joules(simulation, until_s) - true_joules(simulation, from_s));
            for (int component = 0; component < COMPONENT_COUNT && !simulation->loop->is_sampled; component++)
                outcome->direct_j[first->phase][component] +=
                    curves[component] ? share * curve_joules(curves[component], from_s, until_s) : NAN;
        }
    }
}

/* Label 0 is the time in no phase. */
static void take_stretch(const struct stretch *stretch, void *context)
{
    struct simulation *simulation = context;
    int32_t phase = (int32_t)stretch->label - 1;
    if (simulation->loop->is_sampled && phase >= 0)
        phase = (int32_t)simulation->sites.rows[phase].offset;
    const struct fit_stretch_row row = {.start_s =
                                            to_seconds(simulation->slice * SLICE_LENGTH + stretch->first * BIN_LENGTH),
                                        .length_s = (float)to_seconds(stretch->bins * BIN_LENGTH),
                                        .share = stretch->share,
                                        .node = simulation->node,
                                        .label = phase < 0 ? simulation->loop->phases : phase,
                                        .subject = subject_of(simulation->loop)};
    if (keeps_windows(simulation))
        append(&simulation->stretches, &row, sizeof row);
}

static void bin_slice(struct simulation *simulation, int64_t from, int64_t until)
{
    for (int rank = 0; rank < simulation->ranks; rank++) {
        const struct program *program = &simulation->programs[rank];
        for (const struct knot *knot = knot_at(program, to_seconds(from));
             knot < last_knot(program) && knot->time_s < to_seconds(until); knot++)
            occupancy_add(&simulation->occupancy, (unsigned)knot->phase + 1,
                          clamp_i64((int64_t)(knot->time_s * 1e9), from, until) - from,
                          clamp_i64((int64_t)(knot[1].time_s * 1e9), from, until) - from, 1.0 / simulation->ranks);
    }
    occupancy_drain(&simulation->occupancy, (size_t)((until - from) / BIN_LENGTH), take_stretch, simulation);
}

/* The kernel's tick comes to all threads at once, and they lose a little CPU time to interrupts. */
static void sample_slice(struct simulation *simulation, const struct curve *curve, int64_t from, int64_t until,
                         int64_t *next_sample)
{
    static struct slice_energy slice;
    for (; *next_sample < until + SAMPLE_PERIOD; *next_sample += SAMPLE_PERIOD) {
        for (int rank = 0; rank < simulation->ranks; rank++) {
            const struct code_sample sample = {
                .time = *next_sample + random_below(20000),
                .offset = knot_at(&simulation->programs[rank], to_seconds(*next_sample))->phase,
                .cpu_time = (int32_t)SAMPLE_PERIOD - random_below(20000)};
            if (sample.offset >= 0)
                samples_put(&simulation->samples, sample);
        }
    }
    slice.from = from;
    slice.until = until;
    curve_tabulate(curve, START + from, BIN_LENGTH, SLICE_BINS + 1, slice.joules[COMPONENT_TOTAL]);
    sites_attribute(&simulation->sites, &simulation->samples, &slice, &simulation->sample_stretches);
    site_stretches_drain(&simulation->sample_stretches.by_site, (size_t)((until - from) / BIN_LENGTH), take_stretch,
                         simulation);
}

static void add_stretches(struct simulation *simulation, const struct curve *curve)
{
    const int64_t end = (int64_t)(simulation->end_s * 1e9);
    int64_t next_sample = random_below((int)SAMPLE_PERIOD);
    for (simulation->slice = 0; simulation->slice * SLICE_LENGTH < end; simulation->slice++) {
        const int64_t from = simulation->slice * SLICE_LENGTH, until = min_i64(from + SLICE_LENGTH, end);
        if (simulation->loop->is_sampled)
            sample_slice(simulation, curve, from, until, &next_sample);
        else
            bin_slice(simulation, from, until);
    }
    if (!simulation->loop->is_sampled)
        return;
    double *rest_j = simulation->outcome.direct_j[simulation->loop->phases];
    *rest_j += curve_joules(curve, 0, simulation->end_s);
    for (const struct site_row *site = simulation->sites.rows; site < simulation->sites.rows + simulation->sites.count;
         site++) {
        simulation->outcome.direct_j[site->offset][COMPONENT_TOTAL] += site->use.energy_j[COMPONENT_TOTAL];
        *rest_j -= site->use.energy_j[COMPONENT_TOTAL];
    }
}

static void run_node(struct simulation *simulation)
{
    static const struct sensor cray = {.domain = DOMAIN_NODE, .joules_per_count = 1, .tick = 100 * MILLISECOND};
    static const struct sensor rapl = {.domain = DOMAIN_CPU, .joules_per_count = 1e-6, .tick = MILLISECOND};
    const struct loop_meter *meter = &simulation->loop->meter;
    const struct sensor *sensor = meter->is_rapl ? &rapl : &cray;
    const double shares[] = {1, meter->cpu_share};
    const size_t first_update = simulation->updates.size;
    struct tracker trackers[2];
    run_programs(simulation);
    for (int i = 0; i < 2; i++) {
        struct sensor_row *row = &simulation->sensors[2 * simulation->node + i];
        if (!tracker_create(&trackers[i], sensor))
            abort();
        trackers[i].curve.last_mark = INT64_MAX / 2;
        if (shares[i] > 0)
            (meter->is_rapl ? read_rapl : read_cray)(simulation, shares[i], &trackers[i]);
        add_updates(simulation, &trackers[i].curve, 2 * simulation->node + i);
        *row = (struct sensor_row){.node = simulation->node,
                                   .domain = "cpu",
                                   .counted = i == 0 || meter->has_dead_gpu,
                                   .in_part = i == 1 && shares[i] > 0,
                                   .energy_j = curve_joules(&trackers[0].curve, 0, simulation->end_s),
                                   .tick_s = to_seconds(sensor->tick),
                                   .delay_s = simulation->given_s,
                                   .delay_error_s = 1e-3};
    }
    if (simulation->updates.size > first_update)
        qsort(simulation->updates.bytes + first_update,
              (simulation->updates.size - first_update) / sizeof(struct fit_update_row), sizeof(struct fit_update_row),
              by_window);
    add_visits(simulation,
               (const struct curve *[COMPONENT_COUNT]){&trackers[0].curve, shares[1] > 0 ? &trackers[1].curve : NULL});
    add_stretches(simulation, &trackers[0].curve);
    tracker_destroy(&trackers[0]);
    tracker_destroy(&trackers[1]);
}

static void fit(struct simulation *simulation, int nodes)
{
    const struct loop *loop = simulation->loop;
    struct outcome *outcome = &simulation->outcome;
    const struct fit_input evidence = {.updates = (struct fit_update_row *)simulation->updates.bytes,
                                       .stretches = (struct fit_stretch_row *)simulation->stretches.bytes,
                                       .sensors = simulation->sensors,
                                       .update_count = simulation->updates.size / sizeof(struct fit_update_row),
                                       .stretch_count = simulation->stretches.size / sizeof(struct fit_stretch_row),
                                       .sensor_count = 2 * (size_t)nodes,
                                       .nodes = nodes,
                                       .time_s = simulation->end_s};
    struct estimand estimands[MOST_PHASES + 1];
    const int count = loop->phases + loop->is_sampled;
    for (int phase = 0; phase < count; phase++)
        estimands[phase] = (struct estimand){
            .label = phase,
            .direct_j = outcome->direct_j[phase],
            .length_s = loop->is_sampled ? 0 : simulation->visit_seconds[phase] / simulation->visits[phase],
            .estimate = &outcome->estimates[phase]};
    const int64_t before = clock_thread_cpu_time();
    outcome->notes = estimate_energies(&evidence, (enum subject)subject_of(loop), estimands, (size_t)count);
    outcome->fit_s = to_seconds(clock_thread_cpu_time() - before);
}

struct outcome loop_simulate(const struct loop *loop, uint64_t seed)
{
    struct simulation *simulation = calloc(1, sizeof *simulation);
    const int nodes = loop->nodes ? loop->nodes : 1;
    if (!simulation)
        abort();
    random_state = seed * UINT64_C(0x2545F4914F6CDD1D);
    simulation->loop = loop;
    simulation->ranks = loop->ranks ? loop->ranks : 1;
    simulation->delay_s = loop->meter.delay_s > 0 ? loop->meter.delay_s : random_between(0.02, 0.08);
    const double normal = sqrt(-2 * log(random_between(1e-9, 1))) * cos(random_between(0, 2 * M_PI));
    simulation->given_s =
        loop->knows_delay && !loop->meter.is_rapl ? simulation->delay_s + 1e-3 * normal + loop->wrong_delay_s : NAN;
    /* Without stamps, a calibration finds the values' mean age, and not the least. */
    if (loop->meter.is_ragged && loop->meter.is_unstamped)
        simulation->given_s += RAGGED_S / 2;
    for (simulation->node = 0; simulation->node < nodes; simulation->node++)
        run_node(simulation);
    for (int phase = 0; loop->meter.has_dead_gpu && phase < loop->phases; phase++) {
        simulation->outcome.truth_j[phase] *= 2;
        simulation->outcome.direct_j[phase][COMPONENT_TOTAL] *= 2;
    }
    fit(simulation, nodes);
    const struct outcome outcome = simulation->outcome;
    for (int rank = 0; rank < simulation->ranks; rank++)
        buffer_free(&simulation->programs[rank].knots);
    buffer_free(&simulation->neighbour.knots);
    buffer_free(&simulation->updates);
    buffer_free(&simulation->stretches);
    free(simulation);
    return outcome;
}
