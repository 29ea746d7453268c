"""Energy by call path, against callers of known power."""
import os
import re
import shutil
import subprocess
import xml.etree.ElementTree as ElementTree

import pytest
from harness import install
from harness.machine import Machine
from harness.power import Logged
from pytest import approx

SOURCE = "tests/programs/callers.c"
SVG = "{http://www.w3.org/2000/svg}"


def program(*flags):
    return install.build(SOURCE, "-fomit-frame-pointer", "-lblas", *flags, linked=False)


def line_of(comment):
    return 1 + [comment in line for line in (install.SOURCE / SOURCE).read_text().splitlines()].index(True)


def folded(cluster):
    lines = cluster.command("export", "--format", "folded", "pm_mpi.h5").stdout.splitlines()
    paths = {path: int(millijoules) / 1000 for path, millijoules in (line.rsplit(" ", 1) for line in lines)}
    assert len(paths) == len(lines)
    return paths


def below(paths, start):
    return sum(joules for path, joules in paths.items() if f"{path};".startswith(f"{start};"))


def by_name(report):
    return {function["name"]: function for function in report["functions"]}


def measure(cluster, meters, *command):
    levels = cluster.nodes / "levels"
    cluster.add(Machine(meters, Logged(levels)))
    job = cluster.command("run", "--functions", *command, LEVELS=levels, UCX_MEM_EVENTS="no")
    return [watts * float(seconds) for watts, seconds in zip((500, 200), job.said("running")[0])]


def test_one_function_is_split_between_callers_of_500_and_200_watts(cluster):
    copy = shutil.copy(program(), cluster.folder)
    truth = measure(cluster, "rapl 0/package-0=100", copy, 25, 80)
    # The names and lines are in the file by now.
    os.remove(copy)
    report = cluster.json("report", "--figures", ".")
    functions, paths = by_name(report), folded(cluster)
    for name, joules in zip(("dear", "cheap"), truth):
        caller = functions[name]
        assert [caller["inclusive_energy_j"], paths[f"main;{name};kernel"]] == approx([joules] * 2, rel=0.1)
        # A 95% interval may miss the truth, but not by one more standard deviation.
        low, high = caller["inclusive_energy_low_j"], caller["inclusive_energy_high_j"]
        assert low - (high - low) / 4 < joules < high + (high - low) / 4
        assert caller["inclusive_method"] != "unresolved" and caller["energy_j"] < 0.02 * joules
        assert below(paths, f"main;{name}") == approx(caller["inclusive_energy_j"], abs=0.01)
    kernel = functions["kernel"]
    assert paths["main;dear;kernel"] + paths["main;cheap;kernel"] == approx(kernel["energy_j"], abs=0.01)
    assert sum(paths.values()) == approx(report["energy_j"], abs=0.05) and "_start" not in functions
    assert (kernel["file"].split("/")[-1], kernel["line"]) == ("callers.c", line_of("the busiest line"))
    [finding] = [finding["text"] for finding in report["findings"] if finding["topic"] == "function"]
    assert "calls from dear" in finding and f"callers.c:{kernel['line']}" in finding

    boxes = {box.find(SVG + "title").text.split(":")[0]: float(box.find(SVG + "rect").get("width"))
             for box in ElementTree.parse(cluster.folder / "call_paths.svg").iter(SVG + "g")}
    assert boxes["dear"] / boxes["the whole run"] == \
        approx(functions["dear"]["inclusive_energy_j"] / report["energy_j"], abs=0.005)


@pytest.mark.light
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_openmps_workers_get_the_callers_of_the_thread_that_began_their_region(cluster, compiler):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    subprocess.run([compiler, "-O2", "-fopenmp", install.SOURCE / SOURCE, "-lblas", "-o", cluster.folder / "app"],
                   check=True)
    cluster.command("run", "--functions", "./app", 4, 150, PM_MPI_SOURCES="model", OMP_WAIT_POLICY="passive")
    paths = folded(cluster)
    del paths["(no sample)"]
    halves = [below(paths, f"main;{caller};kernel") / sum(paths.values()) for caller in ("dear", "cheap")]
    assert sum(halves) > 0.95 and min(halves) > 0.25
    assert not [path for path in paths if re.search(r"(GOMP_parallel|omp\.so[^;]*|__kmp[^;]*);(kernel|\.omp)", path)]


@pytest.mark.every_mpi
def test_the_callers_of_waits_and_of_blas_on_two_nodes(cluster):
    layout = {"a001": 1, "b001": 1}
    cluster.run(layout, install.COMMAND, "run", "--functions", program("-DWITH_MPI"), 2, 300, 0.6,
                PM_MPI_SOURCES="model", PM_MPI_MODEL="100,100", OPENBLAS_NUM_THREADS=1)
    report = cluster.json("report", "--html", "page.html")
    callers = {(caller["call"], caller["caller"]): caller for caller in report["callers"]}
    regions = {region["name"]: region for region in report["regions"]}
    dear, cheap, product = callers["MPI_Barrier", "dear"], callers["MPI_Barrier", "cheap"], callers["dgemm", "multiply"]
    # A thread is sampled only while it has a core.
    for sampled_j, region in ((dear["energy_j"] + cheap["energy_j"], "MPI_Barrier"), (product["energy_j"], "dgemm")):
        assert 0.3 < sampled_j / regions[region]["energy_j"] < 1.1
    assert [line["line"] for line in dear["lines"]] == [line_of("the dear barrier")]
    [finding] = [finding["text"] for finding in report["findings"] if finding["topic"] == "waiting"]
    assert "The dearest is the MPI_Barrier in " in finding
    assert below(folded(cluster), "main;multiply") == approx(product["energy_j"], rel=0.05)
    assert "Flame graph of estimated energy" in (cluster.folder / "page.html").read_text()


@pytest.mark.light
def test_callers_are_found_past_a_library_without_unwind_tables(cluster):
    """OpenBLAS's kernels have none."""
    blas = install.build("tests/standins/bare_blas.c", "-shared", "-fPIC", "-fno-asynchronous-unwind-tables", "-g0",
                         "-fno-unwind-tables", linked=False)
    cluster.command("run", "--functions", program(), 0, 0, 0.5, LD_PRELOAD=blas, PM_MPI_SOURCES="model")
    paths = folded(cluster)
    del paths["(no sample)"]
    assert paths["main;multiply;cblas_dgemm;(unknown callers);multiply_block"] > 0.8 * sum(paths.values())


@pytest.mark.light
@pytest.mark.parametrize("spare_stack", [2000, 6000])
def test_awkward_stacks_do_no_harm_and_get_no_false_callers(cluster, spare_stack):
    awkward = install.build("tests/programs/awkward_stacks.cpp", "-pthread", "-Wl,-z,now", linked=False)
    assert cluster.command("run", "--functions", awkward, spare_stack, PM_MPI_SOURCES="model").stdout == "done\n"
    paths, functions = folded(cluster), by_name(cluster.json("report"))
    assert "(unknown callers);recurse;spin" in paths
    assert any(path.endswith(";shallowly_nested;recurse;spin") for path in paths)
    assert any(path.endswith(";nearly_out_of_stack;spin") for path in paths) == (spare_stack > 4096)
    if os.uname().machine == "x86_64":
        assert all(path.startswith("(unknown callers);") for path in paths if path.endswith("misdescribed"))
    # Whatever is below unknown callers may be any function's.
    assert functions["shallowly_nested"]["inclusive_energy_high_j"] > below(paths, "(unknown callers)") > 0
    assert "not all callers were found" in cluster.command("report").stdout


@pytest.mark.light
def test_a_run_without_call_paths_says_so(cluster):
    cluster.command("run", "true", PM_MPI_SOURCES="model")
    assert "--functions" in cluster.command("export", "--format", "folded", "pm_mpi.h5", status=1).stderr
