"""Per-step energy of jobs on several nodes."""
import subprocess
import time

import numpy as np
import pytest
from harness.machine import Machine
from harness.result import ENERGIES, Result
from pytest import approx

pytestmark = pytest.mark.every_mpi

TWO_NODES = {"a001": 1, "b001": 1}


def add_nodes(cluster, layout, machine="archer2"):
    for host in layout:
        cluster.add(Machine.named(machine), host)


@pytest.mark.sanitized
@pytest.mark.quick
def test_every_row_of_three_nodes_follows_the_truth(cluster):
    layout = {"a001": 2, "b001": 1, "nodigits": 1}
    add_nodes(cluster, layout)
    job, result = cluster.measure(layout, "open marks,60,50,3 close", before=["env", "MARK_TIMES=1"],
                                  PM_MPI_TAGS=" compiler = gnu; case=40\r")
    assert result.labels == [(-1, 1, "open"), *[(i // 3 + 1, i % 3 + 1, "mark") for i in range(60)], (21, 1, "close")]
    assert result.records["time_s"][-1] == approx(job.times("close")[0] - job.times("open")[1], abs=0.1)
    # Each node counts up to its own mark, and nothing keeps the nodes in step.
    start = job.times("open")[1]
    marks = {host: [start, *np.loadtxt(cluster.folder / f"marks.{rank}"), start + result.records["time_s"][-1]]
             for host, rank in zip(layout, (0, 2, 3))}
    for figure in ENERGIES[:3]:
        truth = sum(np.array([cluster.machines[host].joules(figure, start, end) for end in marks[host]])
                    for host in layout)
        assert result.records[figure] == approx(truth, abs=0.01 * truth[-1])
    assert np.isnan(result.records["gpu_energy_j"]).all() and np.isnan(result.records["gpu_power_w"]).all()
    assert result.records["power_w"].mean() == approx(3 * 480, rel=0.08)
    assert set(result.records["nodes_reporting"]) == {3} and result.flags == set()
    assert [(row["host"].decode(), row["ranks"]) for row in result.nodes] == list(layout.items())
    expected = {"format_version": 1, "estimated": 0, "scope": "node", "coverage": 1, "nodes": 3, "ranks": 4,
                "tags": "compiler=gnu,case=40"}
    assert {name: result.attrs[name] for name in expected} == expected
    assert len(job.messages) == 4 and "on 3 nodes" in job.messages[0] and "cray node" in job.messages[2]
    assert str(cluster.folder / "pm_mpi.h5") in job.messages[3] and job.stderr.count("\n") == 4
    assert "before_barrier" in subprocess.check_output(["h5dump", cluster.folder / "pm_mpi.h5"], text=True)

    report = cluster.json("report")
    assert report["energy_j"] == approx(result.energy) and report["gpu_energy_j"] is None
    assert [(phase["substep"], phase["marks"]) for phase in report["phases"]] == [(1, 20), (2, 20), (3, 20)]
    assert sum(phase["energy_j"] for phase in [*report["phases"], report["after_last_mark"]]) == approx(result.energy)
    text = cluster.command("report").stdout
    assert "nodigits" in text and "The meters cover whole nodes" in text


@pytest.mark.sanitized
def test_per_node_rows_add_up_and_hold_gauges(cluster):
    cluster.add(Machine.named("archer2", 'file "cray/pm_counters/power_cap=900 W"'), "a001")
    cluster.add(Machine.named("frontier"), "b001")
    _, result = cluster.measure(TWO_NODES, "open marks,30,40 close", PM_MPI_PER_NODE="Yes")
    rows = result.node_records.reshape(-1, 2)
    assert rows["energy_j"].sum(axis=1) == approx(result.records["energy_j"])
    assert (rows["step"].T == result.records["step"]).all() and (rows["row"].T == range(32)).all()
    assert (rows["node"] == [0, 1]).all() and (rows["power_cap_w"] == [900, 0]).all()
    assert (rows["cpu0_temp_c"] == 48).all() and (rows["cpu1_temp_c"][:, 0] == 51).all()
    assert np.isnan(rows["cpu1_temp_c"][:, 1]).all() and (rows["gpu_busy_percent"][:, 1] == 75).all()
    assert rows["gpu_reported_power_w"][:, 1].mean() == approx(1480, rel=0.1)


def test_one_monitor_although_mpi_splits_the_host(cluster):
    cluster.add(Machine.named("frontier"))
    job, result = cluster.measure(3, "open marks,20,100 close", MPIR_CVAR_NOLOCAL=1)
    assert result.attrs["nodes"] == 1 and result.nodes["ranks"][0] == 3
    assert result.energy == approx(cluster.truth(job, result)[-1], rel=0.01)
    assert (cluster.folder / "vendor-starts").read_text() == "rocm_smi\n"


def test_marks_do_not_wait_and_rows_reach_the_file_during_the_run(cluster):
    add_nodes(cluster, TWO_NODES)
    job = cluster.drive(TWO_NODES, "open 1:sleep,1000 marks,10,1 marks,150,20 await,go close").wait_for("sleep")
    start, end = job.times("marks")
    assert end - start < 0.5
    while len(job.said("marks")) < 2:
        time.sleep(0.1)
    running = Result(cluster.folder / "pm_mpi.h5")
    assert running.attrs["complete"] == 0 and len(running.records) > 20 and len(running.nodes) == 2
    assert "incomplete" in cluster.command("report").stdout
    cluster.release()
    job.finish()
    assert len(cluster.result().records) == 162


def test_sync_puts_a_barrier_at_each_mark(cluster):
    cluster.add(Machine.named("xc30"))
    _, result = cluster.measure(2, "open 1:sleep,500 marks,1 close", PM_MPI_SYNC=" ON ")
    assert result.records["time_s"][1] > 0.45


def test_a_barrier_wait_is_in_no_phase(cluster):
    cluster.add(Machine.named("xc30"))
    _, result = cluster.measure(2, "open sleep,200 1:sleep,600 record,1,4,1,1 close")
    assert result.labels[1:] == [(1, 4, "before_barrier"), (1, 4, "after_barrier"), (2, 1, "close")]
    report = cluster.json("report")
    assert report["phases"][0]["time_s"] == approx(0.2, abs=0.1) and report["barriers"]["time_s"] > 0.5


def test_millions_of_marks_lose_no_row(cluster):
    add_nodes(cluster, TWO_NODES)
    job, result = cluster.measure(TWO_NODES, "open sleep,1000 marks,3000000,0,3 close")
    assert (result.records["step"][1:-1] == np.arange(3000000) // 3 + 1).all() and result.flags == set()
    assert result.energy == approx(cluster.truth(job, result)[-1], rel=0.01)


@pytest.mark.parametrize("late_rank", [0, 1])
def test_a_node_far_ahead_waits_a_bounded_time_and_the_total_stays_exact(cluster, late_rank):
    add_nodes(cluster, TWO_NODES)
    job = cluster.drive(TWO_NODES, f"open {late_rank}:await,go {1 - late_rank}:marks,2500000 "
                        f"{late_rank}:marks,2500000 marks,20,30 close").wait_for("marks")
    cluster.release()
    job.finish()
    result = cluster.result()
    assert len(result.records) == 2500022 and result.flags == {"overrun"}
    assert (result.records["step"][1:-1] == np.arange(1, 2500021)).all()
    flagged = result.records["flags"] != 0
    assert 900000 < flagged.sum() < 1000000 and (result.records["nodes_reporting"][flagged] < 2).all()
    assert result.energy == approx(cluster.truth(job, result)[-1], rel=0.01)


@pytest.mark.parametrize("extra_rank, rows, flags",
                         [(0, 17, {"missing_mark"}), (1, 12, set()), (2, 12, {"mismatched_mark"})])
@pytest.mark.sanitized
def test_unequal_marks_are_reported_once(cluster, extra_rank, rows, flags):
    layout = {"a001": 2, "b001": 1}
    add_nodes(cluster, layout)
    job, result = cluster.measure(layout, f"open marks,10,200 {extra_rank}:marks,5,10 close", PM_MPI_QUIET=1)
    [message] = job.messages
    assert "different numbers of marks, from 10 to 15" in message and job.statuses("close") == [7]
    assert len(result.records) == rows and result.flags == flags
    assert result.energy == approx(cluster.truth(job, result)[-1], rel=0.01)


def test_a_node_without_a_meter_is_named_and_left_out(cluster):
    cluster.add(Machine(), "a001")
    cluster.add(Machine.named("archer2"), "b001")
    job, result = cluster.measure(TWO_NODES, "open marks,20,100 close")
    assert "no energy on 1 of 2 nodes (a001)" in job.messages[0] and "only 50.0% of node time" in job.stderr
    assert result.attrs["coverage"] == 0.5 and result.flags == {"no_meter"} and np.isnan(result.nodes["energy_j"][0])
    assert set(result.records["nodes_reporting"]) == {1}
    assert result.energy == approx(cluster.truth(job, result, hosts=["b001"])[-1], rel=0.01)


def test_the_model_fills_in_only_where_there_is_no_meter(cluster):
    cluster.add(Machine.named("amd-server"), "a001")
    cluster.add(Machine(), "b001")
    job, result = cluster.measure(TWO_NODES, "open marks,10,100 close", PM_MPI_SOURCES="Auto, MODEL",
                                  PM_MPI_MODEL="0.1 kW, 100w")
    assert list(result.nodes["estimated"]) == [0, 1] and result.attrs["estimated"] == 1
    assert result.attrs["scope"] == "mixed" and "an estimated" in job.messages[0]
    assert result.nodes["energy_j"][1] == approx(100 * result.nodes["time_s"][1], rel=0.001)
    assert cluster.json("report")["estimated"] is True and "an estimate" in cluster.command("report").stdout


def test_two_runs_at_once_on_halves_of_a_job(cluster):
    cluster.add(Machine.named("xc30"))
    cluster.drive(2, "open-half 0:marks,3,10 1:marks,5,10 close").finish()
    assert [len(cluster.result(name).records) for name in ("even.h5", "odd.h5")] == [5, 7]
