"""Compiling steps and jumps into one piece of Python code.

Python has no `goto`, so the code is cut at each jump and label, and a variable says which piece is
next. A jump forward skips pieces, and a jump back goes round again:

    while True:
        if place <= 0:
            if not x > 3: place = 2      # leads to a label, or out of this stage
        if place <= 1:
            y = 0
        ...
        break

A variable that the steps only add to is not read. The code adds up the amount instead.
"""

import ast
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from rollmill.solver.planning.observations import LENGTH, NOTHING
from rollmill.solver.program import Jump, JumpTarget, Loop, Node, Step, StepBlock
from rollmill.solver.reading.checks import CHOSE_AN_ORDER
from rollmill.solver.reading.code import runnable
from rollmill.solver.reading.syntax import assign, call, called, load, store
from rollmill.solver.running.cards import Request
from rollmill.solver.running.slots import StateSlots
from rollmill.usercode.failures import Place

PLACE = "$place"
# Numbers from here up stand for the labels outside the code.
_OUTSIDE = 10**6


def amount_of(slot: str) -> str:
    return f"+{slot}"


def flattened(node: Node, slots: StateSlots) -> Iterator[Step | Jump | JumpTarget]:
    """Yield the nodes that are needed, with each loop as a label and a jump back to it."""
    if isinstance(node, Loop):
        yield (again := JumpTarget())
        yield from flattened(node.body, slots)
        yield Jump(again)
    elif isinstance(node, StepBlock):
        for part in node.nodes:
            if part in slots.plan.before:
                yield from flattened(part, slots)
    elif isinstance(node, Step | Jump | JumpTarget):
        yield node


def slots_used(node: Node, slots: StateSlots) -> tuple[set[str], set[str]]:
    """Return the slots that a node touches, and those among them that it only adds to."""
    touched, read = set[str](), set[str]()
    for step in flattened(node, slots):
        if isinstance(step, Step):
            effects, added = slots.plan.effects[step], slots.addition(step)
            own = slots.of(effects.reads | effects.writes)
            touched |= own
            read |= own - {added.total} if added else own
    return touched, touched - read


class Assembler:
    def __init__(self, block: StepBlock, slots: StateSlots, adds: set[str]) -> None:
        self._slots, self._plan, self._adds = slots, slots.plan, adds
        nodes = list(flattened(block, slots))
        steps = [node for node in nodes if isinstance(node, Step)]
        self.place, self.cost = steps[0].place if steps else Place("", 1), len(steps) // 2
        # By number, the labels outside that the code may end at.
        self.exits: dict[int, JumpTarget] = {}
        self._places = {node: at for at, node in enumerate(nodes) if isinstance(node, JumpTarget)}
        starts: list[ast.stmt] = [
            assign(name, ast.Constant(0)) for name in (PLACE, CHOSE_AN_ORDER, *map(amount_of, adds))
        ]
        code = ast.Module([*starts, *self._pieces(nodes)], [])
        self.run: Callable[[], object] = runnable(code, self._plan.world.scope, self.place)

    def _pieces(self, nodes: list[Step | Jump | JumpTarget]) -> list[ast.stmt]:
        pieces: list[ast.stmt] = []
        piece, goes_back = pieces, False
        for at, node in enumerate(nodes):
            label = node.otherwise if isinstance(node, Step) else getattr(node, "label", None)
            if isinstance(node, Step):
                piece += self._statements(node, at)
            elif label:
                piece += self._jump(label, at)
            goes_back |= label in self._places and self._places[label] < at
            if label or isinstance(node, JumpTarget):
                piece = [ast.Pass()]
                is_due = ast.Compare(load(PLACE), [ast.LtE()], [ast.Constant(at + bool(label))])
                pieces.append(ast.If(is_due, piece, []))
        if not goes_back:
            return pieces
        first = next(at for at, each in enumerate(pieces) if _is_piece(each))
        return [*pieces[:first], ast.While(ast.Constant(True), [*pieces[first:], ast.Break()], [])]

    def _jump(self, label: JumpTarget, source: int) -> list[ast.stmt]:
        if label not in self._places:
            self.exits[number := _OUTSIDE + len(self.exits)] = label
            return [assign(PLACE, ast.Constant(number))]
        going: list[ast.stmt] = [assign(PLACE, ast.Constant(self._places[label]))]
        return [*going, ast.Continue()] if self._places[label] < source else going

    def _helper(self, value: object) -> str:
        """Give the code a name for one of the solver's own objects."""
        name = f"${self._plan.world.constant_name()}"
        self._plan.world.scope[name] = value
        return name

    def _statements(self, step: Step, at: int) -> list[ast.stmt]:
        node, slots, line = step.statement, self._slots, step.place.line
        if step.otherwise:
            test = ast.UnaryOp(ast.Not(), vars(node)["value"])
            return [ast.If(test, self._jump(step.otherwise, at), [], lineno=line)]
        if (added := slots.addition(step)) and added.total in self._adds:
            amount = call(self._helper(partial(_whole, slots, added.total)), added.amount)
            return [ast.AugAssign(store(amount_of(added.total)), added.sign, amount, lineno=line)]
        for slot, labels in slots.labels.items():
            if step in labels.draws:
                return [ast.Expr(call(self._helper(partial(self._draw_label, slot, step))))]
        checks = [
            (labels.starts[step], partial(labels.check_start, labels.starts[step]))
            for labels in slots.labels.values()
            if step in labels.starts
        ]
        regrouped = self._plan.effects[step].writes & self._plan.program.regrouped
        if isinstance(node, ast.AugAssign):
            checks += [(name, partial(_whole, slots, name)) for name in regrouped]
        after = [ast.Expr(call(self._helper(check), load(name))) for name, check in checks]
        return [self._with_request(step), *after]

    def _with_request(self, step: Step) -> ast.stmt:
        """Tell a draw what later steps want of it."""
        node, after = step.statement, self._plan.after[step]
        match node:
            case ast.Expr(ast.Call(ast.Attribute(items, "sort"), [], options)):
                return ast.Expr(ast.Call(load("$sort"), [items], options), lineno=node.lineno)
            case ast.Assign([target], ast.Call(_, [ast.Name("$request"), *given]) as draw):
                names = target.elts if isinstance(target, ast.Tuple) else [target]
                wanted = [after.get(vars(name)["id"], NOTHING) for name in names]
                is_last = not any(self._is_kept(pack, step) for pack in given[:1])
                request = load(self._helper(Request(wanted, is_last)))
                value = ast.Call(draw.func, [request, *given], draw.keywords)
            case ast.Assign([ast.Name(pack) as target], draw) if called(draw) in _MAKING_PACKS:
                is_shared = pack in self._plan.tied or not self._plan.assumptions.views
                if is_shared:
                    return node
                value = call("$merged", load(self._helper(after.get(pack, LENGTH))), draw)
            case _:
                return node
        return ast.Assign([target], value, lineno=node.lineno)

    def _is_kept(self, pack: ast.expr, step: Step) -> bool:
        """Tell whether anything may look at a pack again after this step."""
        if not isinstance(pack, ast.Name):
            return True
        return pack.id in self._plan.after[step] or self._plan.may_be_shared(pack.id)

    def _draw_label(self, slot: str, step: Step) -> None:
        labels = self._slots.labels[slot]
        others = self._slots.values(slot, self._plan.before[step])
        self._plan.world.scope[labels.draws[step]] = labels.draw(labels.draws[step], others)


_MAKING_PACKS = ("$chance.deck", "$chance.shuffled")


def _is_piece(node: ast.stmt) -> bool:
    match node:
        case ast.If(ast.Compare(ast.Name(name))):
            return name == PLACE
    return False


def _whole(slots: StateSlots, total: str, amount: Any) -> Any:
    if type(amount) is not int and type(amount) is not bool:
        slots.not_whole(total)
    return amount
