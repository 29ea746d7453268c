"""pm-mpi compare and history."""
import json
import math
import os
import re
import shutil
import time
from urllib.parse import unquote

import numpy as np
import pytest
from harness import install
from harness.machine import Machine
from harness.synthetic import blank, write_run
from pytest import approx


def labels(answer):
    return [group["label"] for group in answer["groups"]]


def test_three_threads_win_for_cp2k_on_archer(cluster):
    runs = zip([1, 2, 3, 4, 6, 8, 12], [52.263, 49.727, 45.052, 48.819, 54.284, 71.54, 91.342],
               [5.4, 5.94, 5.27, 6.26, 7.47, 11.57, 16.72])
    files = [write_run(cluster.folder / f"{threads}.h5", 1e6 * megajoules, 3600 * hours, threads_per_rank=threads)
             for threads, megajoules, hours in runs]
    answer = cluster.json("compare", *files)
    assert labels(answer) == [f"threads={threads}" for threads in (3, 4, 2, 1, 6, 8, 12)]
    assert set(answer["best"].values()) == {"threads=3"} and answer["groups"][1]["energy_beyond_noise"] is None
    assert answer["groups"][0]["energy_delay_js"] == approx(45.052e6 * 5.27 * 3600)
    assert "Least energy: threads=3, with 45.05 MJ. That is 7.7% less" in cluster.command("compare", *files).stdout


@pytest.mark.quick
def test_noise_phases_and_runs_that_are_set_aside(cluster):
    joules = {"a": [100, 102, 98], "b": [101, 104, 99], "c": [120, 121, 119]}
    files = [write_run(cluster.folder / f"{build}{i}.h5", [60, total - 60], 30, 2, tags=f"case=1,build={build}")
             for build, totals in joules.items() for i, total in enumerate(totals)]
    flaws = {"incomplete": {"complete": 0}, "estimated": {"estimated": 1}, "only partly covered": {"coverage": 0.5},
             "measured with another scope": {"scope": "parts"}}
    files += [write_run(cluster.folder / name, 1, 1, tags="case=1,build=c", **flaw) for name, flaw in flaws.items()]
    job = cluster.command("compare", "--json", "absent.h5", *files, "a0.h5")
    answer = json.loads(job.stdout)
    assert "absent.h5: No such file" in job.stderr and "named twice" in job.stderr
    assert labels(answer) == ["build=a", "build=b", "build=c"]
    assert [run["reason"] for run in answer["set_aside"]] == list(flaws)
    a, b, c = answer["groups"]
    assert (a["energy_j"], a["energy_sd_j"], len(c["files"])) == (approx(100), approx(2), 3)
    assert (b["energy_beyond_noise"], c["energy_beyond_noise"]) == (False, True)
    assert [phase["energy_j"] for phase in c["phases"]] == approx([60, 60])
    assert len(cluster.json("compare", "--by", " Case ", *files)["groups"]) == 1
    assert "no run has" in cluster.command("compare", "--by", "colour", *files, status=2).stderr


def test_scaling_finds_the_law_of_the_run_and_of_each_function(cluster):
    def by_law(serial, dynamic, nodes):
        seconds = serial + (1 - serial) / nodes
        return 50 * seconds, 1000 * (dynamic + (1 - dynamic) * nodes * seconds)

    files = []
    for nodes in (1, 2, 4, 8):
        functions = blank("functions", 2)
        functions["name"] = ["solve", "write"]
        functions["time_s"], functions["energy_j"] = zip(by_law(0.02, 0.6, nodes), by_law(0.2, 0.6, nodes))
        files.append(write_run(cluster.folder / f"{nodes}.h5", functions["energy_j"].sum(), functions["time_s"].sum(),
                               weights=[1] * nodes, ranks=128 * nodes, tables={"functions": functions}))
    scaling = cluster.json("compare", "--predict", "4096", *files)["scaling"]
    assert [scaling["serial_share"], scaling["dynamic_share"]] == approx([0.11, 0.6])
    assert scaling["predictions"][0]["energy_j"] == approx(2 * by_law(0.11, 0.6, 32)[1])
    assert scaling["points"][3]["energy_speedup"] == approx(1 / (0.6 + 0.4 * 8 * (0.11 + 0.89 / 8)))
    assert [function["serial_share"] for function in scaling["functions"]] == approx([0.02, 0.2])
    assert "predicted, not run" in cluster.command("compare", "--scaling", *files).stdout
    assert "two sizes" in cluster.command("compare", "--scaling", files[0], status=1).stderr


def test_two_files_of_one_configuration_are_compared(cluster):
    write_run(cluster.folder / "before.h5", [150, 100], 30, 2)
    write_run(cluster.folder / "after.h5", [70, 100], 30, 2)
    arguments = ["compare", "before.h5", "after.h5"]
    text, answer = cluster.command(*arguments).stdout, cluster.json(*arguments)
    assert "Least energy: file=after.h5, with 170.0 J. That is 32.0% less" in text and "too few repeats" in text
    assert "The substep that changed most is 1: 70.00 J against 150.0 J" in text
    change = answer["groups"][1]["energy_change"]
    assert change["low"] < change["share"] == approx(250 / 170 - 1) and change["high"] > change["share"]
    assert change["p"] is None and answer["groups"][1]["most_changed"]["phases"] == "1"


def test_two_runs_a_side_can_differ_beyond_the_noise(cluster):
    sides = {"a": 2909 * (1 + 0.003 * np.array([-1, 1]) / 2**0.5), "b": 3168 * (1 + 0.01 * np.array([-1, 1]) / 2**0.5)}
    files = [write_run(cluster.folder / f"{side}{i}.h5", joules, 30, tags=f"side={side}")
             for side, runs in sides.items() for i, joules in enumerate(runs)]
    worse = cluster.json("compare", *files)["groups"][1]
    change = worse["energy_change"]
    assert worse["energy_beyond_noise"] and change["p"] == approx(0.04, abs=0.004) and 0 < change["low"] < 0.03


def test_an_unresolved_substep_is_compared_with_its_method_and_interval(cluster):
    files = [write_run(cluster.folder / f"{joules}.h5", [joules, 4] * 200, [0.012, 0.04] * 200, 2)
             for joules in (1, 1.1)]
    phase = cluster.json("compare", *files)["groups"][1]["phases"][0]
    assert phase["method"] == "unresolved" and phase["energy_change"]["low"] < 0
    assert phase["energy_change"]["high"] is None
    assert "That may be no change at all" in cluster.command("compare", *files).stdout


@pytest.mark.parametrize("commands, expected", [
    (["gmx mdrun -ntomp 1 -s a.tpr", "gmx mdrun -ntomp 12 -s a.tpr"], ["arguments=-ntomp 1", "arguments=-ntomp 12"]),
    (["./app small", "./app small fast"], ["(untagged)", "arguments=fast"])])
def test_runs_with_other_arguments_are_not_pooled(cluster, commands, expected):
    files = [write_run(cluster.folder / f"{i}.h5", 100 + 50 * (i % 2) + i, 30, command_line=commands[i % 2])
             for i in range(4)]
    assert labels(cluster.json("compare", *files)) == expected


def test_runs_with_other_power_caps_are_not_pooled(cluster):
    machine = cluster.add(Machine())
    for number, cap in enumerate([300, 400, 300]):
        machine.files.update(Machine(f"gpus nvml {cap - 50},steady,limit:{cap}").files)
        machine.libraries.add("nvml")
        time.sleep(0.2)
        cluster.command("run", "-o", f"{number}.h5", "sleep", 0.3)
    answer = cluster.json("compare", "0.h5", "1.h5", "2.h5")
    assert sorted(labels(answer)) == ["power_cap=gpu:300W", "power_cap=gpu:400W"]


def scaling_of(cluster, runs):
    """Each run is its nodes, ranks, seconds and joules."""
    files = [write_run(cluster.folder / f"{ranks}.h5", joules, seconds, weights=[1] * nodes, ranks=ranks)
             for nodes, ranks, seconds, joules in runs]
    arguments = ["compare", "--scaling", *files]
    return cluster.json(*arguments)["scaling"], cluster.command(*arguments).stdout


def test_weak_scaling_is_not_called_serial(cluster):
    scaling, text = scaling_of(cluster, [(n, n, 2.2, 990 * n) for n in (1, 2, 4)])
    assert (scaling["kind"], scaling["serial_share"], scaling["points"][2]["efficiency"]) == ("weak", None, approx(1))
    assert "weak scaling" in text and "More cores pay then" in text and "serial" not in text


def test_static_power_does_not_grow_within_one_node(cluster):
    def seconds(ranks):
        return 5 * (0.05 + 0.95 / ranks)
    scaling, text = scaling_of(cluster, [(1, n, seconds(n), 450 * seconds(n)) for n in (1, 2, 4)])
    assert scaling["predictions"][0]["energy_j"] == approx(450 * seconds(8)) and "More cores pay:" in text
    assert scaling["dynamic_share"] == approx(0, abs=1e-9)


def test_a_law_that_does_not_fit_gives_no_result(cluster):
    scaling, text = scaling_of(cluster, [(n, n, s, 400 * n * s) for n, s in ((1, 8), (2, 4), (4, 2.1), (8, 6))])
    assert scaling["serial_share"] is None and scaling["predictions"][0]["time_s"] is None
    assert "More cores pay up to 4, and not beyond" in text
    assert "nothing is predicted" in text and "is serial" not in text


def test_placement_is_recorded_and_can_be_compared(cluster):
    cluster.add(Machine.named("archer2"))
    for number, (path, name) in enumerate([("proc/cray_xt/cname", "c12-3c2s15n3"),
                                           ("etc/cray/xname", "x1002c4s7b0n1")]):
        (cluster.nodes / path).parent.mkdir(parents=True)
        (cluster.nodes / path).write_text(name + "\n")
        cluster.spawn(["taskset", "-c", "0", install.COMMAND, "run", "-o", f"{number}.h5", "sleep", "0.2"],
                      OMP_PROC_BIND="close").finish()
    assert sorted(labels(cluster.json("compare", "--by", "cabinets,chassis", "0.h5", "1.h5"))) == \
        ["cabinets=c12-3 chassis=c12-3c2", "cabinets=x1002 chassis=x1002c4"]
    assert cluster.result("1.h5").attrs["affinity"] == "0 close"


def write_history(folder, days):
    for day, (joules, seconds, attributes) in enumerate(days, 1):
        (folder / f"day {day}").mkdir(parents=True)
        counters = np.array([(0, 0, 0, 0, 4e9)],
                            [(name, float) for name in ("time_s", "step", "substep", "kind", "OPS")])
        write_run(folder / f"day {day}/run #1.h5", joules, seconds, start_time=f"2026-03-{day:02}T08:00:00Z",
                  tables={"counters": counters}, **attributes)


@pytest.mark.quick
def test_history_marks_regressions_against_the_same_configuration(cluster):
    write_history(cluster.folder / "runs", [
        (100, 10, {}), (102, 10, {}), (500, 10, {"tags": "case=large"}), (20, 2, {"complete": 0}), (112, 10, {}),
        (900, 90, {"command_line": "/opt/bin/other -x"}), (103, 10.8, {})])
    (cluster.folder / "runs/notes.txt").write_text("not a run")
    (cluster.folder / "runs/cut.h5").write_bytes(b"\x89HDF\r\n\x1a\n")
    (cluster.folder / "runs/latest").symlink_to("day 7")
    job = cluster.command("history", "--json", "runs")
    runs = json.loads(job.stdout)["runs"]
    assert [run["program"] for run in runs] == ["app"] * 6 + ["other"] and job.stderr.count("\n") == 1
    assert [run["regression"] for run in runs] == [False, False, False, False, True, True, False]
    assert runs[4]["energy_change"] == approx(112 / 101 - 1) and runs[3]["flaw"] == "incomplete"
    assert runs[0]["counters"][0]["per_joule"] == approx(4e7) and runs[3]["counters"] == []
    assert "time +8.0%" in cluster.command("history", "--fail-above", "5 %", "runs", status=1).stderr
    cluster.command("history", "--fail-above", "10%", "runs")
    cluster.command("history", "--fail-above", "0.05", "runs", status=2)
    assert "no run under" in cluster.command("history", "nowhere", status=1).stderr


def without_gnuplot(cluster):
    (cluster.folder / "bin").mkdir()
    (cluster.folder / "bin/setpriv").symlink_to(shutil.which("setpriv"))
    return cluster.folder / "bin"


@pytest.mark.skipif(not shutil.which("gnuplot"), reason="needs gnuplot")
def test_history_draws_the_trend_and_links_to_each_runs_page(cluster):
    write_history(cluster.folder / "runs", [(100, 10, {}), (math.nan, 10, {}), (130, 10, {})])
    assert "gnuplot" in cluster.command("history", "--html", "index.html", "runs", PATH=without_gnuplot(cluster)).stderr
    for run in cluster.folder.glob("runs/*/*.h5"):
        os.utime(run, (0, 0))
    assert cluster.command("history", "--html", "index.html", "runs").stderr == ""
    page = (cluster.folder / "index.html").read_text()
    links = re.findall(r'<a href="([^"]*)"', page)
    assert page.count("<svg") == 1 and len(links) == 3
    last = (cluster.folder / unquote(links[2])).read_text()
    assert "130.0 J" in last and "<svg" in last and '<a href="../index.html">' in last
