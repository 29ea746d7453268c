#include "common/helpers/writer_link.h"

#include "common/base/message.h"
#include "common/base/text.h"

#include <string.h>

#define CHECK_PERIOD (50 * MILLISECOND)
#define LONGEST_START (10 * SECOND)
#define LONGEST_WAIT_FOR_FILE (500 * MILLISECOND)

/* During the run the writer takes rows whatever the disk does, so silence means that it has hung. */
#define LONGEST_SILENCE (3 * SECOND)
#define LONGEST_SILENCE_AT_CLOSE (20 * SECOND)
#define LONGEST_CLOSE (300 * SECOND)

/* Limits on the bytes that the socket has not taken. Past USUAL_UNSENT, callers are told to hold rows back. Past
 * MOST_UNSENT, writer_link_put waits. */
enum { USUAL_UNSENT = 1 << 20, MOST_UNSENT = 4 << 20, MESSAGE_BYTES = 1 << 20 };

bool writer_link_open(struct writer_link *link, const struct writer_start *start, char *problem, size_t size)
{
    *link = (struct writer_link){.watchdog.last_check = clock_now()};
    text_copy(link->wanted_path, sizeof link->wanted_path, start->path);
    link->is_lost = !helper_start(
        &link->helper, &(struct helper_options){.program = WRITER_PROGRAM, .role = ROLE_WRITER}, problem, size);
    connection_send(&link->helper.connection, WRITER_START, start, sizeof *start);
    return !link->is_lost;
}

static void give_up(struct writer_link *link, const char *cause)
{
    helper_stop(&link->helper);
    link->is_lost = true;
    /* A writer that had failed has said why already. */
    if (!link->status.has_failed)
        message("cannot write any more to %s: %s. The closing summary still gives the job's total.",
                link->status.path[0] ? link->status.path : link->wanted_path, cause);
}

static void receive_messages(struct writer_link *link, int64_t now)
{
    for (struct received received; connection_receive(&link->helper.connection, &received);) {
        if (received.type == WRITER_WARNING) {
            message("%s", (const char *)received.data);
        } else if (received.type == WRITER_JOINED) {
            memcpy(link->awaited_join, received.data, sizeof *link->awaited_join);
            link->awaited_join = NULL;
        } else {
            memcpy(&link->status, received.data, sizeof link->status);
        }
        if (!link->first_status_time)
            link->first_status_time = now;
    }
}

/* Sends and receives what it can, and gives up on a writer that has ended or been silent for too long. */
static void check_writer(struct writer_link *link, int64_t now)
{
    struct connection *connection = &link->helper.connection;
    const bool is_awaited = connection_flush(connection) > 0 || link->closing_since;
    receive_messages(link, now);
    const uint64_t progress = connection->total_sent + link->status.disk_operations;
    const int64_t silence = watchdog_check(&link->watchdog, now, !is_awaited || progress != link->progress);
    if (link->note_progress && progress != link->progress)
        link->note_progress();
    link->progress = progress;
    if (link->status.stage == FILE_CLOSED)
        return;
    if (connection->is_broken)
        give_up(link, link->first_status_time ? "pm_mpi's writer was killed, or crashed"
                                              : WRITER_PROGRAM " ended as it started. Run it by hand to see why");
    else if (!link->closing_since && silence >= (link->first_status_time ? LONGEST_SILENCE : LONGEST_START))
        give_up(link, "pm_mpi's writer stopped answering");
    else if (link->closing_since && silence >= LONGEST_SILENCE_AT_CLOSE)
        give_up(link, "the file system, or pm_mpi's writer, has not answered for 20 s");
    else if (link->closing_since && now - link->closing_since >= LONGEST_CLOSE)
        give_up(link, "the file system is so slow that close has waited 5 minutes for it");
}

bool writer_link_progress(struct writer_link *link, int64_t now)
{
    if (!link->is_lost && now - link->watchdog.last_check >= CHECK_PERIOD)
        check_writer(link, now);
    return connection_flush(&link->helper.connection) < USUAL_UNSENT;
}

/* Returns whether the writer is still there. */
static bool wait_and_check(struct writer_link *link)
{
    connection_wait(&link->helper.connection, clock_now() + CHECK_PERIOD);
    if (!link->is_lost)
        check_writer(link, clock_now());
    return !link->is_lost;
}

void writer_link_send(struct writer_link *link, enum message_type type, const void *data, size_t size)
{
    connection_send(&link->helper.connection, type, data, size);
}

void writer_link_put(struct writer_link *link, struct piece piece)
{
    do {
        while (connection_flush(&link->helper.connection) > MOST_UNSENT && wait_and_check(link))
            continue;
        const struct piece front = piece_split(&piece, MESSAGE_BYTES);
        connection_send_with_body(&link->helper.connection, WRITER_PIECE, &front.head, sizeof front.head, front.rows,
                                  piece_size(&front));
    } while (piece.head.count > 0);
}

void writer_link_join(struct writer_link *link, const struct join_request *request, struct joined_run *joined)
{
    link->awaited_join = joined;
    connection_send(&link->helper.connection, WRITER_JOIN, request, sizeof *request);
}

void writer_link_await_join(struct writer_link *link)
{
    if (!link->closing_since)
        link->closing_since = clock_now();
    while (link->awaited_join && wait_and_check(link))
        continue;
}

static void await_start(struct writer_link *link, bool path_is_enough)
{
    const int64_t start = clock_now();
    while (wait_and_check(link) && link->status.stage == FILE_AWAITED && !(path_is_enough && link->status.path[0]))
        if (clock_now() > (link->first_status_time ? max_i64(start, link->first_status_time) + LONGEST_WAIT_FOR_FILE
                                                   : start + LONGEST_START))
            return;
}

void writer_link_await_file(struct writer_link *link)
{
    await_start(link, false);
}

void writer_link_await_path(struct writer_link *link)
{
    await_start(link, true);
}

void writer_link_close(struct writer_link *link, bool discard)
{
    if (!link->closing_since)
        link->closing_since = clock_now();
    connection_send(&link->helper.connection, WRITER_CLOSE, &discard, sizeof discard);
    while (link->status.stage != FILE_CLOSED && wait_and_check(link))
        continue;
    helper_stop(&link->helper);
}
