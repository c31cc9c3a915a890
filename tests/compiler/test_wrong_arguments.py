"""A call that Python refuses for its arguments is never answered by compiled code."""

import pickle
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pytest

from games.own.playing import both_ways, compiled_rows
from rollmill.games.own.program import Code, Program
from rollmill.usercode.loading import load_file

GAME = """import functools, itertools, math, numpy
def play(chance):
    dice, die = chance.dice(2), chance.die()
    {call}
    return 1
"""


@pytest.mark.parametrize(
    "call",
    [
        *("math.sqrt(dice)", "math.copysign(1, dice)", "math.atan2(die)", "math.sin(die, 2)"),
        *("math.log(die, None)", "range(die, None)", "dice.index(dice[0], None)"),
        *("zip(dice, die)", "enumerate(dice, 0.5)", "map(abs, die)", "itertools.islice(dice)"),
        *("functools.partial(die)", "numpy.clip(die, 3)", "numpy.stack(dice, 1)"),
    ],
)
def test_a_call_that_raises_is_left_to_python(call, here):
    (here / "game.py").write_text(GAME.format(call=call))
    program = Program(Code.of(load_file(here / "game.py").play), pickle.dumps({}), ("result",))
    assert compiled_rows(program, 20)[0] == [None] * 20


def test_a_stack_of_single_numbers_has_one_dimension():
    both_ways(lambda chance: np.stack(chance.dice(2)).ndim * chance.die(), 50)


class Pair(NamedTuple):
    low: int
    high: int

    def __add__(self, other):
        return NotImplemented

    def __eq__(self, other):
        return NotImplemented


class Rank(IntEnum):
    LOW, HIGH = 1, 2

    def __add__(self, other):
        return NotImplemented


def adds_pairs(chance):
    pair = Pair(chance.die(), 1)
    try:
        return len(pair + pair)
    except TypeError:
        return -pair.low


def adds_ranks(chance):
    rank = chance.choice([Rank.LOW, Rank.HIGH])
    try:
        return rank + rank
    except TypeError:
        return -rank.value


def compares_pairs(chance):
    return (Pair(chance.die(2), 1) == Pair(1, 1)) + 10 * chance.die(2)


@pytest.mark.parametrize("game", [adds_pairs, adds_ranks, compares_pairs])
def test_a_method_that_declines_is_not_replaced_by_that_of_its_base(game):
    both_ways(game, 50)
