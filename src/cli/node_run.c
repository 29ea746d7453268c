#include "cli/node_run.h"

#include "base/backoff.h"
#include "base/message.h"
#include "base/text.h"
#include "library/helpers/readers.h"
#include "library/output/output.h"
#include "library/placement.h"
#include "settings/batch.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROGRESS_PERIOD (200 * MILLISECOND)

static struct agent_start start;
static struct agent_link agent;
static struct readers readers;
static struct output output;
static struct node_shm *node_shm;
static int64_t seconds_written;

/* Warnings are held back until the run is known to be the one that counts, since an MPI run would repeat them. */
static struct buffer held_messages;

static void hold_message(const char *text)
{
    buffer_append(&held_messages, text, strlen(text) + 1);
}

static void release_messages(void)
{
    message_redirect(NULL);
    for (size_t at = 0; at < held_messages.size; at += strlen(held_messages.bytes + at) + 1)
        message("%s", held_messages.bytes + at);
}

/* With one node there is nothing to merge, so its tables go straight to the output. */
static void make_round(enum table_round round)
{
    struct piece piece;
    output_begin_round(&output, round);
    agent_link_request_tables(&agent, &(struct table_request){.round = round, .clock.rate = 1});
    for (enum fetch fetched; (fetched = agent_link_fetch_piece(&agent, &piece)) != FETCH_DONE;) {
        if (fetched == FETCH_GIVEN)
            output_put(&output, piece);
        else
            connection_wait(&agent.helper.connection, clock_now() + PROGRESS_PERIOD);
    }
    output_end_round(&output);
}

/* The run has two marks: the opening one, and the closing one. */
static void write_mark(int64_t row)
{
    struct share share;
    struct node_record own_row;
    struct node_record *own_rows = start.settings.per_node ? &own_row : NULL;
    agent_link_take(&agent, row, 1, &share, own_rows);
    record_writer_put(&output.records,
                      &(struct reduced_rows){.first = row, .count = 1, .shares = &share, .own_rows = own_rows});
}

static void write_ready_rows(void)
{
    agent_link_watch(&agent, clock_now());
    if (output.records.marks_written == 0 && agent_link_rows_ready(&agent) > 0)
        write_mark(0);
    struct measures measures;
    for (; output.records.marks_written > 0 && seconds_written < agent_link_seconds_ready(&agent); seconds_written++)
        if (agent_link_read_second(&agent, seconds_written, &measures))
            record_writer_put_timed(&output.records, seconds_written, &measures);
    writer_link_progress(&output.writer, clock_now());
}

static bool start_helpers(const char *command_line)
{
    const struct affinity affinity = affinity_of_rank(0);
    struct reader_address address;
    start.node = placement_describe_node(&affinity, 0, 1);
    start.job = (struct job_shape){.nodes = 1, .detail_nodes = 1};
    if (!output_open(&output, &start.settings,
                     &(struct output_options){
                         .command_line = command_line, .nodes = 1, .ranks = 1, .node_batch = start.settings.per_node}))
        return false;
    output.records.agent = &agent;
    const int listener = readers_listen(&address);
    readers_start(&readers, &address, &start.settings.sources, 0);
    node_shm = node_shm_create(&start.node_shm);
    const bool is_open = agent_link_open(&agent, &start, listener) && node_shm;
    if (listener)
        close(listener);
    if (!is_open) {
        message("the node has no memory to spare. The program runs unmeasured.");
        output_destroy(&output);
    }
    return is_open;
}

static bool begin(struct launch *launch, char **program)
{
    struct settings *settings = &start.settings;
    char command_line[sizeof output.attributes.command_line] = "";
    for (; *program; program++)
        text_join(command_line, sizeof command_line, " ", "%s", *program);
    settings_load(settings, API_PM);
    /* PAPI would count this process, and not the program. */
    if (settings->counters.count > 0)
        message("PM_MPI_COUNTERS is ignored for a program without MPI.");
    settings->counters.count = 0;
    if (settings->disable || !start_helpers(command_line))
        return false;
    make_round(ROUND_OPENING);
    if (settings->idle.duration > 0)
        agent_link_measure_idle(&agent, settings->idle.duration);
    agent_link_begin(&agent, clock_now());

    launch->shm = start.node_shm;
    launch->begin = agent.begin;
    launch->samples_functions = settings->functions;
    launch->is_measuring = true;
    return true;
}

static void finish(struct launch *launch)
{
    agent_link_end(&agent, 1, (struct mark){.time = clock_now(), .substep = 1, .kind = KIND_CLOSE});
    for (const int64_t since = clock_now(); !agent_link_has_ended(&agent); back_off(since))
        agent_link_watch(&agent, clock_now());
    write_ready_rows();
    write_mark(1);
    output.has_regions = node_shm->log_count > 0;
    output.was_cut_short = launch->was_killed;
    make_round(ROUND_FINAL);
    make_round(ROUND_DETAILS);
    output_close(&output, start.settings.quiet ? OUTPUT_QUIETLY : OUTPUT_WITH_SUMMARY);
    text_copy(launch->path, sizeof launch->path, output.writer.is_lost ? "" : output.writer.status.path);
    agent_link_close(&agent);
    if (batch_has_several_processes())
        message("the program never called MPI_Init in a shared library, so only this node was measured, for as long as "
                "its first process ran.");
}

static void measure(struct launch *launch, char **program, int ready)
{
    message_redirect(hold_message);
    const bool has_begun = begin(launch, program);
    close(ready);
    while (has_begun && !launch->is_claimed && !launch->has_ended) {
        const struct timespec due = to_timespec(clock_read(CLOCK_REALTIME) + PROGRESS_PERIOD);
        if (sem_timedwait(&launch->news, &due) == 0)
            continue;
        write_ready_rows();
        if (output_wants_checkpoint(&output, clock_now() - agent.begin, 0))
            make_round(ROUND_CHECKPOINT);
    }
    if (launch->is_claimed) {
        if (has_begun)
            output_close(&output, OUTPUT_DISCARDED);
        launch->is_measuring = false;
        return;
    }
    release_messages();
    if (has_begun)
        finish(launch);
}

pid_t node_run_start(struct launch *launch, char **program)
{
    int ready[2];
    if (pipe2(ready, O_CLOEXEC) != 0)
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
