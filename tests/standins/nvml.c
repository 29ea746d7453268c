/* Stands in for libnvidia-ml. Its energy counter moves every 100 ms; on a GH200 it covers the whole module. */
#include "gpus.h"

enum { NOT_SUPPORTED = 3, NO_PERMISSION = 4, DRIVER_NOT_LOADED = 9 };

static unsigned device_of(const char *handle)
{
    return (unsigned)((handle - devices[0]) / (long)sizeof *devices);
}

unsigned nvmlInit_v2(void)
{
    return start_devices("nvml") ? SUCCESS : DRIVER_NOT_LOADED;
}

unsigned nvmlDeviceGetCount_v2(unsigned *count)
{
    *count = device_count;
    return SUCCESS;
}

unsigned nvmlDeviceGetHandleByIndex_v2(unsigned index, char **handle)
{
    *handle = devices[index];
    return has(index, "hidden") ? NO_PERMISSION : SUCCESS;
}

unsigned nvmlDeviceGetName(const char *handle, char *name, unsigned size)
{
    (void)snprintf(name, size, "NVIDIA %s", has(device_of(handle), "gh200") ? "GH200 120GB" : "A100-SXM4-40GB");
    return SUCCESS;
}

unsigned nvmlDeviceGetUUID(const char *handle, char *uuid, unsigned size)
{
    if (has(device_of(handle), "no-uuid"))
        return NOT_SUPPORTED;
    (void)snprintf(uuid, size, "GPU-5ba1f3c0-77de-4c11-9a3e-%012x", slots[device_of(handle)]);
    return SUCCESS;
}

unsigned nvmlDeviceGetTotalEnergyConsumption(const char *handle, unsigned long long *millijoules)
{
    unsigned device = device_of(handle);
    if (!answers(device, "no-energy"))
        return NOT_SUPPORTED;
    *millijoules =
        (unsigned long long)(joules_at(device, floor(now_s() * 10) / 10) * (has(device, "gh200") ? 1870 : 1000));
    return SUCCESS;
}

unsigned nvmlDeviceGetPowerUsage(const char *handle, unsigned *milliwatts)
{
    if (!answers(device_of(handle), "no-power"))
        return NOT_SUPPORTED;
    *milliwatts = (unsigned)(watts_of(device_of(handle)) * 1000);
    return SUCCESS;
}

unsigned nvmlDeviceGetEnforcedPowerLimit(const char *handle, unsigned *milliwatts)
{
    *milliwatts = 400000;
    return answers(device_of(handle), "no-cap") ? SUCCESS : NOT_SUPPORTED;
}

unsigned nvmlDeviceGetUtilizationRates(const char *handle, unsigned *percents)
{
    percents[0] = 75;
    percents[1] = 20;
    return answers(device_of(handle), "no-busy") ? SUCCESS : NOT_SUPPORTED;
}
