"""Signals, job control and streams are as they would be without the launcher."""
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from harness import install
from harness.launched import PRELOAD, RUN
from harness.machine import Machine
from harness.power import Steady
from harness.result import Result


@pytest.fixture
def node(cluster):
    cluster.add(Machine("cray node=600", Steady()))
    return cluster


def start(node, *command, **options):
    return subprocess.Popen([*RUN, *command], cwd=node.folder, env=node.environment({"PM_MPI_QUIET": 1}), **options)


def becomes(pid, is_stopped):
    deadline = time.monotonic() + 5
    while time.monotonic() < deadline:
        if (Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0] == "T") == is_stopped:
            return True
        time.sleep(0.01)
    return False


def test_arguments_streams_status_and_preloads_pass_through(node):
    done = subprocess.run([*RUN, "sh", "-c", 'cat; printf "[%s]" "$@" "$LD_PRELOAD"; echo oops >&2; exit 42', "sh",
                           "-o", "a b", ""], input="typed\n", capture_output=True, text=True, cwd=node.folder,
                          env=node.environment({"LD_PRELOAD": "libm.so.6", "PM_MPI_QUIET": 1}), check=False)
    assert (done.returncode, done.stdout, done.stderr) == (42, f"typed\n[-o][a b][][{PRELOAD}:libm.so.6]", "oops\n")


def test_a_signal_reaches_the_program_once_and_its_death_is_the_launchers(node):
    job = node.spawn([*RUN, sys.executable, "-uc", "import signal as s\ns.pthread_sigmask(s.SIG_BLOCK, [s.SIGRTMIN, "
                      "s.SIGUSR1])\nprint('ready')\nwhile 1: print('got', int(s.sigwait([s.SIGRTMIN, s.SIGUSR1])))"])
    job.wait_for("ready")
    os.killpg(job.process.pid, signal.SIGRTMIN)
    job.wait_for("got").process.send_signal(signal.SIGUSR1)
    job.wait_for("got", 2).process.terminate()
    assert job.finish(-signal.SIGTERM).said("got") == [[str(int(signal.SIGRTMIN))], [str(int(signal.SIGUSR1))]]
    result = Result(node.folder / "pm_mpi.h5")
    assert result.attrs["complete"] == 0 and result.energy > 0


@pytest.mark.parametrize("closed", ["<&-", ">&-", ">&- 2>&-", "<&- >&- 2>&-"])
def test_the_program_finds_closed_streams_closed_and_no_descriptor_of_ours(node, closed):
    lister = "import os; found = [fd for fd in range(64) if os.path.exists(f'/proc/self/fd/{fd}')];" \
             "print(found, file=open(os.environ['LIST'], 'w'))"
    for name, before in (("plain", []), ("launched", RUN)):
        node.spawn(["sh", "-c", f'exec "$@" {closed}', "-", *before, sys.executable, "-c", lister],
                   LIST=name).finish(timeout=20)
    assert (node.folder / "launched").read_text() == (node.folder / "plain").read_text()
    assert node.result().energy > 0


@pytest.mark.parametrize("is_stdout", [True, False])
def test_a_pipe_ends_when_the_program_closes_it(node, is_stdout):
    reading, writing = os.pipe()
    script = f"exec {1 if is_stdout else writing}>&-; for i in $(seq 99); do [ -e go ] && exit; sleep .1; done; exit 1"
    with start(node, "bash", "-c", script, **{"stdout": writing} if is_stdout else {"pass_fds": [writing]}) as launcher:
        os.close(writing)
        assert os.read(reading, 1) == b""
        (node.folder / "go").touch()
    assert launcher.returncode == 0


@pytest.mark.parametrize("stop, to_group, continues_group", [
    (signal.SIGTSTP, False, False), (signal.SIGTSTP, True, True), (signal.SIGTTIN, True, False),
    (signal.SIGSTOP, True, True), (signal.SIGSTOP, True, False)])
def test_the_launcher_and_the_program_stop_and_go_on_together(node, stop, to_group, continues_group):
    """In a group of its own, as a shell starts it."""
    with start(node, "sh", "-c", "echo $$; read -r line; exit 3", stdin=subprocess.PIPE, stdout=subprocess.PIPE,
               preexec_fn=os.setpgrp) as launcher:
        program = int(launcher.stdout.readline())
        time.sleep(0.2)
        (os.killpg if to_group else os.kill)(launcher.pid, stop)
        has_stopped = becomes(program, True) and becomes(launcher.pid, True) and \
            os.WSTOPSIG(os.waitpid(launcher.pid, os.WUNTRACED)[1]) == stop
        (os.killpg if continues_group else os.kill)(launcher.pid, signal.SIGCONT)
        has_gone_on = becomes(program, False) and becomes(launcher.pid, False)
        os.killpg(launcher.pid, signal.SIGCONT)
    assert has_stopped and has_gone_on and launcher.returncode == 3 and node.result().energy > 0


def test_a_program_that_is_stopped_by_itself_does_not_stop_the_launcher(node):
    with start(node, "sh", "-c", "echo $$; kill -STOP $$; exit 3", stdout=subprocess.PIPE) as launcher:
        program = int(launcher.stdout.readline())
        assert becomes(program, True)
        time.sleep(0.2)
        os.kill(program, signal.SIGCONT)
        assert launcher.wait(10) == 3


@pytest.mark.parametrize("how, is_sampled_to_end", [("sigaction", False), ("signal", False), ("signalfd", False),
                                                    ("sigwait", True), ("default", True)])
def test_a_program_that_takes_sigurg_gets_no_sample(node, how, is_sampled_to_end):
    program = install.build("tests/programs/urgent.c", "-pthread", linked=False)
    job = node.run(1, *RUN, "--functions", program, how, PM_MPI_QUIET=1)
    assert job.said("urgent") == [["was_default", "1", "stray", "0", "own", "0" if how == "default" else "1"]]
    assert ["not sampled from here on" in line for line in job.messages] == [True] * (not is_sampled_to_end)
    names = [function["name"] for function in node.json("report")["functions"]]
    assert "work_before" in names and ("work_after" in names) == is_sampled_to_end
