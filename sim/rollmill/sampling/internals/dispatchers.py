"""Numba's dispatchers, with options and a disk cache that its public interface does not offer."""

import pickle
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import llvmlite
import numba
import numpy as np

from rollmill._paths import cache_folder
from rollmill.sampling.cache import read_sealed, write_sealed
from rollmill.sampling.compilers import compilers_in_use
from rollmill.sampling.internals.pipeline import KernelCompiler
from rollmill.sampling.stopping import leave_if_abandoned

_FOLDER = "kernels"


def without_runtime(function: Callable[..., Any], **options: Any) -> Any:
    """Like `njit`, but the function cannot allocate, and pays for no atomic reference counts."""
    options |= {"no_cfunc_wrapper": True, "pipeline_class": KernelCompiler}
    return numba.njit(_nrt=False, **options)(function)


def keep_on_disk(dispatcher: Any, key: str) -> None:
    """Cache what a dispatcher compiles. The key must change with all that its code reads."""
    # Where Numba has moved these, every process compiles for itself.
    with suppress(ImportError, AttributeError):
        dispatcher._cache = _SealedCache(dispatcher._cache, key)
        dispatcher.compile = partial(_compile, dispatcher, dispatcher.compile, threading.RLock())


def _compile(dispatcher: Any, compile_here: Any, lock: Any, signature: Any) -> Any:
    """Have another process put the kernel in the cache first, where a run has such processes."""
    if compilers := compilers_in_use():
        function, cache = dispatcher.py_func, dispatcher._cache
        # Cells that need the same kernel wait for the first of them.
        with lock:
            if cache_folder(_FOLDER) and not cache.has(signature, dispatcher.targetctx):
                compilers.compile(function.__module__, function.__qualname__, signature)
        leave_if_abandoned()
    return compile_here(signature)


class _SealedCache:
    """One sealed file for each signature. With no index to share, processes need no lock."""

    def __init__(self, no_cache: Any, key: str) -> None:
        from numba.core import compiler, config, serialize, sigutils
        from numba.core.runtime import rtsys

        self._no_cache, self._runtime = no_cache, rtsys
        self._rebuild = compiler.CompileResult._rebuild
        self._reduce = compiler.CompileResult._reduce
        self._dumps = serialize.dumps
        self._normalize = sigutils.normalize_signature
        versions = (sys.version, numba.__version__, llvmlite.__version__, np.__version__)
        self._key = (key, versions, config.BOUNDSCHECK, int(config.OPT))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._no_cache, name)

    def has(self, signature: Any, context: Any) -> bool:
        return read_sealed(_FOLDER, self._entry(signature, context)) is not None

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Unpickling can raise anything, and compiling is always an answer.
        with suppress(Exception):
            if payload := read_sealed(_FOLDER, self._entry(signature, context)):
                # Numba's own cache loads all its typing rules here, which only compiling needs.
                self._runtime.initialize(context)
                return self._rebuild(context, *pickle.loads(payload))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            # Such code holds addresses that mean nothing in another process.
            if not compiled.library.has_dynamic_globals and not compiled.lifted:
                entry = self._entry(signature, compiled.target_context)
                write_sealed(_FOLDER, entry, self._dumps(self._reduce(compiled)))

    def _entry(self, signature: Any, context: Any) -> str:
        arguments, result = self._normalize(signature)
        processor = context.codegen().magic_tuple()
        return repr((self._key, processor, [_layout(kind) for kind in arguments], str(result)))


def _layout(kind: Any) -> Any:
    """Describe a type in full: its name leaves out a named tuple's fields."""
    parts = getattr(kind, "types", ())
    return str(kind), tuple(getattr(kind, "fields", ())), [_layout(part) for part in parts]
