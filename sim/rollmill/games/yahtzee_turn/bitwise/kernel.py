"""Rounds of 4,096 turns, played a roll at a time. A plane has one bit for each turn.

Under `abandon`, a round follows only the turns that open with a pair, and those never throw more
than three dice again. The others end the round with no group.
"""

from typing import Any, NamedTuple

import numpy as np

from rollmill.games.yahtzee_turn.bitwise.dice import (
    Die,
    Hand,
    Sizes,
    at_least,
    grown_group,
    highest,
    largest_groups,
    pick_die,
    same,
    with_held,
)
from rollmill.games.yahtzee_turn.bitwise.supply import (
    Planes,
    ThrowSupply,
    load_die,
    load_row,
    store_die,
    store_row,
    take_dice,
)
from rollmill.sampling.blocks import Counts
from rollmill.sampling.compiler import inline, kernel
from rollmill.sampling.lanes import LANES_64, Lanes, bit_count, filled, lane_sum, load, store
from rollmill.sampling.streams import GENERATORS, Stream, aligned

# The planes of a round: turns that stand; at least 1, 2, 3 and 4 matches; five by each roll.
STANDS, ONE, TWO, THREE, FOUR, FIVE_BY_ROLL = range(6)
# A roll's trace has three planes for each die showing, then one for each that is kept.
KEPT = 15
TURNS = 64 * GENERATORS


class BitRound(NamedTuple):
    supply: ThrowSupply
    planes: Planes
    # Under `abandon` the held face, and under `target` which dice are held.
    held: Planes

    @classmethod
    def empty(cls, rolls: int) -> "BitRound":
        planes = aligned((FIVE_BY_ROLL + rolls, GENERATORS), np.uint64)
        return cls(ThrowSupply.empty(), planes, aligned((5, GENERATORS), np.uint64))


@kernel
def play_turns(
    stream: Stream, trials: int, face: int | None, round_: BitRound, sums: Counts
) -> None:
    """Add up each plane over the first `trials` turns that stand."""
    planes = round_.planes
    while sums[STANDS] < trials:
        _play_round(stream, face, round_, None)
        if trials - sums[STANDS] < TURNS:
            _keep_first(planes[STANDS], trials - sums[STANDS])
        for plane in range(len(planes)):
            # Under `abandon` there is always one match.
            if plane == ONE and face is None:
                continue
            hits = filled(planes, 0)
            for at in range(0, GENERATORS, LANES_64):
                hits += bit_count(load_row(planes, STANDS, at) & load_row(planes, plane, at))
            sums[plane] += lane_sum(hits)


@kernel
def trace_round(stream: Stream, face: int | None, round_: BitRound, trace: Planes) -> None:
    _play_round(stream, face, round_, trace)


@inline
def _keep_first(stands: Planes, wanted: int) -> None:
    for turn in range(TURNS):
        word, bit = turn // 64, np.uint64(1) << np.uint64(turn % 64)
        if wanted and stands[word] & bit:
            wanted -= 1
        else:
            stands[word] &= ~bit


@inline
def _play_round(stream: Stream, face: int | None, round_: BitRound, trace: Any) -> None:
    stands = round_.planes[STANDS]
    for at in range(0, GENERATORS, LANES_64):
        store(stands, at, filled(stands, -1))
    for roll in range(len(round_.planes) - FIVE_BY_ROLL):
        take_dice(stream, round_.supply, 3 if face is None and roll else 5, stands)
        if face is not None:
            _keep_face(round_, roll, face - 1, trace)
        elif roll:
            _grow_group(round_, roll, trace)
        else:
            _find_group(round_, trace)


@inline
def _find_group(round_: BitRound, trace: Any) -> None:
    words, places, held = round_.supply.words, _places(round_.supply), round_.held
    for at in range(0, GENERATORS, LANES_64):
        marks, sizes = largest_groups(_load_hand(words, places, at))
        _store_sizes(round_.planes, 0, at, sizes)
        for die in range(4):
            store_row(held, die, at, marks[die])
    # In a pass of its own, or the dice would not fit in the 16 registers of AVX2.
    for at in range(0, GENERATORS, LANES_64):
        hand = _load_hand(words, places, at)
        face = highest(hand, (*load_die(held, at), load_row(held, 3, at)))
        store_die(held, at, face)
        _trace_roll(trace, 0, at, hand, face, load_row(round_.planes, TWO, at))


@inline
def _grow_group(round_: BitRound, roll: int, trace: Any) -> None:
    words, places, planes = round_.supply.words, _places(round_.supply), round_.planes
    for at in range(0, GENERATORS, LANES_64):
        thrown = _load_hand(words, places, at)[:3]
        face, sizes = load_die(round_.held, at), _load_sizes(planes, roll - 1, at)
        hand = with_held(face, sizes, thrown)
        face, sizes = grown_group(face, sizes, thrown)
        store_die(round_.held, at, face)
        _store_sizes(planes, roll, at, sizes)
        _trace_roll(trace, roll, at, hand, face, sizes[0])


@inline
def _keep_face(round_: BitRound, roll: int, face: int, trace: Any) -> None:
    words, places, held = round_.supply.words, _places(round_.supply), round_.held
    wanted = filled(held, -(face & 1)), filled(held, -(face >> 1 & 1)), filled(held, -(face >> 2))
    for at in range(0, GENERATORS, LANES_64):
        a, b, c, d, e = _load_hand(words, places, at)
        a, hit_a = _keep_die(held[0], at, roll, a, wanted)
        b, hit_b = _keep_die(held[1], at, roll, b, wanted)
        c, hit_c = _keep_die(held[2], at, roll, c, wanted)
        d, hit_d = _keep_die(held[3], at, roll, d, wanted)
        e, hit_e = _keep_die(held[4], at, roll, e, wanted)
        one, sizes = at_least((hit_a, hit_b, hit_c, hit_d, hit_e))
        store_row(round_.planes, ONE, at, one)
        _store_sizes(round_.planes, roll, at, sizes)
        _trace_roll(trace, roll, at, (a, b, c, d, e), wanted, one)


@inline
def _keep_die(held: Planes, at: int, roll: int, thrown: Die, wanted: Die) -> tuple[Die, Lanes]:
    """Return the die that shows, which is the thrown one unless held, and where it is held now."""
    before = load(held, at) if roll else filled(held, 0)
    now = before | same(thrown, wanted)
    store(held, at, now)
    return pick_die(before, wanted, thrown), now


@inline
def _places(supply: ThrowSupply) -> tuple[int, ...]:
    """Read before a loop: the compiler must assume that each store in it could alter them."""
    places = supply.places
    return places[0], places[1], places[2], places[3], places[4]


@inline
def _load_hand(words: Planes, places: tuple[int, ...], at: int) -> Hand:
    a, b, c, d, e = places
    first, second = load_die(words, a + at), load_die(words, b + at)
    return first, second, load_die(words, c + at), load_die(words, d + at), load_die(words, e + at)


@inline
def _load_sizes(planes: Planes, roll: int, at: int) -> Sizes:
    two, three = load_row(planes, TWO, at), load_row(planes, THREE, at)
    return two, three, load_row(planes, FOUR, at), load_row(planes, FIVE_BY_ROLL + roll, at)


@inline
def _store_sizes(planes: Planes, roll: int, at: int, sizes: Sizes) -> None:
    store_row(planes, TWO, at, sizes[0])
    store_row(planes, THREE, at, sizes[1])
    store_row(planes, FOUR, at, sizes[2])
    store_row(planes, FIVE_BY_ROLL + roll, at, sizes[3])


@inline
def _trace_roll(trace: Any, roll: int, at: int, hand: Hand, face: Die, holding: Lanes) -> None:
    if trace is not None:
        for slot in range(5):
            store_die(trace[roll, 3 * slot :], at, hand[slot])
            store(trace[roll, KEPT + slot], at, same(hand[slot], face) & holding)
