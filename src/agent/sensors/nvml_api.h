/* The calls of NVML that are used. The tests compare these types with the library's own header. */
#ifndef AGENT_SENSORS_NVML_API_H
#define AGENT_SENSORS_NVML_API_H

struct nvmlDevice_st;
struct nvmlUtilization_st;
struct nvmlFieldValue_st;

enum { NVML_FIELD_INSTANT_POWER = 186, NVML_TYPE_UNSIGNED = 1, NVML_CLOCK_OF_CORES = 1 };

struct nvml_field {
    unsigned id, scope; /* scope 0 is the GPU alone */
    long long timestamp, latency;
    unsigned type, status;
    union {
        unsigned narrow;
        unsigned long long wide;
    } value;
};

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
    unsigned (*nvmlDeviceGetPowerManagementLimitConstraints)(struct nvmlDevice_st *device, unsigned *least_milliwatts,
                                                             unsigned *most_milliwatts);
    unsigned (*nvmlDeviceGetFieldValues)(struct nvmlDevice_st *device, int count, struct nvmlFieldValue_st *fields);
    unsigned (*nvmlDeviceGetUtilizationRates)(struct nvmlDevice_st *device, struct nvmlUtilization_st *percents);
    unsigned (*nvmlDeviceGetClockInfo)(struct nvmlDevice_st *device, unsigned clock, unsigned *megahertz);
};

#endif
