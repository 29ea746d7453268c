/* Stands in for librocm_smi64. The real header holds it to the real declarations. */
#include "gpus.h"

#include <rocm_smi/rocm_smi.h>

rsmi_status_t rsmi_init(uint64_t init_flags)
{
    (void)init_flags;
    if (!start_devices("rocm_smi"))
        return RSMI_STATUS_INIT_ERROR;
    return (rsmi_status_t)setting_of(0, "start-status:", RSMI_STATUS_SUCCESS);
}

rsmi_status_t rsmi_num_monitor_devices(uint32_t *num_devices)
{
    *num_devices = device_count;
    return RSMI_STATUS_SUCCESS;
}

rsmi_status_t rsmi_dev_id_get(uint32_t dv_ind, uint16_t *id)
{
    *id = amd_product(dv_ind);
    return RSMI_STATUS_SUCCESS;
}

rsmi_status_t rsmi_dev_pci_id_get(uint32_t dv_ind, uint64_t *bdfid)
{
    *bdfid = amd_pci_address(dv_ind);
    return RSMI_STATUS_SUCCESS;
}

rsmi_status_t rsmi_dev_energy_count_get(uint32_t dv_ind, uint64_t *power, float *counter_resolution,
                                        uint64_t *timestamp)
{
    return (rsmi_status_t)amd_energy_count(dv_ind, power, counter_resolution, timestamp);
}

static rsmi_status_t give_power(bool supported, uint32_t device, uint64_t *microwatts)
{
    if (!supported || !answers(device, "no-power"))
        return RSMI_STATUS_NOT_SUPPORTED;
    *microwatts = (uint64_t)(watts_of(device) * 1e6);
    return RSMI_STATUS_SUCCESS;
}

rsmi_status_t rsmi_dev_power_ave_get(uint32_t dv_ind, uint32_t sensor_ind, uint64_t *power)
{
    return give_power(sensor_ind == 0 && !has(dv_ind, "apu"), dv_ind, power);
}

rsmi_status_t rsmi_dev_current_socket_power_get(uint32_t dv_ind, uint64_t *socket_power)
{
    return give_power(has(dv_ind, "apu"), dv_ind, socket_power);
}

rsmi_status_t rsmi_dev_power_cap_range_get(uint32_t dv_ind, uint32_t sensor_ind, uint64_t *max, uint64_t *min)
{
    *max = (uint64_t)setting_of(dv_ind, "limit:", 560) * 1000000;
    *min = 0;
    return sensor_ind == 0 && answers(dv_ind, "no-cap") ? RSMI_STATUS_SUCCESS : RSMI_STATUS_NOT_SUPPORTED;
}

rsmi_status_t rsmi_dev_busy_percent_get(uint32_t dv_ind, uint32_t *busy_percent)
{
    *busy_percent = (uint32_t)setting_of(dv_ind, "busy:", 75);
    return answers(dv_ind, "no-busy") ? RSMI_STATUS_SUCCESS : RSMI_STATUS_NOT_SUPPORTED;
}

/* PAPI asks which functions a device has. This list has one, with no variants. */
rsmi_status_t rsmi_dev_supported_func_iterator_open(uint32_t dv_ind, rsmi_func_id_iter_handle_t *handle)
{
    (void)dv_ind;
    *handle = NULL;
    return RSMI_STATUS_SUCCESS;
}

rsmi_status_t rsmi_func_iter_value_get(rsmi_func_id_iter_handle_t handle, rsmi_func_id_value_t *value)
{
    (void)handle;
    value->name = "rsmi_dev_busy_percent_get";
    return RSMI_STATUS_SUCCESS;
}

rsmi_status_t rsmi_dev_supported_variant_iterator_open(rsmi_func_id_iter_handle_t obj_h,
                                                       rsmi_func_id_iter_handle_t *var_iter)
{
    (void)obj_h, (void)var_iter;
    return RSMI_STATUS_NO_DATA;
}

rsmi_status_t rsmi_func_iter_next(rsmi_func_id_iter_handle_t handle)
{
    (void)handle;
    return RSMI_STATUS_NO_DATA;
}

rsmi_status_t rsmi_dev_supported_func_iterator_close(rsmi_func_id_iter_handle_t *handle)
{
    (void)handle;
    return RSMI_STATUS_SUCCESS;
}
