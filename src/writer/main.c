/* The writer: the only process of a job that loads pm_mpi's HDF5 or touches the result file. Rank 0 starts it, or
 * in a launched job, the node that has the parts joined. */
#include "common/base/message.h"
#include "common/protocol/helper_main.h"
#include "writer/job_tables.h"
#include "writer/join.h"
#include "writer/write_queue.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* How often rank 0 hears, while it waits in close, that the disk still answers. */
#define STATUS_PERIOD (250 * MILLISECOND)

/* Both threads send. Receiving has a struct of its own on the same socket, and needs no lock. */
static struct connection to_rank_0, from_rank_0;
static pthread_mutex_t sending = PTHREAD_MUTEX_INITIALIZER, reporting = PTHREAD_MUTEX_INITIALIZER;

static struct job_tables tables;
static struct counter_list counters;
static bool is_closing;
static _Atomic uint64_t join_steps;

static void send_warning(const char *text)
{
    pthread_mutex_lock(&sending);
    connection_send(&to_rank_0, WRITER_WARNING, text, strlen(text) + 1);
    pthread_mutex_unlock(&sending);
}

/* One at a time, so that an older status never follows a newer one. */
static void send_status(void)
{
    static struct writer_status status;
    pthread_mutex_lock(&reporting);
    write_queue_status(&status);
    status.disk_operations += join_steps;
    pthread_mutex_lock(&sending);
    connection_send(&to_rank_0, WRITER_STATUS, &status, sizeof status);
    pthread_mutex_unlock(&sending);
    pthread_mutex_unlock(&reporting);
}

static void take_piece(const struct received *message)
{
    struct piece piece;
    if (!piece_next(message->data, message->size, &(size_t){0}, &piece))
        return;
    if (table_merging(piece.head.table) != APPENDED_AT_MARKS) {
        job_tables_add(&tables, &piece);
        return;
    }
    write_queue_lock();
    write_queue_append(&piece);
    write_queue_unlock();
}

static void note_join_step(void)
{
    static int64_t next_status;
    join_steps++;
    if (clock_now() >= next_status) {
        send_status();
        next_status = clock_now() + STATUS_PERIOD;
    }
}

static void join(const struct join_request *request)
{
    static struct joined_run joined;
    join_parts(request, &counters, note_join_step, &joined);
    pthread_mutex_lock(&sending);
    connection_send(&to_rank_0, WRITER_JOINED, &joined, sizeof joined);
    pthread_mutex_unlock(&sending);
}

static void obey(const struct received *message)
{
    if (message->type == WRITER_PIECE) {
        take_piece(message);
    } else if (message->type == WRITER_ROUND_BEGIN) {
        job_tables_begin_round(&tables, *(const enum table_round *)message->data);
        is_closing |= tables.round == ROUND_FINAL;
    } else if (message->type == WRITER_ROUND_END) {
        job_tables_end_round(&tables, message->data);
    } else if (message->type == WRITER_JOIN) {
        join(message->data);
    } else {
        is_closing = true;
        write_queue_close(*(const bool *)message->data);
    }
}

static void serve(void)
{
    for (int64_t next_status = 0; !from_rank_0.is_broken;) {
        if (is_closing && clock_now() >= next_status) {
            send_status();
            next_status = clock_now() + STATUS_PERIOD;
        }
        if (!write_queue_await_room(is_closing))
            continue;
        struct received message;
        if (connection_receive(&from_rank_0, &message))
            obey(&message);
        else
            connection_wait(&from_rank_0, is_closing ? next_status : INT64_MAX);
    }
}

static bool start_file(const struct writer_start *start)
{
    if (!job_tables_init(&tables, start->attributes.nodes, start->has_functions) ||
        !write_queue_start(start, send_status))
        return false;
    counters = start->counters;
    send_status();
    return true;
}

int main(int argc, char **argv)
{
    to_rank_0 = from_rank_0 = helper_main_begin(argc, argv);
    message_redirect(send_warning);
    struct received start;
    if (connection_await(&from_rank_0, &start, INT64_MAX) && start.size == sizeof(struct writer_start) &&
        start_file(start.data))
        serve();
    /* The other thread may be waiting for the disk. */
    _Exit(EXIT_SUCCESS);
}
