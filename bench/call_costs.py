"""What a mark, a region and a wrapped call cost the program that makes them."""
import time
from pathlib import Path
from typing import Any

from harness import install
from harness.launched import PRELOAD
from jobs import LAUNCH, TWO_NODES, Layout, cluster_of, cost_of, medians
from showing import show

MARKS, BURST, BASELINE_MARKS = 10**7, 10**6, 20000
ROW_BYTES = 80


def plain_write_s(folder: Path) -> float:
    """The time to write as many bytes as the marks' rows have, with no HDF5."""
    block, start = bytes(ROW_BYTES * 50000), time.monotonic()
    with open(folder / "plain", "wb", buffering=0) as file:
        for _ in range(MARKS * ROW_BYTES // len(block)):
            file.write(block)
    seconds = time.monotonic() - start
    (folder / "plain").unlink()
    return seconds


def show_marks(name: str, cluster: Any, layout: Layout, target: int) -> None:
    burst, stream, baseline = medians(cluster, layout, "bench/marks.c", ["pm_mpi", BURST], ["pm_mpi", MARKS],
                                      ["baseline", BASELINE_MARKS])
    baseline_s = baseline["total_s"] / BASELINE_MARKS
    for kind, mark_s in (("in a burst", burst["loop_s"] / BURST), ("written and closed", stream["total_s"] / MARKS)):
        show(f"mark, {name}, {kind}",
             f"{mark_s * 1e9:.0f} ns, baseline {baseline_s * 1e6:.1f} us: {baseline_s / mark_s:.0f} times cheaper",
             f"target {target}")


def marks() -> None:
    with cluster_of("archer2") as cluster:
        show_marks("one node", cluster, 2, 100)
        fresh_s, again_s = (plain_write_s(cluster.folder) / MARKS for _ in range(2))
        show("a plain write of a row's bytes, and the same again", f"{fresh_s * 1e9:.0f} ns, {again_s * 1e9:.0f} ns")
    with cluster_of("archer2", TWO_NODES) as cluster:
        show_marks("two nodes", cluster, TWO_NODES, 300)


def slow_gpus() -> None:
    with cluster_of("alps-gh200", 2, "gpus nvml" + " 290,gh200,slow" * 4) as cluster:
        show_marks("10 ms vendor calls", cluster, 2, 100)


def imbalance() -> None:
    """The work is timed by the clock, so the loop's length does not drift with the machine's speed. Other processes
    can only lengthen it, so the shortest of the repeats counts."""
    steps, program = 2500, install.build("bench/marks.c")
    layouts: list[tuple[str, Layout]] = [("one node", 2), ("two nodes", TWO_NODES)]
    for name, layout in layouts:
        with cluster_of("archer2", layout) as cluster:
            rounds = [[cluster.run(layout, program, mode, steps, "alternate").json["loop_s"]
                       for mode in ("none", "none", "pm_mpi")] for _ in range(5)]
            baseline_s = 5 * cluster.run(layout, program, "baseline", steps // 5, "alternate").json["loop_s"]
        plain_s, again_s, ours_s = (float(min(times)) for times in zip(*rounds))
        show(f"loop of 0.2 ms and 1 ms steps, {name}", f"{ours_s / plain_s - 1:+.2%}; no marks "
             f"{again_s / plain_s - 1:+.2%}; baseline {baseline_s / plain_s - 1:+.0%}", "target +0.2%")


def show_in_clock_reads(name: str, seconds: float, clock_s: float, recorded_s: float) -> None:
    show(name, f"{seconds * 1e9:.0f} ns, {seconds / clock_s:.1f} clock reads; its file says {recorded_s * 1e9:.0f} ns",
         "target under 2")


def regions() -> None:
    pairs = 3 * 10**7
    with cluster_of("archer2") as cluster:
        run = cluster.run(1, install.build("bench/regions.c"), pairs).json
        recorded_s = cluster.json("report", "regions.h5")["overhead"]["in_rank_s"]
    show_in_clock_reads("region begin and end", run["pair_s"], run["clock_s"], recorded_s / pairs)


def wrapped_calls() -> None:
    calls, program = 3 * 10**7, install.build("bench/calls.c", linked=False)
    with cluster_of("archer2") as cluster:
        plain, run = (cluster.run(1, *before, program, calls).json for before in ([], LAUNCH))
        recorded_s = cluster.json("report")["overhead"]["in_rank_s"]
    show_in_clock_reads("wrapped MPI call", run["call_s"] - plain["call_s"], run["clock_s"], recorded_s / calls)


def process_start() -> None:
    """A site may put the preload into every process, most of which have no MPI."""
    count, script = 500, 'for _ in $(seq "$0"); do LD_PRELOAD=$1 /bin/true; done'
    with cluster_of("archer2") as cluster:
        plain_s, loaded_s = (cost_of(cluster.spawn(["sh", "-c", script, count, library])).cpu_s / count
                             for library in ("", PRELOAD))
    show("the start of a process without MPI, with the preload",
         f"{(loaded_s - plain_s) * 1e3:.2f} ms more, {loaded_s / plain_s:.1f} times that of /bin/true")
