"""Nodes that make their marks in another order, or in other numbers, in linked and in launched jobs."""
import pytest
from harness.launched import RUN
from harness.machine import Machine
from harness.power import Steady
from pytest import approx

TWO_NODES = {"a001": 1, "b001": 1}
WATTS = 1200

pytestmark = [pytest.mark.light, pytest.mark.parametrize("before", [[], RUN], ids=["linked", "launched"])]


def measure(cluster, before, script, **settings):
    """Returns the one message, the rows that are not timed, and the report."""
    for host in TWO_NODES:
        cluster.add(Machine("cray node=600", Steady()), host)
    [message] = cluster.drive(TWO_NODES, f"open {script} close", before=before, PM_MPI_QUIET=1,
                              **settings).finish().messages
    result = cluster.result()
    assert result.energy == approx(WATTS * result.records["time_s"][-1], rel=0.03)
    rows = [(result.kinds[row["kind"]], result.flag_names(row["flags"])) for row in result.records]
    return message, [flags for kind, flags in rows if kind != "timed"], cluster.json("report")


def check_report(report):
    assert [finding["topic"] for finding in report["findings"] if finding["topic"] != "waiting"] == ["marks"]
    for phase in report["phases"]:
        assert phase["energy_low_j"] < WATTS * phase["time_s"] < phase["energy_high_j"]


@pytest.mark.every_mpi
def test_marks_in_another_order_are_flagged(cluster, before):
    """Substep 1 takes 10 ms and substep 2 takes 70 ms. From step 4, the second node has them the other way round."""
    def step(rank, number):
        phases = [(10, 1), (70, 2)][::-1 if rank == 1 and number >= 4 else 1]
        return " ".join(f"{rank}:sleep,{ms} {rank}:record,{number},{substep}" for ms, substep in phases)

    message, flags, report = measure(cluster, before, " ".join(step(rank, number) for number in range(1, 16)
                                                               for rank in (0, 1)))
    assert flags == [set()] * 7 + [{"mismatched_mark"}] * 24 + [set()]
    assert "different steps or substeps to 24 marks" in message
    check_report(report)


def test_one_wrong_label_among_many_marks_is_flagged_alone(cluster, before):
    _, flags, _ = measure(cluster, before, "marks,20000,0,3 0:record,7,1 1:record,8,1 marks,20000,0,3 sleep,700")
    assert {row: names for row, names in enumerate(flags) if names} == {20001: {"mismatched_mark"}}


def test_rank_0_makes_fewer_marks_with_the_same_labels(cluster, before):
    """Each node counts its own steps, so only the numbers of marks show that the rows pair different moments."""
    message, flags, report = measure(cluster, before, "0:marks,10,120,2 1:marks,40,30,2")
    assert flags == [set()] * 11 + [{"mismatched_mark"}] and "from 10 to 40" in message
    check_report(report)


def test_another_node_makes_fewer_marks_with_the_same_labels(cluster, before):
    _, flags, report = measure(cluster, before, "1:marks,10,120,2 0:marks,40,30,2")
    assert flags == [set()] * 11 + [{"missing_mark"}] * 30 + [set()]
    check_report(report)
