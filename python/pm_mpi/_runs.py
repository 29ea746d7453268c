"""The calls that open, mark and close a run. pm_mpi_lib.h describes each."""
from __future__ import annotations

import math
import os
from ctypes import c_double
from typing import Any, NamedTuple

from ._library import JOB, Scope, Status, library

# Looking a status up is several times quicker than calling the enumeration.
STATUSES = {int(status): status for status in Status}


class OpenRun:
    """What `open` returns. As a context manager, it closes the run, and then holds the status of that."""

    def __init__(self, status: Status) -> None:
        self.status = status
        self._is_own = status not in (Status.ALREADY_OPEN, Status.NOT_INITIALISED, Status.BAD_ARGUMENT)

    def __enter__(self) -> OpenRun:
        return self

    def __exit__(self, exception: type[BaseException] | None, *_: object) -> None:
        # The other ranks may be waiting for this one somewhere else, so after an exception the wait is short.
        if self._is_own:
            self.status = STATUSES[(library().close_after_exception if exception else library().close)()]


def open(path: str | os.PathLike[str] = "pm_mpi.h5", comm: Any = None) -> OpenRun:
    """Starts a run on every rank, or on those of an mpi4py communicator. Starts MPI if nothing else has."""
    calls, name = library(), os.fsencode(path)
    calls.start_mpi()
    return OpenRun(STATUSES[calls.open(name) if comm is None else calls.open_comm(comm.py2f(), name, len(name))])


def close() -> Status:
    """Ends the run on every rank, and waits until its file is complete."""
    return STATUSES[library().close()]


def monitor(step: int, substep: int = 1) -> Status:
    """A mark: ends the substep that began at the previous mark. Every rank makes the same marks."""
    return STATUSES[library().monitor(step, substep)]


def record(step: int, substep: int = 1, initial_sync: bool = False, initial_rec: bool = False) -> Status:
    """A mark, after a barrier if `initial_sync` is set. With `initial_rec` too, the wait counts in no substep."""
    return STATUSES[library().record(step, substep, bool(initial_sync), bool(initial_rec))]


def name_substep(substep: int, name: str) -> Status:
    return STATUSES[library().name_substep(substep, os.fsencode(name))]


def add_work(amount: float, unit: str) -> Status:
    """Adds to the job's useful work, as rank 0 counts it."""
    return STATUSES[library().add_work(float(amount), os.fsencode(unit))]


class Energy(NamedTuple):
    joules: float
    seconds: float


def energy(scope: Scope = JOB) -> Energy:
    """The latest known energy since open, and the time for which it holds. The energy is NaN while any of it is not
    being measured, since there is no status to say so."""
    joules, seconds = c_double(math.nan), c_double(math.nan)
    status = library().energy(scope, joules, seconds)
    return Energy(joules.value if status == Status.OK else math.nan, seconds.value)
