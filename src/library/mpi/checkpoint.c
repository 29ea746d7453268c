#include "library/mpi/checkpoint.h"

#include "library/mpi/batch_reduce.h"

#include <string.h>

#define LOOK_PERIOD (50 * MILLISECOND)
#define SHORTEST_PERIOD SECOND
#define USUAL_LONGEST_PERIOD (60 * SECOND)

/* Rank 0 gets rows from every node, so this keeps its traffic the same at any size. */
#define PERIOD_PER_NODE (30 * MILLISECOND)

enum { FAN_OUT = 32, AGE_PER_PERIOD = 10, PERIOD_PER_WORK = 300 };
enum { TAG_ASK, TAG_ROWS };

/* The nodes of each child's subtree. */
static int child_span(int span)
{
    return (span - 1 + FAN_OUT - 1) / FAN_OUT;
}

static int own_node(const struct checkpoint *checkpoint)
{
    return checkpoint->source->topology->node_index;
}

void checkpoint_create(struct checkpoint *checkpoint, const struct snapshot_source *source)
{
    *checkpoint = (struct checkpoint){
        .source = source, .parent = -1, .span = source->topology->nodes, .request = MPI_REQUEST_NULL};
    for (int node = 0; node != own_node(checkpoint);) {
        const int span = child_span(checkpoint->span),
                  child = node + 1 + (own_node(checkpoint) - node - 1) / span * span;
        checkpoint->span = (int)min_i64(span, node + checkpoint->span - child);
        checkpoint->parent = node;
        node = child;
    }
    PMPI_Comm_dup(source->topology->monitors, &checkpoint->comm);
}

/* A request has no bytes, and the last word has one. */
static void tell_children(const struct checkpoint *checkpoint, bool is_over)
{
    static const char word = 0;
    const int node = own_node(checkpoint);
    for (int child = node + 1; child < node + checkpoint->span; child += child_span(checkpoint->span)) {
        MPI_Request request;
        PMPI_Isend(&word, is_over, MPI_BYTE, child, TAG_ASK, checkpoint->comm, &request);
        PMPI_Request_free(&request);
    }
}

/* Returns its size, or -1 if none has come. The first probe may only set MPI going. */
static int receive(struct checkpoint *checkpoint, int from, int tag)
{
    int has_come = 0, size = -1;
    MPI_Status status;
    for (int probe = 0; probe < 2 && !has_come; probe++)
        PMPI_Iprobe(from, tag, checkpoint->comm, &has_come, &status);
    if (has_come) {
        PMPI_Recv(&checkpoint->message, sizeof checkpoint->message, MPI_BYTE, from, tag, checkpoint->comm, &status);
        PMPI_Get_count(&status, MPI_BYTE, &size);
    }
    return size;
}

static void await_request(struct checkpoint *checkpoint, int64_t now)
{
    const bool is_root = checkpoint->parent < 0;
    if (is_root && !checkpoint->is_closing &&
        now < max_i64(checkpoint->due, checkpoint->source->attribution->begin + SHORTEST_PERIOD))
        return;
    const int size = is_root ? checkpoint->is_closing : receive(checkpoint, checkpoint->parent, TAG_ASK);
    if (size < 0)
        return;
    tell_children(checkpoint, size > 0);
    checkpoint->stage = size > 0 ? CHECKPOINT_OVER : CHECKPOINT_ASKED;
}

static void take_snapshot(struct checkpoint *checkpoint)
{
    snapshot_init(&checkpoint->snapshot);
    if (!checkpoint->is_closing && !snapshot_take(&checkpoint->snapshot, checkpoint->source))
        return;
    checkpoint->child = own_node(checkpoint) + 1;
    checkpoint->section = checkpoint->sent = 0;
    checkpoint->stage = CHECKPOINT_COLLECTING;
}

static void collect(struct checkpoint *checkpoint)
{
    const struct checkpoint_message *message = &checkpoint->message;
    while (checkpoint->child < own_node(checkpoint) + checkpoint->span) {
        const int size = receive(checkpoint, checkpoint->child, TAG_ROWS);
        if (size < 0)
            return;
        if (message->section < SNAPSHOT_SECTIONS) {
            struct row_sums *section = snapshot_section(&checkpoint->snapshot, message->section);
            row_sums_take(section, message->rows, ((size_t)size - sizeof message->section) / section->row_size);
            continue;
        }
        for (size_t i = 0; i < SNAPSHOT_SECTIONS; i++)
            row_sums_settle(snapshot_section(&checkpoint->snapshot, i));
        checkpoint->child += child_span(checkpoint->span);
    }
    checkpoint->stage = CHECKPOINT_SENDING;
}

/* Returns whether all has gone. */
static bool send(struct checkpoint *checkpoint)
{
    struct checkpoint_message *message = &checkpoint->message;
    for (int is_free; PMPI_Test(&checkpoint->request, &is_free, MPI_STATUS_IGNORE) == MPI_SUCCESS && is_free;) {
        if (checkpoint->section > SNAPSHOT_SECTIONS)
            return true;
        message->section = checkpoint->section;
        const struct row_sums *section =
            message->section < SNAPSHOT_SECTIONS ? snapshot_section(&checkpoint->snapshot, message->section) : NULL;
        const size_t count =
            section ? min_size(section->count - checkpoint->sent, sizeof message->rows / section->row_size) : 0;
        const size_t size = section ? count * section->row_size : 0;
        if (size > 0)
            memcpy(message->rows, section->rows + checkpoint->sent * section->row_size, size);
        if (size > 0 || !section)
            PMPI_Isend(message, (int)(sizeof message->section + size), MPI_BYTE, checkpoint->parent, TAG_ROWS,
                       checkpoint->comm, &checkpoint->request);
        checkpoint->sent = count > 0 ? checkpoint->sent + count : 0;
        checkpoint->section += count == 0;
    }
    return false;
}

static void schedule(struct checkpoint *checkpoint, int64_t now)
{
    const int64_t by_age = clamp_i64((now - checkpoint->source->attribution->begin) / AGE_PER_PERIOD, SHORTEST_PERIOD,
                                     USUAL_LONGEST_PERIOD);
    checkpoint->due = now + max_i64(max_i64(by_age, checkpoint->span * PERIOD_PER_NODE),
                                    min_i64(checkpoint->work * PERIOD_PER_WORK, 10 * USUAL_LONGEST_PERIOD));
    checkpoint->work = 0;
}

static void advance(struct checkpoint *checkpoint, int64_t now)
{
    if (checkpoint->stage == CHECKPOINT_IDLE)
        await_request(checkpoint, now);
    if (checkpoint->stage == CHECKPOINT_IDLE || checkpoint->stage == CHECKPOINT_OVER)
        return;
    if (checkpoint->stage == CHECKPOINT_ASKED)
        take_snapshot(checkpoint);
    if (checkpoint->stage == CHECKPOINT_COLLECTING)
        collect(checkpoint);
    const bool is_done = checkpoint->stage == CHECKPOINT_SENDING && (checkpoint->parent < 0 || send(checkpoint));
    if (is_done && checkpoint->parent < 0 && !checkpoint->is_closing)
        snapshot_write(&checkpoint->snapshot, checkpoint->source);
    if (is_done) {
        snapshot_destroy(&checkpoint->snapshot);
        checkpoint->stage = CHECKPOINT_IDLE;
        checkpoint->work += clock_now() - now;
        schedule(checkpoint, now);
    }
}

void checkpoint_progress(struct checkpoint *checkpoint, int64_t now, int64_t poll_until)
{
    if (now < checkpoint->next_look)
        return;
    advance(checkpoint, now);
    for (const int64_t start = now; checkpoint->stage != CHECKPOINT_IDLE && (now = clock_now()) < poll_until;) {
        batch_reduce_pause(start);
        advance(checkpoint, now);
    }
    checkpoint->next_look = checkpoint->stage == CHECKPOINT_IDLE ? now + LOOK_PERIOD : 0;
}

/* A round that is under way is seen through, so that no message is left over. */
void checkpoint_destroy(struct checkpoint *checkpoint)
{
    checkpoint->is_closing = true;
    for (const int64_t start = clock_now(); advance(checkpoint, clock_now()), checkpoint->stage != CHECKPOINT_OVER;)
        batch_reduce_pause(start);
    PMPI_Comm_free(&checkpoint->comm);
}
