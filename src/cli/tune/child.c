#include "cli/tune/child.h"

#include "cli/shared/command.h"
#include "common/base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* srun and mpirun need this long to end their tasks on other nodes. */
#define TIME_TO_END_S 15.0

enum { EXIT_CANNOT_RUN = 127 };

/* The command gets a session of its own, so that all its processes can be stopped, and none can wait for the terminal.
 */
static _Noreturn void execute(char *const *words, int log, const sigset_t *mask)
{
    struct stat input;
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    sigprocmask(SIG_SETMASK, mask, NULL);
    if (fstat(STDIN_FILENO, &input) != 0 || !S_ISREG(input.st_mode) || lseek(STDIN_FILENO, 0, SEEK_SET) != 0)
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    execvp(words[0], words);
    warning("cannot run %s: %s", words[0], strerror(errno));
    _exit(EXIT_CANNOT_RUN);
}

/* Returns whether the child ended before the limit and any other of the signals. It stays a zombie, so its group's
 * number is not reused. */
static bool await_end(pid_t child, const sigset_t *signals, double limit_s, int *interrupt)
{
    for (const int64_t start = clock_now();;) {
        siginfo_t ended = {0};
        if (waitid(P_PID, (id_t)child, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid == child)
            return true;
        const double left_s = limit_s - to_seconds(clock_now() - start);
        if (left_s <= 0)
            return false;
        const struct timespec wait = to_timespec((int64_t)(fmin(left_s, 3600) * 1e9));
        const int signal = sigtimedwait(signals, NULL, &wait);
        if (signal > 0 && signal != SIGCHLD) {
            *interrupt = signal;
            return false;
        }
    }
}

/* A signal that is ignored, as under nohup, stays so. */
static sigset_t awaited_signals(void)
{
    static const int stops[] = {SIGINT, SIGTERM, SIGHUP};
    sigset_t signals;
    struct sigaction action;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(stops); i++)
        if (sigaction(stops[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&signals, stops[i]);
    return signals;
}

struct child_end child_run(char *const *words, int log, double limit_s)
{
    struct child_end end = {0};
    const sigset_t signals = awaited_signals();
    sigset_t mask;
    (void)signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &signals, &mask);
    (void)fflush(NULL);
    const int64_t start = clock_now();
    const pid_t child = fork();
    if (child < 0)
        exit(failure("cannot start a process: %s", strerror(errno)));
    if (child == 0)
        execute(words, log, &mask);
    if (!await_end(child, &signals, limit_s, &end.interrupt)) {
        end.was_late = !end.interrupt;
        kill(-child, SIGTERM);
        kill(-child, SIGCONT);
        await_end(child, &signals, TIME_TO_END_S, &end.interrupt);
        kill(-child, SIGKILL);
        kill(child, SIGKILL);
    }
    int status = 0;
    waitpid(child, &status, 0);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    end.status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    end.wall_s = to_seconds(clock_now() - start);
    return end;
}
