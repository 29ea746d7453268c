"""Speed and memory, as ratios from one run. The method is in docs/performance.md."""
import json
import math
import os
import statistics
import sys
import time
from collections.abc import Callable

import h5py
import numpy as np
from harness import install
from harness.disk import mount_disk
from harness.helpers import helper_of, peak_megabytes, survivors
from harness.kills import driver
from harness.synthetic import write_run
from archive import archive
from background import background, fast_meters
from call_costs import imbalance, marks, process_start, regions, slow_gpus, wrapped_calls
from fit_time import fit
from jobs import LAUNCH, REPEATS, cluster_of, compare, cost_of, medians
from lammps import lammps, lammps_for_long
from launched_parts import file_operations, join
from showing import show
from whole_machine import kills, long_steps, scale


def memory() -> None:
    counts = [10**4, 3 * 10**6, 3 * 10**7]
    with cluster_of("archer2") as cluster:
        results = medians(cluster, 2, "bench/marks.c", *(["pm_mpi", count] for count in counts))
    for count, result in zip(counts, results):
        first, other = (kilobytes / 1024 for kilobytes in result["extra_kb"])
        show(f"extra memory at {count:,} marks",
             f"rank 0 {first:.1f} MB, no monitor {other:.2f} MB; {result['total_s']:.2f} s", "target 32 and 1")
    calls = install.build("bench/calls.c", linked=False)
    with cluster_of("archer2") as cluster:
        few, many = medians(cluster, 1, "bench/regions.c", [10**7], [10**8])
        show("extra memory at 10^7 and 10^8 region calls",
             f"{few['extra_kb'] / 1024:.1f} MB, {many['extra_kb'] / 1024:.1f} MB")
        plain, *launched = compare(cluster, 1, [calls, 10**7], [*LAUNCH, calls, 10**7],
                                   [*LAUNCH, "--functions", calls, 10**8])
    show("peak memory over no launcher: 10^7 calls; 10^8, sampled",
         ", ".join(f"{(run['peak_kb'] - plain['peak_kb']) / 1024:.1f} MB" for run in launched))


def python() -> None:
    with cluster_of("archer2") as cluster:
        times = json.loads(cluster.run(1, sys.executable, install.SOURCE / "bench/python_regions.py",
                                       PYTHONPATH=install.pkg_config("--variable=pythondir")[0]).stdout)
    show("a region in Python", f"{times['in_region'] * 1e6:.2f} us, "
         f"{times['in_region'] / times['in_nothing']:.1f} times an empty `with`", "target under 2 us")


def helpers_memory() -> None:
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


def report_of(nodes: int, rows: int) -> None:
    joules = np.random.default_rng(1).normal(5e4, 2e3, rows)
    joules[999::1000] *= 16
    with cluster_of("archer2") as cluster:
        path = write_run(cluster.folder / "run.h5", joules, joules / 6e6, weights=[1] * nodes, samples=140)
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
            show(f"report {' '.join(options[:1])} of {nodes:,} nodes and {rows:,} marks", f"{seconds:.2f} s, h5py "
                 f"{reading_s:.2f} s: {seconds / reading_s:.1f} times; {kilobytes / 1024:.0f} MB", "target 3 and 1024")
        show("its page", f"{(cluster.folder / 'run.html').stat().st_size / 2**20:.2f} MB", "target under 5")


def report() -> None:
    report_of(986, 10**6)
    report_of(9856, 10**7)


def history() -> None:
    with cluster_of("archer2") as cluster:
        (cluster.folder / "runs").mkdir()
        for run in range(1000):
            write_run(cluster.folder / f"runs/{run}.h5", np.full(1000, 50 + run % 7), 0.1, tags=f"case={run % 10}")
        for options in ("".split(), "--html history.html --no-pages".split()):
            seconds = min(cost_of(cluster.spawn([install.COMMAND, "history", *options, "runs"])).wall_s
                          for _ in range(REPEATS))
            show(f"history {' '.join(options[::2])} of 1,000 runs", f"{seconds:.2f} s", "target under 2")
        seconds_of = {}
        for count in (1000, 4000):
            for run in range(count):
                write_run(cluster.folder / f"runs/{run}.h5", 50, 0.1, tags=f"commit={run}")
            seconds_of[count] = cost_of(cluster.spawn([install.COMMAND, "history", "runs"])).wall_s
        show("history of 4,000 runs with distinct tags",
             f"{seconds_of[4000]:.2f} s, {seconds_of[4000] / seconds_of[1000]:.1f} times that of 1,000", "target 4")


QUICK = (marks, imbalance, regions, wrapped_calls, process_start, background, lammps)
BENCHMARKS: dict[str, Callable[[], None]] = {
    benchmark.__name__: benchmark for benchmark in (*QUICK, lammps_for_long, slow_gpus, fast_meters, memory,
                                                    helpers_memory, python, slow_disk, report, fit, history, archive,
                                                    kills, long_steps, scale, file_operations, join)}

if __name__ == "__main__":
    for name in sys.argv[1:] or BENCHMARKS:
        if name != "quick" and name not in BENCHMARKS:
            sys.exit(f"There is no benchmark {name}. There are: quick {' '.join(BENCHMARKS)}")
        for benchmark in QUICK if name == "quick" else [BENCHMARKS[name]]:
            benchmark()
