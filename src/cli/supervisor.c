#include "cli/supervisor.h"

#include "base/clock.h"

#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* A batch system signals a job's processes one after another. */
#define TIME_TO_REACH_ALL (20 * MILLISECOND)

static sigset_t taken, original_mask;
static struct sigaction original_child_action;

static sigset_t only(int signal)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal);
    return set;
}

void supervisor_begin(void)
{
    sigfillset(&taken);
    /* A shell waits for this process to stop. */
    sigdelset(&taken, SIGTSTP);
    sigdelset(&taken, SIGTTIN);
    sigdelset(&taken, SIGTTOU);
    sigprocmask(SIG_BLOCK, &taken, &original_mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &original_child_action);
}

/* A terminal, mpirun and Slurm signal the program as well as us, and a second SIGTERM makes some programs give up their
 * checkpoint. The witness is a process that does nothing but say whether it got a signal too. */
static pid_t start_witness(int *line)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return -1;
    const pid_t witness = fork();
    close(ends[witness == 0 ? 0 : 1]);
    *line = ends[0];
    if (witness != 0)
        return witness;
    for (int signal; read(ends[1], &signal, sizeof signal) == sizeof signal;) {
        const sigset_t set = only(signal);
        const struct timespec patience = to_timespec(TIME_TO_REACH_ALL);
        const bool got_it = sigtimedwait(&set, NULL, &patience) == signal;
        send(ends[1], &got_it, sizeof got_it, MSG_NOSIGNAL);
    }
    _exit(EXIT_SUCCESS);
}

static bool went_to_all(int line, int signal)
{
    bool got_it = false;
    return send(line, &signal, sizeof signal, MSG_NOSIGNAL) > 0 && read(line, &got_it, sizeof got_it) > 0 && got_it;
}

int supervisor_run(int (*execute)(char **program), char **program)
{
    const pid_t child = fork();
    if (child <= 0) {
        if (child == 0)
            prctl(PR_SET_PDEATHSIG, SIGKILL);
        sigaction(SIGCHLD, &original_child_action, NULL);
        sigprocmask(SIG_SETMASK, &original_mask, NULL);
        _exit(execute(program));
    }
    /* Whoever is at the other end of a pipe must see the program close it. */
    const int nothing = open("/dev/null", O_RDWR);
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    int line = -1, status = 0;
    const pid_t witness = start_witness(&line);
    while (waitpid(child, &status, WNOHANG) == 0) {
        const int signal = sigwaitinfo(&taken, NULL);
        if (signal > 0 && signal != SIGCHLD && !went_to_all(line, signal))
            kill(child, signal);
    }
    close(line);
    if (witness > 0)
        waitpid(witness, NULL, 0);
    return status;
}

void supervisor_exit(int wait_status)
{
    if (WIFEXITED(wait_status))
        exit(WEXITSTATUS(wait_status));
    const int signal = WTERMSIG(wait_status);
    const sigset_t set = only(signal);
    /* Ours would overwrite the program's core file. */
    prctl(PR_SET_DUMPABLE, 0);
    sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    (void)raise(signal);
    exit(128 + signal);
}
