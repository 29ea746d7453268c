"""What was written against a released version keeps working, and its files open whole."""
import csv
import io
import json

import h5py
import numpy as np
import pytest
from harness import install, interface
from pytest import approx

pytestmark = pytest.mark.light
SAMPLES = install.SOURCE / "tests/samples"


@pytest.mark.skipif(install.FC == ["no"] or not install.is_systems_mpi(), reason="the lists are of Debian's build")
def test_nothing_that_was_released_is_missing(cluster):
    present, lists = interface.describe(cluster), sorted(SAMPLES.glob("released-*.json"))
    assert lists
    for released in (json.loads(path.read_text()) for path in lists):
        interface.compile_c("\n".join(released.pop("declarations")), "-fsyntax-only")
        assert {kind: missing for kind, items in released.items()
                if (missing := sorted(set(items) - set(present[kind])))} == {}


def test_a_file_of_format_1_opens_whole(cluster):
    with h5py.File(interface.SAMPLE) as file:
        tables, attributes = {name: table[:] for name, table in file.items()}, dict(file.attrs)
    for name, table in tables.items():
        text = cluster.command("export", "--format", "csv", "--table", name, interface.SAMPLE).stdout
        rows = list(csv.DictReader(io.StringIO(text)))
        if name == "functions":
            assert {row["name"] for row in rows} == {"(no sample)", *np.char.decode(table["name"])}
            continue
        assert len(rows) == len(table), name
        for column in table.dtype.names:
            if table.dtype[column].kind == "f":
                assert [float(row[column] or "nan") for row in rows] == approx(table[column], nan_ok=True), column
    report = cluster.json("report", interface.SAMPLE)
    assert report["energy_j"] == approx(tables["records"]["energy_j"][-1], rel=1e-13) and report["complete"]
    assert all(report[name] == attributes[name] for name in ("nodes", "ranks", "tags", "start_time", "command_line"))
    assert {region["name"] for region in report["regions"]} == set(np.char.decode(tables["regions"]["name"]))
    assert sum(function["energy_j"] for function in report["functions"]) == approx(report["energy_j"])
    assert report["overhead"] == {"open_s": None, "in_rank_s": None, "helpers_s": None}
