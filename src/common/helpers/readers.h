/* Starts the readers, which load vendors' libraries. A process can reach only the GPUs that its parent could, so each
 * distinct set of GPUs that a node's ranks can reach gets readers of its own, from one of those ranks. */
#ifndef COMMON_HELPERS_READERS_H
#define COMMON_HELPERS_READERS_H

#include "common/helpers/helper.h"
#include "common/protocol/messages.h"
#include "common/settings/source_list.h"

struct readers {
    struct helper of_source[SOURCE_COUNT];
    unsigned started; /* a bit for each source whose reader was started */
};

/* Returns a listening socket for reader_pool_open_meter, which the caller closes, and fills in its address. Returns 0
 * on failure. */
int readers_listen(struct reader_address *address);

/* Starts a reader for each wanted source that needs one, connected to `address`. PAPI's reader sees the whole node, so
 * only node rank 0 starts it. Returns false if any reader can't be started; the others still run. */
bool readers_start(struct readers *readers, const struct reader_address *address, const struct source_options *options,
                   int node_rank);

/* Kills the readers. It does nothing to a zeroed struct. */
void readers_stop(struct readers *readers);

#endif
