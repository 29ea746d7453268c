/* What the GPU libraries have in common: per card, an energy counter, a power reading and some gauges. */
#ifndef AGENT_SENSORS_GPU_H
#define AGENT_SENSORS_GPU_H

#include "agent/sensors/source.h"

struct gpu_energy {
    uint64_t count;
    double joules_per_count;
    int64_t stamp; /* the card's own time of the count, in nanoseconds; 0 if it has none */
};

/* Each gives false or NaN for a value that the card does not have, or not now. */
struct gpu_calls {
    bool (*energy)(const struct sensor *card, struct gpu_energy *energy);
    double (*watts)(const struct sensor *card);
    double (*busy_percent)(const struct sensor *card);
    double (*cap_watts)(const struct sensor *card);
    double (*highest_cap_watts)(const struct sensor *card); /* that the card can be given */
    double (*megahertz)(const struct sensor *card);         /* may be NULL */
};

enum gpu_probe {
    GPU_METERED,
    GPU_READS_ZERO, /* the second die of an MI250X reports 0; the first covers the card */
    GPU_UNMETERED   /* the card gives neither energy nor power, so its sensor is marked unreadable */
};

/* Finds out what the card offers, and describes that in its sensor. The caller has set the device and the index. */
enum gpu_probe gpu_probe(const struct gpu_calls *calls, struct sensor *card);

/* Adds a sensor for each gauge that the card has: how busy it is, its power cap, and its clock. */
void gpu_add_gauges(struct sensor_set *set, const struct gpu_calls *calls, const struct sensor *card);

/* Does the work of a GPU source's `read`. */
void gpu_read(struct sensor_set *set, const struct gpu_calls *calls, bool with_gauges, struct reading *readings);

#endif
