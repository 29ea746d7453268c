/* Rank 0's side of the writer. Nothing here waits for the disk but the calls that say so. If the writer ends or
 * stops taking rows, the link says so once, and drops all that follows. */
#ifndef COMMON_HELPERS_WRITER_LINK_H
#define COMMON_HELPERS_WRITER_LINK_H

#include "common/base/watchdog.h"
#include "common/helpers/helper.h"
#include "common/protocol/messages.h"
#include "common/tables/piece.h"

struct writer_link {
    struct helper helper;
    struct writer_status status; /* the latest */
    int64_t first_status_time;
    struct watchdog watchdog;
    uint64_t progress;               /* bytes taken and disk operations made, at the last look */
    int64_t closing_since;           /* 0 until the job waits for the file to be completed */
    struct joined_run *awaited_join; /* NULL unless the writer is joining parts */
    void (*note_progress)(void);     /* optional: called when the writer or its disk has got further */
    bool is_lost;
    char wanted_path[PATH_MAX];
};

/* False, with the cause in `problem`, if the writer can't start. */
bool writer_link_open(struct writer_link *link, const struct writer_start *start, char *problem, size_t size);

/* It waits only if the writer is so far behind that its rows would otherwise have to be dropped. */
void writer_link_put(struct writer_link *link, struct piece piece);
void writer_link_send(struct writer_link *link, enum message_type type, const void *data, size_t size);

/* Sends what is waiting and passes on the writer's warnings. Returns whether the writer is ready for more rows. */
bool writer_link_progress(struct writer_link *link, int64_t now);

/* Has the writer join parts. `joined` is filled in later, when `awaited_join` becomes NULL. One at a time. */
void writer_link_join(struct writer_link *link, const struct join_request *request, struct joined_run *joined);

/* At the end of a run: waits for any join that is under way, for as long as the disk answers. */
void writer_link_await_join(struct writer_link *link);

/* Waits a short time for the file to be made, with the opening round in it. */
void writer_link_await_file(struct writer_link *link);

/* The same for a file that will have no opening round. */
void writer_link_await_path(struct writer_link *link);

/* Waits for the file to be completed or discarded, for as long as the disk answers, and stops the writer. */
void writer_link_close(struct writer_link *link, bool discard);

static inline bool writer_link_is_sound(const struct writer_link *link)
{
    return !link->is_lost && !link->status.has_failed;
}

#endif
