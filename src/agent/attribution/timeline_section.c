#include "agent/attribution/timeline_section.h"

#include <math.h>
#include <stdlib.h>

static struct timeline_cell merged(struct timeline_cell a, struct timeline_cell b)
{
    return (struct timeline_cell){a.joules + b.joules, fmaxf(a.peak_w, b.peak_w), a.flags | b.flags};
}

void timeline_section_add(struct timeline_section *section, struct timeline_cell sample)
{
    if (!section->cells && !(section->cells = malloc(section->capacity * sizeof *section->cells)))
        return;
    if ((size_t)(section->samples >> section->merges) == section->capacity) {
        section->count /= 2;
        section->merges++;
        for (size_t i = 0; i < section->count; i++)
            section->cells[i] = merged(section->cells[2 * i], section->cells[2 * i + 1]);
    }
    const size_t cell = (size_t)(section->samples++ >> section->merges);
    section->cells[cell] = cell < section->count ? merged(section->cells[cell], sample) : sample;
    section->count = cell + 1;
}

void timeline_section_destroy(struct timeline_section *section)
{
    free(section->cells);
}
