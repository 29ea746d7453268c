#include "agent/readers/reader_pool.h"

#include "common/base/text.h"
#include "common/protocol/messages.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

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

static void await_sensors(struct remote_source *reader, int64_t deadline)
{
    const char *name = source_kinds[reader->source.id].name;
    struct received answer;
    if (connection_await(&reader->connection, &answer, deadline)) {
        const struct reader_sensors *found = answer.data;
        reader->found = *found;
        free(reader->sensors);
        reader->sensors = malloc(answer.size);
        if (reader->sensors)
            memcpy(reader->sensors, found + 1, found->count * sizeof *reader->sensors);
        else
            reader->found = (struct reader_sensors){0};
        return;
    }
    reader->found = (struct reader_sensors){.absence_is_problem = true};
    if (reader->connection.is_broken)
        text_format(reader->found.absence, NOTE_SIZE,
                    "the %s source crashed as it started. Leave it out of PM_MPI_SOURCES", name);
    else
        text_format(reader->found.absence, NOTE_SIZE, SOURCE_SILENT_FORMAT, name, to_seconds(DISCOVERY_LIMIT));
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
        request.source = given[i]->id;
        connection_send(&pool->readers[i].connection, READER_DISCOVER, &request, sizeof request);
    }
    const int64_t deadline = clock_now() + DISCOVERY_LIMIT;
    for (size_t i = 0; i < pool->count; i++)
        await_sensors(&pool->readers[i], deadline);
    for (struct remote_source *reader = pool->readers; reader < pool->readers + pool->count; reader++) {
        request.source = reader->source.id;
        request.first_try = reader->found;
        if (reader->found.needs_fresh_process)
            connection_send(&reader->connection, READER_DISCOVER, &request, sizeof request);
    }
    for (struct remote_source *reader = pool->readers; reader < pool->readers + pool->count; reader++)
        if (reader->found.needs_fresh_process)
            await_sensors(reader, deadline);
    reader_pool_choose_cards(pool);
    return node_meters_open(options, sysfs_root, given, pool->count);
}
