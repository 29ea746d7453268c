/* What the fit takes from one node's windows: a sample of them, so that a run of a day is fitted about as quickly as a
 * run of ten minutes. Windows with a rare label are taken more often. */
#ifndef ANALYSIS_FIT_NODE_SAMPLE_H
#define ANALYSIS_FIT_NODE_SAMPLE_H

#include "analysis/fit/estimate.h"
#include "analysis/fit/shapes.h"
#include "analysis/fit/ticks.h"

/* The estimands with most energy have a label each. All the rest share the label OTHER_LABELS. */
enum { OTHER_LABELS = FIT_LABELS - 1 };

/* The rows of one node and subject in the fit's input. */
struct node_windows {
    const struct fit_input *input;
    const struct fit_update_row *first, *end; /* the node's updates */
    const struct estimand *estimands;
    size_t labels; /* estimand i has label i, and the last label is for all other estimands */
};

struct node_sample {
    struct node_windows rows;
    struct sampled_window {
        int32_t number;
        double from_s, until_s;
        uint32_t labels; /* a bit for each label that occurs in the window; set only if windows are dropped */
        double weight;   /* how many of the node's windows this one stands for; 0 if it is not taken */
    } * windows;
    size_t window_count;
    struct label_visits visits[FIT_LABELS];
    struct label_visits labelled; /* the visits of all labels together */
};

/* Takes windows that have about `most_updates` in all, and loads the visits in and around them. False if out of memory.
 * The sample must be destroyed either way. */
bool node_sample_take(struct node_sample *sample, const struct node_windows *rows, size_t most_updates);
void node_sample_destroy(struct node_sample *sample);

/* Lists a sensor's ticks in the windows that were taken, leaving out those with faults. `sensor` is a row of /sensors.
 * The caller gives `ticks` a list with room for as many as the node has updates. */
void node_sample_ticks(const struct node_sample *sample, int32_t sensor, struct ticks *ticks);

#endif
