/* Preloaded, it gives the real PAPI two of RAPL's events, as software-defined ones that follow the Wave. */
#include "gpus.h"

#include <sde_lib.h>

static long long nanojoules(void *device)
{
    return (long long)(joules_at(*(const unsigned *)device, now_s()) * 1e9);
}

__attribute__((constructor)) static void define_events(void)
{
    static unsigned package = 0, memory = 1;
    (void)snprintf(devices[package], sizeof *devices, "120");
    (void)snprintf(devices[memory], sizeof *devices, "15");
    papi_handle_t library = papi_sde_init("RAPL");
    papi_sde_register_counter_cb(library, "PACKAGE_ENERGY:PACKAGE0", PAPI_SDE_RO | PAPI_SDE_DELTA, PAPI_SDE_long_long,
                                 nanojoules, &package);
    papi_sde_register_counter_cb(library, "DRAM_ENERGY:PACKAGE0", PAPI_SDE_RO | PAPI_SDE_DELTA, PAPI_SDE_long_long,
                                 nanojoules, &memory);
}
