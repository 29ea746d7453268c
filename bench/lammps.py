"""What the launcher adds to a real program, to a tenth of a percent.

A machine's speed drifts by far more than that, so nothing here is timed. perf samples the ranks, and the samples in
LAMMPS's own code are the unit in which all else is counted. MPI, and the copying and clearing of memory, are left
out, since they vary with what else the machine does.
"""
import re
import subprocess
import time
from collections import Counter
from pathlib import Path
from typing import Any

from harness.helpers import cpu_seconds
from jobs import LAUNCH, REPEATS, cluster_of, cost_of
from showing import show

MELT = Path("/usr/share/lammps/examples/melt/in.melt")
RANKS, SAMPLE_NS = 2, 100000
HELPERS = ("node", "reader", "node-monitor", "writer")


def start(cluster: Any, steps: int, before: list[str]) -> Any:
    (cluster.folder / "in").write_text(re.sub(r"(?m)^run.*", f"run {steps}", MELT.read_text()))
    # Open MPI would otherwise have the kernel copy its messages, which could not be told from pm_mpi's system calls.
    return cluster.start(RANKS, *before, "lmp", "-in", "in", "-log", "none",
                         OMPI_MCA_btl_vader_single_copy_mechanism="none")


def sample_ranks(job: Any, seconds: float) -> Counter[str]:
    """The samples in LAMMPS, those that are left out, and those elsewhere."""
    ranks = subprocess.check_output(["pgrep", "-d,", "-x", "lmp", "-s", str(job.process.pid)], text=True).strip()
    data = job.folder / "perf.data"
    subprocess.run(["perf", "record", "-q", "-N", "-B", "-e", "cpu-clock", "-c", str(SAMPLE_NS), "-o", data,
                    "-p", ranks, "sleep", str(seconds)], check=True)
    samples: Counter[str] = Counter()
    report = subprocess.check_output(["perf", "report", "-q", "--stdio", "-F", "sample,dso,sym", "-i", data], text=True,
                                     stderr=subprocess.DEVNULL)
    for count, module, symbol in re.findall(r"(?m)^ *(\d+) +(\S+) +\[.\] (\S+)", report):
        is_left_out = module.startswith(("libmpi", "libopen-pal", "mca_", "libevent")) or symbol.startswith("__mem")
        samples["LAMMPS" if "lammps" in module else "left out" if is_left_out else "elsewhere"] += int(count)
    return samples


def shares(cluster: Any, before: list[str], from_s: float, seconds: float) -> tuple[float, float]:
    """The ranks' time elsewhere, and the helpers' time, each as a share of the time in LAMMPS."""
    job = start(cluster, 10**7, before)
    time.sleep(from_s)
    begun, helpers_s = time.monotonic(), cpu_seconds(cluster, *HELPERS)
    samples = sample_ranks(job, seconds)
    helpers_s = (cpu_seconds(cluster, *HELPERS) - helpers_s) * seconds / (time.monotonic() - begun)
    job.stop()
    return samples["elsewhere"] / samples["LAMMPS"], helpers_s / (samples["LAMMPS"] * SAMPLE_NS * 1e-9)


def show_launchers(launchers: dict[str, list[str]], from_s: float, seconds: float) -> None:
    with cluster_of("archer2") as cluster:
        plain, _ = shares(cluster, [], 1.5, seconds)
        for name, before in launchers.items():
            ranks, helpers = shares(cluster, before, from_s if before else 1.5, seconds)
            show(f"LAMMPS melt from {from_s:.0f} s on, {name}",
                 f"{ranks - plain + helpers:+.2%}: {ranks - plain:+.2%} in ranks, {helpers:.2%} in helpers",
                 "target +0.25%" if before == LAUNCH else "" if before else "should be 0")


def lammps() -> None:
    show_launchers({"nothing measured": [], "launcher": LAUNCH}, 2, 8)
    with cluster_of("archer2") as cluster:
        bare_s, launched_s = (min(cost_of(start(cluster, 0, before)).wall_s for _ in range(REPEATS))
                              for before in ([], LAUNCH))
    show("LAMMPS, open and close", f"{launched_s - bare_s:.2f} s more, however long the run")


def lammps_for_long() -> None:
    """Checkpoints grow rarer as a run goes on."""
    show_launchers({"nothing measured": [], "launcher": LAUNCH, "--functions": [*LAUNCH, "--functions"]}, 30, 20)
