/* What the fit takes from one node's windows: a sample of them, so that a day's run is fitted about as quickly as ten
 * minutes'. Windows with a rare label are taken more often. */
#ifndef ANALYSIS_FIT_NODE_SAMPLE_H
#define ANALYSIS_FIT_NODE_SAMPLE_H

#include "analysis/fit/estimate.h"
#include "analysis/fit/shapes.h"
#include "analysis/fit/ticks.h"

/* The first estimands have a label each in the fit, and the rest share this one. */
enum { OTHER_LABELS = FIT_LABELS - 1 };

struct node_windows {
    const struct evidence *evidence;
    const struct fit_update_row *first, *end; /* of one node and subject */
    const struct estimand *estimands;
    size_t labels; /* the last of them is for all other estimands */
};

struct node_sample {
    struct node_windows source;
    struct sampled_window {
        int32_t number;
        double from_s, until_s;
        uint32_t labels; /* a bit for each that it has */
        double weight;   /* how many of the node's windows it stands for; 0 if it is not taken */
    } * windows;
    size_t window_count;
    struct label_visits visits[FIT_LABELS], known;
};

/* Takes windows that have about `most_updates` in all. False if out of memory; it must be destroyed either way. */
bool node_sample_take(struct node_sample *sample, const struct node_windows *source, size_t most_updates);
void node_sample_destroy(struct node_sample *sample);

/* `ticks` has room for as many as the node has updates. */
void node_sample_ticks(const struct node_sample *sample, int32_t sensor, struct ticks *ticks);

#endif
