#include "agent/calibration/delay_lookup.h"

#include "agent/calibration/delay_paths.h"
#include "agent/calibration/stored_delays.h"
#include "common/protocol/messages.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PLACE_SITE, PLACE_USER, PLACE_COUNT };

static struct found_delays {
    atomic_int places_read;
    struct stored_delays places[PLACE_COUNT];
} * found;

static pid_t searcher;

/* The child is in the agent's process group, so it is killed with the agent. */
static _Noreturn void search(const char *sysfs_root)
{
    char kind[NODE_KIND_SIZE], path[PATH_MAX];
    /* The monitor waits for every copy of the agent's connection to close. */
    for (int fd = HELPER_CONNECTION_FD; fd <= HELPER_OWNER_FD; fd++)
        close(fd);
    delay_paths_node_kind(sysfs_root, kind);
    for (int place = 0; place < PLACE_COUNT; place++) {
        if (place == PLACE_SITE ? delay_paths_site(kind, path) : delay_paths_user(kind, path))
            stored_delays_read(&found->places[place], path);
        found->places_read++;
    }
    _Exit(EXIT_SUCCESS);
}

void delay_lookup_start(const char *sysfs_root)
{
    void *memory = mmap(NULL, sizeof *found, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return;
    found = memory;
    searcher = fork();
    if (searcher == 0)
        search(sysfs_root);
}

void delay_lookup_apply(struct sensor_row *sensors, size_t count)
{
    if (searcher > 0 && waitpid(searcher, NULL, WNOHANG) != 0)
        searcher = 0;
    for (int place = 0; found && place < found->places_read; place++)
        stored_delays_apply(&found->places[place], sensors, count);
}
