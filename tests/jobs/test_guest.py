"""Thread levels, the application's signals, and many runs in one process."""
import numpy as np
import pytest
from harness import install
from harness.machine import Machine
from harness.power import Steady
from pytest import approx


def guest():
    return install.build("tests/programs/guest.c", "-pthread")


@pytest.mark.every_mpi
@pytest.mark.parametrize("level", ["single", "multiple"])
def test_an_application_with_a_timer_and_its_own_handler(cluster, level):
    layout = {"a001": 1, "b001": 1}
    for host in layout:
        cluster.add(Machine("cray node=600", Steady()), host)
    assert cluster.run(layout, guest(), level, 1).said("guest") == [["0", "1", "0", "1"]] * 2
    result = cluster.result("guest.h5")
    assert len(result.records) == 1502 and result.energy == approx(1200 * result.records["time_s"][-1], rel=0.02)


@pytest.mark.every_mpi
@pytest.mark.light
def test_a_thousand_runs_leak_nothing(cluster):
    cluster.add(Machine("cpu intel\nrapl 0/package-0=100"), in_place=True)
    cycles = 1000 if install.is_open_mpi() else 200
    job = cluster.run(1, guest(), "single", cycles, PM_MPI_QUIET=1)
    early, late = np.array(job.said("resources"), int)
    descriptors, threads, communicators, mappings, heap_bytes = late - early
    assert (descriptors, threads, communicators) == (0, 0, 0) and mappings < 16 and heap_bytes < 32768
    assert job.said("guest")[0][0] == "0"
    assert cluster.result("guest.h5").attrs["scope"] == "parts"
