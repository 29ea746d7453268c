#include "cli/run/supervisor.h"

#include "common/base/clock.h"
#include "common/base/descriptors.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* How long the probe waits for a signal, since a batch system signals a job's processes one after another. */
#define TIME_TO_REACH_ALL (20 * MILLISECOND)

/* If the program stops later than this after we got a stop signal, that signal is not taken to be the cause. */
#define LONGEST_TIME_TO_STOP (5 * SECOND)

enum { LONGEST_ANSWER_MS = 500 };

static sigset_t all_signals, original_mask;
static struct sigaction original_child_action;

/* A terminal, mpirun and Slurm signal the program as well as us, and a second SIGTERM makes some programs give up
 * saving their state. So a signal is forwarded only if it came to us alone. The probe is a child process that does
 * nothing but say whether it got the same signal. */
static struct signal_probe {
    pid_t process;
    int socket;
} signal_probe = {.socket = -1};

static sigset_t set_of(int signal)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal);
    return set;
}

void supervisor_reserve_standard_streams(void)
{
    int fd;
    while ((fd = open("/dev/null", O_RDWR | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO)
        continue;
    if (fd >= 0)
        close(fd);
}

/* The other end of a pipe must see the program close it, so our copies are closed. Our own descriptors are told apart
 * by their close-on-exec flag. */
static bool is_programs(int fd)
{
    return fcntl(fd, F_GETFD) == 0;
}

static void close_programs_descriptors(void)
{
    descriptors_close(is_programs, STDERR_FILENO);
    supervisor_reserve_standard_streams();
}

static void start_signal_probe(void)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    signal_probe = (struct signal_probe){.process = fork(), .socket = ends[0]};
    close(ends[signal_probe.process == 0 ? 0 : 1]);
    if (signal_probe.process != 0)
        return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int signal; read(ends[1], &signal, sizeof signal) == sizeof signal;) {
        const sigset_t set = set_of(signal);
        const struct timespec timeout = to_timespec(TIME_TO_REACH_ALL);
        const bool got_it = sigtimedwait(&set, NULL, &timeout) == signal;
        send(ends[1], &got_it, sizeof got_it, MSG_NOSIGNAL);
    }
    _exit(EXIT_SUCCESS);
}

static bool was_sent_to_all(int signal)
{
    bool got_it = false;
    if (send(signal_probe.socket, &signal, sizeof signal, MSG_NOSIGNAL) <= 0)
        return false;
    /* No answer to SIGCONT means that the whole group was stopped, and only this process has been continued. */
    const bool is_stopped = signal == SIGCONT && poll(&(struct pollfd){.fd = signal_probe.socket, .events = POLLIN}, 1,
                                                      LONGEST_ANSWER_MS) == 0;
    if (is_stopped)
        kill(signal_probe.process, SIGCONT);
    return read(signal_probe.socket, &got_it, sizeof got_it) > 0 && got_it && !is_stopped;
}

static void raise_with_default_action(int signal)
{
    const sigset_t set = set_of(signal);
    sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    (void)raise(signal);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    sigprocmask(SIG_BLOCK, &set, NULL);
}

/* Forwards signals until the child ends, and returns its wait status. After a stop signal a shell waits for this
 * process to stop, so it stops once the program has. It does not follow a stop that only the program was sent, since
 * nobody would continue this process. */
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
            raise_with_default_action(stop_signal);
        }
        const int signal = sigwaitinfo(&all_signals, NULL);
        if (signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU || signal == SIGCONT)
            asked_to_stop = signal == SIGCONT ? -LONGEST_TIME_TO_STOP : clock_now();
        if (signal > 0 && signal != SIGCHLD && !was_sent_to_all(signal))
            kill(child, signal);
    }
}

int supervisor_run(int (*execute)(char **program), char **program)
{
    sigfillset(&all_signals);
    sigprocmask(SIG_BLOCK, &all_signals, &original_mask);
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
    start_signal_probe();
    const int status = await_end(child);
    if (signal_probe.process > 0) {
        kill(signal_probe.process, SIGKILL);
        waitpid(signal_probe.process, NULL, 0);
    }
    return status;
}

void supervisor_exit(int wait_status)
{
    if (WIFEXITED(wait_status))
        exit(WEXITSTATUS(wait_status));
    /* A core dump of this process would overwrite the program's. */
    prctl(PR_SET_DUMPABLE, 0);
    raise_with_default_action(WTERMSIG(wait_status));
    exit(128 + WTERMSIG(wait_status));
}
