"""Each mistake gets one message for the job, and the application runs on."""
import os
import signal
import subprocess

import h5py
import numpy as np
import pytest
from harness.machine import Machine
from harness.result import Result


@pytest.fixture
def quiet(cluster):
    """Runs a script on two ranks of a metered node, with only warnings on stderr."""
    cluster.add(Machine.named("xc30"))
    return lambda script, **settings: cluster.drive(2, script, PM_MPI_QUIET=1, **settings).finish()


@pytest.mark.quick
def test_no_meter_gives_nan_and_never_the_model(cluster):
    job, result = cluster.measure(2, "trap open marks,3,10 close")
    assert "no energy on 1 of 1 node" in job.messages[0] and "energy not measured" in job.messages[1]
    assert np.isnan(result.records["energy_j"]).all() and np.isnan(result.records["power_w"]).all()
    assert (result.attrs["estimated"], result.attrs["coverage"]) == (0, 0) and job.statuses("marks") == [0]
    assert cluster.json("report")["energy_j"] is None
    # Debian's real ROCm SMI complains on stderr when it finds no GPU.
    assert job.stderr.splitlines() == job.messages


def test_root_only_counters_are_named_and_readable_zones_still_count(cluster):
    cluster.add(Machine("rapl 0/package-0=100\nrapl root-only 0:0/dram=10\nexpect energy_j=100"))
    job, result = cluster.measure(1, "open marks,15,100 close")
    assert "intel-rapl:0:0/energy_uj is readable only by root. Ask your site" in job.messages[0]
    assert result.energy == pytest.approx(cluster.truth(job, result)[-1], rel=0.01)
    assert np.isnan(result.records["memory_energy_j"]).all()


def test_bad_and_unknown_variables(quiet):
    job = quiet("open close", PM_MPI_SYNC="maybe", PM_MPI_SOURCES="cray,gpu", PM_MPI_PERNODE=1, PM_MPI_INTERVAL=5)
    assert len(job.messages) == 4
    for words in ("SYNC=maybe is ignored: it takes 0 or 1", "cray, rapl", "PM_MPI_PERNODE is not a setting",
                  "1ms or more"):
        assert words in job.stderr


def test_values_that_would_be_misread_get_a_message(quiet, cluster):
    job = quiet("open close", PM_MPI_TIMELINE_SAMPLES="20.000", PM_MPI_OUTPUT="%u.h5",
                PM_MPI_TAGS="'compiler=gnu case=40'")
    assert len(job.messages) == 2 and "20.000 is ignored" in job.stderr and "%u in the path" in job.stderr
    assert cluster.result("%u.h5").attrs["tags"] == "compiler=gnu,case=40"
    assert "PAT_CTRS_PN" in quiet("pat-open close", MY_RT_CTRCAT="PAT_CTRS_PN", PAT_RT_PERFCTR="PM_ENERGY:NODE").stderr


def test_a_late_mark_gets_a_message_on_a_communicator_without_the_jobs_first_rank(quiet):
    [message] = quiet("open-half close 1:marks,1").messages
    assert "after the run was closed" in message


@pytest.mark.every_mpi
def test_rank_0s_settings_hold_for_all(cluster):
    cluster.add(Machine.named("xc30"))
    others = ["sh", "-c",
              '[ "$OMPI_COMM_WORLD_RANK$PMI_RANK" = 0 ] || export PM_MPI_DISABLE=1 PM_MPI_SYNC=1; exec "$@"', "-"]
    _, result = cluster.measure(2, "open marks,3 close", before=others)
    assert result.attrs["ranks"] == 2 and len(result.records) == 5


def test_disable_does_nothing_at_all(cluster):
    job = cluster.drive(2, "marks,1 open marks,3 close close", PM_MPI_DISABLE="true", PM_MPI_TYPO=1).finish()
    assert job.stderr == "" and list(cluster.folder.iterdir()) == []
    assert job.statuses("marks") + job.statuses("open") + job.statuses("close") == [0] * 5


@pytest.mark.every_mpi
def test_calls_at_the_wrong_time(quiet, cluster):
    job = quiet("open init marks,3 open-null open open,other.h5 marks,2 close marks,3 close finalize marks,1")
    assert len(job.messages) == 5 and job.statuses("open")[-2:] == [0, 4] and job.statuses("marks") == [1, 0, 1, 1]
    for words in ("before MPI_Init", "before a run was open", "null communicator", "while a run is open", "was closed"):
        assert words in job.stderr
    assert len(cluster.result().records) == 4 and not (cluster.folder / "other.h5").exists()


@pytest.mark.every_mpi
def test_a_forgotten_close_is_made_good(quiet, cluster):
    quiet("open,first.h5 close open marks,3,10")
    assert cluster.result().labels[-1] == (4, 1, "close")


@pytest.mark.parametrize("path, cause, written", [
    ("missing/run.h5", "its folder does not exist", "run.h5"), ("locked/run.h5", "Permission denied", "run.h5"),
    ("locked", "Is a directory", "pm_mpi.h5"), ("pipe", "not a regular file", "pm_mpi.h5"),
    ("x" * 5000, "longer than 4095 bytes", "pm_mpi.h5")], ids=lambda value: value[:12])
def test_an_unusable_path_falls_back_to_the_working_folder(quiet, cluster, path, cause, written):
    (cluster.folder / "locked").mkdir(0o555)
    os.mkfifo(cluster.folder / "pipe")
    [message] = quiet(f"open,{path} marks,2 close").messages
    assert cause in message and written in message and len(cluster.result(written).records) == 4


def test_with_nowhere_to_write_the_summary_still_comes(cluster):
    cluster.add(Machine.named("xc30"))
    (cluster.folder / "locked").mkdir(0o555)
    job = cluster.drive(2, "chdir,locked open marks,3,100 close").finish()
    assert "takes no file either" in job.messages[0] and "mean power" in job.messages[1]
    assert job.statuses("open") == job.statuses("close") == [6]


def test_an_earlier_result_keeps_its_name_if_the_new_file_takes_no_data(quiet, cluster):
    (cluster.folder / "pm_mpi.h5").write_text("earlier")
    job = quiet("limit-file-size,1000 open close")
    assert "File too large" in job.messages[0]
    assert {path.name: path.read_text() for path in cluster.folder.glob("*.h5")} == {"pm_mpi.h5": "earlier"}


def test_a_file_that_cannot_grow_stays_readable(quiet, cluster):
    [message] = quiet("limit-file-size,6000000 open marks,200000 close").messages
    assert "File too large" in message
    result = Result(cluster.folder / "pm_mpi.h5")
    assert result.attrs["complete"] == 0 and (result.records["step"][1:] == range(1, len(result.records))).all()
    assert cluster.json("report")["rows"] == len(result.records) > 8000


def test_output_overrides_the_path_and_takes_job_ids(quiet, cluster):
    (cluster.folder / "elsewhere").mkdir()
    quiet("open,given.h5 chdir,elsewhere marks,2 close", PM_MPI_OUTPUT=" e-%j.%s-%a%%.h5\r", PBS_JOBID="42.sdb",
          PBS_ARRAY_INDEX=7)
    assert cluster.result("e-42.sdb.0-7%.h5").attrs["job_id"] == "42.sdb"


def test_earlier_files_are_kept(quiet, cluster):
    (cluster.folder / "pm_mpi.h5").write_text("someone's notes")
    quiet("open marks,1 close open marks,2 close open marks,3 close")
    assert (cluster.folder / "pm_mpi.1.h5").read_text() == "someone's notes"
    assert [len(cluster.result(name).records) for name in ("pm_mpi.2.h5", "pm_mpi.3.h5", "pm_mpi.h5")] == [3, 4, 5]


def test_a_running_jobs_file_is_left_alone_and_a_killed_ones_is_kept(cluster):
    cluster.add(Machine.named("xc30"))
    first = cluster.drive(1, "open marks,10,100 await,go").wait_for("open")
    second = cluster.drive(1, "open marks,2 close").finish()
    assert "pm_mpi.1.h5" in second.messages[-1] and len(cluster.result("pm_mpi.1.h5").records) == 4
    first.wait_for("marks")
    for pid in subprocess.check_output(["pgrep", "-s", str(first.process.pid)], text=True).split():
        os.kill(int(pid), signal.SIGKILL)
    first.finish(None)
    cluster.drive(1, "open marks,3 close").finish()
    killed = Result(cluster.folder / "pm_mpi.2.h5")
    assert len(cluster.result().records) == 5 and killed.attrs["complete"] == 0 and len(killed.records) > 2


def test_an_application_that_shuts_hdf5_down_and_reuses_its_ids(quiet, cluster):
    job = quiet("open marks,10,50 0:hdf5,20,50 1:marks,20,50 marks,10,50 close")
    assert job.statuses("hdf5") == [0] and job.stderr == "" and len(cluster.result().records) == 42
    with h5py.File(cluster.folder / "own.h5") as own:
        assert list(own) == ["records"] and list(own["records"]) == [1, 2, 3]


def test_a_forked_child_that_exits_late(quiet, cluster):
    quiet("open marks,10,50 0:fork,600 0:fork,1700 marks,20,50 close 0:reap 0:reap")
    assert len(cluster.result().records) == 32


def test_a_decimal_comma_locale(cluster):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", cluster.folder / "de_DE.UTF-8"], check=True)
    job, result = cluster.measure(1, "locale open marks,3,100 close", LOCPATH=cluster.folder, LC_ALL="de_DE.UTF-8",
                                  PM_MPI_SOURCES="model", PM_MPI_MODEL="0.25kW,0.25kW")
    assert job.statuses("locale") == [0]
    assert result.energy == pytest.approx(250 * result.records["time_s"][-1], rel=1e-3)
