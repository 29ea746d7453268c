#include "preload/process.h"

#include "common/base/text.h"
#include "common/settings/program_name.h"
#include "common/shm/run_shm.h"
#include "preload/annotations/ranges.h"
#include "preload/function_sampler.h"
#include "preload/programs_mpi.h"
#include "preload/rank_marks.h"
#include "preload/rank_run.h"
#include "preload/slots.h"
#include "preload/wrapper.h"
#include "rank/caller_state.h"
#include "rank/node_monitor_link.h"
#include "rank/own_use.h"

#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct process process;

static const struct region_calls own_regions = OWN_REGION_CALLS;
static const struct region_calls *_Atomic current_regions; /* own_regions, the library's, or NULL */
static struct node_shm *node_shm;                          /* NULL unless own_regions are recording */
static struct segment_address node_address;
static int64_t run_begin;
static bool is_rank_0;

/* An annotation inside a wrapped call is left out, since that call's region is to have all its energy. */
static const struct region_calls *regions_for_annotation(bool is_for_begin)
{
    return is_for_begin && wrapper_is_in_call() ? NULL : atomic_load_explicit(&current_regions, memory_order_acquire);
}

const struct region_calls *process_enter_region(const char *name)
{
    const struct region_calls *regions = atomic_load_explicit(&current_regions, memory_order_acquire);
    const bool is_programs_call = regions && !(process.library && process.library->is_calling());
    return is_programs_call && regions->enter(name) ? regions : NULL;
}

static void take_substep_names(void)
{
    if (node_shm && is_rank_0 && process.library)
        substep_names_copy(&node_shm->substep_names, process.library->substep_names);
}

void process_start_regions(const struct region_options *options, const struct segment_address *address,
                           bool samples_functions)
{
    struct region_options own = *options;
    node_address = *address;
    own.shm = segment_attach(address);
    own.is_shared = own.shm != NULL;
    if (!own.is_shared)
        own.shm = segment_create_private(sizeof *own.shm, &node_address);
    node_shm = own.shm;
    if (!node_shm)
        return;
    run_begin = own.begin;
    is_rank_0 = own.rank == 0;
    take_substep_names();
    regions_start(&own);
    live_figures_start(&own, own.has_other_nodes ? JOB_ENERGY_UNKNOWN : JOB_IS_ONE_NODE);
    own_use_begin(&own, true);
    current_regions = &own_regions;
    if (samples_functions && own.is_shared)
        function_sampler_start(node_shm);
}

static void list_unattached(struct buffer *pieces)
{
    struct table_sums sums;
    struct buffer visits = {0};
    table_sums_init(&sums);
    regions_list_unattached(&sums, &visits);
    const struct piece list[] = {piece_of(TABLE_VISITS, 0, visits.bytes, visits.size / sizeof(struct visit_row)),
                                 table_sums_piece(&sums, TABLE_PATHS), table_sums_piece(&sums, TABLE_REGIONS)};
    for (size_t i = 0; i < COUNT_OF(list); i++)
        if (list[i].head.count > 0)
            piece_append(pieces, &list[i]);
    table_sums_clear(&sums);
    buffer_free(&visits);
}

void process_stop_regions(struct buffer *pieces)
{
    if (!node_shm)
        return;
    current_regions = process.library ? &process.library->regions : NULL;
    own_use_cancel();
    const bool has_no_caller = live_figures_stop(), has_stopped = function_sampler_stop();
    regions_stop(clock_now() - run_begin);
    if (pieces) {
        regions_await_agent();
        list_unattached(pieces);
    }
    if (regions_release() && has_stopped && has_no_caller)
        segment_detach(node_shm, &node_address);
    node_shm = NULL;
}

void process_note_file(const char *path)
{
    if (process.launch_shm)
        text_copy(process.launch_shm->path, sizeof process.launch_shm->path, path);
}

static void join_launchers_run(void)
{
    struct run_shm *run = segment_attach(&process.launch.membership.shm);
    if (run && run->is_measuring)
        process_start_regions(&(struct region_options){.begin = run->begin, .rank = process.launch.rank},
                              &run->node_shm, run->samples_functions);
    segment_detach(run, &process.launch.membership.shm);
}

/* Whether this process runs the very file that the launcher started on all ranks, and has MPI. A script or an
 * interpreter could start another program on some ranks, or keep the preload from them. */
static bool is_launched_mpi_program(void)
{
    struct stat program;
    return process.launch.program_inode && stat("/proc/self/exe", &program) == 0 &&
           program.st_dev == process.launch.program_device && program.st_ino == process.launch.program_inode &&
           programs_mpi_is_loaded();
}

static void leave_runs_in_child(void)
{
    slots_stop();
    rank_run_forget();
}

/* An excluded program still has its MPI calls wrapped if other nodes may wait for it in MPI_Init, because their
 * environment may lack PM_MPI_EXCLUDE. Rank 0's setting then decides for all. */
static bool is_left_alone(void)
{
    return program_is_excluded() && !(process.is_on_all_ranks && job_identity_find().nodes > 1);
}

static void start_wrapping(bool is_launched)
{
    pthread_atfork(NULL, NULL, leave_runs_in_child);
    if (is_launched) {
        process.launch_shm = segment_attach(&process.launch.shm);
        join_launchers_run();
    }
    ranges_connect(regions_for_annotation);
    slots_wrap_at_start();
#ifndef REGISTER_ARGUMENTS
    /* Calls can't be wrapped on this processor, so an MPI program's run lasts from its start to its exit. */
    if (programs_mpi_is_loaded()) {
        rank_run_before_init(false, 0);
        rank_run_after_init(true, 0);
    }
#endif
}

__attribute__((constructor)) static void start_process(void)
{
    struct caller_state caller;
    caller_state_save(&caller);
    const bool is_launched = launch_find(&process.launch);
    process.is_on_all_ranks = is_launched_mpi_program();
    if (is_left_alone())
        slots_stop();
    else
        start_wrapping(is_launched);
    caller_state_restore(&caller, 0);
}

__attribute__((destructor)) static void end_process(void)
{
    static struct run_left left;
    struct caller_state caller;
    caller_state_save(&caller);
    own_use_end(rank_run_is_open());
    caller_state_restore(&caller, 0);
    regions_await_agent();
    if (!rank_run_at_exit() && process.launch.exec_pid == getpid())
        node_monitor_leave(&(struct run_leave){.membership = process.launch.membership, .ending = RUN_HAS_EXITED}, NULL,
                           NULL, &left);
}

/* By default, AddressSanitizer ends a program in which another library is loaded before its own. A program's own
 * definition of this function overrides the preload's. */
PUBLIC const char *__asan_default_options(void) // NOLINT(bugprone-reserved-identifier,cert-dcl*)
{
    return "verify_asan_link_order=0";
}

PUBLIC const struct preload_calls *pm_mpi_preload_attach(const struct library_calls *library)
{
    static const struct preload_calls preload = {
        .sampler = {.start = function_sampler_start, .stop = function_sampler_stop},
        .note_file = process_note_file,
        .has_run = rank_run_is_open,
        .cancel_run = rank_run_cancel,
        .region_begin = regions_begin,
        .region_end = regions_end,
        .mark = rank_marks_put,
        .barrier = rank_run_barrier,
        .take_substep_names = take_substep_names,
        .take_work = live_figures_put_work,
        .energy = live_figures_energy};
    if (process.library || process.other_version[0])
        return NULL;
    if (strcmp(library->version, PM_MPI_VERSION) != 0) {
        text_copy(process.other_version, sizeof process.other_version, library->version);
        return NULL;
    }
    process.library = library;
    atomic_compare_exchange_strong(&current_regions, &(const struct region_calls *){NULL}, &library->regions);
    return &preload;
}
