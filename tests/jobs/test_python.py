"""The Python module, as `make install` and as a wheel put it."""
import os
import re
import shutil
import sys
import textwrap

import pytest
from harness import install
from harness.launched import RUN
from harness.machine import Machine
from harness.power import Steady
from pytest import approx

pytestmark = pytest.mark.skipif(bool(install.SANITIZERS), reason="the module needs the shared library")
needs_mpi4py = pytest.mark.skipif(not install.is_systems_mpi(), reason="Debian's mpi4py is built with its Open MPI")
[EXAMPLE, LOADING] = re.findall(r"^```python\n(.*?)^```", (install.SOURCE / "docs/python.md").read_text(), re.M | re.S)
SOLVER = "import time\nsteps = 40\ndef solve(): time.sleep(0.05)\n"


def module_folder():
    [folder] = install.pkg_config("--variable=pythondir")
    return folder


def start(cluster, layout, script, *options, before=(), **settings):
    (cluster.folder / "script.py").write_text(textwrap.dedent(script))
    command = [*before, "env", f"PYTHONPATH={module_folder()}", sys.executable, "-B", *options, "script.py"]
    return cluster.start(layout, *command, **settings) if layout else cluster.spawn(command, **settings)


@pytest.fixture(autouse=True)
def meter(cluster):
    cluster.add(Machine("cray node=480", Steady()))


@pytest.mark.parametrize("layout, before, after", [
    pytest.param(2, "", "", marks=pytest.mark.every_mpi, id="alone"), pytest.param(None, "", "", id="no launcher"),
    pytest.param(2, "from mpi4py import MPI\n", "", marks=needs_mpi4py, id="mpi4py first"),
    pytest.param(2, "import pm_mpi\nfrom mpi4py import MPI\n", "", marks=needs_mpi4py, id="mpi4py second"),
    pytest.param(2, "", "from mpi4py import MPI\nMPI.COMM_WORLD.Barrier()\n", marks=needs_mpi4py, id="mpi4py last")])
def test_the_manuals_example_gives_the_true_energy(cluster, layout, before, after):
    script = before + SOLVER + EXAMPLE + "print(f'energy {joules} {seconds} ', end='')\n" + after
    job = start(cluster, layout, script).finish()
    report = cluster.json("report", "run.h5")
    assert report["complete"] and report["ranks"] == (layout or 1) and report["power_w"] == approx(480, rel=0.02)
    assert [(region["name"], region["calls"]) for region in report["regions"]] == [("solve", 40 * (layout or 1))]
    assert report["phases"][0]["marks"] == 40 and [report["work"], report["work_unit"]] == [approx(0.08), "ps"]
    joules, seconds = map(float, re.search(r"energy ([\d.]+) ([\d.]+)", job.stdout).groups())
    assert joules == approx(480 * seconds, abs=10) and report["time_s"] - 2 < seconds < report["time_s"]


def test_a_run_loads_into_pandas_with_its_fitted_figures(cluster):
    pytest.importorskip("pandas")
    job = start(cluster, None, textwrap.dedent("""\
        import threading, time, pm_mpi

        @pm_mpi.region("=solve")
        def solve(depth):
            "Its own words."
            time.sleep(0.02)
            return depth and solve(depth - 1)

        with pm_mpi.open("run.h5") as run:
            pm_mpi.name_substep(2, "007")
            for step in range(1, 11):
                thread = threading.Thread(target=solve, args=(1,))
                thread.start()
                thread.join()
                pm_mpi.record(step, 2, True)
        assert run.status == pm_mpi.Status.OK and solve.__doc__ == "Its own words."
        """) + LOADING + textwrap.dedent("""\
        assert list(run.table("regions")["name"]) == ["=solve"] and list(run.table("substep_names")["name"]) == ["007"]
        assert list(run.records["step"]) == [-1, *range(1, 12)] and run.nodes["gpu_energy_j"].isna().all()
        print("loaded", run.phases["energy_high_j"][0], run.regions["exclusive_energy_j"][0], run.regions["calls"][0])
        """)).finish()
    report = cluster.json("report", "run.h5")
    assert [float(word) for word in job.said("loaded")[0]] == \
        approx([report["phases"][0]["energy_high_j"], report["regions"][0]["exclusive"]["energy_j"], 20])


@pytest.mark.every_mpi
def test_an_exception_leaves_regions_closed_and_the_file_whole(cluster):
    job = start(cluster, 2, """\
        import time, pm_mpi
        try:
            with pm_mpi.open("caught.h5"), pm_mpi.region("outer"):
                with pm_mpi.region("inner"):
                    raise KeyError
        except KeyError:
            assert pm_mpi.load("caught.h5").report["complete"]
        with pm_mpi.open("uncaught.h5"), pm_mpi.region("last"):
            raise RuntimeError("the program's own")
        """, PM_MPI_QUIET=1).finish(status=1)
    assert job.messages == [] and "the program's own" in job.stderr
    for name, regions in (("caught.h5", {"outer", "inner"}), ("uncaught.h5", {"last"})):
        report = cluster.json("report", name)
        assert report["complete"] and {region["name"] for region in report["regions"]} == regions


@needs_mpi4py
@pytest.mark.parametrize("rank, others, status", [(1, "MPI.COMM_WORLD.Barrier()", 1), (0, "time.sleep(7)", 0)])
def test_an_exception_on_one_rank_hangs_no_job(cluster, rank, others, status):
    start(cluster, 2, f"""\
        import time, pm_mpi
        from mpi4py import MPI
        try:
            with pm_mpi.open():
                if MPI.COMM_WORLD.rank == {rank}:
                    raise KeyError
                {others}
        except KeyError:
            assert not {status}
        """, "-m", "mpi4py").finish(status=status, timeout=60)
    assert cluster.json("report")["complete"] == (status == 0)


@needs_mpi4py
def test_a_communicator_and_the_launchers_run(cluster):
    start(cluster, 2, """\
        import pm_mpi
        from mpi4py import MPI
        with pm_mpi.open(f"{MPI.COMM_WORLD.rank}.h5", MPI.COMM_SELF):
            pm_mpi.monitor(2**40)
        """).finish()
    assert [cluster.result(name).labels[1] for name in ("0.h5", "1.h5")] == [(2**40, 1, "mark")] * 2
    start(cluster, 2, """\
        import pm_mpi
        from mpi4py import MPI
        with pm_mpi.region("solve"):
            pm_mpi.add_work(3, "frames")
        """, before=RUN).finish()
    report = cluster.json("report")
    assert report["work"] == 3 and [region["name"] for region in report["regions"]] == ["solve"]


@pytest.mark.every_mpi
@pytest.mark.skipif(install.is_open_mpi(), reason="needs a pm_mpi for another MPI than mpi4py's")
def test_mpi4py_of_another_mpi_runs_unmeasured(cluster):
    job = start(cluster, None, "from mpi4py import MPI\n" + SOLVER + "steps = 1\n" + EXAMPLE).finish()
    assert "another MPI" in job.stderr and not (cluster.folder / "run.h5").exists()


def test_a_wheel_builds_without_a_network_and_finds_the_installation(cluster):
    pytest.importorskip("pip")
    for name in ("python", "include"):
        shutil.copytree(install.SOURCE / name, cluster.folder / "source" / name)
    pip = [sys.executable, "-m", "pip", "--isolated", "--disable-pip-version-check", "--no-cache-dir"]
    cluster.spawn([*pip, "wheel", "--no-index", "source/python"]).finish()
    cluster.spawn([*pip, "install", "--no-index", "--target", "site", *cluster.folder.glob("pm_mpi-*.whl")]).finish()
    assert {path.name for path in (cluster.folder / "site/pm_mpi").glob("*.*")} == \
        set(os.listdir(module_folder() + "/pm_mpi")) - {"__pycache__"}
    command = [sys.executable, "-c", SOLVER + "steps = 1\n" + EXAMPLE]
    job = cluster.spawn(command, PYTHONPATH="site", LD_LIBRARY_PATH="", PATH="/nowhere").finish()
    assert "runs unmeasured" in job.stderr and not (cluster.folder / "run.h5").exists()
    cluster.spawn(command, PYTHONPATH="site", LD_LIBRARY_PATH="",
                  PATH=f"{install.PREFIX}/bin:{os.environ['PATH']}").finish()
    assert cluster.json("report", "run.h5")["complete"]
