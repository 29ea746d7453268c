"""The meters' delays: given by the user, or found where `pm-mpi calibrate` stored them."""
import math

import pytest
from harness.launched import RUN, unmodified
from harness.machine import Machine
from harness.synthetic import SAMPLE
from pytest import approx

UNKNOWN = approx((math.nan, math.nan), nan_ok=True)


def delays_in(result):
    return {row["name"].decode(): (row["delay_s"], row["delay_error_s"]) for row in result.sensors}


@pytest.mark.sanitized
@pytest.mark.parametrize("launched", [False, True])
def test_a_given_delay_is_stored_for_its_source(cluster, launched):
    cluster.add(Machine("cray node=500 cpu0_temp=48\ngpus nvml 100\namd_hsmp 90"))
    given = {"PM_MPI_DELAY": " Cray = 30 ms; NVML=0.08s"}
    job = (cluster.start(1, *RUN, unmodified(), "steps,2,1", **given) if launched else
           cluster.drive(1, "open close", **given)).finish()
    found = delays_in(cluster.result())
    assert (found.pop("energy"), found.pop("gpu0")) == (approx((0.03, 0.001)), approx((0.08, 0.001)))
    assert len(found) >= 3 and list(found.values()) == [UNKNOWN] * len(found) and "DELAY" not in job.stderr


def test_a_bad_delay_is_ignored_by_a_job_and_refused_by_a_command(cluster):
    cluster.add(Machine("cray node=500"))
    job, result = cluster.measure(1, "open close", PM_MPI_DELAY="30", PM_MPI_QUIET=1)
    assert job.messages == ["pm_mpi: PM_MPI_DELAY=30 is ignored: a delay needs a unit, as in 30ms or 0.03s."]
    assert delays_in(result)["energy"] == UNKNOWN
    for command in (["report"], ["report", "pm_mpi.h5", SAMPLE], ["export", "-f", "csv", "pm_mpi.h5"]):
        assert "unknown source" in cluster.command(*command, "--delay", "gpu=30ms", status=2).stderr
        assert cluster.command(*command, "--delay", "30ms").stdout
