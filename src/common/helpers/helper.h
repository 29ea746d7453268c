/* A helper process that the application never sees: it is not its child, raises no SIGCHLD, holds none of its
 * descriptors, and is killed by the kernel as soon as this process stops it or ends. */
#ifndef COMMON_HELPERS_HELPER_H
#define COMMON_HELPERS_HELPER_H

#include "common/protocol/connection.h"

struct helper {
    struct connection connection; /* its descriptor is -1 if the helper talks to another process */
    int owner_fd;                 /* -1 unless the helper was started */
};

#define NO_HELPER ((struct helper){.connection = {.fd = -1, .is_broken = true}, .owner_fd = -1})

struct helper_options {
    const char *program, *role;
    const char *preload;  /* its LD_PRELOAD; NULL for none */
    int listener;         /* to hand on; 0 for none */
    int connection;       /* to hand on; 0 for a new one to this process */
    bool outlives_caller; /* it is not killed, and ends when it will */
};

/* False, with the cause in `problem`, if it can't start. The helper may be stopped either way. */
bool helper_start(struct helper *helper, const struct helper_options *options, char *problem, size_t size);

/* Lets go of one that outlives its caller. */
void helper_disown(struct helper *helper);

/* It waits a short time for a helper that talks to this process to be gone. The last message stays readable. */
void helper_kill(struct helper *helper);

/* Kills it, and frees its messages. */
void helper_stop(struct helper *helper);

/* Where a helper program is installed. If it was not found, the path is where it should be. */
void helper_find(const char *program, char *path);

#endif
