#include "node_monitor/serve_ranks.h"

#include "common/base/message.h"
#include "common/base/text.h"
#include "common/base/thread.h"
#include "common/base/units.h"
#include "common/base/watchdog.h"
#include "common/output/provenance.h"
#include "common/output/summary.h"
#include "common/settings/budgets.h"
#include "common/shm/node_shm.h"
#include "node_monitor/disk_tasks.h"
#include "node_monitor/disk_worker.h"
#include "node_monitor/node_start.h"
#include "rank/rank_counters.h"

#include <unistd.h>

#define POLL_PERIOD (100 * MILLISECOND)

/* The agent has a second's row no sooner than this after the second. */
#define SHORTEST_LAG (250 * MILLISECOND)

/* The wait for the node's other ranks, counted from when the last rank came. */
#define LONGEST_WAIT_FOR_RANKS SECOND

/* How long a rank may wait for the disk. At the end, the time counts from when the disk last answered. */
#define LONGEST_WAIT_AT_START (500 * MILLISECOND)
#define LONGEST_WAIT_FOR_RENDEZVOUS (3 * SECOND)
#define LONGEST_SILENCE_AT_END (22 * SECOND)

/* Every node of an MPI job begins this long after MPI_Init if its meters are ready, and so all begin together. */
#define COMMON_START (250 * MILLISECOND)

/* A program that goes on to call MPI_Init cancels its first run, so such a run waits this long before it touches the
 * disk. The first node writes before the others, so that they find its rendezvous file. */
#define FIRST_NODES_DELAY (600 * MILLISECOND)
#define OTHER_NODES_DELAY (1100 * MILLISECOND)

static struct members members;
static struct node_rows rows;
static struct run_begun begun;
static struct segment_address shm_address;
static struct node_shm *node_shm; /* NULL unless the node is measured */
static bool has_created_rendezvous, has_head, has_unread_devices;
static int64_t last_checkpoint, checkpoint_work;

static bool is_mpi(void)
{
    return members.lead.kind == RUN_OF_MPI;
}

static bool began_with_job(void)
{
    return members.lead.awaits_all_ranks && !members.lead.job.is_spawned;
}

static void serve(int64_t deadline)
{
    members_serve(&members, deadline);
}

/* Returns whether the worker is idle. */
static bool await_disk(int64_t longest_wait)
{
    for (const int64_t deadline = clock_now() + longest_wait; !disk_worker_is_idle() && clock_now() < deadline;)
        serve(deadline);
    return disk_worker_is_idle();
}

/* Waits for as long as the disk keeps answering. Returns whether the worker is idle. */
static bool await_disk_at_end(void)
{
    struct watchdog watchdog = {.last_check = clock_now()};
    for (uint64_t progress = 0; !await_disk(POLL_PERIOD); progress = disk_worker_progress())
        if (watchdog_check(&watchdog, clock_now(), disk_worker_progress() != progress) >= LONGEST_SILENCE_AT_END)
            return false;
    return true;
}

/* The worker must be idle. */
static void give_task(void (*task)(void))
{
    struct delivery *delivery = &disk.delivery;
    if (!delivery_is_first(delivery)) {
        delivery->job = members.lead.job;
        delivery->kind = members.lead.kind;
        delivery->run_key = members.lead.run_key;
        delivery->settings = members.lead.settings;
        disk.file.attributes = members.lead.attributes;
    }
    disk.is_first = members.has_first;
    disk_worker_give(task);
}

/* The rendezvous file is made before rank 0 calls MPI_Init, so that the other nodes find it when MPI_Init returns. */
static void answer_entries(void)
{
    if (is_mpi() && members.has_first && !has_created_rendezvous && disk_worker_is_idle()) {
        const struct settings *settings = &members.lead.settings;
        has_created_rendezvous = true;
        give_task(disk_task_create_rendezvous);
        /* A node that missed these two settings would not make the MPI calls that they ask for. */
        if (await_disk(settings->sync || settings->all_ranks ? LONGEST_SILENCE_AT_END : LONGEST_WAIT_AT_START) &&
            !settings->disable)
            give_task(disk_task_open_file);
    }
    for (size_t i = 0; i < members.count; i++) {
        const struct run_membership membership = {.shm = shm_address, .member = (int32_t)i};
        if (members.list[i].state == MEMBER_ENTERING)
            member_answer(&members.list[i], RUN_ENTERED, &membership, sizeof membership);
    }
}

/* The job's first process may read the file next, so it waits for the file, unless the other nodes may run on for
 * long. */
static bool waits_for_end(const struct member *member)
{
    return member->carries_part || (job_identity_is_first(&member->job) && member->ending == RUN_HAS_FINALIZED);
}

/* Tells the agent of members that have come, and keeps the CPU time of those that are leaving. */
static void list_processes(void)
{
    for (struct member *member = members.list; node_shm && member < members.list + members.count; member++) {
        if (!member->is_listed && member->state != MEMBER_GONE)
            agent_link_add_process(&rows.agent, member->pid);
        member->is_listed = true;
        if (member->state == MEMBER_LEAVING)
            agent_link_note_leaving(&rows.agent, member->pid);
    }
}

static void answer_leaves(void)
{
    static int64_t waiting_since;
    static const struct run_left nothing;
    list_processes();
    for (struct member *member = members.list; member < members.list + members.count; member++) {
        if (member->state != MEMBER_LEAVING)
            continue;
        waiting_since = waiting_since ? waiting_since : clock_now();
        if (!waits_for_end(member) || clock_now() - waiting_since > 3 * LONGEST_WAIT_FOR_RANKS)
            member_answer(member, RUN_LEFT, &nothing, sizeof nothing);
    }
}

/* If ranks enter before MPI_Init, all have entered by the time one joins. Otherwise the launcher's count, if any,
 * says how many to expect. */
static bool have_all_joined(void)
{
    const struct run_entry *lead = &members.lead;
    const size_t joining = members_count(&members, MEMBER_JOINING);
    const bool are_all_known =
        lead->awaits_all_ranks || (lead->job.node_ranks > 0 && joining >= (size_t)lead->job.node_ranks);
    const int64_t timeout = (are_all_known ? 5 : 1) * LONGEST_WAIT_FOR_RANKS;
    return joining > 0 && ((are_all_known && joining == members.count) || clock_now() - members.last_arrival > timeout);
}

/* Waits for the node's processes to join. False if the run is cancelled, or no process is left to measure. */
static bool await_members(void)
{
    while (!members.is_cancelled && !have_all_joined()) {
        serve(clock_now() + POLL_PERIOD);
        answer_entries();
        if (members.count > 0 ? !members_any_running(&members) : clock_now() - members.last_arrival > 10 * SECOND)
            return false;
        answer_leaves();
    }
    return !members.is_cancelled;
}

/* Rank 0's settings hold for the whole of an MPI job. */
static void choose_settings(void)
{
    begun.settings = members.has_first_settings ? members.first_settings : members.lead.settings;
    if (!is_mpi() || members.has_first)
        return;
    give_task(disk_task_find_rendezvous);
    begun.needs_carrying = !await_disk(LONGEST_WAIT_FOR_RENDEZVOUS) || !disk.found.number;
    if (!begun.needs_carrying)
        begun.settings = disk.found.settings;
}

/* A job of one node can warn at the start, without waiting for the parts to be joined. */
static void warn_of_own_meters(void)
{
    static struct summary summary;
    struct piece piece;
    const struct buffer *tables = &rows.unwritten.tables;
    begun.has_warned_of_meters = is_mpi() && members.has_first && rows.ranks >= members.lead.job.ranks;
    for (size_t offset = 0; piece_next(tables->bytes, tables->size, &offset, &piece);)
        summary_add(&summary, &piece);
    if (begun.has_warned_of_meters)
        summary_warn_of_meters(&summary);
}

static void *wake_on_marks(void *unused)
{
    for (;;) {
        sem_wait(&rows.shm->news);
        members_wake();
    }
    return unused;
}

static void begin(void)
{
    pthread_t thread;
    choose_settings();
    if (begun.settings.disable || !(node_shm = node_start(&members, &rows, &begun)))
        return;
    warn_of_own_meters();
    if (begun.settings.idle.duration > 0 && !members.lead.expects_mpi)
        node_rows_measure_idle(&rows, begun.settings.idle.duration);
    if (members.has_first && is_mpi() && await_disk(LONGEST_WAIT_AT_START))
        text_copy(begun.path, sizeof begun.path, disk.file.writer.status.path);
    const bool begins_with_others = began_with_job() && rows.ranks < members.lead.job.ranks;
    for (const int64_t due = members.first_join + COMMON_START + begun.settings.idle.duration;
         begins_with_others && clock_now() < due;)
        serve(due);

    struct run_shm *shm = rows.shm;
    list_processes();
    begun.is_measuring = true;
    shm->begin = begun.begin = clock_now();
    agent_link_begin(&rows.agent, begun.begin);
    shm->node_shm = begun.node_shm;
    shm->samples_functions = begun.settings.functions;
    shm->wants_each_mark = rows.agent.shm->has_fast_meter;
    shm->is_measuring = true;
    thread_start(&thread, "marks", wake_on_marks, NULL);
}

/* The lowest joining rank that shares memory with this process makes the node's marks. NULL if there is none. */
static const struct member *choose_marking_rank(void)
{
    const struct member *marking_rank = NULL;
    for (const struct member *member = members.list; member < members.list + members.count; member++)
        if (member->state == MEMBER_JOINING && member->shares_memory && !member->job.is_spawned &&
            (!marking_rank || member->job.rank < marking_rank->job.rank))
            marking_rank = member;
    return marking_rank;
}

static void answer_joins(const struct member *marking_rank)
{
    for (struct member *member = members.list; member < members.list + members.count; member++) {
        if (member->state != MEMBER_JOINING)
            continue;
        begun.makes_marks = member == marking_rank;
        if (node_shm)
            node_start_describe_member(member, &rows, &begun);
        has_unread_devices |= node_shm && node_start_misses_devices(member);
        if (job_identity_is_first(&member->job) && is_mpi())
            member_give_messages(member);
        member_answer(member, RUN_BEGUN, &begun, sizeof begun);
    }
}

static void fill_head(struct part_head *head)
{
    const struct run_entry *lead = &members.lead;
    const int covered_ranks = lead->job.is_spawned ? 0 : rows.ranks;
    *head = (struct part_head){
        .facts = {.covered_ranks = covered_ranks,
                  .has_gauges = rows.has_gauges,
                  .has_functions = begun.settings.functions,
                  .since_init_s = began_with_job() ? to_seconds(begun.begin - members.first_join) : NAN,
                  .start_unix_s = to_seconds(clock_read(CLOCK_REALTIME) - (clock_now() - begun.begin)),
                  .node = rows.agent.node,
                  .opening = rows.opening},
        .attributes = lead->attributes,
        .counters = begun.settings.counters};
    text_copy(head->attributes.affinity, sizeof head->attributes.affinity, rows.agent.node.place.affinity);
    if (lead->attributes.affinity[0])
        text_join(head->attributes.affinity, sizeof head->attributes.affinity, " ", "%s", lead->attributes.affinity);
    counter_kinds_describe(head->attributes.counter_kinds, sizeof head->attributes.counter_kinds,
                           &begun.settings.counters, &begun.events);
    part_name(disk.delivery.part.name, covered_ranks);
    disk.file.begin = begun.begin;
    disk.file.has_warned_of_meters = begun.has_warned_of_meters;
    has_head = true;
}

/* Gives the worker a task, with the unwritten rows. The worker must be idle. */
static void hand_over_rows(void (*task)(void))
{
    if (!has_head)
        fill_head(&disk.delivery.part.head);
    disk.unwritten = rows.unwritten;
    rows.unwritten = (struct unwritten){0};
    give_task(task);
}

static void write_if_due(void)
{
    static int64_t next_write;
    const int64_t now = clock_now(), age = now - begun.begin;
    const int64_t delay_without_mpi = members.has_first ? FIRST_NODES_DELAY : OTHER_NODES_DELAY;
    const int64_t delay = is_mpi() ? 0 : delay_without_mpi;
    if (!disk_worker_is_idle() || rows.rows_taken == 0 || age < delay || now < next_write)
        return;
    if (budget_checkpoint_is_due(&last_checkpoint, age, rows.nodes, checkpoint_work)) {
        rows.unwritten.tables.size = 0;
        node_rows_list_tables(&rows, ROUND_CHECKPOINT, &rows.unwritten.tables);
        checkpoint_work = clock_now() - now;
    }
    if (rows.unwritten.seconds.size + rows.unwritten.marks.size + rows.unwritten.tables.size == 0)
        return;
    /* A checkpoint must not put off the next second's row. */
    next_write = rows.unwritten.seconds.size + rows.unwritten.marks.size > 0 ? now + part_write_period(rows.nodes) : 0;
    hand_over_rows(disk_task_write);
}

static void store_carried_part(void)
{
    if (members.carried_part.size > 0 && await_disk_at_end()) {
        disk.carried_part = members.carried_part;
        members.carried_part = (struct buffer){0};
        give_task(disk_task_store);
    }
    members.carried_part.size = 0;
    if (!members.is_cancelled)
        members_answer_cancels_and_parts();
}

/* The process that shows whether the job is suspended. The program is preferred: a launcher that waits for it is the
 * member, but does not stop when only the program does. */
static pid_t choose_watched_process(void)
{
    const pid_t program = rows.shm->program;
    if (program > 0 && getpgid(program) >= 0)
        return program;
    for (const struct member *member = members.list; member < members.list + members.count; member++)
        if (member->state == MEMBER_RUNNING)
            return member->pid;
    return 0;
}

/* Waking up is most of what this process costs. So while the program has made no mark, and nothing is pending, it
 * sleeps until the next second's row or checkpoint. */
static int64_t next_poll(void)
{
    const int64_t now = clock_now();
    if (node_shm && rows.agent.end.count - rows.rows_taken > MANY_MARKS)
        return now + MILLISECOND;
    if (!node_shm || rows.seconds_taken == 0 || rows.shm->marks_put > 0 || rows.unwritten.seconds.size > 0 ||
        members_count(&members, MEMBER_LEAVING) > 0 || !members_end_is_signalled())
        return now + POLL_PERIOD;
    const int64_t due = min_i64((rows.seconds_taken + 1) * SECOND + SHORTEST_LAG,
                                budget_next_checkpoint(last_checkpoint, rows.nodes, checkpoint_work));
    return max_i64(begun.begin + due, now + POLL_PERIOD);
}

static void measure(void)
{
    while (!members.is_cancelled && members_any_running(&members)) {
        answer_leaves();
        store_carried_part();
        if (node_shm) {
            rows.agent.shm->job_pid = choose_watched_process();
            node_rows_advance(&rows);
            write_if_due();
        }
        serve(next_poll());
        answer_entries();
        answer_joins(NULL);
    }
}

/* Ends the run, and has the worker finish the part. False if the disk stopped answering. */
static bool finish_part(void)
{
    struct piece piece;
    list_processes();
    /* Ranks that lack the preload are the job's too, but never became members. */
    if (members.count < (size_t)rows.ranks)
        agent_link_add_process(&rows.agent, 0);
    node_rows_end(&rows);
    for (size_t offset = 0; piece_next(members.rank_pieces.bytes, members.rank_pieces.size, &offset, &piece);)
        connection_send_with_body(&rows.agent.helper.connection, AGENT_RANK_PIECE, &piece.head, sizeof piece.head,
                                  piece.rows, piece_size(&piece));
    rows.late_problem = has_unread_devices ? "a rank with GPUs of its own came too late for them to be read" : NULL;
    struct buffer *tables = &rows.unwritten.tables;
    tables->size = 0;
    node_rows_list_tables(&rows, ROUND_FINAL, tables);
    const size_t tables_size = tables->size;
    node_rows_list_tables(&rows, ROUND_DETAILS, tables);
    agent_link_close(&rows.agent);
    if (!await_disk_at_end())
        return false;

    if (!has_head)
        fill_head(&disk.delivery.part.head);
    struct part_facts *facts = &disk.delivery.part.head.facts;
    provenance_add_work(&disk.delivery.part.head.attributes, &node_shm->work);
    facts->closing = rows.closing;
    facts->has_regions = node_shm->log_count > 0;
    disk.details_size = tables->size - tables_size;
    for (const struct member *member = members.list; member < members.list + members.count; member++) {
        facts->was_cut_short |= member->ending == RUN_WAS_CUT_SHORT;
        disk.has_finalized |= member->ending == RUN_HAS_FINALIZED;
        disk.part_is_carried |= member->carries_part && member->state == MEMBER_LEAVING;
    }
    disk.has_finalized &= !facts->was_cut_short;
    hand_over_rows(disk_task_finish);
    return await_disk_at_end();
}

/* One member gets the messages and the outcome: a member that waits for the end, if there is any. */
static void answer_last_leaves(bool is_done)
{
    static const struct run_left nothing;
    struct member *told = NULL;
    for (struct member *member = members.list; member < members.list + members.count; member++)
        if (member->state == MEMBER_LEAVING && (!told || waits_for_end(member)))
            told = member;
    if (told && is_done && told->carries_part)
        member_send(told, RUN_PART, disk.carried_part.bytes, disk.carried_part.size);
    if (told) {
        member_give_messages(told);
        member_answer(told, RUN_LEFT, is_done ? &disk.file.outcome : &nothing, sizeof nothing);
    }
    for (struct member *member = members.list; member < members.list + members.count; member++)
        if (member->state == MEMBER_LEAVING)
            member_answer(member, RUN_LEFT, &nothing, sizeof nothing);
}

void serve_ranks(int listener)
{
    rows.wait = serve;
    rows.shm = segment_create(sizeof *rows.shm, &shm_address);
    if (!rows.shm || sem_init(&rows.shm->news, true, 0) != 0 || !members_open(&members, listener, &shm_address) ||
        !disk_worker_start(members_wake))
        return;
    message_redirect(members_hold_message);
    if (await_members()) {
        begin();
        answer_joins(choose_marking_rank());
        measure();
    }
    rows.shm->is_measuring = false;
    rows.shm->was_cancelled = members.is_cancelled;

    if (node_shm && !members.is_cancelled) {
        members_stop_listening();
        const bool is_done = finish_part();
        if (!is_done && members.has_first)
            message(
                "the file system has not answered for 20 s, so the file is left incomplete. This node used %s in %s.",
                show_joules(rows.closing.contribution.measures.energy_j[COMPONENT_TOTAL]).text,
                show_seconds(rows.closing.time_s).text);
        answer_last_leaves(is_done);
    } else {
        if (await_disk_at_end()) {
            give_task(disk_task_cancel);
            await_disk_at_end();
        }
        members_stop_listening();
        answer_last_leaves(false);
    }
    members_answer_cancels_and_parts();
}
