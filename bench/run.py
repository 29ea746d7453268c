"""Speed and memory, as ratios from one run. The method is in docs/performance.md."""
import contextlib
import json
import math
import os
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Union

import h5py
import numpy as np
from harness import install
from harness.cluster import Cluster
from harness.disk import mount_disk
from harness.helpers import cpu_seconds, helper_of, peak_megabytes, survivors
from harness.kills import driver
from harness.machine import Machine
from harness.synthetic import write_run
from fit_time import fit
from launched_parts import file_operations, join
from showing import show
from whole_machine import kills, long_steps, scale

Layout = Union[int, dict[str, int]]
TWO_NODES = {"nid001": 1, "nid002": 1}
REPEATS = 3
LAUNCH = [install.COMMAND, "run"]


@contextlib.contextmanager
def cluster_of(machine: str, layout: Layout = 2, more: str = "") -> Iterator[Any]:
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Cluster(folder)) as cluster:
        for host in ["local"] if isinstance(layout, int) else layout:
            cluster.add(Machine.named(machine, more), host, in_place=True)
        yield cluster


def compare(cluster: Any, layout: Layout, *commands: list[Any], **settings: str) -> list[dict[str, Any]]:
    """Runs the commands in turn, so that a drift of the machine touches all alike."""
    results: list[list[dict[str, Any]]] = [[] for _ in commands]
    for _ in range(REPEATS):
        for runs, command in zip(results, commands):
            job = cluster.start(layout, *command, PM_MPI_QUIET=1, **settings)
            runs.append(json.loads(job.finish(timeout=600).stdout))
            for file in cluster.folder.iterdir():
                file.unlink()
    return [{key: statistics.median_low(run[key] for run in runs) for key in runs[0]} for runs in results]


def medians(cluster: Any, layout: Layout, program: str, *variants: list[Any], **settings: str) -> list[dict[str, Any]]:
    return compare(cluster, layout, *([install.build(program), *arguments] for arguments in variants), **settings)


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float


def cost_of(job: Any) -> Cost:
    """From now to its end, and of all its processes."""
    start = time.monotonic()
    _, status, usage = os.wait4(job.process.pid, 0)
    assert status == 0, job.stderr
    return Cost(time.monotonic() - start, usage.ru_utime + usage.ru_stime)


def marks() -> None:
    slow_gpus = "gpus nvml" + " 290,gh200,slow" * 4
    cases: list[tuple[str, str, str, Layout, int]] = [
        ("one node", "archer2", "", 2, 50), ("two nodes", "archer2", "", TWO_NODES, 100),
        ("one GH200 node with 10 ms vendor calls", "alps-gh200", slow_gpus, 2, 50)]
    for name, machine, more, layout, target in cases:
        with cluster_of(machine, layout, more) as cluster:
            ours, baseline = medians(cluster, layout, "bench/marks.c", ["pm_mpi", 10**7], ["baseline", 50000])
        cost, baseline_cost = ours["total_s"] / 10**7 * 1e6, baseline["total_s"] / 50000 * 1e6
        show(f"mark, {name}",
             f"{cost:.3f} us, baseline {baseline_cost:.1f} us: {baseline_cost / cost:.0f} times cheaper",
             f"target {target}")


def imbalance() -> None:
    layouts: list[tuple[str, Layout]] = [("one node", 2), ("two nodes", TWO_NODES)]
    for name, layout in layouts:
        with cluster_of("archer2", layout) as cluster:
            plain, ours, baseline = medians(cluster, layout, "bench/marks.c",
                                            *([mode, 4000, "alternate"] for mode in ("none", "pm_mpi", "baseline")))
        show(f"loop of 0.2 ms and 1 ms steps, {name}", f"{ours['loop_s'] / plain['loop_s'] - 1:+.2%}, "
             f"baseline {baseline['loop_s'] / plain['loop_s'] - 1:+.0%}", "target under 2%")


def memory() -> None:
    counts = [10**4, 10**7, 3 * 10**7]
    with cluster_of("archer2") as cluster:
        results = medians(cluster, 2, "bench/marks.c", *(["pm_mpi", count] for count in counts))
    for count, result in zip(counts, results):
        first, other = (kilobytes / 1024 for kilobytes in result["extra_kb"])
        show(f"extra memory at {count:,} marks", f"rank 0 {first:.1f} MB, no monitor {other:.2f} MB", "target 32 and 1")


def regions() -> None:
    with cluster_of("archer2") as cluster:
        few, many = medians(cluster, 1, "bench/regions.c", [10**7], [10**8])
    show("region begin and end", f"{many['pair_s'] * 1e9:.0f} ns, a clock read {many['clock_s'] * 1e9:.0f} ns: "
         f"{many['pair_s'] / many['clock_s']:.1f} reads", "target under 5")
    show("extra memory at 10^7 and 10^8 region calls",
         f"{few['extra_kb'] / 1024:.1f} MB, {many['extra_kb'] / 1024:.1f} MB")


def helpers() -> None:
    kinds = [("node", "reader"), ("writer",)]
    for machine in ("archer2", "intel-server", "frontier"):
        for interval, target in (("100ms", "0.1%"), ("1ms", "3%")):
            with cluster_of(machine) as cluster:
                job = cluster.start(1, driver(), "open", "marks,500,1", "marks,9000,1", PM_MPI_INTERVAL=interval)
                job.wait_for("marks")
                start, used_s = time.monotonic(), [cpu_seconds(cluster, *roles) for roles in kinds]
                time.sleep(8)
                node, writer = ((cpu_seconds(cluster, *roles) - before) / (time.monotonic() - start)
                                for roles, before in zip(kinds, used_s))
            show(f"agent and readers, {machine} at {interval}", f"{node:.3%} of a core; the writer {writer:.2%}",
                 f"target under {target}")
    with cluster_of("archer2") as cluster:
        for count in (10**4, 10**7):
            job = cluster.start(1, driver(), "open", f"marks,{count}", "sleep,1000", "await,go").wait_for("sleep")
            show(f"peak memory of the helpers at {count:,} marks", ", ".join(
                f"{role} {peak_megabytes(helper_of(cluster, role)):.1f} MB" for role in ("node", "writer")))
            job.stop()
            survivors(cluster)
        job = cluster.run(1, install.build("tests/programs/footprint.c", "-pthread"))
        show("address space of rank 0, with 8 threads in regions", f"{int(job.said('footprint')[0][-1]) / 1024:.0f} MB",
             "target under 64")


def slow_disk() -> None:
    steps = 20000
    with cluster_of("archer2") as cluster:
        mount_disk(cluster, delay_s=0.2)
        job = cluster.start(2, install.build("bench/marks.c"), "pm_mpi", steps, "even", PM_MPI_QUIET=1,
                            PM_MPI_OUTPUT="disk/run.h5").finish(timeout=600)
        run, rows = json.loads(job.stdout), cluster.json("report", "stored/run.h5")["rows"]
    show("marks when each file operation takes 0.2 s",
         f"{run['marks_s'] / run['loop_s']:.2%} of {run['loop_s']:.0f} s; {rows - 2} of {steps} rows",
         "target under 1%")
    show("open and close there", f"{run['open_s']:.2f} s and {run['total_s'] - run['loop_s']:.0f} s")


def wrapped_calls() -> None:
    program = install.build("bench/calls.c", linked=False)
    with cluster_of("archer2") as cluster:
        plain, few, many = compare(cluster, 1, [program, 10**7], [*LAUNCH, program, 10**7],
                                   [*LAUNCH, "--functions", program, 2 * 10**8])
    show("wrapped MPI call", f"{(few['call_s'] - plain['call_s']) * 1e9:.0f} ns more", "target under 150")
    show("peak memory over no launcher: 10^7 calls; 2*10^8, sampled",
         ", ".join(f"{(run['peak_kb'] - plain['peak_kb']) / 1024:.1f} MB" for run in (few, many)))


def lammps() -> None:
    """A machine's speed drifts by more than the target, so the jobs run at once, taking turns on one core."""
    melt = Path("/usr/share/lammps/examples/melt/in.melt").read_text()
    launchers = [[], LAUNCH, [*LAUNCH, "--functions"]]
    with cluster_of("archer2") as cluster:
        def start(steps: int, before: list[str]) -> Any:
            (cluster.folder / f"in.{steps}").write_text(re.sub(r"(?m)^run.*", f"run {steps}", melt))
            return cluster.start(1, "taskset", "-c", "0", *before, "lmp", "-in", f"in.{steps}", "-log", "none")

        plain, *measured = (cost_of(job).cpu_s for job in [start(12000, before) for before in launchers])
        bare_s, launched_s = (min(cost_of(start(0, before)).wall_s for _ in range(REPEATS)) for before in launchers[:2])
    for name, seconds, target in zip(("launcher", "--functions"), measured, ("1%", "3%")):
        show(f"LAMMPS melt, {name}", f"{seconds / plain - 1:+.2%} of {plain:.1f} s of CPU", f"target under {target}")
    show("LAMMPS, open and close", f"{launched_s - bare_s:.2f} s more, however long the run")


def report() -> None:
    joules = np.random.default_rng(1).normal(5e4, 2e3, 10**7)
    joules[999::1000] *= 16
    with cluster_of("archer2") as cluster:
        path = write_run(cluster.folder / "run.h5", joules, joules / 6e6, weights=[1] * 9856, samples=140)
        del joules
        os.sync()

        def read_with_h5py() -> float:
            start = time.monotonic()
            with h5py.File(path) as file:
                tables = [table[:] for table in file.values()]
            return time.monotonic() - start if tables else math.nan

        reading_s = statistics.median(read_with_h5py() for _ in range(REPEATS))
        for options in ("".split(), "--html run.html".split()):
            command = ["/usr/bin/time", "-f", "%e %M", install.COMMAND, "report", *options, path]
            seconds, kilobytes = sorted([float(word) for word in cluster.spawn(command).finish().stderr.split()]
                                        for _ in range(REPEATS))[REPEATS // 2]
            show(f"report {' '.join(options[:1])} of 9,856 nodes and 10^7 marks", f"{seconds:.2f} s, h5py "
                 f"{reading_s:.2f} s: {seconds / reading_s:.1f} times; {kilobytes / 1024:.0f} MB", "target 3 and 1024")
        show("its page", f"{(cluster.folder / 'run.html').stat().st_size / 2**20:.2f} MB", "target under 5")


def history() -> None:
    with cluster_of("archer2") as cluster:
        (cluster.folder / "runs").mkdir()
        for run in range(1000):
            write_run(cluster.folder / f"runs/{run}.h5", np.full(1000, 50 + run % 7), 0.1, tags=f"case={run % 10}")
        for options in ("".split(), "--html history.html --no-pages".split()):
            seconds = min(cost_of(cluster.spawn([install.COMMAND, "history", *options, "runs"])).wall_s
                          for _ in range(REPEATS))
            show(f"history {' '.join(options[::2])} of 1,000 runs", f"{seconds:.2f} s", "target under 2")


BENCHMARKS: dict[str, Callable[[], None]] = {
    benchmark.__name__: benchmark for benchmark in (marks, imbalance, memory, regions, helpers, slow_disk,
                                                    wrapped_calls, lammps, report, fit, history, kills, long_steps,
                                                    scale, file_operations, join)}

if __name__ == "__main__":
    for benchmark in sys.argv[1:] or BENCHMARKS:
        BENCHMARKS[benchmark]()
