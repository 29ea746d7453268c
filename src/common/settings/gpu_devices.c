#include "common/settings/gpu_devices.h"

#include "common/base/sysfs.h"
#include "common/base/text.h"
#include "common/settings/settings.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* NVIDIA's devices have the first bits, and render devices the rest. The first render device is renderD128. */
enum { NVIDIA_BITS = 16, RENDER_BITS = 48, FIRST_RENDER_NUMBER = 128 };

uint64_t gpu_device_bit(const char *path)
{
    const char *name = path_last_name(path);
    const unsigned long number = strtoul(name + strcspn(name, "0123456789"), NULL, 10);
    return UINT64_C(1) << (text_after(name, "nvidia") ? number % NVIDIA_BITS
                                                      : NVIDIA_BITS + (number - FIRST_RENDER_NUMBER) % RENDER_BITS);
}

struct gpu_view gpu_view_of_process(void)
{
    static const char *const variables[] = {"CUDA_VISIBLE_DEVICES", "NVIDIA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES",
                                            "HIP_VISIBLE_DEVICES"};
    struct gpu_view view = {0};
    uint64_t key = 1;
    glob_t files;
    /* /dev is beside /sys, and so beside a folder that stands for /sys. */
    sysfs_find(&files, settings_sysfs_root(), "../dev/{nvidia[0-9]*,dri/renderD*}");
    for (size_t i = 0; i < files.gl_pathc; i++) {
        struct stat status;
        /* access() applies a device cgroup's rules. */
        if (access(files.gl_pathv[i], R_OK | W_OK) != 0 || stat(files.gl_pathv[i], &status) != 0)
            continue;
        key = text_hash(key + status.st_rdev, path_last_name(files.gl_pathv[i]));
        view.devices |= gpu_device_bit(files.gl_pathv[i]);
    }
    /* The vendors' management libraries ignore these variables, so they matter only where there are no device files. */
    for (size_t i = 0; files.gl_pathc == 0 && i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        key = text_hash(key, value ? value : "");
    }
    globfree(&files);
    view.key = (int)(key >> 33);
    return view;
}
