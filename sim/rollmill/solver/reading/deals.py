"""Dealing all the hands of a pack in one step.

After one hand has been dealt, a state must remember exactly which cards are left. But if all the
hands are dealt at once, nothing is wanted of the rest, and hands need be told apart only as far as
later steps look at them. Dealing early changes no chance, since the cards are in a random order:

    pack = chance.shuffled(CARDS)         pack = chance.shuffled(CARDS)
    mine = pack[:3]                       first, second = deal(pack, 3, 3)
    ...                                   mine = list(first)
    yours = pack[3:6]                     ...
                                          yours = list(second)

It applies when nothing else uses the pack, and no hand is dealt in a loop or has a varying size.
"""

import ast
from collections.abc import Iterator
from functools import reduce
from itertools import accumulate, pairwise
from types import NoneType

from rollmill.solver.program import Node, Step, StepBlock, StepProgram, within
from rollmill.solver.reading.effects import constant_value, fixed_value
from rollmill.solver.reading.syntax import call, called, load, names_in, store
from rollmill.solver.reading.world import World

# Each single card multiplies the states, even on paths that never look at it.
_MOST_SINGLE_CARDS = 2


def dealing(hands: list[str], pack: str, how: str, sizes: list[ast.expr]) -> ast.Assign:
    targets = ast.Tuple(list(map(store, hands)), ast.Store())
    draw = call("$deal", load("$request"), load(pack), ast.Constant(how), *sizes)
    return ast.Assign([targets], draw, lineno=0)


def deal_together(program: StepProgram, world: World) -> None:
    if not (program.decks and world.assumptions.joint_deals):
        return
    for block in [node for node in within(program.body) if isinstance(node, StepBlock)]:
        for node in list(block.nodes):
            match node:
                case Step(ast.Assign([ast.Name(pack)], made)) if called(made) in (
                    "$chance.deck",
                    "$chance.shuffled",
                ):
                    _deal_pack(pack, node, block, program, world)


def _deal_pack(pack: str, made: Step, block: StepBlock, program: StepProgram, world: World) -> None:
    place = block.nodes.index(made) + 1
    uses = [
        step for step in program.steps() if step is not made and pack in names_in(step.statement)
    ]
    is_hidden = any(pack in world.reached(name) for name in world.definitions)
    if is_hidden or len(uses) < 2 or not set(uses) <= set(_outside_loops(block.nodes[place:])):
        return
    spans = _spans(uses, pack, world) or _spans_by_size(uses, made, world)
    ends = sorted({end for span in spans or () for end in span})
    parts = {
        (start, stop): world.variable()
        for start, stop in pairwise(ends)
        if any(low <= start < high for low, high in spans or ())
    }
    singles = sum(stop - start == 1 for start, stop in parts)
    if not spans or singles > _MOST_SINGLE_CARDS or singles == len(parts):
        return
    sizes: list[ast.expr] = [ast.Constant(stop - start) for start, stop in parts]
    joint = dealing(list(parts.values()), pack, f"at once, from {ends[-1]}", sizes)
    joint.lineno = made.place.line
    block.nodes.insert(place, Step(joint, made.place))
    for step, (low, high) in zip(uses, spans, strict=True):
        own = [
            call("$list", load(name)) for (start, _), name in parts.items() if low <= start < high
        ]
        _take_instead(step, reduce(lambda left, right: ast.BinOp(left, ast.Add(), right), own))  # type: ignore[arg-type, return-value]


def _take_instead(step: Step, cards: ast.expr) -> None:
    assert isinstance(step.statement, ast.Assign)
    (target,), name = step.statement.targets, called(step.statement.value)
    if name == "$deal":
        (target,) = vars(target)["elts"]
    elif name != "$cut":
        cards = ast.Subscript(cards, ast.Constant(0), ast.Load())
    step.statement = ast.Assign([target], cards, lineno=step.place.line)


def _spans(uses: list[Step], pack: str, world: World) -> list[tuple[int, int]] | None:
    """Return the places in the pack that each step takes, unless one does anything else."""
    cut: list[tuple[int, int]] = []
    drawn: list[tuple[int, int]] = []

    def number(node: ast.expr, missing: int = -1) -> int:
        (value,) = constant_value(node, world) or (-1,)
        return missing if value is None else value if type(value) is int else -1

    for step in uses:
        top = drawn[-1][1] if drawn else 0
        match step.statement:
            case ast.Assign([target], _) if pack in names_in(target):
                return None
            case ast.Assign(_, ast.Call(ast.Name("$deal"), [_, _, _, size])):
                drawn.append((top, top + number(size)))
            case ast.Assign(_, ast.Call(ast.Attribute(ast.Name(), "draw" | "pop"), [], [])):
                drawn.append((top, top + 1))
            case ast.Assign(_, ast.Subscript(ast.Name(name), place)) if name == pack:
                cut.append((number(place), number(place) + 1))
            case ast.Assign(
                _,
                ast.Call(
                    ast.Name("$cut"),
                    [_, ast.Name(), ast.Call(_, [start, stop, ast.Constant(None)])],
                ),
            ):
                cut.append((number(start, 0), number(stop)))
            case _:
                return None
    spans = cut + drawn
    return spans if not (cut and drawn) and all(0 <= low < high for low, high in spans) else None


def _spans_by_size(uses: list[Step], made: Step, world: World) -> list[tuple[int, int]] | None:
    """Return places that are as good as those of `pack[39:]` or `pack[1::4]`, if none overlap."""
    (pack,), making = names_in(*vars(made.statement)["targets"]), vars(made.statement)["value"]
    size = fixed_value(call("$len", *making.args), world)
    if not size or called(making) != "$chance.shuffled":
        return None
    places: list[range] = []
    for step in uses:
        match step.statement:
            case ast.Assign([ast.Name(hand)], ast.Call(ast.Name("$cut"), [_, ast.Name(name), cut])):
                span = fixed_value(cut, world) if name == pack != hand else None
            case _:
                return None
        ends = (span[0].start, span[0].stop, span[0].step) if span else (0, 0, 0)
        if not {int, NoneType}.issuperset(map(type, ends)) or ends[2] == 0:
            return None
        places.append(range(*size)[slice(*ends)])
    if not all(places) or len(set().union(*places)) < sum(map(len, places)):
        return None
    return list(pairwise(accumulate(map(len, places), initial=0)))


def _outside_loops(nodes: list[Node]) -> Iterator[Step]:
    for node in nodes:
        if isinstance(node, Step):
            yield node
        elif isinstance(node, StepBlock):
            yield from _outside_loops(node.nodes)
