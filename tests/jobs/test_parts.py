"""A launched job is measured node by node, and the nodes' parts become one file."""
import os
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest
from harness import install
from harness.cluster import can_emulate_nodes, launcher
from harness.disk import mount_disk
from harness.helpers import helper_of, helpers_of, survivors
from harness.launched import PRELOAD, RUN, calls, check_spans, litter, nap, results_in, unmodified
from harness.machine import Machine
from harness.power import Steady
from harness.result import Result
from pytest import approx

WATTS = {"a001": 600, "b001": 300, "c001": 150}
TWO_NODES = {"a001": 1, "b001": 1}
THREE_NODES = {"a001": 1, "b001": 1, "c001": 1}
only_open_mpi = pytest.mark.skipif(not install.is_open_mpi(), reason="needs Open MPI")


@pytest.fixture
def nodes(cluster):
    if not can_emulate_nodes():
        pytest.skip("emulated nodes need user namespaces")
    for host, watts in WATTS.items():
        cluster.add(Machine(f"cray node={watts}", Steady()), host)
    return cluster


def by_host(script):
    """Words that go before a program. The script is the body of a `case` on the host's name."""
    return ["sh", "-c", f'case $(hostname) in {script} esac; exec "$@"', "-"]


def check_nodes(result, hosts):
    """The file has these nodes, each with its true energy."""
    assert [host.decode() for host in result.nodes["host"]] == list(hosts) and result.attrs["nodes"] == len(hosts)
    true = np.array([WATTS[host] for host in hosts]) * result.nodes["time_s"]
    assert list(result.nodes["energy_j"]) == approx(list(true), rel=0.02, abs=3)
    return result


def check_whole(nodes, hosts, name="pm_mpi.h5"):
    result = check_nodes(nodes.result(name), hosts)
    assert result.attrs["coverage"] == 1 and result.attrs["unmeasured_ranks"] == 0 and litter(nodes) == []
    return result


def kill_everything(nodes, job):
    """As a batch system does, which leaves no helper the time to finish."""
    for helper in sorted(helpers_of(nodes), key=lambda helper: helper.role != "node-monitor"):
        subprocess.run(["kill", "-KILL", str(helper.pid)], check=False, capture_output=True)
    job.stop()
    assert survivors(nodes) == []


@pytest.mark.every_mpi
@pytest.mark.parametrize("ranks, hosts", [("0|2", "a001 b001"), ("1|3", "a001 b001"), ("0|1", "a001"), ("3", "b001")])
def test_when_only_some_ranks_have_the_launcher_the_program_is_unharmed(nodes, ranks, hosts):
    wrapper = f'case ${{OMPI_COMM_WORLD_RANK:-$PMI_RANK}} in {ranks}) exec {" ".join(RUN)} "$@";; esac; exec "$@"'
    job = nodes.run({"a001": 2, "b001": 2}, "sh", "-c", wrapper, "-", unmodified(), "sum", "sleep,1000", PM_MPI_QUIET=1)
    assert job.said("sum") == [["406"]] * 4 and results_in(nodes) == ["pm_mpi.h5"] and litter(nodes) == []
    result, is_whole = check_nodes(nodes.result(), hosts.split()), len(hosts.split()) == 2
    assert result.attrs["ranks"] == 4 and result.attrs["coverage"] == (1 if is_whole else 0.5)
    assert ["lacks the nodes of 2 of the job's 4 ranks" in line for line in job.messages] == [True] * (not is_whole)
    assert ("2 of the job's 4 ranks" in nodes.command("report").stdout) != is_whole


@pytest.mark.every_mpi
def test_a_rank_that_is_12_s_late(nodes):
    job = nodes.run(TWO_NODES, *by_host("b001) sleep 12;;"), *RUN, unmodified(), "sum", "steps,10,100")
    result = check_whole(nodes, TWO_NODES)
    assert job.said("sum")[:2] == [["201"]] * 2 and calls(result)["MPI_Allreduce"] == 20
    assert result.records["time_s"][-1] < 3 and result.nodes["start_s"].max() < 0.5


@pytest.mark.every_mpi
@pytest.mark.skipif(install.is_open_mpi() and not install.is_open_mpi_5(), reason="needs MPI sessions")
@pytest.mark.parametrize("before", [RUN, ["env", f"LD_PRELOAD={PRELOAD}"]], ids=["launcher", "preload"])
def test_a_session_and_a_large_count_call(nodes, before):
    nodes.run(TWO_NODES, *before, unmodified(), "session")
    assert calls(check_whole(nodes, TWO_NODES))["MPI_Allreduce"] == 22


@pytest.mark.every_mpi
@pytest.mark.parametrize("kind", ["script", "static"])
def test_a_program_without_mpi_is_measured_on_every_node(nodes, kind):
    program = [nap("-static"), 2] if kind == "static" else ["sh", "-c", f"{nap()} 2"]
    job = nodes.run({"a001": 2, "b001": 2}, *RUN, *program)
    result = check_spans(check_whole(nodes, TWO_NODES), job.said("nap"), 0.3)
    assert list(result.nodes["ranks"]) == [2, 2] and sum("on 2 nodes" in line for line in job.messages) == 1


@pytest.mark.sanitized
@pytest.mark.parametrize("lengths", [(1, 6, 8), (6, 1, 2)], ids=["first ends first", "first ends last"])
def test_no_node_of_a_task_farm_waits_long_for_another(nodes, lengths):
    cases = " ".join(f"{host}) length={length};;" for host, length in zip(THREE_NODES, lengths))
    job = nodes.run(THREE_NODES, "sh", "-c", f'case $(hostname) in {cases} esac; start=$(date +%s); '
                    '"$@" $length; echo waited $(($(date +%s) - start - length))', "-", *RUN, "--json", nap())
    result = check_spans(check_whole(nodes, THREE_NODES), job.said("nap"), 0.4)
    assert results_in(nodes) == ["pm_mpi.h5"]
    assert max(int(seconds) for [seconds] in job.said("waited")) <= 4 and result.flags == set()
    assert sum("on 3 nodes" in line for line in job.messages) == 1 and job.stdout.count('"per_node"') == 1
    timed = result.records[1:-1]
    ages = np.clip(timed["time_s"][:, None] - result.nodes["start_s"], 0, result.nodes["time_s"])
    assert list(timed["energy_j"]) == approx(list(ages @ list(WATTS.values())), rel=0.02)


def test_a_node_that_starts_late_is_placed_by_the_clock(nodes):
    job = nodes.run(TWO_NODES, *by_host('a001) sleep 2; set -- "$@" 1;; b001) set -- "$@" 4;;'), *RUN, nap())
    result = check_spans(check_whole(nodes, TWO_NODES), job.said("nap"), 0.25)
    late_s = result.nodes["start_unix_s"][0] - result.nodes["start_unix_s"][1]
    assert list(result.nodes["start_s"]) == approx([late_s, 0], abs=0.01) and results_in(nodes) == ["pm_mpi.h5"]
    assert result.records["energy_j"][1] == approx(300, rel=0.03)


def test_runs_in_turn_within_one_job_stay_apart(nodes):
    job = nodes.run(TWO_NODES, "sh", "-c", '"$@" -o one.h5 "$0" 1; "$@" -o two.h5 "$0" 2', nap(), *RUN)
    for turn, name in enumerate(("one.h5", "two.h5")):
        naps = [[words for words in job.said("nap") if words[0] == host][turn] for host in TWO_NODES]
        check_spans(check_whole(nodes, TWO_NODES, name), naps, 0.15)


@only_open_mpi
@pytest.mark.parametrize("host", ["a001", "b001"])
def test_spawned_workers_are_measured(nodes, host):
    command = launcher({"a001": 2, "b001": 1})
    nodes.spawn([*command[:-1], 1, *RUN, "-o", "run.h5", unmodified(), "sleep,1000", f"spawn,{host}",
                 "steps,15,100"]).finish()
    result = check_whole(nodes, sorted({"a001", host}), "run.h5")
    assert calls(result)["MPI_Allreduce"] == 30 and results_in(nodes) == ["run.h5"]
    assert host == "a001" or (1 < result.nodes["start_s"][1] < 3 and result.nodes["time_s"][1] > 1.5)


@pytest.mark.every_mpi
def test_rank_0s_settings_hold_on_every_node(nodes):
    settings = "PM_MPI_OUTPUT=own.h5 PM_MPI_PER_NODE=1 PM_MPI_SOURCES=model PM_MPI_MODEL=50,50 PM_MPI_SYNC=1"
    nodes.run(TWO_NODES, *by_host(f"a001) export {settings};;"), *RUN, unmodified(), "1:sleep,700", "pcontrol,3")
    result = nodes.result("own.h5")
    assert list(result.nodes["energy_j"] / result.nodes["time_s"]) == approx([50, 50], rel=0.02)
    assert list(result.node_records["node"]) == [0, 1] * 3 and list(result.node_records["row"]) == [0, 0, 1, 1, 2, 2]
    assert result.labels[1] == (1, 3, "mark") and result.records["time_s"][1] > 0.65


@pytest.mark.every_mpi
@pytest.mark.parametrize("local", ["output", "working folder"])
def test_one_shared_folder_is_enough(nodes, local):
    scratch = nodes.folder / "scratch"
    scratch.mkdir()
    output = scratch / "run.h5" if local == "output" else nodes.folder / "run.h5"
    nodes.run(TWO_NODES, *["env", "-C", scratch] * (local != "output"), *RUN, "-o", output, unmodified(),
              "steps,15,100", EMULATED_SCRATCH=scratch, OMPI_MCA_initial_wdir="")
    check_whole(nodes, TWO_NODES, "scratch.a001/run.h5" if local == "output" else "run.h5")
    assert len(list(nodes.folder.rglob("*.h5"))) == 1


def run_on_scratch(nodes, *command):
    """Each node has its own working folder, under one name."""
    scratch = nodes.folder / "scratch"
    scratch.mkdir()
    return nodes.spawn(["env", "-C", scratch, *launcher(THREE_NODES), *command, unmodified(), "steps,15,100",
                        "pcontrol,1"], EMULATED_SCRATCH=scratch, PM_MPI_QUIET=1).finish()


@pytest.mark.every_mpi
@pytest.mark.parametrize("before", [pytest.param([], marks=only_open_mpi), ["env", "PM_MPI_ALL_RANKS=1"]],
                         ids=["the launcher shows it", "the user says so"])
def test_with_no_shared_folder_parts_go_over_mpi_if_all_ranks_have_the_preload(nodes, before):
    job = run_on_scratch(nodes, *before, *RUN, "--functions")
    result = check_whole(nodes, THREE_NODES, "scratch.a001/pm_mpi.h5")
    assert calls(result) == {"MPI_Allreduce": 45} and len(list(nodes.folder.rglob("*.h5"))) == 1
    assert result.labels[-2] == (1, 1, "mark") and result.flags == set() and "lacks" not in job.stderr


def test_with_no_shared_folder_and_no_such_word_each_node_keeps_its_own(nodes):
    job = run_on_scratch(nodes, "env", *RUN)
    files = [nodes.folder / f"scratch.{host}/pm_mpi.h5" for host in THREE_NODES]
    true = sum(check_nodes(Result(file), [host]).energy for file, host in zip(files, THREE_NODES))
    assert 1 <= len(job.messages) <= 2 and all("PM_MPI_ALL_RANKS=1" in line for line in job.messages)
    assert nodes.json("report", *files)["energy_j"] == approx(true) and litter(nodes) == []


@pytest.mark.every_mpi
@pytest.mark.parametrize("has_rank_0", [True, False])
def test_a_killed_job_keeps_its_energy_though_it_made_no_mpi_call(nodes, has_rank_0):
    job = nodes.start(THREE_NODES, *by_host(f'{"" if has_rank_0 else "a001) ;;"} *) export LD_PRELOAD={PRELOAD};;'),
                      unmodified(), "steps,1,1", "sleep,60000").wait_for("sum")
    begun = time.monotonic()
    time.sleep(6.5)
    age = time.monotonic() - begun
    kill_everything(nodes, job)
    before = {path: path.stat().st_mtime_ns for path in nodes.folder.rglob("*")}
    report, watts = nodes.json("report"), 1050 if has_rank_0 else 450
    assert age - 2 < report["time_s"] < age + 0.5 and not report["complete"] and report["nodes"] == 2 + has_rank_0
    assert report["energy_j"] == approx(watts * report["time_s"], rel=0.03) and report["flags"] == []
    [folder] = nodes.folder.glob("pm_mpi.h5.*.parts")
    assert nodes.json("report", folder)["energy_j"] == report["energy_j"]
    assert before == {path: path.stat().st_mtime_ns for path in nodes.folder.rglob("*")}
    if has_rank_0:
        alone = Result(nodes.folder / "pm_mpi.h5")
        assert alone.energy == approx(1050 * alone.records["time_s"][-1], rel=0.03) and len(alone.records) > 4
        (nodes.folder / "moved").mkdir()
        for path in (folder, nodes.folder / "pm_mpi.h5"):
            shutil.move(path, nodes.folder / "moved")
        assert nodes.json("report", "moved/pm_mpi.h5")["energy_j"] == report["energy_j"]


def on_node(host, rank, *command):
    """A task of a job whose launcher always gives it the same name. Tests that run side by side share the host names,
    so each has a name of its own, or its tasks would join another's helpers."""
    return ["unshare", "--map-root-user", "--uts", "sh", "-c", f'hostname {host} && exec "$@"', "-", "env",
            f"SLURM_PROCID={rank}", f"SLURM_NODEID={rank}", "SLURM_STEP_NUM_TASKS=3", "SLURM_STEP_NUM_NODES=3",
            "SLURM_STEP_TASKS_PER_NODE=1(x3)", f"SLURM_JOB_ID={os.getpid()}", "SLURM_STEP_ID=0", *RUN, *command]


def start_tasks(nodes, hosts, *command):
    return [nodes.spawn(on_node(host, rank, *command), PM_MPI_SYSFS_ROOT=nodes.nodes / host)
            for rank, host in enumerate(WATTS) if host in hosts]


def test_stale_parts_of_a_job_with_the_same_name_never_join(nodes):
    tasks = start_tasks(nodes, WATTS, "sleep", 60)
    time.sleep(3.5)
    kill_everything(nodes, tasks[0])
    for task in tasks:
        task.stop()
    stale = nodes.json("report")
    assert stale["nodes"] == 3
    for task in start_tasks(nodes, ["a001", "b001"], "sleep", 2):
        task.finish()
    [name] = [name for name in results_in(nodes) if Result(nodes.folder / name).attrs["complete"]]
    assert check_nodes(nodes.result(name), TWO_NODES).attrs["unmeasured_ranks"] == 1
    [old] = set(results_in(nodes)) - {name}
    assert nodes.json("report", old)["energy_j"] == stale["energy_j"]


def test_two_jobs_with_one_output_name_get_a_file_each(nodes):
    jobs = [nodes.start(layout, *RUN, unmodified(), "steps,25,100") for layout in (TWO_NODES, {"b001": 1, "c001": 1})]
    assert all(job.finish() for job in jobs) and results_in(nodes) == ["pm_mpi.1.h5", "pm_mpi.h5"]
    names = sorted(results_in(nodes), key=lambda name: nodes.result(name).nodes["host"][0])
    assert check_whole(nodes, ["a001", "b001"], names[0]) and check_whole(nodes, ["b001", "c001"], names[1])


def check_loss(report, lost, lost_after_s):
    rows = {node["host"]: node for node in report["per_node"]}
    assert lost_after_s - 2.2 < rows[lost]["energy_j"] / WATTS[lost] < lost_after_s + 0.3 and "gap" in report["flags"]
    others_j = sum(WATTS[host] * node["time_s"] for host, node in rows.items() if host != lost)
    assert report["energy_j"] == approx(others_j + rows[lost]["energy_j"], rel=0.02) and report["coverage"] < 0.9
    assert [event["host"] for event in report["events"]] == [lost] and len(rows) == 3


@pytest.mark.parametrize("lost", ["a001", "b001"])
def test_a_node_that_dies_keeps_its_energy_so_far_and_is_flagged(nodes, lost):
    tasks = dict(zip(WATTS, start_tasks(nodes, WATTS, "sh", "-c", "echo ready; sleep 9")))
    tasks[lost].wait_for("ready")
    time.sleep(3.5)
    os.kill(helper_of(nodes, "node-monitor", lost).pid, signal.SIGKILL)
    os.killpg(tasks[lost].process.pid, signal.SIGKILL)
    for task in tasks.values():
        task.finish(None)
    report = nodes.json("report")
    check_loss(report, lost, 3.5)
    assert not report["complete"]


def test_an_mpi_job_outlives_the_helper_of_one_node(nodes):
    job = nodes.start(THREE_NODES, *RUN, unmodified(), "steps,25,100", "steps,40,100", PM_MPI_QUIET=1).wait_for("sum")
    os.kill(helper_of(nodes, "node-monitor", "b001").pid, signal.SIGKILL)
    [message] = job.finish().messages
    check_loss(nodes.json("report"), "b001", 2.6)
    assert "energy is missing on 1 of 3 nodes (b001)" in message and litter(nodes) == []


def test_tasks_in_network_namespaces_of_their_own_count_their_node_once(nodes):
    tasks = [nodes.spawn(["unshare", "--map-root-user", "--net", *on_node("a001", rank, nap(), 2)],
                         PM_MPI_SYSFS_ROOT=nodes.nodes / "a001") for rank in (0, 1)]
    assert all(task.finish() for task in tasks) and litter(nodes) == [] and check_nodes(nodes.result(), ["a001"])
    assert results_in(nodes) == ["pm_mpi.h5", "pm_mpi.h5.rank1.h5"] and "another run on a001" in tasks[1].stderr
    _, created, began, ended = zip(*(task.said("nap")[0] for task in tasks))
    created, began, ended = min(map(float, created)), min(map(float, began)), max(map(float, ended))
    assert 0.98 * (ended - began) < nodes.json("report", *results_in(nodes))["energy_j"] / 600 < ended - created + 0.4


def test_many_marks_are_matched_across_nodes(nodes):
    job = nodes.run(TWO_NODES, *RUN, unmodified(), "marks,200000", "sleep,1600", "0:marks,2", PM_MPI_QUIET=1)
    result = check_whole(nodes, TWO_NODES)
    marks = result.records[result.records["kind"] == 1]
    assert np.array_equal(marks["step"], np.arange(1, 200003)) and np.array_equal(marks["substep"][:-2],
                                                                                  np.arange(200000) % 3)
    assert result.flag_names(marks["flags"][:-2]) == set()
    assert result.flag_names(marks["flags"][-2:]) == {"missing_mark"}
    assert marks["energy_j"][-1] == approx(900 * marks["time_s"][-1], rel=0.1) and "timed" in np.ravel(result.labels)
    assert ["from 200000 to 200002" in line for line in job.messages] == [True]


@pytest.mark.parametrize("fault", ["slow", "dead", "full"])
def test_a_failing_disk_does_not_hold_up_a_launched_program(nodes, fault):
    try:
        disk = mount_disk(nodes, delay_s=0.1 * (fault == "slow"), quota=4096 * (fault == "full"))
    except OSError:
        pytest.skip("needs FUSE")
    if fault == "dead":
        disk.alive.clear()
    job = nodes.start(1, *RUN, "-o", "disk/run.h5", unmodified(), "steps,1,1", "steps,20,100",
                      PM_MPI_SYSFS_ROOT=nodes.nodes / "a001")
    started = time.monotonic()
    begun = job.wait_for("sum") and time.monotonic()
    assert job.wait_for("sum", 2) and time.monotonic() - begun < 3.5 and begun - started < 6
    job.finish()
    disk.alive.set()
    if fault == "slow":
        result = nodes.result("stored/run.h5")
        assert result.energy == approx(600 * result.records["time_s"][-1], rel=0.02) and litter(nodes) == []
    else:
        assert [line for line in job.messages if "node used 1." in line], job.stderr
