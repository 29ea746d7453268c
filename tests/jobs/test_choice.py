"""Exporting a profile of tasks, and choosing from one."""
import json
import time

import pytest
from harness import install
from harness.kills import driver
from harness.machine import Machine
from harness.power import Logged, Steady
from pytest import approx

SAMPLE = install.SOURCE / "tests/samples/profile.json"


class Above:
    """Another curve, and a constant."""

    def __init__(self, curve, more):
        self.level = lambda t: curve.level(t) + more
        self.integral = lambda t: curve.integral(t) + more * t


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


def choices(cluster, *questions):
    job = cluster.drive(1, " ".join(f"choose,profile.json,{question}" for question in questions)).finish()
    return list(zip((words[0] for words in job.said("chose")), job.statuses("choose")))


def test_the_least_energy_is_that_of_the_whole_node(cluster):
    """The node draws 200 W more than its CPU. The fast variant uses 300 J, with 180 J in the CPU; the slow one 360 J,
    with 120 J in the CPU."""
    log = cluster.folder / "levels"
    log.write_text("0.001 100 0\n")
    cpu = Logged(log)
    machine = Machine("cray cpu=1", cpu)
    machine.files.update(Machine("cray node=1", Above(cpu, 200)).files)
    cluster.add(machine)
    job = cluster.drive(1, "open await,go begin,solve,fast sleep,600 end,solve await,on begin,solve,slow sleep,1200 "
                        "end,solve close").wait_for("open")
    for watts, gate, word in ((300, "go", "end"), (100, "on", "close")):
        with open(log, "a") as levels:
            print(time.monotonic() + 0.01, watts, 0, file=levels)
        time.sleep(0.25)
        (cluster.folder / gate).touch()
        job.wait_for(word)
    job.finish()
    cluster.command("export", "--format", "epeec", "-o", "profile.json", "pm_mpi.h5")
    profile = json.loads((cluster.folder / "profile.json").read_text())
    executions = {section["label"]: section["executions"][0] for section in profile["groups"][0]["sections"]}
    assert choices(cluster, "solve,0")[0][0] == "fast"
    assert {name: each["node"][0]["whole"]["total"] for name, each in executions.items()} == \
        approx({"fast": 300, "slow": 360}, rel=0.08)

    # A profile in which a variant has only parts is judged by parts.
    del executions["slow"]["node"]
    (cluster.folder / "profile.json").write_text(json.dumps(profile))
    assert choices(cluster, "solve,0") == [("slow", 0)]


def test_variants_that_the_meter_cannot_tell_apart_make_an_unsure_choice(cluster):
    cluster.add(Machine("cray node=600 cpu=300", Steady()))
    cluster.measure(1, "open " + "begin,solve,a sleep,2 end,solve begin,solve,b sleep,3 end,solve " * 60 + "close")
    assert {region["method"] for region in cluster.json("report")["regions"]} == {"unresolved"}
    warnings = cluster.command("export", "--format", "epeec", "-o", "profile.json", "pm_mpi.h5").stderr
    assert "too uncertain to choose by" in warnings and "solve [a]" in warnings and "solve [b]" in warnings
    for section in json.loads((cluster.folder / "profile.json").read_text())["groups"][0]["sections"]:
        [execution] = section["executions"]
        whole = execution["node"][0]["whole"]
        assert whole["method"] == "unresolved" and whole["low"] < 600 * execution["time"] < whole["high"]
    answers = choices(cluster, "solve,0", "solve,2", "solve,1", "solve,0,a")
    assert answers[0] in {("a", 11), ("b", 11)} and answers[1][1] == 11 and answers[2:] == [("a", 0), ("b", 0)]


def test_a_choice_is_sure_if_no_other_variant_can_be_much_cheaper(cluster):
    intervals = {"tie": [(100, 97, 103), (101, 98, 104)], "far": [(100, 50, 150), (400, 200, 600)],
                 "near": [(100, 90, 115), (110, 100, 120)]}
    (cluster.folder / "profile.json").write_text(json.dumps({"groups": [{"label": task, "sections": [
        {"label": name, "executions": [{"time": 1, "node": [{"whole": {"total": total, "low": low, "high": high}}]}]}
        for name, (total, low, high) in zip("ab", pair)]} for task, pair in intervals.items()]}))
    assert choices(cluster, "tie,0", "far,0", "near,0") == [("a", 0), ("a", 0), ("a", 11)]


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


def test_busy_variants_may_be_separated_by_spaces_and_have_spaces(cluster):
    (cluster.folder / "spaced.json").write_text(SAMPLE.read_text().replace('"blocked"', '"gpu blocked"'))
    questions = ["fpga gpu", "host\tgpu", "gpu blocked", "gpu blocked gpu"]
    job = cluster.run(1, driver(), *(f"choose,spaced.json,solve,1,{busy}" for busy in questions))
    assert [" ".join(words) for words in job.said("chose")] == ["gpu blocked", "gpu blocked", "gpu", "host"]


@pytest.mark.parametrize("old, new, words", [
    ("]\n}", "", "not JSON"), ('"groups"', '"tasks"', "no groups"),
    ('"time": 1.5', '"time": "1.5"', "groups[0].sections[1]"),
    ('"total": 250', '"total": -250', "a domain's total"), ('"J"', '"mJ"', "units"),
    ('"label": "blocked"', '"label": 128', "not a text"), ('"cpu": [', '"cpu": {"dram": {}}, "old": [', "not a list")])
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
