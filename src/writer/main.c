/* The writer: the only process of a job that loads pm_mpi's HDF5 or touches the result file. A monitor starts it:
 * rank 0, or in a launched job the node monitor that has the parts joined. */
#include "common/archive/archive.h"
#include "common/base/message.h"
#include "common/protocol/helper_main.h"
#include "common/store/writer.h"
#include "writer/job_tables.h"
#include "writer/join.h"
#include "writer/write_queue.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* How often the monitor hears, while it waits for a close or a join, that the disk still answers. */
#define STATUS_PERIOD (250 * MILLISECOND)

/* The main thread and the queue's thread both send. Receiving has a struct of its own on the same socket, and needs
 * no lock. */
static struct connection to_monitor, from_monitor;
static pthread_mutex_t sending = PTHREAD_MUTEX_INITIALIZER, reporting = PTHREAD_MUTEX_INITIALIZER;

static struct job_tables tables;
static struct counter_list counters;
static bool is_closing;
static _Atomic uint64_t join_progress;

static void send_warning(const char *text)
{
    pthread_mutex_lock(&sending);
    connection_send(&to_monitor, WRITER_WARNING, text, strlen(text) + 1);
    pthread_mutex_unlock(&sending);
}

/* `reporting` lets only one thread in at a time, so that an older status never follows a newer status. */
static void send_status(void)
{
    static struct writer_status status;
    pthread_mutex_lock(&reporting);
    write_queue_status(&status);
    status.disk_operations += join_progress;
    pthread_mutex_lock(&sending);
    connection_send(&to_monitor, WRITER_STATUS, &status, sizeof status);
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

static void note_join_progress(void)
{
    static int64_t next_status;
    join_progress++;
    if (clock_now() >= next_status) {
        send_status();
        next_status = clock_now() + STATUS_PERIOD;
    }
}

static void join(const struct join_request *request)
{
    static struct joined_run joined;
    join_parts(request, &counters, note_join_progress, &joined);
    pthread_mutex_lock(&sending);
    connection_send(&to_monitor, WRITER_JOINED, &joined, sizeof joined);
    pthread_mutex_unlock(&sending);
}

static void handle_message(const struct received *message)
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
    for (int64_t next_status = 0; !from_monitor.is_broken;) {
        if (is_closing && clock_now() >= next_status) {
            send_status();
            next_status = clock_now() + STATUS_PERIOD;
        }
        if (!write_queue_await_room(is_closing))
            continue;
        struct received message;
        if (connection_receive(&from_monitor, &message))
            handle_message(&message);
        else
            connection_wait(&from_monitor, is_closing ? next_status : INT64_MAX);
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
    to_monitor = from_monitor = helper_main_begin(argc, argv);
    message_redirect(send_warning);
    struct received start;
    if (!connection_await(&from_monitor, &start, INT64_MAX))
        _Exit(EXIT_SUCCESS);
    if (start.type == WRITER_EXIT_STATUS && start.size == sizeof(struct exit_status_request)) {
        const struct exit_status_request *request = start.data;
        archive_add_exit_status(request->archive, writer_add_exit_status(request->path, request->status),
                                request->status);
    } else if (start.size == sizeof(struct writer_start) && start_file(start.data)) {
        serve();
    }
    /* Skips exit handlers, since the queue's thread may be waiting for the disk. */
    _Exit(EXIT_SUCCESS);
}
