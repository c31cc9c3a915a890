"""A private copy of all that a game reads: its constants, functions and classes.

Everything gets a name in one scope. The user's own objects are never handed to running code, and
whatever cannot be vouched for is an obstacle.
"""

import ast
import contextlib
import dataclasses
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from enum import Enum
from fractions import Fraction
from itertools import count
from types import CodeType, FunctionType, GetSetDescriptorType, MemberDescriptorType, ModuleType
from typing import Any

import numpy as np

from rollmill.solver.assumptions import Assumptions
from rollmill.solver.budget import Budget
from rollmill.solver.limits import Obstacle
from rollmill.solver.objects import MAKERS, put_together, taken_apart
from rollmill.solver.reading import library
from rollmill.solver.reading.code import compiled, runnable
from rollmill.solver.reading.resolving import resolved
from rollmill.solver.reading.syntax import CHANCE, names_in
from rollmill.usercode.failures import Place
from rollmill.usercode.sources import definition_of, is_own

_PLAIN = (int, bool, float, str, bytes, type(None), range, Fraction, np.number, np.bool_, np.str_)
# With these a class could behave otherwise when copied.
_HOOKS = {"__del__", "__getattr__", "__getattribute__", "__reduce__", "__reduce_ex__"}
_HOOKS |= {"__getstate__", "__setstate__", "__new__", "__init_subclass__", "__set_name__"}
_HOOKS |= {"__getnewargs__", "__setattr__"}
_DATACLASS = ("__dataclass_fields__", "__dataclass_params__")
_UNUSED = ("__annot", "__orig_bases__", "__slotnames__")


class World:
    def __init__(self, budget: Budget, assumptions: Assumptions) -> None:
        self.budget = budget
        self.scope: dict[str, Any] = {"__builtins__": {}}
        self.scope |= library.builtins_for(budget, assumptions)
        self.variables: set[str] = set()
        # Variables that are only set to a written number and added to, and so share no object.
        self.counters: set[str] = set()
        # The user's functions, with each outside name replaced by its name in the scope.
        self.definitions: dict[str, ast.FunctionDef] = {}
        # The names of the user's methods among the definitions, by the attribute that they are.
        self.methods: defaultdict[str, list[str]] = defaultdict(list)
        # By id, the copies that stand for the same thing in every trial.
        self.constants: dict[int, Any] = {id(each): each for each in self.scope.values()}
        # Whether code may run where no call shows, as through an operator on the user's class.
        self.tangled = False
        self.changeable: set[str] = set()
        self._copies: dict[int, tuple[Any, Any]] = {}
        self._names: dict[int, str] = {}
        self._watched: list[tuple[Any, Any]] = []
        self.cost_of_watching = 0
        self._numbers = count()

    def variable(self, hint: str = "") -> str:
        name = f"{hint}'{next(self._numbers)}"
        self.variables.add(name)
        return name

    def fix(self, name: str, value: object) -> str:
        """Make a name stand for one value in every trial."""
        self.variables.discard(name)
        self.scope[name] = self.constants[id(value)] = value
        if not is_immutable(value) and name != CHANCE:
            self.changeable.add(name)
        return name

    def constant(self, value: Any) -> str:
        """Return the name in the scope of a copy of one of the user's objects."""
        if id(value) in library.NAMED:
            return library.NAMED[id(value)]
        if id(value) not in self._names:
            name = self._names[id(value)] = f"={next(self._numbers)}"
            self.fix(name, self._copy(value, name))
        return self._names[id(value)]

    def stands_for(self, name: str | None) -> object:
        """Return the object that a constant is a copy of."""
        originals = (self._copies[key][0] for key, each in self._names.items() if each == name)
        return next(originals, None)

    def define(self, definition: ast.FunctionDef, file: str) -> None:
        """Add an inner function. It reads variables, so it is no constant for a state to hold."""
        self.definitions[definition.name] = definition
        runnable(definition, self.scope, Place(file, definition.lineno))()

    def reached(self, function: str) -> set[str]:
        """Return the names in a function, and in those that it mentions."""
        found, waiting = set[str](), [function]
        while waiting:
            fresh = names_in(self.definitions[waiting.pop()]) - found
            found |= fresh
            waiting += fresh & self.definitions.keys()
        return found

    def check_unchanged(self) -> None:
        for now, before in self._watched:
            if now != before:
                raise Obstacle("it changes something that outlasts the trial")

    def _copy(self, value: Any, name: str | None = None) -> Any:
        if id(value) not in self._copies:
            self.budget.spend(1)
            self._keep(value, self._made_like(value, name))
        if name is None and isinstance(value, FunctionType):
            self.tangled = True
        return self._copies[id(value)][1]

    def _keep(self, original: object, copy: Any) -> Any:
        self._copies[id(original)] = original, copy
        self.constants[id(copy)] = copy
        return copy

    def _watch(self, container: Any) -> Any:
        self._watched.append((container, container.copy()))
        self.cost_of_watching += len(container) // 400
        return container

    def _made_like(self, value: Any, name: str | None) -> Any:
        kind = type(value)
        if kind in _PLAIN or isinstance(value, np.generic) or (id(value) in MAKERS and not name):
            return value
        if kind in (tuple, frozenset):
            return kind(map(self._copy, value))
        if kind in (list, set):
            return self._watch(kind(map(self._copy, value)))
        if kind is dict:
            return self._watch({self._copy(key): self._copy(each) for key, each in value.items()})
        if kind is np.ndarray and value.dtype.kind in "biufU":
            array = value.copy()
            array.flags.writeable = False
            return array
        if id(value) in library.NAMED:
            return self.scope[library.NAMED[id(value)]]
        if kind is FunctionType and is_own(value):
            return self._function(value, name or f"={next(self._numbers)}")
        if isinstance(value, Enum):
            self._copy(kind)
            return value
        if library.is_allowed(value):
            return library.stand_in(value, self.scope["$tick"])
        if isinstance(value, type):
            return self._class(value)
        if callable(value) and hasattr(value, "py_func"):
            raise Obstacle(f"{value.__name__} is compiled already")
        if kind.__name__ == "_lru_cache_wrapper":
            return self._remembering(value)
        if isinstance(value, ModuleType | Iterator) or callable(value):
            raise Obstacle(f"it uses {getattr(value, '__name__', kind.__name__)}")
        return self._instance(value)

    def _function(self, function: FunctionType, name: str) -> FunctionType:
        tree = definition_of(function)
        if tree is None:
            raise Obstacle(f"the source of {function.__name__} is not at hand")
        definition = resolved(tree, function, name, self.constant)
        module = compiled(definition, Place(function.__code__.co_filename, definition.lineno))
        code = next(each for each in module.co_consts if isinstance(each, CodeType))
        copy = self._keep(function, FunctionType(code, self.scope))
        copy.__defaults__ = self._copy(function.__defaults__)
        copy.__kwdefaults__ = self._copy(function.__kwdefaults__)
        self.definitions[self.fix(name, copy)] = definition
        self._watch(vars(copy))
        return copy  # type: ignore[no-any-return]

    def _remembering(self, cached: Any) -> Callable[..., Any]:
        function, answers = self._copy(cached.__wrapped__), dict[Any, Any]()

        def remembered(*arguments: Any) -> Any:
            if arguments not in answers:
                answers[arguments] = function(*arguments)
                if not is_immutable((arguments, answers[arguments])):
                    raise Obstacle(f"{cached.__name__} remembers things between trials")
            return answers[arguments]

        return remembered

    def _instance(self, value: Any) -> Any:
        self._copy(type(value))
        self.tangled |= isinstance(value, defaultdict)
        copy = put_together(self._copy(taken_apart(value)))
        if isinstance(copy, dict | deque):
            self._watch(copy)
        elif not isinstance(copy, tuple) and not is_frozen_class(type(copy)):
            if isinstance(copy, list | set) or hasattr(copy, "__slots__"):
                raise Obstacle(f"it uses a {type(value).__name__}")
            self._watch(vars(copy))
        return copy

    def _class(self, original: type) -> type:
        members = {key: each for key, each in vars(original).items() if not key.startswith(_UNUSED)}
        methods = {key: each for key, each in members.items() if _is_users_method(each)}
        self.tangled |= bool(methods)
        if issubclass(original, Enum) and not methods:
            if not is_immutable(tuple(member.value for member in original)):
                raise Obstacle(f"it uses {original.__name__}")
            return original
        foreign = not is_own(original) or type(original) is not type
        if foreign or _HOOKS & methods.keys() or _has_odd_defaults(original):
            raise Obstacle(f"it uses {original.__name__}")
        slots = {"__slots__": members["__slots__"]} if "__slots__" in members else {}
        bases = tuple(map(self._copy, original.__bases__))
        copy = self._keep(original, _Sealed(original.__name__, bases, slots))
        if id(original) in self._names:
            self.fix(self._names[id(original)], copy)
        for key, member in members.items():
            if not isinstance(member, GetSetDescriptorType | MemberDescriptorType):
                with contextlib.suppress(AttributeError):
                    type.__setattr__(copy, key, self._member(key, member))
        return copy  # type: ignore[no-any-return]

    def _member(self, key: str, member: Any) -> Any:
        if not _is_users_method(member):
            generated = callable(member) or hasattr(member, "__get__") or key in _DATACLASS
            is_kept = generated and library.module_of(member) != "functools"
            return member if is_kept and not isinstance(member, type) else self._copy(member)
        if isinstance(member, property):
            return property(self._copy(member.fget), self._copy(member.fset))
        if isinstance(member, staticmethod | classmethod):
            return type(member)(self._copy(member.__func__))
        self.methods[key].append(self._copy(member).__name__)
        return self._copy(member)


class _Sealed(type):
    def __setattr__(cls, name: str, value: object) -> None:
        if name != "__slotnames__":
            raise Obstacle("it changes something that outlasts the trial")
        super().__setattr__(name, value)


def _is_users_method(member: Any) -> bool:
    """Tell the user's code from what `dataclass`, `namedtuple` and `Enum` write."""
    function = member.fget if isinstance(member, property) else getattr(member, "__func__", member)
    if not isinstance(function, FunctionType):
        return False
    return function.__code__.co_filename != "<string>" and is_own(function)


def _has_odd_defaults(kind: type) -> bool:
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    # A class that came by pickle has its own copy of the marker.
    missing = type(dataclasses.MISSING)
    given = [each for field in fields for each in (field.default, field.default_factory)]
    return not all(
        each in (list, dict, set, int) if callable(each) else is_immutable(each)
        for each in given
        if not isinstance(each, missing)
    )


def is_frozen_class(kind: type) -> bool:
    """Tell whether instances never change, and are told apart by their fields alone."""
    options = vars(kind).get("__dataclass_params__")
    return bool(options and options.frozen and options.eq)


def is_immutable(value: object) -> bool:
    if isinstance(value, tuple | frozenset):
        return all(map(is_immutable, value))
    return isinstance(value, (*_PLAIN, Enum, FunctionType, type)) or library.is_allowed(value)
