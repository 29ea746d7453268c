#include "agent/share/own_gpus.h"

#include "agent/share/visible_devices.h"
#include "common/base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum variable { CUDA_VISIBLE, ROCR_VISIBLE, HIP_VISIBLE, VARIABLE_COUNT };

/* Fills in the values with which a process started, or NULL. The caller frees them. */
static void read_variables(pid_t pid, char *values[static VARIABLE_COUNT])
{
    static const char *const starts[] = {[CUDA_VISIBLE] = "CUDA_VISIBLE_DEVICES=",
                                         [ROCR_VISIBLE] = "ROCR_VISIBLE_DEVICES=",
                                         [HIP_VISIBLE] = "HIP_VISIBLE_DEVICES="};
    char path[32], *entry = NULL;
    text_format(path, sizeof path, "/proc/%d/environ", pid);
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    for (size_t size = 0; getdelim(&entry, &size, '\0', file) > 0;)
        for (enum variable i = 0; i < VARIABLE_COUNT; i++)
            if (!values[i] && strncmp(entry, starts[i], strlen(starts[i])) == 0)
                values[i] = strdup(entry + strlen(starts[i]));
    free(entry);
    (void)fclose(file);
}

/* Lists the cards of a source as a program numbers them. Returns false if they come from several readers. The ranks are
 * then confined to different cards, each with its own numbers, and all those cards are the job's. */
static bool list_devices(const struct node_meters *meters, enum source_id id, struct visible_devices *devices)
{
    const struct source *reader = NULL;
    devices->count = 0;
    for (size_t i = 0; i < node_meters_sensor_count(meters); i++) {
        const struct sensor *sensor = node_meters_entry(meters, i)->sensor;
        const struct source *source = node_meters_source(meters, i);
        if (source->id != id || sensor->quantity != QUANTITY_ENERGY || sensor->domain == DOMAIN_DETAIL)
            continue;
        if (reader && source != reader)
            return false;
        reader = source;
        /* AMD numbers each die or partition, and the first of them has the card's sensor. */
        const size_t number = id == SOURCE_ROCM ? (size_t)sensor->index : devices->count;
        const size_t end = id == SOURCE_ROCM ? MAX_VISIBLE_DEVICES : min_size(number + 1, MAX_VISIBLE_DEVICES);
        for (size_t at = devices->count ? number : 0; at < end; at++)
            devices->list[at] = (struct visible_device){.sensor = i, .uuid = id == SOURCE_NVML ? sensor->identity : ""};
        devices->count = end;
    }
    return true;
}

static void add_devices_of_process(enum source_id id, struct visible_devices devices, pid_t pid, bool *is_own)
{
    char *values[VARIABLE_COUNT] = {0};
    read_variables(pid, values);
    if (id == SOURCE_ROCM)
        visible_devices_select(&devices, values[ROCR_VISIBLE]);
    /* Slurm sets several of the variables to the same numbers, which the second would then apply to too few devices. */
    const char *second = id == SOURCE_ROCM && values[HIP_VISIBLE] ? values[HIP_VISIBLE] : values[CUDA_VISIBLE];
    if (id != SOURCE_ROCM || !values[ROCR_VISIBLE] || !second || strcmp(second, values[ROCR_VISIBLE]) != 0)
        visible_devices_select(&devices, second);
    for (size_t i = 0; i < devices.count; i++)
        is_own[devices.list[i].sensor] = true;
    for (enum variable i = 0; i < VARIABLE_COUNT; i++)
        free(values[i]);
}

void own_gpus_find(const struct node_meters *meters, const struct job_processes *processes, uint64_t gpu_devices,
                   bool *is_own)
{
    static const enum source_id libraries[] = {SOURCE_NVML, SOURCE_ROCM};
    bool goes_by_variables[SOURCE_COUNT] = {false};
    for (size_t i = 0; i < COUNT_OF(libraries); i++) {
        struct visible_devices devices;
        const enum source_id id = libraries[i];
        goes_by_variables[id] = list_devices(meters, id, &devices) && !processes->lacks_some && processes->count > 0;
        for (size_t j = 0; goes_by_variables[id] && devices.count > 0 && j < processes->count; j++)
            add_devices_of_process(id, devices, processes->list[j].pid, is_own);
    }
    for (size_t i = 0; i < node_meters_sensor_count(meters); i++) {
        const struct sensor *sensor = node_meters_entry(meters, i)->sensor;
        if (!goes_by_variables[node_meters_source(meters, i)->id])
            is_own[i] = sensor->device_file == 0 || sensor->device_file & gpu_devices;
        is_own[i] &= is_drivers_card(sensor);
    }
}
