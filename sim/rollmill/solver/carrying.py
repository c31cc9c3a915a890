"""Finding the variable that carries a result along, in the steps that CPython runs.

After `turns, total = turns + 1, 0`, the count is in a temporary and then in `turns` again. If
nothing else reads those, and every path takes the count on to the result, then a state need not
hold it. It can be paid out as a reward, and start again from 0. A product can start again from 1.
"""

import ast
import math
from collections.abc import Collection, Mapping
from enum import Enum
from fractions import Fraction
from operator import add, mul, sub, truediv
from typing import NamedTuple

from rollmill.solver.planning.slicing import ProgramSlice
from rollmill.solver.program import REJECTED, Node, Step
from rollmill.solver.reading.effects import constant_value

_LINEAR = {ast.Add: add, ast.Sub: sub, ast.Mult: mul, ast.Div: truediv}


class Growth(Enum):
    # The result is a sum, as with `turns += 1`; a product, as with `pot *= 2`; or `2 ** flips`.
    SUM = (ast.Add, ast.Sub)
    PRODUCT = (ast.Mult,)
    POWER = (ast.Add,)


class Carriers(NamedTuple):
    growth: Growth
    # The variable that carries it just before each node, where it has begun.
    before: Mapping[Node, str]
    # A power is some multiple of `base ** carrier`, plus the offset. The variables that hold the
    # power itself cannot be paid out.
    base: Fraction = Fraction(0)
    offset: Fraction = Fraction(0)
    powers: Collection[str] = ()


def carriers_of(
    result: str, growth: Growth, plan: ProgramSlice, following: Mapping[Node, Node | None]
) -> Carriers | None:
    """`following` gives the node that comes after each, where it does not jump."""
    steps, effects = plan.steps(), plan.effects
    passes = {step: found for step in steps if (found := _passing(step, growth))}
    powers: dict[Step, tuple[str, str]] = {}
    form = _power_in(result, plan, powers) if growth is Growth.POWER else (Fraction(0), Fraction(0))
    if not form:
        return None
    passes |= powers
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
    holders = {target for target, _ in powers.values()}
    return Carriers(growth, carried, *form, holders) if result in pure else None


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


def _power_in(
    variable: str, plan: ProgramSlice, passes: dict[Step, tuple[str, str]]
) -> tuple[Fraction, Fraction] | None:
    """Return the base and the offset, if a variable is always set as by `5 * 2 ** (n - 1) - 10`.

    The steps that set it are added to `passes`, each with its target and its source.
    """
    forms = set()
    for step in (each for each in plan.steps() if variable in plan.effects[each].writes):
        match step.statement:
            case ast.Assign([ast.Name()], value) if step not in passes:
                pass
            case _:
                return None
        outer = []
        while found := _with_constant(value, plan):
            operator, constant, value, is_first = found
            if isinstance(operator, ast.Pow | ast.LShift):
                break
            outer.append((operator, constant, is_first))
        is_power = found and is_first and (constant > 0 or isinstance(operator, ast.LShift))
        match _with_constant(value, plan) if is_power else None:
            case (ast.Add(), _, exponent, _) | (ast.Sub(), _, exponent, False):
                value = exponent
        if not isinstance(value, ast.Name) or (found and not is_power):
            return None
        passes[step] = variable, value.id
        if found:
            base, offset = constant if isinstance(operator, ast.Pow) else Fraction(2), Fraction(0)
        elif inner := _power_in(value.id, plan, passes):
            base, offset = inner
        else:
            return None
        for operator, constant, is_first in reversed(outer):
            if type(operator) not in _LINEAR or (
                isinstance(operator, ast.Div) and (is_first or not constant)
            ):
                return None
            offset = _LINEAR[type(operator)](
                *(constant, offset) if is_first else (offset, constant)
            )
        forms.add((base, offset))
    return forms.pop() if len(forms) == 1 else None


def _with_constant(
    value: ast.expr, plan: ProgramSlice
) -> tuple[ast.operator, Fraction, ast.expr, bool] | None:
    """Split `2 * x` into its operator, its constant, its other side and whether 2 comes first."""
    if isinstance(value, ast.BinOp):
        for side, other in (value.left, value.right), (value.right, value.left):
            (constant,) = constant_value(side, plan.world) or (math.nan,)
            if type(constant) in (int, float) and math.isfinite(constant):
                return value.op, Fraction(repr(constant)), other, side is value.left
    return None
