/* The data of the messages between an agent and a reader. Each struct is named after its message type. */
#ifndef AGENT_READERS_EXCHANGE_H
#define AGENT_READERS_EXCHANGE_H

#include "agent/sensors/source.h"

struct reader_discover {
    enum source_id source;
    struct source_options options;
    char sysfs_root[PATH_MAX];
};

/* `count` of struct sensor follow. The other fields are those of the reader's struct sensor_set. */
struct reader_sensors {
    char absence[NOTE_SIZE];
    bool absence_is_problem, sees_only_unmetered_dies;
    size_t count;
};

struct reader_request {
    bool with_gauges;
    bool is_unwanted[MAX_SENSORS]; /* another reader has the same card */
};

/* A struct reading for each sensor follows. */
struct reader_readings {
    int64_t cpu_time; /* that the reader has used since its discovery */
};

#endif
