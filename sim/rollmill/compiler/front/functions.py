"""Calls of Python functions, which are inlined unless `real_calls` takes them."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from inspect import Parameter, Signature
from types import FunctionType

from rollmill.compiler.front import real_calls
from rollmill.compiler.front.branches import merge
from rollmill.compiler.front.containers import make_tuple
from rollmill.compiler.front.context import RAISES, Consumer, Context, Frame, Lazy
from rollmill.compiler.front.scopes import forget, is_generator, locals_of
from rollmill.compiler.front.types import Transient, Value, known
from rollmill.usercode.sources import Definition, definition_of, is_own

_DEEPEST_RECURSION = 10
_MOST_RECURSIVE_CALLS = 64


@dataclass(eq=False)
class Closure(Transient):
    definition: Definition
    defaults: Mapping[str, Value]
    # The function itself, or for an inner one, the outermost that is around it.
    home: FunctionType
    enclosing: Frame | None = None


def is_prelude(function: FunctionType) -> bool:
    package, *modules = str(function.__module__).split(".")
    return package == "rollmill" and "prelude" in modules


def function_of(t: Context, function: FunctionType) -> Closure:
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
    # Such a default would be one list for all the calls.
    for value in defaults.values():
        t.inferred.thaw(value.constant if value.is_known else None)
    return known(Closure(definition, defaults, t.frame.function, t.frame))


def _by_name(definition: Definition, defaults: Sequence[Value]) -> dict[str, Value]:
    names = [each.arg for each in (*definition.args.posonlyargs, *definition.args.args)]
    return dict(zip(reversed(names), reversed(defaults), strict=False))


def inline(
    t: Context, function: Closure, arguments: Sequence[Value], keywords: Mapping[str, Value]
) -> Value:
    bound = _bind(t, function, arguments, keywords)
    may_be_real = is_own(function.home) and not is_generator(function.definition)
    if may_be_real and real_calls.is_real(t, function, bound):
        return real_calls.call(t, function, bound, partial(_write_out, t, function))
    return _write_out(t, function, bound)


def _write_out(t: Context, function: Closure, bound: Mapping[str, Value]) -> Value:
    definition = function.definition
    key = t.key(getattr(definition, "name", "lambda"))
    caller = getattr(t, "frame", None)
    _limit_recursion(t, definition, caller)

    def run(consumer: Consumer | None = None) -> Value:
        names, own = locals_of(definition), is_own(function.home)
        frame = Frame(key, function.home, definition, names, own, function.enclosing, caller)
        frame.consumer = consumer
        forget(t, frame)
        t.variables |= {(key, name): value for name, value in bound.items()}
        with t.changed(frame=frame, path=key):
            if isinstance(definition, ast.Lambda):
                ends = t.attempt(lambda: t.evaluate(definition.body))
            else:
                ends = t.attempt(lambda: t.execute(definition.body))
        # Paths are merged without the variables that end here.
        outside = [
            edge._replace(variables={k: v for k, v in edge.variables.items() if k[0] != key})
            for edge in (*frame.returns, *ends)
        ]
        return merge(t, outside)

    return known(Lazy(run, t.loops)) if is_generator(definition) else run()


def _bind(
    t: Context, function: Closure, arguments: Sequence[Value], keywords: Mapping[str, Value]
) -> dict[str, Value]:
    declared = function.definition.args
    if declared.kwarg:
        t.bail("calls a function that takes **keywords")
    groups = {
        Parameter.POSITIONAL_ONLY: declared.posonlyargs,
        Parameter.POSITIONAL_OR_KEYWORD: declared.args,
        Parameter.VAR_POSITIONAL: [declared.vararg] if declared.vararg else [],
        Parameter.KEYWORD_ONLY: declared.kwonlyargs,
    }
    signature = Signature(
        [
            Parameter(each.arg, type_, default=function.defaults.get(each.arg, Parameter.empty))
            for type_, group in groups.items()
            for each in group
        ]
    )
    try:
        bound = signature.bind(*arguments, **keywords)
    except TypeError:
        t.bail(RAISES if is_own(function.home) else "passes arguments that are not compiled")
    bound.apply_defaults()
    if declared.vararg:
        rest = declared.vararg.arg
        bound.arguments[rest] = make_tuple(t, list(bound.arguments[rest]))
    return bound.arguments


def _limit_recursion(t: Context, definition: Definition, frame: Frame | None) -> None:
    """Generators and the prelude's functions are inlined even into themselves, to a depth."""
    depth, own = 0, False
    while frame:
        if frame.node is definition:
            depth, own = depth + 1, frame.is_own
        frame = frame.caller
    t.used["recursion"] += own
    if depth >= _DEEPEST_RECURSION or (own and t.used["recursion"] > _MOST_RECURSIVE_CALLS):
        t.bail("recurses deeply")
