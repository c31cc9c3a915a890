"""Numba compilation, with a disk cache that is never stale and safe between processes."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from rollmill.sampling.internals.dispatchers import keep_on_disk, without_runtime
from rollmill.sampling.sources import file_digest

Function = TypeVar("Function", bound=Callable[..., Any])

# Unless it is told otherwise, Numba forces inline all that an inline helper calls.
_OPTIONS = {"nogil": True, "error_model": "numpy", "forceinline": False}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and cannot allocate arrays."""
    dispatcher = without_runtime(function, **_OPTIONS)
    file = Path(function.__code__.co_filename)
    # The sources say nothing of what a closure holds.
    if file.is_file() and function.__closure__ is None:
        name = f"{function.__module__}:{function.__qualname__}:{function.__code__.co_firstlineno}"
        keep_on_disk(dispatcher, f"{name} {file_digest(file)}")
    return cast(Function, dispatcher)


def inline(function: Function) -> Function:
    """Compile a small helper into each kernel that calls it."""
    options = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}
    return cast(Function, without_runtime(function, **options))


def subroutine(function: Function) -> Function:
    """Compile a helper with a loop of its own, which only kernels call."""
    return cast(Function, without_runtime(function, no_cpython_wrapper=True, **_OPTIONS))
