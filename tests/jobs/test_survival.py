"""Kills, full disks, and readers of a running job's file."""
import os
import random
import struct
import subprocess
import time

import h5py
import numpy as np
import pytest
from harness import install
from harness.cluster import can_emulate_nodes
from harness.kills import driver, kill_and_read
from harness.machine import Machine
from harness.power import Steady
from harness.result import Result
from pytest import approx


def with_disk(**settings):
    return ["env", "LD_PRELOAD=" + install.build("tests/standins/disk.c", "-shared", "-fPIC", linked=False),
            *(f"{name}={value}" for name, value in settings.items())]


@pytest.mark.parametrize("rank", [pytest.param(0, marks=pytest.mark.every_mpi), 1, 2])
def test_a_killed_run_lacks_at_most_two_seconds_and_has_a_checkpoint(cluster, rank):
    layout = {"a001": 2, "b001": 1}
    for host in layout:
        cluster.add(Machine("cray node=600 cpu=300", Steady()), host)
    report, age_s, _ = kill_and_read(cluster, layout, rank, random.Random(rank).uniform(2, 3),
                                     "begin,all 1:repeat,first,1,200 marks,9000,3,2")
    assert report["time_s"] > age_s - 2 and report["power_w"] == approx(1200, rel=0.02)
    assert report["checkpoint_s"] > age_s - 2 and report["coverage"] == 1
    assert all(node["energy_j"] == approx(600 * node["time_s"], rel=0.02) for node in report["per_node"])
    whole, first = report["regions"]
    assert (whole["name"], whole["calls"], whole["threads"], first["calls"]) == ("all", 3, 3, 1)
    assert [whole["energy_j"], first["energy_j"]] == approx([1200 * whole["time_s"], 60], rel=0.1)
    timeline = Result(cluster.folder / "pm_mpi.h5").timeline
    assert set(timeline["node"]) == {0, 1} and np.median(timeline["power_w"]) == approx(450, abs=155)


def changes_in(log):
    with open(log, "rb") as file:
        while head := file.read(16):
            offset, size = struct.unpack("2q", head)
            yield offset, size, file.read(size) if offset >= 0 else b""


def test_the_file_is_whole_after_every_single_write(cluster):
    """Enough rows to split the root of their index and then a leaf, with a checkpoint between."""
    cluster.add(Machine.named("archer2"))
    cluster.drive(1, "open begin,a marks,150000 marks,130,10 begin,b marks,150000 end,b end,a close",
                  before=with_disk(DISK_LOG="log")).finish()
    replay, rows, states, is_made = cluster.folder / "replay", 0, 0, False
    with open(replay, "wb", buffering=0) as copy:
        for offset, size, data in changes_in(cluster.folder / "log"):
            copy.truncate(size) if offset < 0 else os.pwrite(copy.fileno(), data, offset)
            is_made |= offset == 0
            if not is_made or size > 4096 and offset >= 0:
                continue
            with h5py.File(replay) as file:
                tables = {name: table[:] for name, table in file.items() if name != "records"}
                steps = file["records"][::997]["step"]
                assert list(steps[1:]) == list(range(997, len(file["records"]), 997)) and len(file["records"]) >= rows
                rows, states = len(file["records"]), states + 1
                assert rows == 0 or not np.isnan(file["records"][-1]["time_s"])
                assert not file.attrs["complete"] or (rows == 300132 and len(tables["regions"]) == 2)
    assert states > 100 and replay.read_bytes() == (cluster.folder / "pm_mpi.h5").read_bytes()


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


def check_stopped_writing(cluster, job, cause):
    assert sum(cause in line for line in job.messages) == 1 and any("mean power" in line for line in job.messages)
    assert job.statuses("marks") == [0, 0] and job.statuses("close") == [6]
    subprocess.run(["h5dump", cluster.folder / "pm_mpi.h5"], stdout=subprocess.DEVNULL, check=True)
    report = cluster.json("report")
    assert not report["complete"] and 50 < report["rows"] < 20000


FILLING = "open marks,100,10 marks,50000 close"


@pytest.mark.skipif(not can_emulate_nodes(), reason="needs user namespaces")
def test_a_full_disk(cluster):
    cluster.add(Machine.named("archer2"))
    script = 'mkdir small && mount -t tmpfs -o size=700k none small && cd small && "$@" && cp pm_mpi.h5 ..'
    job = cluster.spawn(["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh", driver(), *FILLING.split()])
    check_stopped_writing(cluster, job.finish(), "No space left")


def test_a_quota_on_a_file_system_without_locks(cluster):
    cluster.add(Machine.named("archer2"))
    check_stopped_writing(cluster, cluster.drive(2, FILLING, before=with_disk(DISK_QUOTA=700000)).finish(),
                          "quota exceeded")
