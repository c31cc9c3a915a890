"""Expressions, evaluated in Python's order."""

import ast
import math
import operator
from collections.abc import Sequence
from typing import Any

from rollmill.compiler.front import scopes
from rollmill.compiler.front.branches import either, spread
from rollmill.compiler.front.calls import attribute
from rollmill.compiler.front.containers import contains, get_item, is_tuple, iterate, make_tuple
from rollmill.compiler.front.context import Context
from rollmill.compiler.front.functions import inner_function
from rollmill.compiler.front.literals import (
    comprehension,
    dict_literal,
    in_any_order,
    items_of,
    row_literal,
)
from rollmill.compiler.front.memory import unpack_tuple
from rollmill.compiler.front.operators import binary, identical, negated, truth, unary
from rollmill.compiler.front.tabulating import as_literal, entries_for, is_constant, tabulate
from rollmill.compiler.front.types import NONE, Value, known

OPERATORS: dict[type, Any] = {
    **{ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul},
    **{ast.Div: operator.truediv, ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod},
    **{ast.Pow: operator.pow, ast.MatMult: operator.matmul},
    **{ast.LShift: operator.lshift, ast.RShift: operator.rshift},
    **{ast.BitAnd: operator.and_, ast.BitOr: operator.or_, ast.BitXor: operator.xor},
    **{ast.USub: operator.neg, ast.UAdd: operator.pos, ast.Invert: operator.invert},
    **{ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt, ast.LtE: operator.le},
    **{ast.Gt: operator.gt, ast.GtE: operator.ge},
}
_CONVERSIONS: dict[int, Any] = {ord("s"): str, ord("r"): repr, ord("a"): ascii}


def evaluate(t: Context, node: ast.expr) -> Value:
    match node:
        case ast.Constant(constant):
            return known(constant)
        case ast.Name(name):
            return scopes.read(t, name)
        case ast.NamedExpr(target, source):
            t.assign(target, value := t.evaluate(source))
            return value
        case ast.BinOp(left, operation, right):
            return binary(t, OPERATORS[type(operation)], t.evaluate(left), t.evaluate(right))
        case ast.UnaryOp(ast.Not(), operand):
            return negated(t, condition(t, operand))
        case ast.UnaryOp(sign, operand):
            return unary(t, OPERATORS[type(sign)], t.evaluate(operand))
        case ast.BoolOp(connective, parts):
            return _connect(t, isinstance(connective, ast.And), parts, as_truth=False)
        case ast.Compare(first, comparisons, others):
            return _chain(t, t.evaluate(first), list(zip(comparisons, others, strict=True)))
        case ast.IfExp(test, if_so, if_not):
            holds = condition(t, test)
            return either(t, holds, lambda: t.evaluate(if_so), lambda: t.evaluate(if_not))
        case ast.Attribute(owner, name):
            return attribute(t, t.evaluate(owner), name)
        case ast.Subscript(container, ast.Slice(lower, upper, step)):
            values = [
                t.evaluate(part) if part else NONE for part in (container, lower, upper, step)
            ]
            return spread(t, lambda *each: _slice(t, *each), *values)
        case ast.Subscript(container, index):
            return get_item(t, t.evaluate(container), t.evaluate(index))
        case ast.Call(function, arguments, named) if all(each.arg for each in named):
            callee = t.evaluate(function)
            unordered = in_any_order(t, callee, node)
            given = [unordered] if unordered else items_of(t, arguments)
            keywords = {str(each.arg): t.evaluate(each.value) for each in named}
            return t.call(callee, *given, keywords=keywords)
        case ast.Tuple() | ast.List() | ast.Set():
            return row_literal(t, node)
        case ast.Dict():
            return dict_literal(t, node)
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            return comprehension(t, node, t.evaluate(node.generators[0].iter))
        case ast.Lambda():
            return inner_function(t, node)
        case ast.JoinedStr(parts):
            text = known("")
            for part in parts:
                text = binary(t, operator.add, text, t.evaluate(part))
            return text
        case ast.FormattedValue(source, conversion, layout):
            values = [t.evaluate(source), known(conversion), t.evaluate(layout or ast.Constant(""))]
            return spread(t, lambda *each: _formatted(t, *each), *values)
        case ast.Yield(source) if t.frame.consumer:
            t.frame.consumer(t.evaluate(source) if source else NONE)
            return NONE
        case ast.YieldFrom(source) if t.frame.consumer:
            iterate(t, t.evaluate(source), t.frame.consumer)
            return NONE
    return t.bail("has an expression that is not compiled")


def condition(t: Context, node: ast.expr) -> Value:
    """Evaluate for truth alone, so that `cards and n > 3` needs no union of list and bool."""
    if isinstance(node, ast.BoolOp):
        return _connect(t, isinstance(node.op, ast.And), node.values, as_truth=True)
    return truth(t, t.evaluate(node))


def _connect(t: Context, is_and: bool, parts: Sequence[ast.expr], as_truth: bool) -> Value:
    first = condition(t, parts[0]) if as_truth else t.evaluate(parts[0])
    if len(parts) == 1:
        return first
    holds = truth(t, first)
    arms = [
        lambda: _connect(t, is_and, parts[1:], as_truth),
        lambda: known(not is_and) if first is holds else first,
    ]
    return either(t, holds, *(arms if is_and else reversed(arms)))


def _chain(t: Context, left: Value, links: Sequence[tuple[ast.cmpop, ast.expr]]) -> Value:
    (comparison, node), *rest = links
    right = t.evaluate(node)
    if isinstance(comparison, ast.In | ast.NotIn):
        result = contains(t, right, left)
    elif isinstance(comparison, ast.Is | ast.IsNot):
        result = identical(t, left, right)
    else:
        result = binary(t, OPERATORS[type(comparison)], left, right)
    if isinstance(comparison, ast.NotIn | ast.IsNot):
        result = negated(t, result)
    if not rest:
        return result
    return either(t, truth(t, result), lambda: _chain(t, right, rest), lambda: known(False))


def _slice(t: Context, container: Value, *bounds: Value) -> Value:
    is_folded = container.is_known and all(bound.is_known for bound in bounds)
    if is_constant(container, str) or (is_folded and is_constant(container)):
        ends = make_tuple(t, list(bounds))
        return as_literal(t, tabulate(t, lambda row, ends: row[slice(*ends)], container, ends))
    if is_tuple(container) and all(is_constant(each) and each.is_known for each in bounds):
        items = unpack_tuple(t, container)
        places = tabulate(t, lambda *ends: range(len(items))[slice(*ends)], *bounds)
        return make_tuple(t, [items[place] for place in places.constant])
    return t.library(slice, container, *bounds)


def _formatted(t: Context, value: Value, conversion: Value, layout: Value) -> Value:
    if math.isnan(entries_for(value)):
        t.refuse("makes text of a", value)
    convert = _CONVERSIONS.get(conversion.constant, lambda each: each)
    return tabulate(t, lambda each, layout: format(convert(each), layout), value, layout)
