/* Ranges of NVTX, or with -DROCTX of ROCTx: nested, overlapping, ended by another thread, and with too many names. */
#include "power_levels.h"

#include <mpi.h>
#include <pthread.h>
#include <stdint.h>
#ifdef WITH_PM_MPI
#include <pm_mpi_lib.h>
#endif

#if defined ROCTX || !__has_include(<nvtx3/nvToolsExt.h>)
int roctxRangePushA(const char *name), roctxRangePop(void);
uint64_t roctxRangeStartA(const char *name);
void roctxRangeStop(uint64_t id);
#define PUSH roctxRangePushA
#define POP roctxRangePop
#define START roctxRangeStartA
#define END roctxRangeStop

static void use_other_forms(void)
{
}
#else
#include <nvtx3/nvToolsExt.h>
#define PUSH nvtxRangePushA
#define POP nvtxRangePop
#define START nvtxRangeStartA
#define END nvtxRangeEnd

static void use_other_forms(void)
{
    nvtxDomainHandle_t domain = nvtxDomainCreateA("solver");
    nvtxEventAttributes_t attributes = {.version = NVTX_VERSION,
                                        .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                        .messageType = NVTX_MESSAGE_TYPE_REGISTERED,
                                        .message.registered = nvtxDomainRegisterStringA(domain, "registered")};
    nvtxRangePushW(L"wide");
    nvtxDomainRangePushEx(domain, &attributes);
    nvtxRangePop();
    usleep(100000);
    nvtxDomainRangePop(nvtxDomainCreateA("solver"));
    attributes.messageType = NVTX_MESSAGE_TYPE_ASCII;
    attributes.message.ascii = "caf\xC3\xA9\n";
    nvtxDomainRangeEnd(domain, nvtxDomainRangeStartEx(domain, &attributes));
    nvtxMarkA("a mark");
}
#endif

static void *end_range(void *id)
{
    END(*(uint64_t *)id);
    return NULL;
}

int main(void)
{
    PUSH("from before MPI");
    MPI_Init(NULL, NULL);
#ifdef WITH_PM_MPI
    pm_mpi_open(NULL);
    PUSH("crossed");
    pm_mpi_region_begin("crossed");
    POP();
    PUSH("crossed");
    printf("status %d\n", pm_mpi_region_end("crossed"));
    POP();
#endif
    printf("depth %d\n", PUSH("outer"));
    uint64_t id = START("dear");
    draw(3, 1);
    pthread_t thread;
    pthread_create(&thread, NULL, end_range, &id);
    pthread_join(thread, NULL);
    PUSH("cheap");
    draw(2, 2);
    POP();
    printf("depth %d\n", POP());
    use_other_forms();
    POP();
    POP();
    for (int step = 0; step < 2000; step++) {
        char name[32];
        (void)snprintf(name, sizeof name, "step %d", step);
        PUSH(name);
        if (step == 1999)
            MPI_Barrier(MPI_COMM_WORLD);
        POP();
    }
    PUSH("outer");
    return MPI_Finalize();
}
