"""Regions, as context managers and as decorators."""
from __future__ import annotations

import functools
import inspect
import os
from typing import Any, Callable, TypeVar, cast

from ._library import library

Function = TypeVar("Function", bound=Callable[..., Any])


class Region:
    """Holds no state of a visit, so one object serves any thread, and may be inside itself."""
    __slots__ = ("_name", "_variant", "_begin", "_end")

    def __init__(self, name: str, variant: str) -> None:
        if not isinstance(name, str):
            raise TypeError('a region needs a name, as in @pm_mpi.region("solve")')
        self._name, self._variant = os.fsencode(name), os.fsencode(variant)
        # A decorator is made at import, when it is too early to load the library beside mpi4py.
        self._begin: Callable[[bytes, bytes], int] = self._load_and_begin
        self._end: Callable[[bytes], int]

    def _load_and_begin(self, name: bytes, variant: bytes) -> int:
        self._end = library().region_end
        # The call without a variant ignores its second argument.
        self._begin = library().region_begin_variant if variant else library().region_begin
        return self._begin(name, variant)

    def __enter__(self) -> None:
        self._begin(self._name, self._variant)

    def __exit__(self, kind: object, exception: object, traceback: object) -> None:
        self._end(self._name)

    def __call__(self, function: Function) -> Function:
        if inspect.isgeneratorfunction(function) or inspect.iscoroutinefunction(function) or \
                inspect.isasyncgenfunction(function):
            raise TypeError(f"{function.__name__} returns before it does its work, so a region around it would be "
                            "empty. Use `with pm_mpi.region(...)` inside it")

        @functools.wraps(function)
        def in_region(*arguments: Any, **keywords: Any) -> Any:
            with self:
                return function(*arguments, **keywords)

        return cast(Function, in_region)


@functools.lru_cache(maxsize=1024)
def region(name: str, variant: str = "") -> Region:
    """A named span of this thread's work: `with pm_mpi.region("solve"):`, or `@pm_mpi.region("solve")`."""
    return Region(name, variant)
