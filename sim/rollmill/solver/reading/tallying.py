"""Finding what a loop adds up, if that is all that it does.

`for die in dice: hits += die >= 5` is then read as `hits += sum(die >= 5 for die in dice)`, which
shows that the order of the dice does not matter.
"""

import ast

from rollmill.solver.reading.effects import effects_of
from rollmill.solver.reading.syntax import names_in
from rollmill.solver.reading.world import World


def tallies_in(loop: ast.For, world: World) -> dict[str, ast.expr] | None:
    """Return each variable that the loop adds to, with what one pass adds."""
    totals: dict[str, None] = {}
    inputs: list[ast.expr] = []

    def only_adds(body: list[ast.stmt]) -> bool:
        for node in body:
            match node:
                case ast.AugAssign(target=ast.Name(id=name), op=ast.Add() | ast.Sub()):
                    totals[name] = None
                    inputs.append(node.value)
                case ast.If() if only_adds(node.body) and only_adds(node.orelse):
                    inputs.append(node.test)
                case _:
                    return False
        return True

    targets = loop.target.elts if isinstance(loop.target, ast.Tuple) else [loop.target]
    if not all(isinstance(each, ast.Name) for each in targets) or not only_adds(loop.body):
        return None
    effects, own = effects_of(ast.Tuple(inputs, ast.Load()), world), names_in(loop.target)
    if not effects.pure or totals.keys() & (effects.reads | own) or own & effects.hidden:
        return None
    return {total: _added(loop.body, total) for total in totals}


def _added(body: list[ast.stmt], total: str) -> ast.expr:
    added: ast.expr = ast.Constant(0)
    for node in body:
        match node:
            case ast.AugAssign(target=ast.Name(id=name)) if name == total:
                added = ast.BinOp(added, node.op, node.value)
            case ast.If():
                term = ast.IfExp(node.test, _added(node.body, total), _added(node.orelse, total))
                added = ast.BinOp(added, ast.Add(), term)
    return added
