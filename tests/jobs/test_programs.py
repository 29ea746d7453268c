"""Users' programs, built against the installed copy."""
import re
import shutil
import subprocess

import pytest
from harness import install
from harness.machine import Machine
from harness.power import Steady

pytestmark = pytest.mark.every_mpi
needs_fortran = pytest.mark.skipif(install.FC == ["no"], reason="built without Fortran")


def check_siblings(cluster):
    for name in ("pat1.h5", "pat.h5", "papi.h5"):
        assert cluster.result(name).labels[1:] == [(1, 1, "mark"), (2, 1, "close")]


@pytest.mark.parametrize("source", ["old_calls.c", "old_calls.cpp"])
def test_old_c_calls(cluster, source):
    cluster.run(2, install.build(f"tests/programs/{source}"))
    assert cluster.result("third.h5").labels[1:] == [(5000000000, 2, "mark"), (5000000001, 1, "close")]
    assert cluster.result("sixth.h5").labels[1:-1] == [(1, 1, "before_barrier"), (1, 1, "after_barrier"),
                                                       (1, 2, "mark"), (1, 3, "mark")]
    check_siblings(cluster)


@needs_fortran
def test_fortran_calls(cluster):
    shutil.copy(install.SOURCE / "tests/samples/profile.json", cluster.folder)
    cluster.run(2, install.build("tests/programs/calls.f90", "-std=f2018"))
    assert {(row["name"], row["variant"]) for row in cluster.result("padded.h5").regions} == \
        {(b"plain name.h5", b""), (b"task", b"gpu")}
    assert cluster.result("padded.h5").labels[1:-1] == [(7, 1, "mark"), (7, 2, "mark"), (5000000000, 3, "mark")]
    assert [phase["name"] for phase in cluster.json("report", "padded.h5")["phases"]] == ["", "plain name.h5", "forces"]
    assert [cluster.result("padded.h5").attrs[name] for name in ("work", "work_unit")] == [pytest.approx(2), "ns"]
    assert [len(cluster.result(name).records) for name in ("plain name.h5", "a.h5", "pm_mpi.h5", "f08.h5")] == \
        [4, 2, 2, 2]
    check_siblings(cluster)


@needs_fortran
@pytest.mark.parametrize("from_source", [False, True])
def test_fortran_with_default_integers_of_8_bytes(cluster, from_source):
    cluster.add(Machine("cray node=600"))
    shutil.copy(install.SOURCE / "tests/samples/profile.json", cluster.folder)
    modules = [install.PREFIX / f"include/{name}_mpi_lib.f90" for name in ("pm", "pat", "papi") if from_source]
    cluster.spawn([*install.FC, "-fdefault-integer-8", *modules, install.SOURCE / "tests/programs/integer_8.f90",
                   *install.link_flags()]).finish()
    job = cluster.run(2, "./a.out")
    assert "pm_mpi_region_begin was called" in job.messages[0]
    result = cluster.result("wide.h5")
    assert result.labels[1:-1] == [(1, 1, "mark"), (5000000000, 2, "mark"), (2, 3, "mark"), (3, 4, "mark")]
    assert result.attrs["work"] == 3 and len(cluster.result("a.h5").records) == 2


@needs_fortran
def test_the_md_example_conserves_its_energy_and_reports_ours(cluster):
    cluster.add(Machine.named("archer2"))
    job = cluster.run(2, install.build("examples/md.f90"), 100)
    first, second = (float(words[-1]) for words in job.said("step"))
    assert second == pytest.approx(first, rel=1e-3)
    forces, integration, restart = cluster.json("report", "md.h5")["phases"]
    assert [forces["marks"], integration["marks"], restart["marks"]] == [101, 200, 2]
    assert forces["energy_j"] > integration["energy_j"]


@pytest.mark.parametrize("source, steps", [("heat.c", []), pytest.param("md.f90", [300], marks=needs_fortran)])
def test_each_example_on_two_nodes_gives_the_true_energy(cluster, source, steps):
    nodes = {"a001": 480, "b001": 530}
    for host, watts in nodes.items():
        cluster.add(Machine(f"cray node={watts}", Steady()), host)
    cluster.run(dict.fromkeys(nodes, 1), install.build(f"examples/{source}"), *steps, PM_MPI_OUTPUT="run.h5")
    result = cluster.result("run.h5")
    # A meter of whole joules is off by up to one at each end.
    assert result.energy == pytest.approx(sum(result.nodes["time_s"] * list(nodes.values())), rel=0.01, abs=4)
    assert result.flags == set() and set(result.records["nodes_reporting"]) == {2}


def test_the_c_example_links_statically(cluster):
    cluster.add(Machine.named("xc30"))
    libraries = [flag.replace("-lpmmpi", "-l:libpmmpi.a")
                 for flag in install.pkg_config("--static", "--cflags", "--libs")]
    job = cluster.run(2, install.build("examples/heat.c", *libraries, linked=False))
    assert "1.500000" in job.stdout and len(cluster.result("heat.h5").records) == 202


@pytest.mark.parametrize("library, option", [("libpmmpi.so", "-D"), ("libpmmpi.a", "-g")])
def test_only_public_names_are_exported(library, option):
    symbols = subprocess.check_output(["nm", option, "--defined-only", install.LIBDIR / library], text=True)
    names = [line.split()[2] for line in symbols.splitlines() if len(line.split()) == 3]
    assert "pm_mpi_open" in names and [name for name in names if not re.search("(pm|pat|papi)_mpi_", name)] == []


def test_the_library_and_the_command_link_no_more_than_they_should():
    def needed(path):
        return " ".join(re.findall(r"NEEDED.*\[(.*)\]", subprocess.check_output(["readelf", "-d", path], text=True)))

    assert not re.search("hdf5|fortran|papi|rocm|nvidia|jansson|lapack", needed(install.LIBDIR / "libpmmpi.so"))
    assert "hdf5" in needed(install.COMMAND) and "mpi" not in needed(install.COMMAND)


@pytest.mark.parametrize("vendor", ["rocm", "nvml"])
def test_vendor_declarations_match_the_real_headers(vendor):
    flags = ["-DCHECK_NVML",
             "-I" + install.NVIDIA_INCLUDE] if vendor == "nvml" else []
    compiled = subprocess.run([*install.CC, "-fsyntax-only", f"-I{install.SOURCE}/src", *flags,
                               install.SOURCE / "tests/programs/declarations.c"], capture_output=True, text=True)
    if re.search("nvml.h.*(No such file|not found)", compiled.stderr):
        pytest.skip("set NVIDIA_INCLUDE to the folder of nvml.h")
    assert compiled.returncode == 0, compiled.stderr


@needs_fortran
@pytest.mark.skipif(not shutil.which("cmake") or not install.is_open_mpi(), reason="needs cmake; once is enough")
def test_a_cmake_project_finds_it(cluster):
    cluster.spawn(["cmake", "-S", install.PREFIX / "share/doc/pm_mpi/examples", "-B", ".",
                   f"-DCMAKE_PREFIX_PATH={install.PREFIX}", f"-DMPI_C_COMPILER={install.CC[0]}",
                   f"-DMPI_Fortran_COMPILER={install.FC[0]}"]).finish()
    cluster.spawn(["cmake", "--build", "."]).finish()
    cluster.run(2, "./heat")
    assert len(cluster.result("heat.h5").records) == 202
