"""Tracing a variable back to the one draw of a pool or a hand that it is made from.

After `hand = pack[:7]` and `ranks = {rank for rank, _ in hand}`, `ranks` is the set of a function
of each card of that draw. If nothing else reads `hand`, the draw can be put off.
"""

import ast
from collections import Counter
from itertools import pairwise
from typing import Any, NamedTuple

from rollmill.solver.program import Step, StepProgram, steps_in
from rollmill.solver.reading.effects import effects_of
from rollmill.solver.reading.emitting import Emitter
from rollmill.solver.reading.syntax import (
    assign,
    call,
    called,
    load,
    names_in,
    signature_of,
    store,
    substituted,
)

_ITEMS = "#items"
KINDS: dict[str, type] = {"$list": list, "$tuple": list, "$sorted": list, "$Counter": Counter}
KINDS |= {"$set": set, "$frozenset": set}


class TracedPool(NamedTuple):
    draw: Any
    # From the draw on, each step and the variable that it sets.
    steps: list[tuple[Step, str]]
    # The last variable in terms of the items that were drawn.
    reading: ast.expr

    @property
    def kind(self) -> type | None:
        return _kind_of(self.reading)


class PoolTracer:
    def __init__(self, program: StepProgram, emitter: Emitter) -> None:
        self._program, self._throws, self._world = program, emitter.throws, emitter.world

    def traced(self, name: str, readers: list[Step]) -> TracedPool | None:
        """Return how a pool is made, if only these steps read it."""
        if (pool := self._making(name, readers)) and pool.kind:
            effects = effects_of(pool.reading, self._world)
            return pool if effects.pure and not effects.reads else None
        return None

    def put_off(self, pool: TracedPool) -> None:
        """Make each of its variables hold the pool as one that has not been asked about yet."""
        first, name = pool.steps[0]
        request, source, *sizes = pool.draw.args
        reading = ast.Lambda(signature_of(_ITEMS), pool.reading)
        value = call("$unasked", request, source, ast.Constant(called(pool.draw)), *sizes, reading)
        if name in self._throws:
            self._throws[name][0].nodes[:-1] = [first]
        first.statement = assign(name, value)
        for (_, earlier), (step, target) in pairwise(pool.steps):
            # It moves, since two copies of one pool would be drawn apart.
            targets = ast.Tuple([store(target), store(earlier)], ast.Store())
            moved = ast.Tuple([load(earlier), ast.Constant(None)], ast.Load())
            step.statement = ast.Assign([targets], moved)
        for step, _ in pool.steps:
            step.statement.lineno = step.place.line

    def _making(self, name: str, readers: list[Step]) -> TracedPool | None:
        world, steps = self._world, self._program.steps()
        others = [x for x in steps if name in names_in(x.statement) and x not in readers]
        is_hidden = any(name in world.reached(function) for function in world.definitions)
        if not others or is_hidden or name in self._program.results.values():
            return None
        if name in self._throws and set(others) <= set(steps_in(self._throws[name][0])):
            return TracedPool(self._throws[name][1], [(others[0], name)], load(_ITEMS))
        match others[0], others[1:]:
            case Step(ast.Assign([ast.Name(made)], value)), [] if called(value) != "$deal":
                pass
            case Step(ast.Assign([ast.Tuple([ast.Name(made)])], value)), [] if (
                called(value) == "$deal"
            ):
                pass
            case _:
                return None
        if made != name or vars(value).get("keywords"):
            return None
        if called(value) in ("$dice", "$deal", "$cut"):
            return TracedPool(value, [(others[0], name)], load(_ITEMS))
        sources = sorted(names_in(value) & world.variables - {name})
        earlier = len(sources) == 1 and self._making(sources[0], others)
        if not earlier:
            return None
        reading = substituted(value, {sources[0]: earlier.reading})
        return TracedPool(earlier.draw, [*earlier.steps, (others[0], name)], reading)


def _kind_of(reading: ast.expr, is_argument: bool = False) -> type | None:
    """Return the type of a pool that is made from its items one by one, in no matter what order."""
    match reading:
        case ast.Name(name):
            return list if name == _ITEMS else None
        case ast.Call(ast.Name(name), [items], []) if name in KINDS:
            kind = KINDS[name]
        case (
            ast.ListComp(item, [loop]) | ast.SetComp(item, [loop]) | ast.GeneratorExp(item, [loop])
        ):
            is_kept_lazily = isinstance(reading, ast.GeneratorExp) and not is_argument
            if is_kept_lazily or _ITEMS in names_in(item, *loop.ifs):
                return None
            kind, items = set if isinstance(reading, ast.SetComp) else list, loop.iter
        case _:
            return None
    return kind if _kind_of(items, isinstance(reading, ast.Call)) is list else None
