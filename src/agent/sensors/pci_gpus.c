#include "agent/sensors/pci_gpus.h"

#include "common/base/sysfs.h"
#include "common/base/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CLASS_DISPLAY = 0x03, CLASS_ACCELERATOR = 0x12, PRODUCT_MI250X = 0x7408, PRODUCT_MI250 = 0x740c };

#define INTEL_BUILT_IN_ADDRESS "0000:00:02.0"

static unsigned read_hex(const char *folder, const char *file)
{
    char text[32];
    sysfs_text(text, sizeof text, "%s/%s", folder, file);
    return (unsigned)strtoul(text, NULL, 16);
}

bool pci_device_is_gpu(const char *folder)
{
    const unsigned class = read_hex(folder, "class") >> 16;
    return class == CLASS_DISPLAY || (class == CLASS_ACCELERATOR && read_hex(folder, "vendor") == 0x1002);
}

/* How many half cards a device is: an MI250 shows each of its two dies as a device. */
static int halves_of(const char *folder, enum gpu_vendor vendor)
{
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/physfn", folder);
    if (access(path, F_OK) == 0)
        return 0; /* a virtual function of another device */
    if (vendor == VENDOR_INTEL && realpath(folder, path) && strcmp(path_last_name(path), INTEL_BUILT_IN_ADDRESS) == 0)
        return 0;
    const unsigned product = vendor == VENDOR_AMD ? read_hex(folder, "device") : 0;
    if (amd_product_is_in_processor(product))
        return 0;
    return product == PRODUCT_MI250X || product == PRODUCT_MI250 ? 1 : 2;
}

struct pci_gpus pci_gpus_count(const char *sysfs_root)
{
    static const unsigned vendor_ids[] = {[VENDOR_NVIDIA] = 0x10de, [VENDOR_AMD] = 0x1002, [VENDOR_INTEL] = 0x8086};
    int halves[VENDOR_COUNT] = {0};
    glob_t devices;
    sysfs_find(&devices, sysfs_root, "bus/pci/devices/*");
    /* A container may show the graphics devices, and not the bus. */
    const bool has_bus = devices.gl_pathc > 0;
    if (!has_bus) {
        globfree(&devices);
        sysfs_find(&devices, sysfs_root, "class/drm/card{[0-9],[0-9][0-9]}/device");
    }
    for (size_t i = 0; i < devices.gl_pathc; i++) {
        const char *folder = devices.gl_pathv[i];
        const unsigned id = !has_bus || pci_device_is_gpu(folder) ? read_hex(folder, "vendor") : 0;
        for (enum gpu_vendor vendor = 0; vendor < VENDOR_COUNT; vendor++)
            halves[vendor] += id == vendor_ids[vendor] ? halves_of(folder, vendor) : 0;
    }
    globfree(&devices);
    struct pci_gpus gpus;
    for (enum gpu_vendor vendor = 0; vendor < VENDOR_COUNT; vendor++)
        gpus.of_vendor[vendor] = (halves[vendor] + 1) / 2;
    return gpus;
}
