/* A user's own tool for Kokkos, NVTX and OMPT, which says what it is called with. */
#include <stdint.h>
#include <stdio.h>

void kokkosp_begin_parallel_for(const char *name, uint32_t device, uint64_t *id)
{
    printf("tool begin %s %u\n", name, device);
    *id = 77;
}

void kokkosp_end_parallel_for(uint64_t id)
{
    printf("tool end %d\n", (int)id);
}

void kokkosp_profile_event(const char *name)
{
    printf("tool event %s\n", name);
}

#ifdef WITH_NVTX
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

static int push(const char *name)
{
    printf("tool push %s\n", name);
    return 55;
}

static void mark(const char *name)
{
    printf("tool mark %s\n", name);
}

static nvtxRangeId_t start(const char *name)
{
    printf("tool start %s\n", name);
    return 77;
}

static void end(nvtxRangeId_t id)
{
    printf("tool end %d\n", (int)id);
}

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table)
{
    NvtxFunctionTable slots;
    ((const NvtxExportTableCallbacks *)get_table(NVTX_ETID_CALLBACKS))
        ->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &slots, NULL);
    *slots[NVTX_CBID_CORE_RangePushA] = (NvtxFunctionPointer)push;
    *slots[NVTX_CBID_CORE_MarkA] = (NvtxFunctionPointer)mark;
    *slots[NVTX_CBID_CORE_RangeStartA] = (NvtxFunctionPointer)start;
    *slots[NVTX_CBID_CORE_RangeEnd] = (NvtxFunctionPointer)end;
    return 1;
}
#endif

#ifdef WITH_OMPT
#include <omp-tools.h>

static void begin_parallel(void)
{
    puts("tool parallel");
}

static int initialise(ompt_function_lookup_t look_up, int device, ompt_data_t *data)
{
    (void)device, (void)data;
    ((ompt_set_callback_t)look_up("ompt_set_callback"))(ompt_callback_parallel_begin, begin_parallel);
    return 1;
}

static void finalise(ompt_data_t *data)
{
    (void)data;
}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *run_time)
{
    static ompt_start_tool_result_t result = {.initialize = initialise, .finalize = finalise};
    (void)version, (void)run_time;
    return &result;
}
#endif
