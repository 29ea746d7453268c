/* Tells when a process that is not our child has ended. Since Linux 5.3 a descriptor says so at once. Before that, the
 * caller has to keep asking. */
#ifndef NODE_MONITOR_PROCESS_WATCH_H
#define NODE_MONITOR_PROCESS_WATCH_H

#include <poll.h>
#include <stdbool.h>
#include <sys/types.h>

/* Starts with a `pid` of 0, and no descriptor. */
struct process_watch {
    pid_t pid;
    struct pollfd end; /* for the owner to poll, and to store back; its descriptor is -1 if there is none */
};

/* Watches `pid` from now on, in place of any other process. Returns whether it was alive at the last poll. A `pid` of
 * 0 is a process that can't be seen, and counts as alive. */
bool process_watch_is_alive(struct process_watch *watch, pid_t pid);

#endif
