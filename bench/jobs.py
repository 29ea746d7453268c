"""Runs and times the benchmarks' jobs."""
import contextlib
import os
import statistics
import tempfile
import time
from collections.abc import Iterator
from typing import Any, NamedTuple, Union

from harness import install
from harness.cluster import Cluster
from harness.machine import Machine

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
            runs.append(job.finish(timeout=600).json)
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
