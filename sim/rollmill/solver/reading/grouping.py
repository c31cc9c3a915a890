"""Gathering two throws and their use into a block of their own, which is solved only once.

In a round of Risk the armies decide how many dice are thrown, and are then only added to. As a
block that starts from the numbers of dice, the round has 6 cases. Left among the other steps, it
would be worked through again for each pair of armies.

    attack = dice(min(a, 3))              n, m = min(a, 3), min(d, 2)
    defend = dice(min(d, 2))              block: attack = dice(n); defend = dice(m)
    ... a -= 1 ... d -= 1                        ... a -= 1 ... d -= 1
"""

import ast
from collections import Counter

from rollmill.solver.program import Block, Call, Label, Node, Program, Step, within
from rollmill.solver.reading.effects import effects_of
from rollmill.solver.reading.syntax import called, names_in
from rollmill.solver.reading.world import World


def group_throws(program: Program, world: World) -> None:
    blocks = [node for node in within(program.body) if isinstance(node, Block)]
    blocks = [block for block in blocks if sum(map(_is_throw, block.nodes)) > 1]
    if blocks and not world.tangled:
        everywhere = _mentions([program.body, *(each.body for each in program.routines)], world)
        everywhere.update(program.results.values())
        for block in blocks:
            _group(block, everywhere, world)


def _group(block: Block, everywhere: Counter[str], world: World) -> None:
    nodes = block.nodes
    first, second, *_ = (at for at, node in enumerate(nodes) if _is_throw(node))
    for last in range(second + 1, len(nodes)):
        if isinstance(nodes[last - 1], Label):
            return
        inside, moved = list[Node](), list[Node]()
        for node in nodes[first : last + 1]:
            (moved if _may_go_first(node, inside, world) else inside).append(node)
        steps = [step for node in inside for step in within(node) if isinstance(step, Step)]
        if any(isinstance(part, Call) for node in inside for part in within(node)):
            return
        mentions = _mentions(inside, world)
        written = {
            name
            for step in steps
            if not _adds(step)
            for name in effects_of(step.statement, world).writes
        }
        if not isinstance(nodes[last], Label) and all(
            mentions[x] == everywhere[x] for x in written
        ):
            nodes[first : last + 1] = [*moved, Block(inside)]
            return


def _is_throw(node: Node) -> bool:
    return isinstance(node, Step) and called(vars(node.statement).get("value", node)) == "$dice"


def _adds(step: Step) -> bool:
    return isinstance(step.statement, ast.AugAssign)


def _may_go_first(node: Node, earlier: list[Node], world: World) -> bool:
    """Tell whether it only works out a number of dice, from what the earlier steps leave alone."""
    if not earlier or not all(isinstance(each, Step) and not each.otherwise for each in earlier):
        return False
    if not (isinstance(node, Step) and isinstance(node.statement, ast.Assign)):
        return False
    own = effects_of(node.statement, world)
    before = effects_of(ast.Module([vars(each)["statement"] for each in earlier], []), world)
    if own.changes or own.draws or own.vital or before.changes or before.vital:
        return False
    return not (own.reads & before.writes or own.writes & (before.reads | before.writes))


def _mentions(nodes: list[Node], world: World) -> Counter[str]:
    mentions: Counter[str] = Counter()
    for part in (part for node in nodes for part in within(node)):
        if isinstance(part, Step):
            names = names_in(part.statement)
            mentions.update(names.union(*map(world.reached, names & world.definitions.keys())))
        elif isinstance(part, Call):
            mentions[part.variable] += 1
    return mentions
