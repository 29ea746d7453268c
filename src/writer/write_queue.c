#include "writer/write_queue.h"

#include "common/base/buffer.h"
#include "common/base/message.h"
#include "common/base/text.h"
#include "common/base/thread.h"
#include "common/store/ordered_vfd.h"
#include "common/store/writer.h"
#include "common/tables/counter_table.h"
#include "writer/archive_feed.h"

/* While writes take less than PROMPT_WRITE, the sender is held to USUAL_BYTES. A slow disk lets the queue grow to
 * LONGEST_BYTES. */
enum { USUAL_BYTES = 4 << 20, LONGEST_BYTES = 256 << 20 };
#define PROMPT_WRITE (100 * MILLISECOND)

/* Opening the file costs as much as writing thousands of rows, so when rows come in bulk, the thread waits for more. */
enum { BULK_BYTES = 512 << 10 };
#define LONGEST_WAIT_FOR_MORE (20 * MILLISECOND)

struct batch {
    struct queued_rows {
        struct buffer rows;
        uint64_t first, count;
        bool is_changed, keeps_rest;
    } tables[TABLE_COUNT];
    size_t bytes;
    struct run_attributes attributes;
    bool has_attributes, has_changes;
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t change;
    void (*report)(void);
    struct writer_start start;
    struct counter_table counters;
    struct batch batches[2], *filling;
    uint64_t lengths[TABLE_COUNT];
    bool is_replaced[TABLE_COUNT]; /* since the attributes were last set */
    int64_t writing_since;         /* 0 while the thread is idle */
    bool must_close, must_discard, has_overflowed;
    struct writer_status status;
} queue;

void write_queue_lock(void)
{
    pthread_mutex_lock(&queue.lock);
}

void write_queue_unlock(void)
{
    pthread_mutex_unlock(&queue.lock);
    thread_wake(&queue.change);
}

static struct queued_rows *change_table(enum table_id table)
{
    struct queued_rows *queued = &queue.filling->tables[table];
    if (!queued->is_changed)
        queued->first = queue.lengths[table];
    queued->is_changed = queue.filling->has_changes = true;
    queued->keeps_rest = queue.is_replaced[table];
    return queued;
}

static void give_up(const char *cause)
{
    if (!queue.has_overflowed && !queue.status.has_failed)
        message("cannot write any more to %s: %s. The job goes on, and the closing summary will give its total.",
                queue.status.path[0] ? queue.status.path : queue.start.path, cause);
    queue.has_overflowed = true;
}

void write_queue_append(const struct piece *piece)
{
    archive_feed_append(piece);
    if (queue.has_overflowed)
        return;
    struct queued_rows *queued = change_table(piece->head.table);
    if (!buffer_append(&queued->rows, piece->rows, piece_size(piece))) {
        give_up("there is no memory for the rows that wait for the disk");
        return;
    }
    queued->count += piece->head.count;
    queue.lengths[piece->head.table] += piece->head.count;
    queue.filling->bytes += piece_size(piece);
}

void write_queue_restart(enum table_id table)
{
    archive_feed_restart(table);
    if (queue.has_overflowed)
        return;
    queue.is_replaced[table] = true;
    struct queued_rows *queued = change_table(table);
    queue.filling->bytes -= queued->rows.size;
    queued->rows.size = 0;
    queued->first = queued->count = queue.lengths[table] = 0;
}

void write_queue_set_attributes(const struct run_attributes *attributes)
{
    static struct run_attributes own;
    own = *attributes;
    own.run_id = queue.start.attributes.run_id;
    archive_feed_set_attributes(&own);
    if (queue.has_overflowed)
        return;
    for (enum table_id table = 0; table < TABLE_COUNT; table++) {
        if (queue.is_replaced[table]) {
            queue.is_replaced[table] = false;
            change_table(table);
        }
    }
    queue.filling->attributes = own;
    queue.filling->has_attributes = queue.filling->has_changes = true;
}

static struct rows rows_of(enum table_id id, const struct queued_rows *queued)
{
    struct rows rows = {
        .table = table_of(id), .first = queued->first, .count = queued->count, .data = queued->rows.bytes};
    if (!rows.table) {
        rows.table = &queue.counters.whole;
        rows.only = id == TABLE_SERVED_COUNTERS ? &queue.counters.served : &queue.counters.counted;
    } else if (queued->keeps_rest) {
        rows.only = rows.table;
    }
    return rows;
}

static void write_batch(struct writer *writer, struct batch *batch)
{
    struct rows changed[TABLE_COUNT];
    size_t count = 0;
    for (enum table_id table = 0; table < TABLE_COUNT; table++)
        if (batch->tables[table].is_changed)
            changed[count++] = rows_of(table, &batch->tables[table]);
    writer_write(writer, changed, count, batch->has_attributes ? &batch->attributes : NULL);
    for (struct queued_rows *queued = batch->tables; queued < batch->tables + TABLE_COUNT; queued++) {
        if (queued->rows.capacity > 2 * (size_t)USUAL_BYTES)
            buffer_free(&queued->rows);
        queued->rows.size = 0;
        *queued = (struct queued_rows){.rows = queued->rows};
    }
    batch->bytes = 0;
    batch->has_attributes = batch->has_changes = false;
}

/* NULL once the file is to be closed and nothing is left to write. */
static struct batch *take_batch(void)
{
    write_queue_lock();
    queue.writing_since = 0;
    while (!queue.filling->has_changes && !queue.must_close)
        pthread_cond_wait(&queue.change, &queue.lock);
    for (const int64_t until = clock_now() + LONGEST_WAIT_FOR_MORE;
         queue.filling->bytes >= BULK_BYTES && queue.filling->bytes < USUAL_BYTES && !queue.must_close &&
         thread_wait_until(&queue.change, &queue.lock, until);)
        continue;
    struct batch *batch = queue.filling->has_changes && !queue.must_discard ? queue.filling : NULL;
    queue.filling = &queue.batches[queue.filling == queue.batches];
    queue.writing_since = clock_now();
    write_queue_unlock();
    return batch;
}

static void note_file(struct writer *writer, int stage)
{
    /* writer_path may wait for the disk, so it is called before the lock is taken. */
    const char *path = writer_path(writer);
    write_queue_lock();
    text_copy(queue.status.path, sizeof queue.status.path, path);
    text_copy(queue.status.kept_path, sizeof queue.status.kept_path, writer_kept_path(writer));
    queue.status.has_failed = !writer_is_sound(writer);
    queue.status.stage = (unsigned)stage;
    write_queue_unlock();
}

static void *write_until_closed(void *unused)
{
    struct writer *writer = writer_create(queue.start.path, &queue.start.attributes);
    bool has_begun = !writer;
    note_file(writer, has_begun ? FILE_BEGUN : FILE_AWAITED);
    queue.report();
    for (struct batch *batch; (batch = take_batch());) {
        const bool begins = !has_begun && batch->has_attributes, was_sound = writer_is_sound(writer);
        has_begun |= begins;
        write_batch(writer, batch);
        if (begins || was_sound != writer_is_sound(writer)) {
            note_file(writer, FILE_BEGUN);
            queue.report();
        }
    }
    note_file(writer, FILE_BEGUN);
    if (queue.must_discard)
        writer_discard(writer);
    writer_close(writer);
    write_queue_lock();
    queue.status.stage = FILE_CLOSED;
    write_queue_unlock();
    queue.report();
    return unused;
}

bool write_queue_start(const struct writer_start *start, void (*report)(void))
{
    pthread_t thread;
    archive_feed_start(start);
    thread_init_waiting(&queue.lock, &queue.change);
    queue.report = report;
    queue.start = *start;
    queue.filling = queue.batches;
    queue.writing_since = clock_now();
    counter_table_init(&queue.counters, &queue.start.counters);
    return thread_start(&thread, "disk", write_until_closed, NULL);
}

void write_queue_close(bool discard)
{
    archive_feed_close(discard);
    write_queue_lock();
    queue.must_close = true;
    queue.must_discard = discard;
    write_queue_unlock();
}

bool write_queue_await_room(bool may_wait)
{
    write_queue_lock();
    if (queue.filling->bytes >= LONGEST_BYTES && !may_wait)
        give_up("the disk is too slow, and 256 MB of rows wait for it");
    const bool is_prompt = queue.writing_since == 0 || clock_now() - queue.writing_since < PROMPT_WRITE;
    const bool has_room = queue.has_overflowed || queue.filling->bytes < (is_prompt ? USUAL_BYTES : LONGEST_BYTES);
    if (!has_room)
        thread_wait_until(&queue.change, &queue.lock, clock_now() + PROMPT_WRITE / 4);
    pthread_mutex_unlock(&queue.lock);
    return has_room;
}

void write_queue_status(struct writer_status *status)
{
    write_queue_lock();
    *status = queue.status;
    status->has_failed |= queue.has_overflowed;
    status->disk_operations = ordered_vfd_operations;
    pthread_mutex_unlock(&queue.lock);
}
