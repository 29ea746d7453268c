#include "cli/node_run.h"

#include "base/message.h"
#include "base/text.h"
#include "library/mpi/run.h"
#include "settings/batch.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROGRESS_PERIOD (200 * MILLISECOND)

static struct run run;

/* Warnings are held back until the run is known to be the one that counts, since an MPI run would repeat them. */
struct held_messages {
    int held, real;
};

static struct held_messages hold_messages(void)
{
    const struct held_messages messages = {memfd_create("messages", 0), dup(STDERR_FILENO)};
    dup2(messages.held, STDERR_FILENO);
    return messages;
}

static void release_messages(struct held_messages messages)
{
    char text[4096];
    dup2(messages.real, STDERR_FILENO);
    lseek(messages.held, 0, SEEK_SET);
    for (ssize_t got;
         (got = read(messages.held, text, sizeof text)) > 0 && write(STDERR_FILENO, text, (size_t)got) > 0;)
        continue;
}

static bool begin(struct launch *launch, char **program)
{
    char command_line[sizeof run.attributes.command_line] = "";
    for (; *program; program++)
        text_join(command_line, sizeof command_line, " ", "%s", *program);
    settings_load(&run.settings, API_PM);
    /* PAPI would count this process, and not the program. */
    if (run.settings.counters.count > 0)
        message("PM_MPI_COUNTERS is ignored for a program without MPI.");
    run.settings.counters.count = 0;
    const struct run_options options = {.command_line = command_line, .has_timed_rows = true};
    if (run.settings.disable || run_open(&run, MPI_COMM_WORLD, &options) == PM_MPI_NO_RESOURCES)
        return false;
    launch->shm = run.books.address;
    launch->begin = run.books.regions.begin;
    launch->samples_functions = run.settings.functions;
    text_copy(launch->path, sizeof launch->path, writer_path(run.writer));
    launch->is_measuring = true;
    return true;
}

static void measure(struct launch *launch, char **program, int ready)
{
    const struct held_messages messages = hold_messages();
    const bool has_begun = begin(launch, program);
    close(ready);
    while (has_begun && !launch->is_claimed && !launch->has_ended) {
        const struct timespec due = to_timespec(clock_read(CLOCK_REALTIME) + PROGRESS_PERIOD);
        if (sem_timedwait(&launch->news, &due) != 0)
            run_progress(&run);
    }
    if (launch->is_claimed) {
        writer_discard(run.writer);
        launch->path[0] = '\0';
        launch->is_measuring = false;
        return;
    }
    release_messages(messages);
    run.was_cut_short = launch->was_killed;
    if (has_begun)
        run_close(&run);
    if (has_begun && batch_has_several_processes())
        message("the program never called MPI_Init in a shared library, so only this node was measured, for as long as "
                "its first process ran.");
}

pid_t node_run_start(struct launch *launch, char **program)
{
    int ready[2];
    if (pipe(ready) != 0)
        return -1;
    const pid_t process = fork();
    if (process == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        measure(launch, program, ready[1]);
        _exit(EXIT_SUCCESS);
    }
    close(ready[1]);
    const bool has_answered = read(ready[0], &(char){0}, 1) == 0;
    close(ready[0]);
    return has_answered ? process : -1;
}

void node_run_finish(struct launch *launch, pid_t process, bool was_killed)
{
    launch->was_killed = was_killed;
    launch->has_ended = true;
    sem_post(&launch->news);
    if (process > 0)
        waitpid(process, NULL, 0);
}
