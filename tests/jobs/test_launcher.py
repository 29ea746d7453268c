"""pm-mpi run and LD_PRELOAD, on programs that were never linked with pm_mpi."""
import os
import re
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
from harness import install
from harness.machine import Machine
from harness.power import Steady
from harness.result import Result
from pytest import approx

RUN = [install.COMMAND, "run"]
PRELOAD = install.LIBDIR / "libpmmpi_preload.so"
TWO_NODES = {"a001": 1, "b001": 1}


@pytest.fixture
def node(cluster):
    cluster.add(Machine("cray node=600 cpu=300", Steady()))
    return cluster


def unmodified():
    return install.build("tests/programs/unmodified.c", "-pthread", linked=False)


def calls(result):
    return {row["name"].decode(): row["calls"] for row in result.regions}


def results_in(cluster):
    return sorted(path.name for path in cluster.folder.glob("*.h5"))


def write_script(cluster, text):
    path = cluster.folder / "wrapper"
    path.write_bytes(text.encode())
    path.chmod(0o755)
    return path


@pytest.mark.every_mpi
def test_an_unmodified_program_gets_timed_rows_and_its_waits(cluster):
    for host in TWO_NODES:
        cluster.add(Machine("cray node=600 cpu=300", Steady()), host)
    job = cluster.run(TWO_NODES, *RUN, "-o", "run.h5", "--", unmodified(), "steps,20,100", "sleep,1300")
    result, report = cluster.result("run.h5"), cluster.json("report", "run.h5")
    assert job.said("sum") == [["1"]] and calls(result) == {"MPI_Allreduce": 40}
    timed = result.records[1:-1]
    assert [kind for *_, kind in result.labels[1:-1]] == ["timed"] * 3 and list(timed["time_s"]) == [1, 2, 3]
    assert timed["energy_j"] == approx(1200 * timed["time_s"], rel=0.02) and list(timed["nodes_reporting"]) == [2] * 3
    assert timed["cpu_power_w"] == approx(600, rel=0.1) and np.isnan(timed["gpu_energy_j"]).all() and not result.flags
    assert report["waiting"]["energy_j"] == approx(2 * 600, rel=0.05) and "unmodified" in report["command_line"]


@pytest.mark.every_mpi
@pytest.mark.parametrize("binding", ["F08", "MODULE", "HEADER"])
def test_each_fortran_binding(node, binding):
    program = install.build("tests/programs/unmodified.f90", "-cpp", "-w", f"-D{binding}", linked=False, name=binding)
    assert node.run(2, *RUN, program).said("sum") == [["1"]]
    result = node.result()
    assert calls(result) == {"MPI_Allreduce": 10, "MPI_Sendrecv": 2} and result.labels[1] == (1, 7, "mark")


@pytest.mark.skipif(not install.is_systems_mpi(), reason="mpi4py is built with the system's MPI")
def test_mpi4py(node):
    pytest.importorskip("mpi4py")
    job = node.run(2, *RUN, sys.executable, "-c", "from mpi4py import MPI; import numpy as np; a = np.ones((50, 50));"
                   "MPI.COMM_WORLD.Allreduce(MPI.IN_PLACE, a); a @ a.copy(); MPI.Pcontrol(2)")
    result = node.result()
    assert calls(result) == {"MPI_Allreduce": 2, "dgemm": 2} and result.attrs["ranks"] == 2
    assert results_in(node) == ["pm_mpi.h5"] and sum("mean power" in line for line in job.messages) == 1


def test_pcontrol_makes_marks_and_timed_rows_fill_the_gaps(node):
    node.run(2, "env", f"LD_PRELOAD={PRELOAD}", unmodified(), "sleep,300", "pcontrol,1", "steps,18,100", "pcontrol,2")
    labels = node.result().labels
    assert labels[1:4] == [(1, 1, "mark"), (1, 0, "timed"), (2, 2, "mark")] and len(labels) == 5
    assert [phase["energy_j"] for phase in node.json("report")["phases"]] == approx([180, 1080], rel=0.06)


def test_threads_that_all_call_mpi(node):
    node.run(2, *RUN, unmodified(), "threads,3")
    assert calls(node.result()) == {"MPI_Allreduce": 3600, "MPI_Comm_dup": 6}


@pytest.mark.every_mpi
def test_the_first_descendant_to_call_mpi_init_owns_the_run(node):
    (node.folder / "pm_mpi.h5").write_text("earlier")
    script = write_script(node, '#!/bin/sh\n/bin/true\nmkdir -p below\n"$@"\necho after\n')
    job = node.run(2, *RUN, script, unmodified(), "steps,3,1", PM_MPI_INTERVAL="never")
    assert node.result().attrs["ranks"] == 2 and job.stdout.count("after") == 2
    assert results_in(node) == ["pm_mpi.1.h5", "pm_mpi.h5"] and (node.folder / "pm_mpi.1.h5").read_text() == "earlier"
    assert sum("PM_MPI_INTERVAL" in line for line in job.messages) == 1


def test_later_and_inner_mpi_programs_start_no_run(node):
    inner = f"env -i $(env | grep -E '^(PM|LD_|PATH|HOME|OMPI_ALLOW)') {unmodified()} steps,2,1"
    job = node.command("run", "sh", "-c", f'"$0" steps,7,1 "system,$1"; {inner}', unmodified(), inner)
    assert len(job.said("sum")) == 3 and results_in(node) == ["pm_mpi.h5"]
    assert calls(node.result()) == {"MPI_Allreduce": 7}


def test_a_program_that_calls_pm_mpi_gives_one_run(node):
    job = node.drive(2, "open,own.h5 marks,3 sleep,1200 close", before=RUN).finish()
    assert results_in(node) == ["own.h5"] and len(node.result("own.h5").records) == 5
    assert job.statuses("open") == [0] and sum("mean power" in line for line in job.messages) == 1


def test_a_statically_linked_pm_mpi_gives_one_run_with_regions(node):
    flags = [str(install.LIBDIR / "libpmmpi.a") if flag == "-lpmmpi" else flag
             for flag in install.pkg_config("--static", "--cflags", "--libs")]
    node.run(2, *RUN, install.build("examples/heat.c", *flags, linked=False))
    assert results_in(node) == ["heat.h5"] and calls(node.result("heat.h5"))["MPI_Sendrecv"] > 0


@pytest.mark.parametrize("processes", [0, 2])
def test_a_program_without_mpi_is_measured_as_one_node(node, processes):
    command = ["run", "--", "sh", "-c", "sleep 1.4"]
    job = node.run(processes, install.COMMAND, *command) if processes else node.command(*command)
    result = node.result()
    assert results_in(node) == ["pm_mpi.h5"] and result.energy == approx(600 * 1.4, rel=0.05)
    assert [kind for *_, kind in result.labels] == ["open", "timed", "close"]
    assert result.attrs["command_line"] == "sh -c sleep 1.4" and ("only this node" in job.stderr) == bool(processes)


def test_arguments_streams_status_and_preloads_pass_through(node):
    done = subprocess.run([*RUN, "sh", "-c", 'cat; printf "[%s]" "$@" "$LD_PRELOAD"; echo oops >&2; exit 42', "sh",
                           "-o", "a b", ""], input="typed\n", capture_output=True, text=True, cwd=node.folder,
                          env=node.environment({"LD_PRELOAD": "libm.so.6", "PM_MPI_QUIET": 1}), check=False)
    assert (done.returncode, done.stdout, done.stderr) == (42, f"typed\n[-o][a b][][{PRELOAD}:libm.so.6]", "oops\n")


def test_a_signal_reaches_the_program_once_and_its_death_is_the_launchers(node):
    job = node.spawn([*RUN, sys.executable, "-uc", "import signal as s\ns.pthread_sigmask(s.SIG_BLOCK, [s.SIGRTMIN, "
                      "s.SIGUSR1])\nprint('ready')\nwhile 1: print('got', int(s.sigwait([s.SIGRTMIN, s.SIGUSR1])))"])
    job.wait_for("ready")
    os.killpg(job.process.pid, signal.SIGRTMIN)
    job.wait_for("got").process.send_signal(signal.SIGUSR1)
    job.wait_for("got", 2).process.terminate()
    assert job.finish(-signal.SIGTERM).said("got") == [[str(int(signal.SIGRTMIN))], [str(int(signal.SIGUSR1))]]
    result = Result(node.folder / "pm_mpi.h5")
    assert result.attrs["complete"] == 0 and result.energy > 0


def test_library_calls_become_regions_and_give_the_same_results(node):
    program = install.build("tests/programs/algebra.c", "-lblas", "-llapack", linked=False)
    plugins = [install.build("tests/standins/rocblas.c", "-shared", "-fPIC", f"-I{install.SOURCE}/src",
                             f"-DVERSION={version}", linked=False, name=f"rocblas{version}.so") for version in (0, 1)]
    job = node.command("run", program, *plugins, *plugins)
    assert job.stdout == subprocess.check_output([program, *plugins, *plugins], text=True)
    assert job.said("gpu") == [["-8555"], ["-8556"]] * 2
    assert calls(node.result()) == {"dgemm": 3, "sgemm": 1, "dpotrf": 1, "rocblas_gemm_strided_batched_ex": 4}


@pytest.mark.every_mpi
def test_the_table_has_each_functions_number_of_arguments(tmp_path):
    def preprocess(text):
        (tmp_path / "text.c").write_text(text)
        return subprocess.check_output([*install.CC, "-E", "-P", tmp_path / "text.c"], text=True)

    table = preprocess("#define BLOCKING(Name, name, count) @ MPI_##Name count\n#define LIBRARY(name, region, count) "
                       f'@ name count\n#include "{install.SOURCE}/src/preload/calls.def"')
    headers = preprocess("#include <mpi.h>\n#include <cblas.h>\n#include <lapack.h>")
    counts = {name: int(count) for name, count in re.findall(r"@ (\w+) (\d+)", table)}
    declared = {name: arguments.count(",") + 1 for name, arguments in re.findall(r"(\w+)\s*\(([^()]*)\)", headers)
                if name in counts}
    assert len(declared) > 120 and declared == {name: counts[name] for name in declared}


def test_the_preload_links_only_libc():
    needed = re.findall(r"NEEDED.*\[(.*)\]", subprocess.check_output(["readelf", "-d", PRELOAD], text=True))
    assert [name for name in needed if not re.match(r"(libc|libm|libdl|librt|libpthread|ld-linux.*)\.so", name)] == []


@pytest.mark.parametrize("name, status, cause", [("no-such-program", 127, "no such program"), ("./data", 126, "denied"),
                                                 ("./wrapper", 127, "Windows line ends"), ("wrapper", 127, "Put ./")])
def test_a_program_that_cannot_run(node, name, status, cause):
    write_script(node, "#!/bin/sh\r\ntrue\r\n")
    (node.folder / "data").touch()
    assert cause in node.command("run", name, status=status).stderr and results_in(node) == []


def test_a_static_program_runs_and_is_measured_from_outside(node):
    subprocess.run(["gcc", "-static", "-xc", "-", "-o", node.folder / "static"], input=b"int main(){return 3;}",
                   check=True)
    assert "statically linked" in node.command("run", "./static", status=3).stderr and node.result().attrs["nodes"] == 1


@pytest.mark.every_mpi
def test_a_program_of_another_mpi_runs_unmeasured(node):
    other = "mpich" if install.is_open_mpi() else "openmpi"
    if not shutil.which(f"mpicc.{other}"):
        pytest.skip("there is no other MPI")
    subprocess.run([f"mpicc.{other}", install.SOURCE / "tests/programs/unmodified.c", "-o", node.folder / "other"],
                   check=True)
    job = node.spawn([f"mpirun.{other}", "-n", 2, *RUN, "./other", "steps,2,1", "pcontrol,1"],
                     OMPI_MCA_rmaps_base_oversubscribe=1).finish()
    assert job.said("sum") == [["1"]] and len(job.messages) == 1 and "another MPI" in job.messages[0]
    assert results_in(node) == []


def test_a_job_with_only_some_ranks_launched_runs_unmeasured(node):
    job = node.run(1, *RUN, unmodified(), "steps,2,1", ":", "-n", 1, unmodified(), "steps,2,1")
    assert job.said("sum") == [["1"]] and "not every rank" in job.stderr and results_in(node) == []


@pytest.mark.parametrize("ending, status", [("crash", 128 + signal.SIGSEGV), ("abort,17", 17)])
def test_a_program_that_dies_leaves_a_readable_file_and_its_status(node, ending, status):
    node.start(2, *RUN, unmodified(), "steps,26,100", ending).finish(status)
    report = node.json("report")
    assert not report["complete"] and report["time_s"] >= 1 and report["power_w"] == approx(600, rel=0.03)
