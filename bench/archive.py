"""The time and memory of `pm-mpi usage` on a large archive, beside those of merely reading its files."""
import json
import os
import random
import subprocess
import tempfile
import time
from pathlib import Path

from harness import install
from harness.summaries import write_summary
from showing import show

SUMMARIES = int(os.environ.get("SUMMARIES", 1_000_000))


def fill(folder: Path, count: int) -> None:
    """A month of 6000 nodes and 2000 users. Each run is a job of its own, which is the dearest case."""
    chance = random.Random(1)
    for _ in range(count):
        user, first = chance.randrange(2000), chance.randrange(5000)
        nodes = chance.choices([1, 2, 4, 16, 128], [60, 15, 15, 9, 1])[0]
        half = (nodes + 1) // 2
        ranges = [(first, half), (first + half + chance.randrange(1, 500), nodes - half)]
        hosts = ",".join(f"{start:06}-{start + length - 1:06}" for start, length in ranges if length)
        write_summary(folder, chance.uniform(0, 720), chance.expovariate(1), chance.uniform(300, 700), f"nid[{hosts}]",
                      nodes, user=f"user{user}", account=f"project{user // 10}", program=f"app{user % 300}",
                      exit_status=int(chance.random() < 0.1), busy_cpus=chance.uniform(1, 128))


def measure(command: list[str]) -> tuple[float, float, bytes]:
    """Returns seconds, peak megabytes and the output. Linux never gives a peak below this script's own size."""
    start = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        output = process.stdout.read()
        peak_kb = os.wait4(process.pid, 0)[2].ru_maxrss
    return time.monotonic() - start, peak_kb / 1024, output


def archive() -> None:
    with tempfile.TemporaryDirectory() as folder:
        written = 0
        for count in (SUMMARIES // 10, SUMMARIES):
            fill(Path(folder), count - written)
            written = count
            reading_s = measure(["sh", "-c", 'find "$0" -type f -exec cat {} + >/dev/null', folder])[0]
            seconds, megabytes, output = measure([install.COMMAND, "usage", "--json", folder])
            assert json.loads(output)["runs"] == count
            show(f"usage of {count:,} summaries",
                 f"{seconds:.1f} s, {seconds / reading_s:.2f} times that of cat; {megabytes:.0f} MB",
                 "target for a million: 60 s and 256 MB")
