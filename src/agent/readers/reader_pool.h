/* The agent's side of its node's readers. Each reader becomes a source of the node's meters, and each card is read
 * through only one reader. */
#ifndef AGENT_READERS_READER_POOL_H
#define AGENT_READERS_READER_POOL_H

#include "agent/meter/node_meters.h"
#include "agent/readers/exchange.h"
#include "common/protocol/connection.h"

struct reader_pool {
    struct remote_source {
        struct source source; /* first, so that a set's source leads back here */
        struct connection connection;
        int node_rank;
        struct reader_sensors found;
        struct sensor *sensors;
        bool is_unwanted[MAX_SENSORS]; /* another reader has the same card */
        const struct reader_pool *pool;
    } readers[MAX_GIVEN_SOURCES];
    size_t count;
    /* Unless NULL, it is shown every reading that a reader gives. It is called from several threads. */
    void (*observe)(const struct sensor_set *set, const struct reading *readings);
};

/* Accepts the readers that have connected to `listener`, closes that socket, waits a bounded time for their sensors,
 * and calls node_meters_open with them. The pool starts as all zeros but for `observe`, and must outlast the result.
 * NULL if out of memory. */
struct node_meters *reader_pool_open_meter(struct reader_pool *pool, int listener, const struct source_options *options,
                                           const char *sysfs_root);

/* Marks each sensor whose card is another reader's as unwanted, and gives the cards that remain distinct numbers. */
void reader_pool_choose_cards(struct reader_pool *pool);

/* The CPU time that this process's readers had used by their last readings. */
double reader_pool_cpu_time_s(void);

#endif
