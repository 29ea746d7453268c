#include "agent/attribution/track.h"

#include <math.h>
#include <stdlib.h>

static struct cell merged(struct cell a, struct cell b)
{
    return (struct cell){a.joules + b.joules, fmaxf(a.peak_w, b.peak_w), a.flags | b.flags};
}

void track_add(struct track *section, struct cell sample)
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

void track_destroy(struct track *section)
{
    free(section->cells);
}
