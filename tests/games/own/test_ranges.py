"""The range that is read from a game's code holds every trial, and is tight where it is plain."""

import random
import textwrap
from contextlib import suppress

import pytest

from generated_games import Writer
from helpers import write
from rollmill.games.own.ranges import bounds_of_function
from rollmill.usercode.chance import Chance, Uncounted

HEAD = """
import math
from rollmill.usercode.generators import random_module as random
PAYS, FACES, GROWN = {"bar": 50, "cherry": 2}, (1, 5, 9), [1]
LIMIT = 3
def double(x, times=2): return x * times
def grow(items): items.append(1000)
def raise_limit():
    global LIMIT
    LIMIT = 99
def play(chance):
"""


def loaded(path, text):
    scope = {"__name__": "game"}
    exec(compile(text, write(path, text), "exec"), scope)  # noqa: S102
    return scope["play"]


def range_of(tmp_path, body):
    play = loaded(tmp_path / "game.py", HEAD + textwrap.indent(body, "    "))
    bounds = bounds_of_function(play, {}).get("result")
    return bounds and (bounds.low, bounds.high)


@pytest.mark.parametrize(
    ("body", "ends"),
    [
        ("return 5_000_000 if chance.coin(1e-7) else chance.die() - 3", (-2, 5e6)),
        ("return sum(chance.die(4) for _ in range(3)) / 2", (1.5, 6)),
        ("return PAYS.get(chance.choice('ab'), 0) + double(chance.choice(FACES))", (2, 68)),
        ("total = 0\nfor _ in range(100):\n    total += chance.die()\nreturn total", (100, 600)),
        ("n = 0\nwhile n < 20 and chance.coin():\n    n += 1\nreturn n", (0, 20)),
        ("n = 0\nwhile chance.coin():\n    n += 1\nreturn min(2 ** n, 1000)", (1, 1000)),
        ("return chance.deck({-1: 9, 35: 1}).draw()", (-1, 35)),
        ("a, b = chance.dice(2)\nreturn abs(a - b)", (0, 5)),
        ("return math.floor(random.random() * 10) + random.randint(1, 2)", (1, 12)),
    ],
)
def test_a_plain_game_has_the_range_that_a_reader_would_find(tmp_path, body, ends):
    assert range_of(tmp_path, body) == ends


@pytest.mark.parametrize(
    ("body", "low", "high"),
    [
        ("return 2**55 + chance.die(3) - 2**55", 1, 3),
        ("return -(2**55) - chance.die(3) + 2**55", -3, -1),
        ("return (2**55 + chance.die(3)) / 3", (2**55 + 1) / 3, (2**55 + 3) / 3),
    ],
)
def test_whole_numbers_too_large_for_a_float_never_narrow_a_range(tmp_path, body, low, high):
    ends = range_of(tmp_path, body)
    assert ends is None or ends[0] <= low <= high <= ends[1]


@pytest.mark.parametrize(
    "body",
    [
        "n = 1\nwhile chance.coin():\n    n *= 2\nreturn n",
        "items = [1]\ngrow(items)\nreturn max(items)",
        "items = [1]\nsame = items\nsame += [1000]\nreturn max(items)",
        "grow(GROWN)\nreturn GROWN.pop()",
        "table = {'a': [1]}\ntable['a'].append(1000)\nreturn table['a'][-1]",
        "raise_limit()\nreturn LIMIT",
        "pay = 1\ndef win():\n    nonlocal pay\n    pay = 1000\nwin()\nreturn pay",
        "pay = 1\ntry:\n    pay = 1000\nfinally:\n    pass\nreturn pay",
        "pay = 1\nif (pay := 1000) > 0:\n    pass\nreturn pay",
        "pay = 1\nlater = (pay for _ in range(1))\npay = 1000\nreturn sum(later)",
        "return 1 / (chance.die() - 3.5)",
    ],
)
def test_what_is_not_followed_gives_no_range(tmp_path, body):
    assert range_of(tmp_path, body) is None


def test_no_trial_of_a_random_game_leaves_its_range(tmp_path):
    rng, checked = random.Random(1), 0
    chance = Chance(iter(lambda: rng.getrandbits(64), None))
    for seed in range(60):
        play = loaded(tmp_path / f"game{seed}.py", text := Writer(seed).game())
        bounds = bounds_of_function(play, {})
        for _ in range(60 * bool(bounds)):
            result = {}
            with suppress(Exception, Uncounted):
                result = play(chance)
            for name in bounds.keys() & result.keys():
                assert result[name] in bounds[name], text
                checked += 1
    assert checked > 1000
