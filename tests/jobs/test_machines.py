"""Every described machine, through the library and through `pm-mpi sensors`."""
import os

import numpy as np
import pytest
from harness import install
from harness.machine import MACHINES, Machine
from harness.result import ENERGIES
from pytest import approx


def check_energies(cluster, job, result, tolerance=0.01):
    for figure in ENERGIES:
        assert result.records[figure][-1] == approx(cluster.truth(job, result, figure)[-1], rel=tolerance, nan_ok=True)


@pytest.mark.parametrize("name", sorted(path.stem for path in MACHINES.glob("*.machine")))
def test_machine(cluster, name):
    machine = cluster.add(Machine.named(name))
    tolerance = float(machine.expected.get("tolerance", 0.01))
    job = cluster.drive(1, "trap open marks,26,100 close", PM_MPI_QUIET=1)
    # Two whole periods of the wave give its nominal power.
    sensors = cluster.json("sensors", "--seconds", 2 * machine.curve.PERIOD)
    job.finish()
    result = cluster.result()
    check_energies(cluster, job, result, tolerance)
    assert result.flags == set() and job.stderr == "" and "chatter" not in job.stdout
    assert result.attrs["scope"] == sensors["scope"] == machine.expected["scope"] and result.attrs["coverage"] == 1
    assert (sensors["remarks"] is not None) == bool(result.nodes["remarks"][0]) == (name == "ryzen-laptop")
    assert sensors["power_w"] == approx(float(machine.expected["energy_j"]), rel=tolerance)
    assert [(sensor["name"], sensor["counted"]) for sensor in sensors["sensors"]] == \
        [(row["name"].decode(), row["counted"]) for row in result.sensors]


def test_the_report_sets_meters_side_by_side_and_allows_a_negative_remainder(cluster):
    cluster.add(Machine("cray node=451 cpu=33 memory=64 accel0=416\ngpus rocm_smi 400 0"))
    cluster.measure(1, "open marks,13,100 close")
    report = cluster.json("report")
    assert report["unexplained_energy_j"] == approx(-62 / 451 * report["energy_j"], rel=0.06)
    cards = {meter["source"]: meter
             for meter in report["meters"] if (meter["domain"], meter["method"]) == ("gpu", "counter")}
    assert cards["rocm"]["energy_j"] / cards["cray"]["energy_j"] == approx(400 / 416, rel=0.01)
    assert cards["cray"]["in_part"] and not cards["rocm"]["in_part"]
    assert cards["rocm"]["mean_reported"] == approx(400, rel=0.05) and "in no part" in cluster.command("report").stdout


@pytest.mark.quick
def test_rapl_wraps_many_times_between_two_marks(cluster):
    cluster.add(Machine("rapl range=60000000 0/package-0=163\nexpect energy_j=163 cpu_energy_j=163"))
    job, result = cluster.measure(1, "open marks,1,2500 close")
    check_energies(cluster, job, result)
    assert result.sensor("package-0")["wraps"] >= 6 and result.flags == set()


@pytest.mark.parametrize("gpus, flags", [
    ("rocm_smi 89 0 93 0 88 0 88 0", set()), ("amd_smi 179 0 179,frozen 0", {"stuck", "integrated"}),
    ("rocm_smi 358,frozen", {"stuck", "integrated"}), ("rocm_smi 358,all-ones", set()),
    ("nvml 358,no-energy", set()), ("nvml 358,no-power", set()), ("nvml 179,slow 179,slow", set())])
def test_gpus_alone(cluster, gpus, flags):
    cluster.add(Machine(f"gpus {gpus}\nexpect energy_j=358 gpu_energy_j=358"))
    job, result = cluster.measure(1, "open marks,20,100 close")
    integrated = any(word in gpus for word in ("frozen", "all-ones", "no-energy"))
    # Without stamps, a value can be dated only to between two reads. Slow cards are read every 40 ms, or 2% of the run.
    check_energies(cluster, job, result, 0.03 if integrated else 0.02 if "slow" in gpus else 0.01)
    assert result.flags == flags and ("integrated power" in job.stderr) == integrated
    assert (b"integrated" in result.sensors["method"]) == integrated and result.attrs["coverage"] == 1


@pytest.mark.parametrize("gpus, words",
                         [("rocm_smi 0", "second die"), ("nvml 9,unsupported", "neither energy nor power")])
def test_gpus_that_cannot_be_measured_are_named(cluster, gpus, words):
    cluster.add(Machine(f"rapl 0/package-0=100\ngpus {gpus}"))
    job, result = cluster.measure(1, "open close")
    assert words in job.messages[0] and np.isnan(result.records["gpu_energy_j"]).all()


def test_only_one_of_amds_libraries_is_started(cluster):
    cluster.add(Machine("gpus rocm_smi 100\ngpus amd_smi 100"))
    cluster.measure(1, "open close")
    assert (cluster.folder / "vendor-starts").read_text() == "rocm_smi\n"


def test_amd_energy_alone_and_several_acpi_meters(cluster):
    cluster.add(Machine("amd_energy Ecore000=3 Esocket0=166 Esocket1=154\npower_meter PSU1=200 PSU2=210\n"
                        "expect energy_j=320 cpu_energy_j=320"))
    check_energies(cluster, *cluster.measure(1, "open marks,15,100 close"))


@pytest.mark.skipif(os.geteuid() != 0, reason="system-wide perf events need root")
def test_perf_stands_in_for_root_only_powercap(cluster):
    """The kernel's CPU clock plays the power PMU: it counts nanoseconds, so a scale makes it a steady power."""
    pmu = "bus/event_source/devices/power/"
    events = {"pkg": "1.5e-7", "ram": "2e-8", "cores": "1e-7"}
    cluster.add(Machine(f"cpu intel\nrapl root-only 0/package-0=150\nfile {pmu}type=1 {pmu}cpumask=0-1 " + " ".join(
        f"{pmu}events/energy-{name}=event=0x00 {pmu}events/energy-{name}.scale={scale}" for name,
        scale in events.items())))
    job, result = cluster.measure(1, "open marks,10,100 close")
    last = result.records[-1]
    assert [last[figure] / last["time_s"] for figure in ENERGIES[:3]] == approx([340, 300, 40], rel=0.01)
    assert "perf cpu, perf memory" in job.stderr and "only by root" not in job.stderr


def test_papi_as_a_source(cluster):
    cluster.add(Machine("expect energy_j=135 cpu_energy_j=120 memory_energy_j=15"))
    job = cluster.drive(1, "open,first.h5 close open marks,10,100 close", before=install.with_papi_energy(),
                        PM_MPI_SOURCES="papi", PM_MPI_QUIET=1).finish()
    result = cluster.result()
    start = job.times("open", 1)[1]
    for figure in ENERGIES[:3]:
        truth = cluster.machines["local"].joules(figure, start, start + result.records["time_s"][-1])
        assert result.records[figure][-1] == approx(truth, rel=0.01)
    assert job.stderr == ""
