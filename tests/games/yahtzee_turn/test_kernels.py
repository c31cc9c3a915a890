from collections import Counter
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
from numba import njit

import rollmill
from helpers import ROOT, recorded
from rollmill.games.strategies import load_file
from rollmill.games.yahtzee_turn.bit_dice import at_least, dice_from_bits, largest_group, with_held

BUILT_IN = load_file(ROOT / "strategies/yahtzee_turn.py")


def as_planes(face):
    return tuple(-((face - 1) >> digit & 1) for digit in range(3))


def as_face(die):
    return 1 + sum((plane & 1) << digit for digit, plane in enumerate(die))


@njit
def hold_and_judge(hand, face, sizes):
    return largest_group(with_held(hand, face, sizes), sizes[0])


def test_thirteen_bits_give_every_throw_exactly_once():
    decode, throws = njit(lambda bits: dice_from_bits(bits)), Counter()
    for bits in product((0, -1), repeat=13):
        hand, no_dice = decode(bits)
        if not no_dice:
            throws[tuple(map(as_face, hand))] += 1
    assert throws == Counter(product(range(1, 7), repeat=5))


def test_the_bit_kernel_holds_what_abandon_holds_on_every_roll():
    for held in [(), *((face,) * size for face in range(1, 7) for size in range(2, 6))]:
        sizes = tuple(-(len(held) >= size) for size in range(2, 6))
        for throw in product(range(1, 7), repeat=5 - len(held)):
            ignored = (throw or (3,))[:1] * len(held)
            hand = tuple(map(as_planes, ignored + throw))
            face, now = hold_and_judge(hand, as_planes(held[0] if held else 1), sizes)
            kept = (as_face(face),) * (1 - sum(now)) if now[0] else ()
            view = SimpleNamespace(dice=tuple(sorted(held + throw)), held=held)
            assert kept == BUILT_IN.abandon(view)


def test_the_bit_kernel_counts_what_target_holds_on_every_roll():
    count = njit(lambda hits: at_least(hits))
    for throw in product(range(1, 7), repeat=5):
        one, more = count(tuple(-(die == 4) for die in throw))
        kept = BUILT_IN.target(SimpleNamespace(dice=throw, face=4))
        assert (one, *more) == tuple(-(len(kept) >= size) for size in range(1, 6))


def evens(turn):
    return [die for die in turn.dice if die % 2 == turn.rolls_left % 2 or die in turn.held[:1]]


@pytest.mark.parametrize(
    "params",
    [
        {"strategy": "abandon"},
        {"strategy": "abandon", "rolls": 1},
        {"strategy": "target", "face": 2, "rolls": 5},
        {"strategy": "stick"},
        {"strategy": "abandon", "face": 3},
        {"strategy": "abandon", "dice": 10},
        {"strategy": evens, "dice": 4, "sides": 12, "rolls": 4},
    ],
)
def test_recorded_turns_follow_the_python_strategy(tmp_path, params):
    face, sides, rolls = params.get("face"), params.get("sides", 6), params.get("rolls", 3)
    strategy = params["strategy"]
    keep = strategy if callable(strategy) else getattr(BUILT_IN, strategy)
    thrown = Counter()
    for row in recorded(tmp_path, "yahtzee-turn", 5000, **params):
        held, first = (), "never"
        assert (len(row["dice"]), len(row["held"])) == (rolls, rolls - 1)
        for roll, dice in enumerate(map(tuple, row["dice"]), 1):
            assert Counter(held) <= Counter(dice)
            thrown += Counter(dice) - Counter(held)
            matches = dice.count(face) if face else max(Counter(dice).values())
            first = str(roll) if first == "never" and matches == len(dice) else first
            if roll < rolls:
                view = SimpleNamespace(dice=dice, held=held, rolls_left=rolls - roll, face=face)
                held = tuple(keep(view))
                assert tuple(row["held"][roll - 1]) == held
        assert (row["matches"], row["reached-on"]) == (str(matches), first)
    assert sorted(thrown) == list(range(1, sides + 1))
    assert np.ptp(list(thrown.values())) < 8 * np.sqrt(max(thrown.values()))


@pytest.mark.parametrize(
    "params",
    [{"dice": 10, "rolls": 20}, {"sides": 20, "rolls": 20}, {"strategy": "target", "rolls": 1000}],
    ids=str,
)
def test_large_turns_are_played_and_agree(params):
    run = rollmill.run("yahtzee-turn", trials=3e5, **params)
    assert run.ok
    assert "agrees" in set(run.results.verdict)
