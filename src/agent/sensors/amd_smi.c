/* AMD's GPUs through AMD SMI, the successor of ROCm SMI. */
#include "agent/sensors/amd_gpu.h"
#include "common/base/loader.h"

#define SYMBOL(function, required) LOADER_SYMBOL(struct amd_smi_api, function, required)

enum { INIT_GPUS = 2, NO_DRIVER = 34, NO_VALUE = 0xFFFF };

/* Places in the result of amdsmi_get_power_cap_info. */
enum { PRESENT_CAP = 0, HIGHEST_CAP = 4 };

/* Room for any of the library's structs. They grow from release to release, and only their first words are used. */
union roomy {
    uint32_t words[256];
    uint64_t wide[128];
};

/* Each returns 0 on success. */
static struct amd_smi_api {
    unsigned (*amdsmi_init)(uint64_t flags);
    unsigned (*amdsmi_get_lib_version)(union roomy *version);
    unsigned (*amdsmi_get_socket_handles)(uint32_t *count, void **sockets);
    unsigned (*amdsmi_get_processor_handles)(void *socket, uint32_t *count, void **processors);
    unsigned (*amdsmi_get_gpu_id)(void *processor, uint16_t *product);
    unsigned (*amdsmi_get_gpu_bdf_id)(void *processor, uint64_t *address);
    unsigned (*amdsmi_get_energy_count)(void *processor, uint64_t *count, float *resolution, uint64_t *stamp);
    unsigned (*amdsmi_get_power_info)(void *processor, union roomy *power);
    unsigned (*amdsmi_get_power_cap_info)(void *processor, uint32_t sensor, union roomy *microwatts);
    unsigned (*amdsmi_get_gpu_activity)(void *processor, union roomy *percents);
} api;

static const struct loader_symbol symbols[] = {
    SYMBOL(amdsmi_init, true),
    SYMBOL(amdsmi_get_socket_handles, true),
    SYMBOL(amdsmi_get_processor_handles, true),
    SYMBOL(amdsmi_get_energy_count, true),
    SYMBOL(amdsmi_get_lib_version, false),
    SYMBOL(amdsmi_get_gpu_id, false),
    SYMBOL(amdsmi_get_gpu_bdf_id, false),
    SYMBOL(amdsmi_get_power_info, false),
    SYMBOL(amdsmi_get_power_cap_info, false),
    SYMBOL(amdsmi_get_gpu_activity, false),
};

/* The layout of amdsmi_get_power_info's result is known for ROCm 6.0 to 6.2 (library 23.4 to 24) and for 7 (26). */
static bool knows_power_call(void)
{
    union roomy version = {0};
    if (!api.amdsmi_get_lib_version || api.amdsmi_get_lib_version(&version) != 0)
        return false;
    return (version.words[0] == 23 && version.words[1] >= 4) || version.words[0] == 24 || version.words[0] == 26;
}

static size_t list_processors(void *socket, struct amd_device *devices, size_t room)
{
    void *processors[MAX_AMD_DEVICES];
    uint32_t count = MAX_AMD_DEVICES;
    if (api.amdsmi_get_processor_handles(socket, &count, processors) != 0)
        return 0;
    for (size_t i = 0; i < min_size(count, room); i++) {
        devices[i].device.handle = processors[i];
        devices[i].has_pci_address =
            api.amdsmi_get_gpu_bdf_id && api.amdsmi_get_gpu_bdf_id(processors[i], &devices[i].pci_address) == 0;
        if (api.amdsmi_get_gpu_id)
            api.amdsmi_get_gpu_id(processors[i], &devices[i].product);
    }
    return min_size(count, room);
}

static struct amd_start start(void *library, struct sensor_set *set, struct amd_device *devices)
{
    const char *missing = loader_bind(library, symbols, COUNT_OF(symbols), &api);
    if (missing) {
        sensor_set_absent(set, "this AMD SMI lacks %s", missing);
        return (struct amd_start){.has_failed = true};
    }
    void *sockets[MAX_AMD_DEVICES];
    uint32_t socket_count = MAX_AMD_DEVICES;
    unsigned status = api.amdsmi_init(INIT_GPUS);
    if (status != 0 || (status = api.amdsmi_get_socket_handles(&socket_count, sockets)) != 0) {
        sensor_set_absent(set, "AMD SMI did not start (status %u)", status);
        return (struct amd_start){.has_failed = true, .may_lack_driver = status == NO_DRIVER};
    }
    if (!knows_power_call())
        api.amdsmi_get_power_info = NULL;
    size_t count = 0;
    for (size_t i = 0; i < min_size(socket_count, MAX_AMD_DEVICES); i++)
        count += list_processors(sockets[i], devices + count, MAX_AMD_DEVICES - count);
    return (struct amd_start){.device_count = count};
}

static bool read_energy(const struct sensor *card, struct gpu_energy *energy)
{
    uint64_t count = 0, stamp = 0;
    float resolution = 0;
    return api.amdsmi_get_energy_count(card->device.handle, &count, &resolution, &stamp) == 0 &&
           amd_energy(count, resolution, stamp, energy);
}

/* ROCm 6 has the current and then the average power, of which a chip gives one. ROCm 7 starts with a 64-bit value. */
static double read_watts(const struct sensor *card)
{
    union roomy power = {0};
    if (!api.amdsmi_get_power_info || api.amdsmi_get_power_info(card->device.handle, &power) != 0)
        return NAN;
    if (power.words[0] < NO_VALUE)
        return power.words[0];
    return power.words[1] > 0 && power.words[1] < NO_VALUE ? (double)power.words[1] : NAN;
}

static double read_busy(const struct sensor *card)
{
    union roomy percents = {0};
    if (api.amdsmi_get_gpu_activity && api.amdsmi_get_gpu_activity(card->device.handle, &percents) == 0 &&
        percents.words[0] <= 100)
        return percents.words[0];
    return NAN;
}

/* Some releases give watts, where the header says microwatts. */
static double read_cap_at(const struct sensor *card, size_t place)
{
    union roomy caps = {0};
    if (!api.amdsmi_get_power_cap_info || api.amdsmi_get_power_cap_info(card->device.handle, 0, &caps) != 0)
        return NAN;
    return (double)caps.wide[place] * (caps.wide[place] < NO_VALUE ? 1 : 1e-6);
}

static double read_cap(const struct sensor *card)
{
    return read_cap_at(card, PRESENT_CAP);
}

static double read_highest_cap(const struct sensor *card)
{
    return read_cap_at(card, HIGHEST_CAP);
}

const struct amd_library amd_smi_library = {
    .name = "AMD SMI",
    .files = (const char *const[]){"libamd_smi.so", "libamd_smi.so.27", "libamd_smi.so.26", "libamd_smi.so.25",
                                   "libamd_smi.so.24", "libamd_smi.so.23", NULL},
    .start = start,
    .calls = {.energy = read_energy,
              .watts = read_watts,
              .busy_percent = read_busy,
              .cap_watts = read_cap,
              .highest_cap_watts = read_highest_cap},
};
