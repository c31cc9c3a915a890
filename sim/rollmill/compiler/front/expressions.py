"""Expressions, evaluated in Python's order."""

import ast
import operator
from collections.abc import Sequence
from typing import Any

from rollmill.compiler.front import scopes, texts
from rollmill.compiler.front.attributes import attribute
from rollmill.compiler.front.branches import either
from rollmill.compiler.front.closures import inner_function
from rollmill.compiler.front.containers import contains, get_item, make_slice
from rollmill.compiler.front.context import Context
from rollmill.compiler.front.identity import identical
from rollmill.compiler.front.iterating import iterate
from rollmill.compiler.front.literals import (
    arguments_of,
    comprehension,
    dict_literal,
    in_any_order,
    keywords_of,
    row_literal,
)
from rollmill.compiler.front.operators import binary, negated, truth, unary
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


def evaluate(t: Context, node: ast.expr) -> Value:
    match node:
        case ast.Name(name):
            return scopes.read(t, name)
        case ast.Constant(constant):
            return known(constant)
        case ast.Call():
            return _call(t, node)
        case ast.Attribute(owner, name):
            return attribute(t, t.evaluate(owner), scopes.mangled(t, name))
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
        case ast.Subscript(container, index):
            return get_item(t, t.evaluate(container), t.evaluate(index))
        case ast.Slice(lower, upper, step):
            return make_slice(t, *[t.evaluate(at) if at else NONE for at in (lower, upper, step)])
        case ast.Tuple() | ast.List() | ast.Set():
            return row_literal(t, node)
        case ast.Dict():
            return dict_literal(t, node)
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            return comprehension(t, node, t.evaluate(node.generators[0].iter))
        case ast.Lambda():
            return inner_function(t, node)
        case ast.JoinedStr(parts):
            return texts.joined(t, [t.evaluate(part) for part in parts])
        case ast.FormattedValue(source, conversion, layout):
            value, convert = t.evaluate(source), texts.CONVERSIONS.get(chr(max(0, conversion)))
            return texts.formatted(t, value, convert, t.evaluate(layout) if layout else None)
        case ast.Yield(source) if t.frame.consumer:
            t.frame.consumer(t.evaluate(source) if source else NONE)
            return NONE
    return t.bail("has an expression that is not compiled")


def evaluate_for_effect(t: Context, node: ast.expr) -> None:
    """What `yield from` gives is not kept, so it is compiled only as a statement."""
    if isinstance(node, ast.YieldFrom) and t.frame.consumer:
        iterate(t, t.evaluate(node.value), t.frame.consumer)
    else:
        t.evaluate(node)


def _call(t: Context, node: ast.Call) -> Value:
    if isinstance(method := node.func, ast.Attribute):
        callee = attribute(t, t.evaluate(method.value), scopes.mangled(t, method.attr), True)
    else:
        callee = t.evaluate(node.func)
    unordered = in_any_order(t, callee, node)
    given = [unordered] if unordered else arguments_of(t, node.args)
    return t.call(callee, *given, keywords=keywords_of(t, node.keywords))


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
    holds = truth(t, result)
    return either(
        t,
        holds,
        lambda: _chain(t, right, rest),
        lambda: known(False) if holds is result else result,
    )
