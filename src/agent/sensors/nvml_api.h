/* The calls of NVML that are used. The tests compare these types with the library's own header. */
#ifndef AGENT_SENSORS_NVML_API_H
#define AGENT_SENSORS_NVML_API_H

struct nvmlDevice_st;
struct nvmlUtilization_st;

struct nvml_utilisation {
    unsigned gpu, memory;
};

/* Each returns 0 on success. */
struct nvml_api {
    unsigned (*nvmlInit_v2)(void);
    unsigned (*nvmlDeviceGetCount_v2)(unsigned *count);
    unsigned (*nvmlDeviceGetHandleByIndex_v2)(unsigned index, struct nvmlDevice_st **device);
    unsigned (*nvmlDeviceGetName)(struct nvmlDevice_st *device, char *name, unsigned size);
    unsigned (*nvmlDeviceGetUUID)(struct nvmlDevice_st *device, char *uuid, unsigned size);
    unsigned (*nvmlDeviceGetTotalEnergyConsumption)(struct nvmlDevice_st *device, unsigned long long *millijoules);
    unsigned (*nvmlDeviceGetPowerUsage)(struct nvmlDevice_st *device, unsigned *milliwatts);
    unsigned (*nvmlDeviceGetEnforcedPowerLimit)(struct nvmlDevice_st *device, unsigned *milliwatts);
    unsigned (*nvmlDeviceGetUtilizationRates)(struct nvmlDevice_st *device, struct nvmlUtilization_st *percents);
};

#endif
