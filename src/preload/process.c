#include "preload/process.h"

#include "common/base/text.h"
#include "common/shm/run_shm.h"
#include "preload/programs_mpi.h"
#include "preload/rank_marks.h"
#include "preload/rank_run.h"
#include "preload/slots.h"
#include "preload/threads.h"
#include "rank/node_monitor_link.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct process process;

static const struct region_calls own_regions = {.enter = regions_enter, .leave = regions_leave};
static const struct region_calls *_Atomic present_regions;
static struct node_shm *node_shm;
static struct segment_address node_address;
static int64_t begin;

const struct region_calls *process_enter_region(const char *name, _Atomic uint64_t *known)
{
    const struct region_calls *regions = atomic_load_explicit(&present_regions, memory_order_acquire);
    const bool is_programs = regions && !(process.library && process.library->is_calling());
    return is_programs && regions->enter(name, known) ? regions : NULL;
}

void process_start_regions(const struct region_options *options, const struct segment_address *address,
                           bool samples_functions)
{
    struct region_options own = *options;
    node_address = *address;
    own.shm = segment_attach(address);
    own.is_shared = own.shm != NULL;
    node_shm = own.shm = own.is_shared ? own.shm : segment_create_private(sizeof *own.shm, &node_address);
    if (!node_shm)
        return;
    begin = own.begin;
    regions_start(&own);
    present_regions = &own_regions;
    if (samples_functions && own.is_shared)
        threads_start_sampling(node_shm);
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
    present_regions = process.library ? &process.library->regions : NULL;
    const bool has_stopped = threads_stop_sampling();
    regions_stop(clock_now() - begin);
    if (pieces) {
        regions_await_agent();
        list_unattached(pieces);
    }
    if (regions_release() && has_stopped)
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
    struct run_shm *run = segment_attach(&process.launch.ticket.shm);
    if (run && run->is_measuring)
        process_start_regions(&(struct region_options){.begin = run->begin, .rank = process.launch.rank},
                              &run->node_shm, run->samples_functions);
    segment_detach(run, &process.launch.ticket.shm);
}

/* A script or an interpreter could start another program on some ranks, or keep the preload from them. */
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

__attribute__((constructor)) static void start_process(void)
{
    const int error = errno;
    pthread_atfork(NULL, NULL, leave_runs_in_child);
    if (launch_find(&process.launch)) {
        process.launch_shm = segment_attach(&process.launch.shm);
        process.is_on_all_ranks = is_launched_mpi_program();
        join_launchers_run();
    }
    slots_wrap_first();
#ifndef REGISTER_ARGUMENTS
    /* No call is seen on this processor, so the run of a program that has MPI is its whole life. */
    if (programs_mpi_is_loaded()) {
        rank_run_before_init(false);
        rank_run_after_init(true, 0);
    }
#endif
    errno = error;
}

__attribute__((destructor)) static void end_process(void)
{
    static struct run_left left;
    regions_await_agent();
    if (!rank_run_at_exit() && process.launch.leaver == getpid())
        node_monitor_leave(&(struct run_leave){.ticket = process.launch.ticket, .ending = RUN_HAS_EXITED}, NULL, NULL,
                           &left);
}

/* AddressSanitizer ends a program in which another library is loaded before its own, unless this says otherwise. A
 * program's own definition comes first. */
PUBLIC const char *__asan_default_options(void) // NOLINT(bugprone-reserved-identifier,cert-dcl*)
{
    return "verify_asan_link_order=0";
}

PUBLIC const struct preload *pm_mpi_preload_attach(const struct core *core)
{
    static const struct preload preload = {.sampler = {threads_start_sampling, threads_stop_sampling},
                                           .note_file = process_note_file,
                                           .has_run = rank_run_is_open,
                                           .give_way = rank_run_give_way,
                                           .region_begin = regions_begin,
                                           .region_end = regions_end,
                                           .mark = rank_marks_put,
                                           .barrier = rank_run_barrier};
    if (process.library || process.other_version[0])
        return NULL;
    if (strcmp(core->version, PM_MPI_VERSION) != 0) {
        text_copy(process.other_version, sizeof process.other_version, core->version);
        return NULL;
    }
    process.library = core;
    atomic_compare_exchange_strong(&present_regions, &(const struct region_calls *){NULL}, &core->regions);
    return &preload;
}
