"""Literals such as `[a, b]` and `{"win": won}`, comprehensions, and the arguments of calls."""

import ast
from collections.abc import Callable, Sequence
from typing import Any, NoReturn, TypeAlias

from rollmill.compiler.front import lists, scopes, traits
from rollmill.compiler.front.branches import either
from rollmill.compiler.front.closures import Closure
from rollmill.compiler.front.constants import (
    is_constant,
    is_inert_constant,
    is_real_constant,
)
from rollmill.compiler.front.containers import (
    field_values,
    fixed_items,
    get_item,
    length,
    make_tuple,
)
from rollmill.compiler.front.context import RAISES, Consumer, Context, Frame, Lazy
from rollmill.compiler.front.effects import without_effects
from rollmill.compiler.front.generators import new_generator
from rollmill.compiler.front.iterating import (
    as_constant,
    folded,
    iterate,
    settled_length,
)
from rollmill.compiler.front.memory import pack_tuple
from rollmill.compiler.front.operators import truth
from rollmill.compiler.front.resuming import as_function
from rollmill.compiler.front.tabulating import as_literal, tabulate
from rollmill.compiler.front.types import Fields, Known, Tuple, Value, known, python_type

Comprehension: TypeAlias = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp

_MAKERS: dict[type, Callable[..., Any]] = {
    **{ast.Tuple: tuple, ast.List: list, ast.Set: set},
    **{ast.ListComp: list, ast.SetComp: set, ast.DictComp: dict},
}
_MOST_UNPACKED = 16


def _unpacked(t: Context, items: Value) -> list[Value] | Value:
    """Return what `*items` gives: values if it is known how many, or else a tuple."""
    items = as_constant(t, items)
    if (fixed := fixed_items(t, items)) is not None and len(fixed) <= _MOST_UNPACKED:
        return fixed
    row = t.call(known(tuple), items)
    size = length(t, row)
    if not size.is_known or size.constant > _MOST_UNPACKED:
        return row
    return [get_item(t, row, known(place)) for place in range(size.constant)]


def arguments_of(t: Context, nodes: Sequence[ast.expr]) -> list[Value]:
    items = []
    for node in nodes:
        if not isinstance(node, ast.Starred):
            items.append(t.evaluate(node))
        elif isinstance(more := _unpacked(t, t.evaluate(node.value)), list):
            items += more
        else:
            t.bail("unpacks into a call a list whose length varies")
    return items


def keywords_of(t: Context, nodes: Sequence[ast.keyword]) -> dict[str, Value]:
    named: dict[str, Value] = {}
    for node in nodes:
        value = t.evaluate(node.value)
        if node.arg:
            more = {node.arg: value}
        elif isinstance(value.type, Fields):
            names = (key.value for key in value.type.keys)
            more = dict(zip(names, field_values(t, value), strict=True))
        elif value.is_known and type(value.constant) is dict:
            more = {name: known(each) for name, each in value.constant.items()}
        else:
            t.bail("unpacks into a call a dict that was built while running")
        if not named.keys().isdisjoint(more) or not all(type(name) is str for name in more):
            t.bail(RAISES)
        named |= more
    return named


def row_literal(t: Context, node: ast.Tuple | ast.List | ast.Set) -> Value:
    make = _MAKERS[type(node)]
    items: list[Value] = []
    row: Value | None = None
    for each in node.elts:
        if not isinstance(each, ast.Starred):
            more: list[Value] | Value = [t.evaluate(each)]
        elif make is set:
            t.bail("unpacks into a set")
        else:
            more = _unpacked(t, t.evaluate(each.value))
        if row is None and isinstance(more, list):
            items += more
        else:
            row = row or lists.list_of(t, items)
            t.library((list, "extend"), row, make_tuple(t, more) if type(more) is list else more)  # type: ignore[arg-type]
    if row is not None:
        return row if make is list else t.library(make, row)
    if make is list and not all(map(is_real_constant, items)):
        return lists.list_of(t, items)
    return _made(t, make, make_tuple(t, items))


def dict_literal(t: Context, node: ast.Dict) -> Value:
    if None in node.keys:
        made = t.library(dict)
        for key, value in zip(node.keys, node.values, strict=True):
            more = ast.copy_location(ast.Dict([key], [value]), value) if key else value
            t.library((dict, "**"), made, t.evaluate(more))
        return made
    pairs = [
        [t.evaluate(k), t.evaluate(v)] for k, v in zip(node.keys, node.values, strict=True) if k
    ]
    keys = [
        k.type for k, _ in pairs if isinstance(k.type, Known) and type(k.constant) in (str, int)
    ]
    site = t.site("fields")
    is_distinct = len({key.value for key in keys}) == len(pairs)
    # A dict of constants is better as one, unless it is returned and so meets others.
    is_table = all(is_real_constant(value) for _, value in pairs) and len(pairs) > 1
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
    if items.is_known:
        keys = [pair[0] for pair in items.constant] if make is dict else items.constant
        if make is list or is_inert_constant(keys):
            return as_literal(t, tabulate(t, make, items, shallow=True))
    return t.library(make, items)


def in_any_order(t: Context, callee: Value, call: ast.Call) -> Value | None:
    """Return the argument of a call like `sorted(f(x) for x in some_set)`, if order cannot tell."""
    match call.args:
        case [ast.GeneratorExp(_, [loop]) | ast.ListComp(_, [loop]) as node] if any(
            callee == known(each) for each in (sorted, min, max, any, all, sum, len)
        ) and all(each.arg == "reverse" for each in call.keywords):
            if callee == known(len) and isinstance(node, ast.GeneratorExp):
                t.bail(RAISES)
            first = t.evaluate(loop.iter)
            if python_type(first.type) not in (set, frozenset):
                return comprehension(t, node, first)

            site = t.site("any order")
            if not site.is_constant:
                return comprehension(t, node, first)

            def in_order_next_time() -> NoReturn:
                t.inferred.learn(site, "is_constant", False)
                t.bail(RAISES)

            def write() -> Value:
                return t.library(list, comprehension(t, node, t.library((set, "members"), first)))

            row = without_effects(t, write, in_order_next_time)
            items = traits.item_types([row.type])
            if callee == known(sum):
                is_order_free = traits.is_exact(items)
            elif callee in map(known, (any, all, len)):
                is_order_free = traits.is_inert(row.type)
            else:
                is_order_free = traits.is_ordered(items, is_uniform=True)
            return row if is_order_free else in_order_next_time()
    return None


def comprehension(t: Context, node: Comprehension, first: Value) -> Value:
    """`first` is what the outermost loop goes over, which Python evaluates at once."""
    outer, key = t.frame, t.key("comprehension")
    targets = (each for loop in node.generators for each in ast.walk(loop.target))
    names = frozenset(each.id for each in targets if isinstance(each, ast.Name))

    def run(consume: Consumer) -> None:
        frame = Frame(key, outer.function, node, names, outer.is_own, outer, outer)
        frame.consumer = consume
        with t.changed(frame=frame, path=key, generators=t.generators + 1):
            scopes.open_frame(t, frame)
            _loop(t, node, 0, first)
        scopes.forget(t, frame)
        frame.left = {}

    site = t.site("generator") if isinstance(node, ast.GeneratorExp) else None
    if isinstance(node, ast.GeneratorExp) and site and not site.is_constant:
        function = Closure(as_function(node), {}, outer.function, outer)
        return new_generator(t, function, {".source": first})
    is_one_for_one = len(node.generators) == 1 and not node.generators[0].ifs
    lazy = Lazy(run, t.loops, settled_length(t, first) if is_one_for_one else None, site=site)
    source = first.constant if first.is_known else None
    lazy.may_fold = source.may_fold if isinstance(source, Lazy) else is_constant(first)
    lazy.may_fold &= first.is_known and outer.is_own
    if site:
        return known(lazy)
    make = _MAKERS[type(node)]
    if lazy.may_fold and (items := folded(t, run)) is not None:
        return _made(t, make, known(tuple(items)))
    return t.library(make, known(lazy))


def _loop(t: Context, node: Comprehension, depth: int, iterable: Value) -> None:
    loop = node.generators[depth]

    def passing(tests: Sequence[ast.expr]) -> None:
        if tests:
            either(t, truth(t, t.evaluate(tests[0])), lambda: passing(tests[1:]), lambda: None)
        elif depth + 1 < len(node.generators):
            _loop(t, node, depth + 1, t.evaluate(node.generators[depth + 1].iter))
        else:
            assert t.frame.consumer
            if isinstance(node, ast.DictComp):
                t.frame.consumer(make_tuple(t, [t.evaluate(node.key), t.evaluate(node.value)]))
            else:
                t.frame.consumer(t.evaluate(node.elt))

    def body(item: Value) -> None:
        t.assign(loop.target, item)
        passing(loop.ifs)

    iterate(t, iterable, body)
