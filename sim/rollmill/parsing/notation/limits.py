"""Refusing a roll that is too large, before any die is thrown."""

import math
from typing import NamedTuple

from rollmill._errors import ConfigError
from rollmill.parsing.notation.tree import Arithmetic, DicePool, Die, Roll, RollGroup, Tally

MOST_THROWS = 10_000
MOST_SIDES = 1_000_000
LARGEST_RESULT = 10**15


class _Extent(NamedTuple):
    """Bounds on a roll, in which a die that explodes is thrown as often as it is on average."""

    low: float
    high: float
    throws: float = 0


def check_size(roll: Roll) -> float:
    """Refuse a roll that is past a limit, and return about how many dice it throws."""
    return _extent(roll).throws


def _extent(roll: Roll) -> _Extent:
    if isinstance(roll, int):
        return _Extent(roll, roll)
    if isinstance(roll, DicePool):
        extent = _pool_extent(roll)
    else:
        parts = list(map(_extent, roll.items if isinstance(roll, RollGroup) else roll.operands))
        low, high = (
            _operation_range(roll, parts)
            if isinstance(roll, Arithmetic)
            else _group_range(roll.tally, parts)
        )
        extent = _Extent(low, high, sum(part.throws for part in parts))
    if extent.throws > MOST_THROWS:
        raise ConfigError(f"a roll may throw {MOST_THROWS:,} dice, counting those that explode")
    if max(-extent.low, extent.high) > LARGEST_RESULT:
        raise ConfigError(f"a roll's result must stay within {LARGEST_RESULT:.0e}")
    return extent


def _pool_extent(pool: DicePool) -> _Extent:
    die = pool.die
    count, sides = _extent(pool.count), _extent(die.sides)
    if count.low < 0:
        raise ConfigError('the number of dice can be below 0; bound it as in "max(0,1d4-2)d6"')
    if sides.low < 1:
        raise ConfigError('a die needs one side or more; bound them as in "d(max(1,1d4-2))"')
    if sides.high > MOST_SIDES:
        raise ConfigError(f"a die may have {MOST_SIDES:,} sides at most")
    throws = count.high * _throws_of(die, int(sides.high))
    bounds = [bound for bound in (die.least, die.most) if bound is not None]
    extra_low = die.first_face - bool(die.explosion and die.explosion.penetrates)
    low, high = min([extra_low, *bounds]), max([sides.high, *bounds])
    if pool.tally.success:
        low, high = -bool(pool.tally.failure), 1
    fewest = _most_kept(pool.tally, count.low)
    lowest = low * (throws if low < 0 else fewest)
    kept = throws if die.explosion else _most_kept(pool.tally, count.high)
    return _Extent(lowest, max(0, high) * kept, throws + count.throws + sides.throws)


def _most_kept(tally: Tally, dice: float) -> float:
    left = max(0, dice - tally.drop_highest - tally.drop_lowest)
    return min(left, tally.keep_highest or tally.keep_lowest or left)


def _throws_of(die: Die, sides: int) -> float:
    again = die.explosion or die.reroll
    if again is None:
        return 1
    faces = len(again.on.faces_among(die.first_face, die.first_face + sides - 1))
    return 1 + faces / sides if again.once else sides / (sides - faces)


def _group_range(tally: Tally, items: list[_Extent]) -> tuple[float, float]:
    if tally.success:
        return -len(items) * bool(tally.failure), len(items)
    first = len(items) - tally.keep_highest if tally.keep_highest else tally.drop_lowest
    kept = slice(first, tally.keep_lowest or len(items) - tally.drop_highest)
    lows, highs = sorted(item.low for item in items), sorted(item.high for item in items)
    return sum(lows[kept]), sum(highs[kept])


def _operation_range(roll: Arithmetic, operands: list[_Extent]) -> tuple[float, float]:
    lows, highs = [each.low for each in operands], [each.high for each in operands]
    match roll.operator:
        case "+":
            return sum(lows), sum(highs)
        case "-":
            return -highs[0], -lows[0]
        case "*":
            ends = [1.0]
            for each in operands:
                products = [end * factor for end in ends for factor in (each.low, each.high)]
                ends = [min(products), max(products)]
                if max(map(abs, ends)) > LARGEST_RESULT:
                    break
            return ends[0], ends[1]
        case "min":
            return min(lows), min(highs)
        case "max":
            return max(lows), max(highs)
        case "abs":
            return max(0, lows[0], -highs[0]), max(-lows[0], highs[0])
        case "floor" | "ceil":
            rounded = math.floor if roll.operator == "floor" else math.ceil
            return rounded(lows[0] / lows[1]), rounded(highs[0] / lows[1])
    return 0, 1
