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
SAME(nvml_api, nvmlDeviceGetPowerManagementLimitConstraints);
SAME(nvml_api, nvmlDeviceGetFieldValues);
SAME(nvml_api, nvmlDeviceGetClockInfo);
_Static_assert((int)NVML_CLOCK_SM == (int)NVML_CLOCK_OF_CORES, "clock");
_Static_assert(sizeof(nvmlFieldValue_t) == sizeof(struct nvml_field) &&
                   offsetof(nvmlFieldValue_t, valueType) == offsetof(struct nvml_field, type) &&
                   offsetof(nvmlFieldValue_t, nvmlReturn) == offsetof(struct nvml_field, status) &&
                   offsetof(nvmlFieldValue_t, value) == offsetof(struct nvml_field, value),
               "fields");
_Static_assert(NVML_FI_DEV_POWER_INSTANT == NVML_FIELD_INSTANT_POWER &&
                   (int)NVML_VALUE_TYPE_UNSIGNED_INT == (int)NVML_TYPE_UNSIGNED,
               "instant power");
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
SAME(rocm_smi_api, rsmi_dev_power_cap_range_get);
SAME(rocm_smi_api, rsmi_dev_busy_percent_get);
_Static_assert(RSMI_STATUS_SUCCESS == 0 && RSMI_STATUS_INIT_ERROR == 8, "statuses");
#endif
