#include "node_monitor/node_start.h"

#include "common/base/message.h"
#include "common/base/text.h"
#include "common/helpers/readers.h"
#include "common/settings/budgets.h"
#include "common/shm/node_shm.h"
#include "common/tables/counter_table.h"
#include "rank/rank_counters.h"

#include <stdlib.h>
#include <unistd.h>

#define LONGEST_READER_START (3 * SECOND)

/* A view is a set of GPUs that a member can reach. Each has up to two readers, and an agent takes 64. The node list
 * of a detailed timeline is assumed to name about USUAL_NAMED_NODES. */
enum { MOST_VIEWS = 31, USUAL_NAMED_NODES = 8 };

static struct agent_start start;
static struct segment_address counts_address;
static int views[MOST_VIEWS];
static size_t view_count;

static bool has_reader(int view)
{
    for (size_t i = 0; i < view_count; i++)
        if (views[i] == view)
            return true;
    return false;
}

bool node_start_misses_devices(const struct member *member)
{
    return member->view.devices != 0 && !has_reader(member->view.key);
}

/* Has the member start readers for its view. Returns whether they have all started. */
static bool start_readers(struct member *member, const struct reader_address *address)
{
    struct received answer;
    const struct run_readers request = {
        .address = *address, .sources = start.settings.sources, .node_rank = (int)view_count};
    views[view_count++] = member->view.key;
    member_send(member, RUN_START_READERS, &request, sizeof request);
    const int64_t deadline = clock_now() + LONGEST_READER_START;
    return connection_keep_descriptors(&member->connection, deadline) &&
           connection_await(&member->connection, &answer, deadline) && answer.size == sizeof(bool) &&
           *(const bool *)answer.data;
}

static int by_rank(const void *a, const void *b)
{
    return (*(struct member *const *)a)->job.rank - (*(struct member *const *)b)->job.rank;
}

/* Starts the readers, and fills in the node's row. Returns the listening socket that the readers have connected to. */
static int describe_node(struct members *members, struct node_rows *rows)
{
    static void *joining[MAX_MEMBERS];
    size_t count = 0;
    for (struct member *member = members->list; member < members->list + members->count; member++)
        if (member->state == MEMBER_JOINING)
            joining[count++] = member;
    qsort(joining, count, sizeof *joining, by_rank);

    struct affinity affinity = {0};
    struct reader_address address;
    const int listener = readers_listen(&address);
    bool has_unread_devices = false;
    uint64_t gpu_devices = 0;
    for (size_t i = 0; i < count; i++) {
        struct member *member = joining[i];
        affinity_add(&affinity, &member->cpus, (int)i);
        gpu_devices |= member->view.devices;
        if (!has_reader(member->view.key))
            has_unread_devices |=
                (view_count == MOST_VIEWS || !start_readers(member, &address)) && member->view.devices != 0;
        rows->wait(0);
    }
    rows->ranks = (int)max_i64((int64_t)count, members->lead.job.node_ranks);
    start.node = placement_describe_node(&affinity, members->lead.job.rank, rows->ranks);
    start.node.gpu_devices = gpu_devices;
    if (has_unread_devices)
        text_copy(start.node.problem, sizeof start.node.problem,
                  "a rank with GPUs of its own could not start a reader for them");
    return listener;
}

/* PAPI counts for the thread that called MPI_Init, so a run without MPI has nothing to count. */
static void prepare_counts(const struct members *members, struct node_rows *rows, struct run_begun *begun)
{
    static struct counter_table table;
    counter_table_init(&table, &begun->settings.counters);
    rows->count_width = table.counted.column_count;
    if (rows->count_width == 0 || members->lead.job.is_spawned)
        return;
    if (members->lead.kind == RUN_OF_MPI) {
        struct rank_counters probe;
        rank_counters_init(&probe, &table.counted);
        rank_counters_probe(&probe, &begun->events);
        rank_counters_close(&probe);
        rows->counts = segment_create(sizeof *rows->counts, &counts_address);
    } else if (members->has_first) {
        message("PAPI's events are not counted for a program without MPI, so their columns are NaN.");
    }
}

struct node_shm *node_start(struct members *members, struct node_rows *rows, struct run_begun *begun)
{
    const struct job_identity *job = &members->lead.job;
    const struct timeline_options *timeline = &begun->settings.timeline;
    start.settings = begun->settings;
    start.job = (struct job_shape){
        .node_index = job->node_index,
        .nodes = job->nodes,
        .detail_nodes = timeline_names_nodes(timeline) ? min_i64(job->nodes, USUAL_NAMED_NODES) : job->nodes};
    const int listener = describe_node(members, rows);
    struct node_shm *node_shm = node_shm_create(&start.node_shm);
    const bool is_open = agent_link_open(&rows->agent, &start, listener) && node_shm;
    if (listener)
        close(listener);
    if (!is_open) {
        message("the node has no memory to spare, so it is not measured.");
        return NULL;
    }
    rows->nodes = job->nodes;
    rows->has_gauges = begun->settings.per_node;
    begun->node_shm = start.node_shm;
    prepare_counts(members, rows, begun);
    node_rows_list_tables(rows, ROUND_OPENING, &rows->unwritten.tables);
    return node_shm;
}

void node_start_describe_member(const struct member *member, const struct node_rows *rows, struct run_begun *begun)
{
    const struct timeline_options *timeline = &begun->settings.timeline;
    const bool keeps_detail = timeline_keeps_detail(timeline, start.node.host, start.job.node_index);
    const bool any_keeps_detail = timeline_names_nodes(timeline) || timeline->has_window;
    begun->counts = member->job.is_spawned ? (struct segment_address){0} : counts_address;
    begun->visit_capacity = budget_visits(timeline, member->job.rank, (int)max_i64(1, member->job.ranks), keeps_detail,
                                          any_keeps_detail ? start.job.detail_nodes * rows->ranks : 0);
    begun->visits_from = keeps_detail ? timeline->from : 0;
    begun->visits_until = keeps_detail ? timeline->until : INT64_MAX;
}
