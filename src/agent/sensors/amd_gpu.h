/* The two libraries that reach AMD's GPUs, behind one interface. */
#ifndef AGENT_SENSORS_AMD_GPU_H
#define AGENT_SENSORS_AMD_GPU_H

#include "agent/sensors/gpu.h"

enum { MAX_AMD_DEVICES = 128 }; /* every partition is a device */

struct amd_device {
    union device device;
    uint64_t pci_address;
    bool has_pci_address;
    uint16_t product;
};

struct amd_start {
    size_t device_count;
    bool has_failed;      /* the set's absence then says how */
    bool may_lack_driver; /* it failed as it does on any node with no AMD GPU */
};

struct amd_library {
    const char *name;
    const char *const *files; /* the names to try loading, ending with NULL */
    /* Starts the library and lists its devices. */
    struct amd_start (*start)(void *library, struct sensor_set *set, struct amd_device *devices);
    struct gpu_calls calls;
};

extern const struct amd_library rocm_smi_library, amd_smi_library;

/* Converts the results of either library's energy call: `resolution` is in microjoules per count, and a value that
 * the chip lacks is all ones. False if there is no energy. */
static inline bool amd_energy(uint64_t count, float resolution, uint64_t stamp, struct gpu_energy *energy)
{
    *energy = (struct gpu_energy){.count = count,
                                  .joules_per_count = (double)resolution * 1e-6,
                                  .stamp = stamp < INT64_MAX / 2 ? (int64_t)stamp : 0};
    return count != UINT64_MAX && resolution > 0;
}

#endif
