#include "common/archive/archive.h"

#include "common/base/clock.h"
#include "common/base/descriptors.h"
#include "common/base/text.h"
#include "common/base/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define LONGEST_WAIT (500 * MILLISECOND)

/* A kill may take the archiver too. It then loses this much of the run, or the run's age over AGE_DIVISOR. */
#define SHORTEST_PERIOD (500 * MILLISECOND)
enum { AGE_DIVISOR = 50 };

/* How long a process goes on trying to write, once its run has ended. */
enum { LONGEST_LAST_WRITE_S = 20 };

struct update {
    enum { UPDATE_NONE, UPDATE_SO_FAR, UPDATE_URGENT, UPDATE_LAST, UPDATE_REMOVE } kind;
    struct archive_entry entry;
};

/* In the archiver. Its main thread receives, so that it notices the run's end while the other waits for the disk. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t change;
    const char *folder;
    struct update newest;
    ino_t written_inode; /* 0 until it has written */
} archiver_state;

static const char *entry_path(char path[static PATH_MAX], const char *folder, int64_t run_id)
{
    text_format(path, PATH_MAX, "%s/%016llx" ENTRY_SUFFIX, folder, (unsigned long long)run_id);
    return path;
}

/* A set-group-ID folder gives its files to the collector's group. Elsewhere only their random names keep them from
 * other users, in a folder that those can't list. */
static mode_t entry_mode(const char *folder)
{
    struct stat status;
    return stat(folder, &status) == 0 && status.st_mode & S_ISGID ? 0640 : 0644;
}

/* Replaces the entry in one step, so that a reader never sees half of it. */
static void write_entry(const struct archive_entry *entry)
{
    static char text[ENTRY_TEXT_SIZE];
    const char *folder = archiver_state.folder;
    char scratch[PATH_MAX], path[PATH_MAX];
    struct stat status;
    entry_format(entry, text);
    text_format(scratch, sizeof scratch, "%s/.part-XXXXXX", folder);
    const int fd = mkostemp(scratch, O_CLOEXEC);
    if (fd < 0)
        return;
    (void)fchmod(fd, entry_mode(folder));
    const bool is_written = write(fd, text, strlen(text)) == (ssize_t)strlen(text) && fstat(fd, &status) == 0;
    if (close(fd) == 0 && is_written && rename(scratch, entry_path(path, folder, entry->run_id)) == 0)
        archiver_state.written_inode = status.st_ino;
    else
        unlink(scratch);
}

/* Another node's writer may have taken the run over, and its entry stays. */
static void remove_entry(int64_t run_id)
{
    char path[PATH_MAX];
    struct stat status;
    if (archiver_state.written_inode && stat(entry_path(path, archiver_state.folder, run_id), &status) == 0 &&
        status.st_ino == archiver_state.written_inode)
        unlink(path);
}

static void *write_updates(void *unused)
{
    static struct update update;
    const int64_t start = clock_now();
    for (int64_t next = start;; next = clock_now() + max_i64(SHORTEST_PERIOD, (clock_now() - start) / AGE_DIVISOR)) {
        struct update *newest = &archiver_state.newest;
        pthread_mutex_lock(&archiver_state.lock);
        while (newest->kind <= UPDATE_SO_FAR && thread_wait_until(&archiver_state.change, &archiver_state.lock, next))
            continue;
        while (newest->kind == UPDATE_NONE)
            pthread_cond_wait(&archiver_state.change, &archiver_state.lock);
        update = *newest;
        newest->kind = UPDATE_NONE;
        pthread_mutex_unlock(&archiver_state.lock);
        if (update.kind == UPDATE_REMOVE)
            remove_entry(update.entry.run_id);
        else
            write_entry(&update.entry);
        if (update.kind >= UPDATE_LAST)
            _Exit(EXIT_SUCCESS);
    }
    return unused;
}

/* Changes `update` by the next message, or by the end of the process that sends them. */
static void receive(int socket, struct update *update)
{
    static struct update received;
    const ssize_t size = recv(socket, &received, sizeof received, 0);
    if (size < 0 && errno == EINTR)
        return;
    if (size != sizeof received)
        update->kind = update->kind == UPDATE_NONE ? UPDATE_REMOVE : UPDATE_LAST;
    else if (received.kind == UPDATE_REMOVE)
        update->kind = UPDATE_REMOVE;
    else
        *update = received;
}

static _Noreturn void serve(int socket, const char *folder)
{
    static struct update update;
    pthread_t thread;
    sigset_t termination;
    sigemptyset(&termination);
    sigaddset(&termination, SIGTERM);
    struct pollfd waits[] = {{socket, POLLIN, 0}, {signalfd(-1, &termination, SFD_CLOEXEC), POLLIN, 0}};
    archiver_state.folder = folder;
    thread_init_waiting(&archiver_state.lock, &archiver_state.change);
    if (!thread_start(&thread, "archive", write_updates, NULL))
        _Exit(EXIT_FAILURE);
    for (bool is_terminated = false; update.kind < UPDATE_LAST;) {
        if (poll(waits, is_terminated ? 1 : 2, -1) <= 0)
            continue;
        is_terminated |= waits[1].revents != 0;
        if (waits[0].revents)
            receive(socket, &update);
        /* A batch system follows SIGTERM with SIGKILL as soon as the job's own processes have gone. */
        if (is_terminated && update.kind == UPDATE_SO_FAR)
            update.kind = UPDATE_URGENT;
        update.entry.was_killed = update.kind >= UPDATE_URGENT && !update.entry.complete;
        pthread_mutex_lock(&archiver_state.lock);
        archiver_state.newest = update;
        pthread_mutex_unlock(&archiver_state.lock);
        thread_wake(&archiver_state.change);
    }
    alarm(LONGEST_LAST_WRITE_S);
    for (;;)
        pause();
}

/* A launcher waits until every copy of a job's pipes is closed. */
static bool is_any(int fd)
{
    return fd >= 0;
}

/* Forks a process that outlives the job's signals, and that an alarm ends. Returns true in that process. Each side
 * gets its end of a socket pair, which is -1 if there is no such process. */
static bool fork_apart(int *socket)
{
    int pair[2];
    *socket = -1;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) != 0)
        return false;
    const pid_t child = fork();
    if (child != 0) {
        close(pair[1]);
        if (child < 0)
            close(pair[0]);
        *socket = child < 0 ? -1 : pair[0];
        return false;
    }
    sigset_t signals;
    sigfillset(&signals);
    sigdelset(&signals, SIGALRM);
    (void)signal(SIGALRM, SIG_DFL);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    setsid();
    close(pair[0]);
    descriptors_close(is_any, *socket = pair[1]);
    return true;
}

static void await(int socket, short events, int64_t deadline)
{
    while (poll(&(struct pollfd){socket, events, 0}, 1, (int)max_i64(0, (deadline - clock_now()) / MILLISECOND)) < 0 &&
           errno == EINTR)
        continue;
}

int archive_open(const char *folder)
{
    int socket = -1;
    if (folder[0] && fork_apart(&socket))
        serve(socket, folder);
    return socket;
}

static void send_update(int archiver, const struct update *update)
{
    (void)send(archiver, update, sizeof *update, MSG_DONTWAIT | MSG_NOSIGNAL);
}

void archive_update(int archiver, const struct archive_entry *entry)
{
    if (archiver >= 0)
        send_update(archiver, &(struct update){UPDATE_SO_FAR, *entry});
}

void archive_close(int archiver, const struct archive_entry *entry)
{
    if (archiver < 0)
        return;
    const int64_t deadline = clock_now() + LONGEST_WAIT;
    await(archiver, POLLOUT, deadline);
    send_update(archiver, entry ? &(struct update){UPDATE_LAST, *entry} : &(struct update){.kind = UPDATE_REMOVE});
    await(archiver, POLLIN, deadline);
    close(archiver);
}

void archive_add_exit_status(const char *folder, int64_t run_id, int status)
{
    int socket = -1;
    if (folder[0] && run_id != 0 && fork_apart(&socket)) {
        char path[PATH_MAX];
        alarm(LONGEST_LAST_WRITE_S);
        const int fd = open(entry_path(path, folder, run_id), O_WRONLY | O_APPEND | O_NOFOLLOW);
        _Exit(fd < 0 || dprintf(fd, "exit_status=%d\n", status) < 0 || close(fd) != 0);
    }
    if (socket >= 0) {
        await(socket, POLLIN, clock_now() + LONGEST_WAIT);
        close(socket);
    }
}
