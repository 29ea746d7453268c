"""The report on several files, as the steps of one job."""
import json
import math
import re
import shutil
import time

import h5py
import numpy as np
import pytest
from harness import install
from harness.machine import Machine
from harness.synthetic import CRAY, SAMPLE, Stretch, blank, write_step
from pytest import approx


def joules(host, t):
    """Power climbs from 100 W by 20 W a second, times a factor for the host. Pro rata is far off."""
    return (1 + ord(host[0]) % 3) * (100 * t + 10 * t * t)


def used(host, start, end):
    return joules(host, end) - joules(host, start)


@pytest.fixture
def step(cluster):
    """Writes the next file, and returns its name. A stretch may be given as its three first fields."""
    names = (f"step{number}.h5" for number in range(10**6))

    def write(*stretches, name=None, truth=joules, **options):
        name = name or next(names)
        stretches = [item if isinstance(item, Stretch) else Stretch(*item) for item in stretches]
        write_step(cluster.folder / name, stretches, truth, **options)
        return name
    return write


def findings(report):
    return {finding["topic"]: finding["text"] for finding in report["findings"]}


def test_steps_in_a_row_are_added_up(cluster, step):
    files = [step(("a", 30, 35)), step(("a", 0, 10.1), ("b", 0, 10.1)), step(("b", 10.1, 20), ("a", 10.1, 20))]
    report = cluster.json("report", *files, "--price", "0.30 EUR", "--intensity", 200)
    total = used("a", 0, 20) + used("b", 0, 20) + used("a", 30, 35)
    steps = report.pop("steps")
    assert report.pop("findings") == [] and report == approx({
        "energy_j": total, "cpu_energy_j": 0.6 * total, "memory_energy_j": 0.15 * total, "gpu_energy_j": None,
        "overlap_energy_j": 0, "time_s": 25, "power_w": total / 25, "nodes": 2, "complete": True, "estimated": False,
        "coverage": 1, "job_id": "12", "scope": "node", "cost": 0.3 * total / 3.6e6, "currency": "EUR",
        "co2_g": 200 * total / 3.6e6, "own_cpu_share": None, "own_energy_j": None, "own_energy_low_j": None,
        "own_energy_high_j": None, "work": None, "work_unit": None, "energy_per_work_j": None, "time_per_work_s": None})
    assert [row["file"] for row in steps] == [*files[1:], files[0]]
    assert [row["start_s"] for row in steps] == approx([0, 10.1, 30])
    alone = cluster.json("report", files[0])
    assert {key for key in steps[2] if steps[2][key] != alone.get(key, "new")} == {"start_s", "overlap_energy_j"}


@pytest.mark.sanitized
@pytest.mark.quick
def test_an_overlap_counts_once_whatever_the_hosts_clocks(cluster, step):
    files = [step(("a", 0, 10), Stretch("b", 1, 10, clock_ahead=3600)),
             step(Stretch("b", 6, 20, clock_ahead=3600), Stretch("c", 6.5, 20, clock_ahead=-3600)),
             step(Stretch("c", 5, 22, clock_ahead=-3600))]
    total, twice = used("a", 0, 10) + used("b", 1, 20) + used("c", 5, 22), used("b", 6, 10) + used("c", 6.5, 20)
    for order in (files, files[::-1]):
        report = cluster.json("report", *order)
        assert [report[key] for key in ("energy_j", "cpu_energy_j", "overlap_energy_j", "time_s", "nodes")] == approx(
            [total, 0.6 * total, twice, 22, 3])
        assert list(findings(report)) == ["overlap"] and "timeline" not in findings(report)["overlap"]


def test_text_and_page(cluster, step):
    files = [step(("c", 0, 10), command_line="./<b>"), step(("c", 5, 15))]
    text = cluster.command("report", *files, "--price", "0.30 EUR", "--intensity", 200).stdout
    places = [text.index(words) for words in ("2 steps of job 12", "3.750 kJ", "CPU", "15.00 s", "Nodes", "EUR", "CO2",
                                              "1.250 kJ that was measured twice", "Findings", *files)]
    assert places == sorted(places)
    assert cluster.command("report", "--html", "job.html", *files).stdout == ""
    page = (cluster.folder / "job.html").read_text()
    assert "3.750 kJ" in page and files[1] in page and "./<b>" not in page


def test_what_is_refused(cluster, step):
    files = [step(("a", 0, 1)), step(("a", 1, 2))]
    for option in ("--figures=f", "--figure-format=pdf", "--html=" + files[1]):
        assert option.split("=")[0] in cluster.command("report", option, *files, status=2).stderr
    (cluster.folder / "empty").touch()
    job = cluster.command("report", *files, "absent", "empty", status=1)
    assert job.stdout == "" and "absent: No such file" in job.stderr and "empty: it is empty" in job.stderr


def test_pro_rata_only_where_no_step_has_a_timeline(cluster, step):
    for cells in ((None, 0.25), (0.25, None)):
        report = cluster.json("report", step(("a", 0, 10), cell=cells[0]), step(("a", 6, 20), cell=cells[1]))
        assert report["energy_j"] == approx(used("a", 0, 20))
    report = cluster.json("report", step(("a", 0, 10), cell=None), step(("a", 6, 7), cell=None))
    assert report["energy_j"] == approx(used("a", 0, 10))
    report = cluster.json("report", step(("a", 0, 10), cell=None), step(("a", 6, 20), cell=None))
    assert report["overlap_energy_j"] == approx(used("a", 6, 20) * 4 / 14)
    assert "no timeline" in findings(report)["overlap"]


def test_a_copy_counts_once(cluster, step):
    first, second = step(("a", 0, 10), dated=False), step(("a", 20, 30))
    shutil.copy(cluster.folder / first, cluster.folder / "copy.h5")
    report = cluster.json("report", first, second, "copy.h5", second)
    assert report["energy_j"] == approx(used("a", 0, 10) + used("a", 20, 30)) and report["overlap_energy_j"] == 0
    assert len(report["steps"]) == 2 and list(findings(report)) == ["copies"]


def test_one_host_twice_in_a_file(cluster, step):
    report = cluster.json("report", step(("a", 0, 4), ("a", 8, 12)), step(("a", 2, 10)))
    assert [report["energy_j"], report["nodes"]] == approx([used("a", 0, 12), 1])
    report = cluster.json("report", step(("a", 0, 4), ("a", 8, 12), checkpoint=10), step(("a", 2, 9)))
    assert report["energy_j"] == approx(used("a", 0, 12))


@pytest.mark.sanitized
def test_a_killed_step_counts_up_to_its_last_record(cluster, step):
    killed = step(("a", 5, 20), ("b", 5, 20), checkpoint=10)
    with h5py.File(cluster.folder / killed, "r+") as file:
        file["records"][2] = blank("records", 1)[0]
    for start, end in ((0, 8), (15, 30), (0, 30), (12, 14)):
        report = cluster.json("report", killed, step(("a", start, end)))
        assert report["energy_j"] == approx(used("a", min(5, start), max(20, end)) + used("b", 5, 20))
        assert report["complete"] is False and killed in findings(report)["incomplete"]
    report = cluster.json("report", step(("a", 0, 20), checkpoint=10), step(("a", 5, 21), checkpoint=10))
    assert report["overlap_energy_j"] == approx(used("a", 5, 10) + used("a", 10, 21) * 10 / 11)


def test_a_suspended_step_is_named_and_its_nodes_are_not_called_hot(cluster, step):
    plain, suspended = (step(("a", start, start + 10), ("b", start, start + 10)) for start in (0, 10))
    with h5py.File(cluster.folder / suspended, "r+") as file:
        nodes = file["nodes"][:]
        nodes["flags"] = 8192
        file["nodes"][:] = nodes
    assert f"({suspended})" in findings(cluster.json("report", plain, suspended))["suspended"]
    assert ["node" in findings(cluster.json("report", name)) for name in (plain, suspended)] == [True, False]


def test_a_step_killed_before_its_first_checkpoint(cluster, step):
    report = cluster.json("report", step(("a", 0, 10)), step(("a", 5, 5.5), ("d", 5, 5.5), checkpoint=1))
    assert report["energy_j"] == approx(used("a", 0, 10) + used("d", 5, 5.5)) and report["nodes"] == 2


def test_old_files_in_a_row_are_not_taken_to_overlap(cluster, step):
    edges = [0.1, 5.9, 9.8, 12.7, 20]
    report = cluster.json("report", *(step(("a", *ends), dated=False) for ends in zip(edges, edges[1:])))
    assert [report["energy_j"], report["time_s"], report["overlap_energy_j"]] == approx([used("a", 0.1, 20), 19.9, 0])
    assert "uncertain, by about" in findings(report)["rough_start"]
    assert findings(cluster.json("report", step(("a", 0, 5), dated=False), step(("a", 9, 12), dated=False))) == {}


def test_old_files_that_overlap(cluster, step):
    report = cluster.json("report", step(("a", 0.1, 10), dated=False), step(("a", 5.9, 20), dated=False))
    doubt = float(re.search(r"by about ([\d.]+) J", findings(report)["rough_start"])[1])
    assert report["energy_j"] == approx(used("a", 0.1, 20), abs=doubt) and doubt < 0.5 * report["overlap_energy_j"]
    # An old file is dated by its first host's clock, which a new file can link to the others'.
    old = step(Stretch("b", 5.1, 20, clock_ahead=3600), ("a", 5.1, 20), dated=False)
    assert "clocks" in findings(cluster.json("report", old, step(("a", 0, 10))))["rough_start"]
    report = cluster.json("report", old, step(("a", 0, 10), Stretch("b", 0, 10, clock_ahead=3600)))
    assert report["energy_j"] == approx(used("a", 0, 20) + used("b", 0, 20), rel=0.01)
    assert "clocks" not in findings(report)["rough_start"]


def test_unmeasured_is_never_zero(cluster, step):
    blind = [step(Stretch("a", 0, 10, meters=())), step(Stretch("a", 5, 20, meters=()))]
    report = cluster.json("report", *blind, "--price", 1)
    assert [report[key] for key in ("energy_j", "cpu_energy_j", "overlap_energy_j", "power_w", "cost")] == [None] * 5
    assert report["time_s"] == approx(20) and "not measured" in cluster.command("report", *blind).stdout
    report = cluster.json("report", *blind, step(("a", 2, 7)))
    assert [report["energy_j"], report["overlap_energy_j"], report["coverage"]] == approx([used("a", 2, 7), 0, 0.25])
    assert list(findings(report)) == ["unmeasured"] and blind[1] in findings(report)["unmeasured"]


def test_another_step_counts_once_an_agent_is_lost(cluster, step):
    loss = blank("events", 1)
    loss["source"], loss["name"], loss["start_s"], loss["end_s"] = "pm_mpi", "agent", 4, 20
    lost = step(Stretch("a", 0, 20, coverage=0.2), truth=lambda host, t: joules(host, min(t, 4)), cell=None,
                tables={"events": [loss]})
    report = cluster.json("report", lost, step(("a", 2, 15)))
    assert [report["energy_j"], report["coverage"]] == approx([used("a", 0, 15), 0.75])
    assert lost in findings(report)["coverage"]


def test_the_better_measurement_counts(cluster, step):
    model = step(("a", 0, 20), truth=lambda host, t: 50 * t, estimated=1, job_id="13")
    report = cluster.json("report", model, step(("a", 5, 10)))
    assert report["energy_j"] == approx(50 * 15 + used("a", 5, 10)) and report["estimated"] and not report["job_id"]
    assert model in findings(report)["estimated"] and "13" in findings(report)["job_id"]
    report = cluster.json("report", step(Stretch("a", 0, 20, meters=CRAY[1:])), step(("a", 5, 10)))
    assert report["energy_j"] == approx(0.75 * used("a", 0, 20) + 0.25 * used("a", 5, 10))
    assert report["scope"] == "mixed" and "meters" in findings(report)


@pytest.mark.parametrize("name, counter_j, differs", [("gpu0", 0, False), ("gpu1", 0, True), ("gpu0", 1e6, True)])
def test_other_gpus_of_one_node(cluster, step, name, counter_j, differs):
    files = [step(Stretch("a", 0, 10, meters=(("gpu0", "gpu", 1),))),
             step(Stretch("a", 5, 20, meters=((name, "gpu", 1),), counter_j=counter_j))]
    report = cluster.json("report", *files)
    assert [report["energy_j"], report["gpu_energy_j"]] == approx([used("a", 0, 20)] * 2)
    assert ("meters" in findings(report)) == differs == ("same cards" not in findings(report)["overlap"])


def test_steps_that_cannot_be_placed(cluster, step):
    (cluster.folder / "log").write_text("pm_mpi_lib v3.1.0: time (s), step, substep, average power (W), energy used (J)"
                                        "\n0.0 -1 1 300.0 0\n1.5 1 1 310.5 1200\n2.0 2 1 305.0 1500\n")
    report = cluster.json("report", "log", step(("a", 0, 10)), step(("b", 5, 15)), step(("a", 0, 3), start_time="",
                                                                                        dated=False))
    assert report["energy_j"] == approx(1500 + used("a", 0, 10) + used("b", 5, 15) + used("a", 0, 3))
    assert report["time_s"] == approx(20) and {"no_start", "clocks"} < set(findings(report))
    assert cluster.json("report", SAMPLE, SAMPLE)["energy_j"] == cluster.json("report", SAMPLE)["energy_j"]


@pytest.mark.parametrize("seed", range(12))
def test_random_overlaps_against_brute_force(cluster, step, seed):
    """Power is level within each second, so a timeline of seconds is exact, and seconds can be counted one by one."""
    random, hosts, length = np.random.default_rng(seed), ["a", "b", "c", "d"], 80
    watts = {host: random.uniform(10, 1000, length) for host in hosts}
    ahead = {host: random.uniform(-3600, 3600) for host in hosts}
    kinds = [(), CRAY[1:], CRAY, CRAY]

    def truth(host, t):
        return np.interp(t, np.arange(length + 1), np.cumsum([0, *watts[host]]))

    files, running, total = [], np.zeros(length, bool), 0
    shares = {host: np.full(length, math.nan) for host in hosts}
    ran = {host: np.zeros(length, bool) for host in hosts}
    for number in range(random.integers(2, 25)):
        start, stretches = int(random.integers(0, 50)), []
        for host in ["a", *random.permutation(hosts[1:])[:random.integers(0, 4)]]:
            begin = start + (int(random.integers(0, 3)) if stretches else 0)
            end = begin + int(random.integers(1, random.choice([4, 28])))
            stretches.append(Stretch(host, begin, end, kinds[random.integers(4)], clock_ahead=ahead[host]))
            shares[host][begin:end] = np.fmax(shares[host][begin:end], stretches[-1].share(""))
            ran[host][begin:end] = True
            total += np.nan_to_num(stretches[-1].share("")) * watts[host][begin:end].sum()
        running[start:max(stretch.end for stretch in stretches)] = True
        files.append(step(*stretches, truth=truth, cell=1, command_line=f"./app {number}"))
    report = cluster.json("report", *files)
    once = sum(np.nansum(shares[host] * watts[host]) for host in hosts)
    measured = {host: ~np.isnan(shares[host]) for host in hosts}
    assert [report["energy_j"], report["overlap_energy_j"]] == approx([once, total - once], abs=1e-6 * once)
    assert report["cpu_energy_j"] == approx(0.6 * sum(watts[host][measured[host]].sum() for host in hosts))
    assert report["time_s"] == approx(running.sum()) and report["nodes"] == sum(map(any, ran.values()))
    assert report["coverage"] == approx(sum(map(sum, measured.values())) / sum(map(sum, ran.values())))


def test_many_steps_and_many_nodes(cluster, step):
    """More files than may be open at once, all overlapping; and 10,000 nodes."""
    files = [step(Stretch("a", start, start + 300, meters=CRAY[:1]), cell=1) for start in range(300)]
    job = cluster.spawn(["prlimit", "--nofile=32", install.COMMAND, "report", "--json", *files]).finish()
    assert json.loads(job.stdout)["energy_j"] == approx(used("a", 0, 599))
    wide = [step(*(Stretch(f"a{node}", start, start + 2, meters=CRAY[:1]) for node in range(10000)), cell=1)
            for start in (0, 1)]
    report = cluster.json("report", *wide)
    assert [report["energy_j"], report["nodes"]] == approx([10000 * used("a", 0, 3), 10000])


def run_advice(cluster, report, shell="sh"):
    command = findings(report)["job"].split("run: pm-mpi ")[1]
    job = cluster.spawn([shell, "-c", f'"$0" {command} --json', install.COMMAND]).finish()
    return sorted(row["file"] for row in json.loads(job.stdout)["steps"])


@pytest.mark.parametrize("stem", ["energy-12", "it's $(a) *.x", "-run", "sub dir/run.7"])
def test_one_file_points_to_the_other_steps(cluster, step, stem):
    (cluster.folder / "sub dir").mkdir()
    last = step(("a", 20, 30), name=f"{stem}.h5")
    step(("a", 0, 1), name=f"{stem}.1.h5", job_id="11")
    (cluster.folder / f"{stem}.3.h5").touch()
    alone = cluster.json("report", "--", last)
    earlier = [step(("a", number, number + 1), name=f"{stem}.{number}.h5") for number in (2, 10)]
    report = cluster.json("report", "--", last)
    assert "only the last of 3 steps of job 12" in findings(report)["job"]
    assert [name.removeprefix("./") for name in run_advice(cluster, report)] == sorted([last, *earlier])
    assert {**report, "findings": []} == alone
    assert "only one of 3 steps" in cluster.command("report", "--", earlier[0]).stdout


def test_the_command_for_many_steps_is_short_and_exact(cluster, step):
    files = [step(("a", number, number + 1), name=f"my run.{number}.h5") for number in range(1, 100)]
    files.append(step(("a", 100, 101), name="my run.h5"))
    assert run_advice(cluster, cluster.json("report", files[-1])) == sorted(files)
    step(("a", 0, 1), name=files.pop(40), job_id="11")
    assert run_advice(cluster, cluster.json("report", files[-1]), "bash") == sorted(files)


def test_files_with_no_job_id_are_not_steps(cluster, step):
    step(("a", 0, 1), name="run.1.h5", job_id="")
    assert findings(cluster.json("report", step(("a", 1, 2), name="run.h5", job_id=""))) == {}


def test_two_real_jobs_on_one_node(cluster):
    machine = cluster.add(Machine.named("archer2"))
    first = cluster.drive(1, "open,e.h5 await,go close", SLURM_JOB_ID=12).wait_for("open")
    time.sleep(0.5)
    second = cluster.drive(1, "open,e.h5 marks,15,100 await,go2 close", SLURM_JOB_ID=12).wait_for("marks")
    cluster.release()
    first.finish()
    time.sleep(0.5)
    (cluster.folder / "go2").touch()
    second.finish()
    (begin, middle), (second_begin, end) = [(job.times("open")[1], job.times("close")[0]) for job in (first, second)]
    report = cluster.json("report", "e.h5", "e.1.h5")
    for key in ("energy_j", "cpu_energy_j", "memory_energy_j"):
        assert report[key] == approx(machine.joules(key, begin, end), rel=0.05)
    assert report["overlap_energy_j"] == approx(machine.joules("energy_j", second_begin, middle), rel=0.08)
    assert report["time_s"] == approx(end - begin, abs=0.2) and report["nodes"] == 1 and report["job_id"] == "12"
    assert list(findings(report)) == ["overlap"]
    # The second found the name in use, and took the numbered one.
    assert run_advice(cluster, cluster.json("report", "e.h5")) == ["e.1.h5", "e.h5"]
