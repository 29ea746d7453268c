/* What the phase fit needs, in bounded space: windows of about 2 s, each with every meter update in it and what the
 * node was doing. When the budget is full, a pseudo-random half of the windows is dropped. The first few in which
 * each label appears are always kept, so that a rare phase is not lost. */
#ifndef AGENT_ATTRIBUTION_WINDOWS_H
#define AGENT_ATTRIBUTION_WINDOWS_H

#include "agent/attribution/occupancy.h"

enum { WINDOW_SLICES = 8, MAX_WINDOWS = 1024, WINDOWS_BYTES = 3 << 20 };

/* A point of a counted sensor's curve. */
struct update {
    int64_t time, meter_time; /* since the run began: as dated, and as spaced by the meter's own stamps */
    double joules;
    uint32_t sensor, flags;
};

struct window {
    int64_t number;
    bool certain;              /* kept for a rare label, and not by chance */
    struct stretch *stretches; /* `first` counts from the window's start */
    struct update *updates;
    size_t stretch_count, update_count;
};

/* Starts as all zeros. */
struct windows {
    struct window list[MAX_WINDOWS + 1]; /* the last of them is being filled */
    size_t count;
    unsigned halvings;               /* a window that is not certain is kept with a chance of 1 in 1 << halvings */
    uint8_t appearances[MAX_LABELS]; /* in how many windows each label was seen, up to a small limit */
    size_t stretch_capacity, update_capacity; /* of the last window */
};

/* Call it, for slices in order, before adding a slice's stretches and updates. It may drop earlier windows. */
void windows_begin_slice(struct windows *windows, int64_t slice);

/* These add to the last window, and do nothing if that window is too large or there is no memory. */
void windows_add_stretch(struct windows *windows, int64_t slice, struct stretch stretch);
void windows_add_update(struct windows *windows, struct update update);

/* Changes a label in the latest windows that have it, once it is known what the node was doing in them. */
void windows_relabel(struct windows *windows, unsigned from, unsigned to);

/* How many of the run's windows a kept window stands for: 1 for a certain window, and for the last. */
double windows_weight(const struct windows *windows, const struct window *window);

void windows_destroy(struct windows *windows);

#endif
