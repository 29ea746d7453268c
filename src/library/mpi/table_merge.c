#include "library/mpi/table_merge.h"

#include "common/base/backoff.h"
#include "library/mpi/errors.h"

#include <stdlib.h>

/* clocks.c uses tag 1 on the same communicator. */
enum { TAG_ASK = 2, TAG_PACKET };

/* A mark that does the merge's work handles at most this much. */
enum { BYTES_PER_ADVANCE = 1 << 20 };

/* A subtree is a range of `span` consecutive ranks that starts with its root. Returns the span of each child's subtree;
 * the last child's may be less. */
static int child_span(int span)
{
    return (span - 1 + MERGE_FAN_OUT - 1) / MERGE_FAN_OUT;
}

static void find_neighbours(struct table_merge *merge)
{
    int rank, span;
    PMPI_Comm_rank(merge->comm, &rank);
    PMPI_Comm_size(merge->comm, &span);
    for (int root = 0; root != rank;) {
        const int stride = child_span(span), child = root + 1 + (rank - root - 1) / stride * stride;
        span = (int)min_i64(stride, root + span - child);
        merge->parent = root;
        root = child;
    }
    for (int child = rank + 1; child < rank + span; child += child_span(span))
        merge->children[merge->child_count++] = (struct merge_child){.rank = child, .request = MPI_REQUEST_NULL};
}

bool table_merge_create(struct table_merge *merge, MPI_Comm comm, const struct merge_client *client)
{
    *merge = (struct table_merge){
        .client = *client, .comm = comm, .parent = -1, .round = ROUND_CHECKPOINT, .sending = MPI_REQUEST_NULL};
    table_sums_init(&merge->sums);
    find_neighbours(merge);
    merge->filling = merge->messages = malloc((2 + (size_t)merge->child_count) * sizeof *merge->messages);
    for (int i = 0; merge->messages && i < merge->child_count; i++)
        merge->children[i].message = &merge->messages[2 + i];
    return merge->messages != NULL;
}

void table_merge_destroy(struct table_merge *merge)
{
    table_sums_clear(&merge->sums);
    free(merge->messages);
}

static void receive_from(struct table_merge *merge, struct merge_child *child)
{
    child->has_message = false;
    PMPI_Irecv(child->message, sizeof *child->message, MPI_BYTE, child->rank, TAG_PACKET, merge->comm, &child->request);
}

void table_merge_start(struct table_merge *merge, enum table_round round)
{
    /* Static, because the send is never waited for. */
    static const int rounds[] = {ROUND_OPENING, ROUND_CHECKPOINT, ROUND_FINAL, ROUND_DETAILS};
    for (struct merge_child *child = merge->children; child < merge->children + merge->child_count; child++) {
        MPI_Request request = MPI_REQUEST_NULL;
        child->is_done = false;
        receive_from(merge, child);
        PMPI_Isend(&rounds[round], 1, MPI_INT, child->rank, TAG_ASK, merge->comm, &request);
        PMPI_Request_free(&request);
    }
    merge->round = round;
    merge->is_busy = merge->has_own = true;
    merge->next_sum = TABLE_PATHS;
    merge->filling->packet.size = 0;
    merge->client.begin(merge->client.self, round);
}

static bool start_if_asked(struct table_merge *merge)
{
    int is_asked = 0, round;
    /* Probes twice, because the first probe may only make MPI take the message in. */
    for (int probe = 0; probe < 2 && !is_asked; probe++)
        PMPI_Iprobe(merge->parent, TAG_ASK, merge->comm, &is_asked, MPI_STATUS_IGNORE);
    if (is_asked &&
        CALL_SUCCEEDS(PMPI_Recv(&round, 1, MPI_INT, merge->parent, TAG_ASK, merge->comm, MPI_STATUS_IGNORE)))
        table_merge_start(merge, (enum table_round)round);
    return is_asked;
}

static enum fetch fetch_from_child(struct table_merge *merge, struct merge_child *child)
{
    while (!child->is_done) {
        if (!child->has_message) {
            if (!request_is_complete(&child->request) || mpi_has_failed)
                return FETCH_LATER;
            child->has_message = true;
            child->offset = 0;
        }
        const struct packet *packet = &child->message->packet;
        if (piece_next(packet->bytes, packet->size, &child->offset, &merge->piece))
            return FETCH_GIVEN;
        child->is_done = child->message->is_last;
        if (!child->is_done)
            receive_from(merge, child);
    }
    return FETCH_DONE;
}

/* Puts the next piece in `merge->piece`: from this rank's own tables, or else from its children's. */
static enum fetch fetch_piece(struct table_merge *merge)
{
    const bool keeps_order = merge->round != ROUND_CHECKPOINT;
    enum fetch result = merge->has_own ? merge->client.fetch(merge->client.self, &merge->piece) : FETCH_DONE;
    merge->has_own = result != FETCH_DONE;
    for (int i = 0; i < merge->child_count && (result == FETCH_DONE || (result == FETCH_LATER && !keeps_order)); i++) {
        const enum fetch fetched = fetch_from_child(merge, &merge->children[i]);
        if (fetched != FETCH_DONE)
            result = fetched;
    }
    return result;
}

/* Sends the packet that is being filled. False if the parent has not yet taken the packet before. */
static bool send_packet(struct table_merge *merge, bool is_last)
{
    struct merge_message *message = merge->filling;
    if (!request_is_complete(&merge->sending))
        return false;
    message->is_last = is_last;
    PMPI_Issend(message, (int)(offsetof(struct merge_message, packet.bytes) + message->packet.size), MPI_BYTE,
                merge->parent, TAG_PACKET, merge->comm, &merge->sending);
    merge->filling = &merge->messages[message == merge->messages];
    merge->filling->packet.size = 0;
    return true;
}

/* Passes the current piece to the parent, or to the client on rank 0. Returns whether all its rows have gone. */
static bool pass_on_piece(struct table_merge *merge)
{
    if (merge->parent < 0) {
        if (!merge->client.has_room(merge->client.self))
            return false;
        merge->client.deliver(merge->client.self, merge->piece);
        return true;
    }
    while (!packet_take(&merge->filling->packet, &merge->piece))
        if (!send_packet(merge, false))
            return false;
    return true;
}

/* Returns whether the round is over. */
static bool end_round(struct table_merge *merge)
{
    if (merge->parent < 0)
        merge->client.end(merge->client.self);
    else if (!send_packet(merge, true))
        return false;
    table_sums_clear(&merge->sums);
    merge->is_busy = false;
    return true;
}

/* Makes the next piece the current one. Below rank 0, a piece of a summed table is added to the sums instead, and the
 * sums are passed on after everything else. */
static enum fetch take_piece(struct table_merge *merge)
{
    const enum fetch fetched = fetch_piece(merge);
    if (fetched == FETCH_GIVEN && merge->parent >= 0 && table_is_summed(merge->piece.head.table)) {
        table_sums_add(&merge->sums, &merge->piece);
    } else if (fetched == FETCH_DONE && merge->parent >= 0 && table_is_summed(merge->next_sum)) {
        merge->piece = table_sums_piece(&merge->sums, merge->next_sum);
        merge->next_sum = table_next_summed(merge->next_sum);
        merge->has_piece = true;
        return FETCH_GIVEN;
    } else {
        merge->has_piece = fetched == FETCH_GIVEN;
    }
    return fetched;
}

bool table_merge_advance(struct table_merge *merge)
{
    bool has_worked = false;
    if (!merge->is_busy && (merge->parent < 0 || !(has_worked = start_if_asked(merge))))
        return false;
    for (size_t bytes = 0; merge->is_busy && bytes < BYTES_PER_ADVANCE; has_worked = true) {
        if (!merge->has_piece) {
            const enum fetch fetched = take_piece(merge);
            if (fetched != FETCH_GIVEN)
                return (fetched == FETCH_DONE && end_round(merge)) || has_worked;
            bytes += piece_size(&merge->piece);
        }
        const uint32_t rows = merge->piece.head.count;
        if (merge->has_piece && !pass_on_piece(merge))
            return has_worked || merge->piece.head.count < rows;
        merge->has_piece = false;
    }
    return has_worked;
}

void table_merge_run(struct table_merge *merge, enum table_round round)
{
    for (int64_t since = clock_now(); !mpi_has_failed;) {
        if (!merge->is_busy && merge->round == round && request_is_complete(&merge->sending))
            return;
        if (!merge->is_busy && merge->round != round && merge->parent < 0)
            table_merge_start(merge, round);
        if ((merge->is_busy || merge->round != round) && table_merge_advance(merge))
            since = clock_now();
        else
            back_off(since);
    }
}
