#include "common/protocol/connection.h"

#include "common/base/clock.h"
#include "common/base/common.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

struct header {
    uint32_t type, size;
};

/* Returns how many bytes the socket took. */
static size_t send_some(struct connection *connection, struct iovec *chunks, size_t count)
{
    const struct msghdr message = {.msg_iov = chunks, .msg_iovlen = count};
    const ssize_t sent = sendmsg(connection->fd, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
    connection->is_broken |= sent < 0 && errno != EAGAIN && errno != EINTR && errno != ENOBUFS;
    connection->total_sent += (uint64_t)max_i64(sent, 0);
    return (size_t)max_i64(sent, 0);
}

size_t connection_flush(struct connection *connection)
{
    struct buffer *outgoing = &connection->outgoing;
    if (connection->is_broken || outgoing->size == 0)
        return 0;
    struct iovec rest = {outgoing->bytes + connection->sent, outgoing->size - connection->sent};
    connection->sent += send_some(connection, &rest, 1);
    if (connection->sent > outgoing->size / 2) {
        buffer_drop_front(outgoing, connection->sent);
        connection->sent = 0;
    }
    return outgoing->size - connection->sent;
}

void connection_send_with_body(struct connection *connection, uint32_t type, const void *head, size_t head_size,
                               const void *body, size_t body_size)
{
    struct header header = {.type = type, .size = (uint32_t)(head_size + body_size)};
    struct iovec chunks[] = {{&header, sizeof header}, {(void *)head, head_size}, {(void *)body, body_size}};
    const bool can_send_now = connection_flush(connection) == 0 && !connection->is_broken;
    size_t sent = can_send_now ? send_some(connection, chunks, COUNT_OF(chunks)) : 0;
    for (const struct iovec *chunk = chunks; chunk < chunks + COUNT_OF(chunks) && !connection->is_broken; chunk++) {
        if (sent < chunk->iov_len &&
            !buffer_append(&connection->outgoing, (char *)chunk->iov_base + sent, chunk->iov_len - sent))
            connection->is_broken = true;
        sent -= min_size(sent, chunk->iov_len);
    }
}

/* Returns whether `incoming` has reached `size` bytes. */
static bool receive_up_to(struct connection *connection, size_t size)
{
    struct buffer *incoming = &connection->incoming;
    if (incoming->size >= size)
        return true;
    ssize_t got = 0;
    if (buffer_reserve(incoming, size))
        got = recv(connection->fd, incoming->bytes + incoming->size, size - incoming->size, MSG_DONTWAIT);
    connection->is_broken |= got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR);
    incoming->size += (size_t)max_i64(got, 0);
    return incoming->size == size;
}

bool connection_receive(struct connection *connection, struct received *message)
{
    if (connection->has_message)
        connection->incoming.size = 0;
    connection->has_message = false;
    if (!receive_up_to(connection, sizeof(struct header)))
        return false;
    const struct header header = *(const struct header *)connection->incoming.bytes;
    if (!receive_up_to(connection, sizeof header + header.size))
        return false;
    *message =
        (struct received){.type = header.type, .size = header.size, .data = connection->incoming.bytes + sizeof header};
    connection->has_message = true;
    return true;
}

static bool wait_for_events(int fd, short events, int64_t deadline)
{
    const struct timespec length = to_timespec(clamp_i64(deadline - clock_now(), 0, 3600 * SECOND));
    return ppoll(&(struct pollfd){.fd = fd, .events = events}, 1, &length, NULL) > 0;
}

void connection_wait(struct connection *connection, int64_t deadline)
{
    if (!connection->is_broken)
        wait_for_events(connection->fd, connection->outgoing.size > 0 ? POLLIN | POLLOUT : POLLIN, deadline);
}

bool connection_await(struct connection *connection, struct received *message, int64_t deadline)
{
    while (!connection_receive(connection, message)) {
        if (connection->is_broken || clock_now() >= deadline)
            return false;
        connection_flush(connection);
        connection_wait(connection, deadline);
    }
    return true;
}

bool connection_has_ended(struct connection *connection, int64_t deadline)
{
    while (!wait_for_events(connection->fd, POLLRDHUP, deadline))
        if (clock_now() >= deadline)
            return false;
    return true;
}

union passed_fds {
    struct cmsghdr head;
    char room[CMSG_SPACE(MAX_PASSED_FDS * sizeof(int))];
};

void connection_pass_descriptors(struct connection *connection, const int *fds, size_t count)
{
    union passed_fds passed = {.room = ""};
    passed.head =
        (struct cmsghdr){.cmsg_len = CMSG_LEN(count * sizeof *fds), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(&passed.head), fds, count * sizeof *fds);
    const struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1},
                                   .msg_iovlen = 1,
                                   .msg_control = &passed,
                                   .msg_controllen = count > 0 ? CMSG_SPACE(count * sizeof *fds) : 0};
    connection->is_broken |= sendmsg(connection->fd, &message, MSG_DONTWAIT | MSG_NOSIGNAL) != 1;
}

bool connection_keep_descriptors(struct connection *connection, int64_t deadline)
{
    union passed_fds passed;
    struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = &passed,
                             .msg_controllen = sizeof passed};
    return wait_for_events(connection->fd, POLLIN, deadline) &&
           recvmsg(connection->fd, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) == 1;
}

int connection_new_socket(void)
{
    const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;
    const int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
    return moved;
}

bool connection_is_own_user(int fd)
{
    struct ucred peer;
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 && peer.uid == geteuid();
}

void connection_close(struct connection *connection)
{
    if (connection->fd >= 0)
        close(connection->fd);
    buffer_free(&connection->outgoing);
    buffer_free(&connection->incoming);
    *connection = (struct connection){.fd = -1, .is_broken = true};
}
