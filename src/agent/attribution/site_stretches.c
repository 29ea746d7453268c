#include "agent/attribution/site_stretches.h"

#include <string.h>

/* A thread loses a little time to interrupts between two samples. That is not the end of a function. */
enum { LONGEST_HOLE_BINS = 4 };

static size_t nearest_edge(int64_t time)
{
    return (size_t)((time + BIN_LENGTH / 2) / BIN_LENGTH);
}

void site_stretches_add(struct site_stretches *stretches, uint64_t number, uint32_t label, int64_t from, int64_t until)
{
    uint64_t bits = (number + 1) * UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 31) * UINT64_C(0xBF58476D1CE4E5B9);
    const struct drawn_site site = {(uint32_t)(bits >> 32) | 1, label};
    for (size_t bin = nearest_edge(from); bin < nearest_edge(until); bin++) {
        struct drawn_site *kept = stretches->bins[bin];
        size_t place = SITES_PER_BIN;
        for (; place > 0 && kept[place - 1].draw < site.draw; place--)
            if (place < SITES_PER_BIN)
                kept[place] = kept[place - 1];
        if (place < SITES_PER_BIN)
            kept[place] = site;
    }
}

/* A bin without a sample counts as having one of label 0. */
static size_t count_in(const struct drawn_site *bin)
{
    size_t count = 1;
    while (count < SITES_PER_BIN && bin[count].draw != 0)
        count++;
    return count;
}

/* Fills each short run of empty bins, each half from its nearer neighbour. */
static void fill_holes(struct site_stretches *stretches, size_t bins)
{
    for (size_t first = 0, end; first < bins; first = end + 1) {
        for (end = first; end < bins && stretches->bins[end][0].draw == 0;)
            end++;
        if (end - first > LONGEST_HOLE_BINS || end - first == bins)
            continue;
        for (size_t bin = first; bin < end; bin++) {
            const bool takes_earlier = first > 0 && (end == bins || 2 * bin < first + end);
            memcpy(stretches->bins[bin], stretches->bins[takes_earlier ? first - 1 : end], sizeof stretches->bins[0]);
        }
    }
}

void site_stretches_drain(struct site_stretches *stretches, size_t bins,
                          void (*take)(const struct stretch *stretch, void *context), void *context)
{
    fill_holes(stretches, bins);
    for (size_t place = 0; place < SITES_PER_BIN; place++) {
        for (size_t first = 0, end; first < bins; first = end) {
            const size_t count = count_in(stretches->bins[first]);
            const uint32_t label = stretches->bins[first][place].label;
            for (end = first + 1;
                 end < bins && stretches->bins[end][place].label == label && count_in(stretches->bins[end]) == count;)
                end++;
            if (place < count)
                take(&(struct stretch){.first = (uint16_t)first,
                                       .bins = (uint16_t)(end - first),
                                       .label = label,
                                       .share = 1.0F / (float)count},
                     context);
        }
    }
    memset(stretches, 0, sizeof *stretches);
}
