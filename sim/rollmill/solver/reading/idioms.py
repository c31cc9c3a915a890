"""Everyday ways of writing things, read as the simpler thing that they are."""

import ast
from collections.abc import Callable
from typing import Any

from rollmill.solver.equality import is_immutable
from rollmill.solver.reading.effects import effects_of
from rollmill.solver.reading.emitting import Holds
from rollmill.solver.reading.syntax import assign, call, called, method, names_in, renamed
from rollmill.solver.reading.world import World
from rollmill.usercode.purity import READING_METHODS
from rollmill.usercode.scopes import in_scope

# These neither change nor keep their argument.
_READERS = {"$len", "$sum", "$min", "$max", "$sorted", "$set", "$frozenset", "$list", "$tuple"}


def is_only_read(name: str, value: Any, body: list[ast.stmt]) -> bool:
    """Tell whether a table that a function makes for itself, such as a ticket, never changes."""
    if type(value) not in (list, set, dict):
        return False
    if not is_immutable(tuple(value.items() if type(value) is dict else value), with_records=False):
        return False
    uses = reads = 0
    for node in (part for statement in body for part in ast.walk(statement)):
        uses += isinstance(node, ast.Name) and node.id == name
        reads += sum(isinstance(part, ast.Name) and part.id == name for part in _read_by(node))
    # The one other use is the assignment.
    return uses == reads + 1


def _read_by(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.Compare(left, tests, others) if not {ast.Is, ast.IsNot} & set(map(type, tests)):
            return [left, *others]
        case ast.BinOp(left, _, right):
            return [left, right]
        case (
            ast.Subscript(whole, _, ast.Load())
            | ast.For(iter=whole)
            | ast.comprehension(iter=whole)
        ):
            return [whole]
        case ast.Call(ast.Attribute(ast.Name("$chance")), given):
            return given
        case ast.Call(ast.Attribute(owner, "intersection" | "issubset" | "isdisjoint"), given):
            return [owner, *given]
        case ast.Call(ast.Attribute(owner, name)) if name in READING_METHODS:
            return [owner]
        case ast.Call(_, [whole]) if called(node) in _READERS:
            return [whole]
    return []


def as_one_deal(
    loop: ast.For, held: Callable[[ast.expr], Holds | None], world: World
) -> list[ast.stmt] | None:
    """Write `for _ in range(5): hand.append(deck.draw())` as one hand that is dealt and added."""
    match loop:
        case ast.For(
            ast.Name(count),
            ast.Call(ast.Name("$range"), [_], []),
            [
                ast.Expr(
                    ast.Call(
                        ast.Attribute(ast.Name(hand), "append"),
                        [ast.Call(ast.Attribute(pack, "draw" | "pop")) as card],
                        [],
                    )
                )
            ],
            [],
        ) if held(pack) in (Holds.DECK, Holds.SHUFFLE) and names_in(card).isdisjoint({hand, count}):
            # A class of the game's own might have an `append` that its `extend` does not call.
            is_plain = not world.tangled and "append" not in world.methods
            if not (world.assumptions.deals and is_plain) or held(ast.Name(hand)) is Holds.SHUFFLE:
                return None
        case _:
            return None
    cards = ast.ListComp(
        card, [ast.comprehension(ast.Name("#turn", ast.Store()), loop.iter, [], 0)]
    )
    # Code that reads the count after the loop finds the second statement, and starts again.
    written = ast.Expr(method(hand, "extend", cards)), assign(count, call("$undealt"))
    return [ast.copy_location(statement, loop) for statement in written]


def as_one_search(
    loop: ast.For, held: Callable[[ast.expr], Holds | None], world: World
) -> list[ast.stmt] | None:
    """Write `for card in hand: if is_ace(card): return True` with `any`, which needs no order."""
    match loop:
        case ast.For(
            target,
            ast.Name() as hand,
            [ast.If(test, [*steps, ast.Return() | ast.Break() as end], [])],
        ) if held(hand) in (Holds.HAND, Holds.THROWS) and world.assumptions.deals:
            own, found = names_in(target), [*steps, end] if isinstance(end, ast.Return) else steps
        case _:
            return None
    has_jumps = any(isinstance(node, ast.Break | ast.Continue) for node in in_scope(found))
    effects = effects_of(test, world)
    is_plain = effects.pure and not effects.hidden and not world.tangled and hand.id not in own
    is_unpacked = isinstance(target, ast.Tuple) and all(type(x) is ast.Name for x in target.elts)
    if has_jumps or own & names_in(*found, *loop.orelse) or not is_plain:
        return None
    if not (is_unpacked or isinstance(target, ast.Name)):
        return None
    target, test = renamed([target, test], {name: f"{name}#" for name in own})
    search = call("$any", ast.GeneratorExp(test, [ast.comprehension(target, hand, [], 0)]))
    # Code that reads the card after the loop finds these, and starts again.
    unset = [assign(name, call("$undealt")) for name in sorted(own)]
    return [ast.copy_location(x, loop) for x in (*unset, ast.If(search, found, loop.orelse))]
