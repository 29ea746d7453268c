#include "agent/attribution/windows.h"

#include <stdlib.h>

enum { CERTAIN_APPEARANCES = 8, FIRST_CAPACITY = 64 };

static size_t bytes_of(const struct window *window)
{
    return window->stretch_count * sizeof *window->stretches + window->update_count * sizeof *window->updates;
}

static bool is_drawn(const struct window *window, unsigned halvings)
{
    uint64_t bits = (uint64_t)window->number * UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 31) * UINT64_C(0xBF58476D1CE4E5B9);
    return halvings == 0 || bits >> (64 - halvings) == 0;
}

static void free_window(struct window *window)
{
    free(window->stretches);
    free(window->updates);
}

static bool has_rare_label(struct windows *windows, const struct window *window)
{
    bool counted[MAX_LABELS] = {false}, rare = false;
    for (size_t i = 0; i < window->stretch_count; i++) {
        /* There can be more sites than MAX_LABELS, and then some share a count. */
        const unsigned label = window->stretches[i].label % MAX_LABELS;
        if (!counted[label] && windows->appearances[label] < CERTAIN_APPEARANCES) {
            windows->appearances[label]++;
            rare = true;
        }
        counted[label] = true;
    }
    return rare;
}

/* Returns the size in bytes of the windows that are kept. */
static size_t drop_undrawn(struct windows *windows)
{
    size_t kept = 0, bytes = 0;
    for (struct window *window = windows->list; window < windows->list + windows->count; window++) {
        if (window->certain || is_drawn(window, windows->halvings)) {
            bytes += bytes_of(window);
            windows->list[kept++] = *window;
        } else {
            free_window(window);
        }
    }
    windows->count = kept;
    return bytes;
}

static void *shrunk(void *memory, size_t bytes)
{
    void *smaller = bytes ? realloc(memory, bytes) : NULL;
    return smaller ? smaller : memory;
}

static void complete_last(struct windows *windows)
{
    struct window *last = &windows->list[windows->count - 1];
    size_t certain_bytes = bytes_of(last), certain_count = 0;
    for (const struct window *window = windows->list; window < last; window++) {
        certain_bytes += window->certain ? bytes_of(window) : 0;
        certain_count += window->certain;
    }
    last->certain =
        has_rare_label(windows, last) && certain_bytes <= WINDOWS_BYTES / 2 && certain_count < MAX_WINDOWS / 2;
    last->stretches = shrunk(last->stretches, last->stretch_count * sizeof *last->stretches);
    last->updates = shrunk(last->updates, last->update_count * sizeof *last->updates);
    while ((drop_undrawn(windows) > WINDOWS_BYTES || windows->count > MAX_WINDOWS) && windows->halvings < 63)
        windows->halvings++;
}

void windows_begin_slice(struct windows *windows, int64_t slice)
{
    if (windows->count > 0 && windows->list[windows->count - 1].number == slice / WINDOW_SLICES)
        return;
    if (windows->count > 0)
        complete_last(windows);
    windows->list[windows->count++] = (struct window){.number = slice / WINDOW_SLICES};
    windows->stretch_capacity = windows->update_capacity = 0;
}

/* The array with room for one more item, or NULL if the array would pass a quarter of the budget. The fit uses only
 * the time that a window's stretches account for, so a window that is cut short is still valid. */
static void *with_room(void *array, size_t count, size_t *capacity, size_t item_size)
{
    if (count < *capacity)
        return array;
    const size_t larger = count ? 2 * count : FIRST_CAPACITY;
    void *grown = larger * item_size <= WINDOWS_BYTES / 4 ? realloc(array, larger * item_size) : NULL;
    if (grown)
        *capacity = larger;
    return grown;
}

void windows_add_stretch(struct windows *windows, int64_t slice, struct stretch stretch)
{
    struct window *window = &windows->list[windows->count - 1];
    struct stretch *stretches =
        with_room(window->stretches, window->stretch_count, &windows->stretch_capacity, sizeof stretch);
    stretch.first = (uint16_t)(stretch.first + slice % WINDOW_SLICES * SLICE_BINS);
    if (stretches) {
        window->stretches = stretches;
        stretches[window->stretch_count++] = stretch;
    }
}

void windows_add_update(struct windows *windows, struct update update)
{
    struct window *window = &windows->list[windows->count - 1];
    struct update *updates = with_room(window->updates, window->update_count, &windows->update_capacity, sizeof update);
    if (updates) {
        window->updates = updates;
        updates[window->update_count++] = update;
    }
}

void windows_relabel(struct windows *windows, unsigned from, unsigned to)
{
    /* The last window may have just begun, and be empty. */
    for (size_t i = windows->count, found = 1; i-- > 0 && (found || i + 2 == windows->count);) {
        struct window *window = &windows->list[i];
        found = 0;
        for (size_t j = 0; j < window->stretch_count; j++) {
            if (window->stretches[j].label == from) {
                window->stretches[j].label = to;
                found++;
            }
        }
    }
}

double windows_weight(const struct windows *windows, const struct window *window)
{
    if (window->certain || window == &windows->list[windows->count - 1])
        return 1;
    return (double)(UINT64_C(1) << windows->halvings);
}

void windows_destroy(struct windows *windows)
{
    for (size_t i = 0; i < windows->count; i++)
        free_window(&windows->list[i]);
}
