"""Files with flipped bits, some of which make HDF5 itself crash."""
import json
import random

import pytest
from harness.synthetic import SAMPLE

pytestmark = pytest.mark.light


def test_a_file_that_crashes_its_reader_is_named_and_the_others_are_read(cluster):
    whole, chance = SAMPLE.read_bytes(), random.Random(1)
    # The headers and heaps, which hold sizes and addresses, follow these marks.
    starts = [0, whole.index(b"GCOL"), whole.index(b"time_s")]
    (cluster.folder / "runs").mkdir()
    (cluster.folder / "runs/whole.h5").write_bytes(whole)
    for number in range(150):
        damaged = bytearray(whole)
        damaged[chance.choice(starts) + chance.randrange(8, 1000)] ^= 1 << chance.randrange(8)
        (cluster.folder / f"runs/{number}.h5").write_bytes(damaged)
    job = cluster.command("history", "--json", "runs")
    assert "runs/whole.h5" in [run["file"] for run in json.loads(job.stdout)["runs"]]
    crashing = sorted({line.split()[3][:-1] for line in job.stderr.splitlines() if "reading it crashes" in line})
    if not crashing:
        pytest.skip("this HDF5 survives all the damage")
    assert f"cannot read {crashing[0]}: it is damaged" in cluster.command("report", crashing[0], status=1).stderr
