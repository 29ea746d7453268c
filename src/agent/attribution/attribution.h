/* Sets a node's meter curves beside what its ranks were doing, one slice of time after another. It keeps the timeline,
 * the energy of each region path and sampled site, and the windows for the phase fit. */
#ifndef AGENT_ATTRIBUTION_ATTRIBUTION_H
#define AGENT_ATTRIBUTION_ATTRIBUTION_H

#include "agent/attribution/attached_logs.h"
#include "agent/attribution/sites.h"
#include "agent/attribution/track.h"
#include "agent/attribution/windows.h"
#include "agent/meter/meter.h"
#include "common/shm/agent_shm.h"

enum { MAX_CHANNELS = 64 };

enum { TRACK_BEFORE, TRACK_DETAIL, TRACK_AFTER, TRACK_COUNT };

struct attribution_options {
    int64_t interval;
    size_t samples, detail_samples;    /* of each track */
    int64_t detail_from, detail_until; /* in samples */
    int ranks;
    struct phase_log *phases; /* NULL unless windows are kept */
    struct second_log *seconds;
    bool keeps_sites;
};

/* A sensor of energy. */
struct channel {
    size_t sensor;
    unsigned components;
    struct curve curve;
    double begin_j;
    double sampled_j; /* how far the timeline has got on the curve */
    uint32_t flags;   /* since the last sample */
    struct track tracks[TRACK_COUNT];
    double bin_j[SLICE_BINS + 1];
    double path_j[MAX_PATHS];
};

struct ring_reader {
    uint64_t next;
    int64_t time;
};

/* It is large and mostly untouched. */
struct attribution {
    struct attribution_options options;
    struct meter *meter;
    struct attached_logs logs;
    int64_t begin, end; /* of what is attributed, on the node's clock; all other times count from begin */
    int64_t slice, samples;

    int64_t lag; /* after the next slice ends, until it is tried */
    bool finished;

    struct ring_reader phase_reader, log_readers[MAX_THREAD_LOGS];
    bool awaits_label;

    double path_seen_s[MAX_PATHS];  /* summed over threads, as their rings show it */
    double path_share_s[MAX_PATHS]; /* the same in node-seconds */
    struct occupancy node, threads;
    struct windows windows[SUBJECT_COUNT];
    size_t channel_count;
    struct channel channels[MAX_CHANNELS];

    uint32_t flags_this_second;

    struct sites sites;
    struct site_stretches site_stretches;
};

#define FOR_EACH_CHANNEL(item, attribution)                                                                            \
    for (struct channel * (item) = (attribution)->channels;                                                            \
         (item) < (attribution)->channels + (attribution)->channel_count; (item)++)

/* NULL if out of memory. */
struct attribution *attribution_create(struct meter *meter, struct node_shm *shm,
                                       const struct attribution_options *options);
void attribution_destroy(struct attribution *attribution);

void attribution_begin(struct attribution *attribution, int64_t time);

/* Attributes the slices that the meters have passed. Returns when the next is due. */
int64_t attribution_advance(struct attribution *attribution, int64_t now);

/* Up to the end of what is attributed. */
void attribution_summarise(const struct attribution *attribution, const struct channel *channel,
                           struct sensor_summary *summary);

/* After the meter has ended, at the same time. */
void attribution_finish(struct attribution *attribution, int64_t time);

#endif
