"""Pools that are read one face at a time, and so need never be drawn whole.

Seven cards show 5,811 different sets of ranks. But a loop over the ranks needs only the number of
cards of the next rank, and that can be drawn given how many cards are left to place:

    ranks = set(chance.shuffled(PACK)[:7])         ranks = unasked(PACK, 7)
    for rank in range(13):                         for rank in range(13):
        run = run + 1 if rank in ranks else 0          ranks, count = ask(ranks, rank)
                                                       run = run + 1 if count > 0 else 0

A count that compares two pools, such as `len(ticket & drawn)`, is the sum of the same count for
each face apart, and becomes such a loop. Both apply only where nothing else reads the pools.
`running/face_counts` makes the draws.
"""

import ast
from collections import Counter
from collections.abc import Iterator
from typing import Any

from rollmill.solver.program import JumpTarget, Loop, Step, StepBlock, StepProgram, steps_in, within
from rollmill.solver.reading.effects import effects_of
from rollmill.solver.reading.emitting import Emitter
from rollmill.solver.reading.syntax import (
    assign,
    call,
    load,
    names_in,
    replaced,
    store,
    substituted,
)
from rollmill.solver.reading.tracing import KINDS, PoolTracer

# What is inside these may be worked out later, or not at all.
_PUT_OFF = ast.Lambda | ast.GeneratorExp
_CONDITIONAL = _PUT_OFF | ast.IfExp | ast.BoolOp | ast.ListComp | ast.SetComp | ast.DictComp
_SET_METHODS = ("intersection", "union", "difference", "symmetric_difference")


def ask_face_by_face(program: StepProgram, emitter: Emitter) -> None:
    world, tracer = emitter.world, PoolTracer(program, emitter)
    if not (world.assumptions.views and world.assumptions.face_counts) or world.tangled:
        return
    for node in within(program.body):
        match node:
            case Loop(
                StepBlock([_, StepBlock([Step(ast.Assign([ast.Name(face)])), *_]), _]), False
            ):
                _ask_in_loop(node.body, face, tracer, emitter)
            case StepBlock():
                for step in [part for part in node.nodes if isinstance(part, Step)]:
                    for total in list(_totals_in(step.statement)):
                        _add_up_by_face(total, step, node, tracer, emitter)


def _asked_of(node: ast.AST, face: str) -> tuple[str, tuple[type, ...]]:
    """Return the pool that an expression asks about the face, and the types that it may have."""
    match node:
        case ast.Compare(ast.Name(asked), [ast.In() | ast.NotIn()], [ast.Name(pool)]):
            kinds: tuple[type, ...] = list, set, Counter
        case ast.Call(ast.Attribute(ast.Name(pool), "count"), [ast.Name(asked)], []):
            kinds = (list,)
        case ast.Subscript(ast.Name(pool), ast.Name(asked), ast.Load()):
            kinds = (Counter,)
        case _:
            return "", ()
    return (pool, kinds) if asked == face else ("", ())


def _answered(tree: Any, face: str, pool: str, kind: type | None, count: str) -> Any:
    """Return a copy in which each question about the face is answered from its count."""

    def answer(node: ast.AST) -> ast.AST | None:
        asked, kinds = _asked_of(node, face)
        if asked != pool or kind not in kinds:
            targets = (loop.target for loop in getattr(node, "generators", ()))
            return node if isinstance(node, _PUT_OFF) or face in names_in(*targets) else None
        if not isinstance(node, ast.Compare):
            return load(count)
        sign = ast.Gt() if isinstance(node.ops[0], ast.In) else ast.Eq()
        return ast.Compare(load(count), [sign], [ast.Constant(0)])

    return replaced(tree, answer)


def _asking(pool: str, count: str, face: ast.expr) -> ast.Assign:
    targets = ast.Tuple([store(pool), store(count)], ast.Store())
    return ast.Assign([targets], call("$ask", load(pool), face), lineno=0)


def _ask_in_loop(loop: StepBlock, face: str, tracer: PoolTracer, emitter: Emitter) -> None:
    body: Any = loop.nodes[1]
    (first, *inside), world = steps_in(body), emitter.world
    asked = {_asked_of(node, face)[0] for step in inside for node in ast.walk(step.statement)}
    asking = []
    for name in sorted(asked & world.variables):
        pool, count = tracer.traced(name, inside), world.variable()
        if not pool or any(face in effects_of(x.statement, world).writes for x in inside):
            continue
        answered = [_answered(step.statement, face, name, pool.kind, count) for step in inside]
        if name not in names_in(*answered):
            tracer.put_off(pool)
            for step, statement in zip(inside, answered, strict=True):
                step.statement = statement
            asking.append(Step(_asking(name, count, load(face)), first.place))
    if asking:
        # Outside the body, whose answers then serve whatever is left of the pools.
        loop.nodes[1:1] = [body.nodes.pop(0), *asking]


def _totals_in(node: ast.AST) -> Iterator[ast.Call]:
    """Yield the sums and lengths that a statement is sure to work out."""
    match node:
        case ast.Call(ast.Name("$len" | "$sum"), [_], []) | ast.Call(ast.Attribute(_, "total"), []):
            yield node
        case ast.Compare(ops=[_, _, *_]):
            pass
        case ast.expr() | ast.Assign() | ast.AugAssign() | ast.Expr():
            for part in () if isinstance(node, _CONDITIONAL) else ast.iter_child_nodes(node):
                yield from _totals_in(part)


def _add_up_by_face(
    total: ast.Call, step: Step, block: StepBlock, tracer: PoolTracer, emitter: Emitter
) -> None:
    world, result = emitter.world, emitter.world.variable()
    if len(names := names_in(total) & world.variables) < 2:
        return
    rest = replaced(step.statement, lambda node: load(result) if node is total else None)
    pools = {x: pool for x in sorted(names - names_in(rest)) if (pool := tracer.traced(x, [step]))}
    if len(pools) < 2 or not effects_of(vars(step.statement)["value"], world).pure:
        return
    face, counts = world.variable(), {name: world.variable() for name in pools}
    parts = _FaceParts({name: pool.kind for name, pool in pools.items()}, counts, face)
    if not (term := parts.total(total)):
        return

    def add_one_face(item: ast.expr, _: JumpTarget) -> None:
        emitter.emit(assign(face, item))
        for name, count in counts.items():
            emitter.emit(_asking(name, count, load(face)))
        emitter.emit(ast.AugAssign(store(result), ast.Add(), call("$whole", term)))

    for pool in pools.values():
        tracer.put_off(pool)
    emitter.nodes, (emitter.file, emitter.line) = [], (step.place.file, step.place.line)
    world.counters.add(result)
    with emitter.block():
        emitter.emit(assign(result, ast.Constant(0)))
        emitter.each(parts.faces or call("$faces", *map(load, pools)), add_one_face)
    at, step.statement = block.nodes.index(step), rest
    block.nodes[at:at] = emitter.nodes


class _FaceParts:
    """Writes what one face adds to a total. Its methods return None unless the faces add up."""

    def __init__(self, kinds: dict[str, Any], counts: dict[str, str], face: str) -> None:
        self._kinds, self._counts, self._face = kinds, counts, face
        # The faces that the game itself runs through, if it does.
        self.faces: ast.expr | None = None

    def total(self, node: ast.Call) -> ast.expr | None:
        match node:
            case ast.Call(ast.Attribute(items), []) | ast.Call(
                ast.Name("$sum"), [ast.Call(ast.Attribute(items, "values"), [], [])]
            ):
                pass
            case ast.Call(
                _, [ast.GeneratorExp(item, [loop]) | ast.ListComp(item, [loop]) as items]
            ):
                terms = self._terms(item, loop, type(items))
                return terms and ast.Call(node.func, [terms], [])
            case _:
                (items,) = node.args
        if not self._is_pool(items):
            return None
        return substituted(node, {name: self._only_face(name) for name in self._kinds})

    def _terms(self, item: ast.expr, loop: ast.comprehension, form: Any) -> ast.expr | None:
        if not isinstance(loop.target, ast.Name):
            return None
        parts = [item, *loop.ifs]
        for name, kind in self._kinds.items():
            parts = [_answered(x, loop.target.id, name, kind, self._counts[name]) for x in parts]
        if names_in(*parts) & self._kinds.keys():
            return None
        if self._is_pool(loop.iter):
            source = substituted(loop.iter, {name: self._only_face(name) for name in self._kinds})
        elif names_in(loop.iter).isdisjoint(self._kinds):
            self.faces, source = loop.iter, ast.List([load(self._face)], ast.Load())
        else:
            return None
        return form(parts[0], [ast.comprehension(loop.target, source, parts[1:], 0)])  # type: ignore[no-any-return]

    def _is_pool(self, node: ast.expr) -> bool:
        """Tell whether its items of each face depend only on the pools' items of that face."""
        match node:
            case ast.Name(name):
                return name in self._kinds
            case ast.Call(ast.Name(name), [items], []) if name in KINDS:
                return self._is_pool(items)
            case ast.Call(ast.Attribute(items, "elements"), [], []):
                return self._is_pool(items)
            case ast.Call(ast.Attribute(one, name), [other], []) if name in _SET_METHODS:
                return self._is_pool(one) and self._is_pool(other)
            case ast.BinOp(one, ast.BitAnd() | ast.BitOr() | ast.BitXor() | ast.Sub(), other):
                return self._is_pool(one) and self._is_pool(other)
        return False

    def _only_face(self, name: str) -> ast.expr:
        items = ast.BinOp(
            ast.List([load(self._face)], ast.Load()), ast.Mult(), load(self._counts[name])
        )
        return call(f"${self._kinds[name].__name__}", items)
