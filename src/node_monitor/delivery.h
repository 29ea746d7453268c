/* Gets a node's part to a folder where the job's other nodes have theirs. For the disk worker.
 *
 * The node of rank 0 makes a claim and a folder in each place that the nodes may share, and the others follow it. A
 * node that finds no claim makes its own, which others may follow until the first node's turns up. */
#ifndef NODE_MONITOR_DELIVERY_H
#define NODE_MONITOR_DELIVERY_H

#include "common/parts/job_claim.h"
#include "common/parts/part_file.h"
#include "common/protocol/node_monitor_messages.h"

struct delivery {
    /* The caller sets these first. */
    struct job_identity job;
    enum run_kind kind;
    uint64_t run_key;
    struct settings settings;

    struct part_folders places;
    struct job_claim claim; /* that the part follows */
    size_t place;           /* where that was found */
    bool is_own_claim;
    uint64_t refused_number; /* of a claim whose folder has a part of this node already */
    struct part_file part;
};

/* For the first node. It holds the lock of each of its folders. */
void delivery_claim_job(struct delivery *delivery);

static inline bool delivery_is_first(const struct delivery *delivery)
{
    return delivery->is_own_claim && delivery->claim.is_first_nodes;
}

/* Whether the job has a part of this node already. Processes with network namespaces of their own don't find each
 * other's run. */
static inline bool delivery_is_second_of_node(const struct delivery *delivery)
{
    return delivery->refused_number && delivery->is_own_claim && !delivery->claim.is_first_nodes;
}

/* The best of the claims that there are now. False if there is none. */
bool delivery_find_claim(struct delivery *delivery, struct job_claim *claim, size_t *place);

/* Makes the part, or moves it, where the best claim says. Its head is filled in. */
void delivery_place_part(struct delivery *delivery);

/* The next claims that are looked for have another key. */
void delivery_move_to_key(struct delivery *delivery, uint64_t run_key);

/* The claim's folders, as far as this node sees them. */
void delivery_list_folders(const struct delivery *delivery, struct part_folders *folders);

/* Removes the claim and its folders with every part in them, but for one folder to keep, which may be NULL. */
void delivery_remove_run(struct delivery *delivery, const char *kept);

/* Removes this node's part, and whatever else only this node needs. */
void delivery_withdraw(struct delivery *delivery);

#endif
