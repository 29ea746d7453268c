"""pm_mpi_name_substep, from the call to each place that shows a substep."""
import csv
import html
import io
import json
import os
import signal
import time

import pytest
from harness.launched import RUN
from harness.machine import Machine

BAD_ARGUMENT = 5
AWKWARD = "=f''(x)<b>%s,\"y\""


@pytest.fixture(autouse=True)
def meter(cluster):
    cluster.add(Machine("rapl 0/package-0=100"))


def names(cluster, *file):
    return {phase["substep"]: phase["name"] for phase in cluster.json("report", *file)["phases"]}


@pytest.mark.sanitized
def test_names_reach_the_report_the_page_and_the_exports(cluster):
    job, _ = cluster.measure(2, f"name,1,old init open 0:name,1,forces 1:name,2,other name,3,{AWKWARD} "
                                "marks,6,60,3 close")
    assert set(job.statuses("name")) == {0} and names(cluster) == {1: "forces", 2: "", 3: AWKWARD}
    assert f"\n  3 ({AWKWARD})  " in cluster.command("report").stdout
    cluster.command("report", "--html", "run.html")
    page = (cluster.folder / "run.html").read_text()
    assert "<b>%s" not in page and f"3 ({AWKWARD})" in html.unescape(page)
    table = cluster.command("export", "--format", "csv", "--table", "phases", "pm_mpi.h5").stdout
    assert [row["name"] for row in csv.DictReader(io.StringIO(table))] == ["forces", "", "'" + AWKWARD]
    trace = json.loads(cluster.command("export", "--format", "perfetto", "pm_mpi.h5").stdout)
    assert {"substep 1 (forces)", "substep 2"} <= {event.get("name") for event in trace["traceEvents"]}


def test_names_hold_for_later_runs_and_runs_are_compared_by_number(cluster):
    cluster.drive(1, "open,plain.h5 record,1,1 sleep,600 record,1,2 close "
                     "name,2,solve open,named.h5 record,1,1 sleep,300 record,1,2 close open,later.h5 marks,2,0,2 close"
                  ).finish()
    assert names(cluster, "plain.h5") == {1: "", 2: ""} and names(cluster, "later.h5") == {1: "", 2: "solve"}
    assert "Substep 2 (solve) uses" in cluster.command("report", "named.h5").stdout
    text = cluster.command("compare", "plain.h5", "named.h5").stdout
    assert "The substep that changed most is 2 (solve): " in text and text.count("\n  2 (solve)  ") == 2
    assert [[(phase["name"], phase["substep_name"]) for phase in group["phases"]]
            for group in cluster.json("compare", "plain.h5", "named.h5")["groups"]] == \
        [[("1", ""), ("2", "solve")], [("1", ""), ("2", "")]]


@pytest.mark.every_mpi
@pytest.mark.parametrize("opening", ["", "open"])
def test_the_launchers_run_takes_names_and_passes_them_on(cluster, opening):
    for host in ("a001", "b001"):
        cluster.add(Machine("rapl 0/package-0=100"), host)
    cluster.drive({"a001": 1, "b001": 1}, f"name,1,early init name,2,late {opening} marks,4,20,2", before=RUN).finish()
    assert names(cluster) == {1: "early", 2: "late"}
    assert cluster.command("export", "--format", "csv", "--table", "substep_names", "pm_mpi.h5").stdout == \
        "substep,name\n1,early\n2,late\n"


def test_a_killed_run_keeps_its_names(cluster):
    job = cluster.drive(1, "pid open name,1,forces marks,100000,10").wait_for("name")
    deadline = time.monotonic() + 20
    while names(cluster) != {1: "forces"}:
        assert time.monotonic() < deadline
        time.sleep(0.3)
    os.kill(job.statuses("pid")[0], signal.SIGKILL)
    job.finish(status=None)
    assert names(cluster) == {1: "forces"} and not cluster.json("report")["complete"]


def test_a_bad_name_or_one_too_many_is_refused_with_one_message(cluster):
    fill = " ".join(f"name,{substep},n{substep}" for substep in range(2, 514))
    job, _ = cluster.measure(1, f"open name,1,{'x' * 63} name,1 name,1, name,1,{'y' * 64} name,1,é {fill} name,2,again "
                                "marks,2,0,2 close", PM_MPI_QUIET=1)
    assert job.statuses("name") == [0] + [BAD_ARGUMENT] * 4 + [0] * 511 + [BAD_ARGUMENT, 0]
    [message] = job.messages
    assert "512 substeps" in message and "63 printable ASCII" in message and names(cluster) == {1: "x" * 63, 2: "again"}
