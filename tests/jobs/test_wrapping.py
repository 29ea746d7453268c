"""Under the preload, a program calls what it would have called."""
import re
import subprocess
from pathlib import Path

import pytest
from harness import install
from harness.launched import PRELOAD, RUN, calls, unmodified
from harness.machine import Machine
from harness.power import Steady
from pytest import approx

TWO_NODES = {"a001": 1, "b001": 1}


@pytest.fixture
def node(cluster):
    cluster.add(Machine("cray node=600", Steady()))
    return cluster


@pytest.mark.parametrize("binding", ["-Wl,-z,lazy", "-Wl,-z,now,-z,relro", "-fno-plt", "-no-pie"])
def test_library_calls_become_regions_and_give_the_same_results(node, binding):
    program = install.build("tests/programs/algebra.c", binding, "-lblas", "-llapack", linked=False)
    plugins = [install.build("tests/standins/rocblas.c", "-shared", "-fPIC", f"-DVERSION={version}", linked=False,
                             name=f"rocblas{version}.so") for version in (0, 1)]
    job = node.command("run", program, *plugins, *plugins)
    assert job.stdout == subprocess.check_output([program, *plugins, *plugins], text=True)
    assert job.said("gpu") == [["-8555"], ["-8556"]] * 2
    assert calls(node.result()) == {"dgemm": 3, "sgemm": 1, "dpotrf": 1, "rocblas_gemm_strided_batched_ex": 4}


@pytest.mark.parametrize("mode", ["now", "lazy", "deep"])
def test_two_plugins_keep_their_own_lapacks_and_absent_libraries_stay_absent(node, mode):
    if not list(Path("/usr/lib").glob("*/liblapack64.so")):
        pytest.skip("needs liblapack64-dev")
    # Not by MPI's compiler, which would link MPI.
    for name, more in {"narrow.so": ["-DINTEGER=int", "-llapack"], "wide.so": ["-DINTEGER=long", "-llapack64"]}.items():
        subprocess.run(["gcc", "-O2", "-shared", "-fPIC", install.SOURCE / "tests/programs/lapack_plugin.c", *more,
                        "-o", name], cwd=node.folder, check=True)
    subprocess.run(["gcc", "-D_GNU_SOURCE", install.SOURCE / "tests/programs/plugin_host.c", "-o", "host"],
                   cwd=node.folder, check=True)
    job = node.command("run", "./host", mode, "./narrow.so", "./wide.so")
    assert job.said("present") == [["0"] * 4] and job.said("pivots") == [["3", "3", "3"]] * 8
    assert calls(node.result()) == {"dgetrf": 8}


def test_a_library_is_still_found_by_its_callers_run_path(node):
    """dlopen and dlsym look at who called them."""
    (node.folder / "private").mkdir()
    sources = {"private/libinner.so": ("int puts(const char *); int inner(void) { return 7; }", ["-shared", "-fPIC"]),
               "host": ('#include <dlfcn.h>\nint main(void) { return dlsym(RTLD_NEXT, "pm_mpi_preload_attach") ? '
                        '((int (*)(void))dlsym(dlopen("libinner.so", RTLD_NOW), "inner"))() : 1; }',
                        ["-D_GNU_SOURCE", "-Wl,--enable-new-dtags,-rpath,$ORIGIN/private"])}
    for name, (text, flags) in sources.items():
        subprocess.run(["gcc", "-xc", "-", *flags, "-o", name], input=text, text=True, cwd=node.folder, check=True)
    node.command("run", "./host", status=7)


@pytest.mark.every_mpi
@pytest.mark.parametrize("how", ["throw", "longjmp"])
def test_leaving_a_call_from_its_error_handler_ends_its_region(node, how):
    program = install.build("tests/programs/escapes.cpp", "-DOMPI_SKIP_MPICXX", "-DMPICH_SKIP_MPICXX", linked=False)
    assert node.run(1, *RUN, program, how).said("escapes") == [["3"]]
    result = node.result()
    assert calls(result) == {"MPI_Send": 3, "MPI_Barrier": 3} and result.regions["time_s"].sum() < 0.15
    assert [label for label in result.labels if label[2] == "mark"] == [(step, 5, "mark") for step in (1, 2, 3)]


@pytest.mark.every_mpi
def test_a_wrapper_takes_under_2_kb_of_stack(node):
    program = install.build("tests/programs/small_stack.c", "-pthread", "-lblas", linked=False)
    plain, wrapped = ([int(size) for size in node.run(1, *before, program, LD_BIND_NOW=1).said("stack")[0]]
                      for before in ([], RUN))
    assert calls(node.result()) == {"MPI_Wait": 1, "dgemm": 1}
    assert all(0 < after - before < 2048 for before, after in zip(plain, wrapped)), (plain, wrapped)


@pytest.mark.every_mpi
@pytest.mark.parametrize("kind, place", [("-ULIKE_DARSHAN", "before"), ("-ULIKE_DARSHAN", "in the program"),
                                         ("-DLIKE_DARSHAN", "before"), ("-DLIKE_DARSHAN", "after"),
                                         ("-DLIKE_DARSHAN", "linked")])
def test_beside_another_profiler_both_work(cluster, kind, place):
    for host in TWO_NODES:
        cluster.add(Machine("cray node=600", Steady()), host)
    source = "tests/standins/profiler.c"
    tool = install.build(source, "-shared", "-fPIC", kind, linked=False)
    own = {"linked": ["-Wl,--no-as-needed", tool], "in the program": [str(install.SOURCE / source)]}.get(place)
    program = install.build("tests/programs/unmodified.c", "-pthread", *own, linked=False) if own else unmodified()
    preload = {"before": f"{tool}:{PRELOAD}", "after": f"{PRELOAD}:{tool}"}.get(place, PRELOAD)
    job = cluster.run(TWO_NODES, "env", f"LD_PRELOAD={preload}", program, "steps,5,100")
    result = cluster.result()
    assert job.said("profiler") == [["1", "10"]] and calls(result)["MPI_Allreduce"] == 10
    assert result.energy == approx(600 * result.nodes["time_s"].sum(), rel=0.02) and len(result.nodes) == 2


@pytest.mark.every_mpi
def test_the_table_has_each_functions_number_of_arguments(tmp_path):
    def preprocess(text):
        (tmp_path / "text.c").write_text(text)
        return subprocess.check_output([*install.CC, "-E", "-P", tmp_path / "text.c"], text=True)

    table = preprocess("#define BLOCKING(Name, count) @ MPI_##Name count\n#define LIBRARY(name, region, count) "
                       f'@ name count\n#include "{install.SOURCE}/src/preload/calls.def"')
    headers = preprocess("#include <mpi.h>\n#include <cblas.h>\n#include <lapack.h>")
    counts = {name: int(count) for name, count in re.findall(r"@ (\w+) (\d+)", table)}
    declared = {name: arguments.count(",") + 1 for name, arguments in re.findall(r"(\w+)\s*\(([^()]*)\)", headers)
                if name in counts}
    assert len(declared) > 120 and declared == {name: counts[name] for name in declared}


def test_the_preload_links_only_libc_and_defines_only_its_names():
    needed = re.findall(r"NEEDED.*\[(.*)\]", subprocess.check_output(["readelf", "-d", PRELOAD], text=True))
    assert [name for name in needed if not re.match(r"(libc|libm|libdl|librt|libpthread|ld-linux.*)\.so", name)] == []
    defined = subprocess.check_output(["nm", "-D", "--defined-only", "-j", PRELOAD], text=True).split()
    assert "pthread_create" in defined and not [name for name in defined if re.search("(?i)^p?mpi_|gemm", name)]
