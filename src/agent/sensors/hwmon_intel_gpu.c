/* Intel's GPUs, through the i915 and xe drivers. They have an energy counter and no power reading. */
#include "agent/sensors/hwmon.h"

#include "common/base/text.h"
#include "common/settings/gpu_devices.h"

#include <string.h>

/* The counter's own rate is not documented. Each read wakes the card, so it is treated as slow. */
#define TICK (100 * MILLISECOND)

enum { CARD_CHANNEL = 1, PACKAGE_CHANNEL = 2 };

static struct sensor next_card(const struct sensor_set *set)
{
    struct sensor card = {.domain = DOMAIN_GPU, .route = ROUTE_GPU_DRIVER, .tick = TICK};
    while (hwmon_has_sensor(set, &card))
        card.index++;
    return card;
}

static double limit_watts(const char *folder, int channel)
{
    static const char *const limits[] = {"max", "rated_max", "crit"};
    double watts = 0;
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        watts = fmax(watts, (double)sysfs_number(0, "%s/power%d_%s", folder, channel, limits[i]) * 1e-6);
    return watts;
}

static uint64_t device_file_of(const char *folder)
{
    glob_t files;
    sysfs_find(&files, folder, "device/drm/renderD*");
    const uint64_t bit = files.gl_pathc == 1 ? gpu_device_bit(files.gl_pathv[0]) : 0;
    globfree(&files);
    return bit;
}

/* xe has a channel for the card and one for the package inside it. Some cards have only the second. */
void hwmon_add_intel_gpu(struct sensor_set *set, const char *folder)
{
    struct sensor card = next_card(set), package = card, cap = card;
    const bool has_card = hwmon_open_energy(&card, folder, CARD_CHANNEL),
               has_package = hwmon_open_energy(&package, folder, PACKAGE_CHANNEL);
    if (!has_card && !has_package)
        return;
    const int channel = has_card ? CARD_CHANNEL : PACKAGE_CHANNEL;
    struct sensor *counted = has_card ? &card : &package;
    counted->limit_w = limit_watts(folder, channel);
    counted->device_file = device_file_of(folder);
    if (!counted->unreadable)
        text_copy(counted->note, sizeof counted->note,
                  has_card ? "Intel GPU" : "Intel GPU, without the rest of its card");
    sensor_add(set, *counted, "gpu%d", card.index);
    if (has_card && has_package) {
        hwmon_demote(&package, "part of the card");
        sensor_add(set, package, "gpu%d_package", card.index);
    }
    cap.quantity = QUANTITY_POWER_CAP;
    if (hwmon_open_power(&cap, folder, has_card ? "power1_max" : "power2_max"))
        sensor_add(set, cap, "gpu%d_power_cap", card.index);
}

/* i915 registers a card's tiles straight after the card. */
void hwmon_add_intel_tile(struct sensor_set *set, const char *folder)
{
    char name[HWMON_LABEL_SIZE];
    struct sensor tile = next_card(set);
    tile.index -= tile.index > 0;
    hwmon_knows_device(folder, name);
    if (!hwmon_open_energy(&tile, folder, CARD_CHANNEL))
        return;
    hwmon_demote(&tile, "a tile, which is part of its card");
    sensor_add(set, tile, "gpu%d%s", tile.index, name + strlen("i915"));
}
