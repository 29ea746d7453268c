"""pm-mpi export, read back by other programs."""
import collections
import csv
import io
import json
import re
import shutil
import subprocess

import numpy as np
import pytest
from harness import install
from harness.machine import Machine
from harness.result import Result
from harness.synthetic import SAMPLE, blank, write_run
from pytest import approx


def table(cluster, name, path=SAMPLE):
    return list(csv.DictReader(io.StringIO(cluster.command("export", "-f", "CSV", "--table", name, path).stdout)))


@pytest.mark.quick
def test_every_table_as_csv(cluster):
    for name, rows in Result(SAMPLE).tables.items():
        exported = table(cluster, name)
        for column in rows.dtype.names if name != "functions" else ():
            cells = [row[column] for row in exported]
            if rows.dtype[column].kind == "S":
                assert cells == [text.decode() for text in rows[column]]
            elif column != "kind":
                assert np.array(cells, float) == approx(rows[column], nan_ok=True)
    assert [row["substep"] for row in table(cluster, "phases")] == ["1", "2", "3"]
    assert "timeline" in cluster.command("export", "-f", "csv", "--table", "x", SAMPLE, status=1).stderr


def test_a_name_is_no_formula(cluster):
    names = ["=1+1", " @a", '-"b",c', "d\r\n=e"]
    events = blank("events", len(names))
    events["name"] = names
    path = write_run(cluster.folder / "run.h5", 1, 1, tables={"events": events})
    assert [row["name"] for row in table(cluster, "events", path)] == ["'=1+1", "' @a", "'-\"b\",c", "d??=e"]


@pytest.mark.skipif(not shutil.which("otf2-print"), reason="needs otf2-tools")
@pytest.mark.parametrize("out, anchor", [("run.otf2", "run.otf2"), ("folder", "folder/traces.otf2")])
def test_otf2(cluster, out, anchor):
    cluster.command("export", "--format", "otf2", "-o", out, SAMPLE)
    done = subprocess.run(["otf2-print", "-Werror", "-A", cluster.folder / anchor], capture_output=True, text=True,
                          check=True)
    sample, events = Result(SAMPLE), collections.Counter(re.findall(r"(?m)^(ENTER|LEAVE|METRIC) ", done.stdout))
    spans = len(sample.region_visits) + len(sample.records) - 2
    assert events == {"ENTER": spans, "LEAVE": spans, "METRIC": len(sample.timeline)} and done.stderr == ""
    definitions = subprocess.check_output([*done.args[:-1], "-G", done.args[-1]], text=True, cwd=cluster.folder)
    tracks = len(set(sample.timeline["sensor"]))
    assert definitions.count("\nMETRIC_INSTANCE ") == definitions.count("Kind: ABSTRACT") == tracks
    assert "in the way" in cluster.command("export", "--format", "otf2", "-o", out, SAMPLE, status=1).stderr
    assert not list(cluster.folder.glob("*.part*"))


def test_perfetto(cluster):
    events = json.loads(cluster.command("export", "--format", "perfetto", SAMPLE).stdout)["traceEvents"]
    sample, stacks, seconds = Result(SAMPLE), collections.defaultdict(list), collections.Counter()
    for event in events:
        if event["ph"] == "B":
            stacks[event["tid"]].append(event)
        elif event["ph"] == "E":
            begin = stacks[event["tid"]].pop()
            assert begin["name"] == event["name"]
            seconds[event["name"]] += (event["ts"] - begin["ts"]) / 1e6
    assert all(seconds[row["name"].decode()] == approx(row["total_time_s"], rel=1e-3) for row in sample.regions)
    power = [event for event in events if event["ph"] == "C" and event["pid"] == 1 and event["name"].startswith("node")]
    joules = sum(now["args"]["W"] * (later["ts"] - now["ts"]) / 1e6 for now, later in zip(power, power[1:]))
    assert joules == approx(sample.nodes["energy_j"][0], rel=1e-3)


def test_old_logs_have_the_old_meanings_and_read_back(cluster):
    layout = {"a001": 1, "b001": 1}
    for host in layout:
        cluster.add(Machine.named("archer2"), host)
    _, result = cluster.measure(layout, "open marks,3,200 close", PM_MPI_PER_NODE=1)
    for name in ("pm3", "pm6"):
        assert cluster.json("export", "--format", name, "-o", name, "pm_mpi.h5")["output"] == name
        assert cluster.json("report", name)["energy_j"] == approx(result.energy, abs=2)
    assert np.loadtxt(cluster.folder / "pm3", skiprows=1)[:, 3] == approx(result.records["power_w"] / 2)
    rows = np.fromfile(cluster.folder / "pm6").reshape(-1, 2, 12)
    assert rows[0, :, 0].tolist() == [0, 1] and rows[:, 0, 7].min() > 1e10 and rows[-1, 1, 10:].tolist() == [48, 51]
    assert "PM_MPI_PER_NODE" in cluster.command("export", "--format", "pm6", "-o", "x", "pm3", status=1).stderr


@pytest.mark.parametrize("name", ["csv", "perfetto", "otf2"])
def test_a_failed_export_leaves_no_half_file(cluster, name):
    path = write_run(cluster.folder / "run.h5", np.ones(20000), 1)
    (cluster.folder / "out").write_text("earlier")
    job = cluster.spawn(["prlimit", "--fsize=20000", install.COMMAND, "export", "-f", name, "-o", "out",
                         path]).finish(1)
    assert job.stderr.startswith("pm-mpi: ") and (cluster.folder / "out").read_text() == "earlier"
    assert sorted(file.name for file in cluster.folder.iterdir()) == ["out", "run.h5"]


def test_output_goes_through_a_link_and_to_a_descriptor(cluster):
    for name in ("page.html", "new.html"):
        (cluster.folder / f"to-{name}").symlink_to(name)
    (cluster.folder / "page.html").write_text("old")
    for name in ("page.html", "new.html"):
        cluster.command("report", "--html", f"to-{name}", SAMPLE)
        assert (cluster.folder / f"to-{name}").is_symlink() and "<html" in (cluster.folder / name).read_text()
    job = cluster.spawn(["sh", "-c", 'echo first; "$0" export -f csv -o /dev/fd/1 "$1"', install.COMMAND, SAMPLE])
    assert job.finish().stdout.startswith("first\ntime_s,")
    job = cluster.spawn(["sh", "-c", '"$0" run --json true >/dev/full', install.COMMAND])
    assert "cannot write the JSON" in job.finish().stderr
