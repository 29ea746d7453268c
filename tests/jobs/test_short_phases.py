"""The fit, through whole jobs whose phases and functions are shorter than the meter's tick."""
import socket

import pytest
from harness import install
from harness.machine import Machine
from harness.power import Logged
from pytest import approx


def add_node(cluster, meters):
    return cluster.add(Machine(meters, Logged(cluster.folder / socket.gethostname())))


def run_phases(cluster, layout, seconds, *phases, **settings):
    cluster.run(layout, install.build("tests/programs/phases.c"), seconds, *phases, **settings)
    cluster.result()


def phases_of(report):
    """Each phase is both a substep and a region."""
    regions = {region["name"]: region for region in report["regions"]}
    exclusive = [*(region["exclusive"] for region in report["regions"]), report["outside_regions"]]
    assert sum(phase["energy_j"] for phase in exclusive) == approx(report["energy_j"])
    return report["phases"], [regions[f"phase{phase['substep']}"] for phase in report["phases"]]


def check_intervals(phases, truth, prefix=""):
    """One 95% interval of three may miss the truth, but only by one more standard deviation."""
    misses = []
    for phase, joules in zip(phases, truth):
        low, high = phase[f"{prefix}energy_low_j"], phase[f"{prefix}energy_high_j"]
        misses.append(max(0, low - joules, joules - high) / ((high - low) / 2))
    assert sorted(misses)[-2] == 0 and max(misses) < 0.5


@pytest.mark.light
def test_work_and_then_a_wait_on_unlike_nodes_with_a_late_meter(cluster):
    nodes = {"a001": 400, "b001": 520}
    for host, watts in nodes.items():
        cluster.add(Machine(f"cray late node={watts} cpu={watts / 2}", Logged(cluster.folder / host)), host)
    run_phases(cluster, dict.fromkeys(nodes, 1), 30, 40, "1.3,0.75", 12, 0.65, 25, 1, PM_MPI_IDLE="1s")
    truth = [sum(watts * cluster.machines[host].curve.of_phase(phase) for host, watts in nodes.items())
             for phase in (1, 2, 3)]

    unknown = cluster.json("report")
    assert unknown["meter_delay"] == "unknown" and "pm-mpi calibrate" in cluster.command("report").stdout
    for phases in phases_of(unknown):
        assert phases[1]["method"] == "unresolved"
        check_intervals(phases, truth)

    known = cluster.json("report", "--delay", "70ms")
    assert known["meter_delay"] == "known" and known["meter_delay_s"] == approx(0.07, abs=0.004)
    assert known["badly_fitted"] == [] and known["idle_power_w"] == approx(0.3 * 920, rel=0.02)
    assert known["outside_regions"]["energy_high_j"] <= known["energy_j"]
    for phases in phases_of(known):
        assert phases[1]["direct_energy_j"] > 1.5 * truth[1] and phases[0]["method"] == phases[2]["method"] == "fit"
        check_intervals(phases, truth)
        check_intervals(phases, [joules / 2 for joules in truth], "cpu_")
        # From run to run, the phases scatter by 1%, 5% and 1.5%. test_fit holds the median of many runs to its target.
        for phase, joules, tolerance in zip(phases, truth, (0.05, 0.22, 0.07)):
            assert phase["energy_j"] == approx(joules, rel=tolerance)
            assert 2 * phase["cpu_energy_j"] == approx(joules, rel=1.3 * tolerance)
            assert phase["energy_high_j"] - phase["energy_low_j"] < 3.5 * tolerance * joules
            assert phase["static_energy_j"] == approx(0.3 * 920 * phase["time_s"], rel=0.03)


def test_rapl_resolves_phases_at_their_marks(cluster):
    machine = cluster.add(Machine("rapl 0/package-0=100", Logged(cluster.folder / socket.gethostname())))
    # As on real RAPL. Each further millisecond of a value's age would move 5% of the short phase's energy.
    machine.files["class/powercap/intel-rapl:0/energy_uj"].tick = 0.001
    run_phases(cluster, 1, 30, 60, 1.5, 40, 0.5)
    for phases in phases_of(cluster.json("report")):
        assert [phase["energy_j"] for phase in phases] == \
            approx([100 * machine.curve.of_phase(i) for i in (1, 2)], rel=0.04)


def test_the_report_says_when_phases_cannot_be_told_apart(cluster):
    machine = add_node(cluster, "cray node=400")
    run_phases(cluster, 1, 1.5, 0.3, 1.3, 0.2, 0.7)
    for phase in cluster.json("report")["phases"]:
        assert phase["method"] == "unresolved"
        assert phase["energy_low_j"] < 400 * machine.curve.of_phase(phase["substep"]) < phase["energy_high_j"]
    assert "can't be told apart" in cluster.command("report").stdout


def test_a_run_of_a_few_ticks_on_a_late_meter_says_how_far_off_it_may_be(cluster):
    machine = add_node(cluster, "cray late node=400")
    run_phases(cluster, 1, 0.1, 450, 1.5)
    report, joules = cluster.json("report"), 400 * machine.curve.of_phase(1)
    assert report["energy_j"] < 0.95 * joules
    for phase in (report, report["phases"][0]):
        assert phase["energy_low_j"] < joules < phase["energy_high_j"]
    assert "The run is short for its meter" in cluster.command("report").stdout


@pytest.mark.parametrize("meters, settings, seconds, milliseconds, watts, tolerance", [
    ("cpu intel\nrapl 0/package-0=400", {}, 8, (100, 40, 60), (520, 200, 400), 0.05),
    ("cray late node=400", {"PM_MPI_DELAY": "70ms"}, 35, (50, 12, 25), (520, 260, 400), 0.1)], ids=["rapl", "cray"])
def test_short_functions_get_their_own_power(cluster, meters, settings, seconds, milliseconds, watts, tolerance):
    add_node(cluster, meters)
    program = install.build("tests/programs/short_functions.c", linked=False)
    arguments = [value for length, power in zip(milliseconds, watts) for value in (length, power / 400)]
    cluster.command("run", "--functions", program, seconds, *arguments, **settings)
    functions = {function["name"]: function for function in cluster.json("report")["functions"]}
    # A virtual machine's host may take some of a function's time, which is then not the function's.
    three = [functions[name] for name in ("first", "second", "third")]
    truth = [power * function["time_s"] for function, power in zip(three, watts)]
    assert [function["energy_j"] for function in three] == approx(truth, rel=tolerance)
    assert "unresolved" not in [function["method"] for function in three]
    check_intervals(three, truth)
