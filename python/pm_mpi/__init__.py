"""pm_mpi measures the energy of each step of a job.

    with pm_mpi.open("run.h5"):
        for step in range(1, steps + 1):
            with pm_mpi.region("solve"):
                solve()
            pm_mpi.monitor(step)
        joules, seconds = pm_mpi.energy()

    pm_mpi.load("run.h5").regions
"""
from ._files import Run, load
from ._library import JOB, NODE, Scope, Status
from ._regions import Region, region
from ._runs import Energy, OpenRun, add_work, close, energy, monitor, name_substep, open, record

__all__ = ["JOB", "NODE", "Energy", "OpenRun", "Region", "Run", "Scope", "Status", "add_work", "close", "energy",
           "load", "monitor", "name_substep", "open", "record", "region"]
