/* What the GPU libraries have in common: per card, an energy counter, a power reading and two gauges. */
#ifndef AGENT_SENSORS_GPU_H
#define AGENT_SENSORS_GPU_H

#include "agent/sensors/source.h"

struct gpu_energy {
    uint64_t count;
    double joules_per_count;
    int64_t stamp;
};

/* Each gives false or NaN for a value that the card does not have, or not now. */
struct gpu_calls {
    bool (*energy)(const struct sensor *card, struct gpu_energy *energy);
    double (*watts)(const struct sensor *card);
    double (*busy_percent)(const struct sensor *card);
    double (*cap_watts)(const struct sensor *card);
};

enum gpu_probe {
    GPU_METERED,
    GPU_READS_ZERO, /* the second die of an MI250X reports 0; the first covers the card */
    GPU_UNMETERED
};

/* Finds out what the card offers, and describes that in its sensor. */
enum gpu_probe gpu_probe(const struct gpu_calls *calls, struct sensor *card);

void gpu_add_gauges(struct sensor_set *set, const struct gpu_calls *calls, const struct sensor *card);
void gpu_read(struct sensor_set *set, const struct gpu_calls *calls, bool with_gauges, struct reading *readings);

#endif
