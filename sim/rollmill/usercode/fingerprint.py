"""A hash of a function and of everything that it reads: helpers, modules, classes and constants.

Comments, docstrings, annotations, layout and the names of files do not count. Nor does Python's
version, unless a function has no source, which leaves only its bytecode to go by. A short cut
applies only to the exact types that are listed here. Any other value counts by all that pickling
it would save, which is also all that a copy of it holds.
"""

import ast
import dataclasses
import functools
import hashlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from enum import Enum, EnumType
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from rollmill.usercode.bytecode import Import, mentions_in
from rollmill.usercode.failures import Place
from rollmill.usercode.generators import RANDOM, stand_in_for
from rollmill.usercode.outlines import may_make_sets_of_text, outline, types_in, without_debugging
from rollmill.usercode.reprs import lasting_repr
from rollmill.usercode.sources import definition_of, is_own

CACHED = type(functools.cache(print))
# Code that mentions one of these can reach a name without spelling it.
_REFLECTION = {"getattr", "hasattr", "vars", "dir", "globals", "eval", "exec", "__dict__"}
_REFLECTION |= {"attrgetter", "methodcaller"}
_SCALARS = {type(None), bool, float, complex, str, bytes, range, type(...)}
# The attributes that hold all there is to a wrapper around functions.
_WRAPPERS: dict[type, tuple[str, ...]] = {
    MethodType: ("__func__", "__self__"),
    property: ("fget", "fset", "fdel"),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    functools.cached_property: ("func",),
    CACHED: ("__wrapped__",),
}
# What Python and its libraries note in a class. It differs between versions, or has no effect.
_BOOKKEEPING = {"__module__", "__qualname__", "__doc__", "__dict__", "__weakref__", "_abc_impl"}
_BOOKKEEPING |= {"__annotations__", "__annotate__", "__annotate_func__", "__annotations_cache__"}
_BOOKKEEPING |= {"__firstlineno__", "__static_attributes__", "__slotnames__", "__orig_bases__"}
_BOOKKEEPING |= {"__dataclass_fields__", "__dataclass_params__", "__parameters__"}
_BOOKKEEPING |= {"__type_params__", "__protocol_attrs__", "__non_callable_proto_members__"}
_BOOKKEEPING |= {"__classdictcell__", "__abstractmethods__"}
_METHOD_MAKERS = {"dataclasses", "collections", "enum", "reprlib", "typing"}


class Fingerprint:
    """Walks all that some values can reach, and keeps what it found on the way."""

    def __init__(self, values: Mapping[str, object], *, debugging_counts: bool = True) -> None:
        self._debugging_counts = debugging_counts
        # Only the parts of a module that some code names are followed, and they may name more.
        self.names: set[str] = set()
        # The libraries that are used, and the types of plain values and of what literals make.
        self.libraries: set[str] = set()
        self.types: set[type] = set()
        # Whether `random` or NumPy's generators are used.
        self.has_generators = False
        self.has_jitted = False
        named = -1
        while named < len(self.names):
            named = len(self.names)
            self._parts: list[str] = []
            self._met: dict[int, tuple[int, object]] = {}
            self.functions: list[FunctionType] = []
            self.classes: list[type] = []
            self.cached: list[object] = []
            # A hash of each variable's value, by its name and where it is first read.
            self.variables: dict[tuple[str, Place | None], str] = {}
            for name, value in values.items():
                self._variable(name, value, None)
        self.has_generators |= "numpy" in self.libraries and "random" in self.names
        self.digest = _hash(self._parts)

    @property
    def may_have_sets(self) -> bool:
        return bool(self.types & {set, frozenset} or self.names & {"set", "frozenset"})

    @property
    def may_have_sets_of_text(self) -> bool:
        return may_make_sets_of_text(self.types, self.names)

    def read_from(self, scope: Mapping[str, Any]) -> dict[str, Any]:
        """Return the variables of a module that the code can read."""
        everything = not _REFLECTION.isdisjoint(self.names)
        return {
            name: scope[name]
            for name in sorted(scope)
            if name in self.names or (everything and not name.startswith("__"))
        }

    def globals_of(self, function: FunctionType) -> dict[str, Any]:
        scope = function.__globals__
        names = {path[0] for path in mentions_in(function.__code__).paths}
        if names & {"globals", "eval", "exec"}:
            return self.read_from(scope)
        return {name: scope[name] for name in sorted(names & scope.keys())}

    def _variable(self, name: str, value: object, place: Place | None) -> None:
        start = len(self._parts)
        self._parts.append(name)
        if name not in ("__name__", "__file__"):
            self._add(value)
        self.variables.setdefault((name, place), _hash(self._parts[start:]))

    def _add(self, value: Any) -> None:
        kind = type(value)
        self.types.add(kind)
        if kind is int or kind in _SCALARS:
            self._parts.append(hex(value) if kind is int else ascii(value))
        elif kind in (tuple, frozenset, set):
            self._add_all(kind.__name__, value if kind is tuple else in_fixed_order(value))
        elif id(value) in self._met:
            self._parts.append(f"#{self._met[id(value)][0]}")
        else:
            # Kept alive, so that its id stays its own.
            self._met[id(value)] = len(self._met), value
            self._add_object(value)

    def _add_all(self, label: str, values: Iterable[object]) -> None:
        self._parts.append(f"{label}(")
        for value in values:
            self._add(value)
        self._parts.append(")")

    def _add_object(self, value: Any) -> None:
        kind = type(value)
        if kind in (list, dict):
            self._add_all(kind.__name__, value.items() if kind is dict else value)
        elif (kind is np.ndarray or isinstance(value, np.generic)) and not value.dtype.hasobject:
            content = hashlib.sha256(value.tobytes()).hexdigest()
            self._parts.append(f"{kind.__name__} {value.dtype} {value.shape} {content}")
            self.libraries.add("numpy")
        elif kind is FunctionType and is_own(value):
            self._add_function(value)
        elif isinstance(value, type) and is_own(value):
            self._add_class(value)
        elif isinstance(value, ModuleType) and is_own(value):
            self._parts.append("module")
            for name, part in self.read_from(vars(value)).items():
                self._variable(name, part, None)
        elif stand_in := stand_in_for(value):
            # A generator's state does not count, since trials never draw from it.
            self.has_generators = True
            self._add_from_library(
                "random" if stand_in.module == RANDOM else "numpy", repr(stand_in[:])
            )
        elif isinstance(value, ModuleType):
            self._add_from_library(value.__name__, "")
        elif kind in _WRAPPERS:
            self.cached += [value] if kind is CACHED else []
            self._add_all(kind.__name__, [getattr(value, part) for part in _WRAPPERS[kind]])
        elif is_jitted(value):
            self.has_jitted = True
            self._add(value.py_func)
        elif isinstance(value, Enum) and value._name_ in kind.__members__:
            self._add_all(f"member {value._name_}", [kind])
        elif kind is FunctionType:
            # A decorator gives its wrapper the name of the user's function, and keeps that inside.
            self._add_from_library(value.__globals__.get("__name__"), value.__code__.co_qualname)
            self._add(registry_of(value) or closure_of(value))
        elif isinstance(value, type):
            self._add_from_library(value.__module__, value.__qualname__)
        else:
            self._add_by_pickle(value)

    def _add_from_library(self, module: object, name: str) -> None:
        library = str(module).partition(".")[0].lstrip("_")
        self.libraries.add(library)
        # A function may move within its library.
        self._parts.append(f"{library}.{name}" if name else str(module))

    def _add_function(self, function: FunctionType) -> None:
        code, definition = function.__code__, definition_of(function)
        mentions = mentions_in(code)
        self.functions.append(function)
        variables = self.globals_of(function) | closure_of(function)
        if definition and not self._debugging_counts:
            unread = _names_in(definition)
            definition = without_debugging(definition)
            unread -= _names_in(definition)
            variables = {name: each for name, each in variables.items() if name not in unread}
        self.names |= mentions.lines.keys()
        self.types |= types_in(definition) if definition else {float, str, ast.operator}
        self._parts.append(outline(definition) if definition else _bytecode(code))
        for name in sorted(self.names & {"__name__", "__qualname__", "__doc__"}):
            self._add(getattr(function, name))
        defaults = (function.__defaults__, function.__kwdefaults__)
        self._variable("a default value", defaults, Place(code.co_filename, code.co_firstlineno))
        for name, value in [*variables.items(), *vars(function).items()]:
            line = mentions.lines.get(name, code.co_firstlineno)
            self._variable(name, value, Place(code.co_filename, line))
        self._add_all("imports", imports_of(function).values())

    def _add_class(self, kind: type) -> None:
        self.classes.append(kind)
        self._add_all(
            f"class {kind.__name__}", [type(kind) if is_own(type(kind)) else None, *kind.__bases__]
        )
        if "__doc__" in self.names:
            self._add(kind.__doc__)
        if isinstance(kind, EnumType):
            self.types.add(Enum)
            members: Mapping[str, Any] = kind.__members__
            self._add([(name, each._value_, attributes_of(each)) for name, each in members.items()])
        if dataclasses.is_dataclass(kind):
            options = vars(kind).get("__dataclass_params__")
            names = ("init", "repr", "eq", "order", "unsafe_hash", "frozen")
            self._add([getattr(options, name, None) for name in names])
            for field in dataclasses.fields(kind):
                given = (field.default, field.default_factory)
                self._add([() if each is dataclasses.MISSING else (each,) for each in given])
                self._parts.append(f"{field.name} {field.init} {field.kw_only} {field.repr}")
                self._add((field.compare, field.hash))
        for name, value in sorted(vars(kind).items()):
            if _is_written(kind, name, value):
                self._variable(name, value, None)

    def _add_by_pickle(self, value: Any) -> None:
        try:
            reduce = cloudpickle.Pickler.dispatch_table.get(type(value))
            reduced = reduce(value) if reduce else value.__reduce_ex__(4)
        except Exception:
            reduced = type(value).__qualname__
        if isinstance(reduced, str):
            is_builtin = isinstance(value, BuiltinFunctionType)
            self._add_from_library((value if is_builtin else type(value)).__module__, reduced)
        else:
            contents = [list(items or ()) for items in reduced[3:5]]
            self._add_all("object", [*reduced[:3], *contents])


def closure_of(function: object) -> dict[str, Any]:
    if not isinstance(function, FunctionType):
        return {}
    found = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        # A cell is empty until its variable has a value.
        with suppress(ValueError):
            found[name] = cell.cell_contents
    return found


def builtins_of(function: Any) -> dict[str, Any]:
    found: dict[str, Any] = function.__builtins__
    return found


def imports_of(function: FunctionType) -> dict[Import, ModuleType]:
    """Carry out the imports inside a function. One that fails is left to fail when it is run."""
    found = {}
    for wanted in mentions_in(function.__code__).imports:
        with suppress(Exception):
            found[wanted] = builtins_of(function)["__import__"](
                wanted.module, function.__globals__, None, wanted.names, wanted.level
            )
    return found


def in_fixed_order(members: set[Any] | frozenset[Any]) -> list[Any]:
    """List a set alike in every process. Only numbers come in an order that can be relied on."""
    are_numbers = all(type(member) in (bool, int, float) for member in members)
    return list(members) if are_numbers else sorted(members, key=lasting_repr)


def is_jitted(value: object) -> bool:
    """Tell a function that the user gave to Numba. It is played as the Python that it was."""
    return type(value).__module__.startswith("numba.") and hasattr(value, "py_func")


def attributes_of(member: Enum) -> dict[str, Any]:
    """Return what the user's code has stored on a member. Enums reserve names like `_name_`."""
    return {name: each for name, each in vars(member).items() if not name[0] == "_" == name[-1]}


def registry_of(function: FunctionType) -> dict[type, Any]:
    """Return the functions behind one that `singledispatch` made. It holds a cache besides."""
    is_dispatcher = function.__code__.co_qualname == "singledispatch.<locals>.wrapper"
    return dict(vars(function)["registry"]) if is_dispatcher else {}


def _names_in(definition: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(definition) if isinstance(node, ast.Name)}


def _is_written(kind: type, name: str, value: object) -> bool:
    """Tell an attribute that the user wrote from one that Python or a library added."""
    if name in _BOOKKEEPING:
        return False
    function = getattr(value, "__func__", value)
    is_reserved = name[0] == "_" == name[-1]
    if type(function) is FunctionType:
        if is_own(function):
            is_made = function.__code__.co_qualname.startswith("__create_fn__")
            return not is_made and not str(function.__globals__.get("__name__")).startswith(
                "namedtuple_"
            )
        return name[0] != "_" or function.__globals__["__name__"] not in _METHOD_MAKERS
    if isinstance(kind, EnumType):
        return not is_reserved and name not in kind.__members__
    # These only fetch a field or a slot, which `_fields` and `__slots__` have named.
    return type(value).__name__ not in ("_tuplegetter", "member_descriptor")


def _hash(parts: list[str]) -> str:
    return hashlib.sha256("\n".join(parts).encode(errors="backslashreplace")).hexdigest()[:32]


def _bytecode(code: CodeType) -> str:
    constants = [
        _bytecode(each) if isinstance(each, CodeType) else Fingerprint({"": each}).digest
        for each in code.co_consts
    ]
    names = (code.co_names, code.co_varnames, code.co_freevars, code.co_argcount)
    return ascii((code.co_code, code.co_exceptiontable, constants, names))
