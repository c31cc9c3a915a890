"""The backward step of the analysis: from what is wanted after a statement to what is before it.

If only `sum(rolls[-2:])` is wanted after `rolls.sort()`, then before it the sum of the two highest
is. Expressions are left to `uses`. This module deals with assigning and with changing in place.
"""

import ast
from collections.abc import Mapping

from rollmill.solver.planning.changes import before_growing, in_every_place, of_each_item
from rollmill.solver.planning.observations import (
    BAG,
    IF_LIST,
    KEYED,
    LENGTH,
    NOTHING,
    ORDER,
    SORTED,
    Abstraction,
    ListOperation,
    before,
    is_order_free,
    only,
)
from rollmill.solver.planning.uses import Uses
from rollmill.solver.program import StepProgram
from rollmill.solver.reading.effects import Effects
from rollmill.solver.reading.syntax import called, names_in
from rollmill.solver.reading.world import World

# These go on reading their source after the statement that makes them.
_LAZY_CALLS = ("$reversed", "keys", "values", "items")
# `pop(0)` means something else to a dict, of which this asks for everything.
_IS_NO_MAPPING = only("length", IF_LIST, ListOperation("slice", (0, 1)))
_MAKING_LISTS = ("$list", "$sorted", "$cut", "$chance.shuffled", "$chance.deck")
_NEW_OBJECTS = ast.List | ast.ListComp | ast.BinOp | ast.Constant | ast.Tuple


class AbstractionAnalysis:
    def __init__(self, program: StepProgram, world: World, changed: set[str]) -> None:
        self._changed = changed
        self._program, self._uses = program, Uses(program, world)
        # Lists that may have another name, through which an added item may be seen.
        self.aliased: set[str] = set()
        self.joins_lists = self._uses.plus_joins
        self._kept: dict[str, Abstraction] = {}

    def of(
        self, statement: ast.stmt, effects: Effects, after: Mapping[str, Abstraction], is_test: bool
    ) -> dict[str, Abstraction]:
        """Return what must be known of each variable that the statement reads."""
        found = self._uses.found
        found.clear()
        kept = self._kept = {
            name: after.get(name, NOTHING) for name in effects.reads - effects.sets
        }
        followed = self._statement(statement, after, is_test)
        for name in effects.changes & kept.keys() - {followed}:
            kept[name] = KEYED if is_order_free(kept[name], is_mapping=True) else ORDER
        for name in effects.reads:
            if name in effects.hidden or name not in found:
                found[name] = ORDER
        if len(effects.shares) > 1:
            escaping = {
                name for name in effects.shares & after.keys() if found.get(name, NOTHING) >= ORDER
            }
            self.aliased |= escaping - {followed}
        return {name: found[name] | kept.get(name, NOTHING) for name in effects.reads}

    def _statement(
        self, node: ast.stmt, after: Mapping[str, Abstraction], is_test: bool
    ) -> str | None:
        """Note the uses, and return any variable whose change in place has been followed."""
        uses = self._uses
        match node:
            case ast.Assign(
                [ast.Tuple(hands)], ast.Call(ast.Name("$deal"), [_, ast.Name(pack), *rest])
            ):
                uses.use_all(rest)
                wanted = NOTHING.union(*(after.get(vars(hand)["id"], NOTHING) for hand in hands))
                return self._take_from(pack, of_each_item(wanted))
            case ast.Assign(
                [target], ast.Call(ast.Attribute(ast.Name(pack), "draw" | "pop"), given, [])
            ) if pack in self._program.decks and pack in self._kept:
                uses.use_all([*given, *([] if _is_names(target) else [target])])
                return self._take_from(pack, _of_target(target, after))
            case ast.Assign([ast.Name(cursor)], ast.Call(ast.Name("$iter"), [source])) if (
                cursor in self._program.cursors
            ):
                # The loop sees whatever is done to its source while it runs.
                changing = names_in(source) & self._changed & after.keys()
                self.aliased |= changing
                uses.use(source, ORDER if changing else after.get(cursor, ORDER))
            case ast.Expr(
                ast.Compare(
                    ast.NamedExpr(
                        ast.Name(item), ast.Call(ast.Name("$advance"), [ast.Name(cursor), _])
                    )
                )
            ):
                return self._take_from(
                    cursor, after.get(item, NOTHING) if self._program.cards else ORDER
                )
            case ast.Assign([ast.Name(name)], value):
                self._assign(name, value, after)
            case ast.Assign([target], value) if _is_names(target):
                self.aliased.update(vars(part)["id"] for part in vars(target)["elts"])
                uses.use(value, _of_target(target, after) if self._program.cards else ORDER)
            case ast.AugAssign(ast.Name(name), ast.Add(), more) if name in self._kept:
                return self._grow(name, more)
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name))) as change) if (
                name in self._kept and not is_test and self._change(name, change)
            ):
                return name
            case ast.Expr(value) if is_test:
                uses.use(value, LENGTH)
            case _:
                uses.use(node)
        return None

    def _assign(self, name: str, value: ast.expr, after: Mapping[str, Abstraction]) -> None:
        # With two names for one list, what is done through one shows in the other.
        sources = _same_objects(value)
        is_shared = not sources.isdisjoint(after.keys() - {name})
        is_new = isinstance(value, _NEW_OBJECTS) or called(value) in _MAKING_LISTS
        if is_shared or not (is_new or isinstance(value, ast.Name)) or sources & self.aliased:
            self.aliased.add(name)
        self._uses.use(value, ORDER if is_shared or _is_lazy(value) else after.get(name, LENGTH))

    def _take_from(self, name: str, of_item: Abstraction) -> str:
        self._uses.found[name] |= in_every_place(
            of_item | of_each_item(self._kept.pop(name, NOTHING))
        )
        return name

    def _grow(self, name: str, more: ast.expr) -> str:
        wanted, uses = self._kept.pop(name), self._uses
        uses.found[name] |= before_growing(wanted)
        is_list = uses.plus_joins and name not in self.aliased
        uses.use(more, uses.joined(wanted) if is_list else ORDER)
        return name

    def _change(self, name: str, node: ast.Call) -> bool:
        """Follow a call of a method that changes a list, or return False if it is none of these."""
        uses, wanted = self._uses, self._kept[name]
        options = {option.arg: option.value for option in node.keywords}
        match vars(node.func)["attr"], node.args:
            case "sort", [] if (sorting := uses.before_sorting(options, wanted)) is not None:
                needed = sorting
            case _ if options:
                return False
            case "reverse", []:
                needed = before(ListOperation("reversed"), wanted)
            case "extend", [more] if not isinstance(more, ast.Starred):
                return bool(self._grow(name, more))
            case "append", [item]:
                needed = before_growing(wanted)
                is_card = self._program.cards and uses.plus_joins and name not in self.aliased
                uses.use(item, of_each_item(wanted) if is_card else ORDER)
            case "pop", [] | [ast.Constant(0)] if name not in self._program.decks:
                rest = ListOperation("slice", (1, None) if node.args else (None, -1))
                needed = before(rest, wanted) | _IS_NO_MAPPING
            case "remove", [ast.Call(ast.Name("$min" | "$max" as end), [ast.Name(same)], [])] if (
                same == name and is_order_free(wanted)
            ):
                rest = ListOperation("slice", (1, None) if end == "$min" else (None, -1))
                needed = before(SORTED, before(rest, wanted)) | LENGTH
            case "add" | "discard" | "remove", [item] if is_order_free(wanted, is_mapping=True):
                needed = BAG if is_order_free(wanted) else KEYED
                uses.use(item)
            case _:
                return False
        del self._kept[name]
        uses.found[name] |= needed
        return True


def _is_names(target: ast.expr) -> bool:
    parts = target.elts if isinstance(target, ast.Tuple) else [target]
    return all(isinstance(part, ast.Name) for part in parts)


def _of_target(target: ast.expr, after: Mapping[str, Abstraction]) -> Abstraction:
    """Return what is wanted of a value that is assigned, as in `rank, _ = card`."""
    if isinstance(target, ast.Name):
        return after.get(target.id, NOTHING)
    if not _is_names(target):
        return ORDER
    names = [vars(part)["id"] for part in vars(target)["elts"]]
    listing = ListOperation("list")
    parts = (
        only("order", listing, ListOperation("at", at))
        for at, name in enumerate(names)
        if name in after
    )
    return LENGTH.union(*parts)


def _same_objects(value: ast.expr) -> set[str]:
    """Return the variables whose very object a value may be."""
    if isinstance(value, ast.IfExp):
        return _same_objects(value.body) | _same_objects(value.orelse)
    if isinstance(value, ast.BoolOp):
        return set().union(*map(_same_objects, value.values))
    return {value.id} if isinstance(value, ast.Name) else set()


def _is_lazy(value: ast.expr) -> bool:
    match value:
        case ast.IfExp(_, then, otherwise):
            return _is_lazy(then) or _is_lazy(otherwise)
        case ast.BoolOp(_, values):
            return any(map(_is_lazy, values))
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
            return name in _LAZY_CALLS
    return isinstance(value, ast.GeneratorExp)
