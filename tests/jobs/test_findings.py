"""Findings about ranks, in real jobs with a known fault; and how often any finding is false."""
import collections
import json
import re
import subprocess

import h5py
import numpy as np
import pytest
from harness import install
from harness.machine import Machine
from harness.power import Steady
from harness.synthetic import write_run
from pytest import approx

RUN = [install.COMMAND, "run", "--"]


def uneven(linked):
    return install.build("tests/programs/uneven.c", "-fopenmp", *["-DWITH_PM_MPI"] * linked, linked=linked)


def findings_of(cluster):
    return {finding["topic"]: finding["text"] for finding in cluster.json("report")["findings"]}


def percent_of_energy(text):
    return float(re.search(r"([\d.]+)% of the energy", text)[1])


def add_nodes(cluster, **layout):
    for host in layout:
        cluster.add(Machine("cray node=400", Steady()), host)
    return layout


@pytest.mark.every_mpi
@pytest.mark.parametrize("linked", [False, True])
def test_the_rank_that_the_others_wait_for_is_named_with_its_region(cluster, linked):
    cluster.run(add_nodes(cluster, a001=2, b001=2), *RUN, uneven(linked), 0, 4, 200, 200, 500, 200)
    findings = findings_of(cluster)
    text = findings["imbalance"]
    assert "wait for rank 2, mostly in MPI_Allreduce" + " inside halo" * linked + "." in text
    assert re.search(r"Rank 2 spends 2\.\d+ s " + ("in forces" if linked else "outside any region"), text)
    # The mean rank works for 1.1 s of the 2 s.
    assert percent_of_energy(text) == approx(100 * 0.9 / cluster.result().records["time_s"][-1], rel=0.15)
    assert "idle_ranks" not in findings


@pytest.mark.parametrize("before, linked, others", [(RUN, False, 0), (RUN, False, 1), ([], True, 0)])
def test_one_busy_rank_of_four(cluster, before, linked, others):
    """The others wait in MPI_Finalize, or in each step's MPI_Allreduce."""
    cluster.run(add_nodes(cluster, a001=4), *before, uneven(linked), 0, 2, 1000, others, others, others)
    findings = findings_of(cluster)
    assert findings["idle_ranks"].startswith("3 of 4 ranks sat idle (ranks 1-3)") and "imbalance" not in findings
    assert percent_of_energy(findings["idle_ranks"]) == approx(75, abs=1)


@pytest.mark.parametrize("ranks, threads, is_shared", [(1, 3, True), (3, 1, True), (1, 1, False)])
def test_threads_or_ranks_that_are_bound_to_one_core(cluster, ranks, threads, is_shared):
    cluster.add(Machine("cray node=400", Steady()))
    # Another process on the core is no fault of the job's.
    cluster.spawn(["taskset", "-c", "0", "sh", "-c", ":" if is_shared else "while :; do :; done"])
    cluster.run(ranks, "taskset", "-c", "0", *RUN, uneven(False), 0, 1, *[1000] * ranks, SPIN=1,
                OMP_NUM_THREADS=threads)
    findings = findings_of(cluster)
    assert ("shared_cores" in findings) == is_shared and cluster.result().tables["ranks"]["queued_share"].max() > 0.2
    if is_shared:
        [ready] = re.findall(r"([\d.]+) threads want to run on 1 CPU,", findings["shared_cores"])
        assert float(ready) == approx(3, rel=0.2)


def test_processes_without_mpi_that_share_a_core(cluster):
    spin = "/usr/bin/python3 -c 'import time\nwhile time.process_time() < 0.3: pass'"
    cluster.command("run", "taskset", "-c", "0", "sh", "-c", f"{spin} & {spin} & {spin}; wait", PM_MPI_SOURCES="model")
    findings = findings_of(cluster)
    assert findings["shared_cores"].startswith("Threads share cores. On ") and "imbalance" not in findings


@pytest.mark.every_mpi
@pytest.mark.parametrize("before, linked", [(RUN, False), ([*RUN[:2], "--functions"], False), ([], True)])
def test_a_program_that_finalises_early_and_fails_is_set_aside(cluster, before, linked):
    layout = add_nodes(cluster, a001=1, b001=1)
    for name, status, steps in (("good", 0, 5), ("failed", 3, 1)):
        command = ["env", f"PM_MPI_OUTPUT={name}.h5", *before, uneven(linked), status, steps, 100, 100]
        cluster.start(layout, *command).finish(status)
    assert [cluster.json("report", f"{name}.h5")["exit_status"] for name in ("good", "failed")] == [0, 3]
    assert cluster.result("failed.h5").energy > 0 and "status 3" in cluster.command("report", "failed.h5").stdout
    comparison = cluster.json("compare", "good.h5", "failed.h5")
    assert [(run["file"], run["reason"]) for run in comparison["set_aside"]] == [("failed.h5", "exited with status 3")]


RANKS = [("node", "i4"), ("rank", "i4"), ("weight", "i4"), ("cpus", "i4"), ("time_s", "f8"), ("wait_s", "f8"),
         ("cpu_time_s", "f8"), ("ready_threads", "f4"), ("queued_share", "f4")]


def write_sound_run(path, random, slow_rank=1.0, hot_node=1.0):
    """Even work on sound nodes. Nodes' powers scatter by 3%, ranks' speeds by 1%, and each rank's substeps by 5%. The
    system interrupts one substep in 500 for up to its own length. A meter's tick blurs each mark's energy by 10%."""
    nodes, steps, substeps = random.choice([1, 2, 4, 8, 16, 64]), random.choice([10, 50, 300]), random.integers(1, 5)
    ranks, lengths = 4 * nodes, np.tile(random.uniform(0.02, 0.3, substeps), steps)[:, None]
    work = lengths * random.normal(1, 0.01, ranks) * random.lognormal(0, 0.05, (steps * substeps, ranks))
    work[:, 0] *= slow_rank
    work += lengths * (random.random(work.shape) < 0.002) * random.random(work.shape)
    seconds, weights = work.max(axis=1), random.normal(1, 0.03, nodes) * ([hot_node] + [1] * (nodes - 1))
    rows = np.zeros(ranks, RANKS)
    rows["rank"], rows["node"], rows["weight"], rows["cpus"] = np.arange(ranks), np.arange(ranks) // 4, 1, 1
    rows["time_s"], rows["wait_s"] = seconds.sum(), seconds.sum() - work.sum(axis=0)
    rows["queued_share"] = random.exponential(0.02, ranks)
    rows["cpu_time_s"] = seconds.sum() * (1 - rows["queued_share"])
    rows["ready_threads"] = random.uniform(1, 1.05, ranks)
    write_run(path, 400 * nodes * seconds * random.normal(1, 0.1, len(seconds)), seconds, substeps, weights,
              tables={"ranks": rows})
    add_gpus(path, random.uniform(20, 100, nodes))
    return nodes


def add_gpus(path, busy_percent):
    with h5py.File(path, "r+") as file:
        nodes, sensors = file["nodes"][:], file["sensors"][:]
        nodes["gpu_energy_j"] = nodes["energy_j"] / 5
        cards = np.repeat(sensors[::3], 2)
        cards["source"], cards["domain"], cards["counted"] = "nvml", "gpu", 0
        cards["energy_j"][::2], cards["energy_j"][1::2] = nodes["gpu_energy_j"], np.nan
        cards["method"][1::2], cards["mean_reported"][1::2] = "busy", busy_percent
        file["nodes"][:] = nodes
        del file["sensors"]
        file["sensors"] = np.concatenate([sensors, cards])


def topics_in(path):
    report = json.loads(subprocess.check_output([install.COMMAND, "report", "--json", path]))
    return {finding["topic"] for finding in report["findings"]}


def test_each_finding_is_false_in_under_5_percent_of_sound_runs(tmp_path):
    random, counts, runs = np.random.default_rng(1), collections.Counter(), 200
    for _ in range(runs):
        write_sound_run(tmp_path / "run.h5", random)
        # Naming the largest substep claims no fault.
        counts.update(topics_in(tmp_path / "run.h5") - {"phase"})
    print(counts)
    assert max(counts.values(), default=0) < 0.05 * runs, counts


def test_the_same_runs_with_a_fault_get_its_finding(tmp_path):
    random, missed = np.random.default_rng(2), 0
    for _ in range(20):
        nodes = write_sound_run(tmp_path / "run.h5", random, slow_rank=1.2, hot_node=1.3)
        topics = topics_in(tmp_path / "run.h5")
        missed += "imbalance" not in topics or (nodes > 1 and "node" not in topics)
    assert missed <= 1
    add_gpus(tmp_path / "run.h5", 0)
    assert "idle_gpus" in topics_in(tmp_path / "run.h5")
