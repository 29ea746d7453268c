#include "analysis/fit/pool.h"

#include "common/shm/samples.h"
#include "common/tables/sensor_delays.h"

#include <stdlib.h>
#include <string.h>

/* How many updates the fit takes for one subject: JOB_UPDATES in all, but within the two limits for each sensor. These
 * bound the time that a report takes. */
enum { JOB_UPDATES = 48000, SENSOR_UPDATES = 3500, FEWEST_SENSOR_UPDATES = 400 };

enum { MOST_PLANS = 16, MOST_NODE_SENSORS = 64 };

/* Weighted sums, for a mean and a variance. */
struct weighted_sums {
    double count, sum, squares;
};

struct pooling {
    const struct fit_input *input;
    struct pooled *pooled;
    size_t labels, nodes;
    struct ticks ticks;
    struct node_sample sample;
    struct shapes shapes;
    struct source_plan {
        const struct sensor_row *first; /* the sensor that the plan was started for */
        int32_t node;                   /* the last node on which a sensor was fitted with the plan */
        struct delay_plan plan;
    } plans[MOST_PLANS];
    struct label_energy node[COMPONENT_COUNT][FIT_LABELS];    /* on the node at hand */
    struct weighted_sums ratios[COMPONENT_COUNT][FIT_LABELS]; /* of fitted to direct energy, over nodes */
    struct weighted_sums visits[FIT_LABELS], distinct_shares[FIT_LABELS];
};

static bool adds_to(const struct sensor_row *sensor, enum component component)
{
    return component == COMPONENT_TOTAL ? sensor->counted
                                        : sensor->in_part && component_of_domain(sensor->domain) == component;
}

/* The time over which a sensor's readings are averaged, or 0 for a counter. On recent cards, NVML averages over a
 * second. */
static double averaging_time(const struct sensor_row *sensor)
{
    if (strcmp(sensor->method, "integrated") != 0)
        return 0;
    return strcmp(sensor->source, "nvml") == 0 ? 1 : fmax(sensor->tick_s, 0.05);
}

static bool have_same_timing(const struct sensor_row *a, const struct sensor_row *b)
{
    return strcmp(a->source, b->source) == 0 && a->tick_s == b->tick_s && averaging_time(a) == averaging_time(b) &&
           compare_descending(a->delay_s, b->delay_s) == 0;
}

/* The plan for sensors with this sensor's timing. When the list is full, its last entry is reused. */
static struct source_plan *plan_for(struct pooling *pooling, const struct sensor_row *sensor)
{
    struct source_plan *plan = pooling->plans;
    while (plan < pooling->plans + MOST_PLANS - 1 && plan->first && !have_same_timing(plan->first, sensor))
        plan++;
    if (!plan->first || !have_same_timing(plan->first, sensor))
        *plan = (struct source_plan){.first = sensor};
    return plan;
}

static void add_energies(struct label_energy *sums, const struct label_energy *energies, size_t labels)
{
    for (size_t label = 0; label < labels; label++) {
        sums[label].direct_j += energies[label].direct_j;
        sums[label].fitted_j += energies[label].fitted_j;
        sums[label].variance += energies[label].variance;
        sums[label].below_j += energies[label].below_j;
        sums[label].above_j += energies[label].above_j;
    }
}

static void take_notes(struct pooling *pooling, const struct sensor_row *sensor, const struct delay_plan *plan,
                       const struct sensor_fit *fit)
{
    static const enum fit_delay noted[] = {[DELAY_NEGLIGIBLE] = FIT_DELAY_KNOWN,
                                           [DELAY_KNOWN] = FIT_DELAY_KNOWN,
                                           [DELAY_UNKNOWN] = FIT_DELAY_UNKNOWN,
                                           [DELAY_DOUBTED] = FIT_DELAY_DOUBTED};
    struct pooled *pooled = pooling->pooled;
    struct fit_notes *notes = &pooled->notes;
    notes->misfit = fmax(notes->misfit, fit->misfit);
    if (noted[plan->state] > notes->delay ||
        (noted[plan->state] == notes->delay && pooling->ticks.typical_s > pooled->tick_s)) {
        notes->delay = noted[plan->state];
        notes->delay_s = plan->best.delay_s - plan->placing_s;
        notes->given_delay_s = sensor->delay_s;
        notes->source = sensor->source;
    }
    pooled->tick_s = fmax(pooled->tick_s, pooling->ticks.typical_s);
}

static void fit_sensor(struct pooling *pooling, const struct sensor_row *sensor)
{
    struct source_plan *plan = plan_for(pooling, sensor);
    struct sensor_fit fit;
    node_sample_ticks(&pooling->sample, (int32_t)(sensor - pooling->input->sensors), &pooling->ticks);
    const struct sensor_problem problem = {.shapes = &pooling->shapes,
                                           .labelled = &pooling->sample.labelled,
                                           .ticks = &pooling->ticks,
                                           .nominal_tick_s = fmax(sensor->tick_s, fmin(averaging_time(sensor), 0.05)),
                                           .delay_s = sensor->delay_s,
                                           .delay_error_s = sensor->delay_error_s,
                                           .is_delay_certain = sensor_is_model(sensor),
                                           .is_plan_refined = plan->plan.is_made && plan->node == sensor->node};
    const bool is_fitted = sensor->tick_s > 0 && sensor->tick_s < 10 && sensor_fit_run(&problem, &plan->plan, &fit);
    const double joules = add_measured(sensor->energy_j, 0);
    for (enum component component = 0; component < COMPONENT_COUNT; component++) {
        struct pooled_component *pooled = &pooling->pooled->components[component];
        if (adds_to(sensor, component) && is_fitted) {
            add_energies(pooling->node[component], fit.energies, pooling->labels);
            pooled->fitted_j += joules;
            pooled->averaged_j += averaging_time(sensor) > 0 ? joules : 0;
            pooled->average_s = fmax(pooled->average_s, averaging_time(sensor));
        } else if (adds_to(sensor, component)) {
            pooled->unfitted_j += joules;
        }
    }
    if (is_fitted)
        plan->node = sensor->node;
    if (is_fitted && sensor->counted)
        take_notes(pooling, sensor, &plan->plan, &fit);
}

/* Counted sensors first, then by falling energy. A source's first sensor leads the search for its delay, and a sensor
 * with much energy shows the delay best. */
static int by_search_order(const void *a, const void *b)
{
    const struct sensor_row *first = *(const struct sensor_row *const *)a,
                            *second = *(const struct sensor_row *const *)b;
    return first->counted != second->counted ? second->counted - first->counted
                                             : compare_descending(first->energy_j, second->energy_j);
}

static size_t list_sensors(const struct fit_input *input, int32_t node, const struct sensor_row **sensors)
{
    size_t count = 0;
    for (const struct sensor_row *sensor = input->sensors;
         sensor < input->sensors + input->sensor_count && count < MOST_NODE_SENSORS; sensor++)
        if (sensor->node == node && (sensor->counted || sensor->in_part))
            sensors[count++] = sensor;
    qsort(sensors, count, sizeof(const struct sensor_row *), by_search_order);
    return count;
}

static void add_to_sums(struct weighted_sums *sums, double value, double weight)
{
    if (isfinite(value))
        *sums = (struct weighted_sums){.count = sums->count + weight,
                                       .sum = sums->sum + weight * value,
                                       .squares = sums->squares + weight * value * value};
}

static void pool_node(struct pooling *pooling, const struct node_windows *windows)
{
    const struct sensor_row *sensors[MOST_NODE_SENSORS];
    const size_t count = list_sensors(pooling->input, windows->first->node, sensors);
    const size_t most_updates =
        (size_t)clamp_i64((int64_t)(JOB_UPDATES / pooling->nodes), (int64_t)count * FEWEST_SENSOR_UPDATES,
                          (int64_t)count * SENSOR_UPDATES);
    memset(pooling->node, 0, sizeof pooling->node);
    if (count == 0)
        return;
    if (node_sample_take(&pooling->sample, windows, most_updates)) {
        shapes_choose(&pooling->shapes, pooling->sample.visits, pooling->labels,
                      subject_is_sampled((enum subject)windows->first->subject) ? to_seconds(SAMPLE_PERIOD) : 0);
        for (size_t i = 0; i < count; i++)
            fit_sensor(pooling, sensors[i]);
        for (size_t label = 0; label < pooling->labels; label++) {
            const struct shape *shape = &pooling->shapes.list[label];
            add_to_sums(&pooling->visits[label], shape->mean_s, shape->visits->count > 0);
            add_to_sums(&pooling->distinct_shares[label], shape->distinct_share, shape->visits->count > 0);
        }
    }
    node_sample_destroy(&pooling->sample);
    for (int component = 0; component < COMPONENT_COUNT; component++) {
        const struct label_energy *energies = pooling->node[component];
        add_energies(pooling->pooled->components[component].energies, energies, pooling->labels);
        for (size_t label = 0; label < pooling->labels; label++)
            add_to_sums(&pooling->ratios[component][label], energies[label].fitted_j / energies[label].direct_j, 1);
    }
}

/* Moves `windows` on to the next node that has updates for the subject. False if there is none. */
static bool next_node(struct node_windows *windows, enum subject subject)
{
    const struct fit_update_row *last = windows->input->updates + windows->input->update_count;
    windows->first = windows->end;
    while (windows->first < last && windows->first->subject != (int8_t)subject)
        windows->first++;
    for (windows->end = windows->first; windows->end < last && windows->end->node == windows->first->node &&
                                        windows->end->subject == windows->first->subject;)
        windows->end++;
    return windows->first < last;
}

/* The standard error of a mean over some of the job's nodes, widened as Student's t is for a small sample. */
static double node_error(const struct weighted_sums *ratios, int nodes)
{
    const double n = ratios->count;
    if (n < 2 || n >= nodes)
        return 0;
    const double variance = fmax(0, ratios->squares - ratios->sum * ratios->sum / n) / (n - 1);
    return sqrt(variance / n * (1 - n / nodes)) * (1 + 1.5 / (n - 1));
}

void pool_fits(const struct fit_input *input, enum subject subject, const struct estimand *estimands, size_t count,
               struct pooled *pooled)
{
    *pooled = (struct pooled){.notes = NO_FIT_NOTES};
    struct pooling *pooling = input->update_count > 0 ? calloc(1, sizeof *pooling) : NULL;
    if (!pooling)
        return;
    pooling->input = input;
    pooling->pooled = pooled;
    pooling->labels = min_size(count, OTHER_LABELS) + 1;
    pooling->ticks.list = calloc(input->update_count, sizeof(struct tick));
    const struct node_windows start = {
        .input = input, .end = input->updates, .estimands = estimands, .labels = pooling->labels};
    for (struct node_windows windows = start; next_node(&windows, subject);)
        pooling->nodes++;
    for (struct node_windows windows = start;
         pooling->ticks.list && pooling->nodes > 0 && next_node(&windows, subject);)
        pool_node(pooling, &windows);
    for (size_t label = 0; label < pooling->labels; label++) {
        pooled->visit_s[label] = pooling->visits[label].sum / fmax(1, pooling->visits[label].count);
        pooled->distinct_share[label] =
            pooling->distinct_shares[label].sum / fmax(1, pooling->distinct_shares[label].count);
        for (int component = 0; component < COMPONENT_COUNT; component++)
            pooled->components[component].node_error[label] =
                node_error(&pooling->ratios[component][label], input->nodes);
    }
    free(pooling->ticks.list);
    free(pooling);
}
