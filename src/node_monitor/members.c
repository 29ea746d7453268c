#include "node_monitor/members.h"

#include "node_monitor/process_watch.h"

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#define BUSY_PERIOD SECOND
#define LONGEST_SEND (5 * SECOND)

enum { MAX_CALLERS = 1024, MOST_HELD_BYTES = 1 << 16 };

static struct process_watch watch = {.end.fd = -1}; /* of the first member that still runs */

static int listener, wake_fd;
static struct segment_address run_shm;

/* `callers` have yet to send their request. `deferred` wait for members_answer_cancels_and_parts. */
static struct connection callers[MAX_CALLERS], deferred[MAX_CALLERS];
static size_t caller_count, deferred_count;

static struct buffer held_messages;
static pthread_mutex_t holding = PTHREAD_MUTEX_INITIALIZER;

bool members_open(struct members *members, int listening, const struct segment_address *shm)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    listener = listening;
    run_shm = *shm;
    wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    members->list = calloc(MAX_MEMBERS, sizeof *members->list);
    members->last_arrival = clock_now();
    return wake_fd >= 0 && members->list;
}

void members_wake(void)
{
    eventfd_write(wake_fd, 1);
}

void members_hold_message(const char *text)
{
    pthread_mutex_lock(&holding);
    if (held_messages.size < MOST_HELD_BYTES)
        buffer_append(&held_messages, text, strlen(text) + 1);
    pthread_mutex_unlock(&holding);
}

void members_stop_listening(void)
{
    if (listener >= 0)
        close(listener);
    listener = -1;
}

static void send_whole(struct connection *connection, enum run_message_type type, const void *data, size_t size)
{
    connection_send(connection, type, data, size);
    for (const int64_t deadline = clock_now() + LONGEST_SEND;
         connection_flush(connection) > 0 && clock_now() < deadline;)
        connection_wait(connection, deadline);
}

void member_send(struct member *member, enum run_message_type type, const void *data, size_t size)
{
    send_whole(&member->connection, type, data, size);
}

void member_give_messages(struct member *member)
{
    pthread_mutex_lock(&holding);
    for (size_t at = 0; at < held_messages.size; at += strlen(held_messages.bytes + at) + 1)
        member_send(member, RUN_TEXT, held_messages.bytes + at, strlen(held_messages.bytes + at));
    held_messages.size = 0;
    pthread_mutex_unlock(&holding);
}

void member_answer(struct member *member, enum run_message_type type, const void *data, size_t size)
{
    member_send(member, type, data, size);
    connection_close(&member->connection);
    member->state++;
}

void members_answer_cancels_and_parts(void)
{
    while (deferred_count > 0) {
        send_whole(&deferred[--deferred_count], RUN_LEFT, NULL, 0);
        connection_close(&deferred[deferred_count]);
    }
}

/* A rank of an MPI job enters once. A second process with its number is a program that it has started, or a later
 * one. */
static bool is_wanted(const struct members *members, const struct run_entry *entry)
{
    for (size_t i = 0; entry->kind == RUN_OF_MPI && !entry->job.is_spawned && i < members->count; i++)
        if (members->list[i].job.rank == entry->job.rank && !members->list[i].job.is_spawned)
            return false;
    return members->count < MAX_MEMBERS && strncmp(entry->version, PM_MPI_VERSION, sizeof entry->version) == 0;
}

static struct member *admit(struct members *members, const struct run_entry *entry, int fd)
{
    const struct job_identity *job = &entry->job, *lead = &members->lead.job;
    struct ucred peer = {0};
    if (!is_wanted(members, entry))
        return NULL;
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    if (members->count == 0 || (!job->is_spawned && (lead->is_spawned || job->rank < lead->rank)))
        members->lead = *entry;
    members->has_first |= job_identity_is_first(job);
    members->last_arrival = clock_now();
    members->list[members->count] =
        (struct member){.pid = peer.pid, .job = *job, .view = entry->view, .cpus = entry->cpus};
    return &members->list[members->count++];
}

static struct member *member_of(struct members *members, const struct run_membership *membership)
{
    if (membership->shm.token != run_shm.token || (size_t)membership->member >= members->count)
        return NULL;
    struct member *member = &members->list[membership->member];
    return member->state == MEMBER_ENTERED || member->state == MEMBER_RUNNING ? member : NULL;
}

static struct member *note_join(struct members *members, const struct run_join *join)
{
    struct member *member = member_of(members, &join->membership);
    if (!member)
        return NULL;
    member->state = MEMBER_JOINING;
    member->shares_memory = join->shares_memory;
    members->last_arrival = clock_now();
    members->first_join = members->first_join ? members->first_join : members->last_arrival;
    if (join->has_settings)
        members->first_settings = join->settings;
    members->has_first_settings |= join->has_settings;
    return member;
}

static struct member *note_leave(struct members *members, const struct run_leave *leave)
{
    struct member *member = member_of(members, &leave->membership);
    if (member) {
        member->state = MEMBER_LEAVING;
        member->ending = leave->ending;
        member->carries_part = leave->carries_part;
    }
    return member;
}

/* Returns whether the request is an accepted RUN_CANCEL or RUN_PART. */
static bool note_cancel_or_part(struct members *members, const struct received *request)
{
    if (request->type == RUN_PART)
        return members->carried_part.size == 0 && buffer_append(&members->carried_part, request->data, request->size);
    const bool cancels = request->type == RUN_CANCEL && request->size == sizeof(struct run_membership) &&
                         ((const struct run_membership *)request->data)->shm.token == run_shm.token;
    members->is_cancelled |= cancels;
    return cancels;
}

/* Returns false while the request has yet to come. Otherwise the connection has been handed on or closed. */
static bool read_request(struct members *members, struct connection *caller)
{
    struct received request;
    bool has_come;
    while ((has_come = connection_receive(caller, &request)) && request.type == RUN_RANK_PIECES)
        buffer_append(&members->rank_pieces, request.data, request.size);
    if (!has_come && !caller->is_broken)
        return false;
    struct member *member = NULL;
    if (has_come && request.type == RUN_ENTER && request.size == sizeof(struct run_entry))
        member = admit(members, request.data, caller->fd);
    else if (has_come && request.type == RUN_JOIN && request.size == sizeof(struct run_join))
        member = note_join(members, request.data);
    else if (has_come && request.type == RUN_LEAVE && request.size == sizeof(struct run_leave))
        member = note_leave(members, request.data);

    if (member) {
        member->connection = *caller;
    } else if (has_come && note_cancel_or_part(members, &request) && deferred_count < MAX_CALLERS) {
        deferred[deferred_count++] = *caller;
    } else {
        connection_send(caller, RUN_REFUSED, NULL, 0);
        connection_close(caller);
    }
    return true;
}

static bool is_waiting(const struct member *member)
{
    return member->state == MEMBER_ENTERING || member->state == MEMBER_JOINING || member->state == MEMBER_LEAVING;
}

static void say_busy(struct members *members)
{
    static int64_t last_time;
    if (clock_now() - last_time < BUSY_PERIOD)
        return;
    last_time = clock_now();
    for (struct member *member = members->list; member < members->list + members->count; member++)
        if (is_waiting(member))
            connection_send(&member->connection, RUN_BUSY, NULL, 0);
    for (size_t i = 0; i < deferred_count; i++)
        connection_send(&deferred[i], RUN_BUSY, NULL, 0);
}

void members_serve(struct members *members, int64_t deadline)
{
    static struct pollfd awaited[3 + MAX_CALLERS];
    awaited[0] = (struct pollfd){.fd = wake_fd, .events = POLLIN};
    awaited[1] = (struct pollfd){.fd = caller_count < MAX_CALLERS ? listener : -1, .events = POLLIN};
    /* An ended process would end every wait at once. */
    awaited[2] = watch.end.revents ? (struct pollfd){.fd = -1} : watch.end;
    for (size_t i = 0; i < caller_count; i++)
        awaited[3 + i] = (struct pollfd){.fd = callers[i].fd, .events = POLLIN};
    const struct timespec length = to_timespec(clamp_i64(deadline - clock_now(), 0, BUSY_PERIOD));
    ppoll(awaited, 3 + caller_count, &length, NULL);

    if (awaited[2].revents)
        watch.end = awaited[2];
    if (awaited[0].revents)
        eventfd_read(wake_fd, &(eventfd_t){0});
    for (int fd;
         awaited[1].revents && caller_count < MAX_CALLERS && (fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        if (connection_is_own_user(fd))
            callers[caller_count++] = (struct connection){.fd = fd};
        else
            close(fd);
    }
    for (size_t i = caller_count; i-- > 0;)
        if (read_request(members, &callers[i]))
            callers[i] = callers[--caller_count];
    say_busy(members);
}

size_t members_count(const struct members *members, enum member_state state)
{
    size_t count = 0;
    for (size_t i = 0; i < members->count; i++)
        count += members->list[i].state == state;
    return count;
}

bool members_any_running(struct members *members)
{
    for (struct member *member = members->list; member < members->list + members->count; member++) {
        if (member->state >= MEMBER_LEAVING)
            continue;
        if (is_waiting(member) || process_watch_is_alive(&watch, member->pid))
            return true;
        member->state = MEMBER_GONE;
        member->ending = RUN_WAS_CUT_SHORT;
    }
    return false;
}

bool members_end_is_signalled(void)
{
    return watch.end.fd >= 0;
}
