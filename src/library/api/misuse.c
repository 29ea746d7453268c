#include "library/api/misuse.h"

#include "common/base/message.h"
#include "common/settings/batch.h"
#include "common/settings/settings.h"
#include "rank/caller_state.h"

#include <mpi.h>
#include <stdatomic.h>

static const struct {
    int status;
    const char *text;
} misuses[MISUSE_COUNT] = {
    [MISUSE_NO_MPI] = {PM_MPI_NOT_INITIALISED,
                       "before MPI_Init or after MPI_Finalize, and did nothing. Move it between them"},
    [MISUSE_BEFORE_OPEN] = {PM_MPI_NOT_INITIALISED, "before a run was open, and did nothing. Call pm_mpi_open first"},
    [MISUSE_AFTER_CLOSE] = {PM_MPI_NOT_INITIALISED, "after the run was closed, and did nothing"},
    [MISUSE_SECOND_OPEN] = {PM_MPI_ALREADY_OPEN, "while a run is open. That run goes on; close it to start another"},
    [MISUSE_BAD_COMM] = {PM_MPI_BAD_ARGUMENT, "with a null communicator or an intercommunicator, and did nothing"},
    [MISUSE_SUBSET_OF_LAUNCH] =
        {PM_MPI_ALREADY_OPEN, "on part of a job that pm-mpi run measures whole. That run goes on, without these marks"},
    [MISUSE_CONCURRENT] = {PM_MPI_CONCURRENT_CALL,
                           "while another call was under way, and did nothing. Make marks from one thread at a time"},
    [MISUSE_BAD_SUBSTEP_NAME] = {PM_MPI_BAD_ARGUMENT,
                                 "with a name that it can't keep. Up to 512 substeps may each have a "
                                 "name of 1 to 63 printable ASCII characters"},
    [MISUSE_REGION] = {PM_MPI_NOT_INITIALISED, "while no run was open, and did nothing"},
};

bool mpi_is_running(void)
{
    int initialised = 0, finalised = 0;
    PMPI_Initialized(&initialised);
    PMPI_Finalized(&finalised);
    return initialised && !finalised;
}

static bool is_first_rank(void)
{
    int rank = 0;
    if (!mpi_is_running())
        return batch_is_first_process();
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank == 0;
}

int misuse_report(enum misuse misuse, const char *call)
{
    static _Atomic bool reported[MISUSE_COUNT];
    struct caller_state caller;
    caller_state_save(&caller);
    if (settings_disabled())
        return caller_state_restore(&caller, PM_MPI_OK);
    const bool may_call_mpi = misuse != MISUSE_REGION && misuse != MISUSE_CONCURRENT; /* those come from any thread */
    if (!atomic_exchange(&reported[misuse], true) && (may_call_mpi ? is_first_rank() : batch_is_first_process()))
        message("%s was called %s.", call, misuses[misuse].text);
    return caller_state_restore(&caller, misuses[misuse].status);
}
