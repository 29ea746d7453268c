"""A job that is suspended while another uses its node."""
import os
import signal
import time

import pytest
from harness.helpers import helper_of, helpers_of
from harness.launched import RUN
from harness.machine import Machine
from harness.power import Logged
from pytest import approx

pytestmark = pytest.mark.light

SCRIPT = "pid open begin,all marks,10,100 marks,24,50,2 end,all close"


def suspend(cluster, pids, length_s):
    """The node draws 300 W, and 900 W meanwhile. Returns the true length."""
    def change(blow, watts):
        for pid in pids:
            os.kill(pid, blow)
        with open(cluster.folder / "levels", "a") as log:
            print(time.monotonic(), watts, 0, file=log)
        return time.monotonic()

    start = change(signal.SIGSTOP, 900)
    time.sleep(length_s)
    return change(signal.SIGCONT, 300) - start


@pytest.fixture
def node(cluster):
    (cluster.folder / "levels").write_text("0.001 300 0\n")
    cluster.add(Machine("cray node=1", Logged(cluster.folder / "levels")))
    return cluster


def check_event(result, length_s):
    [event] = result.events
    assert result.flags == result.flag_names(result.nodes["flags"]) == {"suspended"}
    assert length_s - 0.05 < event["affected_s"] < length_s + 0.7
    assert 900 * length_s < event["value"] == approx(900 * length_s + 300 * (event["affected_s"] - length_s), abs=130)
    return event


@pytest.mark.parametrize("before, with_helpers", [([], True), ([], False), (RUN, False)],
                         ids=["frozen", "linked rank", "launched rank"])
def test_a_suspension_is_flagged_and_reported(node, before, with_helpers):
    job = node.drive(1, SCRIPT, before=before).wait_for("marks")
    length_s = suspend(node, job.statuses("pid") + [helper.pid for helper in helpers_of(node) if with_helpers], 2)
    assert "suspended" in job.finish().stderr and set(job.statuses("marks")) == {0}
    result = node.result()
    event = check_event(result, length_s)
    rows, updates = result.records, result.fit_updates
    for table in (rows, updates):
        is_inside = (table["time_s"] > event["start_s"] + 0.5) & (table["time_s"] < event["end_s"] - 0.3)
        is_outside = (table["time_s"] < event["start_s"] - 0.15) | (table["time_s"] > event["end_s"] + 1.3)
        assert table["flags"][is_inside].all() and not table["flags"][is_outside].any()
    assert updates["flags"].any() and rows["flags"][-2] == 0

    report = node.json("report")
    findings = {finding["topic"]: finding["text"] for finding in report["findings"]}
    assert set(findings) == {"suspended"} and "suspended for about 2." in findings["suspended"]
    assert f"about {event['value'] / 1000:.3f} kJ" in findings["suspended"]
    [region], first, second = report["regions"], *report["phases"]
    assert region["energy_low_j"] < 300 * (region["time_s"] - length_s) < region["energy_high_j"]
    assert first["energy_low_j"] < 300 * 1.6 and second["energy_low_j"] < 300 * 0.6
    assert [run["flaw"] for run in node.json("history", ".")["runs"]] == ["suspended"]


def test_a_program_without_mpi_is_stopped_by_itself(node):
    job = node.spawn([*RUN, "sh", "-c", "sleep 0.6; echo pid $$; sleep 1; :"]).wait_for("pid")
    length_s = suspend(node, [int(job.said("pid")[0][0])], 1.2)
    job.finish()
    check_event(node.result(), length_s)


def test_an_agent_that_is_held_up_while_the_job_works_flags_no_suspension(node):
    job = node.drive(1, "open burn,2600 close").wait_for("open")
    suspend(node, [helper_of(node, "node").pid], 2)
    job.finish()
    assert "suspended" not in node.result().flags
