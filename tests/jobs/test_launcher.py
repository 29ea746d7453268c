"""pm-mpi run and LD_PRELOAD, on programs that were never linked with pm_mpi."""
import json
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
from harness import install
from harness.cluster import launcher
from harness.launched import PRELOAD, RUN, calls, check_spans, litter, nap, results_in, unmodified
from harness.machine import Machine
from harness.power import Steady
from pytest import approx

TWO_NODES = {"a001": 1, "b001": 1}


@pytest.fixture
def node(cluster):
    cluster.add(Machine("cray node=600 cpu=300", Steady()))
    return cluster


def check_whole_run(result, naps, slack_s):
    check_spans(result, naps, slack_s)
    assert result.energy == approx(600 * result.records["time_s"][-1], rel=0.02)
    return result


def write_script(cluster, text):
    path = cluster.folder / "wrapper"
    path.write_bytes(text.encode())
    path.chmod(0o755)
    return path


@pytest.mark.every_mpi
@pytest.mark.quick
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
@pytest.mark.parametrize("binding, spelling", [("F08", "-funderscoring"), ("MODULE", "-funderscoring"),
                                               ("HEADER", "-funderscoring"), ("HEADER", "-fsecond-underscore"),
                                               ("HEADER", "-ff2c"), ("HEADER", "-fno-underscoring")])
def test_each_fortran_binding(node, binding, spelling):
    if spelling != "-funderscoring" and not install.fortran_links_mpi_with(spelling):
        pytest.skip(f"no MPI program can be built with {spelling}")
    program = install.build("tests/programs/unmodified.f90", "-cpp", "-w", f"-D{binding}", spelling, linked=False)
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


@pytest.mark.quick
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
def test_a_program_without_mpi_is_measured_from_start_to_end(node, processes):
    command = ["run", "--", "sh", "-c", "./nap 1.2"]
    (node.folder / "nap").symlink_to(nap())
    job = node.run(processes, install.COMMAND, *command) if processes else node.command(*command)
    result = check_whole_run(node.result(), job.said("nap"), 0.07)
    assert results_in(node) == ["pm_mpi.h5"] and [kind for *_, kind in result.labels] == ["open", "timed", "close"]
    assert result.attrs["command_line"] == "sh -c ./nap 1.2" and result.attrs["ranks"] == max(1, processes)
    assert sum("mean power" in line for line in job.messages) == 1 and len(job.messages) == 4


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
def test_a_program_of_another_mpi_is_measured(node):
    other = "mpich" if install.is_open_mpi() else "openmpi"
    if not shutil.which(f"mpicc.{other}"):
        pytest.skip("there is no other MPI")
    subprocess.run([f"mpicc.{other}", install.SOURCE / "tests/programs/unmodified.c", "-o", node.folder / "other"],
                   check=True)
    job = node.spawn([f"mpirun.{other}", "-n", 2, *RUN, "./other", "steps,5,200", "pcontrol,1"],
                     OMPI_MCA_rmaps_base_oversubscribe=1, PM_MPI_QUIET=1).finish()
    result = node.result()
    assert job.said("sum") == [["1"]] and job.messages == [] and calls(result) == {"MPI_Allreduce": 10}
    assert (1, 1, "mark") in result.labels and result.energy == approx(600 * result.records["time_s"][-1], rel=0.02)


@pytest.mark.every_mpi
def test_a_binary_that_names_mpi_init_and_never_calls_it(node):
    job = node.run(2, *RUN, install.build("tests/programs/nap.c", "-DNAMES_MPI_INIT", linked=False), 1)
    check_whole_run(node.result(), job.said("nap"), 0.15)
    assert sum("mean power" in line for line in job.messages) == 1


def test_without_system_v_memory(node):
    before = ["unshare", "--ipc", "sh", "-c", 'echo 0 >/proc/sys/kernel/shmmni && exec "$@"', "-"]
    if subprocess.run([*before, "true"], check=False).returncode != 0:
        pytest.skip("needs root")
    job = node.spawn([*before, *RUN, "-o", "plain.h5", nap(), 1]).finish()
    check_whole_run(node.result("plain.h5"), job.said("nap"), 0.1)
    node.spawn([*before, *launcher(2), *RUN, unmodified(), "steps,5,200"]).finish()
    assert calls(node.result()) == {"MPI_Allreduce": 10}


def test_ranks_that_share_no_memory_keep_their_waits(node):
    if subprocess.run(["unshare", "--ipc", "true"], check=False).returncode != 0:
        pytest.skip("needs root")
    node.run(2, "unshare", "--ipc", *RUN, unmodified(), "steps,5,200", "pcontrol,1")
    assert calls(node.result()) == {"MPI_Allreduce": 10} and (1, 1, "mark") in node.result().labels


@pytest.mark.parametrize("has_mpi", [False, True])
def test_launchers_inside_a_launched_script_each_get_their_file(node, has_mpi):
    inner = " ".join([*launcher(2) * has_mpi, *RUN, "-o", "$name.h5",
                      f"{unmodified()} sleep,${{time}}000" if has_mpi else f"{nap()} $time"])
    job = node.command("run", "-o", "all.h5", "sh", "-c", f"name=one time=1; {inner}; name=two time=2; {inner}")
    one, two, whole = (node.result(f"{name}.h5") for name in ("one", "two", "all"))
    assert whole.energy > one.energy + two.energy and litter(node) == []
    if has_mpi:
        assert [one.energy, two.energy] == approx([600, 1200], rel=0.15)
    else:
        check_whole_run(one, job.said("nap")[:1], 0.15)
        check_whole_run(two, job.said("nap")[1:], 0.15)


def test_regions_and_marks_of_a_program_that_never_opens_go_to_the_launchers_run(node):
    job = node.drive(2, "repeat,solve,2,300 marks,3,10", before=RUN).finish()
    result = node.result()
    assert calls(result)["solve"] == 4 and [kind for *_, kind in result.labels].count("mark") == 3
    assert job.statuses("marks") == [0]


def test_idle_power_is_measured_once_before_the_run(node):
    job = node.run(2, *RUN, unmodified(), "steps,5,100", PM_MPI_IDLE="1s", PM_MPI_QUIET=1)
    report = node.json("report")
    assert report["idle_power_w"] == approx(600, rel=0.03) and report["time_s"] < 1 and job.stderr == ""


@pytest.mark.parametrize("program", ["mpi", "true"])
def test_switched_off_it_writes_and_prints_nothing(node, program):
    job = node.run(2, *RUN, unmodified() if program == "mpi" else program, PM_MPI_DISABLE=1)
    assert job.stderr == "" and list(node.folder.iterdir()) == []


def test_a_launcher_in_front_of_mpirun_gives_the_file_to_the_first_job(cluster):
    for host in ("local", *TWO_NODES):
        cluster.add(Machine("cray node=600", Steady()), host)
    job = " ".join(f"'{word}'" for word in [*launcher(TWO_NODES), "env", f"LD_PRELOAD={PRELOAD}", unmodified()])
    done = cluster.command("run", "--json", "sh", "-c", f"{job} steps,3,100 >&2; {job} steps,5,100 >&2")
    assert results_in(cluster) == ["pm_mpi.h5"] and calls(cluster.result()) == {"MPI_Allreduce": 6}
    assert json.loads(done.stdout)["nodes"] == 2 and litter(cluster) == []


@pytest.mark.every_mpi
def test_a_launcher_that_is_not_known(cluster):
    """Open MPI's is then known only as one of PMIx, and MPICH's not at all."""
    for host in TWO_NODES:
        cluster.add(Machine("cray node=600", Steady()), host)
    hiding = ["sh", "-c", 'unset OMPI_COMM_WORLD_SIZE MPI_LOCALNRANKS; exec "$@"', "-"]
    cluster.run({"a001": 2, "b001": 1}, *hiding, "env", f"LD_PRELOAD={PRELOAD}", unmodified(), "steps,15,100")
    assert calls(cluster.result()) == {"MPI_Allreduce": 45} and results_in(cluster) == ["pm_mpi.h5"]
    assert list(cluster.result().nodes["ranks"]) == [2, 1] and litter(cluster) == []


def test_counters_are_summed_over_ranks_and_nodes(cluster):
    cluster.library_folders.append(install.known_processor_folder())
    for host in TWO_NODES:
        cluster.add(Machine("cray node=600", Steady()), host)
    cluster.run({"a001": 2, "b001": 1}, *install.with_papi_energy(), *RUN, unmodified(), "sleep,500", "pcontrol,1",
                "sleep,500", PM_MPI_COUNTERS="PM_ENERGY:NODE,perf::TASK-CLOCK,NO_SUCH_EVENT")
    result = cluster.result()
    untimed = result.records[result.records["kind"] != 4]
    assert list(result.counters["PM_ENERGY:NODE"]) == approx(list(untimed["energy_j"])) and len(untimed) == 3
    assert np.isnan(result.counters["NO_SUCH_EVENT"]).all()
    clock = result.counters["perf::TASK-CLOCK"]
    assert 0 < clock[1] < clock[2]


@pytest.mark.parametrize("ending, status", [("crash", 128 + signal.SIGSEGV), ("abort,17", 17)])
def test_a_program_that_dies_leaves_a_readable_file_and_its_status(node, ending, status):
    node.start(2, *RUN, unmodified(), "steps,26,100", ending).finish(status)
    report = node.json("report")
    assert not report["complete"] and report["time_s"] >= 1 and report["power_w"] == approx(600, rel=0.03)
