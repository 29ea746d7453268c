"""The annotations that programs already have, through the real Kokkos, NVTX headers and OpenMP run times."""
import os
import re
import shutil
import subprocess

import pytest
from harness import install
from harness.machine import Machine
from harness.power import Logged
from pytest import approx

KOKKOS = "/usr/include/trilinos"
TOOL = "tests/programs/users_tool.c"
needs_nvtx = pytest.mark.skipif(not os.path.exists(f"{install.NVIDIA_INCLUDE}/nvtx3"), reason="set NVIDIA_INCLUDE")


class Annotated:
    """A run of a program whose regions "dear" and "cheap" draw 300 and 200 W."""

    def __init__(self, cluster, *command, meters="", has_mpi=True, **settings):
        levels = cluster.nodes / "levels"
        self.curve = cluster.add(Machine("rapl 0/package-0=100" + meters, Logged(levels))).curve
        run = [install.COMMAND, "run", "--", *command]
        self.job = cluster.run(1, *run, LEVELS=levels, **settings) if has_mpi else \
            cluster.command(*run[1:], LEVELS=levels, **settings)
        self.report = cluster.json("report")
        self.regions = {region["name"]: region for region in self.report["regions"]}

    def check_energy(self, name, *phases):
        region, truth = self.regions[name], 100 * sum(self.curve.of_phase(phase) for phase in phases)
        assert region["cpu_energy_j"] == approx(truth, rel=0.1)


@pytest.mark.skipif(not os.path.exists(f"{KOKKOS}/Kokkos_Core.hpp"), reason="needs Kokkos")
@pytest.mark.parametrize("tool", [None, "from a wrapper script", "on the command line"])
def test_kokkos(cluster, tool):
    program = install.build("tests/programs/kokkos.cpp", f"-I{KOKKOS}", "-ltrilinos_kokkoscore", linked=False)
    own = install.build(TOOL, "-shared", "-fPIC", linked=False)
    run = Annotated(cluster, *{None: [program], "on the command line": [program, f"--kokkos-tools-library={own}"],
                               "from a wrapper script": ["env", f"KOKKOS_PROFILE_LIBRARY={own}", program]}[tool])
    run.check_energy("dear", 1)
    run.check_energy("cheap", 2)
    run.check_energy("MPI_halo", 1, 2)
    assert run.report["waiting"]["energy_j"] == run.regions["MPI_Barrier"]["energy_j"]
    assert len([name for name in run.regions if name.startswith("xxx")]) == 2
    # A tool that says nothing of fences gets them.
    assert run.regions["on a GPU"]["variant"] == ("Kokkos" if tool else "Kokkos launch")
    assert ("only the launch" in cluster.command("report").stdout) == (not tool)
    heard = "tool begin dear 0\ntool end 77\ntool begin on a GPU 33554432\ntool end 77\ntool event an event\n"
    assert run.job.stdout == heard * bool(tool) + "sum 1\n" and "Kokkos" not in run.job.stderr


def ranges_program(kind, *flags, linked=False):
    if kind == "ROCTx":
        flags = [*flags, "-DROCTX", install.build("tests/standins/roctx.c", "-shared", "-fPIC", linked=False)]
    return install.build("tests/programs/ranges.c", "-pthread", "-isystem", install.NVIDIA_INCLUDE, *flags,
                         linked=linked)


@pytest.mark.parametrize("kind", [pytest.param("NVTX", marks=needs_nvtx), "ROCTx"])
def test_ranges(cluster, kind):
    run = Annotated(cluster, ranges_program(kind), meters="\ngpus nvml 100")
    run.check_energy("dear", 1)
    run.check_energy("cheap", 2)
    run.check_energy("outer", 1, 2)
    assert [run.regions[name]["calls"] for name in ("dear", "cheap", "outer", "MPI_Barrier")] == [1, 1, 2, 1]
    assert run.regions["dear"]["variant"] == kind and run.job.said("depth") == [["1"], ["1"]]
    [message] = [message for message in run.job.messages if "region" in message]
    assert "768 names" in message and "only the launch" in cluster.command("report").stdout
    if kind == "NVTX":
        assert run.regions["wide"]["time_s"] < 0.1 <= run.regions["registered"]["time_s"] and "caf???" in run.regions
        assert run.regions["registered"]["time_s"] < run.report["time_s"] - 1.2
    else:
        assert ["end", "1"] in run.job.said("tool") and ["push", "cheap"] in run.job.said("tool")


@needs_nvtx
def test_nvtx_beside_the_users_tool_and_the_programs_own_regions(cluster):
    own = install.build(TOOL, "-shared", "-fPIC", "-DWITH_NVTX", "-isystem", install.NVIDIA_INCLUDE, linked=False)
    program = ranges_program("NVTX", "-DWITH_PM_MPI", linked=True)
    run = Annotated(cluster, program, NVTX_INJECTION64_PATH=own)
    run.check_energy("dear", 1)
    run.check_energy("cheap", 2)
    assert run.job.said("status") == [["0"]] and run.job.said("depth")[0] == ["55"]
    assert {region["variant"] for region in run.report["regions"] if region["name"] == "crossed"} == {None, "NVTX"}
    assert run.job.said("tool") == cluster.run(1, program, NVTX_INJECTION64_PATH=own).said("tool") != []


def test_annotations_can_be_turned_off(cluster):
    assert list(Annotated(cluster, ranges_program("ROCTx"), PM_MPI_ANNOTATIONS=" Off").regions) == ["MPI_Barrier"]


@pytest.mark.parametrize("compiler, debug", [("gcc", "-g"), ("gcc", "-g0"), ("clang", "-g"), ("clang", "-g0")])
def test_openmp(cluster, compiler, debug):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    source, settings = install.SOURCE / "tests/programs/parallel.c", {}
    subprocess.run([compiler, "-O2", debug, "-fopenmp", source, "-lblas", "-o", "app"], cwd=cluster.folder, check=True)
    if compiler == "clang":
        settings["OMP_TOOL_LIBRARIES"] = cluster.folder / "tool.so"
        subprocess.run(["clang", "-shared", "-fPIC", "-DWITH_OMPT", install.SOURCE / TOOL, "-o", "tool.so"],
                       cwd=cluster.folder, check=True)
    run = Annotated(cluster, "./app", has_mpi=False, **settings)
    dear, cheap, product = run.regions
    run.check_energy(dear, 1)
    run.check_energy(cheap, 2)
    assert run.job.said("shared") == ["2 3 4 5 6 7 8 9 6".split()] and product == "dgemm"
    assert len(run.job.said("tool")) == (4 if compiler == "clang" else 0)
    if debug == "-g":
        line = 1 + ["the dear region" in text for text in source.read_text().splitlines()].index(True)
        assert dear == f"omp parallel in dear (parallel.c:{line})"
    else:
        # Before release 17, clang's names for parallel regions lack their functions.
        assert re.fullmatch(r"omp parallel in dear \(app\+0x\w+\)", dear) or \
            (compiler == "clang" and re.fullmatch(r"omp parallel at app\+0x\w+", dear))
