"""Debian's own builds of real programs, untouched, on two emulated nodes."""
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import install
from harness.machine import Machine
from harness.power import Steady

RUN = [install.COMMAND, "run"]
TWO_NODES = {"a001": 1, "b001": 1}
MELT = Path("/usr/share/lammps/examples/melt/in.melt")
HPCC_INPUT = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")


@pytest.fixture
def nodes(cluster):
    if not install.is_systems_mpi():
        pytest.skip("Debian's programs use its own Open MPI")
    for host in TWO_NODES:
        cluster.add(Machine("cray node=480 cpu=300 memory=70", Steady()), host)
    return cluster


@pytest.mark.skipif(not shutil.which("lmp") or not MELT.exists(), reason="needs lammps and lammps-examples")
def test_lammps(nodes):
    plain, measured = (re.findall(r"^ +\d+(?: +-?[\d.]+){5} *$",
                                  nodes.run(TWO_NODES, *before, "lmp", "-in", MELT).stdout,
                                  re.M) for before in ([], [*RUN, "--functions", "--"]))
    assert len(plain) == 6 and measured == plain
    report = nodes.json("report")
    # How much goes to MPI, or to no sample, depends on whether each rank has a core to itself.
    own = [function["name"] for function in report["functions"] if "lammps" in (function["module"] or "")]
    assert own[0] == "LAMMPS_NS::PairLJCut::compute(int, int)"
    assert report["nodes"] == 2 and 0 < report["waiting"]["share"] < 1
    # Each node of a launched job counts until its own ranks end.
    times = [node["time_s"] for node in report["per_node"]]
    assert times == pytest.approx([report["time_s"]] * 2, abs=0.2)
    assert report["energy_j"] == pytest.approx(480 * sum(times), abs=4)


@pytest.mark.skipif(not shutil.which("hpcc") or not HPCC_INPUT.exists(), reason="needs hpcc")
def test_hpc_challenge(nodes):
    text = re.sub(r"(?m)^2( +Ps)", r"1\1", re.sub(r"(?m)^1000( +Ns)", r"300\1", HPCC_INPUT.read_text()))
    (nodes.folder / "hpccinf.txt").write_text(text)
    nodes.run(TWO_NODES, *RUN, "hpcc", OPENBLAS_NUM_THREADS=1)
    assert "Success=1" in (nodes.folder / "hpccoutf.txt").read_text()
    regions = {region["name"]: region for region in nodes.json("report")["regions"]}
    assert regions["dgemm"]["energy_j"] > 0 and regions["dgemm"]["nodes"] == 2


@pytest.mark.parametrize("linked, launched", [(True, False), (False, True), (True, True)])
def test_a_program_with_parallel_hdf5(nodes, linked, launched):
    flags = subprocess.run(["pkg-config", "--cflags", "--libs", "hdf5-openmpi"], capture_output=True, text=True,
                           check=False).stdout.split()
    if not flags:
        pytest.skip("needs libhdf5-openmpi-dev")
    program = install.build("tests/programs/parallel_hdf5.c", *flags, *["-DLINKED"] * linked, linked=linked,
                            name=f"parallel_hdf5_{linked}")
    assert nodes.run(TWO_NODES, *RUN * launched, program).said("sum") == [["820", "0"]] * 2
    result = nodes.result()
    assert len(result.records) >= (42 if linked else 4) and result.energy > 0
    assert ("regions" in result.tables) == launched
