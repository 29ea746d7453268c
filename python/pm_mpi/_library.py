"""The C library, which is loaded at the first call that needs it, and the start and end of its MPI."""
from __future__ import annotations

import atexit
import ctypes
import enum
import functools
import os
import sys
import warnings
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64
from typing import Any, Callable

from . import _installation

LIBRARY_NAME = "libpmmpi.so.7"


class Status(enum.IntEnum):
    """What a call returns, as in pm_mpi_lib.h. No status is a reason to stop the job."""
    OK = 0
    NOT_INITIALISED = 1
    BLADE_RESTART = 2
    COUNTER_ERROR = 3
    ALREADY_OPEN = 4
    BAD_ARGUMENT = 5
    FILE_ERROR = 6
    UNEQUAL_MARKS = 7
    NO_RESOURCES = 8
    NO_CHOICE = 9
    CONCURRENT_CALL = 10
    UNSURE_CHOICE = 11


class Scope(enum.IntEnum):
    JOB = 0
    NODE = 1


JOB, NODE = Scope.JOB, Scope.NODE
Call = Callable[..., int]


def run_unmeasured(cause: str) -> None:
    warnings.warn(f"pm_mpi: {cause}. The job runs unmeasured.", RuntimeWarning, stacklevel=2)


def mpi4py_has_started() -> bool:
    module = sys.modules.get("mpi4py.MPI")
    return module is not None and module.Is_initialized() and not module.Is_finalized()


class Library:
    """Without a library that can be used, every call does nothing."""

    def __init__(self) -> None:
        self.path: str | None = _installation.library(LIBRARY_NAME)
        try:
            if not ctypes.PyDLL(self.path).pm_mpi_python_has_own_mpi(mpi4py_has_started()):
                self.path = None
                run_unmeasured("mpi4py was built with another MPI than pm_mpi was")
        except (OSError, AttributeError) as error:
            self.path = None
            run_unmeasured(f"{error}. Put the pm-mpi of a matching installation on the PATH")
        self.open = self.bind("pm_mpi_open", c_char_p, may_wait=True)
        self.open_comm = self.bind("pm_mpi_fortran_open_comm", c_int, c_char_p, c_int, may_wait=True)
        self.monitor = self.bind("pm_mpi_monitor", c_int64, c_int, may_wait=True)
        self.record = self.bind("pm_mpi_record", c_int64, c_int, c_int, c_int, may_wait=True)
        self.close = self.bind("pm_mpi_close", may_wait=True)
        self.close_after_exception = self.bind("pm_mpi_python_close_after_exception", may_wait=True)
        self.name_substep = self.bind("pm_mpi_name_substep", c_int, c_char_p)
        self.add_work = self.bind("pm_mpi_add_work", c_double, c_char_p)
        self.energy = self.bind("pm_mpi_energy", c_int, POINTER(c_double), POINTER(c_double))
        # Regions pass only bytes, which need no conversion, and declared types would add to their cost.
        self.region_begin = self.bind("pm_mpi_region_begin")
        self.region_begin_variant = self.bind("pm_mpi_region_begin_variant")
        self.region_end = self.bind("pm_mpi_region_end")

    def bind(self, name: str, *types: Any, may_wait: bool = False) -> Call:
        """A call that may wait lets Python's other threads run."""
        if self.path is None:
            return lambda *_: Status.NO_RESOURCES
        call = getattr((ctypes.CDLL if may_wait else ctypes.PyDLL)(self.path), name)
        if types:
            call.argtypes = types
        return call

    def start_mpi(self) -> None:
        """Does nothing if the program, or mpi4py, has started MPI."""
        if self.path is not None and self.bind("pm_mpi_python_start_mpi", may_wait=True)():
            atexit.register(self.stop_mpi, os.getpid())

    def stop_mpi(self, starter: int) -> None:
        """A forked child must leave its parent's MPI alone."""
        if os.getpid() == starter:
            self.bind("pm_mpi_python_stop_mpi", may_wait=True)()


@functools.lru_cache(maxsize=None)
def library() -> Library:
    return Library()
