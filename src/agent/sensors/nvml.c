/* NVIDIA's GPUs through NVML. Only whole cards are asked: a MIG instance has no power of its own. */
#include "agent/sensors/gpu.h"
#include "agent/sensors/nvml_api.h"

#include "common/base/loader.h"
#include "common/base/text.h"

#include <string.h>

#define SYMBOL(function, required) LOADER_SYMBOL(struct nvml_api, function, required)

enum { TEXT_SIZE = 96, DRIVER_NOT_LOADED = 9 };

static const struct loader_symbol symbols[] = {
    SYMBOL(nvmlInit_v2, true),
    SYMBOL(nvmlDeviceGetCount_v2, true),
    SYMBOL(nvmlDeviceGetHandleByIndex_v2, true),
    SYMBOL(nvmlDeviceGetName, false),
    SYMBOL(nvmlDeviceGetUUID, false),
    SYMBOL(nvmlDeviceGetTotalEnergyConsumption, false),
    SYMBOL(nvmlDeviceGetPowerUsage, false),
    SYMBOL(nvmlDeviceGetEnforcedPowerLimit, false),
    SYMBOL(nvmlDeviceGetPowerManagementLimitConstraints, false),
    SYMBOL(nvmlDeviceGetFieldValues, false),
    SYMBOL(nvmlDeviceGetUtilizationRates, false),
    SYMBOL(nvmlDeviceGetClockInfo, false),
};

static struct nvml_api api;

static bool read_energy(const struct sensor *card, struct gpu_energy *energy)
{
    unsigned long long millijoules = 0;
    if (!api.nvmlDeviceGetTotalEnergyConsumption ||
        api.nvmlDeviceGetTotalEnergyConsumption(card->device.handle, &millijoules) != 0)
        return false;
    *energy = (struct gpu_energy){.count = millijoules, .joules_per_count = 1e-3};
    return true;
}

static double read_milliwatts(unsigned (*call)(struct nvmlDevice_st *, unsigned *), const struct sensor *card)
{
    unsigned milliwatts = 0;
    return call && call(card->device.handle, &milliwatts) == 0 ? milliwatts * 1e-3 : NAN;
}

static double read_instant_watts(const struct sensor *card)
{
    struct nvml_field field = {.id = NVML_FIELD_INSTANT_POWER};
    if (!api.nvmlDeviceGetFieldValues || api.nvmlDeviceGetFieldValues(card->device.handle, 1, (void *)&field) != 0 ||
        field.status != 0 || field.type != NVML_TYPE_UNSIGNED)
        return NAN;
    return field.value.narrow * 1e-3;
}

static double read_watts(const struct sensor *card)
{
    return card->instant_power ? read_instant_watts(card) : read_milliwatts(api.nvmlDeviceGetPowerUsage, card);
}

static double read_highest_cap(const struct sensor *card)
{
    unsigned least = 0, most = 0;
    if (api.nvmlDeviceGetPowerManagementLimitConstraints &&
        api.nvmlDeviceGetPowerManagementLimitConstraints(card->device.handle, &least, &most) == 0)
        return most * 1e-3;
    return NAN;
}

static double read_cap(const struct sensor *card)
{
    return read_milliwatts(api.nvmlDeviceGetEnforcedPowerLimit, card);
}

static double read_busy(const struct sensor *card)
{
    struct nvml_utilisation percents = {0};
    if (api.nvmlDeviceGetUtilizationRates &&
        api.nvmlDeviceGetUtilizationRates(card->device.handle, (void *)&percents) == 0)
        return percents.gpu;
    return NAN;
}

static double read_clock(const struct sensor *card)
{
    unsigned megahertz = 0;
    if (api.nvmlDeviceGetClockInfo &&
        api.nvmlDeviceGetClockInfo(card->device.handle, NVML_CLOCK_OF_CORES, &megahertz) == 0)
        return megahertz;
    return NAN;
}

static const struct gpu_calls calls = {.energy = read_energy,
                                       .watts = read_watts,
                                       .busy_percent = read_busy,
                                       .cap_watts = read_cap,
                                       .highest_cap_watts = read_highest_cap,
                                       .megahertz = read_clock};

static bool is_in_grace_module(const struct sensor_set *set, const char *model)
{
    char chip[32];
    sysfs_text(chip, sizeof chip, "%s/devices/soc0/soc_id", set->root);
    return strstr(model, "GH200") || strstr(model, "GB200") || strstr(model, "GB300") ||
           !strcmp(chip, "jep106:036b:0241");
}

/* On these cards the usual power call gives the mean of the last second. */
static void use_power_alone(struct sensor *card)
{
    card->joules_per_count = 0;
    card->instant_power = !isnan(read_instant_watts(card));
    if (!card->instant_power)
        card->tick = SECOND;
}

static void add_card(struct sensor_set *set, unsigned index, struct nvmlDevice_st *device)
{
    char model[TEXT_SIZE] = "", uuid[TEXT_SIZE] = "";
    if (api.nvmlDeviceGetName)
        api.nvmlDeviceGetName(device, model, sizeof model - 1);
    if (api.nvmlDeviceGetUUID)
        api.nvmlDeviceGetUUID(device, uuid, sizeof uuid - 1);
    struct sensor card = {.index = (int)index, .device.handle = device, .tick = 100 * MILLISECOND};
    text_format(card.note, sizeof card.note, "%s%s%s", model, uuid[0] ? ", " : "", uuid);
    text_copy(card.identity, sizeof card.identity, uuid);
    gpu_probe(&calls, &card);

    /* In a Grace module the counter has been found to cover the CPU too, while the power reading is the GPU's alone. */
    struct sensor counter = card;
    const bool in_module = is_in_grace_module(set, model), split = in_module && card.joules_per_count > 0;
    if (in_module)
        use_power_alone(&card);
    if (!split || card.gives_power)
        sensor_add(set, card, "gpu%u", index);
    if (split) {
        counter.domain = DOMAIN_DETAIL;
        counter.gives_power = false;
        counter.limit_w = 0;
        text_copy(counter.note, sizeof counter.note, "may cover the whole module");
        sensor_add(set, counter, "gpu%u_counter", index);
    }
    gpu_add_gauges(set, &calls, &card);
}

static void add_cards(struct sensor_set *set, void *library)
{
    const char *missing = loader_bind(library, symbols, COUNT_OF(symbols), &api);
    if (missing) {
        sensor_set_absent(set, "this NVML lacks %s", missing);
        return;
    }
    unsigned count = 0, status = api.nvmlInit_v2();
    if (status != 0 || (status = api.nvmlDeviceGetCount_v2(&count)) != 0) {
        set->absence_is_problem = status != DRIVER_NOT_LOADED;
        sensor_set_absent(set, "NVML did not start (status %u): %s", status,
                          set->absence_is_problem ? "see whether nvidia-smi works" : "the NVIDIA driver is not loaded");
        return;
    }
    sensor_set_absent(set, "NVML finds no GPU that this job may use");
    /* The count includes other jobs' cards, which refuse a handle. */
    for (unsigned i = 0; i < count && i < MAX_SENSORS; i++) {
        struct nvmlDevice_st *device = NULL;
        if (api.nvmlDeviceGetHandleByIndex_v2(i, &device) == 0)
            add_card(set, i, device);
    }
}

static void nvml_discover(struct sensor_set *set)
{
    void *library = loader_load((const char *const[]){"libnvidia-ml.so.1", NULL}, NULL);
    if (!library) {
        sensor_set_absent(set, "libnvidia-ml.so.1 was not found: no NVIDIA driver is installed");
        return;
    }

    add_cards(set, library);
}

static void nvml_read(struct sensor_set *set, bool with_gauges, struct reading *readings)
{
    gpu_read(set, &calls, with_gauges, readings);
}

const struct source nvml_source = {
    .id = SOURCE_NVML,
    .discover = nvml_discover,
    .read = nvml_read,
};
