"""Times a region in Python, beside a context manager that does nothing. Prints JSON."""
import contextlib
import json
import timeit

import pm_mpi

COUNT = 200_000
nothing = contextlib.nullcontext()


def in_region() -> None:
    for _ in range(COUNT):
        with pm_mpi.region("solve"):
            pass


def in_nothing() -> None:
    for _ in range(COUNT):
        with nothing:
            pass


with pm_mpi.open("python.h5"):
    seconds = {loop.__name__: sorted(timeit.repeat(loop, number=1))[2] / COUNT for loop in (in_region, in_nothing)}
print(json.dumps(seconds))
