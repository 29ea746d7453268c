/* A node's books: a thread that sets its meters' curves beside what its ranks were doing, a slice of time at once.
 * It keeps the timeline, the energy of each region path and sampled site, and the windows for the phase fit. */
#ifndef AGENT_ATTRIBUTION_ATTRIBUTION_H
#define AGENT_ATTRIBUTION_ATTRIBUTION_H

#include "agent/attribution/sites.h"
#include "agent/attribution/track.h"
#include "agent/attribution/windows.h"
#include "tables/schema.h"

#include <pthread.h>

enum { MAX_CHANNELS = 64, SECONDS_KEPT = 1 << 14 };

/* In the lane of marks, whose labels are known only as each phase ends. */
enum { LABEL_UNKNOWN = MAX_LABELS - 1 };

enum { TRACK_BEFORE, TRACK_DETAIL, TRACK_AFTER, TRACK_COUNT };

struct attribution_options {
    int64_t interval;
    size_t samples, detail_samples;    /* of each track */
    int64_t detail_from, detail_until; /* in samples */
    int ranks;
    bool keeps_windows, keeps_seconds, keeps_sites;
};

/* A sensor of energy. */
struct channel {
    size_t sensor;
    unsigned figures;
    struct curve curve;
    double begin_j;
    double sampled_j; /* how far the timeline has got on the curve */
    uint32_t flags;   /* since the last sample */
    struct track tracks[TRACK_COUNT];
    double bin_j[SLICE_BINS + 1];
    double path_j[MAX_PATHS];
};

struct lane_reader {
    uint64_t next;
    int64_t time;
};

/* It is large and mostly untouched. It may be read under its lock, or once it is finished. */
struct attribution {
    struct lane marks_storage;
    struct attribution_options options;
    struct meter *meter;
    struct node_shm *shm;
    int64_t begin, end; /* of what is booked, on the node's clock; all other times count from begin */
    int64_t slice, samples;

    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    bool running, stopping, finished;

    struct lane *marks; /* written by the thread that makes them */
    struct lane_reader marks_reader, readers[MAX_LANES];
    bool awaits_label;

    double path_seen_s[MAX_PATHS];  /* summed over threads, as the lanes show it */
    double path_share_s[MAX_PATHS]; /* the same in node-seconds */
    struct occupancy node, threads;
    struct windows windows[SUBJECT_COUNT];
    size_t channel_count;
    struct channel channels[MAX_CHANNELS];

    _Atomic int64_t seconds; /* whole ones that are booked */
    uint32_t flags_this_second;
    struct measures by_second[SECONDS_KEPT];
    struct sites sites;
};

#define FOR_EACH_CHANNEL(item, attribution)                                                                            \
    for (struct channel * (item) = (attribution)->channels;                                                            \
         (item) < (attribution)->channels + (attribution)->channel_count; (item)++)

/* NULL if out of memory. */
struct attribution *attribution_create(struct meter *meter, struct node_shm *shm,
                                       const struct attribution_options *options);
void attribution_destroy(struct attribution *attribution);

void attribution_begin(struct attribution *attribution, int64_t time);

/* Up to the end of what is booked. While the thread runs, the caller holds the lock. */
void attribution_summarise(const struct attribution *attribution, const struct channel *channel,
                           struct sensor_summary *summary);

/* Stops the thread, so that it books nothing past the end of the run. */
void attribution_pause(struct attribution *attribution);

/* After the meter has ended, at the same time. */
void attribution_finish(struct attribution *attribution, int64_t time);

#endif
