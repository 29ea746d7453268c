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
from showing import show


def count_operations(count: int, seconds: int) -> collections.Counter[str]:
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Cluster(folder)) as cluster:
        layout, _ = add_crowd(cluster, count)
        disk = mount_disk(cluster)
        cluster.spawn(["env", "-C", "disk", *launcher(layout), "env", *RUN, unmodified(), f"sleep,{seconds}000"],
                      PM_MPI_QUIET=1).finish(timeout=300)
        operations = collections.Counter(disk.operations)
        assert cluster.json("report", "stored/pm_mpi.h5")["nodes"] == count
        assert [path.name for path in disk.folder.iterdir()] == ["pm_mpi.h5"]
        return operations


def file_operations() -> None:
    for count in (4, 16, 64):
        short, long = count_operations(count, 5), count_operations(count, 65)
        changes = sum(long[name] - short[name] for name in ("create", "write", "rename", "unlink", "truncate"))
        show(f"file operations for each of {count} nodes", f"{short.total() / count:.0f} in a run of 5 s")
        show("  and a second, in the next minute",
             f"{(long.total() - short.total()) / count / 60:.1f}, of which {changes / count / 60:.1f} change a file")


def join() -> None:
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Cluster(folder)) as cluster:
        parts = write_parts(Path(folder) / "parts", [(2000, 0, 600.5, 100, True)] * 10000)
        start = time.monotonic()
        subprocess.run(["find", parts, "-type", "f", "-exec", "cat", "{}", "+"], stdout=subprocess.DEVNULL, check=True)
        reading_s = time.monotonic() - start
        job, seen, megabytes = cluster.spawn([install.COMMAND, "report", parts]), [time.monotonic()], 0.0
        while job.process.poll() is None:
            for writer in helpers_of(cluster):
                with contextlib.suppress(OSError, TypeError):
                    megabytes = peak_megabytes(writer)
                    seen.append(time.monotonic())
            time.sleep(0.05)
        assert "10000 nodes" in job.finish().stdout
        size = sum(path.stat().st_size for path in parts.iterdir())
    joining_s = seen[-1] - seen[0]
    show(f"joining 10,000 parts of {size / 1e6:.0f} MB in all",
         f"{joining_s:.1f} s, {joining_s / reading_s:.1f} times a read; {megabytes:.0f} MB", "target 10 s, 256 MB")
