"""The meters' delays: given by the user, or found where `pm-mpi calibrate` stored them."""
import math
import os
import shutil
import signal
import time

import pytest
from harness import install
from harness.launched import RUN, unmodified
from harness.machine import Machine
from harness.power import Steady
from harness.synthetic import SAMPLE
from pytest import approx

PRODUCT = "\nfile class/dmi/id/product_name=EX425"
UNKNOWN = approx((math.nan, math.nan), nan_ok=True)


def file_name():
    """Of this kind of node. It is worked out here, so that a change which would lose users' files fails a test."""
    with open("/proc/cpuinfo") as lines:
        first = [line.split(":", 1) for line in lines.read().split("\n\n")[0].splitlines()]
    kind = "; ".join([value.strip() for name, value in first
                      if name.strip() in ("model name", "cpu", "CPU implementer", "CPU part")] + ["EX425"])
    key = 1
    for byte in kind.encode():
        key = (key ^ byte) * 0x100000001B3 % 2**64
    return f"delays-{(key ^ key >> 29) * 0xBF58476D1CE4E5B9 % 2**64:016x}.txt"


def place_in(folder):
    (folder / "pm_mpi").mkdir(parents=True, exist_ok=True)
    return folder / "pm_mpi" / file_name()


def delays_in(result):
    return {row["name"].decode(): (row["delay_s"], row["delay_error_s"]) for row in result.sensors}


@pytest.mark.parametrize("launched", [pytest.param(False, marks=pytest.mark.sanitized), True])
def test_a_given_delay_is_stored_for_its_source(cluster, launched):
    cluster.add(Machine("cray node=500 cpu0_temp=48\ngpus nvml 100\namd_hsmp 90"))
    given = {"PM_MPI_DELAY": " Cray = 30 ms; NVML=0.08s"}
    job = (cluster.start(1, *RUN, unmodified(), "steps,2,1", **given) if launched else
           cluster.drive(1, "open close", **given)).finish()
    found = delays_in(cluster.result())
    assert (found.pop("energy"), found.pop("gpu0")) == (approx((0.03, 0.001)), approx((0.08, 0.001)))
    assert len(found) >= 3 and list(found.values()) == [UNKNOWN] * len(found) and "DELAY" not in job.stderr


def test_a_bad_delay_is_ignored_by_a_job_and_refused_by_a_command(cluster):
    cluster.add(Machine("cray node=500"))
    job, result = cluster.measure(1, "open close", PM_MPI_DELAY="30", PM_MPI_QUIET=1)
    assert job.messages == ["pm_mpi: PM_MPI_DELAY=30 is ignored: a delay needs a unit, as in 30ms or 0.03s."]
    assert delays_in(result)["energy"] == UNKNOWN
    for command in (["report"], ["report", "pm_mpi.h5", SAMPLE], ["export", "-f", "csv", "pm_mpi.h5"]):
        assert "unknown source" in cluster.command(*command, "--delay", "gpu=30ms", status=2).stderr
        assert cluster.command(*command, "--delay", "30ms").stdout


def test_the_model_needs_no_calibration(cluster):
    cluster.measure(1, "open " + "sleep,23 marks,1 burn,41 marks,1 " * 30 + "close", PM_MPI_SOURCES="model")
    assert delays_in(cluster.result())["estimate"][0] == 0 and cluster.json("report")["meter_delay"] == "known"
    assert "calibrate" not in cluster.command("report").stdout


def test_the_option_overrides_the_delay_in_the_file(cluster):
    cluster.add(Machine("cray node=500", Steady()))
    cluster.drive(1, "open " + "sleep,23 marks,1 sleep,41 marks,1 " * 40 + "close", PM_MPI_DELAY="20ms").finish()
    given = [cluster.json("report", *option)["meter_delay_s"] for option in ([], ["--delay", "cray=70ms"])]
    assert given == approx([0.02, 0.07], abs=0.005)


def test_the_setting_wins_over_the_users_file_and_that_over_the_sites(cluster):
    cluster.add(Machine("cray node=500\ngpus nvml 100\nrapl 0/package-0=90\namd_hsmp 90" + PRODUCT))
    moved = shutil.copytree(install.PREFIX, cluster.folder / "moved", symlinks=True)
    place_in(moved / "etc").write_text("cray, 100 ms, 10 ms, 1 ms\nnvml, 100 ms, 20 ms, 2 ms\n"
                                       "rapl, 1 ms, -0.2 ms, 0.3 ms\nhwmon, 1 ms, 5 ms, 1 ms\n")
    place_in(cluster.home / ".config").write_text("\ufeffNVML; 0.1s; 80ms; 3ms # edited\r\ncray,100ms,40ms,1ms\r\n")
    cluster.spawn([moved / "bin/pm-mpi", "run", unmodified(), "steps,2,1"], PM_MPI_DELAY="cray=30ms",
                  XDG_CONFIG_HOME="").finish()
    found = delays_in(cluster.result())
    assert [found[name] for name in ("energy", "gpu0")] == [approx((0.03, 0.001)), approx((0.08, 0.003))]
    by_source = {row["source"]: (row["delay_s"], row["delay_error_s"]) for row in cluster.result().sensors}
    assert (by_source[b"rapl"], by_source[b"hwmon"]) == (approx((-0.0002, 0.0003)), UNKNOWN)


def test_only_nodes_of_its_kind_that_keep_windows_take_a_stored_delay(cluster):
    hosts = [f"n{number}" for number in range(10)]
    for host in hosts:
        cluster.add(Machine("cray node=500" + PRODUCT + "b" * (host == "n0")), host)
    place_in(cluster.home / ".config").write_text("cray, 100 ms, 40 ms, 1 ms\n")
    _, result = cluster.measure(dict.fromkeys(hosts, 1), "open marks,3 sleep,300 marks,3 close")
    with_delay = {row["node"] for row in result.sensors if row["delay_s"] == approx(0.04)}
    assert with_delay == set(result.fit_updates["node"]) - {0} and 0 < len(with_delay) < 9


@pytest.mark.sanitized
@pytest.mark.parametrize("flaw", ["garbled", "huge", "fifo"])
def test_a_flawed_file_gives_no_delay_and_does_no_harm(cluster, flaw):
    cluster.add(Machine("cray node=500" + PRODUCT))
    path = place_in(cluster.home / ".config")
    if flaw == "fifo":
        os.mkfifo(path)
    elif flaw == "huge":
        path.write_text("cray, 100 ms, 40 ms, 1 ms\n")
        os.truncate(path, 2**36)
    else:
        path.write_bytes(b"cray, 100 ms, 40, 1 ms\ncray, 100 ms, 40 s, 1 ms\ncray, 100 ms, 40 ms\n\xff\xfe,,\n"
                         b"cray, 100 ms, 40,5 ms, 1 ms\ncray, 100 ms, 40 ms, 0 ms\ncray, 100 ms, 40 ms, 1 m")
    job, result = cluster.measure(1, "open close", PM_MPI_QUIET=1)
    assert delays_in(result)["energy"] == UNKNOWN and job.messages == [] and result.attrs["complete"]


def test_a_home_folder_that_hangs_holds_nothing_up(cluster):
    disks = pytest.importorskip("harness.disk")
    cluster.add(Machine("cray node=500" + PRODUCT))
    try:
        disk = disks.mount_disk(cluster)
    except OSError as error:
        pytest.skip(str(error))
    place_in(disk.folder).write_text("cray, 100 ms, 40 ms, 1 ms\n")
    disk.alive.clear()
    job, result = cluster.measure(1, "open close", XDG_CONFIG_HOME=cluster.folder / "disk")
    assert delays_in(result)["energy"] == UNKNOWN and result.attrs["complete"]
    assert [end - start < 0.49 for start, end in map(job.times, ("open", "close"))] == [True, True]
    disk.alive.set()
    _, result = cluster.measure(1, "open close", XDG_CONFIG_HOME=cluster.folder / "disk")
    assert delays_in(result)["energy"] == approx((0.04, 0.001))


def test_calibrate_stores_nothing_without_a_meter_or_when_interrupted(cluster):
    assert "no meter can be read" in cluster.command("calibrate", status=1).stderr
    cluster.add(Machine("cray node=500\ngpus nvml 100"))
    job = cluster.spawn(["env", "--default-signal=INT", "nice", "-19", install.COMMAND, "calibrate"])
    time.sleep(0.7)
    job.process.send_signal(signal.SIGINT)
    job.finish(-signal.SIGINT, timeout=2)
    assert list(cluster.home.iterdir()) == []
