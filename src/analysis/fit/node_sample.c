#include "analysis/fit/node_sample.h"

#include <stdlib.h>

/* A tick with one of these flags may not hold the energy of its own time. */
#define UNTIMELY_FLAGS                                                                                                 \
    (PM_MPI_FLAG_GAP | PM_MPI_FLAG_JUMP | PM_MPI_FLAG_RESTART | PM_MPI_FLAG_HUNG | PM_MPI_FLAG_SUSPENDED)

/* A window's ticks can show what happened this long before or after the window. */
#define MARGIN_S 1.0

/* About this many windows with each label are taken, if there are so many. */
enum { WINDOWS_PER_LABEL = 8 };

static bool list_windows(struct node_sample *sample)
{
    const struct node_windows *rows = &sample->rows;
    size_t count = 0;
    for (const struct fit_update_row *row = rows->first; row < rows->end; row++)
        count += row == rows->first || row->window != row[-1].window;
    sample->windows = calloc(count + 1, sizeof *sample->windows);
    for (const struct fit_update_row *row = rows->first; sample->windows && row < rows->end; row++) {
        if (row == rows->first || row->window != row[-1].window)
            sample->windows[sample->window_count++] = (struct sampled_window){
                .number = row->window, .from_s = row->time_s, .until_s = row->time_s, .weight = 1};
        struct sampled_window *window = &sample->windows[sample->window_count - 1];
        window->from_s = fmin(window->from_s, row->time_s);
        window->until_s = fmax(window->until_s, row->time_s);
    }
    return sample->windows != NULL;
}

/* The first window that ends after a time, or the end of the list. */
static struct sampled_window *window_after(const struct node_sample *sample, double time_s)
{
    size_t low = 0, high = sample->window_count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (sample->windows[middle].until_s > time_s)
            high = middle;
        else
            low = middle + 1;
    }
    return sample->windows + low;
}

static bool is_of_node(const struct node_windows *rows, const struct fit_stretch_row *row)
{
    return row->node == rows->first->node && row->subject == rows->first->subject && row->length_s > 0 &&
           row->share > 0 && isfinite(row->start_s + row->length_s + row->share);
}

static size_t label_of(const struct node_windows *rows, const struct fit_stretch_row *row)
{
    size_t label = 0;
    while (label + 1 < rows->labels &&
           (rows->estimands[label].label != row->label || rows->estimands[label].kind != row->kind))
        label++;
    return label;
}

/* Takes about one window in `stride`, and more of those with a rare label. */
static void thin_windows(struct node_sample *sample, double stride)
{
    const struct fit_input *input = sample->rows.input;
    struct sampled_window *end = sample->windows + sample->window_count;
    for (const struct fit_stretch_row *row = input->stretches; row < input->stretches + input->stretch_count; row++) {
        struct sampled_window *window = is_of_node(&sample->rows, row) ? window_after(sample, row->start_s) : end;
        if (window < end)
            window->labels |= UINT32_C(1) << label_of(&sample->rows, row);
    }
    double appearances[FIT_LABELS] = {0}, due = 0.5;
    for (const struct sampled_window *window = sample->windows; window < end; window++)
        for (size_t label = 0; label < FIT_LABELS; label++)
            appearances[label] += window->labels >> label & 1;
    for (struct sampled_window *window = sample->windows; window < end; window++) {
        double weight = stride;
        for (size_t label = 0; label < FIT_LABELS; label++)
            if (window->labels >> label & 1)
                weight = fmin(weight, fmax(1, appearances[label] / WINDOWS_PER_LABEL));
        due += 1 / weight;
        window->weight = due >= 1 ? weight : 0;
        due -= due >= 1;
    }
}

/* Whether a stretch is within MARGIN_S of a window that was taken. */
static bool is_needed(const struct node_sample *sample, const struct fit_stretch_row *row)
{
    const struct sampled_window *end = sample->windows + sample->window_count;
    for (const struct sampled_window *window = window_after(sample, row->start_s - MARGIN_S);
         window < end && window->from_s < row->start_s + row->length_s + MARGIN_S; window++)
        if (window->weight > 0)
            return true;
    return false;
}

static bool load_visits(struct node_sample *sample)
{
    const struct fit_input *input = sample->rows.input;
    bool has_memory = true;
    for (const struct fit_stretch_row *row = input->stretches;
         has_memory && row < input->stretches + input->stretch_count; row++)
        if (is_of_node(&sample->rows, row) && is_needed(sample, row))
            has_memory = label_visits_add(&sample->visits[label_of(&sample->rows, row)], row->start_s, row->length_s,
                                          row->share);
    for (size_t label = 0; has_memory && label < sample->rows.labels; label++) {
        const struct label_visits *visits = &sample->visits[label];
        has_memory = label_visits_complete(&sample->visits[label]);
        for (const struct label_visit *visit = visits->list; has_memory && visit < visits->list + visits->count;
             visit++)
            has_memory =
                label_visits_add(&sample->labelled, visit->start_s, visit->end_s - visit->start_s, visit->weight);
    }
    return has_memory && label_visits_complete(&sample->labelled);
}

bool node_sample_take(struct node_sample *sample, const struct node_windows *rows, size_t most_updates)
{
    *sample = (struct node_sample){.rows = *rows};
    if (!list_windows(sample))
        return false;
    /* Consecutive windows tell more than scattered windows, so a run that is only a little too long is taken whole. */
    const double stride = (double)(rows->end - rows->first) / (double)most_updates;
    if (stride > 1.5)
        thin_windows(sample, stride);
    return load_visits(sample);
}

void node_sample_destroy(struct node_sample *sample)
{
    for (size_t label = 0; label < FIT_LABELS; label++)
        label_visits_destroy(&sample->visits[label]);
    label_visits_destroy(&sample->labelled);
    free(sample->windows);
}

/* Two updates in neighbouring windows make a tick, but not two with a dropped window between them. */
void node_sample_ticks(const struct node_sample *sample, int32_t sensor, struct ticks *ticks)
{
    const struct sampled_window *window = sample->windows;
    ticks->count = 0;
    for (const struct fit_update_row *row = sample->rows.first, *before = NULL; row < sample->rows.end; row++) {
        window += row->window != window->number;
        if (row->sensor != sensor)
            continue;
        if (before && window->weight > 0 && (int64_t)row->window - before->window <= 1 &&
            !(row->flags & UNTIMELY_FLAGS) && row->energy_j >= before->energy_j && row->weight > 0)
            ticks->list[ticks->count++] = (struct tick){.dated_start_s = before->time_s,
                                                        .dated_end_s = row->time_s,
                                                        .meter_start_s = before->meter_time_s,
                                                        .meter_end_s = row->meter_time_s,
                                                        .joules = row->energy_j - before->energy_j,
                                                        .weight = row->weight * window->weight};
        before = row;
    }
}
