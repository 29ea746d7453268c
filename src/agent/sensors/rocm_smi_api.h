/* The calls of ROCm SMI that are used. The tests compare these types with the library's own header. */
#ifndef AGENT_SENSORS_ROCM_SMI_API_H
#define AGENT_SENSORS_ROCM_SMI_API_H

#include <stdint.h>

/* Each returns 0 on success. */
struct rocm_smi_api {
    unsigned (*rsmi_init)(uint64_t flags);
    unsigned (*rsmi_num_monitor_devices)(uint32_t *count);
    unsigned (*rsmi_dev_id_get)(uint32_t device, uint16_t *product);
    unsigned (*rsmi_dev_pci_id_get)(uint32_t device, uint64_t *address);
    unsigned (*rsmi_dev_energy_count_get)(uint32_t device, uint64_t *count, float *resolution, uint64_t *stamp);
    unsigned (*rsmi_dev_power_ave_get)(uint32_t device, uint32_t sensor, uint64_t *microwatts);
    unsigned (*rsmi_dev_current_socket_power_get)(uint32_t device, uint64_t *microwatts); /* from ROCm 6.0 */
    unsigned (*rsmi_dev_power_cap_get)(uint32_t device, uint32_t sensor, uint64_t *microwatts);
    unsigned (*rsmi_dev_power_cap_range_get)(uint32_t device, uint32_t sensor, uint64_t *most, uint64_t *least);
    unsigned (*rsmi_dev_busy_percent_get)(uint32_t device, uint32_t *percent);
};

#endif
