"""Other projects' own tests, as Debian ships them, give the same results with and without pm-mpi run."""
import re
import sysconfig
from pathlib import Path

import pytest
from harness import install
from harness.cluster import can_emulate_nodes
from harness.machine import Machine
from harness.power import Steady

RUN = [install.COMMAND, "run", "--"]
LIBRARIES = Path("/usr/lib") / (sysconfig.get_config_var("MULTIARCH") or "")
LAPACK = LIBRARIES / "lapack"
SCALAPACK = LIBRARIES / "scalapack/openmpi-tests"
# ScaLAPACK's inputs ask for grids of four processes.
TWO_NODES = {"a001": 2, "b001": 2}


def without_timings(output):
    """ScaLAPACK's times and rates are its only numbers with two decimals on a line that starts with WALL."""
    output = re.sub(r"(?m)^WALL.*", lambda line: re.sub(r" +\d+\.\d\d(?= )", " #", line[0]), output)
    return re.sub(r"Total time used =.*", "", output).splitlines()


def check_regions(cluster, nodes, names):
    result = cluster.result()
    regions = {row["name"].decode(): row for row in result.regions}
    assert set(names.split()) <= set(regions) and result.attrs["nodes"] == nodes
    assert all(regions[name]["calls"] > 0 and regions[name]["nodes"] == nodes for name in names.split())
    assert result.energy == pytest.approx(480 * result.nodes["time_s"].sum(), rel=0.02, abs=2 * nodes)


@pytest.mark.skipif(not (LAPACK / "xlintstd").exists(), reason="needs liblapack-test")
@pytest.mark.parametrize("tester, data, regions", [
    ("xlintstd", "dtest", "dgemm dtrsm dgetrf dgesv dpotrf dsytrf dgeqrf"),
    ("xlintstrfz", "ztest_rfp", "zgemm zherk ztrsm zpotrf"),
    ("xeigtsts", "sep", "sgemm ssyev ssyevd")], ids=["linear", "complex", "eigenvalues"])
def test_lapack(cluster, tester, data, regions):
    """These also pass bad arguments, and expect their own error handler to be called."""
    cluster.add(Machine("cray node=480", Steady()))
    plain, measured = (cluster.spawn(["sh", "-c", 'exec "$@" <"$0"', LAPACK / f"{data}.in", *before, LAPACK / tester],
                                     OPENBLAS_NUM_THREADS=1).finish().stdout for before in ([], RUN))
    assert without_timings(measured) == without_timings(plain)
    assert sum(map(int, re.findall(r"passed the threshold \( *(\d+) tests run", measured))) > 1000
    assert "passed the tests of the error exits" in measured and "End of tests" in measured
    assert "failed" not in measured
    check_regions(cluster, 1, regions)


@pytest.mark.skipif(not (SCALAPACK / "xzqr").exists(), reason="needs scalapack-mpi-test")
@pytest.mark.parametrize("tester, data, regions", [
    ("xzqr", "QR.dat", "zgemm ztrmm MPI_Bcast MPI_Reduce"),
    ("PBLAS/dpb3tst", "PBLAS/PDBLAS3TST.dat", "dgemm dtrsm MPI_Bcast MPI_Allreduce")], ids=["qr", "pblas"])
def test_scalapack(cluster, tester, data, regions):
    if not install.is_systems_mpi() or not can_emulate_nodes():
        pytest.skip("needs Debian's own Open MPI, and user namespaces")
    for host in TWO_NODES:
        cluster.add(Machine("cray node=480", Steady()), host)
    (cluster.folder / Path(data).name).symlink_to(SCALAPACK / data)
    plain, measured = (cluster.run(TWO_NODES, *before, SCALAPACK / tester, OPENBLAS_NUM_THREADS=1).stdout
                       for before in ([], RUN))
    assert without_timings(measured) == without_timings(plain)
    counts = (re.findall(r"(\d+) tests completed and passed.*\s+(\d+) tests completed and failed", measured) or
              re.findall(r"\| +P\w+ +\d+ +(\d+) +(\d+) +\d+", measured))
    assert sum(int(passed) for passed, _ in counts) > 100 and {failed for _, failed in counts} == {"0"}
    check_regions(cluster, 2, regions)
