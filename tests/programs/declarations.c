/* Compiles only if our declarations of a vendor's calls are those of its own header. */
#define SAME(api, function)                                                                                            \
    _Static_assert(__builtin_types_compatible_p(__typeof__(((struct api *)0)->function), __typeof__(&(function))),     \
                   #function)

#ifdef CHECK_NVML
#include "agent/sensors/nvml_api.h"
#include <nvml.h>
#include <stddef.h>
SAME(nvml_api, nvmlInit_v2);
SAME(nvml_api, nvmlDeviceGetCount_v2);
SAME(nvml_api, nvmlDeviceGetHandleByIndex_v2);
SAME(nvml_api, nvmlDeviceGetName);
SAME(nvml_api, nvmlDeviceGetUUID);
SAME(nvml_api, nvmlDeviceGetTotalEnergyConsumption);
SAME(nvml_api, nvmlDeviceGetPowerUsage);
SAME(nvml_api, nvmlDeviceGetEnforcedPowerLimit);
SAME(nvml_api, nvmlDeviceGetUtilizationRates);
_Static_assert(sizeof(nvmlUtilization_t) == sizeof(struct nvml_utilisation) && offsetof(nvmlUtilization_t, gpu) == 0,
               "utilisation");
_Static_assert(NVML_SUCCESS == 0 && NVML_ERROR_DRIVER_NOT_LOADED == 9, "statuses");
#else
#include "agent/sensors/rocm_smi_api.h"
#include <rocm_smi/rocm_smi.h>
SAME(rocm_smi_api, rsmi_init);
SAME(rocm_smi_api, rsmi_num_monitor_devices);
SAME(rocm_smi_api, rsmi_dev_id_get);
SAME(rocm_smi_api, rsmi_dev_pci_id_get);
SAME(rocm_smi_api, rsmi_dev_energy_count_get);
SAME(rocm_smi_api, rsmi_dev_power_ave_get);
SAME(rocm_smi_api, rsmi_dev_power_cap_get);
SAME(rocm_smi_api, rsmi_dev_busy_percent_get);
_Static_assert(RSMI_STATUS_SUCCESS == 0, "statuses");
#endif
