"""Meters that misbehave while a job runs. The arithmetic of each fault is in tests/unit/test_tracker.c."""
import errno
import itertools
import time

import numpy as np
import pytest
from harness.machine import CRAY, File, Machine
from pytest import approx

ZONE = "class/powercap/intel-rapl:0/"
RUN = "open marks,10,50 begin,rest marks,60,50 end,rest close"


def during_run(cluster, fault, seconds=None, mend=None, **settings):
    """Half a second into a run of 3.5 s. No mark may stall, and no row be lost."""
    job = cluster.drive(1, RUN, **settings).wait_for("marks")
    fault()
    if mend:
        time.sleep(seconds)
        mend()
    job.finish()
    result = cluster.result()
    assert len(result.records) == 72 and np.diff(result.records["time_s"]).max() < 0.3
    assert np.diff(job.times("close"))[0] < 2.5
    return job, result


def test_a_cray_controller_restarts(cluster):
    machine = cluster.add(Machine.named("archer2"))

    def restart():
        then = time.monotonic() - 0.1
        machine.files[CRAY + "startup"] = File(1800000000000000)
        machine.files[CRAY + "energy"] = File(
            lambda t: f"{int(max(0, machine.joules('energy_j', then, t)))} J {int((t - then + 1) * 1e6)} us\n", 0.1)

    job, result = during_run(cluster, restart)
    assert {"restart", "jump"} <= result.flags and job.statuses("marks")[1] in (2, 3)
    assert result.energy == approx(cluster.truth(job, result)[-1], rel=0.02) and not result.records["flags"][-20:].any()


def test_a_meter_vanishes_and_returns(cluster):
    machine = cluster.add(Machine("rapl 0/package-0=150\nexpect energy_j=150"))
    files = dict(machine.files)
    job, result = during_run(cluster, machine.files.clear, 1.5, lambda: machine.files.update(files))
    lost = result.records[result.records["nodes_reporting"] == 0]
    assert result.flags == {"read_error", "gap"} and 25 <= len(lost) <= 36 and np.isnan(lost["power_w"]).all()
    assert result.energy == approx(cluster.truth(job, result)[-1], rel=0.01) and job.statuses("marks") == [0, 3]
    assert result.attrs["coverage"] == approx(1 - 1.6 / 3.5, abs=0.06)
    [event] = cluster.json("report")["events"]
    assert (event["name"], event["start_s"], event["affected_s"]) == \
        ("package-0", approx(0.5, abs=0.15), approx(1.6, abs=0.2))
    assert "rapl package-0" in cluster.command("report").stdout


def test_a_stalled_cray_controller_is_not_integrated(cluster):
    machine = cluster.add(Machine.named("archer2"))
    job, result = during_run(cluster, lambda: machine.freeze(CRAY))
    assert result.flags == {"stuck", "gap"} and result.attrs["coverage"] < 0.2
    truth = cluster.truth(job, result)
    assert result.energy == approx(truth[10], rel=0.25)
    report = cluster.json("report")
    for phase, joules in ((report["phases"][0], truth[-2]), (report["regions"][0], truth[-2] - truth[10])):
        assert phase["method"] == "unresolved" and phase["energy_low_j"] < joules < phase["energy_high_j"]


def test_garbage_in_an_energy_file_is_bridged_by_power(cluster):
    machine = cluster.add(Machine.named("archer2"))
    good = machine.files[CRAY + "energy"]
    job, result = during_run(cluster, lambda: machine.files.update({CRAY + "energy": File("\x7f\xfe kJ")}), 1.5,
                             lambda: machine.files.update({CRAY + "energy": good}))
    assert result.flags == {"bad_value", "integrated"} and result.attrs["coverage"] == 1
    assert result.energy == approx(cluster.truth(job, result)[-1], rel=0.03)


def test_a_changed_power_cap_is_recorded(cluster):
    machine = cluster.add(Machine.named("archer2"))
    _, result = during_run(cluster, lambda: machine.files.update({CRAY + "power_cap": File("400 W")}))
    [event] = result.events
    assert result.flags == {"cap_changed"} and (event["name"], event["value"]) == (b"power_cap", 400)
    assert "cap_changed to 400.0 W" in cluster.command("report").stdout


def test_a_file_that_is_often_busy_is_no_fault(cluster):
    machine = cluster.mount(Machine("cray node=300\nexpect energy_j=300"))
    errors = itertools.cycle([errno.EAGAIN, errno.EAGAIN, None])
    job, result = during_run(cluster, lambda: setattr(machine.files[CRAY + "energy"], "error", lambda: next(errors)))
    assert result.flags == set() and result.energy == approx(cluster.truth(job, result)[-1], rel=0.01)


@pytest.mark.parametrize("error, flag", [(errno.EAGAIN, "read_error"), (errno.EIO, "read_error"), ("hang", "hung")])
def test_a_file_that_fails_for_good(cluster, error, flag):
    machine = cluster.mount(Machine("rapl 0/package-0=150\nexpect energy_j=150"))
    job, result = during_run(cluster, lambda: setattr(machine.files[ZONE + "energy_uj"], "error", error))
    assert result.flags == {flag, "gap"} and result.energy == approx(cluster.truth(job, result)[10], rel=0.15)


@pytest.mark.parametrize("fault, flag", [("hang", "hung"), ("fail", "read_error")])
def test_a_gpu_library_that_stops_answering_holds_up_no_other_meter(cluster, fault, flag):
    machine = cluster.add(Machine("rapl 0/package-0=150\ngpus rocm_smi 300\nexpect cpu_energy_j=150"))

    def fail():
        machine.files.update({"standins/chatter": File(""), f"standins/{fault}": File("")})

    job, result = during_run(cluster, fail)
    assert result.flags == {flag, "gap"} and "chatter" not in job.stderr
    assert result.records["cpu_energy_j"][-1] == approx(cluster.truth(job, result, "cpu_energy_j")[-1], rel=0.01)
    assert result.sensor("gpu0")["gap_s"] == approx(3, abs=0.4)


def test_a_gpu_library_that_hangs_at_its_start(cluster):
    cluster.add(Machine("rapl 0/package-0=150\ngpus nvml 300\nfile standins/hang=1"))
    job, result = cluster.measure(1, "open complain marks,3,100 close")
    assert "the nvml source did not answer" in job.messages[0] and "the application's own message" in job.stderr
    assert result.energy > 0 and np.isnan(result.records["gpu_energy_j"]).all()
