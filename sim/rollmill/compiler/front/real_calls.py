"""Calls that stay calls: those of recursion, and of helpers in a program that is too large.

In `def roll(chance): return 6 + roll(chance) if ... else 1`, the outer call is inlined like any
other and the inner one is a `call` of an IR function. That function is written once. The types of
its parameters and result are joined over all its calls, pass after pass, as a loop's variables are.
An inner function is also passed the variables that it shares with those around it, and returns
the ones that may have changed.
"""

import ast
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from rollmill.compiler import ir
from rollmill.compiler.front.branches import convert
from rollmill.compiler.front.closures import Closure
from rollmill.compiler.front.code import LimitedBuilder
from rollmill.compiler.front.context import Context, Frame
from rollmill.compiler.front.inference import Variable, transients_in
from rollmill.compiler.front.memory import pack_tuple, unpack_tuple
from rollmill.compiler.front.types import (
    UNBOUND,
    Known,
    Transient,
    Type,
    Value,
    ir_type,
    value_of,
)
from rollmill.usercode.snapshot import recursion_limit_of
from rollmill.usercode.sources import Definition

TOO_DEEP = "recurses too deeply for compiled code"
# In place of a frame's key, for the variables that are a call's arguments and its results.
_ARGUMENT, _RESULT = -1, (-2, "")
# Frames are kept small, so that many fit on the stack.
_ITEMS_IN_FRAME = 64
# Past this many instructions, a helper that is met again is no longer inlined anywhere.
_MOST_INLINED = 5000
# Of Python's recursion limit, the frames that are left for what lies around the game's own calls.
_SPARE_FRAMES = 100


def is_real(t: Context, function: Closure, arguments: Mapping[str, Value]) -> bool:
    """Tell whether to call one of the user's functions, and not to inline it."""
    if any(frame.node is function.definition for frame in _chain(t.frame, "caller")):
        return True
    if any(transients_in(each.type) for each in arguments.values()):
        return False
    inferred, helper = t.inferred, function.definition
    inferred.call_sites[helper] += 1
    if t.code.written > _MOST_INLINED and inferred.call_sites[helper] > 1:
        inferred.learn(inferred, "outlined", inferred.outlined | {helper})
    return helper in inferred.outlined


def call(
    t: Context,
    function: Closure,
    arguments: Mapping[str, Value],
    write_body: Callable[[Mapping[str, Value]], Value],
) -> Value:
    around = _chain(function.enclosing, "enclosing")
    identity = function.definition, function.home, *(frame.key for frame in around)
    key = t.inferred.keys.setdefault(identity, len(t.inferred.keys) + 1)
    shared = [(frame.key, name) for frame in around for name in _shared(frame)]
    changed = [(frame.key, name) for frame in around for name in _shared(frame, ast.Nonlocal)]
    given = {name: t.variables.get(name, UNBOUND) for name in shared}
    # Inner functions beside this one are not values that could be passed, but stay in sight.
    fixed = {name: value for name, value in given.items() if _is_sibling(value, around)}
    given = {name: value for name, value in given.items() if name not in fixed}
    given |= {(_ARGUMENT, name): value for name, value in arguments.items()}
    types = {name: _joined(t, key, name, value.type) for name, value in given.items()}

    def body(parameters: Mapping[Variable, Value]) -> None:
        t.variables = fixed | dict(parameters)
        result = write_body({name: parameters[_ARGUMENT, name] for name in arguments})
        values = [result, *(t.variables.get(name, UNBOUND) for name in changed)]
        results = pack_tuple(
            t, [convert(t, each, t.inferred.general(each.type)) for each in values]
        )
        returned = _joined(t, key, _RESULT, results.type)
        t.inferred.escape(returned)
        t.code.op("return", convert(t, results, returned).ir)

    if key not in t.inferred.functions:
        name = getattr(function.definition, "name", "lambda")
        _write_function(t, key, name, given, types, body)
    callee, returned = t.inferred.functions[key], t.inferred.carried[key].get(_RESULT)
    operands = [convert(t, value, types[name]).ir for name, value in given.items()]
    type_ = ir_type(returned) if returned else ir.NOTHING
    operands.append(_frames_left(t, function))
    results = t.code.op("call", *operands, type=type_, detail=callee)
    if returned is None:
        t.bail(TOO_DEEP)
    result, *after = unpack_tuple(t, Value(returned, results))
    t.variables |= dict(zip(changed, after, strict=True))
    return result


def _frames_left(t: Context, function: Closure) -> ir.Operand:
    """Return a call's last argument, and leave to Python any call that may pass its limit.

    Each inlined frame counts twice, since Python may also count the builtin that called it.
    """
    is_real_call = any(each is t.code.function for each in t.inferred.functions.values())
    at_start = recursion_limit_of(function.home) - _SPARE_FRAMES
    before = t.code.function.entry.parameters[-1] if is_real_call else at_start
    left = t.code.op("sub", before, 2 * max(1, len(_chain(t.frame, "caller")) - 1))
    t.guard(t.code.op("sgt", left, 0), TOO_DEEP)
    return left


def _write_function(
    t: Context,
    key: int,
    name: str,
    given: Mapping[Variable, Value],
    types: Mapping[Variable, Type],
    body: Callable[[Mapping[Variable, Value]], None],
) -> None:
    returned = t.inferred.carried[key].get(_RESULT)
    callee = ir.Function.taking(name, *map(ir_type, types.values()), ir.INT)
    t.inferred.functions[key] = callee
    callee.result = ir_type(returned) if returned else ir.NOTHING
    parameters = {
        variable: given[variable] if isinstance(type_, Known) else value_of(type_, parameter)
        for (variable, type_), parameter in zip(
            types.items(), callee.entry.parameters, strict=False
        )
    }
    code, outer = LimitedBuilder(callee), t.code
    code.written, frame = outer.written, replace(t.frame, caller=None, node=ast.Pass())
    # As in a loop, a list that may outlive one call must not lie in the frame.
    state = {"loops": (key,), "free_turns": 1, "stack_room": _ITEMS_IN_FRAME, "node": None}
    with t.changed(code=code, frame=frame, path=key, variables={}, handler=None, **state):
        code.op("check_stack", detail=t.exit(TOO_DEEP))
        code.op("tick", detail=t.exit("recurses for very long"))
        t.attempt(lambda: body(parameters))
    outer.written = code.written


def _joined(t: Context, key: int, name: Variable, type_: Type) -> Type:
    """Widen the type of a parameter or of the result to hold this one too."""
    type_ = t.inferred.storable(type_)
    known = t.inferred.carried.setdefault(key, {})
    if name in known:
        type_ = t.inferred.join(known[name], type_, widen=t.inferred.widenings[key, name] > 1)
    if known.get(name) != type_:
        t.inferred.widenings[key, name] += name in known
        known[name], t.inferred.learnt = type_, True
    return type_


def _chain(frame: Frame | None, link: str) -> list[Frame]:
    return [frame, *_chain(getattr(frame, link), link)] if frame else []


def _is_sibling(value: Value, around: list[Frame]) -> bool:
    inner: Any = value.constant if value.is_known else None
    is_inner = isinstance(inner, Transient) and getattr(inner, "enclosing", None) in around
    return is_inner and all(default.is_known for default in inner.defaults.values())


def _shared(frame: Frame, use: type[ast.Name | ast.Nonlocal] = ast.Name) -> list[str]:
    """List a frame's variables that its inner functions name, or that they declare nonlocal."""
    return sorted(frame.names & _named_inside(frame.node, use is ast.Nonlocal))


@lru_cache(maxsize=256)
def _named_inside(scope: ast.AST, only_changed: bool) -> frozenset[str]:
    use = ast.Nonlocal if only_changed else ast.Name
    inner = (node for node in ast.walk(scope) if isinstance(node, Definition) and node is not scope)
    uses = (node for function in inner for node in ast.walk(function) if isinstance(node, use))
    return frozenset(
        name for node in uses for name in ([node.id] if isinstance(node, ast.Name) else node.names)
    )
