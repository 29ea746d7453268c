"""PM_MPI_COUNTERS and the siblings' variables, against the real PAPI."""
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from harness import install
from harness.cluster import can_emulate_nodes
from harness.launched import RUN, unmodified
from harness.machine import File, Machine
from pytest import approx

CPU_TIME = "perf::TASK-CLOCK"
GPU_BUSY = "rocm_smi:::busy_percent:device=0"
LABELS = ["time_s", "step", "substep", "kind"]


@pytest.fixture(autouse=True)
def known_processor(cluster):
    cluster.library_folders.append(install.known_processor_folder())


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


@pytest.mark.parametrize("launched", [False, True])
def test_the_report_says_that_a_count_is_one_threads_and_leaves_out_levels(cluster, launched):
    cluster.add(Machine("rapl 0/package-0=100"))
    settings = {"PM_MPI_COUNTERS": f"PM_POWER:NODE,{CPU_TIME},PM_ENERGY:NODE"}
    if launched:
        cluster.run(1, *RUN, unmodified(), "steps,3,100", **settings)
    else:
        cluster.measure(1, "open burn,100 close", **settings)
    assert cluster.result().attrs["counter_kinds"] == "level,thread,energy"
    assert [(count["name"], count["covers"]) for count in cluster.json("report")["counters"]] == [(CPU_TIME, "thread")]
    assert "one thread of each rank" in cluster.command("report").stdout


def test_a_processor_that_papi_does_not_know_is_given_as_the_cause(cluster):
    cluster.library_folders.clear()
    job, result = cluster.measure(1, "open close", PM_MPI_COUNTERS="PAPI_TOT_INS", LIBPFM_FORCE_PMU="perf",
                                  PM_MPI_SOURCES="model", PM_MPI_QUIET=1)
    [message] = job.messages
    assert "PAPI's perf_event is off: Error libpfm4 no default PMU" in message
    assert np.isnan(result.counters["PAPI_TOT_INS"]).all()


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


@pytest.mark.sanitized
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


def with_papis_gpu_events(cluster, more=""):
    """The real PAPI's rocm_smi component over stand-in cards. The real ROCm SMI has the calls that those lack."""
    if not can_emulate_nodes() or not any(b"rsmi_init" in path.read_bytes()
                                          for path in Path("/usr/lib").glob("*/libpapi.so")):
        pytest.skip("needs user namespaces, and a PAPI with the rocm_smi component")
    library = install.build("tests/standins/rocm_smi.c", "-shared", "-fPIC", "-lm", "-Wl,--no-as-needed",
                            "-lrocm_smi64", linked=False, name="rocm_smi_for_papi.so")
    machine = cluster.add(Machine(f"cray node=500\ngpus rocm_smi 300\n{more}"))
    with_card = ["unshare", "--map-root-user", "--mount", "sh", "-c", "mount -t tmpfs none /sys/class && mkdir -p $0 &&"
                 ' echo 0x1002 >$0/vendor && exec "$@"', "/sys/class/drm/card0/device"]
    return machine, {"before": with_card, "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
                     "PAPI_ROCMSMI_LIB": library, "PM_MPI_SOURCES": "cray", "PM_MPI_QUIET": 1,
                     "PM_MPI_COUNTERS": f"{CPU_TIME},{GPU_BUSY}"}


@pytest.mark.sanitized
def test_a_gpus_event_is_counted_once_outside_the_program_and_a_hang_holds_up_one_mark(cluster):
    machine, settings = with_papis_gpu_events(cluster)
    job = cluster.drive(2, "pid open marks,2 await,go marks,100 close", **settings).wait_for("marks")
    libraries = Path(f"/proc/{job.statuses('pid')[0]}/maps").read_text()
    assert "libpapi" in libraries and "rocm_smi" not in libraries
    machine.files["standins/hang"] = File("")
    time.sleep(0.3)
    cluster.release()
    counters = job.finish() and cluster.result().counters
    assert list(counters[GPU_BUSY][:3]) == [75] * 3 and np.isnan(counters[GPU_BUSY][3:]).all()
    assert counters[CPU_TIME][-1] > 0 and np.diff(job.times("marks", 1))[0] < 5 and job.stderr == ""


@pytest.mark.parametrize("fault, cause", [("hang", "PAPI did not start in 6 s"), ("crash", "PAPI crashed")])
def test_a_papi_that_hangs_or_crashes_as_it_starts_costs_only_its_events(cluster, fault, cause):
    _, settings = with_papis_gpu_events(cluster, f"file standins/{fault}=1")
    job, result = cluster.measure(2, "open marks,2,100 close", **settings)
    [message] = job.messages
    assert cause in message and np.isnan(result.counters[CPU_TIME]).all() and result.energy > 0
