"""What a run says that measuring it cost, against what the kernel and the program saw."""
import os
import signal
import sys
import time
from pathlib import Path

import pytest
from harness.helpers import cpu_seconds, helper_of, survivors
from harness.launched import RUN, unmodified
from harness.machine import Machine
from harness.power import Steady

pytestmark = pytest.mark.light
HELPERS = ("node", "reader", "node-monitor", "writer")


@pytest.fixture
def node(cluster):
    cluster.add(Machine("cray node=600", Steady()))
    return cluster


@pytest.mark.sanitized
def test_a_linked_run_records_its_wait_at_open_and_its_time_in_marks(node):
    job, _ = node.measure(1, "open marks,200000 sleep,500 close")
    overhead, (open_start, open_end), (start, end) = node.json("report")["overhead"], *map(job.times, ("open", "marks"))
    assert 0.5 * (open_end - open_start) < overhead["open_s"] <= open_end - open_start + 1e-5
    # No mark takes under a nanosecond, and a sample stands for calls that may have been quicker.
    assert 200000e-9 < overhead["in_rank_s"] < 3 * (end - start)
    text = node.command("report").stdout
    assert "What measuring cost" in text and "(sampled)" in text


def test_the_helpers_time_is_all_that_the_kernel_counted(cluster):
    layout = {"a001": 1, "b001": 1}
    for host in layout:
        cluster.add(Machine.named("frontier"), host)
    job = cluster.start(layout, *RUN, unmodified(), "steps,1,1", "sleep,4000").wait_for("sum")
    time.sleep(2.5)
    so_far_s = cpu_seconds(cluster, *HELPERS)
    job.finish()
    rows = cluster.result().overhead
    assert list(rows["node"]) == [0, 1] and all(rows["open_s"] > 0.1) and all(rows["in_rank_s"] < 0.1)
    assert so_far_s < rows["helpers_s"].sum() < 3 * so_far_s
    assert cluster.json("report")["overhead"]["helpers_s"] == pytest.approx(rows["helpers_s"].mean())


def test_sampling_counts_as_time_in_the_rank(node):
    node.run(1, *RUN, "--functions", sys.executable, "-c", "sum(i * i for i in range(10**7))")
    [rank] = node.result().ranks
    # No sample takes under 0.1 us, and there is one at least every 10 ms.
    assert 1e-5 < node.json("report")["overhead"]["in_rank_s"] / rank["cpu_time_s"] < 0.2


def has_process_descriptors():
    try:
        os.close(os.pidfd_open(os.getpid()))
    except OSError:
        return False
    return True


@pytest.mark.skipif(not has_process_descriptors(), reason="needs Linux 5.3")
def test_a_node_monitor_with_no_marks_sleeps_between_seconds_and_wakes_when_the_program_is_killed(node):
    job = node.spawn([*RUN, unmodified(), "steps,1,1", "sleep,60000"]).wait_for("sum")
    begun, monitor = time.monotonic(), helper_of(node, "node-monitor")

    def sleeps():
        return int(Path(f"/proc/{monitor.pid}/status").read_text().split("voluntary_ctxt_switches:")[1].split()[0])

    time.sleep(2)
    before = sleeps()
    time.sleep(4.65)
    # It would poll ten times a second, and be woken by each write too.
    assert sleeps() - before < 46
    os.kill(job.process.pid, signal.SIGKILL)
    age = time.monotonic() - begun
    assert survivors(node, 10) == []
    report = node.json("report")
    assert age - 0.05 < report["time_s"] < age + 0.3 and report["power_w"] == pytest.approx(600, rel=0.02)
