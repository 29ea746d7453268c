/* Typed messages over a stream socket. Only the calls that take a deadline wait, and none raises SIGPIPE. */
#ifndef COMMON_PROTOCOL_CONNECTION_H
#define COMMON_PROTOCOL_CONNECTION_H

#include "common/base/buffer.h"

#include <stdint.h>

struct connection {
    int fd;
    bool is_broken;   /* the other end has gone, or memory ran out; nothing more is sent */
    bool has_message; /* `incoming` holds a whole one, which has been handed out */
    struct buffer outgoing, incoming;
    size_t sent;         /* bytes of `outgoing` that the socket has taken */
    uint64_t total_sent; /* over the connection's life */
};

/* Its data is aligned for any row, and lasts until the next message is received. */
struct received {
    uint32_t type;
    size_t size;
    void *data;
};

/* The message's data is the head followed by the body. What the socket can't take yet is kept. */
void connection_send_parts(struct connection *connection, uint32_t type, const void *head, size_t head_size,
                           const void *body, size_t body_size);

static inline void connection_send(struct connection *connection, uint32_t type, const void *data, size_t size)
{
    connection_send_parts(connection, type, data, size, NULL, 0);
}

/* Sends what it can of the bytes that were kept, and returns how many remain. */
size_t connection_flush(struct connection *connection);

/* False if no whole message has come. */
bool connection_receive(struct connection *connection, struct received *message);

/* Waits until there is something to receive, kept bytes can be sent, a signal comes, or the deadline passes. */
void connection_wait(struct connection *connection, int64_t deadline);

/* Flushes and waits for the next message. False at the deadline, or when the other end has gone. */
bool connection_await(struct connection *connection, struct received *message, int64_t deadline);

/* Waits until the deadline for the other end to go, and returns whether it has. Its messages stay unread. */
bool connection_has_ended(struct connection *connection, int64_t deadline);

/* Passes up to MAX_PASSED_FDS descriptors between two messages, at a moment that both ends expect. The receiver keeps
 * them open for good, and returns whether they came. */
enum { MAX_PASSED_FDS = 16 };
void connection_pass_descriptors(struct connection *connection, const int *fds, size_t count);
bool connection_keep_descriptors(struct connection *connection, int64_t deadline);

/* A local stream socket that never waits, clear of the standard streams, which the program may have closed. -1 if
 * there can be none. */
int connection_new_socket(void);

/* Whether the other end of a socket is a process of this user's. */
bool connection_is_own_user(int fd);

void connection_close(struct connection *connection);

#endif
