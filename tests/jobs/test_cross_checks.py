"""Meters that disagree, meters that nothing reads, and one machine under two host names."""
import errno
import time

import numpy as np
import pytest
from harness.cluster import can_emulate_nodes
from harness.launched import RUN, unmodified
from harness.machine import Machine
from harness.power import Steady
from pytest import approx

PACKAGE = "class/powercap/intel-rapl:0/"


def watts(result, figure="energy_j"):
    return result.records[figure][-1] / result.records["time_s"][-1]


@pytest.mark.parametrize("description, truth, culprit, words", [
    pytest.param("rapl 0/package-0=45 1/psys=6", 45, "psys", "the parts inside add up to", marks=pytest.mark.sanitized),
    ("power_meter Main=90\nrapl 0/package-0=100 1/psys=30 2/package-1=100", 200, "psys", "hwmon power_meter gives"),
    ("cray node=200 cpu=300 memory=50", 350, "energy", "cray energy gives"),
    ("rapl 0/package-0=45 1/psys=60\ngpus nvml 200", 245, "psys", "is not believed"),
    ("gpus nvml 300,counts:0.57", 300, "gpu0", "so its power readings are used"),
    ("gpus rocm_smi 300,counts:0.57 0", 300, "gpu0", "so its power readings are used"),
    ("gpus nvml 300,counts:8", 300, "gpu0", "but its limit is 400.0 W, so its power readings are used"),
    (f"rapl 0/package-0=2400\nfile {PACKAGE}constraint_0_power_limit_uw=165000000\namd_hsmp 150", 150, "package-0",
     "but its limit is 165.0 W, so it is not used")])
def test_the_believable_meter_gives_the_total_and_all_say_so(cluster, description, truth, culprit, words):
    cluster.add(Machine(f"{description}\nexpect energy_j={truth}"))
    job = cluster.drive(1, "open begin,a marks,13,100 end,a close")
    sensors = cluster.command("sensors").stdout
    job.finish()
    result, report = cluster.result(), cluster.command("report").stdout
    assert result.records["energy_j"] == approx(cluster.truth(job, result), abs=0.04 * truth)
    assert "implausible" in result.flag_names(result.sensor(culprit)["flags"]) and result.attrs["coverage"] == 1
    assert all("implausible" in result.flag_names(row) for row in result.records["flags"][1:])
    assert [text for text in (job.stderr, report, sensors) if words not in " ".join(text.split())] == []


def test_a_counter_above_its_power_readings_is_flagged(cluster):
    cluster.add(Machine("gpus nvml 200,steady,counts:1.87"))
    job, result = cluster.measure(1, "open marks,5,100 close")
    assert result.flags == {"implausible"} and "its own power readings say 200.0 W" in job.stderr


def test_a_card_that_can_only_be_wrong_is_left_out_with_a_warning(cluster):
    cluster.add(Machine("gpus nvml 100,steady 3000,steady"))
    job, result = cluster.measure(1, "open marks,10,100 close")
    assert watts(result) == approx(100, rel=0.02) and np.isnan(result.sensor("gpu1")["energy_j"])
    assert "some energy is not measured" in job.messages[0] and "implausible" in result.flags


class Rise(Steady):
    """Ten times the power, from a moment on."""
    start = float("inf")

    def level(self, t):
        return 10 if t > self.start else 1

    def integral(self, t):
        return t + 9 * max(0, t - self.start)


@pytest.mark.parametrize("launched", [False, True])
def test_a_whole_that_does_not_follow_the_load_is_dropped_during_the_run(cluster, launched):
    machine = Machine("rapl 0/package-0=4.5\nexpect energy_j=4.5", Rise())
    machine.files.update(Machine("rapl 1/psys=6", Steady()).files)
    cluster.add(machine)
    job = cluster.start(1, *RUN, unmodified(), "steps,60,100") if launched else \
        cluster.drive(1, "open begin,a marks,60,100 end,a close")
    machine.curve.start = time_of_opening(cluster) + 1
    job.finish()
    result, report = cluster.result(), cluster.json("report")
    assert result.energy == result.sensor("package-0")["energy_j"] > 4.5 * 30 and result.attrs["scope"] == "parts"
    assert "implausible" not in result.flag_names(result.records["flags"][:3]) and "psys gives" in job.stderr
    assert "gap" in result.flag_names(result.records["flags"][np.diff(result.records["energy_j"]).argmax() + 1])
    [late] = [event for event in report["events"] if event["value"]]
    assert late["value"] == approx(np.diff(result.records["energy_j"]).max(), abs=50 if launched else 10)
    assert launched or report["regions"][0]["energy_j"] == approx(result.energy, rel=0.01)


def time_of_opening(cluster):
    """Waits for the run's file, and returns the time."""
    deadline = time.monotonic() + 30
    while not (cluster.folder / "pm_mpi.h5").exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    return time.monotonic()


@pytest.mark.parametrize("card, tick", [("240,gh200", 0.1), ("240,gh200,no-field", 1)])
def test_a_gh200_has_instant_power_or_a_true_tick(cluster, card, tick):
    cluster.add(Machine(f"gpus nvml {card}"))
    _, result = cluster.measure(1, "open marks,26,100 close")
    swing = np.ptp(result.records["power_w"][1:-1]) / 240
    assert result.sensor("gpu0")["tick_s"] == tick and (swing > 0.5 if tick < 1 else swing < 0.2)


def test_amd_smi_is_tried_when_rocm_smi_fails(cluster):
    cluster.add(Machine("gpus rocm_smi 100,start-status:8\ngpus amd_smi 100,steady"))
    job, result = cluster.measure(1, "open marks,10,100 close")
    assert watts(result) == approx(100, rel=0.01) and "ROCm SMI did not start (status 8), so AMD SMI" in job.stderr


@pytest.mark.parametrize("more", ["gpus rocm_smi 100,start-status:4",
                                  "gpus rocm_smi 100,start-status:8\npci c1:00.0=038000:1002:740f"])
def test_a_failed_rocm_smi_gets_a_warning(cluster, more):
    cluster.add(Machine("rapl 0/package-0=100\n" + more))
    job, _ = cluster.measure(1, "open close", PM_MPI_QUIET=1)
    [message] = job.messages
    assert "some energy is not measured" in message and "ROCm SMI did not start" in message


@pytest.mark.parametrize("more, words", [
    ("pci 05:00.0=030200:10de:20b0 06:00.0=030200:10de:20b0", "no source reads 2 of its 2 NVIDIA GPUs (libnvidia-ml"),
    ("pci 05:00.0=030200:10de:20b0 06:00.0=030200:10de:20b0\ngpus nvml 100", "1 of its 2 NVIDIA GPUs (the job can't"),
    ("file class/drm/card1/device/vendor=0x8086", "no source reads 1 of its 1 Intel GPU"),
    ("file class/hwmon/hwmon7/name=ina238 class/hwmon/hwmon7/energy1_input=5",
     "class/hwmon/hwmon7/energy1_input (ina238)"),
    ("file class/powercap/dtpm:0/energy_uj=5", "the energy in class/powercap/dtpm:0/energy_uj"),
    ("cray node=300 nic=20", "the energy in cray/pm_counters/nic_energy")])
def test_what_no_source_reads_is_named(cluster, more, words):
    cluster.add(Machine("rapl 0/package-0=100\n" + more))
    job, result = cluster.measure(1, "open close")
    assert words in job.stderr and words in cluster.command("sensors").stdout and result.flags == set()


def test_a_meter_that_never_answers_is_left_alone(cluster):
    reads = []
    machine = Machine("power_meter Main=100\nrapl 0/package-0=45", Steady())
    machine.files["class/hwmon/hwmon0/power1_average"].error = lambda: reads.append(1) or errno.ENODATA
    cluster.mount(machine)
    _, result = cluster.measure(1, "open marks,300,10 close")
    assert watts(result) == approx(45, rel=0.02) and 3 <= len(reads) <= 13


# Each host's processes see the meters of the host "one", and may open only their own GPU's device file.
IN_CONTAINER = """
export PM_MPI_SYSFS_ROOT=$EMULATED_NODES/one
[ $(hostname) = one ] && other=1 || other=0
[ ! -e $EMULATED_NODES/dev ] || mount --bind $EMULATED_NODES/locked $EMULATED_NODES/dev/nvidia$other
exec setpriv --bounding-set=-dac_override,-dac_read_search "$@"
"""


@pytest.mark.skipif(not can_emulate_nodes(), reason="needs user namespaces")
@pytest.mark.parametrize("launched", [False, True])
@pytest.mark.parametrize("description, truth, gpu_truth", [
    pytest.param("rapl 0/package-0=150", 150, np.nan, marks=pytest.mark.every_mpi),
    ("rapl 0/package-0=150\ngpus nvml 100,steady", 250, 100),
    ("rapl 0/package-0=150\ngpus nvml 100,steady,dev/nvidia0 200,steady,dev/nvidia1", 450, 300),
    ("power_meter Main=500\ngpus nvml 100,steady,dev/nvidia0 200,steady,dev/nvidia1", 500, 300)])
def test_one_machine_under_two_host_names_counts_once(cluster, launched, description, truth, gpu_truth):
    if "dev/" in description:
        (cluster.nodes / "dev").mkdir()
        (cluster.nodes / "locked").touch(0)
        for card in range(2):
            (cluster.nodes / f"dev/nvidia{card}").touch()
    cluster.add(Machine(description, Steady()), "one")
    container, layout = ["unshare", "--mount", "sh", "-c", IN_CONTAINER, "sh"], {"one": 1, "two": 1}
    job = cluster.run(layout, *container, *RUN, unmodified(), *["steps,1,100", "pcontrol,1"] * 15) if launched else \
        cluster.drive(layout, "open begin,a marks,15,100 end,a close", before=container).finish()
    result = cluster.result()
    assert [watts(result), watts(result, "gpu_energy_j")] == approx([truth, gpu_truth], rel=0.04, nan_ok=True)
    assert np.median(result.records["power_w"]) == approx(truth, rel=0.1) and result.attrs["coverage"] == 1
    assert "the same machine as one" in job.stderr and "the same machine as one" in cluster.command("report").stdout
