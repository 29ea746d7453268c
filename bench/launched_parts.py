"""What the parts of a launched job cost a file system, and how long they take to join."""
import collections
import contextlib
import subprocess
import tempfile
import time
from pathlib import Path

from harness import install
from harness.cluster import Cluster, launcher
from harness.crowd import add_crowd
from harness.disk import mount_disk
from harness.helpers import helpers_of, peak_megabytes
from harness.launched import RUN, unmodified, write_parts
from harness.result import Result
from showing import show


def count_operations(count: int, seconds: int) -> tuple[collections.Counter[str], list[float]]:
    """Also returns the CPU time of each node's helpers."""
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Cluster(folder)) as cluster:
        layout, _ = add_crowd(cluster, count)
        disk = mount_disk(cluster)
        cluster.spawn(["env", "-C", "disk", *launcher(layout), "env", *RUN, unmodified(), f"sleep,{seconds}000"],
                      PM_MPI_QUIET=1).finish(timeout=300)
        operations = collections.Counter(disk.operations)
        assert cluster.json("report", "stored/pm_mpi.h5")["nodes"] == count
        assert [path.name for path in disk.folder.iterdir()] == ["pm_mpi.h5"]
        return operations, list(Result(disk.folder / "pm_mpi.h5").overhead["helpers_s"])


def file_operations() -> None:
    for count in (4, 16, 64):
        (short, short_s), (long, long_s) = count_operations(count, 5), count_operations(count, 65)
        changes = sum(long[name] - short[name] for name in ("create", "write", "rename", "unlink", "truncate"))
        show(f"file operations for each of {count} nodes", f"{short.total() / count:.0f} in a run of 5 s")
        show("  and a second, in the next minute",
             f"{(long.total() - short.total()) / count / 60:.1f}, of which {changes / count / 60:.1f} change a file")
        first, *others = ((after - before) / 60 for before, after in zip(short_s, long_s))
        show("  and the helpers' share of a core",
             f"{first:.2%} on the first node, at most {max(others):.2%} on another")


def join_parts(count: int) -> None:
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Cluster(folder)) as cluster:
        parts = write_parts(Path(folder) / "parts", [(2000, 0, 600.5, 100, True)] * count)
        start = time.monotonic()
        subprocess.run(["find", parts, "-type", "f", "-exec", "cat", "{}", "+"], stdout=subprocess.DEVNULL, check=True)
        reading_s = time.monotonic() - start
        job, seen, megabytes = cluster.spawn([install.COMMAND, "report", parts]), [time.monotonic()], 0.0
        while job.process.poll() is None:
            for writer in helpers_of(cluster):
                with contextlib.suppress(OSError, TypeError):
                    megabytes = peak_megabytes(writer)
                    seen.append(time.monotonic())
            time.sleep(0.01)
        assert f"{count} nodes" in job.finish().stdout
        size = sum(path.stat().st_size for path in parts.iterdir())
    joining_s = seen[-1] - seen[0]
    show(f"joining {count:,} parts of {size / 1e6:.0f} MB in all",
         f"{joining_s:.1f} s, {joining_s / reading_s:.1f} times a read; {megabytes:.0f} MB", "target 10 s, 256 MB")


def join() -> None:
    for count in (1000, 10000):
        join_parts(count)
