"""The helper processes: how they are found, and what the job does when one dies, hangs or can't start."""
import contextlib
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from harness import install
from harness.cluster import can_emulate_nodes
from harness.helpers import helper_of, helpers_of, survivors
from harness.machine import File, Machine
from harness.power import Steady
from harness.result import Result
from pytest import approx

TWO_NODES = {"a001": 1, "b001": 1}
SIGNALS = [(signal.SIGKILL, "was killed, or crashed"), (signal.SIGSTOP, "stopped answering")]


@pytest.fixture
def nodes(cluster):
    for host in TWO_NODES:
        cluster.add(Machine("cray node=600 cpu=300", Steady()), host)
    return cluster


def copy_of_installation(cluster):
    """Returns the copy's library folder."""
    shutil.copytree(install.PREFIX, cluster.folder / "moved here", symlinks=True)
    return cluster.folder / "moved here" / install.LIBDIR.relative_to(install.PREFIX)


@pytest.mark.every_mpi
@pytest.mark.parametrize("host", ["a001", pytest.param("b001", marks=pytest.mark.sanitized)])
@pytest.mark.parametrize("blow, cause", SIGNALS, ids=["killed", "stopped"])
def test_a_node_whose_agent_is_lost_is_flagged_and_the_job_goes_on(nodes, host, blow, cause):
    job = nodes.drive(TWO_NODES, "open begin,all marks,40,50 marks,150,50 end,all close", PM_MPI_QUIET=1,
                      PM_MPI_PER_NODE=1).wait_for("marks")
    os.kill(helper_of(nodes, "node", host).pid, blow)
    [message] = job.finish().messages
    assert f"energy is missing on 1 of 2 nodes ({host})" in message and cause in message
    result = Result(nodes.folder / "pm_mpi.h5")
    rows, lost = result.records, result.nodes[list(TWO_NODES).index(host)]
    assert result.attrs["complete"] == 1 and len(rows) == 192 and result.flags == {"gap"}
    assert np.diff(rows["time_s"]).max() < 1 and job.statuses("close") == [0]
    assert set(rows["nodes_reporting"][:25]) == {2} and set(rows["nodes_reporting"][50:]) == {1}

    [event] = result.events
    assert 1.3 < event["start_s"] < 2.6 and event["end_s"] == approx(rows["time_s"][-1], abs=0.05)
    assert lost["energy_j"] == approx(600 * event["start_s"], rel=0.02) and cause in lost["problem"].decode()
    assert result.energy == approx(600 * rows["time_s"][-1] + lost["energy_j"], rel=0.01)
    assert result.attrs["coverage"] == approx(result.energy / (1200 * rows["time_s"][-1]), abs=0.01)
    assert (result.sensors["node"][result.timeline["sensor"]] == result.timeline["node"]).all()
    report = nodes.json("report")
    assert report["energy_j"] == approx(result.energy) and report["regions"][0]["nodes"] == 1
    assert report["regions"][0]["energy_low_j"] < 1200 * report["regions"][0]["time_s"] * 0.99 < \
        report["regions"][0]["energy_high_j"]
    assert (report["meters"][0]["nodes"], report["meters"][0]["energy_j"]) == (1, approx(600 * lost["time_s"], 0.01))
    assert "pm_mpi agent" in nodes.command("report").stdout


@pytest.mark.sanitized
@pytest.mark.parametrize("delay_s", [0, 0.1, 0.2, 0.35])
def test_an_agent_that_dies_during_close_leaves_a_file_that_adds_up(nodes, delay_s):
    """Its tables are large, so that it is likely to die in the middle of them."""
    job = nodes.drive(TWO_NODES, "open names,1000 repeat,short,250000 marks,15,100 close", PM_MPI_QUIET=1,
                      PM_MPI_INTERVAL="1ms", PM_MPI_TIMELINE_WINDOW="0s-").wait_for("open")
    agent = helper_of(nodes, "node", "b001")
    job.wait_for("marks")
    time.sleep(delay_s)
    with contextlib.suppress(ProcessLookupError):
        os.kill(agent.pid, signal.SIGKILL)
    assert len(job.finish().messages) <= 1 and job.statuses("close") == [0]
    report = nodes.json("report")
    assert report["complete"] and len(report["regions"]) == 1001
    assert report["energy_j"] == approx(sum(node["energy_j"] for node in report["per_node"]), rel=1e-6)


@pytest.mark.parametrize("blow, cause", SIGNALS, ids=["killed", "stopped"])
def test_a_launched_job_keeps_its_timed_rows_when_an_agent_is_lost(nodes, blow, cause):
    program = install.build("tests/programs/unmodified.c", "-pthread", linked=False)
    job = nodes.start(TWO_NODES, install.COMMAND, "run", program, "steps,18,100", "steps,75,100", PM_MPI_QUIET=1)
    job.wait_for("sum")
    os.kill(helper_of(nodes, "node", "b001").pid, blow)
    [message] = job.finish().messages
    result = Result(nodes.folder / "pm_mpi.h5")
    assert cause in message and list(result.records["time_s"][1:10]) == list(range(1, 10))
    assert list(result.records["nodes_reporting"][[1, 4, -1]]) == [2, 1, 1]
    assert result.energy == approx(600 * result.records["time_s"][-1] + result.nodes["energy_j"][1], rel=0.01)


@pytest.mark.parametrize("blow, cause", [(signal.SIGKILL, "was killed"), (signal.SIGSTOP, "not answered for 20 s")],
                         ids=["killed", "stopped"])
def test_without_its_writer_a_job_keeps_its_rows_so_far_and_its_summary(nodes, blow, cause):
    job = nodes.drive(TWO_NODES, "open marks,40,50 marks,20,50 close").wait_for("marks")
    os.kill(helper_of(nodes, "writer").pid, blow)
    job.finish()
    assert sum(cause in line for line in job.messages) == 1 and job.statuses("close") == [6]
    assert any("mean power 1.2" in line or "mean power 1.19" in line for line in job.messages)
    assert job.messages[-1].endswith("(incomplete)") and 10 < nodes.json("report")["rows"] < 45


def test_a_hung_writer_holds_up_the_fastest_marks_only_briefly(nodes):
    job = nodes.drive(TWO_NODES, "open await,go marks,5000000 close", PM_MPI_QUIET=1).wait_for("open")
    os.kill(helper_of(nodes, "writer").pid, signal.SIGSTOP)
    nodes.release()
    [message] = job.finish().messages
    assert "stopped answering" in message and job.statuses("close") == [6]


@pytest.mark.parametrize("replacement, cause", [(None, "No such file"), ("#!/bin/sh\nexit 1", "ended as it started"),
                                                ("#!/bin/sh\nsleep 100", "stopped answering")])
def test_a_node_whose_agent_cannot_start_has_no_energy(nodes, replacement, cause):
    broken = copy_of_installation(nodes)
    [agent] = broken.glob("pm_mpi/*/pm-mpi-agent")
    agent.write_text(replacement) if replacement else agent.unlink()
    on_b001 = ["sh", "-c", '[ "$(hostname)" = a001 ] || export LD_LIBRARY_PATH="$0"; exec "$@"', broken]
    job = nodes.drive(TWO_NODES, "open marks,10,100 close", before=on_b001, PM_MPI_QUIET=1).finish()
    [message], result = job.messages, nodes.result()
    assert "energy is missing on 1 of 2 nodes (b001)" in message and cause in message
    assert result.flags == {"no_meter"} and np.isnan(result.nodes["energy_j"][1]) and result.attrs["coverage"] == 0.5
    assert result.energy == approx(600 * result.records["time_s"][-1], rel=0.02)


def test_without_its_helper_programs_a_job_runs_unmeasured(cluster):
    broken = copy_of_installation(cluster)
    shutil.rmtree(broken / "pm_mpi")
    job = cluster.drive(2, "open begin,a marks,3 end,a close", LD_LIBRARY_PATH=broken).finish()
    [message] = job.messages
    assert "moved here" in message and "runs unmeasured" in message and list(cluster.folder.glob("*.h5")) == []
    assert job.statuses("open") + job.statuses("marks") + job.statuses("close") == [8, 0, 0]


@pytest.mark.parametrize("how", ["shared", "static, by its run path", "static, by the PATH", "launcher"])
def test_a_moved_installation_finds_its_own_helpers(cluster, how):
    cluster.add(Machine("cray node=600", Steady()))
    moved = cluster.folder / "moved"
    shutil.copytree(install.PREFIX, moved, symlinks=True)
    library, path = moved / install.LIBDIR.relative_to(install.PREFIX), os.environ["PATH"]
    flags = {"shared": ["-lpmmpi", f"-Wl,-rpath,{library}"], "static, by the PATH": ["-l:libpmmpi.a"],
             "static, by its run path": ["-l:libpmmpi.a", f"-Wl,-rpath,{library}"]}.get(how)
    if flags:
        program = install.build("tests/programs/driver.c", f"-I{moved}/include", f"-L{library}", *flags,
                                *install.HDF5_FLAGS, "-lm", linked=False)
        command = [program, "chdir,/", f"open,{cluster.folder}/pm_mpi.h5", "sleep,1000", "close"]
    else:
        program = install.build("tests/programs/unmodified.c", "-pthread", linked=False)
        command = [moved / "bin/pm-mpi", "run", program, "steps,1,1", "sleep,1000"]
    job = cluster.start(1, *command, LD_LIBRARY_PATH="", PATH=f"{moved}/bin:{path}" if "PATH" in how else path)
    job.wait_for("open" if flags else "sum")
    assert all(Path(f"/proc/{helper.pid}/exe").resolve().is_relative_to(moved)
               for helper in (helper_of(cluster, "node"), helper_of(cluster, "writer")))
    result = job.finish() and cluster.result()
    assert result.energy == approx(600 * result.records["time_s"][-1], rel=0.02)


@pytest.mark.sanitized
@pytest.mark.parametrize("when", ["start", "run"])
def test_a_gpu_library_that_crashes_costs_only_its_own_cards(cluster, when):
    machine = cluster.add(Machine("rapl 0/package-0=150\ngpus nvml 300,steady" +
                                  "\nfile standins/crash=1" * (when == "start"), Steady()))
    job = cluster.drive(1, "open marks,10,100 marks,25,100 close", PM_MPI_SOURCES="rapl,nvml").wait_for("marks")
    machine.files["standins/crash"] = File("")
    job.finish()
    result = cluster.result()
    assert result.records["cpu_energy_j"][-1] == approx(150 * result.records["time_s"][-1], rel=0.01)
    assert job.stderr.splitlines() == job.messages and not list(cluster.folder.glob("core*"))
    if when == "start":
        assert "the nvml source crashed" in job.messages[0] and np.isnan(result.records["gpu_energy_j"]).all()
    else:
        # The last power reading may be later than the counter's last step, and then stands in for it that far.
        assert result.flags - {"integrated"} == {"read_error", "gap"}
        assert result.sensor("gpu0")["gap_s"] == approx(2.5, abs=0.4)


def segments_made_by(pids):
    return [line for line in Path("/proc/sysvipc/shm").read_text().splitlines()[1:] if int(line.split()[4]) in pids]


@pytest.mark.every_mpi
@pytest.mark.parametrize("ending", ["close", "kill", "forked child"])
def test_nothing_outlives_the_job_even_if_it_is_stopped_or_hung(cluster, ending):
    machine = cluster.add(Machine("cray node=600\ngpus nvml 300", Steady()))
    job = cluster.drive(1, f"pid open begin,a {'fork,6000' * (ending == 'forked child')} marks,1 await,go close")
    [rank] = job.wait_for("marks").statuses("pid")
    machine.files["standins/hang"] = File("")
    time.sleep(0.3)
    helpers = helpers_of(cluster)
    assert sorted(helper.role for helper in helpers) == ["node", "reader", "writer"] and segments_made_by([rank])
    if ending == "close":
        cluster.release()
        job.finish()
    else:
        for helper in helpers:
            os.kill(helper.pid, signal.SIGSTOP)
        os.kill(rank, signal.SIGKILL)
    assert survivors(cluster) == [] and (ending == "forked child" or segments_made_by([rank]) == [])


def test_a_signal_to_every_process_of_the_job_spares_the_helpers(cluster):
    """A batch system warns a job in this way, and the program may go on to close its run."""
    cluster.add(Machine("cray node=600\ngpus nvml 300", Steady()))
    job = cluster.drive(1, "open await,go marks,5,100 close", PM_MPI_QUIET=1).wait_for("open")
    for helper in helpers_of(cluster):
        for warning in (signal.SIGTERM, signal.SIGINT, signal.SIGUSR1, signal.SIGHUP):
            os.kill(helper.pid, warning)
    cluster.release()
    assert job.finish().stderr == "" and cluster.result().flags == set()


def test_a_job_that_is_suspended_with_its_helpers_keeps_them(cluster):
    cluster.add(Machine("cray node=600", Steady()))
    job = cluster.drive(1, "pid open marks,10,50 marks,40,50 close", PM_MPI_QUIET=1).wait_for("marks")
    pids = [*job.statuses("pid"), *(helper.pid for helper in helpers_of(cluster))]
    for blow, pause_s in ((signal.SIGSTOP, 6), (signal.SIGCONT, 0)):
        for pid in pids:
            os.kill(pid, blow)
            time.sleep(0.1)
        time.sleep(pause_s)
    result = job.finish() and cluster.result()
    assert job.stderr == "" and result.energy == approx(600 * result.records["time_s"][-1], rel=0.01)
    assert result.flags == {"suspended"}


@pytest.mark.skipif(not can_emulate_nodes(), reason="needs user namespaces")
@pytest.mark.parametrize("case", ["no System V memory", pytest.param("none shared", marks=pytest.mark.sanitized)])
def test_ranks_that_are_short_of_shared_memory_keep_their_regions(cluster, case):
    cluster.add(Machine("cray node=600", Steady()))
    before = ["unshare", "--ipc", "sh", "-c", 'echo 0 >/proc/sys/kernel/shmmni && exec "$@"', "-"]
    if subprocess.run([*before, "true"], check=False).returncode != 0:
        pytest.skip("needs root")
    job, result = cluster.measure(2, "open 0:repeat,left,2,500 1:repeat,right,4,250 close", PM_MPI_QUIET=1,
                                  before=before if case == "no System V memory" else before[:2])
    regions = {row["name"]: (row["calls"], row["energy_j"]) for row in result.regions}
    assert regions == {b"left": (2, approx(300, rel=0.04)), b"right": (4, approx(300, rel=0.04))} and job.stderr == ""
    assert list(result.region_visits["rank"]) == [0, 0, 1, 1, 1, 1]
