#include "agent/attribution/track.h"

#include <math.h>
#include <stdlib.h>

static struct cell merged(struct cell a, struct cell b)
{
    return (struct cell){a.joules + b.joules, fmaxf(a.peak_w, b.peak_w), a.flags | b.flags};
}

void track_add(struct track *track, struct cell sample)
{
    if (!track->cells && !(track->cells = malloc(track->capacity * sizeof *track->cells)))
        return;
    if ((size_t)(track->samples >> track->merges) == track->capacity) {
        track->count /= 2;
        track->merges++;
        for (size_t i = 0; i < track->count; i++)
            track->cells[i] = merged(track->cells[2 * i], track->cells[2 * i + 1]);
    }
    const size_t cell = (size_t)(track->samples++ >> track->merges);
    track->cells[cell] = cell < track->count ? merged(track->cells[cell], sample) : sample;
    track->count = cell + 1;
}

void track_destroy(struct track *track)
{
    free(track->cells);
}
