"""Proving that steps cannot raise, by interval analysis.

A game has an exact answer only if none of its lines can raise. A line that no solved metric depends
on is run to find that out, unless it is proved safe here. After `x = chance.die(10**9)`, `x` is a
whole number from 1 to 10**9, so `100 // x` is safe without trying them all.

Each variable gets one interval that holds all its values, wherever in the program they are. Only
numbers and sequences of numbers are followed, and any operation that is not listed may raise.
"""

import ast
import math
import operator
from collections.abc import Callable
from itertools import count, product
from typing import Any, NamedTuple, TypeAlias

from rollmill.solver.planning.slicing import ProgramSlice, list_appended_to
from rollmill.solver.program import RoutineCall, Step
from rollmill.solver.reading.effects import fixed_value
from rollmill.solver.reading.syntax import called

# No trial runs a step more often, and no draw of a real number lies more spreads from its mean.
_MOST_PASSES, _MOST_SPREADS = 2**64, 100
# A whole number beyond this may be too large for a float, and counts as infinite.
_HUGE = 1e150
# A variable whose interval still grows after so many rounds is taken to have no bounds.
_MOST_ROUNDS = 8


class NumberSpan(NamedTuple):
    low: Any
    high: Any
    is_whole: bool = True


class NumberList(NamedTuple):
    item: NumberSpan
    shortest: int
    kind: type


# None is a value of which nothing is known.
_Known: TypeAlias = NumberSpan | NumberList | None
_ZERO, _FLAG, _UNIT = NumberSpan(0, 0), NumberSpan(0, 1), NumberSpan(0.0, 1.0, False)
_COUNT, _ANY_WHOLE = NumberSpan(0, _MOST_PASSES), NumberSpan(-math.inf, math.inf)
_OPERATORS: dict[type, Any] = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul}
_OPERATORS |= {ast.Div: operator.truediv, ast.FloorDiv: operator.floordiv}
# Each only rises or only falls with each argument, so its extremes and its errors are at corners.
_MONOTONE = (math.exp, math.sqrt, math.floor, math.ceil, int, float, round, min, max)
_COLLECTING = {"$list": list, "$sorted": list, "$tuple": tuple, "$set": set, "$iter": object}
# These stand where a short cut has left a variable without its value.
_PLACEHOLDERS = ("$unmatched", "$unsummed", "$undealt")


def only_names_a_value(step: Step) -> bool:
    """Tell the steps that are safe at a glance, such as the one that sets a loop's variable."""
    match step.statement:
        case ast.Assign([ast.Name()], ast.Name(source)):
            return source.startswith("'")
        case ast.Assign([ast.Name()], value):
            return isinstance(value, ast.Constant) or called(value) in _PLACEHOLDERS
    return False


def steps_that_may_raise(plan: ProgramSlice) -> set[Step]:
    """`plan` must hold every step of the program."""
    prover = _SafetyProver(plan)
    for rounds in count():
        earlier = dict(prover.known)
        risky = {step for step in plan.steps() if not prover.is_safe(step)}
        changed = [x for x, now in prover.known.items() if now != earlier.get(x, ())]
        if not changed:
            break
        for name in changed if rounds > _MOST_ROUNDS else ():
            is_whole = getattr(prover.known[name], "is_whole", False)
            prover.known[name] = _ANY_WHOLE if is_whole else None
    return risky


class _SafetyProver:
    def __init__(self, plan: ProgramSlice) -> None:
        self._plan, self._world, program = plan, plan.world, plan.program
        bodies = (program.body, *(routine.body for routine in program.routines))
        # These may be read before they are set.
        self._unset = {name for body in bodies for name in plan.before.get(body, ())}
        calls = (node.variable for node in plan.before if isinstance(node, RoutineCall))
        self.known: dict[str, _Known] = dict.fromkeys((*self._unset, *calls))
        # For each variable, what it is set to, and by step what may be added to that in all.
        self._starts = dict(self.known)
        self._drifts: dict[str, dict[Step, _Known]] = {}
        self._is_safe = True

    def is_safe(self, step: Step) -> bool:
        effects = self._plan.effects[step]
        self._world.budget.spend(10)
        self._is_safe = self._unset.isdisjoint(effects.reads)
        followed = self._statement(step)
        for name in effects.writes - {followed}:
            self._set(name, None)
        for name in self._plan.with_kin(effects.changes - {followed}):
            if isinstance(self.known.get(name), NumberList):
                self._set(name, None)
        return self._is_safe

    def _statement(self, step: Step) -> str | None:
        """Return the variable whose new value has been noted."""
        match step.statement:
            case ast.AugAssign(ast.Name(name), sign, amount):
                pass
            case ast.Assign([ast.Name(name)], ast.BinOp(ast.Name(x), sign, amount)) if x == name:
                pass
            case ast.Assign([ast.Name(name)], value):
                return self._set(name, self._value(value))
            case ast.Expr(
                ast.Compare(ast.NamedExpr(ast.Name(name), ast.Call(ast.Name("$advance"), [x, _])))
            ):
                return self._set(name, self._item(self._value(x)))
            case ast.Expr(ast.Call(args=[item])) if appended := list_appended_to(step):
                return self._append(appended, self._value(item))
            case ast.Expr(value):
                found = self._value(value)
                self._is_safe &= bool(found or not step.otherwise)
                return None
            case _:
                self._is_safe = False
                return None
        old, more = self.known.get(name), self._value(amount)
        if not (new := self._arithmetic(sign, old, more)):
            return None
        if isinstance(sign, ast.Add | ast.Sub):
            # Rounding can at most double what is added to a float.
            times = NumberSpan(0, 2 * _MOST_PASSES)
            if drift := self._arithmetic(sign, _ZERO, self._arithmetic(ast.Mult(), more, times)):
                self._drifts.setdefault(name, {})[step] = drift
                return self._set(name, self._starts[name])
        return self._set(name, new)

    def _set(self, name: str, value: _Known) -> str:
        value = self._starts[name] = _either(value, self._starts.get(name, value))
        for drift in self._drifts.get(name, {}).values():
            value = self._arithmetic(ast.Add(), value, drift)
        self.known[name] = _either(value, self.known.get(name, value))
        return name

    def _append(self, name: str, item: _Known) -> str | None:
        items = self.known.get(name)
        self._is_safe &= isinstance(items, NumberList) and items.kind is list
        if not (isinstance(items, NumberList) and isinstance(item, NumberSpan)):
            return None
        for each in self._plan.with_kin({name}):
            if isinstance(other := self.known.get(each), NumberList):
                self._set(each, other._replace(item=item))
        return name

    def _may_raise(self) -> _Known:
        self._is_safe = False
        return None

    def _item(self, items: _Known, shortest: int = 0) -> NumberSpan | None:
        self._is_safe &= isinstance(items, NumberList) and items.shortest >= shortest
        return items.item if isinstance(items, NumberList) else None

    def _value(self, node: ast.expr) -> _Known:
        match node:
            case ast.Name(name) if name in self._world.variables:
                return self.known.get(name)
            case ast.Call() if called(node) in _PLACEHOLDERS:
                return None
            case _ if called(node) != "$iter" and (fixed := fixed_value(node, self._world)):
                return _described(*fixed)
            case ast.List(parts) | ast.Tuple(parts) if all(type(x) is ast.Name for x in parts):
                return None
            case ast.Dict(keys, parts) if all(type(x) is ast.Name for x in parts):
                self._is_safe &= all(type(key) is ast.Constant for key in keys)
                return None
            case ast.BinOp(left, sign, right):
                return self._arithmetic(sign, self._value(left), self._value(right))
            case ast.UnaryOp(ast.USub(), value):
                return self._arithmetic(ast.Sub(), _ZERO, self._value(value))
            case ast.UnaryOp(ast.Not(), value):
                return _FLAG if self._value(value) else self._may_raise()
            case ast.Compare(left, signs, others):
                are_numbers = all(type(self._value(x)) is NumberSpan for x in (left, *others))
                is_plain = are_numbers and {ast.In, ast.NotIn}.isdisjoint(map(type, signs))
                return _FLAG if is_plain else self._may_raise()
            case ast.BoolOp(_, parts):
                return _either(*map(self._value, parts)) or self._may_raise()
            case ast.IfExp(test, then, otherwise) if self._value(test):
                return _either(self._value(then), self._value(otherwise))
            case ast.Subscript(whole, place):
                match self._value(whole), self._value(place):
                    case NumberList(item, size, kind), NumberSpan(low, high, True):
                        self._is_safe &= kind in (list, tuple) and -size <= low <= high < size
                        return item
            case ast.Call(_, given, []):
                given = given[called(node) == "$dice" :]
                return self._call(str(called(node)), list(map(self._value, given)))
        return self._may_raise()

    def _call(self, name: str, given: list[Any]) -> _Known:
        function: Any = self._world.stands_for(name)
        function = function or next((x for x in _MONOTONE if name == f"${x.__name__}"), None)
        match name.removeprefix("$chance."), given:
            case "die", [] | [NumberSpan(_, _, True)]:
                sides = (*given, NumberSpan(6, 6))[0]
                self._is_safe &= 1 <= sides.low <= sides.high < 2**32
                return NumberSpan(1, sides.high)
            case "$dice", [NumberSpan(fewest, _, True), *sides] if fewest >= 0:
                return _listing(self._call("die", sides), fewest, tuple)
            case "coin", [] | [NumberSpan()]:
                self._is_safe &= all(0 <= p.low <= p.high <= 1 for p in given)
                return _FLAG
            case "choice" | "$min" | "$max", [items]:
                return self._item(items, shortest=1)
            case "uniform", []:
                return _UNIT
            case "uniform", [NumberSpan() as low, NumberSpan() as high] if low.high <= high.low:
                return self._at_corners(lambda x, y, z: x + (y - x) * z, low, high, _UNIT)
            case "normal", [] | [NumberSpan(), NumberSpan()]:
                mean, sd = given or (_ZERO, NumberSpan(1, 1))
                self._is_safe &= sd.low >= 0
                spreads = NumberSpan(-_MOST_SPREADS, _MOST_SPREADS, False)
                return self._at_corners(lambda x, y, z: float(x + y * z), mean, sd, spreads)
            case "exponential", [] | [NumberSpan()]:
                mean = (*given, NumberSpan(1, 1))[0]
                self._is_safe &= mean.low >= 0
                return self._at_corners(operator.mul, mean, NumberSpan(0, _MOST_SPREADS, False))
            case "$range", [NumberSpan(_, _, True)] | [
                NumberSpan(_, _, True),
                NumberSpan(_, _, True),
            ]:
                return _listing(_either(_ZERO, *given), 0, range)
            case "$len", [NumberList(_, shortest, kind)] if kind in (list, tuple, set):
                return _COUNT._replace(low=shortest)
            case "$sum", [NumberList(item, _, _)]:
                return self._at_corners(operator.mul, item, NumberSpan(0, 2 * _MOST_PASSES))
            case "$abs", [NumberSpan(low, high, is_whole)]:
                return NumberSpan(0, max(-low, high), is_whole)
            case "$term" | "$whole", [NumberSpan()]:
                return self._at_corners(operator.pos, *given)
            case _, [NumberList(item, shortest, _)] if name in _COLLECTING:
                return NumberList(
                    item, 0 if name in ("$set", "$iter") else shortest, _COLLECTING[name]
                )
            case _, [_, *others] if function in ((min, max) if others else _MONOTONE):
                return self._at_corners(function, *given)
        return self._may_raise()

    def _arithmetic(self, sign: ast.operator, left: _Known, right: _Known) -> _Known:
        if isinstance(sign, ast.Add | ast.Sub | ast.Mult):
            return self._at_corners(_OPERATORS[type(sign)], left, right)
        if isinstance(right, NumberSpan) and right.low > 0:
            if isinstance(sign, ast.Div | ast.FloorDiv):
                return self._at_corners(_OPERATORS[type(sign)], left, right)
            both = self._at_corners(operator.add, left, right)
            if isinstance(sign, ast.Mod) and isinstance(both, NumberSpan):
                return NumberSpan(0, right.high - both.is_whole, both.is_whole)
        return self._may_raise()

    def _at_corners(self, function: Callable[..., Any], *spans: Any) -> _Known:
        if not all(type(span) is NumberSpan for span in spans):
            return self._may_raise()
        try:
            is_whole = type(function(*(1 if span.is_whole else 1.0 for span in spans))) is int
            is_whole &= function not in (min, max) or all(span.is_whole for span in spans)
            ends = [function(*corner) for corner in product(*(span[:2] for span in spans))]
        except (ArithmeticError, ValueError):
            return self._may_raise()
        if all(abs(end) < _HUGE for end in (*ends, *(x for span in spans for x in span[:2]))):
            return NumberSpan(min(ends), max(ends), is_whole)
        return _ANY_WHOLE if is_whole and all(x.is_whole for x in spans) else self._may_raise()


def _described(value: Any) -> _Known:
    if type(value) in (int, bool, float):
        return NumberSpan(value, value, type(value) is not float) if abs(value) < _HUGE else None
    if type(value) not in (list, tuple, range):
        return None
    # A range may be very long, and its ends tell all.
    items = [*value[:1], *value[-1:]] if type(value) is range else value
    return _listing(_either(*map(_described, items or [0])), len(value[: 10**9]), type(value))


def _listing(item: _Known, shortest: int, kind: type) -> NumberList | None:
    return NumberList(item, shortest, kind) if isinstance(item, NumberSpan) else None


def _either(*values: Any) -> _Known:
    """Return what is known of a value that may be any of these."""
    kinds = set(map(type, values))
    if kinds == {NumberSpan}:
        lows, highs, wholes = zip(*values, strict=True)
        return NumberSpan(min(lows), max(highs), all(wholes))
    if kinds != {NumberList}:
        return None
    items, sizes, containers = zip(*values, strict=True)
    return _listing(_either(*items), min(sizes), containers[0]) if len({*containers}) < 2 else None
