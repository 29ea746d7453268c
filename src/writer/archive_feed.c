#include "writer/archive_feed.h"

#include "common/archive/archive.h"
#include "common/base/buffer.h"
#include "common/base/clock.h"

#include <string.h>

#define UPDATE_PERIOD (100 * MILLISECOND)

static struct {
    int archiver;
    struct buffer nodes, sensors, ranks;
    struct record last;
    struct archive_entry entry;
    bool is_described;
    int64_t next_update;
} feed = {.archiver = -1};

void archive_feed_start(const struct writer_start *start)
{
    table_blank_row(&records_table, &feed.last);
    feed.archiver = archive_open(start->archive);
}

static struct buffer *kept_rows(enum table_id table)
{
    if (table == TABLE_NODES)
        return &feed.nodes;
    if (table == TABLE_SENSORS)
        return &feed.sensors;
    return table == TABLE_RANKS ? &feed.ranks : NULL;
}

static void update(void)
{
    entry_set_totals(&feed.entry, &feed.last);
    archive_update(feed.archiver, &feed.entry);
    feed.next_update = clock_now() + UPDATE_PERIOD;
}

void archive_feed_append(const struct piece *piece)
{
    if (feed.archiver < 0 || piece->head.count == 0)
        return;
    if (kept_rows(piece->head.table))
        buffer_append(kept_rows(piece->head.table), piece->rows, piece_size(piece));
    if (piece->head.table != TABLE_RECORDS)
        return;
    memcpy(&feed.last, (const struct record *)piece->rows + piece->head.count - 1, sizeof feed.last);
    /* Each join of a launched run gives the rows again from the first. */
    if (feed.is_described && feed.last.time_s > feed.entry.time_s && clock_now() >= feed.next_update)
        update();
}

void archive_feed_restart(enum table_id table)
{
    if (kept_rows(table))
        kept_rows(table)->size = 0;
}

void archive_feed_set_attributes(const struct run_attributes *attributes)
{
    if (feed.archiver < 0)
        return;
    entry_describe(&feed.entry, &(struct entry_sources){.attributes = attributes,
                                                        .nodes = (const struct node_row *)feed.nodes.bytes,
                                                        .node_count = feed.nodes.size / sizeof(struct node_row),
                                                        .sensors = (const struct sensor_row *)feed.sensors.bytes,
                                                        .sensor_count = feed.sensors.size / sizeof(struct sensor_row),
                                                        .ranks = (const struct rank_row *)feed.ranks.bytes,
                                                        .rank_count = feed.ranks.size / sizeof(struct rank_row)});
    feed.is_described = true;
    update();
}

void archive_feed_close(bool discard)
{
    entry_set_totals(&feed.entry, &feed.last);
    archive_close(feed.archiver, discard || !feed.is_described ? NULL : &feed.entry);
    feed.archiver = -1;
}
