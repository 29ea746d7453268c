#!/usr/bin/python3
"""Checks that includes in src point one way, and that MPI and HDF5 stay in their folders."""
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# What each folder may include, besides itself and whatever those folders may include.
MAY_INCLUDE = {
    "common/base": "",
    "common/papi": "common/base",
    "common/task_profile": "common/base",
    "common/settings": "common/base",
    "common/tables": "common/settings",
    "common/shm": "common/tables",
    "common/parts": "common/tables",
    "common/store": "common/tables",
    "common/symbols": "common/tables",
    "common/archive": "common/tables",
    "common/protocol": "common/shm common/parts",
    "common/helpers": "common/protocol",
    "common/output": "common/helpers",
    "rank": "common/output common/papi",
    "preload/annotations": "rank",
    "preload": "preload/annotations",
    "library/mpi": "rank",
    "library/api": "library/mpi common/task_profile",
    "node_monitor": "rank",
    "agent/sensors": "common/tables common/papi",
    "agent/meter": "agent/sensors",
    "agent/readers": "agent/meter common/protocol",
    "agent/attribution": "agent/meter common/protocol",
    "agent/share": "agent/meter common/shm",
    "agent/calibration": "common/helpers",
    "agent": "agent/readers agent/attribution agent/share agent/calibration node_monitor",
    "writer": "common/protocol common/store common/symbols common/archive",
    "analysis": "common/base",
    "analysis/fit": "common/shm",
    "analysis/calibration": "analysis/fit",
    "analysis/run": "analysis analysis/fit common/store common/symbols common/helpers",
    "analysis/job": "analysis/run",
    "analysis/comparison": "analysis/run",
    "analysis/tuning": "analysis",
    "analysis/usage": "analysis/run common/archive",
    "cli/shared": "analysis/run",
    "cli/report": "cli/shared analysis/job",
    "cli/compare": "cli/shared analysis/comparison",
    "cli/history": "cli/report cli/compare",
    "cli/export": "cli/report common/task_profile",
    "cli/usage": "cli/report analysis/usage",
    "cli/run": "cli/report rank common/archive",
    "cli/tune": "cli/run analysis/comparison analysis/tuning",
    "cli/sensors": "cli/shared agent/readers",
    "cli/calibrate": "cli/sensors agent/calibration analysis/calibration",
    "cli": "cli/shared",
}

# The only folders that may include these libraries' headers.
USERS = {"mpi.h": ("library/mpi", "library/api"), "hdf5.h": ("common/store",)}


def reachable_folders() -> dict[str, set[str]]:
    """A folder can name only those above it in MAY_INCLUDE, so there can be no cycle."""
    reachable: dict[str, set[str]] = {}
    for folder, others in MAY_INCLUDE.items():
        reachable[folder] = {folder}.union(*(reachable[other] for other in others.split()))
    return reachable


def faults_in(src: Path) -> Iterator[str]:
    reachable = reachable_folders()
    for path in sorted(src.rglob("*.[chS]")):
        folder = str(path.parent.relative_to(src))
        if folder not in reachable:
            yield f"{path}: its folder is not in MAY_INCLUDE"
            continue
        for header in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', path.read_text(), re.MULTILINE):
            is_own = (src / header).exists()
            if header.startswith(".") or (is_own and str(Path(header).parent) not in reachable[folder]) or \
                    folder not in USERS.get(header, (folder,)):
                yield f"{path}: {folder} may not include {header}"


if __name__ == "__main__":
    source_folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent.parent / "src"
    sys.exit("\n".join(faults_in(source_folder)) or 0)
