"""Finds pm_mpi's helper processes, as a user would with ps."""
import contextlib
import os
import re
import time
from pathlib import Path
from typing import NamedTuple


class Helper(NamedTuple):
    pid: int
    role: str
    host: str
    environment: dict


def helpers_of(cluster):
    """Those of the cluster's jobs that are alive."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if not (process / "comm").read_text().startswith("pm-mpi-"):
                continue
            items = (process / "environ").read_text(errors="replace").split("\0")
            environment = dict(item.split("=", 1) for item in items if "=" in item)
            if environment.get("EMULATED_NODES") == str(cluster.nodes):
                role = (process / "cmdline").read_text().strip("\0").split("\0")[-1]
                found.append(Helper(int(process.name), role, os.path.basename(environment["PM_MPI_SYSFS_ROOT"]),
                                    environment))
    return found


def helper_of(cluster, role, host=None):
    [helper] = [helper for helper in helpers_of(cluster) if helper.role == role and host in (None, helper.host)]
    return helper


def survivors(cluster, patience_s=3):
    """The helpers that are still there after a short wait."""
    deadline = time.monotonic() + patience_s
    while (found := helpers_of(cluster)) and time.monotonic() < deadline:
        time.sleep(0.02)
    return [helper[:3] for helper in found]


def cpu_seconds(cluster, *roles):
    """That the living helpers of these roles have used, in all their threads."""
    return sum(int(path.read_text().split()[0]) * 1e-9 for helper in helpers_of(cluster) if helper.role in roles
               for path in Path(f"/proc/{helper.pid}/task").glob("*/schedstat"))


def peak_megabytes(helper):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{helper.pid}/status").read_text())[1]) / 1024
