/* Starts and stops helper processes. The application never sees a helper: it is not the application's child, raises no
 * SIGCHLD, and holds none of its descriptors. The kernel kills a helper as soon as this process stops it or ends. */
#ifndef COMMON_HELPERS_HELPER_H
#define COMMON_HELPERS_HELPER_H

#include "common/protocol/connection.h"

struct helper {
    struct connection connection; /* its descriptor is -1 if the helper talks to another process */
    int owner_fd;                 /* closing this pipe kills the helper; -1 unless the helper was started */
};

#define NO_HELPER ((struct helper){.connection = {.fd = -1, .is_broken = true}, .owner_fd = -1})

struct helper_options {
    const char *program, *role; /* a *_PROGRAM and a ROLE_* of messages.h */
    const char *preload;        /* the helper's LD_PRELOAD; NULL for none */
    int listener;               /* a listening socket, of which the helper gets a copy; 0 for none */
    int connection;             /* likewise a connected socket; 0 for a new connection to this process */
    bool outlives_caller;       /* the helper is never killed, and ends by itself */
};

/* Starts a helper. `helper` must stay at its address until it is stopped or disowned. Returns false, with the cause in
 * `problem`, if the helper can't start. It may be stopped either way. */
bool helper_start(struct helper *helper, const struct helper_options *options, char *problem, size_t size);

/* Closes this process's descriptors to a helper that was started with `outlives_caller`. */
void helper_disown(struct helper *helper);

/* Kills the helper. If it talks to this process, waits up to 0.5 s for it to be gone. Its last message stays
 * readable. */
void helper_kill(struct helper *helper);

/* Does helper_kill, and frees the connection's buffers. */
void helper_stop(struct helper *helper);

#endif
