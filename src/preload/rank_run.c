#include "preload/rank_run.h"

#include "common/base/message.h"
#include "common/base/text.h"
#include "common/helpers/exit_status.h"
#include "common/settings/program_name.h"
#include "preload/process.h"
#include "preload/programs_mpi.h"
#include "preload/rank_marks.h"
#include "preload/slots.h"
#include "rank/node_monitor_link.h"
#include "rank/own_use.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum stage { BEFORE_MPI, STARTING, OPEN, OVER };
static _Atomic enum stage stage;

static struct {
    bool is_world;            /* begun by MPI_Init, not by an MPI session */
    bool is_inner;            /* a rank's descendant, or a spawned worker whose job is unknown: it gets no run */
    bool is_unwanted;         /* so there is no second attempt to enter after MPI_Init */
    bool has_membership;      /* the process has entered the run, and must leave or cancel it */
    bool has_comm;            /* the library has a communicator of all ranks (launch_comm.h) */
    int64_t time_before_init; /* that the preload took */
    struct job_identity job;
    struct settings settings;
    struct run_entry entry;
    struct run_join join;
    struct run_begun begun;
} run;

static bool is_first(void)
{
    return job_identity_is_first(&run.job);
}

/* setenv can free the list of variables while another thread reads it, so this makes a new list and never frees the
 * old. */
static void add_to_environment(const char *assignment)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **list = calloc(count + 2, sizeof *list);
    if (!list)
        return;
    for (size_t i = 0; i < count; i++)
        list[i + 1] = environ[i];
    /* It goes first, because a spawned worker has the variable already, with an empty value. */
    list[0] = (char *)assignment;
    __atomic_store_n(&environ, list, __ATOMIC_RELEASE);
}

static void enter(bool awaits_all_ranks)
{
    char problem[NOTE_SIZE];
    run_entry_describe(&run.entry, RUN_OF_MPI, &run.job, &run.settings, NULL, programs_mpi_version());
    run.entry.awaits_all_ranks = awaits_all_ranks;
    /* If the launcher's file is taken, the job is not measured. The other nodes may know nothing of the launcher, so
     * the first rank still enters, and its node's rendezvous file tells them not to measure. */
    run.entry.settings.disable = !launch_take_over(&process.launch, process.launch_shm, run.entry.job.key, is_first());
    run.is_unwanted = run.entry.settings.disable || process.other_version[0];
    if (process.other_version[0] && is_first())
        message("the program is linked with pm_mpi %s, and the launcher is " PM_MPI_VERSION
                ". Only the program's own calls measure it.",
                process.other_version);
    if (process.other_version[0] || (run.is_unwanted && (!is_first() || run.job.node_ranks >= run.job.ranks)))
        return;
    run.has_membership = node_monitor_enter(&run.entry, &run.join.membership, problem, sizeof problem);
    run.is_unwanted |= !run.has_membership;
    if (!run.has_membership && is_first())
        message("%s, so this node is not measured.", problem);
}

void rank_run_before_init(bool is_world, uintptr_t callers_address)
{
    if (!atomic_compare_exchange_strong(&stage, &(enum stage){BEFORE_MPI}, STARTING))
        return;
    const int64_t start = clock_now();
    process_stop_regions(NULL);
    programs_mpi_set_init_address(callers_address);
    run.is_world = is_world;
    run.job = job_identity_find();
    run.is_inner = !text_is_blank(getenv(INSIDE_RANK_VARIABLE)) || (run.job.is_spawned && !run.job.key);
    if (run.is_inner)
        return;
    add_to_environment(INSIDE_RANK_VARIABLE "=1");
    if (is_first() && !program_is_excluded() && settings_fingerprint() != process.launch.settings_fingerprint)
        settings_load(&run.settings, API_PM);
    else
        settings_load_quietly(&run.settings);
    run.settings.disable |= program_is_excluded();
    if (run.job.key && !run.settings.disable)
        enter(is_world);
    run.time_before_init = clock_now() - start;
}

/* `part` is NULL, or gets the node's part to carry to rank 0. */
static void leave(enum run_ending ending, struct buffer *part)
{
    static struct run_left left;
    struct buffer pieces = {0};
    const bool was_open = atomic_exchange(&stage, OVER) == OPEN;
    rank_marks_stop();
    process_stop_regions(&pieces);
    if (process.launch_shm && was_open && !run.job.is_spawned)
        process.launch_shm->owner_has_ended = true;
    for (enum region_error error = 0; was_open && is_first() && error < REGION_ERROR_NEVER_ENDED; error++)
        if (regions_error(error))
            message("on rank 0, %s. The totals are still right.", regions_error(error));
    const struct run_leave request = {
        .membership = run.join.membership, .ending = ending, .carries_part = part != NULL};
    /* The membership is given up first, because a signal handler may call exit while node_monitor_leave waits. */
    const bool had_membership = run.has_membership;
    run.has_membership = false;
    if (had_membership && !node_monitor_leave(&request, &pieces, part, &left) && is_first())
        message(RUN_LOST_MESSAGE);
    else if (had_membership && left.path[0])
        process_note_file(left.path);
    if (had_membership && ending == RUN_HAS_FINALIZED && is_first() && !process.launch_shm)
        exit_status_watch(left.path, run.settings.archive);
    buffer_free(&pieces);
}

static bool has_part_to_carry(void)
{
    return stage == OPEN && run.begun.needs_carrying && run.begun.makes_marks;
}

static void take_part(struct buffer *part)
{
    if (stage == OPEN && run.begun.needs_carrying)
        leave(RUN_HAS_FINALIZED, run.begun.makes_marks ? part : NULL);
}

static void store_part(const void *bytes, size_t size)
{
    if (stage == OPEN)
        node_monitor_store_part(&run.join.membership, bytes, size);
}

/* Collective. Unless `settings` is NULL, it gets rank 0's. */
static void open_comm(struct settings *settings)
{
    static const struct part_carrier carrier = {
        .has_part = has_part_to_carry, .take_part = take_part, .store_part = store_part};
    run.has_comm = run.is_world && !run.job.is_spawned && programs_mpi_load_library() &&
                   process.library->open_comm(settings, &carrier);
}

static void cancel(void)
{
    if (run.has_membership)
        node_monitor_cancel(&run.join.membership, is_first());
    run.has_membership = false;
}

/* Waits for the run to begin, and starts marks and regions. False if this node is not measured. */
static bool join(void)
{
    struct run_shm *shm = segment_attach(&run.join.membership.shm);
    run.join.shares_memory = shm != NULL;
    const bool has_begun = node_monitor_join(&run.join, &run.begun);
    if (has_begun)
        run.settings = run.begun.settings;
    if (!has_begun || !run.begun.is_measuring)
        return false;
    process_note_file(run.begun.path);
    rank_marks_start(&run.begun, shm, is_first());
    process_start_regions(&(struct region_options){.begin = run.begun.begin,
                                                   .rank = run.job.rank,
                                                   .has_other_nodes = run.job.node_ranks < run.job.ranks ||
                                                                      run.job.ranks == 0 || run.job.is_spawned,
                                                   .visit_capacity = run.begun.visit_capacity,
                                                   .visits_from = run.begun.visits_from,
                                                   .visits_until = run.begun.visits_until},
                          &run.begun.node_shm, run.settings.functions);
    return true;
}

void rank_run_after_init(bool has_succeeded, uintptr_t init_address)
{
    static atomic_flag was_called = ATOMIC_FLAG_INIT;
    int rank, ranks;
    if (stage != STARTING || atomic_flag_test_and_set(&was_called))
        return;
    if (!has_succeeded || run.is_inner) {
        leave(RUN_WAS_CUT_SHORT, NULL);
        return;
    }
    const int64_t start = clock_now();
    slots_wrap_new();
    programs_mpi_set_init_address(init_address);
    if (!run.job.key && run.is_world && programs_mpi_world(&rank, &ranks) && ranks > 1)
        run.job = job_identity_of_world(rank, ranks);
    if (process.library && run.is_world)
        process.library->after_init();
    if (process.is_on_all_ranks && process.launch.job_key == run.job.key && run.job.nodes > 1)
        open_comm(&run.settings);
    if (run.settings.disable)
        cancel();
    else if (!run.has_membership && !run.is_unwanted)
        enter(false);

    run.join.has_settings = run.has_comm;
    run.join.settings = run.settings;
    const bool is_open = run.has_membership && join();
    if (!run.has_comm && !run.settings.disable && (run.settings.sync || run.settings.all_ranks))
        open_comm(NULL);
    if (!run.has_comm && is_open && run.settings.sync && is_first())
        message("PM_MPI_SYNC is ignored: it needs a pm_mpi that was built with the program's own MPI.");
    rank_marks_set_barriers(run.has_comm && run.settings.sync && !run.settings.disable);
    own_use_note_open(run.time_before_init + clock_now() - start);
    stage = is_open ? OPEN : OVER;
}

void rank_run_before_finalize(void)
{
    if (stage == OPEN && run.is_world)
        own_use_end(true);
}

void rank_run_after_finalize(void)
{
    if (stage != BEFORE_MPI && run.is_world)
        leave(RUN_HAS_FINALIZED, NULL);
}

bool rank_run_at_exit(void)
{
    if (run.has_membership)
        leave(run.is_world ? RUN_WAS_CUT_SHORT : RUN_HAS_EXITED, NULL);
    return stage != BEFORE_MPI && !run.is_inner;
}

void rank_run_forget(void)
{
    if (stage == BEFORE_MPI)
        return;
    stage = OVER;
    run.has_membership = run.has_comm = false;
    rank_marks_forget();
}

bool rank_run_is_open(void)
{
    return stage == OPEN;
}

bool rank_run_cancel(void)
{
    const bool was_open = atomic_exchange(&stage, OVER) == OPEN;
    rank_marks_stop();
    rank_marks_set_barriers(false);
    process_stop_regions(NULL);
    cancel();
    return was_open && run.begun.has_warned_of_meters;
}

void rank_run_barrier(void)
{
    if (run.has_comm)
        process.library->barrier();
}

const struct run_entry *rank_run_entry(void)
{
    return stage == OPEN ? &run.entry : NULL;
}
