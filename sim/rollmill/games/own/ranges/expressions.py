"""The range of an expression, and what a condition tells of the variables that it compares."""

import ast
import builtins
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from types import FunctionType, ModuleType
from typing import TypeAlias, cast

from rollmill.games.bounds import Bounds
from rollmill.games.own.ranges import library
from rollmill.games.own.ranges.names import NameUses
from rollmill.games.own.ranges.values import (
    NOTHING,
    TRUTH,
    UNKNOWN,
    Abstract,
    Interval,
    Live,
    Lookup,
    SequenceOf,
    abstracted,
    contained,
    is_mutable,
    items_of,
    joined,
    list_of,
    tuple_of,
)
from rollmill.usercode.sources import is_own

# What is known of each local variable. None stands for a place that no trial reaches.
Locals: TypeAlias = dict[str, Abstract]
Caller: TypeAlias = Callable[[object, library.Arguments, library.Keywords], Abstract]

_OPPOSITES: dict[type, type] = {ast.Lt: ast.GtE, ast.LtE: ast.Gt, ast.Eq: ast.NotEq}
_OPPOSITES |= {opposite: sign for sign, opposite in _OPPOSITES.items()}


def joined_locals(*states: Locals | None) -> Locals | None:
    reached = [state for state in states if state is not None]
    if len(reached) < 2:
        return reached[0] if reached else None
    names = {name for state in reached for name in state}
    return {name: joined(*(state.get(name, NOTHING) for state in reached)) for name in names}


class ExpressionRanges:
    """For the expressions of one function."""

    def __init__(self, function: FunctionType, uses: NameUses, call: Caller) -> None:
        self._function, self._uses, self._call = function, uses, call
        self._local_names = {*function.__code__.co_varnames, *function.__code__.co_cellvars}
        self._outer_values: Locals = {}

    def assigned(self, target: ast.expr, value: Abstract, state: Locals) -> Locals:
        if isinstance(target, ast.Name):
            is_exposed = is_mutable(value) and target.id in self._uses.exposed
            return state | {target.id: UNKNOWN if is_exposed else value}
        if isinstance(target, ast.Tuple | ast.List):
            items, targets = items_of(value), target.elts
            is_matched = items.positions and len(items.positions) == len(targets)
            parts = (
                items.positions if items.positions and is_matched else [items.item] * len(targets)
            )
            for each, part in zip(targets, parts, strict=True):
                state = self.assigned(each, part, state)
        return (
            self.assigned(target.value, UNKNOWN, state)
            if isinstance(target, ast.Starred)
            else state
        )

    def of(self, node: ast.expr, state: Locals) -> Abstract:
        match node:
            case ast.Constant(value):
                return abstracted(value)
            case ast.Name(name):
                return self._variable(name, state)
            case ast.BinOp(left, operator, right):
                return library.operated(operator, self.of(left, state), self.of(right, state))
            case ast.UnaryOp(ast.USub(), operand):
                return library.operated(ast.Sub(), abstracted(0), self.of(operand, state))
            case ast.Compare() | ast.UnaryOp(ast.Not()):
                return TRUTH
            case ast.BoolOp(_, values):
                return joined(*(self.of(each, state) for each in values))
            case ast.IfExp(test, body, otherwise):
                branches = (
                    (body, self.where(test, True, state)),
                    (otherwise, self.where(test, False, state)),
                )
                return joined(*(self.of(each, own) for each, own in branches if own is not None))
            case ast.Tuple(items) | ast.List(items) if not _has_star(items):
                whole = tuple_of(self.of(each, state) for each in items)
                return whole if isinstance(node, ast.Tuple) else list_of(whole.item, len(items))
            case ast.Dict(keys, values):
                with suppress(ValueError, TypeError):
                    pairs = zip(
                        map(ast.literal_eval, cast(list[ast.expr], keys)), values, strict=True
                    )
                    return Lookup({key: contained(self.of(each, state)) for key, each in pairs})
            case ast.ListComp():
                made = self._comprehension(node, state)
                return list_of(made.item, made.length.high)
            case ast.Subscript(owner, index):
                return self._item(self.of(owner, state), index)
            case ast.Attribute(owner, name):
                return self._attribute(self.of(owner, state), name)
            case ast.Call() if not _has_star(node.args) and all(each.arg for each in node.keywords):
                return self._result(node, state)
        return UNKNOWN

    def where(self, test: ast.expr, holds: bool, state: Locals | None) -> Locals | None:
        """Return what is known once a test is found to hold, or to fail."""
        if state is None:
            return None
        match test:
            case ast.UnaryOp(ast.Not(), operand):
                return self.where(operand, not holds, state)
            case ast.BoolOp(word, parts) if isinstance(word, ast.And) == holds:
                for part in parts:
                    state = self.where(part, holds, state)
                return state
            case ast.BoolOp(_, parts):
                return joined_locals(*(self.where(part, holds, state) for part in parts))
            case ast.Compare(left, [sign], [right]) if type(sign) in _OPPOSITES:
                return self._compared(
                    left, type(sign) if holds else _OPPOSITES[type(sign)], right, state
                )
            case ast.Compare(left, signs, rest) if holds and signs[1:]:
                for first, sign, second in zip([left, *rest], signs, rest, strict=False):
                    state = self.where(ast.Compare(first, [sign], [second]), True, state)
                return state
        value = self.of(test, state)
        if isinstance(value, Interval):
            is_possible = value.bounds != Bounds.at(0) if holds else 0 in value.bounds
            return state if is_possible else None
        return state

    def _compared(
        self, left: ast.expr, sign: type, right: ast.expr, state: Locals
    ) -> Locals | None:
        if sign in (ast.Gt, ast.GtE):
            left, sign, right = right, ast.Lt if sign is ast.Gt else ast.LtE, left
        one, other = self.of(left, state), self.of(right, state)
        if not (isinstance(one, Interval) and isinstance(other, Interval)):
            return state
        # Past 2^53, two ends that are equal as floats may stand for different numbers.
        if sign is ast.NotEq or _is_huge(one.bounds) or _is_huge(other.bounds):
            return state
        gap = int(sign is ast.Lt and one.is_whole and other.is_whole)
        limits = Bounds(high=other.bounds.high - gap), Bounds(low=one.bounds.low + gap)
        if sign is ast.Eq:
            limits = other.bounds, one.bounds
        for node, value, limit in zip((left, right), (one, other), limits, strict=True):
            bounds = value.bounds & limit
            if bounds.low > bounds.high:
                return None
            if isinstance(node, ast.Name) and node.id in state:
                state = state | {node.id: Interval(bounds, value.is_whole)}
        return state

    def _variable(self, name: str, state: Locals) -> Abstract:
        if name in self._uses.rebound:
            return UNKNOWN
        if name in state or name in self._local_names:
            return state.get(name, NOTHING)
        if name not in self._outer_values:
            value = abstracted(self._outer_value(name))
            is_exposed = name in self._uses.exposed or name in self._uses.returned
            self._outer_values[name] = UNKNOWN if is_exposed and is_mutable(value) else value
        return self._outer_values[name]

    def _outer_value(self, name: str) -> object:
        function = self._function
        for free, cell in zip(
            function.__code__.co_freevars, function.__closure__ or (), strict=True
        ):
            if free == name:
                return cell.cell_contents
        return function.__globals__.get(name, vars(builtins).get(name))

    def _attribute(self, owner: Abstract, name: str) -> Abstract:
        """A library's functions and constants stay as they are. A user's module may not."""
        if isinstance(owner, Live) and isinstance(owner.thing, ModuleType):
            value = abstracted(vars(owner.thing).get(name))
            if name not in self._uses.rebound and (
                isinstance(value, Live) or not is_own(owner.thing)
            ):
                return contained(value)
        return UNKNOWN

    def _item(self, owner: Abstract, index: ast.expr) -> Abstract:
        key = index.value if isinstance(index, ast.Constant) else None
        if isinstance(owner, Lookup):
            return (
                owner.entries[key]
                if key and key in owner.entries
                else joined(*owner.entries.values())
            )
        if not isinstance(owner, SequenceOf):
            return UNKNOWN
        if isinstance(index, ast.Slice):
            return SequenceOf(owner.item, Bounds(0, owner.length.high), None, owner.is_mutable)
        if owner.positions and type(key) is int and key < len(owner.positions):
            return owner.positions[key]
        return owner.item

    def _result(self, call: ast.Call, state: Locals) -> Abstract:
        owner = self.of(call.func.value, state) if isinstance(call.func, ast.Attribute) else None
        function = self.of(call.func, state)
        # A generator is followed only into a built-in function, which uses it up at once.
        is_eager = isinstance(function, Live) and function.thing in (
            sum,
            min,
            max,
            sorted,
            list,
            tuple,
        )
        arguments = [
            self._comprehension(each, state)
            if is_eager and isinstance(each, ast.GeneratorExp)
            else self.of(each, state)
            for each in call.args
        ]
        keywords = {str(each.arg): self.of(each.value, state) for each in call.keywords}
        if isinstance(function, Live):
            return self._call(function.thing, arguments, keywords)
        if owner is not None and isinstance(call.func, ast.Attribute):
            return library.method_called(owner, call.func.attr, arguments, keywords)
        return UNKNOWN

    def _comprehension(self, node: ast.ListComp | ast.GeneratorExp, state: Locals) -> SequenceOf:
        length = Bounds.at(1)
        for part in node.generators:
            items = items_of(self.of(part.iter, state))
            state = self.assigned(part.target, items.item, state)
            length *= Bounds(0, items.length.high) if part.ifs else items.length
        return SequenceOf(contained(self.of(node.elt, state)), length)


def _has_star(nodes: Sequence[ast.expr]) -> bool:
    return any(isinstance(each, ast.Starred) for each in nodes)


def _is_huge(bounds: Bounds) -> bool:
    return any(2**53 <= abs(end) < math.inf for end in (bounds.low, bounds.high))
