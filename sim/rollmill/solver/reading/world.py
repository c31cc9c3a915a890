"""A private copy of all that a game reads: its constants, functions and classes.

Everything gets a name in one scope. The user's own objects are never handed to running code, and
whatever cannot be vouched for is an obstacle.
"""

import ast
import functools
from collections import defaultdict
from collections.abc import Callable, Iterator
from enum import Enum
from itertools import count
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from rollmill.solver import equality
from rollmill.solver.assumptions import Assumptions
from rollmill.solver.budget import Budget
from rollmill.solver.limits import Obstacle
from rollmill.solver.objects import MAKERS, OUTLASTS, attributes_of
from rollmill.solver.reading import generators, library
from rollmill.solver.reading.classes import ClassCopier
from rollmill.solver.reading.code import compiled, runnable
from rollmill.solver.reading.resolving import resolved
from rollmill.solver.reading.syntax import CHANCE, names_in
from rollmill.solver.sets import Scrambled, ScrambledFrozen, guarded
from rollmill.usercode import generators as stand_ins
from rollmill.usercode.failures import Place
from rollmill.usercode.fingerprint import closure_of
from rollmill.usercode.generators import is_stand_in
from rollmill.usercode.purity import CHANGING_METHODS, READING_METHODS
from rollmill.usercode.scopes import is_generator
from rollmill.usercode.sources import definition_of, is_own

_BUILDING = ("__init__", "__post_init__")


class World:
    def __init__(self, budget: Budget, assumptions: Assumptions) -> None:
        self.budget, self.assumptions = budget, assumptions
        self.scope: dict[str, Any] = {"__builtins__": {}}
        self.scope |= library.builtins_for(budget, assumptions, self.scope)
        self.variables: set[str] = set()
        # Variables that are only set to a written number and added to, and so share no object.
        self.counters: set[str] = set()
        # The user's functions, with each outside name replaced by its name in the scope.
        self.definitions: dict[str, ast.FunctionDef] = {}
        # The names of the user's methods among the definitions, by the attribute that they are.
        self.methods: defaultdict[str, list[str]] = defaultdict(list)
        # By id, the copies that stand for the same thing in every trial.
        self.constants: dict[int, Any] = {id(each): each for each in self.scope.values()}
        # The names of the methods that may run where no call shows, such as properties.
        self.implicit_methods: list[str] = []
        self.holds_functions = self.overrides_operators = self.overrides_equality = False
        # Whether code that runs unseen may also change things, so that no step can be left out.
        self.tangled = False
        self._classes = ClassCopier(self)
        self._reached: dict[str, set[str]] = {}
        self.changeable: set[str] = set()
        self._copies: dict[int, tuple[Any, Any]] = {}
        self._names: dict[int, str] = {}
        self._originals: dict[str | None, object] = {}
        self._watched: list[tuple[Callable[[], Any], Any]] = []
        self.cost_of_watching = 0
        self._numbers = count()

    def variable(self, hint: str = "") -> str:
        name = f"{hint}'{next(self._numbers)}"
        self.variables.add(name)
        return name

    def constant_name(self) -> str:
        return f"={next(self._numbers)}"

    def is_immutable(self, value: object) -> bool:
        by_value = self.assumptions.records_by_value
        return equality.is_immutable(value, by_value) or library.is_allowed(value)

    def fix(self, name: str, value: object) -> str:
        """Make a name stand for one value in every trial."""
        self.variables.discard(name)
        self.scope[name] = self.constants[id(value)] = value
        if not self.is_immutable(value) and name != CHANCE:
            self.changeable.add(name)
        return name

    def constant(self, value: Any) -> str:
        """Return the name in the scope of a copy of one of the user's objects."""
        if id(value) in library.NAMED:
            return library.NAMED[id(value)]
        if id(value) not in self._names:
            tables: list[dict[Any, Any]] = [self._names, self._copies, self.definitions]
            sizes = list(map(len, tables))
            name = self._names[id(value)] = self.constant_name()
            try:
                self._originals[self.fix(name, self.copy(value, name))] = value
            except Obstacle:
                # The line that needs it may never run, and others must not find half a copy.
                for table, size in zip(tables, sizes, strict=True):
                    while len(table) > size:
                        table.popitem()
                raise
        return self._names[id(value)]

    def stands_for(self, name: str | None) -> object:
        """Return the object that a constant is a copy of."""
        return self._originals.get(name)

    def define(self, definition: ast.FunctionDef, file: str) -> None:
        """Add an inner function. It reads variables, so it is no constant for a state to hold."""
        self.definitions[definition.name] = definition
        self._reached.clear()
        is_closed = self.variables.isdisjoint(self.reached(definition.name))
        place = Place(file, definition.lineno)
        runnable(self._to_run(definition, place) if is_closed else definition, self.scope, place)()

    def _to_run(self, definition: ast.FunctionDef, place: Place) -> ast.FunctionDef:
        """Return the definition, or for a generator one whose results a state can hold."""
        name = self.constant_name()
        parts = is_generator(definition) and generators.resumable(definition, name)
        if not parts:
            return definition
        runnable(parts[1], self.scope, place)()
        self.fix(name, self.scope[name])
        return parts[0]

    def reached(self, function: str) -> set[str]:
        """Return the names in a function, and in those that it mentions."""
        if function in self._reached:
            return self._reached[function]
        found, waiting = self._reached.setdefault(function, set()), [function]
        while waiting:
            fresh = names_in(self.definitions[waiting.pop()]) - found
            found |= fresh
            waiting += fresh & self.definitions.keys()
        return found

    def check_unchanged(self) -> None:
        for now, before in self._watched:
            if now() != before:
                raise Obstacle(OUTLASTS)

    def copy(self, value: Any, name: str | None = None) -> Any:
        if id(value) not in self._copies:
            self.budget.spend(1)
            self.keep(value, self._made_like(value, name))
        self.holds_functions |= name is None and isinstance(value, FunctionType)
        return self._copies[id(value)][1]

    def keep(self, original: object, copy: Any) -> Any:
        """Note a copy, which may be before its parts are made, since they may lead back to it."""
        self._copies[id(original)] = original, copy
        self.constants[id(copy)] = copy
        if id(original) in self._names:
            self.fix(self._names[id(original)], copy)
        return copy

    def method(self, attribute: str, function: FunctionType, is_property: bool) -> FunctionType:
        copy: FunctionType = self.copy(function, self.constant_name())
        looks_built_in = attribute in READING_METHODS or attribute in CHANGING_METHODS
        is_special = attribute.startswith("__") and attribute not in _BUILDING
        if is_property or looks_built_in or is_special:
            self.implicit_methods.append(copy.__name__)
        if not is_property:
            self.methods[attribute].append(copy.__name__)
        return copy

    def watch(self, container: Any) -> Any:
        self._watched.append((lambda: container, container.copy()))
        self.cost_of_watching += len(container) // 400
        return container

    def watch_object(self, value: Any) -> None:
        def contents() -> object:
            base = next((each for each in (list, dict) if isinstance(value, each)), None)
            held = base.copy(value) if base else library.items_of(value)
            return held, attributes_of(value)

        self._watched.append((contents, contents()))
        self.cost_of_watching += 1

    def _made_like(self, value: Any, name: str | None) -> Any:
        kind = type(value)
        is_scalar = kind in equality.SCALARS or isinstance(value, np.generic)
        if is_scalar or kind in library.CONSTANT_TYPES or (id(value) in MAKERS and not name):
            return value
        if kind is tuple:
            return tuple(map(self.copy, value))
        if kind in (set, frozenset):
            return self._set(value)
        if kind is list:
            return self.watch(list(map(self.copy, value)))
        if kind is dict:
            return self.watch({self.copy(key): self.copy(each) for key, each in value.items()})
        if kind is np.ndarray and value.dtype.kind in "biufU":
            array = value.copy()
            array.flags.writeable = False
            return array
        if id(value) in library.NAMED:
            return self.scope["$guarded_set" if value is set else library.NAMED[id(value)]]
        if kind is FunctionType and (is_own(value) or is_stand_in(value)):
            return self._function(value, name or self.constant_name())
        if isinstance(value, Enum):
            return self.copy(kind)(self.copy(value._value_))
        if library.is_allowed(value):
            return library.stand_in(value, self.scope)
        if isinstance(value, type):
            return self._classes.kind(value)
        if callable(value) and hasattr(value, "py_func"):
            raise Obstacle(f"{value.__name__} is compiled already")
        if kind.__name__ == "_lru_cache_wrapper":
            return self._remembering(value)
        if kind is functools.partial:
            return kind(self.copy(value.func), *self.copy(value.args), **self.copy(value.keywords))
        if isinstance(value, ModuleType | Iterator) or (callable(value) and not is_own(kind)):
            raise Obstacle(f"it uses {getattr(value, '__name__', kind.__name__)}")
        return self._classes.instance(value)

    def _set(self, original: Any) -> Any:
        copy = type(original)(map(self.copy, original))
        if list(copy) != list(map(self.copy, original)):
            # Filled in its own order, a set may come out in another. Copied whole, it seldom does.
            is_plain = all(self.copy(item) is item for item in original)
            copy = type(original)(original) if is_plain else copy
        if list(copy) == list(map(self.copy, original)):
            copy = guarded(copy)
        else:
            copy = (Scrambled if type(original) is set else ScrambledFrozen)(copy)
        return self.watch(copy) if type(original) is set else copy

    def _function(self, function: FunctionType, name: str) -> FunctionType:
        tree = definition_of(function)
        if tree is None:
            raise Obstacle(f"the source of {function.__name__} is not at hand")
        if _uses_random(function):
            from rollmill.usercode.generators.rewriting import in_terms_of_chance

            tree = in_terms_of_chance(tree, function, CHANCE)
        definition = resolved(tree, function, name, self.constant)
        place = Place(function.__code__.co_filename, definition.lineno)
        module = compiled(self._to_run(definition, place), place)
        code = next(each for each in module.co_consts if isinstance(each, CodeType))
        copy = self.keep(function, FunctionType(code, self.scope))
        copy.__defaults__ = self.copy(function.__defaults__)
        copy.__kwdefaults__ = self.copy(function.__kwdefaults__)
        self.definitions[self.fix(name, copy)] = definition
        self._reached.clear()
        self.watch(vars(copy))
        return copy  # type: ignore[no-any-return]

    def _remembering(self, cached: Any) -> Callable[..., Any]:
        function, answers = self.copy(cached.__wrapped__), dict[Any, Any]()

        def remembered(*arguments: Any, **options: Any) -> Any:
            key = (arguments, *options.items())
            if key not in answers:
                answers[key] = function(*arguments, **options)
                if not equality.is_immutable((key, answers[key])):
                    raise Obstacle(f"{cached.__name__} remembers things between trials")
            return answers[key]

        return remembered


def _uses_random(function: FunctionType) -> bool:
    """Tell whether it is one of the stand-ins for `random`, or could reach one by a name."""
    return is_stand_in(function) or any(
        is_stand_in(value) or _has_stand_ins(value)
        for value in (*function.__globals__.values(), *closure_of(function).values())
    )


def _has_stand_ins(module: object) -> bool:
    if not isinstance(module, ModuleType):
        return False
    name = getattr(vars(module).get("random"), "__name__", "")
    return any(each.startswith(stand_ins.__name__) for each in (module.__name__, name))
