#include "agent/sensors/survey.h"

#include "agent/sensors/hwmon.h"
#include "common/base/text.h"
#include "common/base/thread.h"

#include <fnmatch.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_FILES_NAMED = 3 };

struct survey_task {
    char root[PATH_MAX];
    struct survey result;
    int file_count;
    pthread_t thread;
    atomic_bool is_done;
};

/* `driver` may be empty. */
static void note_unread(struct survey_task *task, const char *path, const char *driver)
{
    if (task->file_count++ < MOST_FILES_NAMED)
        text_join(task->result.unread_files, NOTE_SIZE, ", ", driver[0] ? "%s (%s)" : "%s",
                  path + strlen(task->root) + 1, driver);
}

/* The rocm source reads AMD's GPUs, whose driver also has hwmon files. */
static void survey_hwmon(struct survey_task *task)
{
    glob_t devices, files;
    sysfs_find(&devices, task->root, "class/hwmon/hwmon*");
    for (size_t i = 0; i < devices.gl_pathc; i++) {
        char driver[HWMON_LABEL_SIZE];
        if (hwmon_knows_device(devices.gl_pathv[i], driver) || strcmp(driver, "amdgpu") == 0)
            continue;
        sysfs_find(&files, devices.gl_pathv[i], "{,device/}energy*_input");
        for (size_t j = 0; j < files.gl_pathc; j++)
            note_unread(task, files.gl_pathv[j], driver);
        globfree(&files);
    }
    globfree(&devices);
}

static void survey_files(struct survey_task *task, const char *pattern, const char *known_pattern)
{
    glob_t files;
    sysfs_find(&files, task->root, pattern);
    for (size_t i = 0; i < files.gl_pathc; i++)
        if (fnmatch(known_pattern, files.gl_pathv[i] + strlen(task->root), FNM_EXTMATCH) != 0)
            note_unread(task, files.gl_pathv[i], "");
    globfree(&files);
}

static void *run_survey(void *argument)
{
    struct survey_task *task = argument;
    task->result.gpus = pci_gpus_count(task->root);
    survey_hwmon(task);
    survey_files(task, "class/powercap/*/energy_uj", "*/intel-rapl*:*");
    survey_files(task, "cray/pm_counters/*_energy", "*/@(cpu*([0-9])|memory|accel*([0-9])|capped|overshoot)_energy");
    if (task->file_count > MOST_FILES_NAMED)
        text_join(task->result.unread_files, NOTE_SIZE, " ", "and %d more", task->file_count - MOST_FILES_NAMED);
    task->is_done = true;
    return NULL;
}

struct survey_task *survey_start(const char *sysfs_root)
{
    struct survey_task *task = calloc(1, sizeof *task);
    if (!task)
        return NULL;
    text_copy(task->root, sizeof task->root, sysfs_root);
    if (thread_start(&task->thread, "survey", run_survey, task))
        return task;
    free(task);
    return NULL;
}

struct survey survey_finish(struct survey_task *task, int64_t deadline)
{
    struct survey result = {0};
    while (task && !task->is_done && clock_now() < deadline)
        clock_nap(100 * MICROSECOND);
    if (task && task->is_done) {
        thread_join(task->thread);
        result = task->result;
        free(task);
    } else if (task) {
        /* The task's memory is left to the thread, which may yet wake. */
        pthread_detach(task->thread);
    }
    return result;
}
