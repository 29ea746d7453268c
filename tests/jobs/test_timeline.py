"""Power over time."""
import numpy as np
import pytest
from harness.machine import Machine
from pytest import approx


def series(result, name, node=0):
    sensors = result.sensors[result.timeline["sensor"]]
    rows = result.timeline[(sensors["name"] == name.encode()) & (sensors["node"] == node)]
    assert rows["start_s"][1:] == approx(rows["end_s"][:-1]) and (rows["node"] == node).all()
    return rows


@pytest.mark.sanitized
def test_both_meters_of_a_card_follow_the_truth(cluster):
    machine = cluster.add(Machine("cray node=900 accel0=400\ngpus rocm_smi 380"))
    job, result = cluster.measure(1, "open sleep,2000 close")
    start = job.times("open")[1]
    for name, watts in (("accel0_energy", 400), ("gpu0", 380)):
        rows = series(result, name)[:20]
        edges = [machine.curve.integral(start + time) for time in [0, *rows["end_s"]]]
        truth = watts * np.diff(edges) / 0.1
        assert rows["end_s"] - rows["start_s"] == approx(0.1) and rows["power_w"] == approx(truth, abs=30)


def test_merging_keeps_energy_and_peaks_and_a_window_keeps_its_detail(cluster):
    layout = {"nid001": 1, "nid002": 1}
    for host in layout:
        cluster.add(Machine("gpus rocm_smi 100"), host)
    _, result = cluster.measure(layout, "open repeat,step,300,10 close", PM_MPI_INTERVAL="1ms",
                                PM_MPI_TIMELINE_SAMPLES=4,
                                PM_MPI_TIMELINE_NODES="NID[002-004]", PM_MPI_TIMELINE_WINDOW="1 - 1.5 s")
    coarse, fine = series(result, "gpu0"), series(result, "gpu0", 1)
    # The first two cells hold a whole wave, wherever it starts. The last may be too short to average it.
    assert len(coarse) in (3, 4) and coarse["peak_power_w"][:2].max() > 125 > coarse["power_w"][:2].max()
    detail = fine[(fine["start_s"] > 1.02) & (fine["end_s"] < 1.48)]
    assert 500 < len(fine) <= 508 and detail["end_s"] - detail["start_s"] == approx(0.001)
    assert 69 < np.percentile(detail["power_w"], 5) < np.percentile(detail["power_w"], 95) < 131
    visits = [result.region_visits[result.region_visits["node"] == node] for node in (0, 1)]
    assert len(visits[0]) <= 4 and 35 < len(visits[1]) < 53 and visits[1]["end_s"].min() > 0.98


@pytest.mark.every_mpi
def test_a_node_whose_clock_is_a_day_off_is_aligned(cluster):
    layout = {"a001": 1, "b001": 1}
    shifted = ["sh", "-c", '[ "$(hostname)" = a001 ] || exec unshare --time --monotonic 86400 "$@"; exec "$@"', "-"]
    job = cluster.drive(layout, "open sleep,300 barrier repeat,together,1,100 close", before=shifted,
                        PM_MPI_SOURCES="model")
    if "unshare" in job.finish(None).stderr:
        pytest.skip("no time namespaces")
    first, second = cluster.result().region_visits
    assert second["start_s"] == approx(first["start_s"], abs=0.01) and abs(cluster.result().nodes["start_s"][1]) < 0.02


def test_a_list_that_names_no_node_is_reported(cluster):
    job, _ = cluster.measure(1, "open close", PM_MPI_TIMELINE_NODES="nid9", PM_MPI_SOURCES="model", PM_MPI_QUIET=1)
    [message] = job.messages
    assert "names no node" in message
