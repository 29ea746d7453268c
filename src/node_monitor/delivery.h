/* Gets a node's part to a folder where the job's other nodes have theirs. Only the disk worker makes the calls that
 * are not inline, since any of them may block on the disk.
 *
 * The first node, which is that of rank 0, makes a rendezvous file (rendezvous.h) and a folder in each place that the
 * nodes may share. The other nodes "follow" the rendezvous file: they put their parts in its folder. A node that finds
 * no rendezvous file makes its own, which others may follow until the first node's turns up. */
#ifndef NODE_MONITOR_DELIVERY_H
#define NODE_MONITOR_DELIVERY_H

#include "common/parts/part_file.h"
#include "common/parts/rendezvous.h"
#include "common/protocol/node_monitor_messages.h"

struct delivery {
    /* The caller sets these first. */
    struct job_identity job;
    enum run_kind kind;
    uint64_t run_key;
    struct settings settings;

    struct part_folders places;
    struct rendezvous rendezvous; /* the rendezvous file that the part follows */
    size_t place;                 /* the index of the place where the rendezvous file was found or made */
    bool is_own_rendezvous;
    uint64_t refused_number; /* of a rendezvous file whose folder has a part of this node already */
    struct part_file part;
};

/* Makes the first node's rendezvous file, takes the lock of each of its folders, and moves the part there if there is a
 * part. */
void delivery_create_rendezvous(struct delivery *delivery);

/* Whether this node has made the first node's rendezvous file. */
static inline bool delivery_is_first(const struct delivery *delivery)
{
    return delivery->is_own_rendezvous && delivery->rendezvous.is_from_first_node;
}

/* Whether the job already has a part from another node monitor on this node. That happens when processes have
 * network namespaces of their own, and so can't reach each other's node monitor. */
static inline bool delivery_is_second_of_node(const struct delivery *delivery)
{
    return delivery->refused_number && delivery->is_own_rendezvous && !delivery->rendezvous.is_from_first_node;
}

/* Reads the best rendezvous file that there is now: the first node's, or else the lowest number. False if there is
 * none. */
bool delivery_find_rendezvous(struct delivery *delivery, struct rendezvous *rendezvous, size_t *place);

/* Makes the part in the best rendezvous file's folder, or moves it there. The caller has filled in the part's head. A
 * failure is left in `part.error`. */
void delivery_place_part(struct delivery *delivery);

/* Leaves the current rendezvous file, and from now on looks for rendezvous files under `run_key`. */
void delivery_move_to_key(struct delivery *delivery, uint64_t run_key);

/* Lists those of the rendezvous file's folders that this node can see. */
void delivery_list_folders(const struct delivery *delivery, struct part_folders *folders);

/* Removes the rendezvous file, and its folders with every part in them. The folder `kept` stays, unless that is NULL.
 */
void delivery_remove_run(struct delivery *delivery, const char *kept);

/* Removes this node's part and any rendezvous file of its own. On the first node, that removes the other nodes' parts
 * too. */
void delivery_withdraw(struct delivery *delivery);

#endif
