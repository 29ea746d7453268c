#include "library/mpi/rank_tables.h"

#include "common/base/message.h"
#include "library/mpi/table_merge.h"
#include "rank/regions.h"

struct rank_tables {
    struct agent_link *agent;
    struct table_sums sums;
    struct buffer visits;
    enum table_id next; /* to fetch: TABLE_VISITS, TABLE_PATHS and TABLE_REGIONS are consecutive */
};

static void begin(void *self, enum table_round round)
{
    (void)round;
    struct rank_tables *tables = self;
    regions_list_unattached(&tables->sums, &tables->visits);
}

static enum fetch fetch(void *self, struct piece *piece)
{
    struct rank_tables *tables = self;
    if (tables->next > TABLE_REGIONS)
        return FETCH_DONE;
    *piece = tables->next == TABLE_VISITS
                 ? piece_of(TABLE_VISITS, 0, tables->visits.bytes, tables->visits.size / sizeof(struct visit_row))
                 : table_sums_piece(&tables->sums, tables->next);
    tables->next++;
    return FETCH_GIVEN;
}

static bool has_room(void *self)
{
    struct agent_link *agent = ((struct rank_tables *)self)->agent;
    agent_link_watch(agent, clock_now());
    return connection_flush(&agent->helper.connection) == 0;
}

static void deliver(void *self, struct piece piece)
{
    connection_send_with_body(&((struct rank_tables *)self)->agent->helper.connection, AGENT_RANK_PIECE, &piece.head,
                              sizeof piece.head, piece.rows, piece_size(&piece));
}

static void end(void *self)
{
    (void)self;
}

static void send_to_agent(MPI_Comm node, struct agent_link *agent)
{
    struct rank_tables tables = {.agent = agent, .next = TABLE_VISITS};
    struct table_merge merge;
    table_sums_init(&tables.sums);
    int is_ready = table_merge_create(
        &merge, node,
        &(struct merge_client){
            .self = &tables, .begin = begin, .fetch = fetch, .has_room = has_room, .deliver = deliver, .end = end});
    PMPI_Allreduce(MPI_IN_PLACE, &is_ready, 1, MPI_INT, MPI_MIN, node);
    if (is_ready)
        table_merge_run(&merge, ROUND_FINAL);
    table_merge_destroy(&merge);
    table_sums_clear(&tables.sums);
    buffer_free(&tables.visits);
}

bool rank_tables_collect(const struct topology *topology, struct agent_link *agent)
{
    /* For each kind of error, and for these two facts: the lowest rank of which it is true, or INT_MAX. */
    enum { HAS_REGIONS = REGION_ERROR_COUNT, HAS_UNATTACHED, FACTS };
    int first[FACTS];
    for (int error = 0; error < REGION_ERROR_COUNT; error++)
        first[error] = regions_error((enum region_error)error) ? topology->rank : INT_MAX;
    first[HAS_REGIONS] = regions_count_logs(false) > 0 ? topology->rank : INT_MAX;
    first[HAS_UNATTACHED] = regions_count_logs(true) > 0 ? topology->rank : INT_MAX;
    PMPI_Allreduce(MPI_IN_PLACE, first, FACTS, MPI_INT, MPI_MIN, topology->all);

    for (int error = 0; error < REGION_ERROR_COUNT; error++)
        if (first[error] == topology->rank)
            message("on rank %d, %s. The totals are still right.", topology->rank,
                    regions_error((enum region_error)error));
    if (first[HAS_UNATTACHED] != INT_MAX)
        send_to_agent(topology->node, agent);
    return first[HAS_REGIONS] != INT_MAX;
}
