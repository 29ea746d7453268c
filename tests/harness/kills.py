"""Kills a rank of a running job, and looks at what is left."""
import os
import signal
import subprocess
import time

from . import install
from .helpers import helper_of, survivors


def driver():
    return install.build("tests/programs/driver.c", *install.HDF5_FLAGS, "-lm")


def kill_and_read(cluster, layout, rank, after_s, script, helper=None, **settings):
    """Returns the report, the run's age at the kill, and the job. `helper` is the role and host of a first victim,
    which the job outlives by a second."""
    for file in cluster.folder.glob("*.h5"):
        file.unlink()
    job = cluster.start(layout, driver(), f"{rank}:pid", "open", *script.split(), **settings).wait_for("open")
    opened = job.times("open")[1]
    time.sleep(max(0, opened + after_s - time.monotonic()))
    if helper:
        os.kill(helper_of(cluster, *helper).pid, signal.SIGKILL)
        age_s = time.monotonic() - opened
        time.sleep(1)
    assert job.process.poll() is None, job.stderr
    os.kill(job.wait_for("pid").statuses("pid")[0], signal.SIGKILL)
    if not helper or helper[0] != "writer":
        age_s = time.monotonic() - opened
    job.finish(status=None)
    assert survivors(cluster) == []
    # Every row of a long table would take h5dump minutes.
    path = cluster.folder / "pm_mpi.h5"
    subprocess.run(["h5dump", *["-H"] * (path.stat().st_size > 2**23), path], stdout=subprocess.DEVNULL, check=True)
    report = cluster.json("report")
    assert report["complete"] is False
    return report, age_s, job
