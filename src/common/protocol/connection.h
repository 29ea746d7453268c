/* Typed messages over a stream socket. Only the calls that take a deadline wait, and none raises SIGPIPE. A deadline is
 * a value of clock_now(). A connection is for one thread at a time. */
#ifndef COMMON_PROTOCOL_CONNECTION_H
#define COMMON_PROTOCOL_CONNECTION_H

#include "common/base/buffer.h"

#include <stdint.h>

/* To start a connection, set `fd` and zero the rest. */
struct connection {
    int fd;
    bool is_broken;   /* the other end has gone, or memory ran out; nothing more is sent */
    bool has_message; /* `incoming` holds a whole message, which has been handed out */
    struct buffer outgoing, incoming;
    size_t sent;         /* bytes of `outgoing` that the socket has taken */
    uint64_t total_sent; /* bytes, over the connection's life */
};

/* `data` belongs to the connection, is aligned for any row, and is valid until the next attempt to receive. */
struct received {
    uint32_t type;
    size_t size;
    void *data;
};

/* Sends one message, whose data is the head followed by the body. What the socket can't take yet is copied to
 * `outgoing`, for connection_flush. A failure sets `is_broken`. */
void connection_send_with_body(struct connection *connection, uint32_t type, const void *head, size_t head_size,
                               const void *body, size_t body_size);

static inline void connection_send(struct connection *connection, uint32_t type, const void *data, size_t size)
{
    connection_send_with_body(connection, type, data, size, NULL, 0);
}

/* Sends as much of `outgoing` as the socket takes. Returns how many bytes remain, or 0 if the connection is broken. */
size_t connection_flush(struct connection *connection);

/* Takes the next message. Returns false if no whole message has come. */
bool connection_receive(struct connection *connection, struct received *message);

/* Waits until there is something to receive, queued bytes can be sent, a signal comes, or the deadline passes. */
void connection_wait(struct connection *connection, int64_t deadline);

/* Flushes and waits for the next message. Returns false at the deadline, or when the other end has gone. */
bool connection_await(struct connection *connection, struct received *message, int64_t deadline);

/* Waits until the deadline for the other end to go, and returns whether it has. Its messages stay unread. */
bool connection_has_ended(struct connection *connection, int64_t deadline);

/* These pass up to MAX_PASSED_FDS descriptors between two messages, at a moment that both ends expect. The receiver
 * never learns their numbers, and keeps them open for the rest of its life. It returns whether they came in time. */
enum { MAX_PASSED_FDS = 16 };
void connection_pass_descriptors(struct connection *connection, const int *fds, size_t count);
bool connection_keep_descriptors(struct connection *connection, int64_t deadline);

/* Returns a non-blocking Unix stream socket, or -1. Its descriptor is above those of the standard streams, which the
 * program may have closed. */
int connection_new_socket(void);

/* Whether the process at the other end of a socket belongs to this process's user. */
bool connection_is_own_user(int fd);

/* Closes the socket and frees the buffers. Unsent bytes are dropped. Closing twice is harmless. */
void connection_close(struct connection *connection);

#endif
