"""Following a function's statements with ranges in place of numbers.

Both sides of a branch are followed and then joined. A loop is followed round by round while that is
cheap, which bounds a total over `range(100)`. After that, an end that still moves is infinite.
"""

import ast
import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from types import FunctionType

from rollmill.games.own.ranges import library
from rollmill.games.own.ranges.expressions import ExpressionRanges, Locals, joined_locals
from rollmill.games.own.ranges.names import name_uses
from rollmill.games.own.ranges.values import (
    NOTHING,
    UNKNOWN,
    Abstract,
    abstracted,
    contained,
    items_of,
    joined,
    widened,
)
from rollmill.usercode.sources import is_own, source_of

# In statements. Loops are no longer followed round by round after the first number.
_PATIENT_STEPS, _MOST_STEPS = 6_000, 12_000
_MOST_OPEN_ROUNDS = 128


class OutOfStepsError(Exception):
    pass


class Analysis:
    def __init__(self) -> None:
        self.steps = 0
        self._running: set[FunctionType] = set()

    def call(
        self, function: object, arguments: library.Arguments, keywords: library.Keywords
    ) -> Abstract:
        if not (isinstance(function, FunctionType) and is_own(function)):
            return library.called(function, arguments, keywords)
        source = source_of(function)
        if not source or function in self._running or inspect.isgeneratorfunction(function):
            return UNKNOWN
        signature = inspect.signature(function, follow_wrapped=False)
        try:
            given = signature.bind(*arguments, **keywords).arguments
        except TypeError:
            return UNKNOWN
        ranges = ExpressionRanges(function, name_uses(source.text), self.call)
        state: Locals = {}
        for name, parameter in signature.parameters.items():
            value = given[name] if name in given else contained(abstracted(parameter.default))
            is_packed = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
            state = ranges.assigned(ast.Name(name), UNKNOWN if is_packed else value, state)
        body = source.definition.body
        self._running.add(function)
        frame = _FunctionRun(self, ranges)
        end = frame.block(body if isinstance(body, list) else [ast.Return(body)], state)
        self._running.remove(function)
        return frame.returned if end is None else UNKNOWN


@dataclass
class _LoopExits:
    broken: Locals | None = None
    continued: Locals | None = None


class _FunctionRun:
    def __init__(self, analysis: Analysis, ranges: ExpressionRanges) -> None:
        self.analysis, self.ranges = analysis, ranges
        self.returned: Abstract = NOTHING
        self._loops = [_LoopExits()]

    def block(self, statements: list[ast.stmt], state: Locals | None) -> Locals | None:
        for statement in statements:
            if state is not None:
                self.analysis.steps += 1
                if self.analysis.steps > _MOST_STEPS:
                    raise OutOfStepsError
                state = self._statement(statement, state)
        return state

    def _statement(self, node: ast.stmt, state: Locals) -> Locals | None:
        ranges, exits = self.ranges, self._loops[-1]
        match node:
            case ast.Assign(targets, value):
                result = ranges.of(value, state)
                for target in targets:
                    state = ranges.assigned(target, result, state)
                return state
            case ast.AnnAssign(target, _, value) if value:
                return ranges.assigned(target, ranges.of(value, state), state)
            case ast.AugAssign(target, operator, value):
                result = library.operated(
                    operator, ranges.of(target, state), ranges.of(value, state)
                )
                return ranges.assigned(target, result, state)
            case ast.If(test, body, otherwise):
                taken = self.block(body, ranges.where(test, True, state))
                return joined_locals(taken, self.block(otherwise, ranges.where(test, False, state)))
            case ast.For():
                return self._for(node, state)
            case ast.While(test):
                return self._loop(
                    node,
                    state,
                    enter=lambda now, _: ranges.where(test, True, now),
                    leave=lambda now, _: ranges.where(test, False, now),
                    rounds=_MOST_OPEN_ROUNDS,
                )
            case ast.Return(value):
                self.returned = joined(self.returned, ranges.of(value, state) if value else UNKNOWN)
            case ast.Break():
                exits.broken = joined_locals(exits.broken, state)
            case ast.Continue():
                exits.continued = joined_locals(exits.continued, state)
            case ast.Expr() | ast.Pass() | ast.Assert():
                return state
            case ast.Raise():
                pass
            case _:
                return self._unfollowed(node, state)
        return None

    def _for(self, node: ast.For, state: Locals) -> Locals | None:
        items = items_of(self.ranges.of(node.iter, state))

        def enter(now: Locals, done: float) -> Locals | None:
            is_over = items.length.high <= done < math.inf
            return None if is_over else self.ranges.assigned(node.target, items.item, now)

        rounds = int(items.length.high) + 1 if items.length.high < _PATIENT_STEPS else 0
        return self._loop(
            node, state, enter, lambda now, done: now if done >= items.length.low else None, rounds
        )

    def _loop(
        self,
        node: ast.For | ast.While,
        state: Locals | None,
        enter: Callable[[Locals, float], Locals | None],
        leave: Callable[[Locals, float], Locals | None],
        rounds: int,
    ) -> Locals | None:
        """`enter` and `leave` take the rounds done, or infinity once they are not counted."""
        exits, left, done = _LoopExits(), None, 0.0
        self._loops.append(exits)
        while state is not None:
            if done >= rounds or self.analysis.steps > _PATIENT_STEPS:
                done = math.inf
            left = joined_locals(left, leave(state, done))
            after = joined_locals(self.block(node.body, enter(state, done)), exits.continued)
            exits.continued = None
            if after is not None and done == math.inf:
                after = {
                    name: widened(state.get(name, NOTHING), each) for name, each in after.items()
                }
            if after == state:
                left, after = joined_locals(left, leave(state, math.inf)), None
            state, done = after, done + 1
        self._loops.pop()
        return joined_locals(self.block(node.orelse, left), exits.broken)

    def _unfollowed(self, node: ast.stmt, state: Locals) -> Locals:
        """Such a statement, as a `try` is, may set any name in it, and leave in any way in it."""
        parts = list(ast.walk(node))
        names = {
            name.partition(".")[0]
            for part in parts
            if not isinstance(getattr(part, "ctx", None), ast.Load)
            for field in ("id", "name", "asname", "rest")
            if isinstance(name := getattr(part, field, None), str)
        }
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            return state | {node.name: UNKNOWN}
        state = state | dict.fromkeys(names, UNKNOWN)
        if any(isinstance(part, ast.Return) for part in parts):
            self.returned = UNKNOWN
        if any(isinstance(part, ast.Break | ast.Continue) for part in parts):
            exits = self._loops[-1]
            exits.broken = joined_locals(exits.broken, state)
            exits.continued = joined_locals(exits.continued, state)
        return state
