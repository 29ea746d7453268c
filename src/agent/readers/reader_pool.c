#include "agent/readers/reader_pool.h"

#include "common/base/backoff.h"
#include "common/base/text.h"
#include "common/protocol/messages.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static _Atomic int64_t readers_cpu_time;

double reader_pool_cpu_time_s(void)
{
    return to_seconds(readers_cpu_time);
}

static void list_sensors(struct sensor_set *set)
{
    struct remote_source *reader = (struct remote_source *)set->source;
    memcpy(set->absence, reader->found.absence, sizeof set->absence);
    memcpy(set->remark, reader->found.remark, sizeof set->remark);
    set->absence_is_problem = reader->found.absence_is_problem;
    for (size_t i = 0; i < reader->found.count; i++)
        if (!reader->is_unwanted[i])
            set->sensors[set->count++] = reader->sensors[i];
    /* The reader ends when its connection does. */
    if (set->count == 0)
        connection_close(&reader->connection);
}

/* Blocks for as long as the reader hangs, as a source in this process would. */
static void read_sensors(struct sensor_set *set, bool with_gauges, struct reading *readings)
{
    struct remote_source *reader = (struct remote_source *)set->source;
    struct received answer;
    struct reader_request request = {.with_gauges = with_gauges};
    for (size_t i = 0, own = 0; i < reader->found.count; i++)
        request.is_skipped[i] = reader->is_unwanted[i] || set->is_skipped[own++];
    connection_send(&reader->connection, READER_READ, &request, sizeof request);
    if (!connection_await(&reader->connection, &answer, INT64_MAX)) {
        for (size_t i = 0; i < set->count; i++)
            readings[i].faults = PM_MPI_FLAG_READ_ERROR;
        return;
    }
    const struct reader_readings *head = answer.data;
    set->cpu_time_elsewhere = head->cpu_time;
    readers_cpu_time += head->new_cpu_time;
    for (size_t i = 0, own = 0; i < reader->found.count; i++)
        if (!reader->is_unwanted[i])
            readings[own++] = ((const struct reading *)(head + 1))[i];
    if (reader->pool->observe)
        reader->pool->observe(set, readings);
}

/* Every rank has connected and introduced its readers before the agent is told to start. */
static void accept_readers(struct reader_pool *pool, int listener)
{
    for (int fd; pool->count < MAX_GIVEN_SOURCES && (fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        struct connection connection = {.fd = fd};
        struct received message;
        if (!connection_is_own_user(fd) || !connection_receive(&connection, &message) ||
            message.size != sizeof(struct reader_introduction)) {
            connection_close(&connection);
            continue;
        }
        const struct reader_introduction *introduction = message.data;
        pool->readers[pool->count++] = (struct remote_source){
            .source = {.id = introduction->source, .discover = list_sensors, .read = read_sensors},
            .connection = connection,
            .pool = pool,
            .node_rank = introduction->node_rank};
    }
    close(listener);
}

static int by_rank(const void *a, const void *b)
{
    return ((const struct remote_source *)a)->node_rank - ((const struct remote_source *)b)->node_rank;
}

static void note_silence(struct remote_source *reader)
{
    const char *name = source_kinds[reader->source.id].name;
    reader->found = (struct reader_sensors){.absence_is_problem = true};
    if (reader->connection.is_broken)
        text_format(reader->found.absence, NOTE_SIZE,
                    "the %s source crashed as it started. Leave it out of PM_MPI_SOURCES", name);
    else
        text_format(reader->found.absence, NOTE_SIZE, SOURCE_SILENT_FORMAT, name, to_seconds(DISCOVERY_LIMIT));
}

static void ask_for_sensors(struct remote_source *reader, struct reader_discover *request)
{
    request->source = reader->source.id;
    request->first_try = reader->found;
    connection_send(&reader->connection, READER_DISCOVER, request, sizeof *request);
}

/* Returns whether the reader has given its last answer. */
static bool take_sensors(struct remote_source *reader, struct reader_discover *request)
{
    struct received answer;
    connection_flush(&reader->connection);
    if (!connection_receive(&reader->connection, &answer))
        return false;
    const struct reader_sensors *found = answer.data;
    reader->found = *found;
    if (found->needs_fresh_process) {
        ask_for_sensors(reader, request);
        return false;
    }
    reader->sensors = malloc(answer.size);
    if (reader->sensors)
        memcpy(reader->sensors, found + 1, found->count * sizeof *reader->sensors);
    else
        reader->found = (struct reader_sensors){0};
    return true;
}

/* The readers are served in turn, so that one that hangs takes no time from another's second try. */
static void await_sensors(struct reader_pool *pool, struct reader_discover *request)
{
    bool has_answered[MAX_GIVEN_SOURCES] = {false};
    for (const int64_t start = clock_now();; back_off(start)) {
        const bool is_late = clock_now() - start > DISCOVERY_LIMIT;
        bool is_any_awaited = false;
        for (size_t i = 0; i < pool->count; i++) {
            has_answered[i] = has_answered[i] || take_sensors(&pool->readers[i], request);
            is_any_awaited |= !has_answered[i] && !pool->readers[i].connection.is_broken;
        }
        if (is_late || !is_any_awaited)
            break;
    }
    for (size_t i = 0; i < pool->count; i++)
        if (!has_answered[i])
            note_silence(&pool->readers[i]);
}

struct node_meters *reader_pool_open_meter(struct reader_pool *pool, int listener, const struct source_options *options,
                                           const char *sysfs_root)
{
    struct reader_discover request = {.options = *options};
    const struct source *given[MAX_GIVEN_SOURCES];
    text_copy(request.sysfs_root, sizeof request.sysfs_root, sysfs_root);
    accept_readers(pool, listener);
    qsort(pool->readers, pool->count, sizeof *pool->readers, by_rank);
    for (size_t i = 0; i < pool->count; i++) {
        given[i] = &pool->readers[i].source;
        ask_for_sensors(&pool->readers[i], &request);
    }
    await_sensors(pool, &request);
    reader_pool_choose_cards(pool);
    return node_meters_open(options, sysfs_root, given, pool->count);
}
