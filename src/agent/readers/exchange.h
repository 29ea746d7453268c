/* The data of the messages between an agent and a reader. Both are the same program. */
#ifndef AGENT_READERS_EXCHANGE_H
#define AGENT_READERS_EXCHANGE_H

#include "agent/sensors/source.h"

struct reader_discover {
    enum source_id source;
    struct source_options options;
    char sysfs_root[PATH_MAX];
};

/* The sensors follow it. */
struct reader_sensors {
    char absence[NOTE_SIZE];
    bool obstructed, sees_only_unmetered_dies;
    size_t count;
};

struct reader_read {
    bool with_gauges;
    bool is_unwanted[MAX_SENSORS]; /* another reader has the same card */
};

/* A reading for each sensor follows it. */
struct reader_readings {
    int64_t cpu_time; /* that the reader has used since its discovery */
};

#endif
