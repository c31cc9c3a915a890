"""A copy of a function with all that it reads, as bytes that need none of the user's files.

Whoever plays, here or on a cluster, plays a copy. So the user's own objects are never changed,
and a constant that a notebook changes later cannot alter a cell that is under way.
"""

import builtins
import functools
import hashlib
import io
import linecache
import marshal
import pickle
import sys
import threading
from collections.abc import Callable, Sequence
from enum import EnumType
from pathlib import Path
from types import CellType, CodeType, FrameType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from rollmill.usercode.bytecode import Import
from rollmill.usercode.fingerprint import (
    CACHED,
    Fingerprint,
    attributes_of,
    closure_of,
    imports_of,
    in_fixed_order,
    is_jitted,
    registry_of,
)
from rollmill.usercode.generators import fetch, numpy_with_stand_ins, stand_in_for
from rollmill.usercode.sources import is_own, source_of

_IMPORTS, _RECURSION_LIMIT = "__rollmill_imports__", "__rollmill_recursion_limit__"
# cloudpickle's list of modules to copy is one for the whole process.
_LOCK = threading.Lock()


def is_in_copy(frame: FrameType) -> bool:
    return _IMPORTS in frame.f_globals


def recursion_limit_of(function: FunctionType) -> int:
    """Return the limit under which Python plays a function. A copy has its file's own."""
    limit: int = function.__globals__.get(_RECURSION_LIMIT, sys.getrecursionlimit())
    return limit


def without_numba(functions: list[Callable[..., Any]]) -> list[Callable[..., Any]]:
    """Return the functions, or if they reach one with `@njit`, copies where it is plain Python."""
    found = Fingerprint({"functions": functions})
    return pickle.loads(take_snapshot(functions, found)) if found.has_jitted else functions


def take_snapshot(value: object, fingerprint: Fingerprint) -> bytes:
    """Pickle a value that the fingerprint covers. `pickle.loads` makes a copy."""
    file = io.BytesIO()
    names = {each.__module__ for each in (*fingerprint.functions, *fingerprint.classes)}
    with _LOCK:
        names -= cloudpickle.list_registry_pickle_by_value()
        modules = [sys.modules[name] for name in names & sys.modules.keys()]
        modules = [module for module in modules if is_own(module) and module.__name__ in names]
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            _Pickler(file, fingerprint).dump(value)
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)
    return pickle.dumps(_Made(_restored, file.getvalue()))


class _Made:
    """Unpickles as the result of a call, once however often it is met."""

    def __init__(self, make: Callable[..., object], *arguments: object) -> None:
        self._call = make, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self._call


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO, fingerprint: Fingerprint) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._fingerprint = fingerprint
        self._shared: dict[int, _Made] = {}
        # Kept alive, so that their ids stay their own.
        self._kept: list[object] = []

    def persistent_id(self, value: Any) -> object:
        """Replace what pickle does not let `reducer_override` see."""
        if type(value) not in (set, frozenset):
            return None
        # A set's order depends on the order that it was filled in, which must not vary.
        self._kept.append(value)
        return self._shared.setdefault(id(value), _Made(type(value), in_fixed_order(value)))

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, FunctionType) and is_own(value):
            return self._reduce_function(value)
        if isinstance(value, FunctionType) and (registry := registry_of(value)):
            return functools.singledispatch, (registry[object],), registry, None, None, _register
        if isinstance(value, ModuleType) and is_own(value):
            variables = self._fingerprint.read_from(vars(value))
            return _itself, (self._module(vars(value)),), variables, None, None, _fill_module
        if stand_in := stand_in_for(value):
            return fetch, stand_in[:]
        if value is np and self._fingerprint.has_generators:
            return numpy_with_stand_ins, ()
        if isinstance(value, CACHED) and value.__wrapped__ in self._fingerprint.functions:
            return _cached, (value.__wrapped__, value.cache_parameters())
        if is_jitted(value):
            return _itself, (value.py_func,)
        if type(value) is functools.cached_property:
            return functools.cached_property, (value.func,), {"attrname": value.attrname}
        reduced = super().reducer_override(value)
        if isinstance(value, type) and isinstance(reduced, tuple) and len(reduced) > 2:
            # With its tracking id, a class would be unpickled here by overwriting the original.
            make, (*arguments, _tracking_id, extra), *rest = reduced
            if isinstance(value, EnumType):
                # cloudpickle gives a member only its name and value.
                members: dict[str, Any] = dict(value.__members__)
                attributes = {name: attributes_of(member) for name, member in members.items()}
                rest = [(rest[-1], rest[0], attributes), None, None, _fill_enum]
            elif self._fingerprint.may_have_sets and self._is_hashed_by_address(value):
                make = functools.partial(_with_equal_hashes, make)
            return make, (*arguments, None, extra), *rest
        return reduced

    def _is_hashed_by_address(self, base: type) -> bool:
        kinds: list[Any] = [base, *(k for k in self._fingerprint.classes if base in k.__mro__)]
        return all(k.__hash__ is object.__hash__ and k.__eq__ is object.__eq__ for k in kinds)

    def _module(self, scope: dict[str, Any]) -> _Made:
        made = _Made(_new_module, scope.get("__name__") or "own", sys.getrecursionlimit())
        return self._shared.setdefault(id(scope), made)

    def _reduce_function(self, function: FunctionType) -> tuple[Any, ...]:
        source = source_of(function)
        cells = [
            self._shared.setdefault(id(cell), _Made(_new_cell))
            for cell in function.__closure__ or ()
        ]
        copied = (
            "__name__",
            "__qualname__",
            "__defaults__",
            "__kwdefaults__",
            "__dict__",
            "__doc__",
        )
        contents = (
            self._fingerprint.globals_of(function),
            closure_of(function),
            {
                tuple(key): each
                for key, each in imports_of(function).items()
                if is_own(each) or each is np or stand_in_for(each)
            },
            {name: getattr(function, name) for name in copied},
        )
        code, module = marshal.dumps(function.__code__), self._module(function.__globals__)
        arguments = code, source and source.text, module, cells
        return _new_function, arguments, contents, None, None, _fill_function


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, replacement: object) -> object:
        return replacement


def _restored(pickled: bytes) -> object:
    return _Unpickler(io.BytesIO(pickled)).load()


def _with_equal_hashes(make_class: Callable[..., Any], *arguments: object) -> object:
    """Addresses differ between runs. With one hash, a set's order follows from its history."""
    kind = make_class(*arguments)
    # It is called with no argument, and so gives 0 without running any Python.
    kind.__hash__ = int
    return kind


def _fill_enum(kind: Any, contents: tuple[Any, ...]) -> None:
    fill_class, state, attributes = contents
    fill_class(kind, state)
    for name, member in kind.__members__.items():
        vars(member).update(attributes[name])


def _itself(value: object) -> object:
    return value


def _cached(function: Callable[..., Any], options: dict[str, Any]) -> object:
    return functools.lru_cache(**options)(function)


def _register(dispatcher: Any, registry: dict[type, Any]) -> None:
    for kind, function in registry.items():
        dispatcher.register(kind, function)


def _new_cell() -> CellType:
    return CellType()


def _new_module(name: str, recursion_limit: int) -> ModuleType:
    own: dict[tuple[Any, ...], ModuleType] = {}

    def find(
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        key = Import(name, tuple(fromlist or ()), level)
        return own.get(key) or builtins.__import__(name, globals, locals, key.names, level)

    module = ModuleType(name)
    replaced = {"__import__": find, "print": _print}
    vars(module).update({"__builtins__": vars(builtins) | replaced, _IMPORTS: own})
    vars(module)[_RECURSION_LIMIT] = recursion_limit
    return module


def _print(*values: object, **options: Any) -> None:
    """Keep a user's prints out of the JSON on standard output."""
    print(*values, **{"file": sys.stderr, **options})


def _fill_module(module: ModuleType, variables: dict[str, Any]) -> None:
    vars(module).update(variables)


def _new_function(
    marshalled: bytes, text: str | None, module: ModuleType, cells: list[CellType]
) -> FunctionType:
    code = marshal.loads(marshalled)
    if text is not None:
        # A name that no file has, so that nothing on this machine's disk is taken for the source.
        digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
        file = f"<{digest}>/{Path(code.co_filename).name}"
        linecache.cache[file] = len(text), None, io.StringIO(text).readlines(), file
        code = _moved(code, file)
    return FunctionType(code, vars(module), closure=tuple(cells))


def _moved(code: CodeType, file: str) -> CodeType:
    inner = (_moved(each, file) if isinstance(each, CodeType) else each for each in code.co_consts)
    return code.replace(co_filename=file, co_consts=tuple(inner))


def _fill_function(function: FunctionType, contents: tuple[dict[Any, Any], ...]) -> None:
    variables, closure, imports, attributes = contents
    function.__globals__.update(variables)
    function.__globals__[_IMPORTS].update(imports)
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        if name in closure:
            cell.cell_contents = closure[name]
    for name, value in attributes.items():
        setattr(function, name, value)
