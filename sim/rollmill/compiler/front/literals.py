"""Literals such as `[a, b]` and `{"win": won}`, and comprehensions."""

import ast
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

from rollmill.compiler.front import lists
from rollmill.compiler.front.branches import either
from rollmill.compiler.front.code import NotConstantError
from rollmill.compiler.front.containers import (
    get_item,
    iterate,
    length,
    make_tuple,
    settled_length,
)
from rollmill.compiler.front.context import Consumer, Context, Frame, Lazy
from rollmill.compiler.front.memory import pack_tuple
from rollmill.compiler.front.operators import truth
from rollmill.compiler.front.scopes import forget
from rollmill.compiler.front.tabulating import as_literal, is_constant, tabulate
from rollmill.compiler.front.types import Fields, Known, Tuple, Value, known, python_type

Comprehension: TypeAlias = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp

_MAKERS: dict[type, Callable[..., Any]] = {
    **{ast.Tuple: tuple, ast.List: list, ast.Set: set},
    **{ast.ListComp: list, ast.SetComp: set, ast.DictComp: dict},
}
_MOST_UNPACKED = 16


def items_of(t: Context, nodes: Sequence[ast.expr]) -> list[Value]:
    """Evaluate a call's arguments. A starred one must have a length that is known."""
    items = []
    for node in nodes:
        if isinstance(node, ast.Starred):
            row = t.call(known(tuple), t.evaluate(node.value))
            size = length(t, row)
            if not size.is_known or size.constant > _MOST_UNPACKED:
                t.bail("unpacks a list into a call")
            items += [get_item(t, row, known(place)) for place in range(size.constant)]
        else:
            items.append(t.evaluate(node))
    return items


def row_literal(t: Context, node: ast.Tuple | ast.List | ast.Set) -> Value:
    make = _MAKERS[type(node)]
    if any(isinstance(each, ast.Starred) for each in node.elts):
        row = lists.list_of(t, [])
        for each in node.elts:
            source = each.value if isinstance(each, ast.Starred) else each
            t.library((list, "append" if source is each else "extend"), row, t.evaluate(source))
        return row if make is list else t.library(make, row)
    items = items_of(t, node.elts)
    if make is list and not all(item.is_known for item in items):
        return lists.list_of(t, items)
    return _made(t, make, make_tuple(t, items))


def dict_literal(t: Context, node: ast.Dict) -> Value:
    if None in node.keys:
        made = t.library(dict)
        for key, value in zip(node.keys, node.values, strict=True):
            more = ast.Dict([key], [value]) if key else value
            t.library((dict, "update"), made, t.evaluate(more))
        return made
    pairs = [
        [t.evaluate(k), t.evaluate(v)] for k, v in zip(node.keys, node.values, strict=True) if k
    ]
    keys = [
        key.type for key, _ in pairs if isinstance(key.type, Known) and is_constant(key, str, int)
    ]
    site = t.site("fields")
    is_distinct = len({key.value for key in keys}) == len(pairs)
    # A dict of constants is better as one, unless it is returned and so meets others.
    is_table = all(value.is_known for _, value in pairs) and len(pairs) > 1
    if pairs and is_distinct and site.is_constant and (not is_table or node in _returned(t)):
        values = pack_tuple(t, [value for _, value in pairs])
        assert isinstance(values.type, Tuple)
        return Value(Fields(tuple(keys), values.type, frozenset([site])), values.ir)
    return _made(t, dict, make_tuple(t, [make_tuple(t, pair) for pair in pairs]))


def _returned(t: Context) -> list[ast.expr | None]:
    return [node.value for node in ast.walk(t.frame.node) if isinstance(node, ast.Return)]


def _made(t: Context, make: Callable[..., Any], items: Value) -> Value:
    if make is tuple:
        return items
    return as_literal(t, tabulate(t, make, items)) if is_constant(items) else t.library(make, items)


def in_any_order(t: Context, callee: Value, call: ast.Call) -> Value | None:
    """Return the argument of a call like `sorted(f(x) for x in some_set)`, if order cannot tell."""
    match call.args:
        case [ast.GeneratorExp(item, [loop]) | ast.ListComp(item, [loop]) as node] if (
            any(callee == known(each) for each in (sorted, min, max, any, all, sum, len))
            and all(each.arg == "reverse" for each in call.keywords)
            and all(_is_harmless(part) for each in (item, *loop.ifs) for part in ast.walk(each))
        ):
            first = t.evaluate(loop.iter)
            if python_type(first.type) not in (set, frozenset):
                return comprehension(t, node, first)
            items = comprehension(t, node, t.library((set, "members"), first))
            return t.library((set, "without floats"), items)
    return None


def _is_harmless(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        return isinstance(node.func, ast.Attribute) and node.func.attr in ("count", "get")
    return not isinstance(node, ast.NamedExpr | ast.Yield | ast.YieldFrom)


def comprehension(t: Context, node: Comprehension, first: Value) -> Value:
    """`first` is what the outermost loop goes over, which Python evaluates at once."""
    outer, key = t.frame, t.key("comprehension")
    targets = (each for loop in node.generators for each in ast.walk(loop.target))
    names = frozenset(each.id for each in targets if isinstance(each, ast.Name))

    def run(consume: Consumer) -> None:
        frame = Frame(
            key, outer.function, node, names, outer.is_own, outer, outer, consumer=consume
        )
        with t.changed(frame=frame, path=key):
            _loop(t, node, 0, first)
        forget(t, frame)

    is_one_for_one = len(node.generators) == 1 and not node.generators[0].ifs
    lazy = known(Lazy(run, t.loops, settled_length(t, first) if is_one_for_one else None))
    if isinstance(node, ast.GeneratorExp):
        return lazy
    make = _MAKERS[type(node)]
    if first.is_known and is_constant(first) and (items := _folded(t, run)) is not None:
        return _made(t, make, known(tuple(items)))
    return t.library(make, lazy)


def _loop(t: Context, node: Comprehension, depth: int, iterable: Value) -> None:
    loop = node.generators[depth]

    def passing(tests: Sequence[ast.expr]) -> None:
        if tests:
            either(t, truth(t, t.evaluate(tests[0])), lambda: passing(tests[1:]), lambda: None)
        elif depth + 1 < len(node.generators):
            _loop(t, node, depth + 1, t.evaluate(node.generators[depth + 1].iter))
        else:
            assert t.frame.consumer
            is_pair = isinstance(node, ast.DictComp)
            item = ast.Tuple([node.key, node.value]) if is_pair else node.elt  # type: ignore[union-attr]
            t.frame.consumer(t.evaluate(item))

    def body(item: Value) -> None:
        t.assign(loop.target, item)
        passing(loop.ifs)

    iterate(t, iterable, body)


def _folded(t: Context, run: Callable[[Consumer], None]) -> list[Any] | None:
    """Return a comprehension's items if they can all be worked out now."""
    items: list[Any] = []

    def collect(item: Value) -> None:
        if not item.is_known:
            raise NotConstantError
        items.append(item.constant)

    variables, before = dict(t.variables), t.code.only_constants
    t.code.only_constants = True
    try:
        with suppress(NotConstantError):
            t.attempt(lambda: run(collect))
            return items
    finally:
        t.code.only_constants = before
    t.variables = variables
    return None
