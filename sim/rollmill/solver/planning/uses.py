"""Which observations an expression makes of its variables.

The walk goes from the outside in, carrying what is wanted of each part. In `sum(sorted(xs)[-3:])`,
`sum` wants the sum of the slice, so the slice wants the sum of the last three of `sorted(xs)`, and
so on down to `xs`. A use that is not on the list here wants everything.
"""

import ast
import heapq
from collections import defaultdict, deque
from collections.abc import Iterable
from itertools import combinations
from typing import Any

from rollmill.solver.planning.changes import before_growing, in_every_place, of_each_item
from rollmill.solver.planning.comprehensions import Listing, as_made_by, function_of, source_of
from rollmill.solver.planning.observations import (
    BAG,
    COUNTER,
    DISTINCT,
    KEYED,
    LENGTH,
    LIST,
    ORDER,
    SET,
    SET_OF,
    Abstraction,
    Among,
    ListOperation,
    before,
    each,
    is_order_free,
    only,
)
from rollmill.solver.program import StepProgram
from rollmill.solver.reading.effects import constant_value, effects_of, fixed_value
from rollmill.solver.reading.library import module_of
from rollmill.solver.reading.syntax import called, names_in
from rollmill.solver.reading.world import World
from rollmill.usercode.chance import DRAWS

_TRUTHS = only("set", each(lambda items: list(map(bool, items))))
_QUESTIONS = {"$len": LENGTH, "$bool": LENGTH, "$any": _TRUTHS, "$all": _TRUTHS}
_QUESTIONS |= {f"${name}": only(name) for name in ("sum", "min", "max")}
_QUESTIONS |= {"$repeats": DISTINCT | LENGTH}
_QUESTIONS |= {f"$chance.{name}": BAG for name, draw in DRAWS.items() if draw.takes_bag}
_CONVERSIONS = {"$list": LIST, "$tuple": LIST, "$reversed": ListOperation("reversed")}
_CONVERSIONS |= {"$set": SET_OF, "$frozenset": SET_OF, "$Counter": COUNTER}


class Uses:
    def __init__(self, program: StepProgram, world: World) -> None:
        self._program, self._world = program, world
        # Whether `+` and `+=` can only join a list to another, and not to an array or a deque.
        self.plus_joins = not (
            world.tangled or any(map(_joins_otherwise, world.constants.values()))
        )
        self.found: defaultdict[str, Abstraction] = defaultdict(frozenset)
        self._known: dict[tuple[Any, ast.AST], Any] = {}

    def _once(self, work_out: Any, node: ast.AST) -> Any:
        """Remember it, both for speed and so that a function is the same object on each pass."""
        if (work_out, node) not in self._known:
            self._known[work_out, node] = work_out(node, self._world)
        return self._known[work_out, node]

    def constant(self, node: ast.expr | None) -> tuple[Any] | None:
        return (None,) if node is None else self._once(constant_value, node)

    def use_all(self, nodes: Iterable[ast.AST], wanted: Abstraction = ORDER) -> None:
        for node in nodes:
            self.use(node, wanted)

    def use(self, node: ast.AST, wanted: Abstraction = ORDER) -> None:
        match node:
            case ast.Name(name):
                self.found[name] |= wanted
            case ast.Constant() | ast.expr_context():
                pass
            case ast.expr() if self._program.cards and (seen := self._once(self._of_card, node)):
                self.found[seen[0]] |= seen[1]
            case ast.Call(ast.Attribute(owner, name), given, []) if self._method(
                owner, name, given, wanted
            ):
                pass
            case ast.Call(args=[_, *_]) if self._function(node, wanted):
                pass
            case ast.Compare():
                self._comparison(node)
            case ast.UnaryOp(ast.Not(), value):
                self.use(value, LENGTH)
            case ast.BoolOp(values=values):
                self.use_all(values, wanted | LENGTH)
            case ast.IfExp(test, then, otherwise):
                self.use(test, LENGTH)
                self.use_all([then, otherwise], wanted)
            case ast.BinOp():
                self._operator(node, wanted)
            case ast.Subscript():
                self._subscript(node, wanted)
            case ast.List(items) | ast.Tuple(items) if isinstance(node.ctx, ast.Load):
                for item in items:
                    if isinstance(item, ast.Starred):
                        self.use(item.value, before(LIST, self.joined(wanted)))
                    else:
                        self.use(item, of_each_item(wanted) if self._program.cards else ORDER)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
                self._comprehension(node, as_made_by(node, wanted))
            case _:
                self.use_all(ast.iter_child_nodes(node))

    def joined(self, wanted: Abstraction) -> Abstraction:
        """Return what must be known of items that are added at the end of a list."""
        if is_order_free(wanted):
            return before_growing(wanted)
        return in_every_place(of_each_item(wanted))

    def _of_card(self, node: ast.expr, world: World) -> tuple[str, Abstraction] | None:
        """Read an expression such as `VALUES[card[0]]` as all that it shows of a drawn card."""
        names = names_in(node) & world.variables
        is_passed_on = isinstance(node, ast.List | ast.Tuple | ast.Starred | ast.Slice)
        if len(names) != 1 or not names <= self._program.cards or is_passed_on:
            return None
        function = function_of(node, min(names), world)
        return function and (min(names), only("order", ListOperation("apply", function)))

    def _function(self, node: ast.Call, wanted: Abstraction) -> bool:
        name, options = called(node), {each.arg: each.value for each in node.keywords}
        match name, node.args:
            case _, [ast.Starred()]:
                return False
            case "$cut", [_, pack, span]:
                self.use(span)
                self.use(pack, in_every_place(of_each_item(wanted)))
            case "$chance.sample", [items, size]:
                self.use(size)
                self.use(items, BAG)
            case "$sorted", [items] if (
                sorting := self.before_sorting(options, wanted)
            ) is not None:
                self.use(items, sorting)
            case "$min" | "$max", [items] if options and options.keys() <= {"key", "default"}:
                is_unique = (
                    self._world.assumptions.unique_keys and self._once(effects_of, node).pure
                )
                self.use(
                    items, _QUESTIONS[name] if "key" not in options else BAG if is_unique else ORDER
                )
                self._use_options(options)
            case str(), [items] if name in _CONVERSIONS and not options:
                self.use(items, before(_CONVERSIONS[name], wanted))
            case str(), [items] if name in _QUESTIONS and not options:
                self.use(items, _QUESTIONS[name])
            case str(), [size, items] if not options and (known := self.constant(size)):
                function = self._world.stands_for(name)
                if function not in (heapq.nlargest, heapq.nsmallest) or type(known[0]) is not int:
                    return False
                wanted = before(ListOperation("slice", (0, max(0, *known))), wanted)
                self.use(items, before(ListOperation("sorted", function is heapq.nlargest), wanted))
            case _:
                return False
        return True

    def before_sorting(
        self, options: dict[Any, ast.expr], wanted: Abstraction
    ) -> Abstraction | None:
        reverse = self.constant(options.get("reverse"))
        if reverse is None or not options.keys() <= {"key", "reverse"}:
            return None
        self._use_options(options)
        if "key" not in options:
            return before(ListOperation("sorted", bool(*reverse)), wanted)
        if not all(effects_of(each, self._world).pure for each in options.values()):
            return ORDER
        if is_order_free(wanted):
            return before(LIST, wanted)
        return BAG if self._world.assumptions.unique_keys else ORDER

    def _use_options(self, options: dict[Any, ast.expr]) -> None:
        for option in options.values():
            match option:
                case ast.Attribute(owner, "count" | "get" as name):
                    self.use(owner, BAG if name == "count" else KEYED)
                case _:
                    self.use(option)

    def _method(
        self, owner: ast.expr, name: str, given: list[ast.expr], wanted: Abstraction
    ) -> bool:
        known = self.constant(given[0]) if given else (None,)
        match name, given:
            case "count", [item]:
                self.use(item)
                self.use(owner, only("count", detail=known[0]) if known else BAG)
            case "items" | "values" | "keys", []:
                self.use(owner, before(LIST if name == "keys" else ListOperation(name), wanted))
            case "most_common", [] | [_] if known:
                self.use(owner, before(ListOperation(name, *known), wanted))
            case "endswith", [_] if known and type(known[0]) is str and known[0]:
                self.use(owner, only("order", ListOperation("slice", (-len(known[0]), None))))
            case "intersection", [other] if self._meets(owner, other, wanted):
                pass
            case "isdisjoint", [other] if self._meets(owner, other, SET):
                pass
            case "issubset", [other] if self._within(owner, other, SET):
                pass
            case "issubset" | "issuperset" | "isdisjoint", [other]:
                self.use(owner, KEYED)
                self.use(other, SET)
            case "get", _:
                self.use(owner, KEYED)
                self.use_all(given)
            case _:
                return False
        return True

    def _within(self, constant: ast.expr, other: ast.expr, wanted: Abstraction) -> bool:
        """Note that only those items of `other` matter that are in a constant set."""
        (kept,) = self._once(fixed_value, constant) or (None,)
        if not isinstance(kept, set | frozenset) or not is_order_free(wanted, is_mapping=True):
            return False
        among = Among(frozenset().union(kept))
        self.use(other, before(each(among), before(SET_OF, wanted)))
        return True

    def _meets(self, one: ast.expr, other: ast.expr, wanted: Abstraction) -> bool:
        return self._within(one, other, wanted) or self._within(other, one, wanted)

    def _comparison(self, node: ast.Compare) -> None:
        match node:
            case ast.Compare(item, [ast.In() | ast.NotIn()], [whole]):
                self.use(item)
                known = self.constant(item)
                self.use(whole, only("set", each(Among(known))) if known else SET)
            case ast.Compare(part, [ast.LtE()], [whole]) if self._within(part, whole, SET):
                pass
            case ast.Compare(whole, [ast.GtE()], [part]) if self._within(part, whole, SET):
                pass
            case _:
                self.use_all([node.left, *node.comparators], KEYED)

    def _operator(self, node: ast.BinOp, wanted: Abstraction) -> None:
        match node.op:
            case ast.Add() if self.plus_joins:
                self.use(node.left, before_growing(wanted))
                self.use(node.right, self.joined(wanted))
            case ast.BitAnd() if self._meets(node.left, node.right, wanted):
                pass
            case ast.BitOr() | ast.BitAnd() | ast.BitXor() | ast.Sub() if is_order_free(
                wanted, True
            ):
                self.use_all([node.left, node.right], KEYED)
            case _:
                self.use_all([node.left, node.right])

    def _subscript(self, node: ast.Subscript, wanted: Abstraction) -> None:
        whole, index = node.value, node.slice
        self.use(index)
        if not isinstance(node.ctx, ast.Load):
            return self.use(whole, KEYED)
        if isinstance(index, ast.Slice):
            match [self.constant(end) for end in (index.lower, index.upper, index.step)]:
                case [(None,), (None,), (None | -1 as step,)]:
                    return self.use(
                        whole, before(ListOperation("reversed") if step else LIST, wanted)
                    )
                case [(None | int() as start,), (None | int() as stop,), (None,)]:
                    return self.use(whole, before(ListOperation("slice", (start, stop)), wanted))
            return self.use(whole, KEYED)
        match whole, self.constant(index):
            case ast.Subscript(
                ast.Call(ast.Attribute(counts, "most_common"), [] | [ast.Constant(1)], []),
                ast.Constant(0),
            ), (1,):
                return self.use(counts, only("max", ListOperation("values")))
            case ast.Name(name), _ if name in self._program.decks:
                return self.use(whole, in_every_place(wanted))
            case _, (int() | str() as key,):
                return self.use(whole, before(ListOperation("at", key), wanted))
        return self.use(whole, KEYED)

    def _comprehension(self, node: Listing, wanted: Abstraction) -> None:
        if source := self._once(source_of, node):
            return self.use(source.collection, source.needs(wanted))
        is_free = is_order_free(wanted) and self._once(effects_of, node).pure
        self.use_all([node.elt, *(test for loop in node.generators for test in loop.ifs)])
        for loop in reversed(node.generators):
            if not (is_free and self._choices(loop)):
                self.use(loop.iter, BAG if is_free else ORDER)
        return None

    def _choices(self, loop: ast.comprehension) -> bool:
        """Follow `for group in combinations(items, size)`, where no group's order is looked at."""
        match loop:
            case ast.comprehension(ast.Name(group), ast.Call(_, [items, size], [])) if (
                self._world.stands_for(called(loop.iter)) is combinations
                and is_order_free(self.found.get(group, ORDER))
            ):
                self.use(items, BAG)
                self.use(size)
                return True
        return False


def _joins_otherwise(constant: object) -> bool:
    kind = constant if isinstance(constant, type) else type(constant)
    return module_of(constant).startswith("numpy") or issubclass(kind, deque)
