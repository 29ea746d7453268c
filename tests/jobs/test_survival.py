"""Kills, and readers of a running job's file."""
import random
import subprocess
import time

import h5py
import numpy as np
import pytest
from harness.kills import kill_and_read
from harness.machine import Machine
from harness.power import Steady
from harness.result import Result
from pytest import approx


@pytest.mark.parametrize("rank", [pytest.param(0, marks=pytest.mark.every_mpi), 1, 2])
def test_a_killed_run_lacks_at_most_two_seconds_and_has_a_checkpoint(cluster, rank):
    layout = {"a001": 2, "b001": 1}
    for host in layout:
        cluster.add(Machine("cray node=600 cpu=300", Steady()), host)
    report, age_s, _ = kill_and_read(cluster, layout, rank, random.Random(rank).uniform(2, 3),
                                     "begin,all 1:repeat,first,1,200 marks,9000,3,2", MARKS_IN_STEP=1)
    assert report["time_s"] > age_s - 2 and report["power_w"] == approx(1200, rel=0.02)
    assert report["checkpoint_s"] > age_s - 2 and report["coverage"] == 1
    assert all(node["energy_j"] == approx(600 * node["time_s"], rel=0.02) for node in report["per_node"])
    whole, first = report["regions"]
    assert (whole["name"], whole["calls"], whole["threads"], first["calls"]) == ("all", 3, 3, 1)
    assert [whole["energy_j"], first["energy_j"]] == approx([1200 * whole["time_s"], 60], rel=0.1)
    assert {piece["method"] for piece in (whole, first, *report["phases"])} <= {"direct", "unresolved"}
    assert first["method"] == "unresolved" and first["energy_low_j"] < 60 < first["energy_high_j"]
    timeline = Result(cluster.folder / "pm_mpi.h5").timeline
    assert set(timeline["node"]) == {0, 1} and np.median(timeline["power_w"]) == approx(450, abs=155)


def test_a_running_jobs_file_can_be_read(cluster):
    cluster.add(Machine.named("archer2"))
    job = cluster.drive(2, "open begin,all marks,2500,1 await,go end,all close").wait_for("open")
    rows = []
    with h5py.File(cluster.folder / "pm_mpi.h5") as held:
        while not job.said("marks"):
            subprocess.run(["h5dump", "pm_mpi.h5"], cwd=cluster.folder, stdout=subprocess.DEVNULL, check=True)
            rows.append(cluster.json("report")["rows"])
            time.sleep(0.05)
        assert len(held["records"][:]) > 1000
    cluster.release()
    assert rows == sorted(rows) and rows[-1] > 1000 and job.finish().statuses("close") == [0]
