/* Matches a node's energy curves with what its ranks were doing, one slice of time (268 ms) after another. It keeps
 * the timeline, the energy of each region path and sampled site, and the windows for the phase fit. For one thread. */
#ifndef AGENT_ATTRIBUTION_ATTRIBUTION_H
#define AGENT_ATTRIBUTION_ATTRIBUTION_H

#include "agent/attribution/attached_logs.h"
#include "agent/attribution/sites.h"
#include "agent/attribution/timeline_section.h"
#include "agent/attribution/windows.h"
#include "agent/meter/node_meters.h"
#include "common/shm/agent_shm.h"

enum { MAX_ENERGY_SENSORS = 64 };

/* A sensor's timeline has three sections: before, during and after the time for which detail was asked. */
enum { TIMELINE_BEFORE, TIMELINE_DETAIL, TIMELINE_AFTER, TIMELINE_SECTIONS };

struct attribution_options {
    int64_t interval;                  /* the length of a timeline sample */
    size_t samples, detail_samples;    /* the most cells in each ordinary section, and in the detailed section */
    int64_t detail_from, detail_until; /* in timeline samples */
    int ranks;                         /* on this node */
    struct phase_log *phases;          /* NULL unless windows are kept */
    struct second_log *seconds;        /* gets the node's energy at each whole second */
    bool keeps_sites;
};

/* A sensor that measures energy, with all that has been attributed of it. */
struct energy_sensor {
    size_t number; /* among the node's sensors */
    unsigned components;
    struct curve curve;
    double begin_j;   /* the curve's value when the run began */
    double sampled_j; /* the curve's value at the end of the last timeline sample */
    uint32_t flags;   /* since the last timeline sample */
    struct timeline_section timeline_sections[TIMELINE_SECTIONS];
    double bin_j[SLICE_BINS + 1]; /* the curve's value at each bin's edge in the current slice */
    double path_j[MAX_PATHS];     /* by path, as the threads' rings show the paths */
};

struct ring_reader {
    uint64_t next; /* the ring's next record */
    int64_t time;
};

/* Several megabytes, of which most pages are never touched. */
struct attribution {
    struct attribution_options options;
    struct node_meters *meters;
    struct attached_logs logs;
    int64_t begin, end;     /* of what is attributed, on the node's clock; all other times count from begin */
    int64_t slice, samples; /* how many slices and timeline samples are done */

    int64_t lag; /* from the end of the next slice until it is tried */
    bool finished;

    struct ring_reader phase_reader, log_readers[MAX_THREAD_LOGS];
    bool awaits_label; /* the last slice ended in a substep that has no label yet */

    double path_seen_s[MAX_PATHS];  /* summed over threads, as their rings show it */
    double path_share_s[MAX_PATHS]; /* the same in node-seconds */
    struct occupancy node, threads; /* of the current slice: for the node, and for one rank's threads */
    struct windows windows[SUBJECT_COUNT];
    size_t energy_sensor_count;
    struct energy_sensor energy_sensors[MAX_ENERGY_SENSORS];

    uint32_t flags_this_second;

    struct sites sites;
    struct sample_stretches sample_stretches;
};

#define FOR_EACH_ENERGY_SENSOR(item, attribution)                                                                      \
    for (struct energy_sensor * (item) = (attribution)->energy_sensors;                                                \
         (item) < (attribution)->energy_sensors + (attribution)->energy_sensor_count; (item)++)

/* `meters`, `shm` and the logs in `options` must outlast the result. NULL if out of memory. */
struct attribution *attribution_create(struct node_meters *meters, struct node_shm *shm,
                                       const struct attribution_options *options);

/* `attribution` may be NULL. */
void attribution_destroy(struct attribution *attribution);

/* Takes over which sensors count now. That can change when a meter fails a check. */
void attribution_follow_choice(struct attribution *attribution);

/* Starts the run at `time`, on the node's clock. */
void attribution_begin(struct attribution *attribution, int64_t time);

/* Attributes each slice that is due and that the meters have passed, or that can wait for them no longer. Returns
 * the time at which to call again. */
int64_t attribution_advance(struct attribution *attribution, int64_t now);

/* As node_meters_summarise, but with the energy only up to the end of what is attributed. */
void attribution_summarise(const struct attribution *attribution, const struct energy_sensor *sensor,
                           struct sensor_summary *summary);

/* Attributes all that is left up to `time`. Call it after node_meters_end, with the same time. */
void attribution_finish(struct attribution *attribution, int64_t time);

#endif
