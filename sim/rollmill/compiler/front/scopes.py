"""Variables: which frame a name belongs to, and what it holds.

A variable is an SSA value, unless a function or generator that is kept for later uses it. It is
then *boxed*: it lives in an object, the frame's `cells`, which they all share.
"""

import ast
from functools import lru_cache

from rollmill.compiler.front import objects
from rollmill.compiler.front.branches import spread
from rollmill.compiler.front.context import RAISES, Context, Frame
from rollmill.compiler.front.inference import members_of
from rollmill.compiler.front.types import UNBOUND, Union, Value, known
from rollmill.usercode import scopes
from rollmill.usercode.fingerprint import builtins_of, closure_of
from rollmill.usercode.scopes import Definition


class Cells:
    """The class of the objects that hold boxed variables."""


def open_frame(t: Context, frame: Frame) -> None:
    forget(t, frame)
    frame.boxed = t.inferred.boxed.get(frame.key, frozenset())
    if frame.boxed:
        frame.cells = objects.new_object(t, Cells)


def forget(t: Context, frame: Frame) -> None:
    t.variables = {name: value for name, value in t.variables.items() if name[0] != frame.key}


def box(t: Context, frame: Frame, name: str) -> None:
    """Have a variable boxed from the next pass on."""
    boxed = t.inferred.boxed.get(frame.key, frozenset())
    t.inferred.learnt |= name not in boxed
    t.inferred.boxed[frame.key] = boxed | {name}


def read(t: Context, name: str) -> Value:
    frame = frame_of(t.frame, name)
    if frame is None:
        key = t.frame.function, name
        if key not in t.inferred.constants:
            t.inferred.constants[key] = _read_outside(t, name)
        return t.inferred.constants[key]
    if frame.cells and name in frame.boxed:
        return objects.read_field(t, frame.cells, name)
    value = t.variables.get((frame.key, name)) if frame.left is None else frame.left.get(name)
    if value is None:
        if frame.left is not None:
            box(t, frame, name)
        t.inferred.learnt |= (frame.key, name) not in t.inferred.wanted
        t.inferred.wanted.add((frame.key, name))
        t.bail(f"reads {name}, which is not set or cannot be kept")
    if value == UNBOUND or (
        isinstance(value.type, Union) and UNBOUND.type in members_of(value.type)
    ):
        value = spread(t, lambda each: t.bail(RAISES) if each == UNBOUND else each, value)
    return value


def _read_outside(t: Context, name: str) -> Value:
    function, name = t.frame.function, mangled(t, name)
    outer = (closure_of(function),) if name in function.__code__.co_freevars else ()
    for scope in outer or (function.__globals__, builtins_of(function)):
        if name in scope:
            return known(scope[name])
    return t.bail(RAISES)


def write(t: Context, name: str, value: Value) -> None:
    frame = frame_of(t.frame, name)
    if frame is None:
        t.bail(f"changes {name}, which is not its own variable")
    if frame.cells and name in frame.boxed:
        objects.store_field(t, frame.cells, name, value)
    elif frame.left is not None:
        box(t, frame, name)
        t.bail(f"changes {name} after its function has returned")
    else:
        t.variables[frame.key, name] = value


def delete(t: Context, name: str, must_be_set: bool = True) -> None:
    frame = frame_of(t.frame, name)
    if must_be_set:
        read(t, name)
    if frame is None or name in frame.boxed or frame.left is not None:
        t.bail(f"deletes {name}, which other functions share")
    t.variables[frame.key, name] = UNBOUND


def frame_of(frame: Frame | None, name: str) -> Frame | None:
    while frame and name not in frame.names:
        if name in _globals_of(frame.node):
            return None
        frame = frame.enclosing
    return frame


def mangled(t: Context, name: str) -> str:
    """Return `_Deck__cards` for `__cards` in a method of `Deck`, as Python does."""
    if not name.startswith("__") or name.endswith("__"):
        return name
    path = t.frame.function.__code__.co_qualname.split(".")
    pairs = zip(path, path[1:], strict=False)  # noqa: RUF007
    classes = [outer for outer, inner in pairs if "<locals>" not in (outer, inner)]
    return f"_{classes[-1].lstrip('_')}{name}" if classes else name


@lru_cache(maxsize=1024)
def locals_of(definition: Definition) -> frozenset[str]:
    return frozenset(scopes.bindings(definition))


@lru_cache(maxsize=1024)
def free_names(definition: Definition) -> tuple[str, ...]:
    """List the names that a function or its inner functions may take from outside."""
    used = {node.id for node in ast.walk(definition) if isinstance(node, ast.Name)}
    return tuple(sorted(used - locals_of(definition) - _globals_of(definition)))


@lru_cache(maxsize=4096)
def _globals_of(scope: ast.AST) -> set[str]:
    return scopes.declared(scope, ast.Global) if isinstance(scope, Definition) else set()


is_generator = lru_cache(maxsize=1024)(scopes.is_generator)


def yields_in(*nodes: ast.AST) -> bool:
    return any(isinstance(each, ast.Yield | ast.YieldFrom) for each in scopes.in_scope(nodes))
