"""Numba compilation, with a disk cache that is never stale and safe between processes."""

import hashlib
import inspect
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from filelock import FileLock
from numba import njit
from numba.core import caching

from rollmill._paths import cache_folder
from rollmill.sampling.sources import source_digest

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they go without Numba's runtime and its atomic reference counts.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and cannot allocate arrays."""
    dispatcher = njit(**_OPTIONS)(function)
    if _kernel_folder() is not None:
        dispatcher._cache = _LockedCache(function)
    return cast(Function, dispatcher)


def inline(function: Function) -> Function:
    """Compile a small helper into each kernel that calls it."""
    return cast(Function, njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))


def subroutine(function: Function) -> Function:
    """Compile a helper with a loop of its own, which only kernels call."""
    return cast(Function, njit(no_cpython_wrapper=True, **_OPTIONS)(function))


@cache
def _kernel_folder() -> Path | None:
    # Numba notices edits to a kernel's own file only, so the folder is named after all of them.
    return cache_folder(f"kernels/{source_digest()}")


class _Locator(caching._CacheLocator):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any], file: str) -> None:
        self._function = function
        self._py_file = file

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> "_Locator":
        return cls(function, file)

    def get_cache_path(self) -> str:
        return str(_kernel_folder())

    def get_source_stamp(self) -> str:
        return hashlib.sha256(Path(inspect.getfile(self._function)).read_bytes()).hexdigest()

    def get_disambiguator(self) -> str:
        return self._function.__module__


class _Files(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Locator,)


class _LockedCache(caching.FunctionCache):  # type: ignore[misc]
    """Unlocked, two processes can file different code under one name. A broken cache is a miss."""

    _impl_class = _Files

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(OSError), self._lock():
            try:
                return super().load_overload(signature, context)
            except (pickle.UnpicklingError, EOFError):
                self.flush()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError), self._lock():
            super().save_overload(signature, compiled)

    def _lock(self) -> FileLock:
        return FileLock(Path(self.cache_path) / "lock", timeout=30)
