"""The energy of a job that is still running: pm_mpi_energy, and `report --watch`."""
import json
import os
import signal

import numpy as np
import pytest
from harness import install
from harness.launched import RUN
from harness.machine import Machine
from harness.power import Steady
from pytest import approx

OK, NOT_INITIALISED, COUNTER_ERROR, BAD_ARGUMENT, NO_RESOURCES = 0, 1, 3, 5, 8
WATTS = {"a001": 480, "b001": 730}
JOB, NODE = slice(1, 4), slice(4, 7)


def looks(cluster, rank, scope, start, end):
    """The times of a rank's looks between two moments, and their statuses, joules and seconds."""
    rows = np.loadtxt(cluster.folder / f"energy.{rank}")
    rows = rows[(rows[:, 0] > start) & (rows[:, 0] < end)]
    return rows[:, 0], *rows[:, scope].T


def check_looks(times, statuses, joules, seconds, opened, watts):
    assert set(statuses) == {OK} and min(np.diff(joules)) >= 0 and min(np.diff(seconds)) >= 0
    assert max(times - opened - seconds) < 2 and seconds[-1] > 1
    # Nodes make their marks at slightly different times, and a pause of one node shows in one look.
    errors = abs(joules - watts * seconds)[np.diff(seconds, prepend=0) > 0]
    assert np.median(errors) < 0.02 * watts and max(errors) < 0.2 * watts


@pytest.mark.every_mpi
@pytest.mark.sanitized
def test_every_rank_and_thread_knows_the_recent_energy_even_while_the_run_closes(cluster):
    for host, watts in WATTS.items():
        cluster.add(Machine(f"cray node={watts}", Steady()), host)
    # Without the barrier, another rank could close the run before rank 0 has noted the end of its marks.
    job = cluster.drive({"a001": 2, "b001": 2}, "open watcher marks,150,20 barrier close sleep,100 watcher",
                        MARKS_IN_STEP=1).finish()
    opened, (start, end) = job.times("open")[1], job.times("marks")
    for rank, host in enumerate(["a001", "a001", "b001", "b001"]):
        check_looks(*looks(cluster, rank, JOB, start, end), opened, sum(WATTS.values()))
        check_looks(*looks(cluster, rank, NODE, start, end), opened, WATTS[host])
        last = np.loadtxt(cluster.folder / f"energy.{rank}")[-1]
        assert last[1] == NOT_INITIALISED and np.isnan(last[2:4]).all()


@pytest.mark.parametrize("before, opening", [((), "open"), (RUN, "sleep,0")])
def test_a_job_of_one_node_needs_no_marks(cluster, before, opening):
    cluster.add(Machine("cray node=480", Steady()))
    job = cluster.drive(2, f"{opening} watcher sleep,3200 watcher", before=before).finish()
    start, end = job.times("sleep", -1)
    check_looks(*looks(cluster, 1, JOB, start, end), start, 480)


def test_what_is_not_known_says_so(cluster):
    cluster.add(Machine("cray node=480", Steady()), "a001")
    cluster.add(Machine(), "b001")
    layout, script = {"a001": 1, "b001": 1}, "marks,80,20 energy,0 0:energy,1 1:energy,1 energy,7"
    job = cluster.drive(layout, "energy,0 open " + script).finish()
    assert sorted(job.statuses("energy")) == [OK, NOT_INITIALISED, COUNTER_ERROR, COUNTER_ERROR, BAD_ARGUMENT]
    job = cluster.drive(layout, script, before=RUN).finish()
    assert sorted(job.statuses("energy")) == [OK, COUNTER_ERROR, BAD_ARGUMENT, NO_RESOURCES]
    assert "Call pm_mpi_open first" in job.stderr


@pytest.mark.parametrize("before, opening", [((), "open"), (RUN, "")])
def test_watch_waits_for_a_job_follows_it_and_ends_with_its_report(cluster, before, opening):
    cluster.add(Machine("cray node=480", Steady()))
    text, as_json = (cluster.spawn([install.COMMAND, "report", "--watch", *more]) for more in ([], ["--json"]))
    cluster.drive(1, f"{opening} marks,200,20", before=before).finish()
    lines = text.finish().said("After")
    assert len(lines) >= 2 and float(lines[-1][lines[-1].index("lately") + 1]) == approx(480, rel=0.03)
    assert "waiting for pm_mpi.h5" in text.stderr and "  Mean power  " in text.stdout
    reports = json.loads("[" + as_json.finish().stdout.replace("}\n{", "},{") + "]")
    assert [report["complete"] for report in reports] == [False] * (len(reports) - 1) + [True] and len(reports) > 2


def test_watch_ends_when_the_job_is_killed(cluster):
    job = cluster.drive(1, "pid open marks,9000,20", PM_MPI_SOURCES="model").wait_for("open")
    watcher = cluster.spawn([install.COMMAND, "report", "--watch", "pm_mpi.h5"]).wait_for("After")
    os.kill(job.statuses("pid")[0], signal.SIGKILL)
    assert "an estimated" in watcher.finish().stdout and "This run is incomplete" in watcher.stdout
    job.finish(status=None)
