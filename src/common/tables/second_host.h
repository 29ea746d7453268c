/* Two containers on one machine can have different host names, and both then read the machine's meters. The energy is
 * left to the first host. A "second host" keeps only the GPUs that no earlier host can reach. */
#ifndef COMMON_TABLES_SECOND_HOST_H
#define COMMON_TABLES_SECOND_HOST_H

#include "common/tables/contribution.h"
#include "common/tables/piece.h"

/* All zeros for a host that is the first on its machine. */
struct second_host {
    char first_host[HOST_SIZE];
    uint64_t earlier_gpu_devices; /* of all the machine's earlier hosts */
};

/* Notes an earlier host on the same machine. Call it for the first host first. */
void second_host_add_earlier(struct second_host *second, const char *host, uint64_t gpu_devices);

/* These take out of a second host's results what the first host has, and do nothing for a first host. `node` is the
 * host's row of /nodes. The piece's rows must be writable. Trimming twice is the same as trimming once. */
void second_host_trim_contribution(const struct second_host *second, const struct node_row *node,
                                   struct contribution *contribution);
void second_host_trim_piece(const struct second_host *second, const struct node_row *node, struct piece *piece);

#endif
