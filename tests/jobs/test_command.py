"""pm-mpi itself."""
import shutil

import h5py
import pytest
from harness import install
from harness.machine import Machine
from pytest import approx


def test_sensors_says_why_each_source_is_missing(cluster):
    cluster.add(Machine("rapl root-only 0/package-0=100"))
    job = cluster.command("sensors")
    assert "energy_uj is readable only by root" in job.stdout and "No meter can be read" in job.stdout
    assert job.stderr == ""
    missing = {item["source"]: item["reason"] for item in cluster.json("sensors")["missing"]}
    assert list(missing) == ["cray", "perf", "hwmon", "rocm", "nvml", "papi", "model"]
    assert "cray/pm_counters" in missing["cray"] and "names it" in missing["model"]


def test_check_finds_ticks_frozen_counters_and_disagreement(cluster):
    cluster.add(Machine('cray node=500 cpu=200\nfile "cray/pm_counters/cpu_power=90 W"\ngpus rocm_smi 42,frozen,slow'))
    sensors = {sensor["name"]: sensor for sensor in cluster.json("sensors", "--check")["sensors"]}
    verdicts = [(sensors[name]["moves"], sensors[name]["agrees_with_power"])
                for name in ("energy", "cpu_energy", "gpu0")]
    assert verdicts == [(True, True), (True, False), (False, False)]
    assert sensors["energy"]["real_tick_s"] == approx(0.1, rel=0.1) and sensors["gpu0"]["read_cost_s"] > 0.02


def test_watch_shows_live_power(cluster):
    cluster.add(Machine.named("archer2"))
    totals = [float(words[1]) for words in cluster.command("sensors", "--watch", "--count", 2).said("Node")]
    assert totals == approx([480, 480], rel=0.12)


@pytest.mark.parametrize("arguments", ["", "measure", "report --figures f a b", "report --jsn", "sensors now",
                                       "sensors --count x", "sensors --count", "sensors --seconds -1",
                                       "sensors --check --watch", "calibrate now"])
def test_wrong_usage(cluster, arguments):
    job = cluster.command(*arguments.split(), status=2)
    assert "--help" in job.stderr and job.stdout == ""


@pytest.mark.parametrize("arguments", ["--help", "report --help", "sensors -h", "calibrate --help"])
def test_help(cluster, arguments):
    assert cluster.command(*arguments.split()).stdout.startswith("Usage: pm-mpi")


def test_files_that_cannot_be_read(cluster):
    cluster.drive(1, "open marks,3 close").finish()
    good = cluster.folder / "pm_mpi.h5"
    (cluster.folder / "empty").touch()
    (cluster.folder / "cut").write_bytes(good.read_bytes()[:5000])
    h5py.File(cluster.folder / "foreign", "w").close()
    with h5py.File(shutil.copy(good, cluster.folder / "newer"), "r+") as file:
        file.attrs["format_version"] = 2
    causes = {"absent": "No such file", "empty": "empty", "cut": "truncated", "foreign": "not one that pm_mpi wrote",
              "newer": "format version 2", ".": "folder", install.COMMAND: "not an HDF5 file"}
    for name, cause in causes.items():
        [line] = cluster.command("report", name, status=1).stderr.splitlines()
        assert cause in line


def test_users_text_stays_text(cluster):
    cluster.drive(1, "open close", PM_MPI_TAGS="a=\x1b[2J%s\"\udcff").finish()
    assert 'a=?[2J%s"?' in cluster.command("report").stdout and cluster.json("report")["tags"] == 'a=?[2J%s"?'
