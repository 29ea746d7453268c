#include "cli/run/supervisor.h"

#include "common/base/clock.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* A batch system signals a job's processes one after another. */
#define TIME_TO_REACH_ALL (20 * MILLISECOND)

/* A program that stops any later than this after a signal to stop has another reason. */
#define LONGEST_TIME_TO_STOP (5 * SECOND)

enum { LONGEST_ANSWER_MS = 500 };

static sigset_t taken, original_mask;
static struct sigaction original_child_action;

static struct witness {
    pid_t process;
    int line;
} witness = {.line = -1};

static sigset_t only(int signal)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal);
    return set;
}

void supervisor_fill_streams(void)
{
    int fd;
    while ((fd = open("/dev/null", O_RDWR | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO)
        continue;
    if (fd >= 0)
        close(fd);
}

/* Whoever is at the other end of a pipe must see the program close it. Ours are those that close on exec. */
static void close_programs_descriptors(void)
{
    DIR *descriptors = opendir("/proc/self/fd");
    for (const struct dirent *entry; descriptors && (entry = readdir(descriptors));) {
        const int fd = (int)strtol(entry->d_name, NULL, 10);
        if (entry->d_name[0] != '.' && fd != STDERR_FILENO && fcntl(fd, F_GETFD) == 0)
            close(fd);
    }
    if (descriptors)
        closedir(descriptors);
    supervisor_fill_streams();
}

/* A terminal, mpirun and Slurm signal the program as well as us, and a second SIGTERM makes some programs give up their
 * checkpoint. The witness is a process that does nothing but say whether it got a signal too. */
static void start_witness(void)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    witness = (struct witness){.process = fork(), .line = ends[0]};
    close(ends[witness.process == 0 ? 0 : 1]);
    if (witness.process != 0)
        return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int signal; read(ends[1], &signal, sizeof signal) == sizeof signal;) {
        const sigset_t set = only(signal);
        const struct timespec patience = to_timespec(TIME_TO_REACH_ALL);
        const bool got_it = sigtimedwait(&set, NULL, &patience) == signal;
        send(ends[1], &got_it, sizeof got_it, MSG_NOSIGNAL);
    }
    _exit(EXIT_SUCCESS);
}

static bool went_to_all(int signal)
{
    bool got_it = false;
    if (send(witness.line, &signal, sizeof signal, MSG_NOSIGNAL) <= 0)
        return false;
    /* The whole group was stopped, and only this process has been told to go on. */
    const bool is_stopped =
        signal == SIGCONT && poll(&(struct pollfd){.fd = witness.line, .events = POLLIN}, 1, LONGEST_ANSWER_MS) == 0;
    if (is_stopped)
        kill(witness.process, SIGCONT);
    return read(witness.line, &got_it, sizeof got_it) > 0 && got_it && !is_stopped;
}

static void raise_unhandled(int signal)
{
    const sigset_t set = only(signal);
    sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    (void)raise(signal);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    sigprocmask(SIG_BLOCK, &set, NULL);
}

/* A shell waits for this process to stop, so it does when the program has. It does not follow a stop that only the
 * program was sent, since nobody would tell it to go on. */
static int await_end(pid_t child)
{
    int64_t asked_to_stop = -LONGEST_TIME_TO_STOP;
    for (int status = 0, stop_signal = 0;;) {
        for (pid_t changed; (changed = waitpid(child, &status, WNOHANG | WUNTRACED | WCONTINUED)) != 0;) {
            if (changed < 0 || WIFEXITED(status) || WIFSIGNALED(status))
                return status;
            stop_signal = WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
        }
        if (stop_signal && clock_now() - asked_to_stop < LONGEST_TIME_TO_STOP) {
            asked_to_stop = -LONGEST_TIME_TO_STOP;
            raise_unhandled(stop_signal);
        }
        const int signal = sigwaitinfo(&taken, NULL);
        if (signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU || signal == SIGCONT)
            asked_to_stop = signal == SIGCONT ? -LONGEST_TIME_TO_STOP : clock_now();
        if (signal > 0 && signal != SIGCHLD && !went_to_all(signal))
            kill(child, signal);
    }
}

int supervisor_run(int (*execute)(char **program), char **program)
{
    sigfillset(&taken);
    sigprocmask(SIG_BLOCK, &taken, &original_mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &original_child_action);
    const pid_t child = fork();
    if (child <= 0) {
        if (child == 0)
            prctl(PR_SET_PDEATHSIG, SIGKILL);
        sigaction(SIGCHLD, &original_child_action, NULL);
        sigprocmask(SIG_SETMASK, &original_mask, NULL);
        _exit(execute(program));
    }
    close_programs_descriptors();
    start_witness();
    const int status = await_end(child);
    if (witness.process > 0) {
        kill(witness.process, SIGKILL);
        waitpid(witness.process, NULL, 0);
    }
    return status;
}

void supervisor_exit(int wait_status)
{
    if (WIFEXITED(wait_status))
        exit(WEXITSTATUS(wait_status));
    /* Ours would overwrite the program's core file. */
    prctl(PR_SET_DUMPABLE, 0);
    raise_unhandled(WTERMSIG(wait_status));
    exit(128 + WTERMSIG(wait_status));
}
