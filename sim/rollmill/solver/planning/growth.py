"""Whether a result might grow so fast that a cut-off tail, however unlikely, moves its mean.

It is asked only when a tail was cut off. `rolls += 1` grows too slowly to matter, but with
`pot *= 2` each rarer outcome adds as much to the mean as the one before.
"""

import ast

from rollmill.solver.planning.slicing import ProgramSlice
from rollmill.solver.reading.effects import constant_value
from rollmill.solver.reading.syntax import called, names_in

_HUGE = 10**7
_STEEP = {"exp", "exp2", "expm1", "pow", "power", "factorial", "comb", "perm", "prod", "ldexp"}
_STEEP |= {"gamma", "cosh", "sinh", "reduce", "lcm", "mul", "cumprod", "accumulate", "tan"}


def may_explode(plan: ProgramSlice, result: str) -> bool:
    """Look for powers, huge constants, and variables that feed on themselves."""
    world = plan.world
    trees: list[ast.AST] = [step.statement for step in plan.feeding(result)]
    names = names_in(*trees)
    for name in names & world.definitions.keys():
        names |= world.reached(name)
    trees += [world.definitions[name] for name in names & world.definitions.keys()]
    if any(_is_steep(world.scope.get(name)) for name in names - world.variables):
        return True
    feeds: dict[str, set[str]] = {}
    scalings: list[tuple[set[str], list[set[str]]]] = []
    for node in (part for tree in trees for part in ast.walk(tree)):
        match node:
            case ast.Constant(value=value) if _is_steep(value):
                return True
            case ast.BinOp(op=ast.Pow() | ast.LShift(), right=power):
                known = constant_value(node, world)
                is_square = isinstance(node.op, ast.Pow) and constant_value(power, world) == (2,)
                if _is_steep(known[0]) if known else not is_square:
                    return True
            case ast.AugAssign(op=ast.Pow() | ast.LShift() | ast.Mult() | ast.Div()):
                return True
            case ast.Call() if called(node) == "$pow":
                return True
        if isinstance(node, ast.Assign | ast.AugAssign):
            targets = names_in(*node.targets if isinstance(node, ast.Assign) else [node.target])
            for name in targets:
                feeds.setdefault(name, set()).update(names_in(node.value))
            scalings += [(targets, sides) for sides in _scalings(node)]
    return any(
        all(targets & _sources(side, feeds) for side in sides) for targets, sides in scalings
    )


def _scalings(node: ast.Assign | ast.AugAssign) -> list[list[set[str]]]:
    """List the ways to multiply the target, each as sets of names that must all depend on it."""
    found = [[names_in(node.value)]] if isinstance(node, ast.AugAssign) else []
    for part in ast.walk(node.value):
        match part:
            case ast.BinOp(op=ast.Mult() | ast.Div() | ast.Pow()):
                found.append([names_in(part)])
            case ast.BinOp(left=left, right=right, op=ast.Add() | ast.Sub()):
                found.append([names_in(left), names_in(right)])
    return found


def _sources(names: set[str], feeds: dict[str, set[str]]) -> set[str]:
    found = set(names)
    while fresh := {source for name in found for source in feeds.get(name, ())} - found:
        found |= fresh
    return found


def _is_steep(value: object) -> bool:
    if isinstance(value, dict):
        return any(map(_is_steep, value.values()))
    if isinstance(value, list | tuple):
        return any(map(_is_steep, value))
    if isinstance(value, int | float):
        return abs(value) > _HUGE
    return getattr(value, "__name__", None) in _STEEP
