/* Stands in for libnvidia-ml. Its energy counter moves every 100 ms. On a GH200 the counter covers the whole module,
 * and the usual power call gives the mean of the last second. */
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
    *millijoules = (unsigned long long)(joules_at(device, floor(now_s() * 10) / 10) * 1000);
    return SUCCESS;
}

unsigned nvmlDeviceGetPowerUsage(const char *handle, unsigned *milliwatts)
{
    const unsigned device = device_of(handle);
    if (!answers(device, "no-power"))
        return NOT_SUPPORTED;
    const double now = now_s(), mean_w = true_joules_at(device, now) - true_joules_at(device, now - 1);
    *milliwatts = (unsigned)((has(device, "gh200") && !has(device, "recorded:") ? mean_w : watts_of(device)) * 1000);
    return SUCCESS;
}

/* A field is ten words: its number, its scope, two times, its type, its status and its value. */
unsigned nvmlDeviceGetFieldValues(const char *handle, int count, uint32_t (*fields)[10])
{
    for (int i = 0; i < count; i++) {
        const bool is_known = fields[i][0] == 186 && fields[i][1] == 0 && answers(device_of(handle), "no-field");
        fields[i][6] = 1;
        fields[i][7] = is_known ? SUCCESS : NOT_SUPPORTED;
        fields[i][8] = is_known ? (uint32_t)(watts_of(device_of(handle)) * 1000) : 0;
    }
    return SUCCESS;
}

unsigned nvmlDeviceGetPowerManagementLimitConstraints(const char *handle, unsigned *least, unsigned *most)
{
    *least = 100000;
    *most = (unsigned)setting_of(device_of(handle), "limit:", 400) * 1000;
    return answers(device_of(handle), "no-cap") ? SUCCESS : NOT_SUPPORTED;
}

unsigned nvmlDeviceGetEnforcedPowerLimit(const char *handle, unsigned *milliwatts)
{
    *milliwatts = (unsigned)setting_of(device_of(handle), "limit:", 400) * 1000;
    return answers(device_of(handle), "no-cap") ? SUCCESS : NOT_SUPPORTED;
}

unsigned nvmlDeviceGetUtilizationRates(const char *handle, unsigned *percents)
{
    percents[0] = (unsigned)setting_of(device_of(handle), "busy:", 75);
    percents[1] = 20;
    return answers(device_of(handle), "no-busy") ? SUCCESS : NOT_SUPPORTED;
}

/* Clock 1 is that of the cores. */
unsigned nvmlDeviceGetClockInfo(const char *handle, unsigned clock, unsigned *megahertz)
{
    *megahertz = clock == 1 ? (unsigned)setting_of(device_of(handle), "clock:", 0) : 1215;
    return has(device_of(handle), "clock:") ? SUCCESS : NOT_SUPPORTED;
}
