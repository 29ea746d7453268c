/* A source is one way to reach a node's meters: it finds its sensors and reads their raw values. */
#ifndef AGENT_SENSORS_SOURCE_H
#define AGENT_SENSORS_SOURCE_H

#include "base/clock.h"
#include "base/sysfs.h"
#include "settings/source_list.h"

#include <limits.h>
#include <pm_mpi_lib.h>

enum { MAX_SENSORS = 96, SENSOR_NAME_SIZE = 48, NOTE_SIZE = 320 };

/* NVML can take seconds to wake cards that are not kept ready, and ROCm SMI waits 5 s for its lock. */
#define DISCOVERY_LIMIT (6 * SECOND)
#define SOURCE_SILENT_FORMAT "the %s source did not answer in %.0f s. Leave it out of PM_MPI_SOURCES"

/* What a sensor covers. meter/account.c knows which contains which. */
enum domain {
    DOMAIN_NODE,
    DOMAIN_MODULE, /* a CPU, its memory and a GPU on one board */
    DOMAIN_CPU,
    DOMAIN_MEMORY,
    DOMAIN_GPU,
    DOMAIN_DETAIL, /* a piece of one of those, a second view of one, or of unknown extent: never counted */
    DOMAIN_COUNT
};

/* Everything but energy is a gauge: a value that holds until the next reading. */
enum quantity { QUANTITY_ENERGY, QUANTITY_TEMPERATURE, QUANTITY_POWER_CAP, QUANTITY_BUSY };

/* Best first. Sensors of one domain and route don't overlap; those of different routes do. */
enum route {
    ROUTE_CRAY,
    ROUTE_CRAY_SOCKETS,
    ROUTE_BOARD,
    ROUTE_ACPI,
    ROUTE_RAPL,
    ROUTE_PERF,
    ROUTE_RAPL_MMIO,
    ROUTE_HWMON_ENERGY,
    ROUTE_HWMON_POWER,
    ROUTE_GPU_LIBRARY,
    ROUTE_PAPI_CRAY,
    ROUTE_PAPI,
    ROUTE_PAPI_SECOND,
    ROUTE_PAPI_POWER,
    ROUTE_MODEL,
    ROUTE_COUNT
};

union device {
    void *handle;
    uint32_t number;
};

struct sensor {
    char name[SENSOR_NAME_SIZE];
    char note[NOTE_SIZE]; /* what a user should know; for an unreadable sensor, the cause and the cure */
    enum quantity quantity;
    enum domain domain;
    enum route route;
    int index;               /* of the socket or card */
    double joules_per_count; /* 0: it gives only power */
    uint64_t wraps_at;       /* 0: never, or unknown */
    int64_t tick;            /* time between updates, as documented */
    bool stamped;            /* readings carry the meter's own time */
    bool gives_power;
    bool instant_power; /* its power reading is finer than the slope of its energy */
    bool includes_cpu;  /* a GPU sensor that covers a whole APU */
    bool all_cores;     /* a detail that covers every core of its socket */
    bool unreadable;

    /* For the source's own use. The files are closed for it. */
    struct sysfs_file energy_file, value_file;
    union device device;
};

struct reading {
    int64_t time; /* when it was read; filled in for sources that leave it 0 */
    int64_t stamp;
    uint64_t count;
    double value;    /* watts for an energy sensor; NaN if there is no new one */
    uint32_t faults; /* PM_MPI_FLAG_ bits */
    bool has_count;
};

/* One source at work on one node. */
struct sensor_set {
    struct source_options options;
    char root[PATH_MAX];
    struct sensor sensors[MAX_SENSORS];
    size_t count;
    char absence[NOTE_SIZE]; /* why there are no sensors */
    bool obstructed;         /* the hardware seems to be there, so the absence is worth a warning */
    void *state;             /* freed after close */
};

/* But for prepare, the calls are made on one thread of the source's own, and may block. */
struct source {
    enum source_id id;

    bool chatty;           /* reads may print on stderr */
    void (*prepare)(void); /* optional */
    void (*discover)(struct sensor_set *set);
    /* readings[i] is for sensors[i], and starts empty. Gauges may be skipped unless with_gauges is set. */
    void (*read)(struct sensor_set *set, bool with_gauges, struct reading *readings);
    void (*close)(struct sensor_set *set); /* optional */
};

extern const struct source *const sources[SOURCE_COUNT];

/* Adds a copy of the sensor under a name. NULL if the set is full. */
struct sensor *sensor_add(struct sensor_set *set, struct sensor sensor, const char *format, ...) PRINTF_LIKE(3);

/* Marks a sensor as unreadable if opening its file was refused. */
void sensor_check_access(struct sensor *sensor, const struct sysfs_file *file, int error);

void sensor_set_absent(struct sensor_set *set, const char *format, ...) PRINTF_LIKE(2);
void sensor_set_close(const struct source *source, struct sensor_set *set);

/* Reads a line into *line, or notes the fault in the reading. A file that was never named is no fault. */
bool reading_from_file(struct reading *reading, struct sysfs_file *file, const char *unit, struct counter_line *line);

/* The same, for a file that holds a bare count. */
void reading_take_count(struct reading *reading, struct sysfs_file *file);

#endif
