"""Energy per function, against functions of known power."""
import os
import shutil
import socket
import statistics
import subprocess

import pytest
from harness import install
from harness.machine import Machine
from harness.power import Logged
from pytest import approx

RAPL = "cpu intel\nrapl 0/package-0=100 0:0/dram=20"
SOURCE = "tests/programs/functions.c"


def library(function):
    return install.build(SOURCE, "-shared", "-fPIC", "-fopenmp", f"-DLIBRARY_FUNCTION={function}", linked=False,
                         name=f"lib{function}.so")


def program(*flags):
    # Held here, since unloading OpenMP under its threads would crash any program.
    return install.build(SOURCE, "-fPIE", "-pie", "-Wl,--no-as-needed", "-lgomp", *flags, linked=False,
                         name="functions" + "".join(flags))


def running(job, name):
    """The share of a function's time in which its thread had a core."""
    return statistics.mean(float(share) for [share] in job.said(name))


def is_its_energy(joules, whole_j, share, tolerance):
    """The emulated node draws a function's power even while the thread waits for a core. The samples give the function
    only its running share of that energy, and the fit may rightly see that it causes the rest too."""
    return (1 - tolerance) * share * whole_j < joules < (1 + tolerance) * whole_j


def functions_of(report):
    for key in ("energy_j", "cpu_energy_j", "time_s"):
        assert sum(function[key] for function in report["functions"]) == approx(report[key], rel=1e-3)
    return {function["name"]: function for function in report["functions"]}


@pytest.mark.parametrize("has_mpi", [False, True])
def test_three_functions_of_known_power(cluster, has_mpi):
    curve = Logged(cluster.folder / socket.gethostname())
    cluster.add(Machine(RAPL, curve))
    command = ["run", "--functions", program(*["-DWITH_MPI"] * has_mpi), 2, library("first"), library("second")]
    # UCX 1.22 would take 0.4 s before main to hook mmap.
    job = cluster.run(1, install.COMMAND, *command) if has_mpi else cluster.command(*command, UCX_MEM_EVENTS="no")
    functions = functions_of(cluster.json("report"))
    hot, cool, first, second = (functions[name] for name in ("hot", "cool", "first", "second"))
    assert is_its_energy(hot["energy_j"], 120 * curve.of_phase(1), running(job, "hot"), 0.05)
    assert is_its_energy(cool["energy_j"], 120 * curve.of_phase(3), running(job, "cool"), 0.05)
    # Of two threads, one runs for at least their mean share of the time.
    threads = running(job, "threads")
    assert 0.95 * threads < (first["energy_j"] + second["energy_j"]) / (120 * curve.of_phase(2)) < 1.05
    assert hot["memory_energy_j"] == approx(hot["energy_j"] / 6, rel=0.02 + 1 - running(job, "hot"))
    assert hot["gpu_energy_j"] is None
    assert all(0.27 * threads < function["time_s"] < 0.33 for function in (first, second))
    assert second["module"] == "libsecond.so"
    assert first["cpu_time_s"] + second["cpu_time_s"] == approx(4 * 0.3 * threads, rel=0.1)
    idle_s = 0.65 + 0.8 * (1 - running(job, "hot")) + 1 - running(job, "cool")
    assert -0.12 < functions["(no sample)"]["time_s"] - idle_s < 0.12 + 0.6 * (1 - threads)
    assert job.said("nap") == [["0"]] * 2
    assert "functions" in cluster.result().tables and "libfirst.so" in cluster.command("report").stdout


@pytest.mark.every_mpi
def test_nodes_add_up_and_names_are_found_when_the_file_is_read(cluster):
    layout = {"a001": 1, "b001": 1}
    for host in layout:
        cluster.add(Machine("cray node=500 cpu=200", Logged(cluster.folder / host)), host)
    copy, stripped = shutil.copy(program("-DWITH_MPI"), cluster.folder), cluster.folder / "libstripped.so"
    subprocess.run(["strip", library("first"), "-o", stripped], check=True)
    job = cluster.run(layout, "env", f"LD_PRELOAD={install.LIBDIR}/libpmmpi_preload.so", "PM_MPI_FUNCTIONS=1",
                      "OMP_THREAD_LIMIT=1", copy, 1, stripped)
    functions = functions_of(cluster.json("report"))
    assert is_its_energy(functions["hot"]["energy_j"], 2 * 500 * 1.6 * 0.4, running(job, "hot"), 0.2)
    assert functions["[libstripped.so]"]["time_s"] == approx(0.3 * running(job, "threads"), rel=0.3)
    os.utime(copy, (0, 0))
    assert "hot" not in functions_of(cluster.json("report")) and "has changed" in cluster.command("report").stdout


def test_instructions_where_they_are_counted_and_time_where_there_is_no_meter(cluster):
    hardware = install.build("tests/standins/instructions.c", "-shared", "-fPIC", linked=False)
    job = cluster.command("run", "--functions", program(), 1, library("first"), LD_PRELOAD=hardware)
    [cool] = [function for function in cluster.json("report")["functions"] if function["name"] == "cool"]
    assert cool["energy_j"] is None and cool["time_s"] == approx(0.5 * running(job, "cool"), rel=0.1)
    if cool["instructions"] is None:
        pytest.skip("this kernel gives no perf events")
    assert cool["instructions"] == approx(1e9 * cool["cpu_time_s"], rel=0.1)


@pytest.mark.light
def test_a_long_system_call_is_sampled_and_time_with_signals_blocked_is_not(cluster):
    program = install.build("tests/programs/late_samples.c", "-pthread", linked=False)
    job = cluster.command("run", "--functions", program, PM_MPI_SOURCES="model")
    functions = cluster.json("report")["functions"]

    def sampled_s(word):
        return sum(function["cpu_time_s"] for function in functions if word in function["name"])

    # On a busy machine, a call's start may be attributed before its sample comes.
    assert 0.7 < sampled_s("syscall") / float(job.said("in_kernel")[0][0]) < 1.05
    assert sampled_s("sigmask") < 0.02 and float(job.said("with_signals_blocked")[0][0]) > 0.3
