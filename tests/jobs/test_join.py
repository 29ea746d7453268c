"""The arithmetic of joining parts, against nodes of known power."""
import csv
import math
import random
import shutil

import numpy as np
import pytest
from harness import install
from harness.launched import write_parts
from pytest import approx

pytestmark = pytest.mark.sanitized
MARK_PERIOD_S = 0.3


def records_of(cluster, folder):
    rows = list(csv.DictReader(cluster.command("export", "--format", "csv", folder).stdout.splitlines()))
    return {name: np.array([row[name] if name == "kind" else float(row[name] or "nan") for row in rows])
            for name in rows[0]}


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.quick
def test_nodes_that_start_end_and_die_at_random(cluster, seed):
    choose = random.Random(seed)
    nodes = [(choose.uniform(100, 900), round(choose.uniform(0, 20), 2), round(choose.uniform(30, 60), 2), 0, True)
             for _ in range(choose.randint(1, 9))]
    dead = [(choose.uniform(100, 900), choose.randint(0, 9), choose.randint(0, 12), 0, False) for _ in range(seed % 3)]
    watts, starts, lengths, _, _ = np.array(nodes + dead).T
    starts -= starts.min()
    folder = write_parts(cluster.folder / "run.h5.0.parts", nodes + dead)
    rows, report = records_of(cluster, folder), cluster.json("report", folder)
    end_s = (starts + lengths).max()
    assert list(rows["time_s"]) == approx([*range(math.floor(end_s + 1e-4) + 1), end_s], abs=1e-4)
    ages = np.clip(rows["time_s"][:, None] - starts, 0, lengths)
    assert list(rows["energy_j"]) == approx(list(ages @ watts), abs=0.1)
    assert [node["start_s"] for node in report["per_node"]] == approx(list(starts), abs=1e-4)
    assert sum(node["energy_j"] for node in report["per_node"]) == approx(report["energy_j"])
    assert report["complete"] == (not dead) and report["flags"] == ["gap"] * bool(dead)
    assert len(report["events"]) == len(dead) and (report["coverage"] < 1) == bool(dead)


@pytest.mark.parametrize("seed", range(6))
def test_the_rows_of_a_killed_job_stop_where_every_node_has_written(cluster, seed):
    choose = random.Random(seed)
    lengths = [choose.uniform(20, 22) for _ in range(5)]
    marks = [int(length / MARK_PERIOD_S) * (seed % 2) for length in lengths]
    rows = records_of(cluster, write_parts(cluster.folder / "parts", [(200, 0, length, count, False)
                                                                      for length, count in zip(lengths, marks)]))
    assert min(lengths) - 1 < rows["time_s"][-1] <= min(lengths) and not rows["flags"].any()
    assert list(rows["energy_j"]) == approx(list(1000 * rows["time_s"])) and set(rows["nodes_reporting"]) == {5}
    assert list(rows["kind"]).count("mark") == min(marks)


def test_marks_past_one_block_and_seconds_after_them(cluster):
    marks = 2**16 * 2 + 5
    length = marks * MARK_PERIOD_S + 3
    nodes = [(watts, 0, length, marks, True) for watts in (1, 2)]
    rows = records_of(cluster, write_parts(cluster.folder / "parts", nodes))
    assert list(rows["kind"]) == ["open", *["mark"] * marks, "timed", "timed", "timed", "close"]
    assert np.allclose(rows["energy_j"], 3 * rows["time_s"])
    assert np.array_equal(rows["step"][1:-4], np.arange(marks) + 1)


def test_a_clock_that_is_an_hour_off_is_not_believed(cluster):
    nodes = [(100, start, 100, 0, True) for start in (0, 3600, -3600, 5)]
    report = cluster.json("report", write_parts(cluster.folder / "parts", nodes))
    assert [node["start_s"] for node in report["per_node"]] == approx([0, 0, 0, 5]) and report["time_s"] == approx(105)


@pytest.mark.parametrize("damage", ["cut in its rows", "cut in its head", "zeros at its end", "another format"])
def test_a_part_that_was_being_written(cluster, damage):
    folder = write_parts(cluster.folder / "parts", [(100, 0, 10, 0, False), (300, 0, 10, 0, False)])
    part = folder / "nid00001+8.live"
    data = part.read_bytes()
    part.write_bytes({"cut in its rows": data[:-30], "cut in its head": data[:500], "another format": b"X" + data[1:],
                      "zeros at its end": data[:-len(data) // 200] + bytes(4096)}[damage])
    report = cluster.json("report", folder)
    is_read = damage in ("cut in its rows", "zeros at its end")
    assert (report["energy_j"], report["unmeasured_ranks"]) == (approx(3600) if is_read else 1000, 0 if is_read else 8)


@pytest.mark.parametrize("version", [1, 2])
def test_the_sample_of_each_format_of_parts_is_read(cluster, version):
    shutil.copytree(install.SOURCE / f"tests/samples/format-{version}.parts", cluster.folder / "run.h5.0123abcd.parts")
    report = cluster.json("report", "run.h5")
    assert (report["energy_j"], report["time_s"], report["rows"]) == (approx(100 * 9.5 + 300 * 3), 9.5, 15)
    assert len(report["regions"]) == 20 and [node["host"] for node in report["per_node"]] == ["nid00000", "nid00001"]
