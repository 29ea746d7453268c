"""Regions and idle power, through whole jobs."""
import numpy as np
import pytest
from harness.machine import Machine
from harness.power import Steady
from pytest import approx

STEADY_NODE = "cray node=600 cpu=300 accel0=200\ngpus rocm_smi 190,steady"


def regions_of(report):
    regions = {region["name"]: region for region in report["regions"]}
    pieces = [*(region["exclusive"] for region in report["regions"]), report["outside_regions"]]
    assert sum(piece["energy_j"] for piece in pieces) == approx(report["energy_j"])
    return regions


@pytest.mark.every_mpi
@pytest.mark.sanitized
@pytest.mark.quick
def test_ranks_share_their_node_equally_whatever_each_is_in(cluster):
    layout = {"a001": 2, "b001": 1}
    for host in layout:
        cluster.add(Machine(STEADY_NODE, Steady()), host)
    _, result = cluster.measure(layout, "open begin,all 0:repeat,left,4,250 1:repeat,right,1,500 1:sleep,500 "
                                "2:repeat,left,1,1000 end,all sleep,500 close")
    report = cluster.json("report")
    regions = regions_of(report)
    assert {name: region["calls"] for name, region in regions.items()} == {"all": 3, "left": 5, "right": 1}
    assert [regions[name]["time_s"] for name in ("all", "left", "right")] == approx([1, 1, 0.5], rel=0.03)
    assert [regions[name]["energy_j"] for name in ("all", "left", "right")] == approx([1200, 900, 150], rel=0.04)
    left = regions["left"]
    assert regions["all"]["exclusive"]["energy_j"] == approx(150, rel=0.05) and left["memory_energy_j"] is None
    assert [left["cpu_energy_j"], left["gpu_energy_j"]] == approx([450, 300], rel=0.05)
    assert [left["least_node_energy_j"], left["most_node_energy_j"]] == approx([300, 600], rel=0.04)
    cards = {meter["source"]: meter["energy_j"] for meter in left["meters"] if meter["domain"] == "gpu"}
    assert cards == approx({"cray": 300, "rocm": 285}, rel=0.04)

    visits = result.region_visits[result.region_paths["name"][result.region_visits["path"]] == b"left"]
    assert list(visits["rank"]) == [0, 0, 0, 0, 2] and visits["start_s"] == approx([0, 0.25, 0.5, 0.75, 0], abs=0.05)
    text = cluster.command("report").stdout
    assert "outside any region" in text and "two meters see one part" in text


@pytest.mark.sanitized
def test_threads_share_their_rank_and_recursion_counts_once(cluster):
    cluster.add(Machine(STEADY_NODE, Steady()))
    cluster.measure(1, "open begin,main threads,3,800 begin,main threads,1,400 end,main end,main close")
    regions = regions_of(cluster.json("report"))
    main, worker = regions["main"], regions["worker"]
    assert (worker["calls"], worker["threads"], main["calls"]) == (4, 3, 2) and main["time_s"] == approx(1.2, rel=0.03)
    assert [main["energy_j"], worker["energy_j"]] == approx([0.8 * 150 + 0.4 * 300, 0.8 * 450 + 0.4 * 300], rel=0.04)


def test_millions_of_short_calls_get_the_energy_of_their_time(cluster):
    cluster.add(Machine(STEADY_NODE, Steady()))
    _, result = cluster.measure(1, "open repeat,tiny,10000000 repeat,once,1 sleep,300 close")
    regions = regions_of(cluster.json("report"))
    assert regions["tiny"]["calls"] == 10**7 and len(result.region_visits) <= 4096
    for region in regions.values():
        assert region["direct_energy_j"] == approx(600 * region["time_s"], rel=0.05)


@pytest.mark.parametrize("script, words, names", [
    ("begin end", "a region has no name", []), ("begin, end,", "a region has no name", []),
    (f"begin,{'x' * 128} end,{'x' * 128}", "may have 127 characters", []),
    ("begin,größe end,größe", "printable ASCII", []),
    (f"begin,a,{'v' * 32} end,a", "a variant 31", []), ("end,a", '"a" was ended by a thread that had not begun it', []),
    ("begin,a begin,b end,a end,b", '"a" ended before a region inside it, which was ended with it: b', ["a", "b"]),
    ("begin,a", '"a" was still open at the close', ["a"]), ("nest,70", "64 deep", [f"r{i}" for i in range(64)]),
    ("names,1100", "1024 regions", [f"r{i}" for i in range(1024)])], ids=lambda value: str(value)[:16])
def test_each_mistake_gets_one_message_and_the_totals_stay_right(cluster, script, words, names):
    cluster.add(Machine("cray node=600", Steady()))
    job, result = cluster.measure(2, f"open {script} {script} sleep,200 close", PM_MPI_QUIET=1)
    [message] = job.messages
    assert words in message and sorted(name.decode() for name in result.regions["name"]) == sorted(names)
    assert result.energy == approx(600 * result.records["time_s"][-1], rel=0.05)
    regions_of(cluster.json("report"))


def test_regions_outside_a_run_and_in_a_second_one(cluster):
    job, result = cluster.measure(2, "begin,early open,first.h5 repeat,a,2 close end,late open repeat,b,3 close",
                                  PM_MPI_QUIET=1, PM_MPI_SOURCES="model")
    [message] = job.messages
    assert "no run was open" in message and [(row["name"], row["calls"]) for row in result.regions] == [(b"b", 6)]


@pytest.mark.every_mpi
def test_ranks_really_sleep_while_idle_power_is_measured(cluster):
    cluster.add(Machine("cray node=300", Steady()))
    job, result = cluster.measure(2, "cpu-ms 1:cpu-ms open cpu-ms 1:cpu-ms sleep,300 close", PM_MPI_IDLE="1.5 s")
    assert result.nodes["idle_power_w"][0] == approx(300, rel=0.01) and result.records["time_s"][-1] < 1.2
    # The lines of the two ranks may come in any order, so they are sorted by when they began.
    used_ms = [int(words[2]) for words in sorted(job.said("cpu-ms"), key=lambda words: int(words[0]))]
    assert sum(used_ms[2:]) - sum(used_ms[:2]) < 0.25 * 1500 < 1000 * np.diff(job.times("open"))[0]


def test_a_given_idle_power_splits_static_from_dynamic(cluster):
    cluster.add(Machine("rapl 0/package-0=160 0:0/dram=40", Steady()))
    cluster.measure(1, "open repeat,work,1,500 marks,1 close", PM_MPI_IDLE="150 w")
    report = cluster.json("report")
    for piece in (report, report["phases"][0], report["regions"][0]):
        assert np.array([piece["static_energy_j"], piece["dynamic_energy_j"]]) / piece["time_s"] == \
            approx([150, 50], abs=4)
    assert "static, at an idle power of 150.0 W" in cluster.command("report").stdout
