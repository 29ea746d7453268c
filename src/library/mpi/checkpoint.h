/* Now and then, puts in the file what is otherwise written at close, so that a killed run has it too. Rank 0 asks down
 * a tree of monitors, and their snapshots come back up it, added together on the way. Nobody ever waits. */
#ifndef LIBRARY_MPI_CHECKPOINT_H
#define LIBRARY_MPI_CHECKPOINT_H

#include "library/mpi/snapshot.h"

struct checkpoint {
    const struct snapshot_source *source;
    MPI_Comm comm;
    int parent, span; /* its subtree is the nodes from itself on */
    enum { CHECKPOINT_IDLE, CHECKPOINT_ASKED, CHECKPOINT_COLLECTING, CHECKPOINT_SENDING, CHECKPOINT_OVER } stage;
    bool is_closing;
    int64_t next_look, due, work;

    struct snapshot snapshot;
    int child;            /* whose rows come next */
    size_t section, sent; /* of the rows that go next */
    MPI_Request request;
    struct checkpoint_message {
        uint64_t section; /* past the last, it is the end */
        char rows[KEYED_MESSAGE_BYTES];
    } message;
};

/* Both are collective over monitors. The source must last. */
void checkpoint_create(struct checkpoint *checkpoint, const struct snapshot_source *source);
void checkpoint_destroy(struct checkpoint *checkpoint);

/* Makes what progress it can, and while a round is under way, goes on trying until a time. */
void checkpoint_progress(struct checkpoint *checkpoint, int64_t now, int64_t poll_until);

#endif
