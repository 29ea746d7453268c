/* One section of one sensor's timeline, in bounded space. When the cells are used up, neighbours merge, so that the
 * section stays evenly covered, and its energy and its peaks are kept. */
#ifndef AGENT_ATTRIBUTION_TIMELINE_SECTION_H
#define AGENT_ATTRIBUTION_TIMELINE_SECTION_H

#include <stddef.h>
#include <stdint.h>

struct timeline_cell {
    double joules;
    float peak_w; /* the highest power of its samples; NaN if none was measured */
    uint32_t flags;
};

/* Starts as zeros, with an even capacity of 2 or more. */
struct timeline_section {
    struct timeline_cell *cells;
    size_t count, capacity;
    int64_t samples;
    unsigned merges; /* a cell holds 1 << merges samples */
};

/* Appends the next timeline sample. It is dropped only if there is no memory for the cells. */
void timeline_section_add(struct timeline_section *section, struct timeline_cell sample);
void timeline_section_destroy(struct timeline_section *section);

#endif
