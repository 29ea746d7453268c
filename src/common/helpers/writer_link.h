/* The link to the writer, from rank 0 or from a process that wants parts joined. Only the calls that say so wait for
 * the disk. If the writer ends or stops taking rows, it is "lost": the link tells the user once, and drops all later
 * messages. */
#ifndef COMMON_HELPERS_WRITER_LINK_H
#define COMMON_HELPERS_WRITER_LINK_H

#include "common/base/watchdog.h"
#include "common/helpers/helper.h"
#include "common/protocol/messages.h"
#include "common/tables/piece.h"

struct writer_link {
    struct helper helper;
    struct writer_status status; /* the latest */
    int64_t first_status_time;   /* 0 until the writer's first message */
    struct watchdog watchdog;
    uint64_t progress;               /* bytes taken plus disk operations made, at the last check */
    int64_t closing_since;           /* 0 until the job waits for the file to be completed */
    struct joined_run *awaited_join; /* NULL unless the writer is joining parts */
    void (*note_progress)(void);     /* optional: called whenever `progress` has risen */
    bool is_lost;
    char wanted_path[PATH_MAX];
};

/* Starts the writer. Returns false, with the cause in `problem`, if it can't start. */
bool writer_link_open(struct writer_link *link, const struct writer_start *start, char *problem, size_t size);

/* Sends a piece. Waits only if the writer is so far behind that rows would otherwise have to be dropped. */
void writer_link_put(struct writer_link *link, struct piece piece);

/* Sends any other message, without waiting. */
void writer_link_send(struct writer_link *link, enum message_type type, const void *data, size_t size);

/* Sends queued bytes, and passes on the writer's warnings. Returns whether the writer is ready for more rows. */
bool writer_link_progress(struct writer_link *link, int64_t now);

/* Asks the writer to join parts. `joined` must stay valid: it is filled in later, when `awaited_join` becomes NULL.
 * Only one join may be under way at a time. */
void writer_link_join(struct writer_link *link, const struct join_request *request, struct joined_run *joined);

/* At the end of a run: waits for any join that is under way, for as long as the disk answers, up to 5 minutes. */
void writer_link_await_join(struct writer_link *link);

/* Waits for the file to be made, with the opening round in it: up to 10 s for the writer to start, and then 0.5 s. */
void writer_link_await_file(struct writer_link *link);

/* Like writer_link_await_file, for a file that will have no opening round: waits only until its path is known. */
void writer_link_await_path(struct writer_link *link);

/* Waits for the file to be completed or discarded, as writer_link_await_join waits, and then stops the writer. */
void writer_link_close(struct writer_link *link, bool discard);

/* Whether everything so far has reached the writer, and no write has failed. */
static inline bool writer_link_is_sound(const struct writer_link *link)
{
    return !link->is_lost && !link->status.has_failed;
}

#endif
