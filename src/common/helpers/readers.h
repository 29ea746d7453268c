/* Starts the processes that load vendors' libraries. A process can reach only the GPUs that its parent could, so each
 * distinct set of GPUs that a node's ranks can reach gets readers of its own, from one of those ranks. */
#ifndef COMMON_HELPERS_READERS_H
#define COMMON_HELPERS_READERS_H

#include "common/helpers/helper.h"
#include "common/protocol/messages.h"
#include "common/settings/source_list.h"

struct readers {
    struct helper of_source[SOURCE_COUNT];
    unsigned started; /* a bit for each */
};

/* Returns a listening socket for reader_pool_open_meter, or 0 if there can be none. */
int readers_listen(struct reader_address *address);

/* The same number, from 0 up, in processes that can reach the same GPUs. */
int readers_device_view(bool *has_devices);

/* Starts a reader for each wanted source that needs one. PAPI's sees the whole node, so only node rank 0 starts it.
 * False if one of them can't be started. */
bool readers_start(struct readers *readers, const struct reader_address *address, const struct source_options *options,
                   int node_rank);

/* All zeros needs no stopping, but may have it. */
void readers_stop(struct readers *readers);

#endif
