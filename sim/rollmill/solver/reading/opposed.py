"""Pools that are only read one die at a time, and so need never be thrown whole.

Five sorted d10 against five more are 4 million pairs of pools. But a loop over `zip(mine, yours)`
needs only the next highest die of each, and that can be drawn given the one before it:

    mine = sorted(chance.dice(5, 10), reverse=True)       mine = pool(5, 10, falling)
    yours = sorted(chance.dice(5, 10), reverse=True)      yours = pool(5, 10, falling)
    for a, b in zip(mine, yours): ...                     for a, b in in_order(mine, yours): ...

Likewise `sum(die > best for die in chance.dice(n))` is a sum of n separate dice. Both apply only
where nothing else reads the pool.
"""

import ast
from collections import Counter
from typing import Any, NamedTuple

from rollmill.solver.reading.effects import effects_of
from rollmill.solver.reading.syntax import (
    CHANCE,
    assign,
    call,
    called,
    load,
    method,
    names_in,
    store,
)
from rollmill.solver.reading.world import World

IN_ORDER = "$in_order"
_SIX = ast.Constant(6)


class _Throw(NamedTuple):
    dice: ast.expr
    sides: ast.expr
    # None if it is not sorted.
    is_falling: bool | None
    # The statements that make it, if it is kept in a variable.
    places: tuple[int, ...] = ()


def with_pools_read_in_turn(
    body: list[ast.stmt], mentions: Counter[str], world: World
) -> list[ast.stmt]:
    """Rewrite the loops among these statements of a function."""
    rewriter = _PoolFinder(list(body), mentions, world)
    for rewriter.at, statement in enumerate(body):
        match statement:
            case ast.For(ast.Tuple([ast.Name(), ast.Name()])):
                statement.iter = rewriter.in_order(statement.iter)
            case ast.Assign() | ast.AugAssign() | ast.Return() if statement.value:
                rewriter.visit(statement.value)
    return rewriter.body


class _PoolFinder(ast.NodeVisitor):
    def __init__(self, body: list[ast.stmt], mentions: Counter[str], world: World) -> None:
        self.body, self._mentions, self._world, self.at = body, mentions, world, 0

    def visit(self, node: ast.AST) -> Any:
        """Look only where a draw is sure to become a step of its own, which runs once."""
        match node:
            case ast.Call(ast.Name("$sum"), [ast.GeneratorExp() | ast.ListComp() as terms], []):
                loop, *others = terms.generators
                effects = effects_of(ast.Tuple([terms.elt, *loop.ifs], ast.Load()), self._world)
                if effects.pure and not others:
                    if isinstance(loop.target, ast.Tuple):
                        loop.iter = self.in_order(loop.iter)
                    elif effects.reads and (throw := self._thrown(loop.iter)):
                        self._die_by_die(terms, throw)
            case ast.BinOp() | ast.Dict(keys=[ast.Constant(), *_]) | ast.Compare(ops=[_]):
                if all(getattr(node, "keys", ())):
                    self.generic_visit(node)

    def _die_by_die(self, terms: ast.GeneratorExp | ast.ListComp, throw: _Throw) -> None:
        (loop,) = terms.generators
        dice, sides = (ast.Subscript(load("#pool"), ast.Constant(at), ast.Load()) for at in (0, 1))
        die = ast.Tuple([method(CHANCE, "die", sides)], ast.Load())
        terms.generators[:] = [
            ast.comprehension(store("#pool"), ast.Tuple([self._pool(throw)], ast.Load()), [], 0),
            ast.comprehension(store("#turn"), call("$range", dice), [], 0),
            ast.comprehension(loop.target, die, loop.ifs, 0),
        ]
        # Only whole numbers may be added in another order.
        terms.elt = call("$whole", ast.BinOp(ast.Constant(0), ast.Add(), terms.elt))

    def in_order(self, source: ast.expr) -> ast.expr:
        match source:
            case ast.Call(ast.Name("$zip"), [_, _] as pools, []):
                throws = [x for x in map(self._thrown, pools) if x and x.is_falling is not None]
                if len(throws) == 2:
                    return call(IN_ORDER, *map(self._pool, throws))
        return source

    def _pool(self, throw: _Throw) -> ast.expr:
        """Describe a throw without making it. Its size is worked out where the throw stood."""
        pool = call("$pool", throw.dice, throw.sides, ast.Constant(throw.is_falling))
        if not throw.places:
            return pool
        name = self._world.variable()
        for at in throw.places:
            written = assign(name, pool) if at == throw.places[0] else ast.Pass()
            self.body[at] = ast.copy_location(written, self.body[at])
        return load(name)

    def _thrown(self, node: ast.expr) -> _Throw | None:
        match node:
            case ast.Call(args=[dice, *sides], keywords=[]) if called(node) == f"{CHANCE}.dice":
                if len(sides) < 2 and not any(isinstance(x, ast.Starred) for x in node.args):
                    return _Throw(dice, (*sides, _SIX)[0], False)
            case ast.ListComp(die, [loop]) | ast.GeneratorExp(die, [loop]):
                return separate_dice(die, loop)
            case ast.Call(ast.Name("$sorted"), [inner], options):
                return _sorted(self._thrown(inner), options)
            case ast.Call(ast.Name("$reversed"), [inner], []) | ast.Subscript(
                inner, ast.Slice(None, None, ast.UnaryOp(ast.USub(), ast.Constant(1)))
            ):
                if (throw := self._thrown(inner)) and throw.is_falling is not None:
                    return throw._replace(is_falling=not throw.is_falling)
            case ast.Name(name):
                return self._assigned(name)
        return None

    def _assigned(self, name: str) -> _Throw | None:
        throw, places = None, list[int]()
        for at, statement in enumerate(self.body[: self.at]):
            match statement:
                case ast.Assign([ast.Name(same)], value) if same == name and not places:
                    is_now = not isinstance(value, ast.GeneratorExp) and name not in names_in(value)
                    throw, places = self._thrown(value) if is_now else None, [at]
                case ast.Expr(ast.Call(ast.Attribute(ast.Name(same), "sort"), [], options)) if (
                    same == name
                ):
                    throw, places = _sorted(throw, options), [*places, at]
        if not throw or throw.places:
            return None
        is_own = self._mentions[name] == len(places) + 1
        return throw._replace(places=tuple(places)) if is_own else None


def separate_dice(die: ast.expr, loop: ast.comprehension) -> _Throw | None:
    match die, loop:
        case ast.Call(_, [] | [ast.Constant() | ast.Name()] as sides, []), ast.comprehension(
            ast.Name(turn), ast.Call(ast.Name("$range"), [dice], []), []
        ) if called(die) == f"{CHANCE}.die" and turn not in names_in(die):
            return _Throw(call("$max", ast.Constant(0), dice), (*sides, _SIX)[0], None)
    return None


def _sorted(throw: _Throw | None, options: list[ast.keyword]) -> _Throw | None:
    match options:
        case []:
            return throw and throw._replace(is_falling=False)
        case [ast.keyword("reverse", ast.Constant(value))]:
            return throw and throw._replace(is_falling=bool(value))
    return None
