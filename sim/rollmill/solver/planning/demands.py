"""Which views of its variables a statement needs. A use that is not recognised needs them all."""

import ast
from collections import defaultdict, deque
from collections.abc import Callable, Mapping
from typing import Any

from rollmill.solver.planning import views
from rollmill.solver.planning.views import (
    BAG,
    DISTINCT,
    GROWS,
    KEYED,
    LENGTH,
    ORDER,
    SET,
    SHAPE,
    Demand,
    is_order_free,
    only,
)
from rollmill.solver.reading.code import runnable
from rollmill.solver.reading.effects import Effects, constant_value, effects_of
from rollmill.solver.reading.library import module_of
from rollmill.solver.reading.syntax import called, load, method
from rollmill.solver.reading.world import World
from rollmill.usercode.chance import DRAWS

_READS = {"$len": LENGTH, "$bool": LENGTH, "$any": SET, "$all": SET, "$sum": only("sum")}
_READS |= {"$min": only("min"), "$max": only("max"), "$repeats": DISTINCT | LENGTH}
_READS |= {f"$chance.{name}": BAG for name, draw in DRAWS.items() if draw.takes_bag}
_LOOKUPS = {"get", "issubset", "issuperset", "isdisjoint"}


class Demands:
    def __init__(self, world: World) -> None:
        self.world = world
        # Whether `+` and `+=` can only join a list to another, and not to an array or a deque.
        homes = world.constants.values()
        self._plus_joins = not (world.tangled or any(map(_joins_otherwise, homes)))
        self._found: defaultdict[str, Demand] = defaultdict(frozenset)
        self._constants: dict[ast.AST, tuple[Any] | None] = {}
        self._comprehensions: dict[ast.AST, tuple[bool, Callable[..., Any] | None]] = {}

    def of(
        self, statement: ast.stmt, effects: Effects, after: Mapping[str, Demand], is_test: bool
    ) -> dict[str, Demand]:
        """Return what must be known of each variable that the statement reads."""
        found = self._found = defaultdict(frozenset)
        kept = {name: after.get(name, frozenset()) for name in effects.reads - effects.sets}
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                # With two names for one list, what is done through one shows in the other.
                is_shared = not _same_objects(value).isdisjoint(after.keys() - {name})
                self._use(value, ORDER if is_shared else after.get(name, LENGTH))
            case ast.AugAssign(target=ast.Name(id=name), op=ast.Add(), value=value):
                self._grow(name, kept, value)
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), action)) as use) if name in kept:
                self._act(name, action, use, kept, is_test)
            case ast.Expr(value=value) if is_test:
                self._use(value, LENGTH)
            case _:
                self._use(statement, ORDER)
        for name in effects.reads:
            if name in effects.hidden or name not in found:
                found[name] = ORDER
        return {name: found[name] | kept.get(name, frozenset()) for name in effects.reads}

    def _grow(self, name: str, kept: dict[str, Demand], more: ast.expr | None) -> None:
        self._found[name] |= (demand := views.before_growing(kept.get(name, ORDER)))
        if more:
            self._use(more, demand if is_order_free(demand) and self._plus_joins else ORDER)

    def _act(
        self, name: str, action: str, use: ast.Call, kept: dict[str, Demand], test: bool
    ) -> None:
        if action == "sort" and not use.args and (reverse := self._reverses(use)) is not None:
            self._found[name] |= views.before_sorting(kept.pop(name), reverse) | GROWS
            return
        if action == "append":
            self._grow(name, kept, None)
        elif action in ("add", "discard", "remove") and ORDER.isdisjoint(kept[name]):
            self._found[name] |= GROWS | (BAG if is_order_free(kept[name]) else KEYED)
        else:
            self._use(use, LENGTH if test else ORDER)
            return
        for argument in (*use.args, *use.keywords):
            self._use(argument, ORDER)

    def _constant(self, node: ast.expr | None) -> tuple[Any] | None:
        if node is None:
            return (None,)
        if node not in self._constants:
            self._constants[node] = constant_value(node, self.world)
        return self._constants[node]

    def _reverses(self, node: ast.Call) -> bool | None:
        match node.keywords:
            case []:
                return False
            case [ast.keyword(arg="reverse", value=value)] if known := self._constant(value):
                return bool(known[0])
        return None

    def _size(self, text: ast.expr) -> int:
        (known,) = self._constant(text) or (None,)
        return len(known) if type(known) is str else 0

    def _counting(self, item: ast.expr, otherwise: Demand) -> Demand:
        self._use(item, ORDER)
        known = self._constant(item)
        return only("count", *known) if known else otherwise

    def _use(self, node: ast.AST, demand: Demand) -> None:
        free, unordered = is_order_free(demand), ORDER.isdisjoint(demand)
        match node:
            case ast.Name(id=name):
                self._found[name] |= demand
            case ast.Call(args=[whole]) if (part := self._through(node, demand)) is not None:
                self._use(whole, part)
            case ast.Call(func=ast.Attribute(value=whole, attr="count"), args=[item], keywords=[]):
                self._use(whole, self._counting(item, BAG))
            case ast.Call(func=ast.Attribute(whole, "values" | "keys" | "items" as part)) if free:
                self._use(whole, SHAPE if part == "values" and GROWS.isdisjoint(demand) else BAG)
            case ast.Call(func=ast.Attribute(value=whole, attr=name), keywords=[]) if (
                name in _LOOKUPS
            ):
                self._use(whole, KEYED)
                self._use_all(node.args, ORDER if name == "get" else KEYED)
            case ast.Call(ast.Attribute(whole, "endswith"), [end], []) if size := self._size(end):
                self._use(whole, only("last", size))
            case ast.Compare(left=item, ops=[ast.In() | ast.NotIn()], comparators=[whole]):
                self._use(whole, self._counting(item, SET))
            case ast.Compare(left=left, comparators=others):
                self._use_all([left, *others], KEYED)
            case ast.UnaryOp(op=ast.Not(), operand=value):
                self._use(value, LENGTH)
            case ast.BoolOp(values=values):
                self._use_all(values, demand | LENGTH)
            case ast.IfExp():
                self._use(node.test, LENGTH)
                self._use_all([node.body, node.orelse], demand)
            case ast.BinOp(op=ast.Add()) if free and self._plus_joins:
                self._use_all([node.left, node.right], views.before_growing(demand))
            case ast.BinOp(op=ast.Add()) if not views.shows_all(demand) and self._plus_joins:
                self._use(node.left, views.before_growing(demand))
                self._use(node.right, ORDER)
            case ast.BinOp(op=ast.BitOr() | ast.BitAnd() | ast.BitXor() | ast.Sub()) if unordered:
                self._use_all([node.left, node.right], KEYED)
            case ast.Subscript(value=whole, slice=index):
                self._use(index, ORDER)
                is_read = isinstance(node.ctx, ast.Load)
                self._use(whole, self._indexed(index, demand) if is_read else KEYED)
            case ast.SetComp() if unordered:
                self._comprehension(node, DISTINCT if demand <= LENGTH else SET)
            case ast.ListComp() | ast.GeneratorExp() if free:
                self._comprehension(node, demand)
            case _:
                self._use_all(list(ast.iter_child_nodes(node)), ORDER)

    def _use_all(self, nodes: list[Any], demand: Demand) -> None:
        for node in nodes:
            self._use(node, demand)

    def _through(self, node: ast.Call, demand: Demand) -> Demand | None:
        """Return what a built-in function needs of its one argument."""
        name = called(node)
        if name == "$sorted" and (reverse := self._reverses(node)) is not None:
            return views.before_sorting(demand, reverse)
        if node.keywords or name is None:
            return None
        if name in ("$list", "$tuple") and is_order_free(demand):
            return demand
        if name in ("$set", "$frozenset") and ORDER.isdisjoint(demand):
            return DISTINCT if demand <= LENGTH else SET
        if name == "$Counter" and ORDER.isdisjoint(demand):
            return SHAPE if demand <= LENGTH | SHAPE else BAG
        return _READS.get(name)

    def _indexed(self, index: ast.expr, demand: Demand) -> Demand:
        if not isinstance(index, ast.Slice):
            match self._constant(index):
                case (int(at),):
                    return only("first", at + 1) if at >= 0 else only("last", -at)
            return KEYED
        match [self._constant(end) for end in (index.lower, index.upper, index.step)]:
            case [(None | 0,), (None,), (None,)]:
                return demand
            case [(None | int() as start,), (int(stop),), (None,)] if (
                min(start or 0, stop - 1) >= 0
            ):
                return only("first", stop)
            case [(int(start),), (None | int() as stop,), (None,)] if start < 0:
                is_from_start = stop is not None and stop >= 0
                return KEYED if is_from_start else only("last", -start)
        return KEYED

    def _comprehension(
        self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp, demand: Demand
    ) -> None:
        if node not in self._comprehensions:
            self._comprehensions[node] = effects_of(node, self.world).pure, self._as_function(node)
        is_pure, each = self._comprehensions[node]
        first = node.generators[0]
        if is_pure and (whole := _only_counted(node, self.world)):
            self._found[whole] |= SHAPE
        elif is_pure and each and not any(view.each for view in demand):
            wider = views.before_growing(demand)
            self._use(first.iter, frozenset(view._replace(each=each) for view in wider))
        else:
            self._use(node.elt, ORDER)
            for loop in node.generators:
                self._use(loop.iter, BAG if is_pure else ORDER)
                self._use_all(loop.ifs, ORDER)

    def _as_function(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp) -> Any:
        """Return the comprehension as a function of its source, if it depends on nothing else."""
        first, *others = node.generators
        loop = ast.comprehension(first.target, load("#items"), first.ifs, 0)
        signature = ast.arguments([], [ast.arg("#items")], None, [], [], None, [])
        function = ast.Lambda(signature, ast.ListComp(node.elt, [loop]))
        if others or effects_of(function, self.world).reads:
            return None
        return runnable(function, self.world.scope)()


def _joins_otherwise(constant: object) -> bool:
    kind = constant if isinstance(constant, type) else type(constant)
    return module_of(constant).startswith("numpy") or issubclass(kind, deque)


def _same_objects(value: ast.expr) -> set[str]:
    """Return the variables whose very object a value may be."""
    if isinstance(value, ast.IfExp):
        return _same_objects(value.body) | _same_objects(value.orelse)
    if isinstance(value, ast.BoolOp):
        return set().union(*map(_same_objects, value.values))
    return {value.id} if isinstance(value, ast.Name) else set()


def _only_counted(node: ast.ListComp | ast.SetComp | ast.GeneratorExp, world: World) -> str | None:
    """Return `xs` if the comprehension goes over `x in xs` and only looks at `xs.count(x)`."""
    match node.generators:
        case [
            ast.comprehension(ast.Name(item), ast.Name(whole) | ast.Call(args=[ast.Name(whole)]))
        ]:
            loop = node.generators[0]
        case _:
            return None
    if isinstance(loop.iter, ast.Call) and called(loop.iter) != "$set":
        return None
    counting = ast.dump(method(whole, "count", load(item)))
    inside = ast.Tuple([node.elt, *loop.ifs], ast.Load())
    parts = list(ast.walk(inside))
    counts = sum(isinstance(part, ast.Call) and ast.dump(part) == counting for part in parts)
    uses = sum(isinstance(part, ast.Name) and part.id in (item, whole) for part in parts)
    effects = effects_of(inside, world)
    is_alone = effects.reads == {whole} and not effects.hidden
    return whole if is_alone and uses == 2 * counts else None
