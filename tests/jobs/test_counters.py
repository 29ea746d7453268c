"""PM_MPI_COUNTERS and the siblings' variables, against the real PAPI."""
import subprocess

import numpy as np
import pytest
from harness import install
from harness.machine import Machine
from pytest import approx

CPU_TIME = "perf::TASK-CLOCK"
LABELS = ["time_s", "step", "substep", "kind"]


@pytest.mark.every_mpi
def test_a_node_wide_event_is_counted_once(cluster):
    event = "sde:::RAPL::PACKAGE_ENERGY:PACKAGE0"
    cluster.add(Machine("expect energy_j=120"))
    job, result = cluster.measure(2, "open marks,5,200 close", before=install.with_papi_energy(), PM_MPI_COUNTERS=event)
    assert result.counters[event] * 1e-9 == approx(cluster.truth(job, result), abs=2)


@pytest.mark.every_mpi
def test_events_of_three_ranks_on_two_nodes(cluster):
    layout = {"a001": 2, "b001": 1}
    for host in layout:
        cluster.add(Machine.named("archer2"), host)
    job, result = cluster.measure(layout, "open burn,200 marks,1 sleep,300 marks,40000 close", PM_MPI_QUIET=1,
                                  PM_MPI_COUNTERS=f" {CPU_TIME} ; PM_ENERGY:NODE,NO_SUCH_EVENT, pm_power:node\r")
    counters = result.counters
    assert list(counters.dtype.names) == [*LABELS, CPU_TIME, "PM_ENERGY:NODE", "NO_SUCH_EVENT", "pm_power:node"]
    assert (counters[LABELS] == result.records[LABELS]).all()
    assert counters[CPU_TIME][:3] * 1e-9 == approx([0, 0.6, 0.6], abs=0.06) and (np.diff(counters[CPU_TIME]) >= 0).all()
    assert (counters["PM_ENERGY:NODE"] == result.records["energy_j"]).all()
    assert (counters["pm_power:node"] == result.records["power_w"]).all()
    assert np.isnan(counters["NO_SUCH_EVENT"]).all()
    assert job.stderr.splitlines() == job.messages and "NO_SUCH_EVENT can't be counted on 3 of 3" in job.messages[0]


def test_a_reset_starts_counters_from_zero_and_adds_no_row(cluster):
    cluster.add(Machine("cpu intel\nrapl 0/package-0=100 0:0/core=60 0:1/dram=10"))
    job = cluster.drive(2, "papi-open burn,300 marks,1 sleep,500 reset burn,100 sleep,300 marks,1 close",
                        PM_MPI_PER_NODE=1,
                        PAPI_RT_PERFCTR=f"{CPU_TIME},PACKAGE_ENERGY,PP0_ENERGY,DRAM_ENERGY").finish()
    result = cluster.result()
    row, curve = result.counters[2], cluster.machines["local"].curve
    assert list(result.node_records["row"]) == [0, 1, 2, 3] and row[CPU_TIME] * 1e-9 == approx(0.2, abs=0.03)
    seconds = curve.integral(job.times("marks", 1)[1]) - curve.integral(job.times("reset")[1])
    assert [row[name] / seconds for name in ("PACKAGE_ENERGY", "PP0_ENERGY", "DRAM_ENERGY")] == \
        approx([100, 60, 10], rel=0.04)


def test_craypats_categories_choose_among_its_events(cluster):
    cluster.add(Machine.named("archer2"))
    cluster.drive(1, "pat-open close", PAT_RT_PERFCTR=f"PM_ENERGY:NODE,PACKAGE_ENERGY,{CPU_TIME}",
                  MY_RT_CTRCAT="PAT_CTRS_PM, pat_ctrs_cpu", PAPI_RT_PERFCTR="PAPI_TOT_INS").finish()
    assert list(cluster.result().counters.dtype.names) == [*LABELS, "PM_ENERGY:NODE", CPU_TIME]


def test_a_rank_far_ahead_gives_nan_rather_than_a_short_sum(cluster):
    job = cluster.drive(2, "open 0:await,go 1:marks,50000 0:marks,50000 close",
                        PM_MPI_COUNTERS=CPU_TIME).wait_for("marks")
    cluster.release()
    job.finish()
    values = cluster.result().counters[CPU_TIME]
    assert len(values) == 50002 and np.isnan(values[1:17000]).all() and not np.isnan(values[18000:]).any()


def test_papi_is_not_loaded_unless_it_is_asked_for(cluster):
    job = cluster.drive(1, "open await,go close", PM_MPI_COUNTERS="PM_ENERGY:NODE",
                        PAPI_RT_PERFCTR=CPU_TIME).wait_for("open")
    pid = subprocess.check_output(["pgrep", "-s", str(job.process.pid), "driver"], text=True).strip()
    with open(f"/proc/{pid}/maps") as maps:
        libraries = maps.read()
    assert "libpmmpi" in libraries and "libpapi" not in libraries
