"""pm-mpi calibrate, on meters that follow what its process really does."""
import json
import os
import shutil

from harness import install
from harness.machine import Machine
from harness.power import Activity
from harness.priority import make_real_time
from pytest import approx

CPUS = sorted(os.sched_getaffinity(0))[:2]

# Other work on the machine must not hold up the load. Linux may share the CPUs out among sessions first.
FIRST_IN_LINE = ["sh", "-c", 'echo -20 >/proc/self/autogroup; exec nice -n -14 "$@"', "sh"]


def calibrate(cluster, description, *options, command=install.COMMAND):
    """The load adds half to the power of each meter, except those of the GPU libraries."""
    activity = Activity(0.5, len(CPUS))
    cluster.add(Machine(description, activity))
    make_real_time(cluster.running[-1].thread)
    job = cluster.spawn([*FIRST_IN_LINE, "taskset", "-c", ",".join(map(str, CPUS)), command, "calibrate", *options])
    activity.follow(job.process.pid)
    cluster.running.append(activity)
    return job.finish(timeout=20)


def test_a_late_meter_is_calibrated_and_a_later_run_finds_the_result(cluster):
    job = calibrate(cluster, "cray delay=0.045 node=400 cpu=100 cpu0_temp=48\ngpus nvml 100", "--json")
    answer = json.loads(job.stdout)
    cray, nvml = answer["sources"]
    assert cray["delay_s"] == approx(0.045, abs=max(0.002, 2 * cray["delay_error_s"])) and cray["stored"]
    assert cray["delay_error_s"] < (0.002 if answer["cpu_share"] > 0.95 else 0.005)
    assert [meter["added_power_w"] for meter in cray["meters"]] == approx([200, 50], rel=0.1)
    assert (nvml["outcome"], nvml["delay_s"], nvml["stored"], nvml["self_test"]) == ("not_moved", None, False, None)
    test = cray["self_test"]
    assert [test[block]["long_power_w"] for block in ("busy", "idle")] == approx([600, 400], rel=0.03)
    assert test["verdict"] == "passed"
    assert [str(path) for path in cluster.home.rglob("*") if path.is_file()] == [answer["file"]]

    _, result = cluster.measure(1, "open close")
    found = {row["name"]: (row["delay_s"], row["delay_error_s"]) for row in result.sensors if row["delay_s"] > -1}
    measured = approx((cray["delay_s"], cray["delay_error_s"]), abs=1e-6)
    assert found == {b"energy": measured, b"cpu_energy": measured}


def test_a_site_calibrates_an_unstamped_meter_for_everybody(cluster):
    moved = shutil.copytree(install.PREFIX, cluster.folder / "moved", symlinks=True)
    job = calibrate(cluster, "cray unstamped delay=0.12 node=400\ngpus nvml 100", "--site",
                    command=moved / "bin/pm-mpi")
    [path] = (moved / "etc/pm_mpi").iterdir()
    assert str(path) in job.stdout and path.stat().st_mode & 0o777 == 0o644 and list(cluster.home.iterdir()) == []
    assert "The load does not move its meters" in job.stdout and "PM_MPI_DELAY=nvml=" in job.stdout
    assert "Self-test of energy passed" in job.stdout
    cluster.spawn([moved / "bin/pm-mpi", "run", "sleep", "0.2"]).finish()
    sensor = cluster.result().sensors[0]
    assert sensor["delay_s"] == approx(0.12, abs=max(0.002, 2 * sensor["delay_error_s"]))
