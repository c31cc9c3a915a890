"""Finding the variable that carries a result along, in the steps that CPython runs.

After `turns, total = turns + 1, 0`, the count is in a temporary and then in `turns` again. If
nothing else reads those, and every path takes the count on to the result, then a state need not
hold it. It can be paid out as a reward, and start again from 0. A product can start again from 1.
"""

import ast
from collections.abc import Mapping
from enum import Enum
from typing import NamedTuple

from rollmill.solver.planning.slicing import ProgramSlice
from rollmill.solver.program import REJECTED, Node, Step


class Growth(Enum):
    # The result is a sum, as with `turns += 1`; a product, as with `pot *= 2`; or `2 ** flips`.
    SUM = (ast.Add, ast.Sub)
    PRODUCT = (ast.Mult,)
    POWER = (ast.Add,)


class Carriers(NamedTuple):
    growth: Growth
    # The variable that carries it just before each node, where it has begun.
    before: Mapping[Node, str]
    # For a power.
    base: int = 0


def carriers_of(
    result: str, growth: Growth, plan: ProgramSlice, following: Mapping[Node, Node | None]
) -> Carriers | None:
    """`following` gives the node that comes after each, where it does not jump."""
    steps, effects = plan.steps(), plan.effects
    passes = {step: found for step in steps if (found := _passing(step, growth))}
    bases = set()
    for step in steps if growth is Growth.POWER else ():
        if result in effects[step].writes:
            source, base = _power_in(step)
            passes[step] = result, source
            bases.add(base)
    if growth is Growth.POWER and (len(bases) != 1 or 0 in bases):
        return None
    pure = {result, *(source for _, source in passes.values())}
    # A variable is pure while it is only ever read to be passed on to a pure one.
    while impure := {
        name
        for step in steps
        for name in effects[step].reads & pure
        if name in effects[step].hidden
        or passes.get(step, ("", ""))[1] != name
        or passes[step][0] not in pure
    }:
        pure -= impure
    before: dict[Node | None, str] = {None: result}
    for _ in following:
        known = len(before)
        for node, after in following.items():
            onward = {before[each] for each in _successors(node, after) if each in before}
            if len(onward) > 1:
                return None
            for name in onward:
                if isinstance(node, Step) and node in plan.before and name in effects[node].writes:
                    target, source = passes.get(node, (name, ""))
                    if name not in effects[node].sets | {target} or name in effects[node].hidden:
                        return None
                    name = source if source in pure else ""
                before[node] = name
        if len(before) == known:
            break
    carried = {node: name for node, name in before.items() if node and name}
    return Carriers(growth, carried, max(bases, default=0)) if result in pure else None


def _successors(node: Node, after: Node | None) -> list[Node | None]:
    """A path that raises, or that is not counted, carries nothing anywhere."""
    if isinstance(node, Step) and isinstance(node.statement, ast.Raise):
        return []
    branches = [node.otherwise] if isinstance(node, Step) and node.otherwise else []
    return [each for each in (after, *branches) if each is not REJECTED]


def _passing(step: Step, growth: Growth) -> tuple[str, str] | None:
    """Return the target and the source of `a = b`, `a = b + x` or `a += x`."""
    match step.statement:
        case ast.Assign([ast.Name(target)], ast.Name(source)):
            return target, source
        case ast.AugAssign(ast.Name(source), operator, amount):
            target = source
        case ast.Assign([ast.Name(target)], ast.BinOp(ast.Name(source), operator, amount)):
            pass
        case ast.Assign([ast.Name(target)], ast.BinOp(amount, operator, ast.Name(source))):
            if isinstance(operator, ast.Sub):
                return None
        case _:
            return None
    is_in_amount = any(vars(node).get("id") == source for node in ast.walk(amount))
    return (target, source) if isinstance(operator, growth.value) and not is_in_amount else None


def _power_in(step: Step) -> tuple[str, int]:
    """Return the exponent's variable and the base of `2 ** n` or `2 ** (n - 1)`, if it is one."""
    match step.statement:
        case ast.Assign([ast.Name()], ast.BinOp(ast.Constant(int(base)), ast.Pow(), exponent)):
            match exponent:
                case ast.Name(name) | ast.BinOp(
                    ast.Name(name), ast.Add() | ast.Sub(), ast.Constant()
                ):
                    return name, base * (base > 1)
    return "", 0
