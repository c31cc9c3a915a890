"""Reading a comprehension as an operation on the collection that it runs through.

It applies when the comprehension reads no other variable. `[rank for rank, _ in hand]` is a
function of `hand`, and `[dice.count(face) for face in set(dice)]` is one of `Counter(dice)`.
"""

import ast
from collections.abc import Callable
from itertools import combinations
from typing import Any, NamedTuple, TypeAlias

from rollmill.solver.planning.observations import (
    BAG,
    COUNTER,
    NOTHING,
    ORDER,
    SET_OF,
    SHAPE,
    Abstraction,
    Among,
    ListOperation,
    before,
    each,
    is_order_free,
    only,
)
from rollmill.solver.reading.code import runnable
from rollmill.solver.reading.effects import constant_value, effects_of
from rollmill.solver.reading.syntax import (
    call,
    called,
    copied,
    load,
    names_in,
    renamed,
    signature_of,
    store,
)
from rollmill.solver.reading.world import World

Listing: TypeAlias = ast.ListComp | ast.SetComp | ast.GeneratorExp
_ITEMS, _COUNT = "#items", "#count"


class ListSource(NamedTuple):
    """The one collection that a comprehension reads, and what it needs of it."""

    collection: ast.expr
    # From what is wanted of the list that the comprehension makes.
    needs: Callable[[Abstraction], Abstraction]


def source_of(node: Listing, world: World) -> ListSource | None:
    loop, *others = node.generators
    if others or not effects_of(node, world).pure:
        return None
    if pairs := _comparing_pairs(node, world):
        return pairs
    function = function_of(_listing(node.elt, loop.target, loop.ifs), _ITEMS, world)
    if function and not _is_choosing(loop, world):
        return ListSource(loop.iter, lambda wanted: before(each(function), wanted))
    return _counting(node, world)


def _is_choosing(loop: ast.comprehension, world: World) -> bool:
    return world.stands_for(called(loop.iter)) is combinations


def _comparing_pairs(node: Listing, world: World) -> ListSource | None:
    """Read `a.rank == b.rank for a, b in combinations(hand, 2)` as a matter of the ranks alone."""
    (loop,) = node.generators
    if loop.ifs or not _is_choosing(loop, world):
        return None
    match loop.target, loop.iter, node.elt:
        case (
            ast.Tuple([ast.Name(one), ast.Name(other)]),
            ast.Call(_, [items, ast.Constant(2)], []),
            ast.Compare(left, [ast.Eq() | ast.NotEq()], [right]),
        ):
            is_mirrored = ast.dump(renamed([left], {one: other})[0]) == ast.dump(right)
            function = function_of(_listing(left, store(one), []), _ITEMS, world)
            if is_mirrored and function and other not in names_in(left):
                parts = each(function)
                return ListSource(
                    items, lambda x: before(parts, BAG if is_order_free(x) else ORDER)
                )
    return None


def function_of(body: ast.expr, parameter: str, world: World) -> Any:
    """Return an expression as a function of one name, if it depends on no other variable."""
    effects = effects_of(body, world)
    stored = {x.id for x in ast.walk(body) if isinstance(x, ast.Name) and type(x.ctx) is ast.Store}
    # Such as the variable of a comprehension that this one stands in.
    unknown = names_in(body) - stored - {parameter} - world.scope.keys() - world.variables
    if unknown or effects.reads - {parameter} or effects.hidden or not effects.pure:
        return None
    return runnable(ast.Lambda(signature_of(parameter), body), world.scope)()


def _listing(item: ast.expr, target: ast.expr, tests: list[ast.expr]) -> ast.ListComp:
    return ast.ListComp(item, [ast.comprehension(target, load(_ITEMS), tests, 0)])


def _counting(node: Listing, world: World) -> ListSource | None:
    """Read a comprehension that looks at another variable only as in `dice.count(face)`."""
    (loop,) = node.generators
    if not isinstance(loop.target, ast.Name):
        return None
    face, counts = loop.target.id, _Counts(loop.target.id)
    item, *tests = (counts.visit(copied(part)) for part in (node.elt, *loop.ifs))
    if len(counts.collections) != 1 or not counts.collections <= world.variables:
        return None
    whole, sees_face = load(*counts.collections), face in names_in(item, *tests)
    target = ast.Tuple([store(face), store(_COUNT)], ast.Store()) if sees_face else store(_COUNT)
    listing = _listing(item, target, tests)
    match loop.iter:
        case ast.Name(whole.id):
            repeats = ast.comprehension(store("#time"), call("$range", load(_COUNT)), [], 0)
            listing.generators.append(repeats)
        case ast.Call(args=[ast.Name(whole.id)]) if called(loop.iter) == "$set":
            pass
        case source:
            is_alone = function_of(listing, _ITEMS, world) is not None
            return _over_constants(whole, source, sees_face, world) if is_alone else None
    if not (function := function_of(listing, _ITEMS, world)):
        return None
    counted = ListOperation("items" if sees_face else "values")

    def needs(wanted: Abstraction) -> Abstraction:
        if not is_order_free(wanted):
            return ORDER
        return before(COUNTER, before(counted, before(each(function), wanted)))

    return ListSource(whole, needs)


def _over_constants(
    whole: ast.Name, source: ast.expr, sees_face: bool, world: World
) -> ListSource | None:
    (faces,) = constant_value(call("$tuple", source), world) or ((),)
    if not faces or set(map(type, faces)) not in ({int}, {str}):
        return None
    each_count = NOTHING.union(*(only("count", detail=face) for face in faces))
    if sees_face or len(set(faces)) < len(faces):
        return ListSource(whole, lambda _: each_count)
    shape = before(each(Among(frozenset(faces))), SHAPE)
    return ListSource(whole, lambda wanted: shape if is_order_free(wanted) else each_count)


def as_made_by(node: Listing, wanted: Abstraction) -> Abstraction:
    """Return what is wanted of a comprehension's items as a list."""
    return before(SET_OF, wanted) if isinstance(node, ast.SetComp) else wanted


class _Counts(ast.NodeTransformer):
    def __init__(self, face: str) -> None:
        self._face = face
        self.collections: set[str] = set()

    def visit(self, node: ast.AST) -> Any:
        match node:
            case ast.Call(ast.Attribute(ast.Name(whole), "count"), [ast.Name(self._face)], []):
                self.collections.add(whole)
                return load(_COUNT)
            case (
                ast.Lambda() | ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp()
            ):
                # The face's name may mean something else in there.
                return node
        return self.generic_visit(node)
