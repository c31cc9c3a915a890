"""Writing a program's nodes, one block at a time."""

import ast
import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import Enum

from rollmill.solver.assumptions import Assumptions
from rollmill.solver.program import Jump, JumpTarget, Loop, Node, Step, StepBlock
from rollmill.solver.reading.effects import constant_value, fixed_value
from rollmill.solver.reading.opposed import IN_ORDER
from rollmill.solver.reading.syntax import assign, call, called, load, names_in, store
from rollmill.solver.reading.world import World
from rollmill.usercode.failures import Place


class Holds(Enum):
    """What a variable seems to hold. It guides how finely code is split, and never an answer."""

    THROWS = 1
    DECK = 2
    SHUFFLE = 3
    # Cards that were cut from a shuffled list, and are all drawn.
    HAND = 4


_FAR = 50
_MADE_BY = {"$dice": Holds.THROWS, "$chance.deck": Holds.DECK, "$chance.shuffled": Holds.SHUFFLE}


class Emitter:
    def __init__(self, world: World, assumptions: Assumptions) -> None:
        self.world, self.assumptions = world, assumptions
        self.nodes: list[Node] = []
        self.file, self.line = "", 0
        self.holds: dict[str, Holds] = {}
        # How many cards each shuffled list seems to start with.
        self.sizes: dict[str, int] = {}
        self.assigned: set[str] = set()
        self.cards: set[str] = set()
        self.cursors: set[str] = set()
        self.counting: set[str] = set()
        self.regrouped: set[str] = set()
        # For each list of separate dice, the block that fills it, and one throw that is alike.
        self.throws: dict[str, tuple[StepBlock, ast.expr]] = {}
        # Variables that an inner function or `:=` may set.
        self.shifting: set[str] = set()

    def emit(self, statement: ast.stmt, otherwise: JumpTarget | None = None) -> None:
        statement.lineno = self.line
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=value) if held := self.held(value):
                self.holds[name] = held
            case ast.Assign(targets=[ast.Name(id=name)], value=value) if self._is_card(value):
                self.cards.add(name)
        match statement:
            case ast.Assign([ast.Name(name)], ast.Call(_, [cards]) as made) if (
                called(made) == "$chance.shuffled"
            ):
                (self.sizes[name],) = fixed_value(call("$len", cards), self.world) or (0,)
        if isinstance(statement, ast.Assign):
            self.assigned |= names_in(*statement.targets)
        self.nodes.append(Step(statement, Place(self.file, self.line), otherwise))

    def _is_card(self, node: ast.expr) -> bool:
        match node:
            case ast.Call(ast.Attribute(pack, "draw" | "pop")) | ast.Subscript(pack):
                return self.held(pack) in (Holds.DECK, Holds.SHUFFLE)
        return isinstance(node, ast.Name) and node.id in self.cards

    def held(self, node: ast.expr) -> Holds | None:
        match node:
            case ast.Name(id=name):
                return self.holds.get(name)
            case ast.Subscript(value=whole, slice=ast.Slice()):
                return self.held(whole)
            case ast.Call(args=[whole, *_]) if called(node) in ("$sorted", "$list", "$tuple"):
                return self.held(whole) and Holds.THROWS
            case ast.Call(args=[_, pack, ast.Call(args=ends)]) if called(node) == "$cut":
                return Holds.HAND if self._cuts_a_hand(pack, ends) else Holds.SHUFFLE
        return _MADE_BY.get(called(node) or "")

    def _cuts_a_hand(self, pack: ast.expr, ends: list[ast.expr]) -> bool:
        """Tell a hand such as `pack[:5]` or `pack[39:]` from the rest of the pack."""
        start, stop, step = ((constant_value(end, self.world) or (None,))[0] for end in ends)
        size = self.sizes.get(vars(pack).get("id", ""))
        is_last_half = size and stop is None and type(start) is int and 2 * (start % size) >= size
        return bool(is_last_half or (type(stop) is int and stop >= 0) or step not in (None, 1, -1))

    def is_settled(self, node: ast.expr) -> bool:
        """Tell whether an expression would give the same object after a call as before it."""
        is_name = isinstance(node, ast.Name) and node.id not in self.shifting
        return is_name or isinstance(node, ast.Constant)

    def kept(self, value: ast.expr) -> ast.Name:
        """Work a value out now, and return a name for it."""
        if isinstance(value, ast.Name) and self.is_settled(value):
            return value
        name = self.world.variable()
        if known := constant_value(value, self.world):
            self.world.fix(name, *known)
        else:
            self.emit(assign(name, value))
        return load(name)

    @contextmanager
    def block(self, loop: bool = False, endless: bool = True) -> Iterator[JumpTarget]:
        """Gather nodes in a block of their own, and yield the label at its end."""
        outer, block, end = self.nodes, StepBlock(), JumpTarget()
        outer.append(Loop(block, endless) if loop else block)
        self.nodes = block.nodes
        yield end
        self.nodes.append(end)
        self.nodes = outer

    def test(self, condition: ast.expr, otherwise: JumpTarget) -> None:
        self.emit(ast.Expr(condition), otherwise)

    def jump(self, label: JumpTarget) -> None:
        self.nodes.append(Jump(label))

    def _counts_far(self, source: ast.expr) -> bool:
        if called(source) == "$range":
            numbers = constant_value(source, self.world)
            return bool(numbers and numbers[0][_FAR:])
        return self.world.stands_for(called(source)) is itertools.count

    def each(self, source: ast.expr, body: Callable[[ast.expr, JumpTarget], None]) -> None:
        """Write a `for` loop. `body` gets an item, and the label that goes on to the next."""
        if isinstance(source, ast.Call) and called(source) == IN_ORDER:
            self._in_order(source.args, body)
            return
        cursor, item, done = self.world.variable(), self.world.variable(), JumpTarget()
        match source:
            case ast.Call(
                func=ast.Attribute(value=owner, attr="items" | "values" as part), args=[]
            ):
                source = call("$entries", owner, ast.Constant(part == "items"))
        self.cursors.add(cursor)
        if self._counts_far(source):
            self.counting.add(cursor)
        self.emit(assign(cursor, call("$iter", source)))
        if any(self.holds.get(name) is Holds.SHUFFLE for name in names_in(source)):
            self.holds[cursor] = Holds.SHUFFLE
        if self.held(source) in (Holds.SHUFFLE, Holds.HAND):
            self.cards.add(item)
        with self.block(loop=True, endless=False):
            taken = ast.NamedExpr(store(item), call("$advance", load(cursor), load("$end")))
            self.test(ast.Compare(taken, [ast.IsNot()], [load("$end")]), done)
            # In a block of its own, the body's answers serve for every place in the sequence.
            with self.block() as again:
                body(load(item), again)
        self.nodes.append(done)

    def _in_order(
        self, pools: list[ast.expr], body: Callable[[ast.expr, JumpTarget], None]
    ) -> None:
        """Write a loop over sorted pools, which draws each die given the one before it."""
        progress = [self.world.variable() for _ in pools]
        for name, pool in zip(progress, pools, strict=True):
            self.emit(assign(name, call("$unread", pool)))

        def one_of_each(_: ast.expr, again: JumpTarget) -> None:
            for name in progress:
                self.emit(assign(name, call("$next_die", load(name))))
            dice: list[ast.expr] = [call("$last_die", load(name)) for name in progress]
            body(ast.Tuple(dice, ast.Load()), again)

        sizes = [ast.Subscript(pool, ast.Constant(0), ast.Load()) for pool in pools]
        self.each(call("$range", call("$min", *sizes)), one_of_each)
