/* The library's side of libpmmpi_preload.so: a run from MPI_Init to MPI_Finalize, driven by the program's MPI calls. */
#include "base/backoff.h"
#include "base/code.h"
#include "base/message.h"
#include "library/api/caller_state.h"
#include "library/api/misuse.h"
#include "library/api/session.h"
#include "library/regions.h"
#include "settings/batch.h"

#include <dlfcn.h>

#define TICK_PERIOD (50 * MILLISECOND)
#define ROLL_CALL_PATIENCE (10 * SECOND)
#define PATIENCE_PER_RANK MILLISECOND

static _Atomic int64_t next_tick = INT64_MAX;
static struct code_range mpi_code;

/* A rank that runs without the preload never answers. The request is then left as it is, and so is its buffer. */
static bool agree_in_time(int *vote)
{
    int ranks, done = 0;
    MPI_Request request;
    PMPI_Comm_size(MPI_COMM_WORLD, &ranks);
    PMPI_Iallreduce(MPI_IN_PLACE, vote, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD, &request);
    const int64_t start = clock_now(), deadline = start + ROLL_CALL_PATIENCE + ranks * PATIENCE_PER_RANK;
    while (PMPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done && clock_now() < deadline)
        back_off(start);
    return done;
}

/* Twice, so that a rank which comes just after the others gave up does not go on alone. */
static bool all_take_part(bool (*claim)(void))
{
    static int vote;
    int rank;
    MPI_Comm parent;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Comm_get_parent(&parent);
    if (parent != MPI_COMM_NULL)
        return false;
    vote = rank != 0 || claim();
    int rounds = 0;
    while (rounds < 2 && agree_in_time(&vote))
        rounds++;
    if (rounds < 2 && rank == 0)
        message("not every rank was started with pm-mpi run or LD_PRELOAD, so the job runs unmeasured. Open MPI's "
                "mpirun passes the variable on with -x LD_PRELOAD.");
    return rounds == 2 && vote;
}

static void start(bool (*claim)(void))
{
    struct caller_state caller;
    caller_state_save(&caller);
    if (!mpi_is_running()) {
        if (batch_is_first_process())
            message("the program has another copy of MPI than pm_mpi has, so it runs unmeasured.");
    } else if (all_take_part(claim) && session_launch()) {
        mpi_code = code_range_of((uintptr_t)PMPI_Allreduce);

        next_tick = 0;
    }
    caller_state_restore(&caller, 0);
}

/* MPI may not be entered again from a call that it made itself. */
static void after_mpi_call(const void *caller, int64_t now)
{
    if (now < atomic_load_explicit(&next_tick, memory_order_acquire) || code_range_has(mpi_code, caller))
        return;
    next_tick = now + TICK_PERIOD;
    session_tick();
}

static const struct core core = {.version = PM_MPI_VERSION,
                                 .start = start,

                                 .enter = regions_enter,
                                 .leave = regions_leave,
                                 .after_mpi_call = after_mpi_call,
                                 .mark = session_control};

__attribute__((constructor)) static void attach(void)
{
    const struct preload *(*attach_to)(const struct core *);
    *(void **)&attach_to = dlsym(RTLD_DEFAULT, "pm_mpi_preload_attach");
    if (attach_to)
        session_use_preload(attach_to(&core));
    else
        dlerror(); /* the program must not find our error */
}
