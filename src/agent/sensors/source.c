#include "agent/sensors/source.h"

#include "common/base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define DECLARE_SOURCE(id, word, ...) extern const struct source word##_source;
FOR_ALL_SOURCES(DECLARE_SOURCE)

#define LIST_SOURCE(id, word, ...) [id] = &word##_source,
const struct source *const sources[SOURCE_COUNT] = {FOR_ALL_SOURCES(LIST_SOURCE)};

void sensor_add(struct sensor_set *set, struct sensor sensor, const char *format, ...)
{
    if (set->count == MAX_SENSORS) {
        sysfs_close(&sensor.energy_file);
        sysfs_close(&sensor.value_file);
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    text_vformat(sensor.name, sizeof sensor.name, format, arguments);
    va_end(arguments);
    set->sensors[set->count++] = sensor;
}

void sensor_check_access(struct sensor *sensor, const struct sysfs_file *file, int error)
{
    if (error != EACCES && error != EPERM)
        return;
    sensor->unreadable = true;
    text_format(sensor->note, sizeof sensor->note, "%s is readable only by root. Ask your site to open it", file->path);
}

void sensor_set_absent(struct sensor_set *set, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vformat(set->absence, sizeof set->absence, format, arguments);
    va_end(arguments);
}

void sensor_set_close(struct sensor_set *set)
{
    if (set->source->close)
        set->source->close(set);
    for (size_t i = 0; i < set->count; i++) {
        sysfs_close(&set->sensors[i].energy_file);
        sysfs_close(&set->sensors[i].value_file);
    }
    free(set->state);
    set->state = NULL;
}

bool reading_from_file(struct reading *reading, struct sysfs_file *file, const char *unit, struct counter_line *line)
{
    if (!file->path)
        return false;
    int error = sysfs_read_line(file, unit, line);
    if (error)
        reading->faults |= error == EBADMSG || error == ENODATA ? PM_MPI_FLAG_BAD_VALUE : PM_MPI_FLAG_READ_ERROR;
    return !error;
}

void reading_take_count(struct reading *reading, struct sysfs_file *file)
{
    struct counter_line line;
    reading->has_count = reading_from_file(reading, file, "", &line);
    reading->count = reading->has_count ? line.value : 0;
}
