"""Calls of Python functions, which are inlined unless `real_calls` takes them."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from rollmill.compiler.front import real_calls, scopes
from rollmill.compiler.front.branches import merge
from rollmill.compiler.front.closures import KEPT, Closure, enclosing_frame
from rollmill.compiler.front.constants import is_real_constant
from rollmill.compiler.front.containers import keyword_dict, make_tuple
from rollmill.compiler.front.context import RAISES, Consumer, Context, Frame, Lazy
from rollmill.compiler.front.generators import new_generator
from rollmill.compiler.front.inference import transients_in
from rollmill.compiler.front.types import Value, known

# Generators and the prelude's functions are inlined even into themselves, to these depths.
_DEEPEST_OWN, _DEEPEST_PRELUDE = 10, 24
_MOST_RECURSIVE_CALLS = 64


def inline(
    t: Context, function: Closure, arguments: Sequence[Value], keywords: Mapping[str, Value]
) -> Value:
    bound = _bind(t, function, arguments, keywords)
    if scopes.is_generator(function.definition):
        return _generator(t, function, bound)
    if not (function.is_own and real_calls.is_real(t, function, bound)):
        return _write_out(t, function, bound, _new_frame_key(t, function))
    if function.kept:
        bound[KEPT] = function.kept
    elif any(frame.cells or frame.left is not None for frame in _around(function)):
        t.refuse("recurses in a", known(function))
    return real_calls.call(t, function, bound, partial(_write_real, t, function))


def _around(function: Closure) -> list[Frame]:
    return function.enclosing.with_enclosing() if function.enclosing else []


def _write_real(t: Context, function: Closure, bound: Mapping[str, Value]) -> Value:
    arguments = dict(bound)
    function = replace(function, kept=arguments.pop(KEPT, None))
    return _write_out(t, function, arguments, _new_frame_key(t, function))


def _new_frame_key(t: Context, function: Closure) -> int:
    depth, own = t.frame.depth_in(function.definition), function.is_own
    t.used["recursion"] += own and depth > 0
    is_too_many = own and depth > 0 and t.used["recursion"] > _MOST_RECURSIVE_CALLS
    if is_too_many or depth >= (_DEEPEST_OWN if own else _DEEPEST_PRELUDE):
        t.bail("recurses deeply")
    return t.key(getattr(function.definition, "name", "lambda"))


def _generator(t: Context, function: Closure, bound: Mapping[str, Value]) -> Value:
    key, site, caller = _new_frame_key(t, function), t.site("generator"), t.frame
    if not site.is_constant:
        return new_generator(t, function, bound)

    def run(consumer: Consumer) -> None:
        with t.changed(frame=caller, generators=t.generators + 1):
            _write_out(t, function, bound, key, consumer)

    lazy = Lazy(run, t.loops, site=site)
    lazy.may_fold = not function.is_own and all(map(_may_fold, bound.values()))
    return known(lazy)


def _may_fold(argument: Value) -> bool:
    is_lazy = argument.is_known and isinstance(argument.constant, Lazy)
    return argument.constant.may_fold if is_lazy else is_real_constant(argument)


def _write_out(
    t: Context,
    function: Closure,
    bound: Mapping[str, Value],
    key: int,
    consumer: Consumer | None = None,
) -> Value:
    definition, home = function.definition, function.home
    names, enclosing = scopes.locals_of(definition), enclosing_frame(t, function)
    frame = Frame(
        key, home, definition, names, function.is_own, enclosing, t.frame, consumer=consumer
    )

    def body() -> Value | None:
        scopes.open_frame(t, frame)
        for name, value in bound.items():
            scopes.write(t, name, value)
        if isinstance(definition, ast.Lambda):
            return t.evaluate(definition.body)
        t.execute(definition.body)
        return None

    with t.changed(frame=frame, path=key):
        ends = t.attempt(body)
    ends = frame.returns + ends
    # A function or generator that is returned may still read the variables that end here.
    is_outlived = any(transients_in(edge.value.type) for edge in ends)
    result = merge(t, ends if is_outlived else [edge.without(key) for edge in ends])
    frame.left = {}
    if is_outlived:
        frame.left = {name: value for (owner, name), value in t.variables.items() if owner == key}
        scopes.forget(t, frame)
    return result


def _bind(
    t: Context, function: Closure, arguments: Sequence[Value], keywords: Mapping[str, Value]
) -> dict[str, Value]:
    declared = function.definition.args
    positional = [each.arg for each in (*declared.posonlyargs, *declared.args)]
    by_keyword = [each.arg for each in (*declared.args, *declared.kwonlyargs)]
    bound = dict(zip(positional, arguments, strict=False))
    extra = list(arguments[len(positional) :])
    named = {name: value for name, value in keywords.items() if name in by_keyword}
    unnamed = {name: value for name, value in keywords.items() if name not in by_keyword}
    is_repeated = not bound.keys().isdisjoint(named)
    bound = {**function.defaults, **bound, **named}
    is_missing = any(name not in bound for name in (*positional, *by_keyword))
    is_extra = (extra and not declared.vararg) or (unnamed and not declared.kwarg)
    if is_repeated or is_missing or is_extra:
        t.bail(RAISES if function.is_own else "passes arguments that are not compiled")
    bound = {name: bound[name] for name in (*positional, *by_keyword)}
    if declared.vararg:
        bound[declared.vararg.arg] = make_tuple(t, extra)
    if declared.kwarg:
        bound[declared.kwarg.arg] = keyword_dict(t, unnamed, may_change=function.is_own)
    return bound
