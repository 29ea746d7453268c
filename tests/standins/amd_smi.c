/* Stands in for libamd_smi, with a socket for each device. "rocm7" on the first device picks that release's layouts. */
#include "gpus.h"

#include <dlfcn.h>

static unsigned device_of(void *handle)
{
    return (unsigned)(((char *)handle - devices[0]) / (long)sizeof *devices);
}

unsigned amdsmi_init(uint64_t flags)
{
    /* The real library finds no GPU in a process that has ROCm SMI loaded. */
    if (dlopen("librocm_smi64.so", RTLD_LAZY | RTLD_NOLOAD))
        return SUCCESS;
    return flags == 2 && start_devices("amd_smi") ? SUCCESS : 34;
}

/* It ends the library for the whole process, however often that was started. */
unsigned amdsmi_shut_down(void)
{
    for (unsigned device = 0; device < device_count; device++)
        (void)snprintf(devices[device], sizeof *devices, "0,unsupported");
    return SUCCESS;
}

unsigned amdsmi_get_lib_version(uint32_t *version)
{
    version[0] = has(0, "rocm7") ? 26 : 24;
    return SUCCESS;
}

unsigned amdsmi_get_socket_handles(uint32_t *count, void **sockets)
{
    for (unsigned i = 0; sockets && i < device_count && i < *count; i++)
        sockets[i] = devices[i];
    *count = device_count;
    return SUCCESS;
}

unsigned amdsmi_get_processor_handles(void *socket, uint32_t *count, void **processors)
{
    if (processors && *count > 0)
        processors[0] = socket;
    *count = 1;
    return SUCCESS;
}

unsigned amdsmi_get_gpu_id(void *processor, uint16_t *product)
{
    *product = amd_product(device_of(processor));
    return SUCCESS;
}

unsigned amdsmi_get_gpu_bdf_id(void *processor, uint64_t *address)
{
    *address = amd_pci_address(device_of(processor));
    return SUCCESS;
}

unsigned amdsmi_get_energy_count(void *processor, uint64_t *count, float *resolution, uint64_t *stamp)
{
    return amd_energy_count(device_of(processor), count, resolution, stamp);
}

unsigned amdsmi_get_power_info(void *processor, uint32_t *words)
{
    unsigned device = device_of(processor);
    if (!answers(device, "no-power"))
        return 2;
    memset(words, 0, has(0, "rocm7") ? 192 : 68);
    uint32_t watts = (uint32_t)lround(watts_of(device));
    bool comes_first = has(0, "rocm7") || has(device, "apu");
    words[0] = comes_first ? watts : 0xFFFF;
    words[1] = has(0, "rocm7") ? 0 : comes_first ? 0xFFFF : watts;
    return SUCCESS;
}

unsigned amdsmi_get_gpu_activity(void *processor, uint32_t *words)
{
    memset(words, 0, 64);
    words[0] = 75;
    return answers(device_of(processor), "no-busy") ? SUCCESS : 2;
}
