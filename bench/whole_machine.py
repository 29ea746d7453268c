"""What a kill loses, and what grows with the number of nodes. The method is in docs/performance.md."""
import collections
import contextlib
import random
import tempfile
import time
from collections.abc import Iterator
from typing import Any

from harness import install
from harness.cluster import Cluster
from harness.crowd import SLOW_RANK, add_crowd, counting_messages, traffic, with_skewed_clock
from harness.kills import driver, kill_and_read
from showing import show

SIZES = (4, 16, 64)


@contextlib.contextmanager
def crowd_of(count: int) -> Iterator[tuple[Any, dict[str, int]]]:
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Cluster(folder)) as cluster:
        yield cluster, add_crowd(cluster, count)[0]


def kills() -> None:
    """One in four is of a job that does nothing but mark, so that many kills fall inside a write. In half of them,
    an agent or the writer is killed first."""
    chance, missing, checkpoint_ages = random.Random(1), [], []
    victims: collections.Counter[str] = collections.Counter()
    with crowd_of(2) as (cluster, _):
        for kill in range(200):
            is_busy = kill % 4 == 0
            layout = {"nid000": 1, "nid001": 1} if is_busy else {"nid000": 2, "nid001": 1}
            helper = chance.choice([None] * 3 + [("node", "nid000"), ("node", "nid001"), ("writer",)])
            victims[helper[0] if helper else "rank"] += 1
            report, age_s, _ = kill_and_read(cluster, layout, chance.randrange(sum(layout.values())),
                                             chance.uniform(0, 1.5 if is_busy else 3),
                                             "begin,all " + ("marks,1000000000" if is_busy else "marks,9000,2,3"),
                                             helper)
            missing.append(age_s - (report["time_s"] or 0))
            checkpoint_ages.append(age_s - (report["checkpoint_s"] or 0))
    show("200 kills, all readable", f"at most {max(missing):.2f} s of rows missing", "target 2")
    show("their first victims", ", ".join(f"{count} {role}" for role, count in victims.most_common()))
    show("their checkpoints", f"at most {max(checkpoint_ages):.2f} s old")


def long_steps() -> None:
    for count, step_s, talks in ((4, 2, True), (4, 2, False), (64, 4, True), (64, 4, False), (64, 12, False)):
        step = [f"sleep,{500 * step_s}", *["barrier"] * talks, f"marks,1,{500 * step_s}"]
        with crowd_of(count) as (cluster, layout):
            job = cluster.start(layout, driver(), "open", *step * 5, f"sleep,{500 * step_s}", "close")
            behind = []
            for mark in range(1, 6):
                job.wait_for("marks", mark)
                time.sleep(step_s / 3)
                behind.append(mark - max(0, cluster.json("report")["rows"] - 1))
            job.finish()
        show(f"unwritten marks, {count} nodes, {step_s} s steps with {'a barrier' if talks else 'no MPI call'}",
             f"at most {max(behind)}: {behind}", "target 2")


def counts_of(cluster: Any, layout: dict[str, int], script: str) -> tuple[list[list[int]], Any]:
    job = cluster.start(layout, *with_skewed_clock(), driver(), "barrier", *script.split(), "0:memory", "3:memory",
                        PM_MPI_QUIET=1, **counting_messages(cluster.folder)).finish(timeout=600)
    return traffic(cluster.folder, len(layout)), job


def scale() -> None:
    if not install.is_open_mpi():
        return
    marks = 8192 * 5
    for count in SIZES:
        with crowd_of(count) as (cluster, layout):
            bare, bare_job = counts_of(cluster, layout, "")
            empty, _ = counts_of(cluster, layout, "open close")
            busy, job = counts_of(cluster, layout, f"open {SLOW_RANK}:sleep,300 marks,{marks} close")
            paced, _ = counts_of(cluster, layout, "open begin,all marks,300,20 end,all close")

        def grown(after: list[list[int]], before: list[list[int]], column: int, per: int = 1) -> str:
            first, *others = ((now[column] - then[column]) / per for now, then in zip(after, before))
            return f"{first:.4g}/{max(others):.4g}"

        print(f"{count} nodes; each figure is rank 0's/the busiest other monitor's, sent and received")
        for what, after, before, column, per in (
                ("open and close, in collectives", empty, bare, 0, 1),
                ("open and close, to one rank", empty, bare, 2, 1),
                ("a mark", busy, empty, 0, marks), ("a second of 50 marks", paced, empty, 0, 6),
                ("6 s of checkpoints, and their tables at close", paced, empty, 2, 1)):
            show(f"  {what}",
                 f"{grown(after, before, column, per)} messages, {grown(after, before, column + 1, per)} B")
        memory = [(now - then) / 1024 for now, then in zip(sorted(job.statuses("memory"), reverse=True),
                                                           sorted(bare_job.statuses("memory"), reverse=True))]
        show("  extra memory", f"{memory[0]:.1f}/{memory[1]:.1f} MB")
