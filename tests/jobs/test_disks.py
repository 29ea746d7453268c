"""File systems that are slow, dead or full. The real kernel serves them through FUSE."""
import os
import subprocess

import h5py
import numpy as np
import pytest
from harness.cluster import can_emulate_nodes
from harness.kills import driver
from harness.machine import Machine
from harness.power import Steady
from pytest import approx

FILLING = "marks,100,10 marks,50000 close"


def disk_of(cluster, **options):
    cluster.add(Machine("cray node=600 cpu=300", Steady()))
    try:
        return pytest.importorskip("harness.disk").mount_disk(cluster, **options)
    except OSError as error:
        pytest.skip(str(error))


def test_on_a_slow_disk_every_row_arrives(cluster):
    disk_of(cluster, delay_s=0.2)
    job = cluster.drive(2, "open,disk/run.h5 begin,all marks,3000,1 end,all close", PM_MPI_QUIET=1).finish(timeout=200)
    result = cluster.result("stored/run.h5")
    assert len(result.records) == 3002 and result.flags == set() and job.stderr == ""
    assert result.energy == approx(600 * result.records["time_s"][-1], rel=0.01)


@pytest.mark.parametrize("when", ["before open", "during the run"])
def test_a_dead_disk_delays_only_close(cluster, when):
    """The disk never answers again, so a call that touched it would never return."""
    disk = disk_of(cluster)
    if when == "before open":
        disk.alive.clear()
    job = cluster.drive(2, "open,disk/run.h5 marks,30,50 await,go marks,2000000 marks,30,50 close").wait_for("marks")
    disk.alive.clear()
    cluster.release()
    job.finish()
    assert job.statuses("open") + job.statuses("marks") + job.statuses("close") == [0, 0, 0, 0, 6]
    assert 19 < np.diff(job.times("close"))[0] < 30
    assert sum("has not answered for 20 s" in line for line in job.messages) == 1
    assert any("mean power 600" in line or "mean power 599" in line for line in job.messages)
    if when == "during the run":
        assert 5 < cluster.json("report", "stored/run.h5")["rows"] < 32


@pytest.mark.sanitized
def test_a_disk_that_comes_back_gets_every_row(cluster):
    disk = disk_of(cluster)
    job = cluster.drive(1, "open,disk/run.h5 await,go marks,300,10 marks,500000 close", PM_MPI_QUIET=1).wait_for("open")
    disk.alive.clear()
    cluster.release()
    job.wait_for("marks", 2)
    disk.alive.set()
    assert job.finish().stderr == "" and len(cluster.result("stored/run.h5").records) == 500302


def test_rows_that_wait_for_a_dead_disk_take_bounded_memory(cluster):
    disk = disk_of(cluster)
    job = cluster.drive(1, "open,disk/run.h5 await,go marks,5000000 sleep,1000 marks,1 close", PM_MPI_QUIET=1)
    job.wait_for("open")
    disk.alive.clear()
    cluster.release()
    job.wait_for("marks", 2)
    disk.alive.set()
    [message] = job.finish().messages
    rows = cluster.json("report", "stored/run.h5")["rows"]
    assert "256 MB of rows" in message and job.statuses("close") == [6] and 3.3e6 < rows < 3.6e6


def test_the_file_is_whole_after_every_single_write(cluster):
    """Enough rows to outgrow their first chunks and to split their index, with a checkpoint between."""
    disk = disk_of(cluster)
    cluster.drive(1, "open,disk/run.h5 begin,a marks,150000 marks,130,10 begin,b marks,150000 end,b end,a "
                  "close").finish()
    replay, rows, states, is_made = cluster.folder / "replay", 0, 0, False
    with open(replay, "wb", buffering=0) as copy:
        for offset, data in disk.changes:
            copy.truncate(offset) if data is None else os.pwrite(copy.fileno(), data, offset)
            is_made |= offset == 0
            if not is_made:
                continue
            with h5py.File(replay) as file:
                tables = {name: table[:] for name, table in file.items() if name != "records"}
                steps = file["records"][::997]["step"]
                assert list(steps[1:]) == list(range(997, len(file["records"]), 997)) and len(file["records"]) >= rows
                rows, states = len(file["records"]), states + 1
                assert rows == 0 or not np.isnan(file["records"][-1]["time_s"])
                assert not file.attrs["complete"] or (rows == 300132 and len(tables["regions"]) == 2)
    assert states > 100 and replay.read_bytes() == (cluster.folder / "stored/run.h5").read_bytes()


def check_stopped_writing(cluster, job, cause, path):
    assert sum(cause in line for line in job.messages) == 1 and any("mean power" in line for line in job.messages)
    assert job.statuses("marks") == [0, 0] and job.statuses("close") == [6]
    subprocess.run(["h5dump", cluster.folder / path], stdout=subprocess.DEVNULL, check=True)
    report = cluster.json("report", path)
    assert not report["complete"] and 50 < report["rows"] < 20000


@pytest.mark.skipif(not can_emulate_nodes(), reason="needs user namespaces")
def test_a_full_disk(cluster):
    cluster.add(Machine.named("archer2"))
    script = 'mkdir small && mount -t tmpfs -o size=700k none small && cd small && "$@" && cp pm_mpi.h5 ..'
    job = cluster.spawn(["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh", driver(), "open",
                         *FILLING.split()])
    check_stopped_writing(cluster, job.finish(), "No space left", "pm_mpi.h5")


def test_a_quota_on_a_file_system_without_locks(cluster):
    disk_of(cluster, quota=700000)
    job = cluster.drive(2, f"open,disk/run.h5 {FILLING}").finish()
    check_stopped_writing(cluster, job, "quota exceeded", "stored/run.h5")
