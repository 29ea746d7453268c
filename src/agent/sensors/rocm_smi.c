/* AMD's GPUs through ROCm SMI. */
#include "agent/sensors/amd_gpu.h"
#include "agent/sensors/rocm_smi_api.h"
#include "common/base/loader.h"

#define SYMBOL(function, required) LOADER_SYMBOL(struct rocm_smi_api, function, required)

enum { INIT_ERROR = 8 }; /* also the status on a node with no AMD GPU */

static const struct loader_symbol symbols[] = {
    SYMBOL(rsmi_init, true),
    SYMBOL(rsmi_num_monitor_devices, true),
    SYMBOL(rsmi_dev_id_get, false),
    SYMBOL(rsmi_dev_pci_id_get, false),
    SYMBOL(rsmi_dev_energy_count_get, false),
    SYMBOL(rsmi_dev_power_ave_get, false),
    SYMBOL(rsmi_dev_current_socket_power_get, false),
    SYMBOL(rsmi_dev_power_cap_get, false),
    SYMBOL(rsmi_dev_power_cap_range_get, false),
    SYMBOL(rsmi_dev_busy_percent_get, false),
};

static struct rocm_smi_api api;

static struct amd_start start(void *library, struct sensor_set *set, struct amd_device *devices)
{
    const char *missing = loader_bind(library, symbols, COUNT_OF(symbols), &api);
    if (missing) {
        sensor_set_absent(set, "this ROCm SMI lacks %s", missing);
        return (struct amd_start){.has_failed = true};
    }
    uint32_t count = 0;
    unsigned status = api.rsmi_init(0);
    if (status != 0 || (status = api.rsmi_num_monitor_devices(&count)) != 0) {
        sensor_set_absent(set, "ROCm SMI did not start (status %u)", status);
        return (struct amd_start){.has_failed = true, .may_lack_driver = status == INIT_ERROR};
    }
    count = (uint32_t)min_size(count, MAX_AMD_DEVICES);
    for (uint32_t i = 0; i < count; i++) {
        devices[i].device.number = i;
        devices[i].has_pci_address =
            api.rsmi_dev_pci_id_get && api.rsmi_dev_pci_id_get(i, &devices[i].pci_address) == 0;
        if (api.rsmi_dev_id_get)
            api.rsmi_dev_id_get(i, &devices[i].product);
    }
    return (struct amd_start){.device_count = count};
}

static bool read_energy(const struct sensor *card, struct gpu_energy *energy)
{
    uint64_t count = 0, stamp = 0;
    float resolution = 0;
    return api.rsmi_dev_energy_count_get &&
           api.rsmi_dev_energy_count_get(card->device.number, &count, &resolution, &stamp) == 0 &&
           amd_energy(count, resolution, stamp, energy);
}

/* MI200 has only the average, MI300 only the current value. */
static double read_watts(const struct sensor *card)
{
    uint64_t microwatts = 0;
    uint32_t device = card->device.number;
    if ((api.rsmi_dev_power_ave_get && api.rsmi_dev_power_ave_get(device, 0, &microwatts) == 0) ||
        (api.rsmi_dev_current_socket_power_get && api.rsmi_dev_current_socket_power_get(device, &microwatts) == 0))
        return (double)microwatts * 1e-6;
    return NAN;
}

static double read_busy(const struct sensor *card)
{
    uint32_t percent = 0;
    if (api.rsmi_dev_busy_percent_get && api.rsmi_dev_busy_percent_get(card->device.number, &percent) == 0)
        return percent;
    return NAN;
}

static double read_cap(const struct sensor *card)
{
    uint64_t microwatts = 0;
    if (api.rsmi_dev_power_cap_get && api.rsmi_dev_power_cap_get(card->device.number, 0, &microwatts) == 0)
        return (double)microwatts * 1e-6;
    return NAN;
}

static double read_highest_cap(const struct sensor *card)
{
    uint64_t most = 0, least = 0;
    if (api.rsmi_dev_power_cap_range_get &&
        api.rsmi_dev_power_cap_range_get(card->device.number, 0, &most, &least) == 0)
        return (double)most * 1e-6;
    return NAN;
}

const struct amd_library rocm_smi_library = {
    .name = "ROCm SMI",
    .files = (const char *const[]){"librocm_smi64.so", "librocm_smi64.so.1", "librocm_smi64.so.7", "librocm_smi64.so.6",
                                   "librocm_smi64.so.5", "librocm_smi64.so.2", NULL},
    .start = start,
    .calls = {.energy = read_energy,
              .watts = read_watts,
              .busy_percent = read_busy,
              .cap_watts = read_cap,
              .highest_cap_watts = read_highest_cap},
};
