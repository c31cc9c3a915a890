"""A call that Python refuses for its arguments is never answered by compiled code."""

import pickle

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
