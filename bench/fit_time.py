"""The time that the fit adds to a report, on synthetic files with as many windows as a real run keeps."""
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np
from harness import install
from harness.synthetic_loop import WINDOW_S, write_loop
from showing import show

LENGTHS_S, WATTS = np.array([0.04, 0.012, 0.025]), np.array([520, 260, 400])
DELAY_S, TICK_S, MOST_WINDOWS = 0.03, 0.1, 1024


def write_cray_loop(path: Path, seconds: float, nodes: int) -> None:
    """Each of its three phases is both a substep and a region, so each of a node's three meters is fitted twice."""
    random = np.random.default_rng(1)
    steps = int(seconds / LENGTHS_S.sum())
    lengths = np.tile(LENGTHS_S, steps) * random.uniform(0.83, 1.17, 3 * steps)
    edges, joules = (np.cumsum([0, *values]) for values in (lengths, lengths * np.tile(WATTS, steps)))
    times = np.arange(0, edges[-1] + TICK_S, TICK_S)
    readings = [np.floor(share * np.interp(times - DELAY_S, edges, joules)) for share in (1, 0.6, 0.15)]
    windows = int(edges[-1] // WINDOW_S) + 1
    kept = np.sort(random.choice(windows, min(windows, MOST_WINDOWS), replace=False))
    write_loop(path, edges, len(WATTS), times, readings, nodes, kept, has_regions=True)


def seconds_to_report(*arguments: object) -> float:
    times = []
    for _ in range(3):
        start = time.monotonic()
        subprocess.run([install.COMMAND, "report", *map(str, arguments)], stdout=subprocess.DEVNULL, check=True)
        times.append(time.monotonic() - start)
    return statistics.median(times)


def fit() -> None:
    cases = [("5 minutes on one node", 300, 1, 2), ("an hour on 4 nodes", 3600, 4, 2),
             ("a day on 12 nodes", 86400, 12, 10)]
    for name, seconds, nodes, target_s in cases:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "run.h5"
            write_cray_loop(path, seconds, nodes)
            known_s, unknown_s = seconds_to_report("--delay", f"{DELAY_S}s", path), seconds_to_report(path)
            with h5py.File(path, "r+") as file:
                del file["fit_updates"], file["fit_stretches"]
            show(f"report of {name}", f"{known_s:.2f} s with the delay known, {unknown_s:.2f} s without; "
                 f"{seconds_to_report(path):.2f} s with no fit", f"target under {target_s}")
