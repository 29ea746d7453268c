#include "common/helpers/helper.h"

#include "common/base/text.h"
#include "common/protocol/messages.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* A process that waits for a dead disk may not end even when it is killed. */
#define LONGEST_WAIT_FOR_END (500 * MILLISECOND)

enum { STACK_BYTES = 64 << 10, SOCKET_BYTES = 2 << 20, MAX_HELPERS = 16 };

/* Our descriptors stay clear of the standard streams, which the program may have closed, and of the helper's own. */
enum { LOWEST_FD = 10 };

/* The new processes share our memory until exec, and must not run a sanitizer's code in it. */
#if defined __has_attribute && __has_attribute(disable_sanitizer_instrumentation)
#define IN_NEW_PROCESS __attribute__((disable_sanitizer_instrumentation, no_sanitize("address", "thread", "undefined")))
#else
#define IN_NEW_PROCESS __attribute__((no_sanitize_address, no_sanitize_thread, no_sanitize_undefined))
#endif

/* glibc's other name for clone. ThreadSanitizer wraps the usual name, and takes the call for a fork. */
int clone_unwrapped(int (*run)(void *), void *stack, int flags, void *argument, ...) __asm__("__clone");

struct spawn {
    char *arguments[3], **environment;
    int connection, listener, owner;
    bool outlives_caller;
    char *stacks;
    int error;
};

/* The helpers that this process has started, for the fork handler. Unused slots are NULL. */
static struct helper *_Atomic running[MAX_HELPERS];

/* Only bare system calls are safe here. */
IN_NEW_PROCESS static int become_helper(void *argument)
{
    struct spawn *spawn = argument;
    /* In a session of its own, the helper is not hit by signals that a launcher sends to the rank's process group. */
    const long group = syscall(SYS_setsid);
    syscall(SYS_dup3, spawn->connection, HELPER_CONNECTION_FD, 0);
    syscall(SYS_dup3, spawn->owner, HELPER_OWNER_FD, 0);
    if (syscall(SYS_dup3, spawn->listener, HELPER_LISTENER_FD, 0) < 0)
        syscall(SYS_close, HELPER_LISTENER_FD);
    /* The kernel signals a pipe's reader when its last writer goes, and SIGKILL ends even a stopped or hung helper. */
    syscall(SYS_fcntl, HELPER_OWNER_FD, F_SETOWN, group > 0 ? -group : syscall(SYS_getpid));
    syscall(SYS_fcntl, HELPER_OWNER_FD, F_SETSIG, SIGKILL);
    if (!spawn->outlives_caller)
        syscall(SYS_fcntl, HELPER_OWNER_FD, F_SETFL, O_ASYNC);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        syscall(SYS_close, stream);
        syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDWR);
    }
    syscall(SYS_execve, spawn->arguments[0], spawn->arguments, spawn->environment);
    spawn->error = errno;
    return EXIT_FAILURE;
}

IN_NEW_PROCESS static int run_intermediate(void *argument)
{
    struct spawn *spawn = argument;
    if (clone_unwrapped(become_helper, spawn->stacks + STACK_BYTES, CLONE_VM | CLONE_VFORK | SIGCHLD, spawn) < 0)
        spawn->error = errno;
    return EXIT_SUCCESS;
}

/* Returns 0 or an errno value. The helper is the child of an intermediate process that ends at once. That process has
 * no exit signal, so only a wait with __WCLONE sees it. No address space is copied, because a fork can break memory
 * that is registered for RDMA. The helper keeps every signal blocked. */
static int spawn_unseen(struct spawn *spawn)
{
    spawn->stacks =
        mmap(NULL, 2 * (size_t)STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (spawn->stacks == MAP_FAILED)
        return errno;
    sigset_t all, old_mask;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old_mask);
    /* A subreaper would adopt the helper. */
    int is_subreaper = 0;
    if (prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper) == 0 && is_subreaper)
        prctl(PR_SET_CHILD_SUBREAPER, 0);
    const int child =
        clone_unwrapped(run_intermediate, spawn->stacks + 2 * (size_t)STACK_BYTES, CLONE_VM | CLONE_VFORK, spawn);
    if (child < 0)
        spawn->error = errno;
    else
        waitpid(child, NULL, (int)__WCLONE);
    if (is_subreaper)
        prctl(PR_SET_CHILD_SUBREAPER, 1);
    pthread_sigmask(SIG_SETMASK, &old_mask, NULL);
    munmap(spawn->stacks, 2 * (size_t)STACK_BYTES);
    return spawn->error;
}

/* Returns the application's environment without the variables that load its tools, set up its HDF5, or name the
 * launcher's run, and with the assignment `preload` unless that is NULL. The caller frees the list, but not its
 * strings. */
static char **environment_for(char *preload)
{
    static const char *const dropped[] = {"LD_PRELOAD=", "LD_AUDIT=", "HDF5_", "PMMPI_"};
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **list = calloc(count + 2, sizeof *list), **end = list;
    for (size_t i = 0; list && i < count; i++) {
        bool is_kept = true;
        for (size_t j = 0; j < COUNT_OF(dropped); j++)
            is_kept &= !text_after(environ[i], dropped[j]);
        if (is_kept)
            *end++ = environ[i];
    }
    if (list)
        *end = preload;
    return list;
}

static int copy_high(int fd)
{
    return fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, LOWEST_FD);
}

static void close_if_open(int fd)
{
    if (fd >= 0)
        close(fd);
}

/* Moves both ends of a pipe or socket pair to LOWEST_FD or above. Returns whether both are open. */
static bool move_pair(const int *pair, int *first, int *second)
{
    *first = copy_high(pair[0]);
    *second = copy_high(pair[1]);
    close(pair[0]);
    close(pair[1]);
    return *first >= 0 && *second >= 0;
}

static bool open_descriptors(struct helper *helper, const struct helper_options *options, struct spawn *spawn)
{
    int pair[2];
    if (pipe2(pair, O_CLOEXEC) != 0 || !move_pair(pair, &spawn->owner, &helper->owner_fd))
        return false;
    if (options->listener && (spawn->listener = copy_high(options->listener)) < 0)
        return false;
    if (options->connection)
        return (spawn->connection = copy_high(options->connection)) >= 0;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0 ||
        !move_pair(pair, &helper->connection.fd, &spawn->connection))
        return false;
    setsockopt(helper->connection.fd, SOL_SOCKET, SO_SNDBUF, &(int){SOCKET_BYTES}, sizeof(int));
    helper->connection.is_broken = false;
    return true;
}

static void close_descriptors(struct helper *helper)
{
    close_if_open(helper->owner_fd);
    close_if_open(helper->connection.fd);
    helper->owner_fd = helper->connection.fd = -1;
    helper->connection.is_broken = true;
}

/* A forked child's copies of the descriptors would keep the helpers alive. */
static void close_in_forked_child(void)
{
    for (size_t i = 0; i < MAX_HELPERS; i++)
        if (running[i])
            close_descriptors(running[i]);
}

static void replace_running(struct helper *old, struct helper *new)
{
    static _Atomic bool has_fork_handler;
    if (!atomic_exchange(&has_fork_handler, true))
        pthread_atfork(NULL, NULL, close_in_forked_child);
    for (size_t i = 0; i < MAX_HELPERS; i++)
        if (atomic_compare_exchange_strong(&running[i], &(struct helper *){old}, new))
            return;
}

bool helper_start(struct helper *helper, const struct helper_options *options, char *problem, size_t size)
{
    char path[PATH_MAX], *preload = NULL;
    struct spawn spawn = {.arguments = {path, (char *)options->role}, .connection = -1, .listener = -1, .owner = -1};
    spawn.outlives_caller = options->outlives_caller;
    *helper = NO_HELPER;
    installation_find_helper(options->program, path);
    if (options->preload && asprintf(&preload, "LD_PRELOAD=%s", options->preload) < 0)
        preload = NULL;
    spawn.environment = environment_for(preload);
    const int error = spawn.environment && open_descriptors(helper, options, &spawn) ? spawn_unseen(&spawn) : errno;
    close_if_open(spawn.connection);
    close_if_open(spawn.listener);
    close_if_open(spawn.owner);
    free(spawn.environment);
    free(preload);
    if (error) {
        text_format(problem, size, "%s can't be started: %s", path, strerror(error));
        close_descriptors(helper);
        return false;
    }
    replace_running(NULL, helper);
    return true;
}

void helper_disown(struct helper *helper)
{
    replace_running(helper, NULL);
    close_descriptors(helper);
}

void helper_kill(struct helper *helper)
{
    close_if_open(helper->owner_fd);
    helper->owner_fd = -1;
    if (helper->connection.fd >= 0)
        connection_has_ended(&helper->connection, clock_now() + LONGEST_WAIT_FOR_END);
    helper_disown(helper);
}

void helper_stop(struct helper *helper)
{
    helper_kill(helper);
    connection_close(&helper->connection);
}
