/* A processor that libpfm knows. On any other, PAPI counts nothing through perf, not even the kernel's own clocks. */
#include <dlfcn.h>
#include <perfmon/pfmlib.h>
#include <stdbool.h>

static pfm_err_t (*real_pmu_info)(pfm_pmu_t, pfm_pmu_info_t *);

static bool is_processor_known(void)
{
    for (int pmu = 0; pmu < PFM_PMU_MAX; pmu++) {
        pfm_pmu_info_t info = {.size = sizeof info};
        if (real_pmu_info((pfm_pmu_t)pmu, &info) == PFM_SUCCESS && info.is_present && info.type == PFM_PMU_TYPE_CORE &&
            pmu != PFM_PMU_INTEL_X86_ARCH)
            return true;
    }
    return false;
}

pfm_err_t pfm_get_pmu_info(pfm_pmu_t pmu, pfm_pmu_info_t *output)
{
    if (!real_pmu_info)
        *(void **)&real_pmu_info = dlsym(RTLD_NEXT, "pfm_get_pmu_info");
    const pfm_err_t status = real_pmu_info(pmu, output);
    if (status == PFM_SUCCESS && pmu == PFM_PMU_PERF_EVENT && !is_processor_known()) {
        output->type = PFM_PMU_TYPE_CORE;
        output->num_cntrs = 4;
    }
    return status;
}
