"""Exporting a profile of tasks, and choosing from one."""
import json

import pytest
from harness import install
from harness.machine import Machine
from harness.power import Steady
from pytest import approx

SAMPLE = install.SOURCE / "tests/samples/profile.json"


def test_the_export_has_each_variants_mean_call_net_of_idle(cluster):
    cluster.add(Machine("cpu intel\nrapl 0/package-0-die-0=60 0:0/dram=20 1/package-0-die-1=40 2/package-1=80\n"
                        "gpus nvml 200,steady", Steady()))
    calls = "begin,solve,host sleep,400 end,solve " * 2 + "begin,solve,GPU sleep,600 end,solve"
    cluster.measure(1, f"open {calls} close", PM_MPI_IDLE="100W")
    cluster.command("export", "--format", "EPEEC", "-o", "profile.json", "pm_mpi.h5")
    profile = json.loads((cluster.folder / "profile.json").read_text())
    [group] = profile["groups"]
    sections = {section["label"]: section for section in group["sections"]}
    assert profile["units"] == {"time": "s", "energy": "J"} and group["label"] == "solve"
    assert {label: section["extra"] for label, section in sections.items()} == {"host": "host", "GPU": "cuda"}
    [execution] = sections["host"]["executions"]
    sockets = {cpu["socket"]: cpu for cpu in execution["cpu"]}
    assert execution["time"] == approx(0.4, rel=0.03) and set(sockets[1]) == {"socket", "package"}
    assert sockets[0]["package"] == approx({"total": 40, "delta": 30}, rel=0.05)
    assert sockets[0]["dram"] == approx({"total": 8, "delta": 6}, rel=0.05)
    assert execution["gpu"] == [{"device": 0, "board": approx({"total": 80, "delta": 60}, rel=0.1)}]


def test_the_example_profiles_and_then_chooses_the_cheaper(cluster):
    program = install.build("examples/choose.c")
    cluster.run(1, program, PM_MPI_SOURCES="model")
    assert "no idle power" in cluster.command("export", "-f", "epeec", "-o", "profile.json", "choose.h5").stderr
    cheapest = min(cluster.json("report", "choose.h5")["regions"], key=lambda region: region["energy_j"])["variant"]
    assert cluster.run(1, program, "profile.json").said("chose") == [[cheapest]]


def test_goals_and_busy_variants(cluster):
    (cluster.folder / "windows.json").write_bytes(b"\xef\xbb\xbf" + SAMPLE.read_bytes().replace(b"\n", b"\r\n"))
    questions = ["solve,0", "solve,1", "solve,2", "solve,0,Host", "solve,1,gpu,blocked", "solve,0,gpu,host,blocked",
                 "other,0"]
    job = cluster.drive(1, " ".join(f"choose,windows.json,{question}" for question in questions)).finish()
    assert [words[0] for words in job.said("chose")] == \
        ["host", "gpu", "blocked", "blocked", "host", "default", "default"]
    assert job.statuses("choose") == [0, 0, 0, 0, 0, 9, 9] and job.stderr == ""


@pytest.mark.parametrize("old, new, words", [
    ("]\n}", "", "not JSON"), ('"groups"', '"tasks"', "no groups"),
    ('"time": 1.5', '"time": "1.5"', "groups[0].sections[1]"),
    ('"total": 250', '"total": -250', "a domain's total"), ('"J"', '"mJ"', "units")])
def test_a_damaged_profile_gets_one_message(cluster, old, new, words):
    (cluster.folder / "bad.json").write_text(SAMPLE.read_text().replace(old, new))
    job = cluster.drive(2, "choose,bad.json,solve,0").finish()
    [message] = job.messages
    assert words in message and job.said("chose") == [["default"]] * 2


def test_a_failed_export_leaves_no_file(cluster):
    cluster.measure(1, "open close")
    assert "no regions" in cluster.command("export", "--format", "epeec", "-o", "out.json", "pm_mpi.h5",
                                           status=1).stderr
    assert [path.name for path in cluster.folder.iterdir()] == ["pm_mpi.h5"]
    cluster.command("export", "--format", "epeec", "-o", "pm_mpi.h5", "pm_mpi.h5", status=2)
