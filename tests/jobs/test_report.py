"""Findings, pages and figures, and pm_mpi_lib's old logs."""
import html
import re
import shutil
import struct

import numpy as np
import pytest
from harness import install
from harness.machine import Machine
from harness.power import Steady
from harness.synthetic import SAMPLE, blank, write_run
from pytest import approx

needs_gnuplot = pytest.mark.skipif(not shutil.which("gnuplot"), reason="needs gnuplot")
HOSTILE = "<script>`touch x`'%s\"@a"
PM3 = """pm_mpi_lib v3.1.0: time (s), step, substep, average power (W), energy used (J)
0.000000 -1 1 300.000000 0
1.500000 1 1 310.500000 1200
2.000000 1 2 305.000000 1500
3.500000 2 1 310.000000 2750
4.000000 2 2 300.000000 3050
4.100000 3 1 290.000000 3100
"""
PM6 = [[rank, 50 + time, step, 1, 400, 250, 0, 9e6 + 400 * time * (rank + 1), 5e6 + 250 * time, 0, 45, 47]
       for time, step in ((0, -1), (2, 1), (4, 2), (5, 3)) for rank in (0, 2)]


def findings(report):
    return [(finding["topic"], finding["text"]) for finding in report["findings"]]


@pytest.mark.quick
def test_steps_and_nodes_that_stand_out(cluster):
    joules = np.random.default_rng(1).normal(100, 2, 20000)
    joules[99::100] *= 4
    joules[999::1000] *= 4
    write_run(cluster.folder / "pm_mpi.h5", joules, 0.5, weights=[1, 1.02, 1.3, 0.99])
    report = cluster.json("report", "--price", "EUR 300/MWh", "--intensity", "0.2 kg")
    (_, often), (_, seldom), (topic, node) = findings(report)
    assert often.startswith("Every 100th step uses 4.0 times the median")
    assert seldom.startswith("Every 1000th step uses 16 times the median")
    assert topic == "node" and node.startswith("nid00002 draws 30% more")
    kwh = joules.sum() / 3.6e6
    assert [report["cost"], report["co2_g"]] == approx([0.3 * kwh, 200 * kwh]) and report["currency"] == "EUR"
    text = cluster.command("report").stdout
    assert text.index(seldom) < text.index("Parts") and "Cost" not in text and "CO2" not in text


def test_a_substep_that_recurs_is_named_despite_smaller_spikes(cluster):
    """As DL_POLY does: it rebuilds its lists now and then, and writes a restart file in every 100th step."""
    random = np.random.default_rng(3)
    seconds = np.array([0.001, 0.005, 0.0002, 2e-6]) * random.uniform(0.8, 1.2, (600, 4))
    seconds[random.uniform(size=600) < 0.04, 1] *= 5
    seconds[99::100, 3] = 0.06
    write_run(cluster.folder / "pm_mpi.h5", 900 * seconds.ravel(), seconds.ravel(), 4)
    [finding] = [finding for finding in cluster.json("report")["findings"] if finding["topic"] == "steps"]
    assert (finding["period"], finding["substep"]) == (100, 4) and "about 324.0 J" in finding["text"]


def test_idle_nodes_are_named_as_waste(cluster):
    write_run(cluster.folder / "pm_mpi.h5", [630] * 10, 1, weights=[1, 3.29, 1.01, 1])
    [(topic, text)] = findings(cluster.json("report"))
    assert topic == "idle_nodes" and "3 of 4 nodes" in text and "3.010 kJ" in text and "Ask for fewer nodes" in text


@pytest.mark.parametrize("cards, words", [("nvml 90,steady,busy:0 60,steady", "1 of 2 GPUs sat idle (gpu0"),
                                          ("rocm_smi 90,steady,busy:0 0 60,steady 0,busy:0", None)])
def test_idle_gpus_are_named_as_waste_but_not_a_card_with_one_busy_die(cluster, cards, words):
    cluster.add(Machine(f"rapl 0/package-0=50\ngpus {cards}", Steady()))
    cluster.measure(1, "open sleep,1200 close")
    text = dict(findings(cluster.json("report"))).get("idle_gpus")
    assert words in text and re.search(r"4[45]\.\d% of the energy", text) if words else text is None


def test_an_even_run_has_nothing_to_find(cluster):
    write_run(cluster.folder / "pm_mpi.h5", np.random.default_rng(2).uniform(70, 130, 5000), 0.01, weights=[1, 1.05])
    report = cluster.json("report")
    assert findings(report) == [] and report["phases"][0]["energy_low_j"] == approx(report["energy_j"], rel=0.01)


@pytest.mark.parametrize("option", ["--price=0,30", "--price=1 200", "--price=cheap", "--price=-1", "--intensity=3 lb",
                                    "--figure-format=gif", "--html=pm_mpi.h5"])
def test_unclear_options_are_refused(cluster, option):
    write_run(cluster.folder / "pm_mpi.h5", [1, 2], 1)
    assert option.split("=")[0] in cluster.command("report", option, status=2).stderr


@pytest.mark.quick
def test_the_released_format_opens_whole(cluster):
    report = cluster.json("report", SAMPLE)
    assert report["complete"] and report["nodes"] == 2 and report["meter_delay_s"] is not None
    for pieces in (report["functions"], [*report["phases"], report["after_last_mark"]], report["per_node"]):
        assert sum(piece["energy_j"] for piece in pieces) == approx(report["energy_j"])
    assert {"loop", "phase1", "MPI_Bcast"} < {region["name"] for region in report["regions"]}


@needs_gnuplot
@pytest.mark.parametrize("kind, signature", [("svg", b"<?xml"), ("PNG", b"\x89PNG"), ("pdf", b"%PDF")])
def test_figures_for_a_paper(cluster, kind, signature):
    job = cluster.command("report", "--figures", "for/paper", "--figure-format", kind, SAMPLE)
    files = list((cluster.folder / "for/paper").iterdir())
    assert job.stderr == "" and all(file.read_bytes().startswith(signature) for file in files)
    assert {file.stem for file in files} == {"steps", "power", "distribution", "nodes", "parts", "phases", "regions",
                                             "functions"}


@needs_gnuplot
def test_a_page_stands_alone_and_keeps_one_spike_in_a_million(cluster):
    joules = np.ones(10**6)
    joules[654321] = 900
    write_run(cluster.folder / "pm_mpi.h5", joules, 0.01, weights=[1] * 300, samples=64)
    job = cluster.command("report", "--html", "run.html")
    page = (cluster.folder / "run.html").read_text()
    assert job.stdout + job.stderr == "" and page.count("<svg") == 5 and len(page) < 10**6
    assert not re.search(r"<script|(src|href)=.(?!#|data:)", page)
    assert ">800<" in page.split("<figure>")[1] and ">peaks<" in page and "Step 654322 uses 900 times" in page
    assert ["not fitted" in figure for figure in page.split("<figure>")[1:4]] == [True] * 3


@needs_gnuplot
def test_users_text_stays_text_in_pages_and_plots(cluster):
    functions, modules = blank("functions", 1), blank("function_modules", 1)
    functions["name"], functions["energy_j"], functions["time_s"] = HOSTILE, 1, 1
    for run in "ab":
        write_run(cluster.folder / f"{run}.h5", [2, 3], 1, tags=f"a={HOSTILE}{run}", command_line=HOSTILE,
                  tables={"functions": functions, "function_modules": modules})
    for command in (["report", "a.h5"], ["compare", "a.h5", "b.h5"], ["history", "."]):
        assert cluster.command(*command, "--html", "page.html").stderr == ""
        page = (cluster.folder / "page.html").read_text()
        assert "<script" not in page and not (cluster.folder / "x").exists()
        assert HOSTILE in html.unescape("".join(re.findall(r"<svg.*?</svg>", page, re.S)))


def test_without_gnuplot_the_tables_still_come(cluster):
    job = cluster.spawn([install.COMMAND, "report", "--html", "run.html", SAMPLE], PATH="/nowhere").finish()
    page = (cluster.folder / "run.html").read_text()
    assert job.stderr.count("gnuplot-nox") == 1 and "<table>" in page and "<svg" not in page


@pytest.mark.parametrize("saved", [
    PM3, "\ufeffMy runs\r\n\r\n" + PM3.replace("\n", "\r\n") + ";;;;\r\n", PM3.upper().replace(" ", "\t"),
    re.sub(r"(\d)\.(\d{6})", r"\1,\2", PM3).replace(" ", ";"), PM3.replace(" ", ",").rstrip(), PM3.split("\n", 1)[1]])
def test_a_text_log_however_it_was_saved(cluster, saved):
    (cluster.folder / "pmc.out").write_bytes(saved.encode())
    report = cluster.json("report", "pmc.out")
    assert (report["energy_j"], report["time_s"], report["complete"], report["nodes"]) == (3100, 4.1, True, None)
    assert [phase["energy_j"] for phase in report["phases"]] == approx([2450, 600])


@pytest.mark.parametrize("saved, cause", [
    (PM3.replace("1200", "1,200").encode(), "line 3"), ((PM3 + PM3).encode(), "second run"),
    (PM3.replace("0.000000", "n/a", 1).encode(), "line 2"), (PM3.replace("\n", "\r").encode(), "carriage return"),
    (PM3.encode("utf-16"), "UTF-16"), (PM3.replace("2750", "750").encode(), "goes back in row 5"),
    (PM3.replace("time (s), step", "step, time (s)").encode(), "is not a row"), (b"1 2 3\n4 5 6\n", "nor a log")])
def test_an_ambiguous_log_is_refused(cluster, saved, cause):
    (cluster.folder / "pmc.out").write_bytes(saved)
    assert cause in cluster.command("report", "pmc.out", status=1).stderr


@pytest.mark.parametrize("header, row, cpu_j", [
    ("v2.0.0: time (s), step, average power (W), energy used (J)", "{time} {step} 500.000000 {joules}", None),
    ("v4.4.0: time (s), step, substep, power avg (W), cpu power avg (W), mem power avg (W), energy (J), "
     "cpu energy (J), mem energy (J)", "{time} {step} 1 500.0 250.0 0.0 {joules} {cpu} 0", 750),
    ("v5.0.0: time (s), rank, step, substep, node (W), cpu (W), mem (W), node (J), cpu (J), mem (J), cpu0 (C), "
     "cpu1 (C)", "{time} 0 {step} 1 500 250 0 9{joules:05} 7{cpu:05} 0 41 43", 750),
    ("v3.1.0: energy used (J); step; time (s)", "{joules}; {step}; {time}", None)])
def test_a_logs_columns_are_found_by_their_names(cluster, header, row, cpu_j):
    rows = [row.format(time=f"{0.5 * i:f}", step=i - 1, joules=250 * i, cpu=125 * i) for i in range(7)]
    (cluster.folder / "pmc.out").write_text("\n".join([f"pm_mpi_lib {header}", *rows, ""]))
    report = cluster.json("report", "pmc.out")
    assert [report[key] for key in ("energy_j", "time_s", "cpu_energy_j", "rows")] == [1500, 3, cpu_j, 7]


def test_release_6_logs_and_a_cut_one(cluster):
    binary = b"".join(struct.pack("12d", *row) for row in PM6)
    (cluster.folder / "binary").write_bytes(binary)
    (cluster.folder / "cut").write_bytes(binary[:-100])
    (cluster.folder / "ascii").write_text(
        "rank, time (s), step, substep, node (W), cpu (W), mem (W), node (J), cpu (J), mem (J), cpu0 (C), cpu1 (C)\n" +
        "".join(" ".join(f"{value:.0f}" for value in row) + "\n" for row in sorted(PM6)))
    for name in ("binary", "ascii"):
        report = cluster.json("report", name)
        assert [report[key] for key in ("energy_j", "cpu_energy_j", "memory_energy_j", "time_s", "nodes")] == \
            [8000, 2500, None, 5, 2]
    answer = cluster.json("compare", "binary", "ascii", "cut")
    assert len(answer["groups"]) == 2 and [run["reason"] for run in answer["set_aside"]] == ["incomplete"]


def test_each_command_has_examples_json_and_a_man_page(cluster):
    for name in ("sensors", "run", "report", "compare", "history", "usage", "export", "tune"):
        text, page = cluster.command(name, "--help").stdout, (install.PREFIX / f"share/man/man1/pm-mpi-{name}.1")
        assert "Examples:" in text and "--json" in text
        assert all(option.replace("-", "\\-") in page.read_text() for option in re.findall(r"--[a-z-]+", text))
