"""What the application keeps: its threads, children, address space, output, libraries and MPI."""
import os
import re
import shutil
from pathlib import Path

import pytest
from harness import install
from harness.helpers import helper_of
from harness.machine import File, Machine
from harness.power import Steady
from harness.result import Result
from pytest import approx

RUN = [install.COMMAND, "run"]


@pytest.fixture
def node(cluster):
    cluster.add(Machine("cray node=600", Steady()))
    return cluster


def neighbour():
    return install.build("tests/programs/neighbour.c", "-fopenmp", "-pthread")


def mpi_state(linked):
    return install.build("tests/programs/mpi_state.c", *["-DLINKED"] * linked, linked=linked)


@pytest.mark.every_mpi
@pytest.mark.parametrize("is_subreaper", [0, 1])
def test_the_process_gains_no_thread_child_or_library_and_little_address_space(cluster, is_subreaper):
    cluster.add(Machine("cray node=900\nrapl 0/package-0=100\ngpus nvml 300\ngpus rocm_smi 200"))
    job = cluster.run(1, install.build("tests/programs/footprint.c", "-pthread"), *["subreaper"] * is_subreaper,
                      PM_MPI_PER_NODE=is_subreaper)
    [[*unchanged, kilobytes]] = [[int(word) for word in words] for words in job.said("footprint")]
    assert unchanged == [0, 0, 0, 0, is_subreaper] and kilobytes < 48 * 1024
    libraries = " ".join(name for [name] in job.said("library"))
    assert "libpmmpi" in libraries and not re.search("hdf5|nvidia-ml|rocm_smi|amd_smi|papi", libraries)
    assert cluster.result().records["gpu_energy_j"][-1] > 0


def test_helpers_inherit_no_tool_no_hdf5_setting_and_no_descriptor(node):
    job = node.drive(1, "open await,go close", before=["bash", "-c", 'exec taskset -c 0 "$@" 77</dev/zero', "-"],
                     LD_PRELOAD="libutil.so.1", HDF5_VOL_CONNECTOR="absent", HDF5_DRIVER="core").wait_for("open")
    for helper in (helper_of(node, "node"), helper_of(node, "writer")):
        assert not [name for name in helper.environment if name.startswith(("LD_PRELOAD", "HDF5_"))]
        files = {link.name: os.readlink(link) for link in Path(f"/proc/{helper.pid}/fd").iterdir()}
        assert [files[stream] for stream in "012"] == ["/dev/null"] * 3 and "/dev/zero" not in files.values()
        assert os.sched_getaffinity(helper.pid) >= os.sched_getaffinity(0)
    node.release()
    assert job.finish() and node.result().energy > 0


@pytest.mark.skipif(not shutil.which("likwid-pin"), reason="needs likwid")
def test_likwid_pin_gives_the_threads_the_cores_that_it_would_without_us(node):
    """Its mask passes over the threads of MPI itself, which are counted by a run that is switched off."""
    def pinned(skipped, **settings):
        return node.run(1, "likwid-pin", "-q", "-s", hex(2**skipped - 1), "-c", "0,1", neighbour(), "pinned",
                        **settings).said("thread")

    wanted = [["0", "1", "0"], ["1", "1", "1"]]
    skipped = next(count for count in range(5) if pinned(count, PM_MPI_DISABLE=1) == wanted)
    assert pinned(skipped) == wanted and node.result().energy > 0


def test_the_programs_own_amd_smi_can_be_shut_down(cluster):
    cluster.add(Machine("gpus amd_smi 300,steady"))
    assert cluster.run(1, neighbour(), "amd_smi").said("amd_smi") == [["0", "0"]]
    result = cluster.result()
    assert result.energy == approx(300 * result.records["time_s"][-1], rel=0.01) and result.flags == set()


def test_no_output_is_lost_while_a_gpu_library_starts_too_late(cluster):
    machine = cluster.add(Machine("rapl 0/package-0=150\ngpus nvml 300\nfile standins/hang=1"))
    job = cluster.start(1, neighbour(), "talker")
    while "did not answer" not in job.stderr and job.process.poll() is None:
        job.wait_for("line", len(job.said("line")) + 20)
    del machine.files["standins/hang"]
    machine.files["standins/chatter"] = File("")
    [[lines]] = job.finish().said("lines")
    assert job.said("line") == [[str(line)] for line in range(int(lines))] and "chatter" not in job.stdout + job.stderr


@pytest.mark.skipif(not install.is_open_mpi(), reason="once is enough")
@pytest.mark.parametrize("sanitizer, launched", [("address", False), ("thread", False), ("address", True)])
def test_a_sanitized_program_runs_and_keeps_its_reports(cluster, sanitizer, launched):
    """The real ROCm SMI is installed, and finds no GPU."""
    source, arguments = ("unmodified.c", ["steps,3,1"]) if launched else ("phases.c", [1, 5, 1, 3, 1])
    program = install.build(f"tests/programs/{source}", "-pthread", f"-fsanitize={sanitizer}", linked=not launched)
    settings = {"ASAN_OPTIONS": "detect_leaks=0", "TSAN_OPTIONS": "ignore_noninstrumented_modules=1",
                "PM_MPI_SOURCES": "auto,model", "PM_MPI_OUTPUT": "pm_mpi.h5"}
    if sanitizer == "thread" and install.is_open_mpi_5():
        # Any program would crash: PMIx maps memory where ThreadSanitizer does, and Open MPI and UCX hook mmap.
        settings.update(PMIX_MCA_gds="hash", OMPI_MCA_memory="^patcher", UCX_MEM_EVENTS="no")
    job = cluster.run(2, "setarch", "-R", *RUN * launched, program, *arguments, **settings)
    assert job.stderr.splitlines() == job.messages and cluster.result().energy > 0
    if launched:
        assert "AddressSanitizer" in cluster.start(1, *RUN, program, "crash", **settings).finish(None).stderr


@pytest.mark.sanitized
@pytest.mark.every_mpi
def test_threads_may_be_inside_regions_at_close(cluster):
    cluster.add(Machine("rapl 0/package-0=100", Steady()))
    job = cluster.run(1, install.build("tests/programs/races.c", "-pthread"), "regions", PM_MPI_QUIET=1)
    assert job.said("races")[0][0] == "0"
    for name in ("pm_mpi.h5", "pm_mpi.5.h5"):
        assert {b"outer", b"inner"} == set(cluster.result(name).regions["name"])


@pytest.mark.sanitized
@pytest.mark.every_mpi
def test_marks_from_several_threads_at_once_get_a_status(node):
    job = node.run(1, install.build("tests/programs/races.c", "-pthread"), "marks", PM_MPI_QUIET=1)
    status, made, refused, other = (int(word) for word in job.said("races")[0])
    [message] = job.messages
    assert (status, other) == (0, 0) and refused > 0 and "one thread at a time" in message
    assert len(node.result().records) == made + 2


@pytest.mark.every_mpi
@pytest.mark.parametrize("linked, launched", [(True, False), (False, True), (True, True)])
def test_rank_0_may_release_its_workers_from_a_callback_in_finalize(node, linked, launched):
    job = node.run(3, *RUN * launched, mpi_state(linked), "release", PM_MPI_QUIET=1)
    assert Result(node.folder / "pm_mpi.h5").attrs["complete"] == launched
    assert ["Call pm_mpi_close" in line for line in job.messages] == [True] * (not launched)


@pytest.mark.every_mpi
def test_a_forgotten_close_waits_for_ranks_that_are_only_late(node):
    node.run(2, mpi_state(True), "late")
    assert node.result().energy == approx(600 * 12, rel=0.02)


@pytest.mark.every_mpi
@pytest.mark.skipif(install.is_open_mpi(), reason="only MPICH has so few communicators")
def test_with_no_communicators_to_spare_the_job_runs_unmeasured(node):
    job = node.run(3, mpi_state(True), "exhausted", PM_MPI_QUIET=1)
    status, refusals, handler_calls, keeps_handler = (int(word) for word in job.said("exhausted")[0])
    assert (status, handler_calls, keeps_handler) == (0, 0, 1) and refusals >= 3
    assert len(job.messages) == refusals and "no communicators to spare" in job.messages[0] and node.result().energy > 0


@pytest.mark.every_mpi
def test_an_mpi_error_in_our_own_call_on_one_node_ends_only_the_run(cluster):
    layout = {"a001": 2, "b001": 1}
    for host in layout:
        cluster.add(Machine("cray node=600", Steady()), host)
    failing = install.build("tests/standins/failing_mpi.c", "-shared", "-fPIC", linked=False)
    on_b001 = ["sh", "-c", '[ "$(hostname)" = a001 ] || export LD_PRELOAD="$0"; exec "$@"', failing]
    job = cluster.drive(layout, "open marks,30,50 marks,30,50 close barrier", before=on_b001).wait_for("marks")
    (cluster.folder / "fail").touch()
    [message] = job.finish().messages
    assert "MPI calls failed" in message and job.statuses("close") + job.statuses("barrier") == [6, 0]
    assert 5 < cluster.json("report")["rows"] < 40


def test_a_program_with_no_standard_streams_writes_into_none_of_ours(node):
    node.drive(1, "close-streams open complain marks,5,100 complain close", PM_MPI_QUIET=1).finish()
    assert len(node.result().records) == 7 and node.result().flags == set()
