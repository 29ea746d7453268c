#include "common/helpers/exit_status.h"

#include "common/base/clock.h"
#include "common/base/code.h"
#include "common/base/text.h"
#include "common/helpers/helper.h"
#include "common/protocol/messages.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#define LONGEST_WAIT (2 * SECOND)

#ifdef __GLIBC__
static struct exit_status_request request;
static pid_t watched_process;

static void at_exit(int status, void *unused)
{
    (void)unused;
    static struct helper writer;
    char problem[NOTE_SIZE];
    request.status = status & 0xFF;
    if (!request.path[0] || getpid() != watched_process)
        return;
    if (helper_start(&writer, &(struct helper_options){.program = WRITER_PROGRAM, .role = ROLE_WRITER}, problem,
                     sizeof problem)) {
        connection_send(&writer.connection, WRITER_EXIT_STATUS, &request, sizeof request);
        for (const int64_t deadline = clock_now() + LONGEST_WAIT;
             connection_await(&writer.connection, &(struct received){0}, deadline);)
            continue;
    }
    helper_stop(&writer);
}

void exit_status_watch(const char *path, const char *archive)
{
    text_copy(request.path, sizeof request.path, path);
    text_copy(request.archive, sizeof request.archive, archive);
    if (!watched_process) {
        /* This code may be linked into a plug-in, which must then stay loaded for the handler. */
        const char *file = code_range_of((uintptr_t)at_exit).file;
        if (file && (!*file || dlopen(file, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE)))
            on_exit(at_exit, NULL);
    }
    watched_process = getpid();
}
#else
void exit_status_watch(const char *path, const char *archive)
{
    (void)path;
    (void)archive;
}
#endif
