#include "agent/hardware.h"

#include "common/base/clock.h"
#include "common/base/sysfs.h"
#include "common/base/text.h"
#include "common/base/thread.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

/* The time between looks is an eighth of the run's age, within these limits. */
#define SHORTEST_PERIOD (200 * MILLISECOND)
#define LONGEST_PERIOD (30 * SECOND)

#define CPUFREQ "%s/devices/system/cpu/cpu%d/cpufreq/"

enum { AGE_PER_PERIOD = 8, PROCESSES_PER_LOOK = 4 };
enum figure { CPU_CLOCK, CPU_CLOCK_LIMIT, CPU_POWER_CAP, GPU_CLOCK, FIGURES };

struct weighted_mean {
    double sum, weight;
};

static const char *root;
static const struct job_processes *job;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct hardware_row names;
static struct weighted_mean means[FIGURES];

static void add(struct weighted_mean *mean, double value, double weight)
{
    if (value > 0) {
        mean->sum += value * weight;
        mean->weight += weight;
    }
}

static double value_of(struct weighted_mean mean)
{
    return mean.weight > 0 ? mean.sum / mean.weight : NAN;
}

/* Looks beside the sysfs root first, so that a copy of a machine's files can include this file. */
static void read_cpu_model(char *model, size_t size)
{
    char path[PATH_MAX], line[256];
    text_format(path, sizeof path, "%s/../proc/cpuinfo", root);
    FILE *file = fopen(path, "re");
    if (!file && !(file = fopen("/proc/cpuinfo", "re")))
        return;
    while (!model[0] && fgets(line, sizeof line, file) && line[0] != '\n')
        if ((text_after(line, "model name") || text_after(line, "cpu\t")) && strchr(line, ':'))
            text_copy(model, size, text_trim(strchr(line, ':') + 1));
    (void)fclose(file);
}

/* The CPU on which a process last ran, or -1. That is field 39 of its stat, and the name in field 2 may have spaces. */
static int cpu_of(pid_t process)
{
    char text[1024];
    sysfs_text(text, sizeof text, "/proc/%d/stat", process);
    const char *field = strrchr(text, ')');
    for (int number = 2; field && number < 39; number++)
        field = strchr(field + 1, ' ');
    return field ? (int)text_to_double(field, NULL) : -1;
}

static void look_at_cpu(int cpu, struct weighted_mean *figures, struct hardware_row *row)
{
    sysfs_text(row->governor, sizeof row->governor, CPUFREQ "scaling_governor", root, cpu);
    /* Slurm's --cpu-freq chooses this governor, under which the clock is set rather than limited. */
    const char *limit = strcmp(row->governor, "userspace") == 0 ? "scaling_setspeed" : "scaling_max_freq";
    add(&figures[CPU_CLOCK], 1e3 * (double)sysfs_number(0, CPUFREQ "scaling_cur_freq", root, cpu), 1);
    add(&figures[CPU_CLOCK_LIMIT], 1e3 * (double)sysfs_number(0, CPUFREQ "%s", root, cpu, limit), 1);
}

/* Adds a file of each folder whose `name` file starts with `kind`. */
static void look_at_devices(const char *folders, const char *kind, const char *file, double unit,
                            struct weighted_mean *figure)
{
    glob_t found;
    sysfs_find(&found, root, folders);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char name[32];
        sysfs_text(name, sizeof name, "%s/name", found.gl_pathv[i]);
        if (text_after(name, kind))
            add(figure, unit * (double)sysfs_number(0, "%s/%s", found.gl_pathv[i], file), 1);
    }
    globfree(&found);
}

/* `number` counts the looks, so that a node's many processes take turns. */
static void look(size_t number, double weight, struct hardware_row *row)
{
    struct weighted_mean figures[FIGURES] = {0};
    const size_t count = job->count, taken = min_size(count, PROCESSES_PER_LOOK);
    for (size_t i = 0; i < taken; i++) {
        const int cpu = cpu_of(job->list[(number + i * count / taken) % count].pid);
        if (cpu >= 0)
            look_at_cpu(cpu, figures, row);
    }
    look_at_devices("class/powercap/intel-rapl:*", "package-", "constraint_0_power_limit_uw", 1e-6,
                    &figures[CPU_POWER_CAP]);
    look_at_devices("class/hwmon/hwmon*", "amdgpu", "freq1_input", 1, &figures[GPU_CLOCK]);
    pthread_mutex_lock(&lock);
    names = *row;
    for (int figure = 0; figure < FIGURES; figure++)
        add(&means[figure], value_of(figures[figure]), weight);
    pthread_mutex_unlock(&lock);
}

static void *keep_looking(void *unused)
{
    struct hardware_row row = {0};
    const int64_t begin = clock_now();
    read_cpu_model(row.cpu_model, sizeof row.cpu_model);
    /* The first look serves a very short run. It counts for little, since the program has barely begun. */
    for (int64_t number = 0, period = MILLISECOND;; number++) {
        look((size_t)number, to_seconds(period), &row);
        period = clamp_i64((clock_now() - begin) / AGE_PER_PERIOD, SHORTEST_PERIOD, LONGEST_PERIOD);
        clock_nap(period);
    }
    return unused;
}

void hardware_follow(const char *sysfs_root, const struct job_processes *processes)
{
    pthread_t thread;
    root = sysfs_root;
    job = processes;
    if (thread_start(&thread, "hardware", keep_looking, NULL))
        pthread_detach(thread);
}

struct hardware_row hardware_describe(int32_t node, const struct sensor_row *sensors, size_t count)
{
    struct weighted_mean gauges = {0};
    for (const struct sensor_row *sensor = sensors; sensor < sensors + count; sensor++)
        if (strcmp(sensor->method, gauge_name(QUANTITY_CLOCK)) == 0)
            add(&gauges, 1e6 * sensor->mean_reported, 1);
    pthread_mutex_lock(&lock);
    struct hardware_row row = names;
    row.node = node;
    row.cpu_clock_hz = value_of(means[CPU_CLOCK]);
    row.cpu_clock_limit_hz = value_of(means[CPU_CLOCK_LIMIT]);
    row.cpu_power_cap_w = value_of(means[CPU_POWER_CAP]);
    row.gpu_clock_hz = value_of(gauges.weight > 0 ? gauges : means[GPU_CLOCK]);
    pthread_mutex_unlock(&lock);
    return row;
}
