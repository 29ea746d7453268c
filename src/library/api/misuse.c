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
    [MISUSE_NO_RUN] = {PM_MPI_NOT_INITIALISED, "while no run was open, and did nothing"},
    [MISUSE_BAD_WORK] = {PM_MPI_BAD_ARGUMENT, "with work that it can't count. It takes an amount of 0 or more, and one "
                                              "unit of up to 31 bytes for the whole run"},
    [MISUSE_BAD_SCOPE] = {PM_MPI_BAD_ARGUMENT, "with a scope that is neither PM_MPI_JOB nor PM_MPI_NODE"},
    [MISUSE_LAUNCHED_JOBS_ENERGY] =
        {PM_MPI_NO_RESOURCES,
         "for the job's energy, which the launcher's nodes don't know until the end. Call pm_mpi_open first"},
};

bool mpi_is_running(void)
{
    int initialised = 0, finalised = 0;
    PMPI_Initialized(&initialised);
    PMPI_Finalized(&finalised);
    return initialised && !finalised;
}

static _Atomic int rank_in_run = -1;

void misuse_set_communicator(MPI_Comm comm)
{
    int rank = 0;
    PMPI_Comm_rank(comm, &rank);
    rank_in_run = rank;
}

static bool is_first_rank(bool may_call_mpi)
{
    int rank = rank_in_run;
    if (rank < 0 && !(may_call_mpi && mpi_is_running()))
        return batch_is_first_process();
    if (rank < 0)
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
    if (!atomic_exchange(&reported[misuse], true) && is_first_rank(misuse < MISUSE_CONCURRENT))
        message("%s was called %s.", call, misuses[misuse].text);
    return caller_state_restore(&caller, misuses[misuse].status);
}
