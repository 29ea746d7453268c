#include "cli/sensors/capture.h"

#include "agent/sensors/pci_gpus.h"
#include "cli/shared/command.h"
#include "cli/shared/json.h"
#include "common/base/text.h"
#include "common/base/thread.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define HWMON_VALUES "{,device/}{energy*_input,power*_input,power*_average}"
#define HWMON_FACTS                                                                                                    \
    "{,device/}{name,energy*_label,power*_{label,oem_info,average_interval,cap,cap_max,max,rated_max,crit}}"
#define POWERCAP_FACTS "class/powercap/*/{name,max_energy_range_uj,constraint_*_uw}"
#define OTHER_FACTS                                                                                                    \
    "{devices/system/cpu/modalias,devices/soc0/soc_id,bus/event_source/devices/power/{cpumask,events/*}}"

enum { CAPTURE_VERSION = 1, MOST_FAILED_READS = 3 };

/* Files that one thread reads, so that a hung device holds up no other. Facts are read once, and values repeatedly. */
struct file_group {
    glob_t facts, values;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static json_t *files, *readers; /* NULL unless the capture is under way */
static char root[PATH_MAX];
static int64_t begin;

static json_t *time_json(int64_t time)
{
    return json_real(round(to_seconds(time - begin) * 1e4) / 1e4);
}

static json_t *entry_of(const char *path)
{
    return json_object_get(files, path + strlen(root) + 1);
}

/* Keeps a file's text if it has changed, or else its error. Returns false once the capture is over. */
static bool record_file(const char *path, int *failed_reads)
{
    char text[256];
    const int error = sysfs_text(text, sizeof text, "%s", path);
    const int64_t time = clock_now();
    pthread_mutex_lock(&lock);
    json_t *entry = entry_of(path), *samples = json_object_get(entry, "samples");
    const char *last = json_string_value(json_array_get(json_array_get(samples, json_array_size(samples) - 1), 1));
    if (!error && entry && (!last || strcmp(last, text) != 0))
        json_array_append_new(samples, json_pack("[oo]", time_json(time), text[0] ? json_text(text) : json_string("")));
    if (entry && (error || *failed_reads == 0))
        json_object_set_new(entry, "errno", error ? json_integer(error) : json_null());
    *failed_reads += error != 0;
    pthread_mutex_unlock(&lock);
    return entry != NULL;
}

static void *record_group(void *argument)
{
    struct file_group *group = argument;
    int *failed_reads = allocate(group->values.gl_pathc + 1, sizeof *failed_reads);
    for (size_t i = 0; i < group->facts.gl_pathc; i++)
        record_file(group->facts.gl_pathv[i], &(int){0});
    for (bool goes_on = true; goes_on; clock_nap(CAPTURE_PERIOD)) {
        goes_on = false;
        for (size_t i = 0; i < group->values.gl_pathc; i++)
            goes_on |= failed_reads[i] < MOST_FAILED_READS && record_file(group->values.gl_pathv[i], &failed_reads[i]);
    }
    globfree(&group->facts);
    globfree(&group->values);
    free(failed_reads);
    free(group);
    return NULL;
}

/* A file that never answers keeps this error. */
static void add_entries(const glob_t *paths)
{
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < paths->gl_pathc; i++)
        json_object_set_new(files, paths->gl_pathv[i] + strlen(root) + 1,
                            json_pack("{sis[]}", "errno", ETIMEDOUT, "samples"));
    pthread_mutex_unlock(&lock);
}

/* Either pattern may be NULL. */
static void start_group(const char *folder, const char *facts, const char *values)
{
    struct file_group *group = allocate(1, sizeof *group);
    pthread_t thread;
    if (facts)
        sysfs_find(&group->facts, folder, facts);
    if (values)
        sysfs_find(&group->values, folder, values);
    add_entries(&group->facts);
    add_entries(&group->values);
    if (!thread_start(&thread, "capture", record_group, group))
        exit(failure("cannot start a thread"));
    pthread_detach(thread);
}

/* Other devices' names, such as those of a mouse's battery, are the user's to choose. */
static bool has_meter_files(const char *folder)
{
    glob_t found;
    sysfs_find(&found, folder, HWMON_VALUES);
    const bool has_any = found.gl_pathc > 0;
    globfree(&found);
    return has_any;
}

void capture_begin(const char *sysfs_root)
{
    glob_t devices;
    pthread_mutex_lock(&lock);
    text_copy(root, sizeof root, sysfs_root);
    begin = clock_now();
    files = json_object();
    readers = json_object();
    pthread_mutex_unlock(&lock);
    start_group(root, NULL, "cray/pm_counters/*");
    start_group(root, POWERCAP_FACTS, "class/powercap/*/energy_uj");
    start_group(root, OTHER_FACTS, NULL);
    sysfs_find(&devices, root, "{class/hwmon/hwmon*,bus/pci/devices/*}");
    for (size_t i = 0; i < devices.gl_pathc; i++) {
        const char *folder = devices.gl_pathv[i];
        const bool is_hwmon = text_after(path_last_name(folder), "hwmon") != NULL;
        if (is_hwmon && has_meter_files(folder))
            start_group(folder, HWMON_FACTS, HWMON_VALUES);
        else if (!is_hwmon && pci_device_is_gpu(folder))
            start_group(folder, "{class,vendor,device}", NULL);
    }
    globfree(&devices);
}

/* Returns a copy of a text without a card's UUID, and with the usual path of sysfs. */
static json_t *anonymous_text(const char *text)
{
    char kept[REMARKS_SIZE] = "";
    const char *uuid = strstr(text, ", GPU-"), *end = uuid ? uuid : text + strlen(text);
    for (const char *path; strlen(root) > 1 && (path = strstr(text, root)) && path < end; text = path + strlen(root))
        text_join(kept, sizeof kept, "", "%.*s/sys", (int)(path - text), text);
    text_join(kept, sizeof kept, "", "%.*s", (int)max_i64(0, end - text), text);
    return json_text(kept);
}

static json_t *describe_sensor(const struct sensor_set *set, const struct sensor *sensor)
{
    return json_pack("{sssosi sssoso sbsbs[]}", "source", source_kinds[set->source->id].name, "name",
                     json_text(sensor->name), "index", sensor->index, "domain", domain_name(sensor->domain), "note",
                     anonymous_text(sensor->note), "limit_w", json_measured(sensor->limit_w), "instant_power",
                     sensor->instant_power, "includes_cpu", sensor->includes_cpu, "samples");
}

void capture_observe(const struct sensor_set *set, const struct reading *readings)
{
    pthread_mutex_lock(&lock);
    for (size_t i = 0; readers && i < set->count; i++) {
        const struct sensor *sensor = &set->sensors[i];
        const struct reading *reading = &readings[i];
        char key[2 * SENSOR_NAME_SIZE];
        if (sensor->quantity != QUANTITY_ENERGY)
            continue;
        text_format(key, sizeof key, "%s %s", source_kinds[set->source->id].name, sensor->name);
        if (!json_object_get(readers, key))
            json_object_set_new(readers, key, describe_sensor(set, sensor));
        const double joules = reading->has_count ? (double)reading->count * sensor->joules_per_count : NAN;
        json_array_append_new(json_object_get(json_object_get(readers, key), "samples"),
                              json_pack("[ooo]", time_json(reading->time ? reading->time : clock_now()),
                                        json_measured(joules), json_measured(reading->value)));
    }
    pthread_mutex_unlock(&lock);
}

static void make_anonymous(json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    if (text)
        json_object_set_new(object, key, anonymous_text(text));
}

json_t *capture_end(json_t *listing)
{
    size_t i;
    json_t *item;
    json_object_del(listing, "host");
    json_object_del(listing, "sysfs_root");
    make_anonymous(listing, "remarks");
    json_array_foreach (json_object_get(listing, "sensors"), i, item)
        make_anonymous(item, "note");
    json_array_foreach (json_object_get(listing, "missing"), i, item)
        make_anonymous(item, "reason");
    pthread_mutex_lock(&lock);
    json_object_update_new(listing, json_pack("{sisososo}", "capture_version", CAPTURE_VERSION, "seconds",
                                              time_json(clock_now()), "files", files, "readers", readers));
    files = readers = NULL;
    pthread_mutex_unlock(&lock);
    return listing;
}
