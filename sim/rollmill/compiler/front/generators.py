"""Generators that are kept for later, as objects that `next` and `send` run a step at a time."""

import ast
import operator
from collections.abc import Mapping
from types import GeneratorType
from typing import ClassVar

from rollmill.compiler.front import objects, scopes
from rollmill.compiler.front.branches import either, follow, merge
from rollmill.compiler.front.closures import Blueprint, Closure, blueprint_of, enclosing_frame, keep
from rollmill.compiler.front.context import (
    RAISES,
    Context,
    Edge,
    Frame,
    Intrinsic,
    UnreachableError,
)
from rollmill.compiler.front.identity import identical
from rollmill.compiler.front.numbers import as_whole, within
from rollmill.compiler.front.operators import binary
from rollmill.compiler.front.resuming import ITEM, PAUSED_AT, RESUMING, SENT, resumable_body
from rollmill.compiler.front.types import LIMIT, NONE, Value, known
from rollmill.usercode.sources import is_own

# Besides these, a generator can be paused at a `yield`, which are numbered from 1.
_UNSTARTED, _RUNNING, _FINISHED = 0, -1, -2
_DEEPEST = 12


def _send(t: Context, generator: Value, sent: Value = NONE) -> Value:
    paused_at = objects.read_field(t, generator, PAUSED_AT)
    is_finished = binary(t, operator.eq, paused_at, known(_FINISHED))
    either(t, is_finished, lambda: t.throw(StopIteration), lambda: None)
    # One that an exception has left stays marked as running.
    paused_at = within(t, as_whole(t, paused_at), _UNSTARTED, LIMIT).value
    if sent != NONE:
        is_unstarted = binary(t, operator.eq, paused_at, known(_UNSTARTED))
        check = lambda: either(t, identical(t, sent, NONE), lambda: None, lambda: t.bail(RAISES))  # noqa: E731
        either(t, is_unstarted, check, lambda: None)
    objects.store_field(t, generator, PAUSED_AT, known(_RUNNING))
    pauses, ends = _run(t, generator, {RESUMING: paused_at, SENT: sent})

    def finish() -> None:
        objects.store_field(t, generator, PAUSED_AT, known(_FINISHED))
        t.throw(StopIteration)

    follow(t, [edge._replace(value=NONE) for edge in ends], finish)
    return merge(t, pauses)


def _run(t: Context, generator: Value, given: Mapping[str, Value]) -> tuple[list[Edge], list[Edge]]:
    """Write one step of a generator. Return the paths on which it yields, and those that end it."""
    definition, home, _ = blueprint_of(generator)
    assert isinstance(definition, ast.FunctionDef)
    if t.frame.depth_in(definition) >= _DEEPEST:
        t.bail("has generators that recurse deeply")
    body, key, pauses = resumable_body(definition), t.key("resume"), list[Edge]()

    def pause(item: Value) -> None:
        pauses.append(t.leave(item))
        raise UnreachableError

    boxed = scopes.locals_of(definition) | body.iterators | {PAUSED_AT}
    enclosing = enclosing_frame(t, Closure(definition, {}, home, kept=generator))
    frame = Frame(key, home, definition, boxed | {*given, ITEM}, is_own(home), enclosing, t.frame)
    frame.consumer, frame.boxed, frame.cells = pause, boxed, generator
    t.variables |= {(key, name): value for name, value in given.items()}
    with t.changed(frame=frame, path=key, generators=t.generators + 1):
        ends = t.attempt(lambda: t.execute(body.statements))
    return [each.without(key) for each in pauses], [
        each.without(key) for each in frame.returns + ends
    ]


class KeptGenerator:
    stands_for: ClassVar[type] = GeneratorType
    blueprint: ClassVar[Blueprint]
    __iter__ = Intrinsic(lambda _, generator: generator)
    __next__ = send = Intrinsic(_send, splits_unions=False)


def new_generator(t: Context, function: Closure, arguments: Mapping[str, Value]) -> Value:
    if not isinstance(function.definition, ast.FunctionDef):
        t.bail("keeps a lambda that yields")
    made = keep(t, function, KeptGenerator)
    for name, value in {**arguments, PAUSED_AT: known(_UNSTARTED)}.items():
        objects.store_field(t, made, name, value)
    return made
