"""`pm-mpi sensors --capture`, and the replay of what it saves."""
import errno
import getpass
import json
import socket

import pytest
from harness.capture import replay
from harness.fuse_mount import HANG
from harness.machine import MACHINES, Machine
from harness.power import Steady
from pytest import approx


def choice(listing):
    return [(sensor["source"], sensor["name"], sensor["method"], sensor["counted"], sensor["flags"])
            for sensor in listing["sensors"] if sensor["source"] not in ("perf", "papi") and sensor["energy_j"]]


def check_replay(cluster, path):
    machine = cluster.add(replay(path), "replayed")
    root = cluster.nodes / "replayed"
    # Only a whole turn has the recording's mean power.
    job = cluster.drive(1, f"open marks,{round(10 * machine.turn_s)},100 close", PM_MPI_SYSFS_ROOT=root)
    listing = cluster.json("sensors", "--seconds", f"{machine.turn_s:.3f}", PM_MPI_SYSFS_ROOT=root)
    captured = machine.captured
    job.finish()
    last = cluster.result().records[-1]
    assert listing["scope"] == captured["scope"] and choice(listing) == choice(captured)
    assert [listing["power_w"], last["energy_j"] / last["time_s"]] == approx([captured["power_w"]] * 2, rel=0.04)


@pytest.mark.parametrize("description", [
    pytest.param((MACHINES / "frontier.machine").read_text(), marks=pytest.mark.sanitized, id="frontier"),
    pytest.param((MACHINES / "gh200.machine").read_text(), id="gh200"),
    "rapl range=200000000 0/package-0=45 1/psys=6\nrapl root-only 0:0/dram=5\ngpus nvml 200,counts:0.57"])
def test_a_capture_names_nobody_and_replays_as_the_same_machine(cluster, description):
    cluster.add(Machine(description + "\nfile class/hwmon/hwmon99/name=alices_mouse"))
    cluster.command("sensors", "--capture", "my node.json", "--seconds", 2.6)
    cluster.running.pop(0).stop()
    text = (cluster.folder / "my node.json").read_text()
    names = [f'"{socket.gethostname()}"', f"/{getpass.getuser()}/", str(cluster.nodes), "GPU-", "alices", '"host"']
    assert [name for name in names if name in text] == []
    check_replay(cluster, cluster.folder / "my node.json")


@pytest.mark.parametrize("name", sorted(path.name for path in MACHINES.glob("*.json")))
def test_kept_captures(cluster, name):
    check_replay(cluster, MACHINES / name)


def test_meters_that_hang_or_fail_are_captured_as_such(cluster):
    machine = Machine("rapl 0/package-0=45\npower_meter Main=100\namd_hsmp 40", Steady())
    machine.files["class/hwmon/hwmon0/power1_average"].error = HANG
    machine.files["class/hwmon/hwmon1/power1_input"].error = errno.EIO
    cluster.mount(machine)
    capture = json.loads(cluster.command("sensors", "--capture", "-", "--seconds", 0.5).stdout)
    errors = {path.split("/", 2)[2]: file["errno"] for path, file in capture["files"].items() if file["errno"]}
    assert errors == {"hwmon0/power1_average": errno.ETIMEDOUT, "hwmon1/power1_input": errno.EIO}
    assert capture["power_w"] == approx(45, rel=0.05)


@pytest.mark.parametrize("arguments, words", [(["no/such/folder/x.json", "--seconds", 0.1], "no/such/folder"),
                                              (["x.json", "--watch"], "can't be used"),
                                              (["x.json", "--seconds", 600], "at most 60 s")])
def test_a_capture_that_cannot_be_made_says_why(cluster, arguments, words):
    job = cluster.command("sensors", "--capture", *arguments, status=None)
    assert job.process.returncode in (1, 2) and words in job.stderr and not list(cluster.folder.glob("*.json"))
