import random
from collections import Counter

import numpy as np
import pytest

import rollmill
from helpers import counts, write
from rollmill import ConfigError

TURN = "yahtzee-turn"


def abandon_in_other_words(turn):
    assert turn.rolls_left > 0
    tally = Counter(turn.dice)
    tied = [face for face in tally if tally[face] == max(tally.values()) > 1]
    held = [face for face in tied if face in turn.held]
    return np.array([die for die in turn.dice if tied and die == max(held or tied)])


def test_a_strategy_is_known_by_what_it_does():
    built_in = rollmill.run(TURN, trials=1e5)
    assert counts(rollmill.run(TURN, trials=1e5, strategy=abandon_in_other_words)) == counts(
        built_in
    )
    assert (
        rollmill.run(TURN, trials=1, strategy="stick").results.cell[0] != built_in.results.cell[0]
    )


def test_a_strategy_file_is_found_beside_its_config(here):
    (here / "sub").mkdir()
    write("sub/mine.py", "def keep(turn):\n    return [die for die in turn.dice if die == 6]\n")
    write(
        "sub/c.toml", '[[experiment]]\ngame = "yahtzee-turn"\nface = 6\nstrategy = "mine.py:keep"'
    )
    target = rollmill.run(TURN, strategy="target", trials=1e4)
    assert counts(rollmill.run("sub/c.toml", trials=1e4)) == counts(target)


@pytest.mark.parametrize(
    ("strategy", "message"),
    [
        (lambda turn: [6], r"dice=\(1, 1, 1, 1, 1\).*not dealt"),
        (lambda turn: turn.dice + turn.dice, "not dealt"),
        (lambda turn: [die > 0 for die in turn.dice], "not dealt"),
        (lambda turn: None, "returned None"),
        (
            lambda turn: turn.dice[:1] * (1 // (turn.dice[-1] - 3) ** 2),
            r"1, 3\).*ZeroDivisionError",
        ),
        (lambda turn: turn.dice[: random.randrange(5)], "must not be random"),
        ("abandn", 'Did you mean "abandon"'),
        ("absent.py:keep", "cannot read"),
        ("mine.py", "name the function"),
    ],
)
def test_a_bad_strategy_is_refused_with_its_position(here, strategy, message):
    with pytest.raises(ConfigError, match=message):
        rollmill.run(TURN, strategy=strategy, out="out")
    assert not list(here.iterdir())
