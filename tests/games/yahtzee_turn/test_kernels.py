from collections import Counter
from itertools import islice, product
from types import SimpleNamespace

import numpy as np
import pytest
from numba import njit

import rollmill
from helpers import ROOT, prepare, recorded, stream
from rollmill.games.yahtzee_turn.bitwise import dice as bits
from rollmill.games.yahtzee_turn.bitwise.supply import ThrowSupply, take_dice
from rollmill.games.yahtzee_turn.limits import LONGEST_SPAN
from rollmill.games.yahtzee_turn.rules import throws
from rollmill.games.yahtzee_turn.tabled import by_hand_kernel, compact_kernel, kernel, words
from rollmill.games.yahtzee_turn.tabled.by_hand import _number_hands, _two_bytes, by_hand
from rollmill.games.yahtzee_turn.tabled.compact import compact
from rollmill.sampling.blocks import BLOCK
from rollmill.sampling.generator import fill
from rollmill.sampling.lanes import LANES_16, load
from rollmill.usercode.loading import load_file

BUILT_IN = load_file(ROOT / "strategies/yahtzee_turn.py")


def as_planes(face):
    return tuple(-((face - 1) >> digit & 1) for digit in range(3))


def as_face(die):
    return 1 + sum((plane & 1) << digit for digit, plane in enumerate(die))


@njit
def opening_group(hand):
    marks, sizes = bits.largest_groups(hand)
    return bits.highest(hand, marks), sizes


def as_group(face, sizes):
    return (as_face(face),) * (1 - sum(sizes)) if any(sizes) else ()


def test_thirteen_bits_give_every_throw_exactly_once():
    decode, throws = njit(lambda random: bits.dice_from_bits(random)), Counter()
    for random in product((0, -1), repeat=13):
        hand, no_dice = decode(random)
        if not no_dice:
            throws[tuple(map(as_face, hand))] += 1
    assert throws == Counter(product(range(1, 7), repeat=5))


def test_the_supply_hands_out_each_die_once_and_drops_turns_that_get_none():
    take = njit(lambda *arguments: take_dice(*arguments))
    decode = njit(lambda random: bits.dice_from_bits(random))
    random, expected = np.zeros((11, 13, 64), np.uint64), []
    fill(stream(), random)
    for throw in random:
        hand, no_dice = decode(tuple(throw[:, 0].view(np.int64)))
        expected += [(die, no_dice) for die in hand]
    source, supply = stream(), ThrowSupply.empty()
    for count in (5, 3, 3) * 5:
        stands = np.full(64, -1).view(np.uint64)
        take(source, supply, count, stands)
        dice, voids = zip(*expected[:count], strict=True)
        words = supply.words.view(np.int64)
        assert tuple(tuple(words[at::64][:3]) for at in supply.places[:count]) == dice
        assert stands.view(np.int64)[0] == ~np.bitwise_or.reduce(voids)
        del expected[:count]


def test_the_bit_kernel_holds_what_abandon_holds_on_every_first_roll():
    for throw in product(range(1, 7), repeat=5):
        kept = as_group(*opening_group(tuple(map(as_planes, throw))))
        assert kept == BUILT_IN.abandon(SimpleNamespace(dice=tuple(sorted(throw)), held=()))


def test_the_bit_kernel_holds_what_abandon_holds_on_every_later_roll():
    grow = njit(lambda face, sizes, thrown: bits.grown_group(face, sizes, thrown))
    for face, *throw in product(range(1, 7), repeat=4):
        thrown = tuple(map(as_planes, throw))
        assert as_group(*grow(as_planes(face), (0, 0, 0, 0), thrown)) == ()
        for held in range(2, 6):
            sizes = tuple(-(held >= size) for size in range(2, 6))
            dice = sorted([face] * held + throw[held - 2 :])
            view = SimpleNamespace(dice=tuple(dice), held=(face,) * held)
            assert as_group(*grow(as_planes(face), sizes, thrown)) == BUILT_IN.abandon(view)


def test_the_bit_kernel_counts_what_target_holds_on_every_roll():
    count = njit(lambda hits: bits.at_least(hits))
    for throw in product(range(1, 7), repeat=5):
        one, more = count(tuple(-(die == 4) for die in throw))
        kept = BUILT_IN.target(SimpleNamespace(dice=throw, face=4))
        assert (one, *more) == tuple(-(len(kept) >= size) for size in range(1, 6))


def test_turns_that_open_with_no_pair_are_counted_as_recorded_over_many_rounds():
    setup = prepare("yahtzee-turn", rolls=4)
    chunks = list(islice(setup.record(stream()), 16))
    matches, reached_on = (np.concatenate([c[m.name] for c in chunks]) for m in setup.metrics)
    for trials in 50_001, len(matches):
        expected = [np.bincount(each[:trials], minlength=5) for each in (matches, reached_on)]
        assert setup.count(stream(), trials) == np.concatenate(expected).tolist()


@pytest.mark.parametrize(
    "params",
    [
        {"strategy": "stick"},
        {"strategy": "optimal", "goal": "full-house", "rolls": 5},
        {"dice": 6, "face": 2},
        {"dice": 5, "sides": 8, "rolls": 2},
        {"dice": 1, "sides": 300},
        {"dice": 6, "showing": 112346, "move": "keep 1 2"},
    ],
    ids=str,
)
def test_the_compact_kernel_plays_the_turns_of_the_general_one(params):
    setup = prepare("yahtzee-turn", **params)
    assert_plays_as_general(setup, compact_kernel, compact(setup.rules, setup.automaton))


peel_one = njit(lambda *arguments: words._peel_one(*arguments))


@njit
def peel_in_lanes(supply, halves):
    for at in range(0, BLOCK, LANES_16):
        top, bottom = load(halves, at), load(halves, BLOCK + at)
        words._peel(supply, (top, bottom), supply.rows, at)


@pytest.mark.parametrize("span", [2, 216, 406, 407, 7776, LONGEST_SPAN])
def test_words_stand_for_the_digits_of_their_fraction(span):
    supply, rng = words.WordSupply.of(span), np.random.default_rng(span)
    digits = supply.digits
    # The fractions on both sides of a change in the last digit, or in all of them.
    ways = np.append(
        rng.integers(1, span**digits, 256), rng.integers(1, span, 256) * span ** (digits - 1)
    )
    edges = -(-ways * 2**32 // span**digits)
    fractions = np.append(edges, edges - 1)
    peel_in_lanes(supply, np.array(np.divmod(fractions, 2**16), np.uint16))
    rests = supply.rests[0].astype(int) * 2**16 + supply.rests[1]
    in_lanes = supply.rows[:digits].astype(int) * span >> 16
    singly = [peel_one(supply, each, supply.rows, at) for at, each in enumerate(fractions)]
    thrown, left = np.divmod(fractions * span**digits, 2**32)
    assert (in_lanes == np.unravel_index(thrown, [span] * digits)).all()
    assert (in_lanes == supply.rows[:digits].astype(int) * span >> 16).all()
    assert list(rests) == singly == list(left)
    assert supply.waste == 2**32 % span**digits


def test_only_the_rejected_fractions_are_drawn_again():
    supply = words.WordSupply.of(7776)
    rests = supply.waste + np.resize([-supply.waste, -1, 0, 1, 2**16], BLOCK)
    supply.rests[:], supply.rows[:] = np.divmod(rests, 2**16), 2**16 - 1
    njit(lambda *arguments: words._redraw_rejected(*arguments))(stream(), supply, supply.rows)
    assert ((supply.rows[0] != 2**16 - 1) == (rests < supply.waste)).all()


@pytest.mark.parametrize(
    "params",
    [
        {"strategy": "optimal", "goal": "small-straight", "rolls": 5},
        {"strategy": "target", "dice": 4, "sides": 5, "face": 2},
        {"strategy": "target", "dice": 1, "sides": 2, "rolls": 1},
        {"strategy": "optimal", "showing": 12346, "move": "keep 1 2"},
        {"dice": 6, "rolls": 4},
        {"strategy": "stick", "goal": "full-house"},
        {"strategy": "optimal", "dice": 6, "goal": "large-straight"},
        {"dice": 6, "sides": 5},
        {"dice": 6, "sides": 4, "showing": 112344, "move": "keep 1 2"},
    ],
    ids=str,
)
def test_the_kernel_by_hand_plays_the_turns_of_the_general_one(params):
    setup = prepare("yahtzee-turn", **params)
    assert_plays_as_general(
        setup, by_hand_kernel, by_hand(setup.rules, setup.policy, setup.automaton)
    )


@pytest.mark.parametrize("dice", range(1, 7))
@pytest.mark.parametrize("sides", range(2, 7))
def test_every_hand_has_a_number_of_its_own(dice, sides):
    hands = throws(dice, sides)
    numbering, pages, numbers = _number_hands(hands)
    lows, highs = np.transpose([_two_bytes(hand) for hand in hands])
    page = np.searchsorted(pages, lows, side="right") - 1
    assert list(256 * page + (numbering[0, lows] + numbering[1, highs])) == numbers
    assert len(set(numbers)) == len(hands)


def assert_plays_as_general(setup, other_kernel, tables):
    for trials in 1, 1024, 1077, 200_001:
        general = kernel.count_turns(stream(), trials, setup.rules, setup.automaton)
        assert other_kernel.count_turns(stream(), trials, setup.rules, tables) == general


def evens(turn):
    return [die for die in turn.dice if die % 2 == turn.rolls_left % 2 or die in turn.held[:1]]


@pytest.mark.parametrize(
    "params",
    [
        {"strategy": "abandon"},
        {"strategy": "abandon", "rolls": 1},
        {"strategy": "abandon", "rolls": 7},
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
