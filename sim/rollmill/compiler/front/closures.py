"""Functions as values: inlined where that is enough, and objects once they are kept for later.

`sorted(hand, key=lambda card: card.rank)` needs no function at run time, so a lambda starts as a
`Closure`, a placeholder. If it is put in a list or an attribute, the next pass makes an object
instead, which holds its defaults and the cells of the variables that it uses.
"""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from types import FunctionType
from typing import Any, ClassVar, NamedTuple

from rollmill.compiler.front import objects, scopes
from rollmill.compiler.front.context import Context, Frame
from rollmill.compiler.front.types import Instance, Site, Transient, Value, known
from rollmill.usercode.sources import Definition, definition_of, is_own

# The variable in which a call gets the object that it was made through.
KEPT = ".kept"
# These modules are both run and compiled.
_ALSO_RUN = tuple(f"rollmill.usercode.{name}" for name in ("chance", "samplers", "generators"))


@dataclass(eq=False)
class Closure(Transient):
    stands_for: ClassVar[type] = FunctionType
    definition: Definition
    defaults: Mapping[str, Value]
    # The function itself, or for an inner one, the outermost that is around it.
    home: FunctionType
    enclosing: Frame | None = None
    site: Site | None = None
    # The object that this was read from, if it has been kept.
    kept: Value | None = None

    @cached_property
    def is_own(self) -> bool:
        return is_own(self.home)


class Blueprint(NamedTuple):
    """What all the objects that stand for one function or generator have in common."""

    definition: Definition
    home: Any
    # For each frame around it that it uses, the names that it takes from there.
    captured: tuple[frozenset[str], ...]


class KeptFunction:
    stands_for: ClassVar[type] = FunctionType
    blueprint: ClassVar[Blueprint]


def is_prelude(function: FunctionType) -> bool:
    """Tell whether a function of ours is written to be compiled."""
    return _is_prelude_module(str(function.__module__))


@cache
def _is_prelude_module(module: str) -> bool:
    return module.startswith("rollmill.") and (
        "prelude" in module.split(".") or module.startswith(_ALSO_RUN)
    )


def function_of(t: Context, function: FunctionType) -> Closure:
    if function not in t.inferred.closures:
        t.inferred.closures[function] = _read(t, function)
    closure: Closure = t.inferred.closures[function]
    return closure


def _read(t: Context, function: FunctionType) -> Closure:
    definition = definition_of(function)
    if definition is None:
        t.bail(f"is in or calls {function.__name__}, whose source cannot be found")
    defaults = _by_name(definition, function.__defaults__ or ()) | (function.__kwdefaults__ or {})
    return Closure(definition, {name: known(value) for name, value in defaults.items()}, function)


def inner_function(t: Context, definition: Definition) -> Value:
    arguments = definition.args
    defaults = _by_name(definition, [t.evaluate(node) for node in arguments.defaults])
    for argument, node in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True):
        defaults |= {argument.arg: t.evaluate(node)} if node else {}
    site = t.site("function")
    closure = Closure(definition, defaults, t.frame.function, t.frame, site)
    if site.is_constant:
        return known(closure)
    made = keep(t, closure, KeptFunction)
    for name, value in defaults.items():
        objects.store_field(t, made, name, value)
    return made


def _by_name(definition: Definition, defaults: Sequence[Any]) -> dict[str, Any]:
    names = [each.arg for each in (*definition.args.posonlyargs, *definition.args.args)]
    return dict(zip(reversed(names), reversed(defaults), strict=False))


def keep(t: Context, closure: Closure, base: type) -> Value:
    """Make an object that refers to the cells of each variable that a function uses."""
    enclosing, captured = enclosing_frame(t, closure), dict[Frame, set[str]]()
    is_boxed = True
    for name in scopes.free_names(closure.definition):
        if frame := scopes.frame_of(enclosing, name):
            captured.setdefault(frame, set()).add(name)
            if name not in frame.boxed:
                scopes.box(t, frame, name)
                is_boxed = False
    if not is_boxed:
        t.bail("keeps a function for later")
    blueprint = Blueprint(
        closure.definition, closure.home, tuple(map(frozenset, captured.values()))
    )
    if (base, blueprint) not in t.inferred.classes:
        contents = {"blueprint": blueprint, "__module__": __name__}
        t.inferred.classes[base, blueprint] = type(base.__name__, (base,), contents)
    made = objects.new_object(t, t.inferred.classes[base, blueprint])
    for number, frame in enumerate(captured):
        assert frame.cells
        objects.store_field(t, made, f".cells{number}", frame.cells)
    return made


def closure_in(t: Context, kept: Value) -> Closure:
    blueprint = blueprint_of(kept)
    names = [name for name in objects.fields_of(kept) if not name.startswith(".")]
    defaults = {name: objects.read_field(t, kept, name) for name in names}
    return Closure(blueprint.definition, defaults, blueprint.home, kept=kept)


def blueprint_of(kept: Value) -> Blueprint:
    assert isinstance(kept.type, Instance)
    blueprint: Blueprint = kept.type.cls.blueprint  # type: ignore[attr-defined]
    return blueprint


def enclosing_frame(t: Context, closure: Closure) -> Frame | None:
    """Return the frames around a function. Those of a kept one are no more than their cells."""
    frame = closure.enclosing
    if closure.kept:
        blank = Frame(0, closure.home, ast.Pass(), frozenset(), is_own=False)
        for number, names in enumerate(blueprint_of(closure.kept).captured):
            cells = objects.read_field(t, closure.kept, f".cells{number}")
            frame = replace(blank, names=names, boxed=names, cells=cells, enclosing=frame)
    return frame
