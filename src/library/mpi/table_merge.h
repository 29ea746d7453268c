/* Brings every rank's tables to the communicator's rank 0, along a tree. Only table_merge_run ever waits. Rank 0
 * starts a round by asking down the tree. Summed tables are added up on the way, and others are passed up as they come.
 *
 * A rank sends only when asked, and sends a packet only when its parent has taken the one before. So no rank has more
 * than one message in flight from each of its 32 children, however large the job or its tables. Ranks keep their order
 * in every round but a checkpoint, where a slow child must not hold up the others. */
#ifndef LIBRARY_MPI_TABLE_MERGE_H
#define LIBRARY_MPI_TABLE_MERGE_H

#include "common/protocol/messages.h"
#include "common/tables/table_sums.h"

#include <mpi.h>

enum { MERGE_FAN_OUT = 32 };

/* The source of each rank's tables, and their destination on rank 0. Each callback gets `self`. */
struct merge_client {
    void *self;
    void (*begin)(void *self, enum table_round round);
    enum fetch (*fetch)(void *self, struct piece *piece); /* the next piece of this rank's own tables */
    /* The rest are called on rank 0 only. Rank 0 adds nothing up, so `deliver` may get several rows with one key. */
    bool (*has_room)(void *self);
    void (*deliver)(void *self, struct piece piece);
    void (*end)(void *self);
};

struct merge_message {
    uint64_t is_last;
    struct packet packet;
};

struct table_merge {
    struct merge_client client;
    MPI_Comm comm;
    int parent, child_count; /* the parent is -1 on rank 0 */
    struct merge_child {
        int rank;
        MPI_Request request;
        struct merge_message *message;
        size_t offset; /* of the next piece, once the message has come */
        bool has_message, is_done;
    } children[MERGE_FAN_OUT];

    bool is_busy;           /* a round is under way */
    bool has_own;           /* this rank's own tables have more pieces */
    enum table_round round; /* the present or the last */
    struct piece piece;     /* the rows of the current piece that have yet to be passed on */
    bool has_piece;
    struct table_sums sums;
    enum table_id next_sum; /* the next of `sums` to pass on */

    struct merge_message *messages; /* two that take turns to be sent, then one for each child */
    struct merge_message *filling;  /* the one of the first two that is not being sent */
    MPI_Request sending;
};

/* False if out of memory; `merge` must be destroyed all the same. */
bool table_merge_create(struct table_merge *merge, MPI_Comm comm, const struct merge_client *client);
void table_merge_destroy(struct table_merge *merge);

/* Starts a round. For rank 0, while no round is under way; other ranks start when their parent asks. */
void table_merge_start(struct table_merge *merge, enum table_round round);

/* Passes on up to about 1 MB without waiting, and returns whether it did any work. */
bool table_merge_advance(struct table_merge *merge);

/* Collective, and blocks. Completes any checkpoint that is under way, and then makes a whole round of the given kind,
 * which must be neither a checkpoint nor the last round's kind. Returns early if mpi_has_failed. */
void table_merge_run(struct table_merge *merge, enum table_round round);

#endif
