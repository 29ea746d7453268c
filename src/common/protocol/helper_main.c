#include "common/protocol/helper_main.h"

#include "common/base/descriptors.h"
#include "common/base/message.h"
#include "common/protocol/messages.h"

#include <malloc.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* A launcher waits until every copy of a rank's pipes and sockets is closed. */
static bool is_inherited(int fd)
{
    return fd > HELPER_OWNER_FD;
}

/* A rank may be bound to one core, which the helper should not take from it. The job's cpuset still holds. */
static void widen_affinity(void)
{
    cpu_set_t every_cpu[8];
    memset(every_cpu, 0xFF, sizeof every_cpu);
    sched_setaffinity(0, sizeof every_cpu, every_cpu);
}

struct connection helper_main_begin(int argc, char **argv)
{
    struct stat status;
    if (argc != 2 || fstat(HELPER_CONNECTION_FD, &status) != 0 || !S_ISSOCK(status.st_mode)) {
        message("%s can run here. It is for pm_mpi " PM_MPI_VERSION " to start, not for users.", argv[0]);
        exit(2);
    }
    descriptors_close(is_inherited, -1);
    widen_affinity();
    /* A helper's core file could overwrite the application's. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    /* The job's limit on address space holds here too, and each arena would take 64 MB of it. */
    mallopt(M_ARENA_MAX, 1);
    return (struct connection){.fd = HELPER_CONNECTION_FD};
}
