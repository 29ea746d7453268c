"""A site's defaults, the programs that it spares, and the summaries that runs leave in its archive."""
import os
import shutil
import signal
import time

import pytest
from harness import install
from harness.helpers import helpers_of
from harness.kills import driver
from harness.launched import PRELOAD, RUN, results_in, unmodified
from harness.machine import Machine
from harness.power import Steady
from harness.slurm import wait_until
from pytest import approx

JOB = {"SLURM_JOB_USER": "user1", "SLURM_JOB_ACCOUNT": "physics", "SLURM_JOB_PARTITION": "short",
       "SLURM_JOB_NAME": "/home/user1/melt\nenergy_j=1", "SLURM_CLUSTER_NAME": "ex", "SLURM_JOB_NUM_NODES": 4}
WITHOUT_SLURM = ["env", *(f"{name}={value}" for name, value in JOB.items())]


@pytest.fixture
def archive(cluster):
    cluster.add(Machine("cray node=600 cpu=300", Steady()))
    (cluster.folder / "archive").mkdir()
    return cluster.folder / "archive"


def summaries(archive):
    return [dict(line.split("=", 1) for line in path.read_text().splitlines()) for path in archive.glob("*.run")]


@pytest.mark.every_mpi
@pytest.mark.parametrize("way", [pytest.param("linked", marks=pytest.mark.sanitized), "launched", "both", "script"])
def test_a_run_leaves_one_small_summary_with_its_true_energy_and_nothing_private(cluster, archive, way):
    command = {"linked": [driver(), "open", "sleep,1200", "close"], "launched": [*RUN, unmodified(), "sleep,1200"],
               "both": [*RUN, driver(), "open", "sleep,1200", "close"],
               "script": [*RUN, "sh", "-c", "sleep 1.2 # secret"]}[way]
    job = cluster.run(2, "sh", "-c", 'umask 077; exec "$@"', "-", *WITHOUT_SLURM, *command, PM_MPI_ARCHIVE="archive",
                      PM_MPI_TAGS="key=secret")
    report, [path], [summary] = cluster.json("report"), archive.iterdir(), summaries(archive)
    assert "1 of 4 allocated nodes" in job.stderr and "1 of 4 allocated nodes" in cluster.command("report").stdout
    assert [report[key] for key in ("user", "account", "partition", "cluster", "allocated_nodes", "exit_status")] == \
        ["user1", "physics", "short", "ex", 4, 0]
    assert path.stat().st_size < 1000 and path.stat().st_mode & 0o777 == 0o644
    assert not any(word in path.read_text() for word in ("/", "secret", "sleep"))
    assert (summary["complete"], summary["exit_status"], summary["program"]) == ("1", "0", report["program"])
    assert float(summary["energy_j"]) == approx(600 * report["time_s"], rel=0.03)
    for folder in ("archive", "pm_mpi.h5", "."):
        usage = cluster.json("usage", folder)
        assert (usage["jobs"], usage["groups"][0]["label"]) == (1, "physics")
        assert usage["energy_j"] == approx(report["energy_j"])
        assert usage["uncovered_node_hours"] == approx(3 * usage["node_hours"])


@pytest.mark.parametrize("launched", [False, True])
@pytest.mark.parametrize("everything", [False, True])
def test_a_killed_run_leaves_its_summary(cluster, archive, launched, everything):
    command = [*RUN, driver(), "pid", "sleep,60000"] if launched else [driver(), "pid", "open", "marks,600,100"]
    job = cluster.start(1, *command, PM_MPI_ARCHIVE=archive).wait_for("pid")
    time.sleep(7)
    for pid in [helper.pid for helper in helpers_of(cluster) if everything] + job.statuses("pid"):
        os.kill(pid, signal.SIGKILL)
    job.finish(None)
    deadline = time.monotonic() + 10
    while helpers_of(cluster) and time.monotonic() < deadline:
        time.sleep(0.05)
    [summary] = summaries(archive)
    assert summary["complete"] == "0" and float(summary["time_s"]) > (1.9 if everything else 4)
    assert float(summary["energy_j"]) == approx(600 * float(summary["time_s"]), rel=0.03)
    assert everything or cluster.json("usage", archive)["wasteful_jobs"][0]["cause"] == "killed"


def test_a_failure_after_the_run_is_in_the_summary(cluster, archive):
    cluster.command("run", "sh", "-c", "sleep 0.3; exit 3", status=3, PM_MPI_ARCHIVE=archive)
    [job] = cluster.json("usage", archive)["wasteful_jobs"]
    assert job["reason"] == "exited with status 3" and job["wasted_energy_j"] == approx(job["energy_j"])


@pytest.mark.parametrize("fault", ["missing", "file", "closed", "full", "hung"])
@pytest.mark.parametrize("before", [(), RUN])
def test_a_bad_archive_troubles_no_job(cluster, archive, fault, before):
    disk = None
    if fault in ("full", "hung"):
        try:
            disk = pytest.importorskip("harness.disk").mount_disk(cluster, quota=1)
        except OSError as error:
            pytest.skip(str(error))
    (cluster.folder / "file").touch()
    (cluster.folder / "closed").mkdir(0o500)
    try:
        if fault == "hung":
            disk.alive.clear()
        job = cluster.drive(2, "sleep,600" if before else "open sleep,600 close", before=before, PM_MPI_QUIET=1,
                            PM_MPI_ARCHIVE="disk" if disk else fault).finish(timeout=15)
    finally:
        if disk:
            disk.alive.set()
    assert job.stderr == "" and cluster.json("report")["complete"]
    assert not disk or "getattr" in disk.operations
    assert fault != "full" or list(disk.folder.iterdir()) == []


def test_the_summary_is_written_even_if_the_users_file_cannot_be(cluster, archive):
    (cluster.folder / "closed").mkdir(0o500)
    cluster.drive(1, "open sleep,600 close", before=["env", "-C", "closed"], PM_MPI_ARCHIVE=archive).finish()
    [summary] = summaries(archive)
    assert float(summary["energy_j"]) == approx(600 * float(summary["time_s"]), rel=0.05)
    assert summary["complete"] == "1" and float(summary["time_s"]) > 0.6


def test_an_excluded_program_is_left_alone_but_may_call_the_library(cluster, archive):
    preload = ["env", f"LD_PRELOAD={PRELOAD}"]
    for before in (preload, RUN):
        job = cluster.run(2, *before, unmodified(), "sum", PM_MPI_EXCLUDE="gdb, unmod*", PM_MPI_ARCHIVE=archive)
        assert job.said("sum") and results_in(cluster) == [] and summaries(archive) == []
        assert ("PM_MPI_EXCLUDE" in job.stderr) == (before is RUN)
    cluster.drive(2, "open,own.h5 marks,3,100 barrier close", before=preload, PM_MPI_EXCLUDE="*").finish()
    own = cluster.json("report", "own.h5")
    assert results_in(cluster) == ["own.h5"] and own["rows"] == 5 and own["regions"] == []
    cluster.run(2, *preload, unmodified(), "sum", PM_MPI_EXCLUDE="other*")
    assert results_in(cluster) == ["own.h5", "pm_mpi.h5"]


def test_a_sites_file_gives_defaults_that_the_user_overrides(cluster, archive):
    prefix = shutil.copytree(install.PREFIX, cluster.folder / "site", symlinks=True)
    (prefix / "etc").mkdir(exist_ok=True)
    (prefix / "etc/pm_mpi.conf").write_text(
        f"# Defaults\r\nexport PM_MPI_ARCHIVE='{archive}'\r\n\r\noutput = site.h5  # for all\r\nPM_MPI_QUITE=1\r\n")
    preload = ["env", f"LD_PRELOAD={prefix / PRELOAD.relative_to(install.PREFIX)}"]
    [message] = [line for line in cluster.run(2, *preload, unmodified(), "sum").messages if "pm_mpi.conf" in line]
    assert "PM_MPI_QUITE" in message and results_in(cluster) == ["site.h5"] and len(summaries(archive)) == 1
    cluster.run(2, *preload, unmodified(), "sum", PM_MPI_OUTPUT="mine.h5", PM_MPI_ARCHIVE="")
    assert results_in(cluster) == ["mine.h5", "site.h5"] and len(summaries(archive)) == 1
    cluster.drive(1, "open,given.h5 close", before=["env", f"LD_LIBRARY_PATH={prefix}/lib"]).finish()
    assert results_in(cluster) == ["given.h5", "mine.h5", "site.h5"] and len(summaries(archive)) == 2


@pytest.mark.parametrize("launched", [False, True])
def test_the_file_of_a_two_second_job_is_small(cluster, launched):
    cluster.add(Machine("cray node=900 cpu=300 memory=80 accel0=400", Steady()))
    if launched:
        cluster.run(2, *RUN, unmodified(), "steps,20,100")
    else:
        cluster.drive(2, "open begin,all marks,20,100 end,all close").finish()
    assert (cluster.folder / "pm_mpi.h5").stat().st_size < 100_000


def test_a_summary_says_that_its_run_is_killed_before_sigkill_follows_sigterm(cluster, archive):
    job = cluster.drive(1, "open marks,10,100 sleep,60000", PM_MPI_ARCHIVE=archive).wait_for("marks")
    for helper in helpers_of(cluster):
        os.kill(helper.pid, signal.SIGTERM)
    wait_until(lambda: [summary["killed"] for summary in summaries(archive)] == ["1"], 10, lambda: summaries(archive))
    job.stop()
