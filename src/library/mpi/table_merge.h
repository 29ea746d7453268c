/* Brings every rank's tables to the communicator's rank 0, along a tree, without ever waiting. Rank 0 starts a round by
 * asking down the tree. Lists are passed up as they come, and sums are added up on the way.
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

struct merge_client {
    void *self;
    void (*begin)(void *self, enum table_round round);
    enum fetch (*fetch)(void *self, struct piece *piece); /* this rank's own tables */
    /* The rest are called on rank 0 only. It may get several pieces with one key. */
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

    bool is_busy, has_own;
    enum table_round round;
    struct piece piece; /* the rest of the one in hand */
    bool has_piece;
    struct table_sums sums;
    enum table_id next_sum;

    struct merge_message *messages, *filling; /* two to send, then one for each child */
    MPI_Request sending;
};

/* False if out of memory; it must be destroyed all the same. */
bool table_merge_create(struct table_merge *merge, MPI_Comm comm, const struct merge_client *client);
void table_merge_destroy(struct table_merge *merge);

/* On rank 0, while no round is under way. */
void table_merge_start(struct table_merge *merge, enum table_round round);

/* Does a bounded amount of work, and returns whether it did any. */
bool table_merge_advance(struct table_merge *merge);

/* Collective. Sees through any checkpoint that is under way, and then makes a whole round of another kind. */
void table_merge_run(struct table_merge *merge, enum table_round round);

#endif
