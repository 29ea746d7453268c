/* Stand-in GPUs, shared by the stand-in vendor libraries. $PM_MPI_SYSFS_ROOT/standins/LIBRARY has a line for each
 * device: its nominal watts, then any of the words that has() is asked about. They draw power along the test
 * harness's Wave. While a file standins/hang, fail, crash or chatter exists, every call does that. A device whose last
 * word is dev/NAME is listed only if that file, beside the root, can be opened. The others are then numbered from 0, as
 * the drivers do in a device cgroup. A device with the word recorded:N follows the file standins/recordingN, whose
 * lines are a time, joules and watts, again and again. */
#ifndef STANDINS_GPUS_H
#define STANDINS_GPUS_H

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MAX_DEVICES = 32, SUCCESS = 0 };

static char devices[MAX_DEVICES][128];
static unsigned device_count, slots[MAX_DEVICES]; /* where each listed device is in the node */

static inline const char *standin_path(const char *name)
{
    static _Thread_local char path[4096];
    (void)snprintf(path, sizeof path, "%s/standins/%s", getenv("PM_MPI_SYSFS_ROOT"), name);
    return path;
}

static inline bool is_on(const char *fault)
{
    return access(standin_path(fault), F_OK) == 0;
}

static inline bool has(unsigned device, const char *word)
{
    return strstr(devices[device], word) != NULL;
}

/* The number after a word such as "limit:". */
static inline double setting_of(unsigned device, const char *word, double otherwise)
{
    return has(device, word) ? strtod(strstr(devices[device], word) + strlen(word), NULL) : otherwise;
}

static inline bool can_open(const char *description)
{
    const char *name = strstr(description, "dev/");
    char path[4096];
    if (!name)
        return true;
    (void)snprintf(path, sizeof path, "%s/../%.*s", getenv("PM_MPI_SYSFS_ROOT"), (int)strcspn(name, "\n"), name);
    const int fd = open(path, O_RDWR);
    return fd >= 0 ? close(fd) == 0 : errno != EACCES && errno != EPERM;
}

static inline void misbehave(void)
{
    if (is_on("crash")) {
        (void)signal(SIGSEGV, SIG_DFL);
        *(volatile int *)NULL = 0; // NOLINT(clang-analyzer-core.NullDereference): it is what is being tested
    }
    while (is_on("hang"))
        usleep(10000);
}

/* Returns false, as a library without a driver does, if the node has no devices. */
static inline bool start_devices(const char *library)
{
    (void)fprintf(stderr, "vendor chatter at start-up\n");
    printf("vendor chatter at start-up\n");
    FILE *log = fopen("vendor-starts", "a"), *list = fopen(standin_path(library), "r");
    if (log) {
        (void)fprintf(log, "%s\n", library);
        (void)fclose(log);
    }
    misbehave();
    device_count = 0;
    for (unsigned slot = 0; list && slot < MAX_DEVICES && fgets(devices[device_count], sizeof *devices, list); slot++)
        if (can_open(devices[device_count]))
            slots[device_count++] = slot;
    return list && fclose(list) == 0;
}

/* Comes first in every reading. False if it is to fail. */
static inline bool answers(unsigned device, const char *unsupported)
{
    if (is_on("chatter"))
        (void)fprintf(stderr, "vendor chatter in a call\n");
    if (has(device, "slow"))
        usleep(10000);
    misbehave();
    return !is_on("fail") && !has(device, unsupported) && !has(device, "unsupported");
}

static inline double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#define DEPTH (has(device, "steady") ? 0 : 0.3)
#define TURN (2 * M_PI / 1.3)

struct recorded_value {
    double time, joules, watts;
};

/* Power is interpolated as energy is. A value that was held until the next would lag behind the counter. */
static inline struct recorded_value recorded_at(unsigned device, double time)
{
    enum { MOST_VALUES = 4096 };
    static struct recorded_value all[MAX_DEVICES][MOST_VALUES];
    static size_t counts[MAX_DEVICES];
    struct recorded_value *values = all[device];
    char line[128], *rest;
    (void)snprintf(line, sizeof line, "recording%.0f", setting_of(device, "recorded:", 0));
    FILE *file = counts[device] ? NULL : fopen(standin_path(line), "r");
    for (; file && counts[device] < MOST_VALUES && fgets(line, sizeof line, file); counts[device]++) {
        values[counts[device]].time = strtod(line, &rest);
        values[counts[device]].joules = strtod(rest, &rest);
        values[counts[device]].watts = strtod(rest, &rest);
    }
    if ((file && fclose(file) != 0) || counts[device] < 2)
        abort();
    const struct recorded_value *last = &values[counts[device] - 1], *before = values;
    const double turns = floor(time / last->time), at = time - turns * last->time;
    while (before + 1 < last && before[1].time <= at)
        before++;
    const double share = (at - before->time) / (before[1].time - before->time);
    return (struct recorded_value){.joules = before->joules + share * (before[1].joules - before->joules) +
                                             turns * (last->joules - values->joules),
                                   .watts = before->watts + share * (before[1].watts - before->watts)};
}

static inline double watts_of(unsigned device)
{
    if (has(device, "recorded:"))
        return recorded_at(device, now_s()).watts;
    return strtod(devices[device], NULL) * (1 + DEPTH * sin(TURN * now_s()));
}

static inline double true_joules_at(unsigned device, double time)
{
    return strtod(devices[device], NULL) * (time + DEPTH / TURN * (1 - cos(TURN * time)));
}

/* What the counter shows. "counts:0.57" makes it show that share of the truth. */
static inline double joules_at(unsigned device, double time)
{
    if (has(device, "recorded:"))
        return recorded_at(device, time).joules;
    return true_joules_at(device, has(device, "frozen") ? 1000 : time) *
           setting_of(device, "counts:", has(device, "gh200") ? 1.87 : 1);
}

static inline unsigned amd_energy_count(unsigned device, uint64_t *count, float *resolution, uint64_t *stamp)
{
    if (!answers(device, "no-energy"))
        return 2;
    double now = now_s();
    *resolution = 15.3F;
    *count = has(device, "all-ones") ? UINT64_MAX : (uint64_t)(joules_at(device, now) * 1e6 / (double)*resolution);
    *stamp = (uint64_t)((has(device, "frozen") ? 1000 : now + 777) * 1e9);
    return SUCCESS;
}

/* A device marked "partition" belongs to the card before it. */
static inline uint64_t amd_pci_address(unsigned device)
{
    uint64_t card = device;
    while (has((unsigned)card, "partition"))
        card--;
    return (uint64_t)(slots[card] + 1) << 8 | (device - card) << (has(device, "function") ? 0 : 28);
}

static inline uint16_t amd_product(unsigned device)
{
    if (has(device, "ryzen"))
        return 0x15bf;
    return has(device, "apu") ? 0x74a0 : 0x7408;
}

#endif
