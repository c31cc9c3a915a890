"""Taking draws out of expressions into steps of their own, so that states merge between them.

A draw that stays inside an expression is still followed exactly, only at more cost.
"""

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, TypeAlias

from rollmill.solver.program import JumpTarget, StepBlock
from rollmill.solver.reading.deals import dealing
from rollmill.solver.reading.effects import DRAWS, effects_of
from rollmill.solver.reading.emitting import Emitter, Holds
from rollmill.solver.reading.opposed import IN_ORDER, separate_dice
from rollmill.solver.reading.syntax import (
    CHANCE,
    Comprehension,
    assign,
    call,
    called,
    load,
    method,
    names_in,
    renamed,
    replaced,
    store,
)

# Takes an expression that is not yet hoisted, and puts its value where it belongs.
Delivery: TypeAlias = Callable[[ast.expr], None]

_CARD = "#card"
# Whatever object these are called on, it may well be a deck or `chance`.
_DRAWING_METHODS = ("draw", "die", "dice", "coin", "roll")
# These read a generator to its end before they do anything else.
_EAGER = {"$list", "$tuple", "$sorted", "$min", "$max", "$set", "$frozenset", "$Counter", "$sum"}


class Hoister(Emitter, ABC):
    @abstractmethod
    def inlines(self, node: ast.expr) -> bool: ...

    @abstractmethod
    def inline(self, node: ast.Call, deliver: Delivery) -> None: ...

    @abstractmethod
    def assign_to(self, target: ast.expr, value: ast.expr) -> None: ...

    def is_draw(self, node: ast.AST) -> bool:
        match node:
            case ast.Call(ast.Attribute(attr=name)) if name in _DRAWING_METHODS:
                return True
            case ast.Call(ast.Attribute(), given) if any(
                vars(x).get("id") == CHANCE for x in given
            ):
                return True
            case ast.Call(func=ast.Attribute(value=cards, attr="pop")):
                return self.held(cards) is Holds.SHUFFLE
            case ast.Subscript(value=cards, ctx=ast.Load()):
                return self.held(cards) is Holds.SHUFFLE
        return called(node) in DRAWS or called(node) == IN_ORDER

    def has_draw(self, node: ast.AST) -> bool:
        if isinstance(node, ast.Lambda):
            return False
        if self.is_draw(node) or (isinstance(node, ast.Call) and self.inlines(node)):
            return True
        if isinstance(node, ast.comprehension) and self._runs_through_shuffle(node.iter):
            return True
        return any(map(self.has_draw, ast.iter_child_nodes(node)))

    def _runs_through_shuffle(self, source: ast.expr) -> bool:
        if isinstance(source, ast.Call) and called(source) in ("$enumerate", "$zip", "$reversed"):
            return any(map(self._runs_through_shuffle, source.args))
        return not isinstance(source, ast.Subscript) and self.held(source) is Holds.SHUFFLE

    def hoisted(self, node: ast.expr, whole: bool = False) -> ast.expr:
        """Return the rest of an expression. If `whole`, a last draw may be left in it."""
        if not self.has_draw(node):
            return node
        result = self.world.variable()
        match node:
            case ast.Call() if self.inlines(node):
                self.inline(node, lambda value: self.assign_to(store(result), value))
            case ast.Call() if called(node) == IN_ORDER:
                return call(IN_ORDER, *(self.kept(self.hoisted(pool)) for pool in node.args))
            case ast.IfExp():
                self.choose(node, lambda value: self.assign_to(store(result), value))
            case ast.BoolOp():
                self._short_circuit(node, result)
            case ast.NamedExpr(target=target, value=value):
                self.assign_to(target, value)
                return load(target.id)
            case ast.Call(args=[ast.GeneratorExp() | ast.ListComp() as parts], keywords=[]) if (
                self._folds(node, parts)
            ):
                self._fold(called(node), parts, result)
            case ast.ListComp() | ast.SetComp() if self._deals(node):
                return self._dealt(node)
            case ast.SetComp(item, loops) if self._draws_inside(node):
                return call("$set", self.hoisted(ast.ListComp(item, loops)))
            case ast.ListComp() | ast.DictComp() if self._draws_inside(node):
                self._collect(node, result)
            case ast.Call(args=[items, size], keywords=[]) if called(node) == "$chance.sample":
                pack = self.kept(self.hoisted(method(CHANCE, "shuffled", items), whole=True))
                size = self.kept(self.hoisted(size))
                self.emit(ast.Expr(call("$fits", call("$len", pack), size)))
                return self.hoisted(ast.Subscript(pack, ast.Slice(None, size), ast.Load()), whole)
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                node.generators[0].iter = self.hoisted(node.generators[0].iter)
                return node
            case _:
                rest = self._operands_first(node)
                return self.kept(rest) if self.is_draw(node) and not whole else rest
        return load(result)

    def choose(self, node: ast.IfExp, deliver: Delivery) -> None:
        with self.block() as end:
            self.test(self.hoisted(node.test), otherwise := JumpTarget())
            deliver(node.body)
            self.jump(end)
            self.nodes.append(otherwise)
            deliver(node.orelse)

    def _short_circuit(self, node: ast.BoolOp, result: str) -> None:
        with self.block() as end:
            for value in node.values[:-1]:
                self.assign_to(store(result), value)
                is_and = isinstance(node.op, ast.And)
                self.test(load(result) if is_and else ast.UnaryOp(ast.Not(), load(result)), end)
            self.assign_to(store(result), node.values[-1])

    def _operands_first(self, node: ast.expr) -> ast.expr:
        if isinstance(node, ast.Call) and called(node) in _EAGER:
            match node.args:
                case [ast.GeneratorExp(elt=item, generators=loops) as parts, *others]:
                    later = ast.Tuple([*others, *(k.value for k in node.keywords)], ast.Load())
                    if self._draws_inside(parts) and effects_of(later, self.world).pure:
                        node.args[0] = ast.ListComp(item, loops)
        for each in node.elts if isinstance(node, ast.List | ast.Tuple) else ():
            if isinstance(each, ast.Starred):
                # It is unpacked before the next operand is worked out.
                each.value = call("$tuple", each.value)
        if (places := _operands(node)) is None:
            return node
        drawing = [at for at, place in enumerate(places) if self.has_draw(place.get())]
        for at, place in enumerate(places[: max(drawing, default=-1) + 1]):
            part = self.hoisted(place.get())
            # What comes before a later draw is worked out before it, as in Python.
            place.set(part if at == drawing[-1] or self.is_settled(part) else self.kept(part))
        match node:
            case ast.Call() if called(node) == "$chance.dice":
                return ast.Call(load("$dice"), [load("$request"), *node.args], node.keywords)
            case ast.Subscript(slice=ast.Slice() as span) if self.is_draw(node):
                ends = [each or ast.Constant(None) for each in (span.lower, span.upper, span.step)]
                return call("$cut", load("$request"), node.value, call("$slice", *ends))
        return node

    def _draws_inside(self, node: Comprehension) -> bool:
        first = node.generators[0]
        parts = [each for each in ast.iter_child_nodes(node) if each is not first]
        drawing = any(map(self.has_draw, [*parts, *first.ifs]))
        return drawing or called(first.iter) == IN_ORDER or self._runs_through_shuffle(first.iter)

    def _folds(self, node: ast.Call, parts: ast.GeneratorExp | ast.ListComp) -> bool:
        stops_early = called(node) in ("$any", "$all") and isinstance(parts, ast.GeneratorExp)
        adds = called(node) == "$sum" and self.assumptions.regrouped_sums
        return (stops_early or (adds and not self._deals(parts))) and self._draws_inside(parts)

    def _fold(self, name: str | None, parts: ast.GeneratorExp | ast.ListComp, result: str) -> None:
        def take(item: ast.expr) -> None:
            item = self.hoisted(item)
            if name == "$sum":
                self.emit(ast.AugAssign(store(result), ast.Add(), call("$term", item)))
                return
            with self.block() as undecided:
                self.test(item if name == "$any" else ast.UnaryOp(ast.Not(), item), undecided)
                self.emit(assign(result, ast.Constant(name == "$any")))
                self.jump(end)

        self.world.counters.add(result)
        with self.block() as end:
            self.emit(assign(result, ast.Constant(0 if name == "$sum" else name == "$all")))
            self._run_through(parts, take)

    def _deals(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp) -> ast.Call | None:
        """Find the one draw in `[deck.draw()[0] for _ in range(size)]`, which deals a hand."""
        match node.generators:
            case [ast.comprehension(ast.Name(count), ast.Call(ast.Name("$range"), [size], []), [])]:
                draw = _innermost(node.elt)
            case _:
                return None
        match draw:
            case ast.Call(ast.Attribute(ast.Name() as pack, how), [] | [ast.Constant(0)], []):
                holds = (
                    Holds.DECK
                    if how == "draw" and not draw.args
                    else how == "pop" and Holds.SHUFFLE
                )
                rest = _with_card(node.elt, draw)
            case _:
                return None
        is_plain = self.assumptions.deals and not self.world.tangled and self.held(pack) is holds
        is_alone = names_in(rest).isdisjoint({count, pack.id}) and not self.has_draw(size)
        is_pure = is_plain and effects_of(ast.Tuple([rest, size], ast.Load()), self.world).pure
        return draw if is_alone and is_pure else None

    def _dealt(self, node: ast.ListComp | ast.SetComp) -> ast.expr:
        draw: Any = self._deals(node)
        hand, (size,) = self.world.variable(), vars(node.generators[0].iter)["args"]
        self.emit(
            dealing([hand], draw.func.value.id, "first" if draw.args else draw.func.attr, [size])
        )
        self.holds[hand] = Holds.THROWS
        if node.elt is draw and isinstance(node, ast.ListComp):
            return load(hand)
        cards = ast.comprehension(store(_CARD), load(hand), [], 0)
        return type(node)(_with_card(node.elt, draw), [cards])

    def _collect(self, node: ast.ListComp | ast.DictComp, result: str) -> None:
        def take(item: ast.expr) -> None:
            if isinstance(node, ast.DictComp):
                added = method(result, "update", ast.List([item], ast.Load()))
            else:
                added = method(result, "append", item)
            self.emit(ast.Expr(self.hoisted(added)))

        kind = "$list" if isinstance(node, ast.ListComp) else "$dict"
        self.holds[result] = Holds.THROWS
        throw = isinstance(node, ast.ListComp) and separate_dice(node.elt, node.generators[0])
        with self.block():
            if throw and not node.generators[1:] and not self.has_draw(throw.dice):
                alike = call("$dice", load("$request"), throw.dice, throw.sides)
                self.throws[result] = StepBlock(self.nodes), alike
            self.emit(assign(result, call(kind)))
            self._run_through(node, take)

    def _run_through(self, node: Comprehension, take: Delivery) -> None:
        own = names_in(*(loop.target for loop in node.generators))
        names = {name: self.world.variable(name) for name in sorted(own)}
        loops = renamed(node.generators, names)
        loops[0].iter = node.generators[0].iter
        is_dict = isinstance(node, ast.DictComp)
        item = ast.Tuple([node.key, node.value], ast.Load()) if is_dict else node.elt  # type: ignore[union-attr]

        def enter(depth: int) -> None:
            def body(value: ast.expr, again: JumpTarget) -> None:
                self.assign_to(loops[depth].target, value)
                for condition in loops[depth].ifs:
                    self.test(self.hoisted(condition), again)
                enter(depth + 1)

            if depth == len(loops):
                take(*renamed([item], names))
            else:
                self.each(self.hoisted(loops[depth].iter), body)

        enter(0)


def _innermost(item: ast.expr) -> ast.expr:
    """Return the `deck.draw()` in an expression that is sure to call it, and only once."""
    match item:
        case ast.Call(ast.Attribute(_, "draw" | "pop")):
            return item
    for place in _operands(item) or ():
        match found := _innermost(place.get()):
            case ast.Call(ast.Attribute(_, "draw" | "pop")):
                return found
    return item


def _with_card(item: ast.expr, draw: ast.expr) -> ast.expr:
    """Return a copy of an expression with a name in place of the draw."""
    return replaced(item, lambda node: load(_CARD) if node is draw else None)


class _Place:
    """Where an operand stands in its expression."""

    def __init__(self, owner: ast.AST | list[ast.expr], key: str | int) -> None:
        self._owner: Any = owner if isinstance(owner, list) else vars(owner)
        self._key = key

    def get(self) -> ast.expr:
        operand: ast.expr = self._owner[self._key]
        return operand

    def set(self, operand: ast.expr) -> None:
        self._owner[self._key] = operand


def _operands(node: ast.expr) -> list[_Place] | None:
    """List the operands in the order worked out, or give None unless all always are."""

    def listed(parts: list[ast.expr]) -> list[_Place]:
        return [_Place(parts, at) for at in range(len(parts))]

    def ends(span: ast.Slice) -> list[_Place]:
        return [_Place(span, end) for end in ("lower", "upper", "step") if getattr(span, end)]

    match node:
        case ast.BinOp():
            places = [_Place(node, "left"), _Place(node, "right")]
        case ast.UnaryOp():
            places = [_Place(node, "operand")]
        case ast.Attribute():
            places = [_Place(node, "value")]
        case ast.Compare():
            places = [_Place(node, "left"), _Place(node.comparators, 0)]
        case ast.Set():
            places = listed(node.elts)
        case ast.Tuple(parts) | ast.List(parts):
            places = [
                _Place(part, "value") if isinstance(part, ast.Starred) else _Place(parts, at)
                for at, part in enumerate(parts)
            ]
        case ast.Subscript(slice=ast.Slice() as span):
            places = [_Place(node, "value"), *ends(span)]
        case ast.Subscript(slice=index) if not isinstance(index, ast.Tuple):
            places = [_Place(node, "value"), _Place(node, "slice")]
        case ast.Dict(keys=keys, values=values) if all(keys):
            pairs = zip(listed(keys), listed(values), strict=True)  # type: ignore[arg-type]
            places = [place for pair in pairs for place in pair]
        case ast.Call(func=function, keywords=options) if all(each.arg for each in options):
            is_method = isinstance(function, ast.Attribute)
            places = [_Place(function, "value") if is_method else _Place(node, "func")]
            places += [*listed(node.args), *(_Place(each, "value") for each in options)]
        case _:
            return None
    lazy = ast.Starred | ast.Lambda | ast.GeneratorExp
    return None if any(isinstance(place.get(), lazy) for place in places[:-1]) else places
