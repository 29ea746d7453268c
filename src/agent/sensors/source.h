/* A source is one way to reach a node's meters: it finds its sensors and reads their raw values. */
#ifndef AGENT_SENSORS_SOURCE_H
#define AGENT_SENSORS_SOURCE_H

#include "common/base/clock.h"
#include "common/base/domains.h"
#include "common/base/sysfs.h"
#include "common/settings/source_list.h"

#include <limits.h>
#include <pm_mpi_lib.h>

enum { MAX_SENSORS = 96, IDENTITY_SIZE = 96 };

/* NVML can take seconds to wake cards that are not kept ready, and ROCm SMI waits 5 s for its lock. */
#define DISCOVERY_LIMIT (6 * SECOND)
#define SOURCE_SILENT_FORMAT "the %s source did not answer in %.0f s. Leave it out of PM_MPI_SOURCES"

/* The ways to measure a domain, best first. Sensors of one domain and route don't overlap; those of different routes
 * do. */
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
    ROUTE_GPU_DRIVER, /* a vendor's library, or Intel's hwmon files */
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
    char note[NOTE_SIZE];         /* what a user should know; for an unreadable sensor, the cause and the cure */
    char identity[IDENTITY_SIZE]; /* of a GPU: the same in every process that sees the card. Empty if unknown */
    enum quantity quantity;
    enum domain domain;
    enum route route;
    int index;               /* of the socket or card */
    double joules_per_count; /* 0: it gives only power */
    uint64_t wraps_at;       /* 0: never, or unknown */
    int64_t tick;            /* time between updates, as documented */
    double limit_w;          /* the highest power limit that the device can be given; 0 if unknown */
    uint64_t device_file;    /* of a GPU that any process can read: its bit from gpu_device_bit, or 0 if unknown */
    bool stamped;            /* readings carry the meter's own time */
    bool gives_power;
    bool instant_power;   /* its power reading is finer than the slope of its energy */
    bool includes_cpu;    /* a GPU sensor that covers a whole APU */
    bool may_include_cpu; /* a GPU sensor that may cover its whole module, for all that is known */
    bool all_cores;       /* a detail that covers every core of its socket */
    bool unreadable;

    /* For the source's own use. sensor_set_close closes the files. */
    struct sysfs_file energy_file, value_file;
    union device device;
};

struct reading {
    int64_t time;  /* when it was read; filled in for sources that leave it 0 */
    int64_t stamp; /* the meter's own time of the count, in nanoseconds from any origin; 0 if it has none */
    uint64_t count;
    double value;    /* watts for a meter, or a gauge's value; NaN if there is no new value */
    uint32_t faults; /* PM_MPI_FLAG_ bits */
    bool has_count;
};

/* The sensors that one source has found on one node, with the source's state. */
struct sensor_set {
    const struct source *source;
    struct source_options options;
    char root[PATH_MAX]; /* of sysfs */
    struct sensor sensors[MAX_SENSORS];
    size_t count;
    bool is_skipped[MAX_SENSORS]; /* in the read that is under way */
    char absence[NOTE_SIZE];      /* why there are no sensors */
    char remark[NOTE_SIZE];       /* what a user should know although there are sensors */
    bool needs_fresh_process;     /* discovery must be repeated in a new process, with `is_second_try` */
    bool is_second_try;
    bool absence_is_problem;       /* the hardware seems to be there, so the absence is worth a warning */
    bool sees_only_unmetered_dies; /* the absence is no fault if another process sees the metered dies */
    int64_t cpu_time_elsewhere;    /* what the reads have taken so far in a reader process */
    void *state;                   /* the source's own, from malloc; sensor_set_close frees it */
};

/* The calls are all made on one thread, and may block. */
struct source {
    enum source_id id;

    /* Adds the source's sensors to the set, or says in `absence` why there are none. */
    void (*discover)(struct sensor_set *set);
    /* readings[i] is for sensors[i], and starts empty. Only the sensors for which sensor_is_due holds need be read. */
    void (*read)(struct sensor_set *set, bool with_gauges, struct reading *readings);
    void (*close)(struct sensor_set *set); /* optional */
};

extern const struct source *const sources[SOURCE_COUNT];

/* The part of the hwmon source that asks the firmware. It has a thread of its own, because firmware can be slow. */
extern const struct source acpi_source;

/* Whether a source's `read` should read sensors[i] now. */
static inline bool sensor_is_due(const struct sensor_set *set, size_t i, bool with_gauges)
{
    const struct sensor *sensor = &set->sensors[i];
    return !sensor->unreadable && !set->is_skipped[i] && (with_gauges || sensor->quantity == QUANTITY_ENERGY);
}

/* Adds a copy of the sensor, named by the format, and takes over its files. A full set drops it and closes them. */
void sensor_add(struct sensor_set *set, struct sensor sensor, const char *format, ...) PRINTF_LIKE(3);

/* Marks a sensor as unreadable, with a note, if `error` from opening `file` says that permission was refused. */
void sensor_check_access(struct sensor *sensor, const struct sysfs_file *file, int error);

/* Sets the set's `absence`, which is shown only if the set ends up with no sensors. */
void sensor_set_absent(struct sensor_set *set, const char *format, ...) PRINTF_LIKE(2);

/* Calls the source's `close`, closes the sensors' files and frees `state`. */
void sensor_set_close(struct sensor_set *set);

/* Reads the file's line, whose value has `unit`, into `*line`. On failure returns false, and notes the fault in the
 * reading, unless the sensor has no such file. */
bool reading_from_file(struct reading *reading, struct sysfs_file *file, const char *unit, struct counter_line *line);

/* Sets the reading's count from a file that holds a bare number. Faults are noted as by reading_from_file. */
void reading_take_count(struct reading *reading, struct sysfs_file *file);

#endif
