import contextlib

import numpy as np
import pytest
from harness import network
from harness.cluster import Cluster, can_emulate_nodes
from harness.fuse_mount import Mount, can_mount
from harness.helpers import survivors
from harness.kills import driver
from harness.mirror import SLOW_TICK
from harness.result import Result

# These mostly sleep, or measure no energy, so several may run at once.
LIGHT = {"agent", "annotations", "archive", "bad_input", "capture", "command", "compare", "counters", "cross_checks",
         "delay", "disks", "export", "faults", "findings", "gates", "gpus", "job_control", "join", "launcher",
         "machines", "no_harm", "other_suites", "pages", "parts", "programs", "python", "report", "report_steps",
         "sentences", "shared_nodes", "so_far", "substep_names", "tune", "usage", "work", "wrapping"}


def pytest_configure(config):
    config.addinivalue_line("markers", "every_mpi: depends on the MPI, so it is run under each")
    config.addinivalue_line("markers", "light: may run beside others like it")
    config.addinivalue_line("markers", "quick: is in the subset that `tools/test quick` runs")
    config.addinivalue_line("markers", "sanitized: is also run against builds with sanitizers")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.stem.removeprefix("test_") in LIGHT:
            item.add_marker("light")


@pytest.fixture(scope="session", autouse=True)
def confined_jobs():
    if not network.can_confine_jobs():
        pytest.skip(network.UNAVAILABLE)


class DrivenCluster(Cluster):
    """Runs tests/programs/driver.c."""

    def drive(self, layout, script, before=(), **settings):
        if not isinstance(layout, int) and not can_emulate_nodes():
            pytest.skip("emulated nodes need user namespaces")
        return self.start(layout, *before, driver(), *script.split(), **settings)

    def add(self, machine, host="local", **options):
        """A fast meter's files are worked out as they are read, as RAPL's are, unless `options` ask for a mirror. A
        mirrored file is out of date while its thread is held up, which may be several percent of a short run."""
        is_fast = any(file.tick and file.tick < SLOW_TICK for file in machine.files.values())
        return super().add(machine, host, **(options or ({"server": Mount} if is_fast and can_mount() else {})))

    def mount(self, machine):
        """Adds a machine whose reads can be made to fail or hang."""
        if not can_mount():
            pytest.skip("FUSE can't mount here")
        return self.add(machine, server=Mount)

    def result(self, name="pm_mpi.h5"):
        return Result(self.folder / name).check_shape()

    def measure(self, layout, script, **settings):
        return self.drive(layout, script, **settings).finish(), self.result()

    def truth(self, job, result, figure="energy_j", hosts=None):
        """The true energy up to each row; of a long table, up to the first and the last."""
        start = job.times("open")[1]
        times = result.records["time_s"] if len(result.records) < 1000 else result.records["time_s"][[0, -1]]
        return sum(np.array([self.machines[host].joules(figure, start, start + time) for time in times])
                   for host in hosts or self.machines)

    def release(self):
        """Ends the driver's "await,go"."""
        (self.folder / "go").touch()


@pytest.fixture
def cluster(tmp_path):
    with contextlib.closing(DrivenCluster(tmp_path)) as cluster:
        yield cluster
    assert survivors(cluster) == []
    assert [report.read_text() for report in tmp_path.glob("sanitizer.*")] == []
