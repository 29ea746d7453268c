#include "analysis/presence.h"

#include <stdlib.h>

bool presence_add(struct presence *presence, double start, double length, double share)
{
    if (presence->count == presence->capacity) {
        const size_t capacity = presence->capacity ? 2 * presence->capacity : 64;
        struct knot *knots = realloc(presence->knots, capacity * sizeof *knots);
        if (!knots)
            return false;
        presence->knots = knots;
        presence->capacity = capacity;
    }
    presence->knots[presence->count++] = (struct knot){start, share, 0};
    presence->knots[presence->count++] = (struct knot){start + length, -share, 0};
    return true;
}

static int by_time(const void *a, const void *b)
{
    const double first = ((const struct knot *)a)->time, second = ((const struct knot *)b)->time;
    return (first > second) - (first < second);
}

void presence_complete(struct presence *presence)
{
    if (presence->count == 0)
        return;
    qsort(presence->knots, presence->count, sizeof *presence->knots, by_time);
    for (struct knot *knot = presence->knots + 1; knot < presence->knots + presence->count; knot++) {
        knot->seconds = knot[-1].seconds + knot[-1].share * (knot->time - knot[-1].time);
        knot->share += knot[-1].share;
    }
}

double presence_seconds(const struct presence *presence, double time, size_t *hint)
{
    const struct knot *knots = presence->knots;
    if (presence->count == 0 || time <= knots[0].time)
        return 0;
    size_t low = *hint, high = low + 1;
    for (size_t step = 1; knots[low].time > time; step *= 2) {
        high = low;
        low = low > step ? low - step : 0;
    }
    for (size_t step = 1; high < presence->count && knots[high].time <= time; step *= 2) {
        low = high;
        high = high + step < presence->count ? high + step : presence->count;
    }
    while (high - low > 1) {
        const size_t middle = (low + high) / 2;
        *(knots[middle].time <= time ? &low : &high) = middle;
    }
    *hint = low;
    return knots[low].seconds + knots[low].share * (time - knots[low].time);
}

void presence_destroy(struct presence *presence)
{
    free(presence->knots);
    *presence = (struct presence){0};
}
