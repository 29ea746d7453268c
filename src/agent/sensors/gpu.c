#include "agent/sensors/gpu.h"

#include "common/base/text.h"

enum { PROBE_ATTEMPTS = 2 };

enum gpu_probe gpu_probe(const struct gpu_calls *calls, struct sensor *card)
{
    struct gpu_energy energy = {0};
    bool has_energy = false;
    double watts = NAN;
    for (int attempt = 0; attempt < PROBE_ATTEMPTS; attempt++) {
        has_energy = has_energy || calls->energy(card, &energy);
        watts = isnan(watts) ? calls->watts(card) : watts;
    }
    card->domain = DOMAIN_GPU;
    card->route = ROUTE_GPU_DRIVER;
    card->joules_per_count = has_energy ? energy.joules_per_count : 0;
    card->stamped = has_energy && energy.stamp != 0;
    card->gives_power = !isnan(watts);
    card->limit_w = fmax(0, fmax(calls->highest_cap_watts(card), calls->cap_watts(card)));
    if (!has_energy && isnan(watts)) {
        card->unreadable = true;
        text_format(card->note, sizeof card->note, "GPU %d gives neither energy nor power to this user", card->index);
        return GPU_UNMETERED;
    }
    return (has_energy && energy.count > 0) || watts > 0 ? GPU_METERED : GPU_READS_ZERO;
}

void gpu_add_gauges(struct sensor_set *set, const struct gpu_calls *calls, const struct sensor *card)
{
    struct sensor gauge = {
        .domain = DOMAIN_GPU, .route = card->route, .index = card->index, .tick = card->tick, .device = card->device};
    text_copy(gauge.identity, sizeof gauge.identity, card->identity);
    gauge.quantity = QUANTITY_BUSY;
    if (!isnan(calls->busy_percent(card)))
        sensor_add(set, gauge, "gpu%d_busy", card->index);
    gauge.quantity = QUANTITY_POWER_CAP;
    if (calls->cap_watts(card) > 0)
        sensor_add(set, gauge, "gpu%d_power_cap", card->index);
    gauge.quantity = QUANTITY_CLOCK;
    if (calls->megahertz && !isnan(calls->megahertz(card)))
        sensor_add(set, gauge, "gpu%d_clock", card->index);
}

static void read_card(const struct gpu_calls *calls, const struct sensor *card, struct reading *reading)
{
    struct gpu_energy energy;
    if (card->gives_power)
        reading->value = calls->watts(card);
    /* A call can take milliseconds, so each card has its own time. */
    int64_t before = clock_now();
    if (card->joules_per_count > 0 && calls->energy(card, &energy)) {
        reading->has_count = true;
        reading->count = energy.count;
        reading->stamp = energy.stamp;
    }
    reading->time = before + (clock_now() - before) / 2;
    if ((card->joules_per_count > 0 && !reading->has_count) || (card->gives_power && isnan(reading->value)))
        reading->faults = PM_MPI_FLAG_READ_ERROR;
}

void gpu_read(struct sensor_set *set, const struct gpu_calls *calls, bool with_gauges, struct reading *readings)
{
    for (size_t i = 0; i < set->count; i++)
        if (sensor_is_due(set, i, false))
            read_card(calls, &set->sensors[i], &readings[i]);
    for (size_t i = 0; i < set->count; i++) {
        if (!sensor_is_due(set, i, with_gauges))
            continue;
        if (set->sensors[i].quantity == QUANTITY_BUSY)
            readings[i].value = calls->busy_percent(&set->sensors[i]);
        else if (set->sensors[i].quantity == QUANTITY_POWER_CAP)
            readings[i].value = calls->cap_watts(&set->sensors[i]);
        else if (set->sensors[i].quantity == QUANTITY_CLOCK)
            readings[i].value = calls->megahertz(&set->sensors[i]);
    }
}
