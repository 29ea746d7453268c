"""The CPU time of the helper processes, as the kernel counts it."""
import time
from typing import Any

from harness import install
from harness.helpers import cpu_seconds
from harness.kills import driver
from jobs import cluster_of
from showing import show

ROLES = [("node", "reader"), ("writer",)]


def start_marking(cluster: Any, interval: str) -> Any:
    return cluster.start(1, driver(), "open", "marks,500,1", "marks,90000,1",
                         PM_MPI_INTERVAL=interval).wait_for("marks")


def show_helpers(name: str, cluster: Any, seconds: float, target: str) -> None:
    start, used_s = time.monotonic(), [cpu_seconds(cluster, *roles) for roles in ROLES]
    time.sleep(seconds)
    node, writer = ((cpu_seconds(cluster, *roles) - before) / (time.monotonic() - start)
                    for roles, before in zip(ROLES, used_s))
    show(f"agent and readers, {name}", f"{node:.3%} of a core; the writer {writer:.2%}", target)


def background() -> None:
    reader = install.build("bench/read_meters.c", linked=False)
    with cluster_of("archer2") as cluster:
        start_marking(cluster, "100ms")
        time.sleep(6)
        counters = cluster.nodes / "local/cray/pm_counters"
        bare = cluster.spawn([reader, 10, 100, counters / "freshness", *counters.glob("*energy"),
                              *counters.glob("*power")])
        show_helpers("a Cray", cluster, 10, "target 0.1%")
        show("a bare loop that reads each of its updates", f"{bare.finish().json:.3%} of a core")


def fast_meters() -> None:
    for machine in ("intel-server", "frontier"):
        for interval, target in (("100ms", ""), ("1ms", "target 3%")):
            with cluster_of(machine) as cluster:
                start_marking(cluster, interval)
                show_helpers(f"{machine} at {interval}", cluster, 8, target)
