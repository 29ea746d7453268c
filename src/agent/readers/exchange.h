/* The data of the messages between an agent and a reader. Each struct is named after its message type. */
#ifndef AGENT_READERS_EXCHANGE_H
#define AGENT_READERS_EXCHANGE_H

#include "agent/sensors/source.h"

/* `count` of struct sensor follow. The other fields are those of the reader's struct sensor_set. */
struct reader_sensors {
    char absence[NOTE_SIZE], remark[NOTE_SIZE];
    bool absence_is_problem, sees_only_unmetered_dies;
    bool needs_fresh_process; /* the reader starts itself again, and awaits a second reader_discover */
    size_t count;
};

struct reader_discover {
    enum source_id source;
    struct source_options options;
    char sysfs_root[PATH_MAX];
    struct reader_sensors first_try; /* all zeros, unless this is the second try */
};

struct reader_request {
    bool with_gauges;
    bool is_skipped[MAX_SENSORS];
};

/* A struct reading for each sensor follows. */
struct reader_readings {
    int64_t new_cpu_time; /* of all the reader's threads, since its last readings or its start */
    int64_t cpu_time;     /* that the reader has used since its discovery */
};

#endif
