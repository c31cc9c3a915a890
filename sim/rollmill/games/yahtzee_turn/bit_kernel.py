"""`abandon` and `target` with five six-sided dice, one turn to a bit.

A round plays 4,096 turns, 64 for each generator. Each roll throws all five dice before held ones
replace some, and a turn is dropped if any of its throws makes no dice. Whether that happens is
independent of every face, so the turns that stand are unbiased.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rollmill.games.model import Records
from rollmill.games.yahtzee_turn.bit_dice import (
    Die,
    Hand,
    Sizes,
    at_least,
    dice_from_bits,
    largest_group,
    pick_die,
    same,
    with_held,
)
from rollmill.sampling.blocks import Counts
from rollmill.sampling.compiler import inline, kernel, subroutine
from rollmill.sampling.generator import State, load_state, step, store_state
from rollmill.sampling.lanes import LANES_64, Lanes, bit_count, filled, lane_sum, load, store
from rollmill.sampling.streams import GENERATORS, Stream, aligned

Planes = NDArray[np.uint64]

# The planes of a round: turns that stand; at least 1, 2, 3 and 4 matches; five by each roll.
_STANDS, _ONE, _TWO, _THREE, _FOUR, _FIVE_BY_ROLL = range(6)
# A roll's trace has three planes for each die showing, then one for each that is kept.
_KEPT = 15


def count_turns(stream: Stream, trials: int, rolls: int, face: int | None) -> list[int]:
    """Play `target` for `face`, or `abandon` if it is None."""
    planes = aligned((_FIVE_BY_ROLL + rolls, GENERATORS), np.uint64)
    sums = np.zeros(len(planes), np.int64)
    _play(stream, trials, face, planes, sums)
    matches = -np.diff([*sums[:_FIVE_BY_ROLL], sums[-1], 0])
    reached_on = np.diff([0, *sums[_FIVE_BY_ROLL:], trials])
    return [*matches.tolist()[0 if face else 1 :], *reached_on.tolist()]


def record_turns(stream: Stream, rolls: int, face: int | None) -> Iterator[Records]:
    planes = aligned((_FIVE_BY_ROLL + rolls, GENERATORS), np.uint64)
    trace = aligned((rolls, _KEPT + 5, GENERATORS), np.uint64)
    while True:
        _trace_round(stream, face, planes, trace)
        stands = _bits(planes[_STANDS]) == 1
        flags, traced = _bits(planes)[:, stands], _bits(trace)[..., stands].transpose(2, 0, 1)
        dice = 1 + traced[..., 0:_KEPT:3] + 2 * traced[..., 1:_KEPT:3] + 4 * traced[..., 2:_KEPT:3]
        held = np.sort(np.where(traced[:, :-1, _KEPT:], dice[:, :-1], 7))
        yield {
            "dice": np.sort(dice),
            "held": np.ma.masked_equal(held, 7),
            "matches": flags[_ONE if face else _TWO : _FIVE_BY_ROLL].sum(axis=0) + flags[-1],
            "reached-on": rolls - flags[_FIVE_BY_ROLL:].sum(axis=0),
        }


def _bits(planes: Planes) -> NDArray[np.int16]:
    as_bytes = planes.astype("<u8").view(np.uint8)
    return np.unpackbits(as_bytes, axis=-1, bitorder="little").astype(np.int16)


@kernel
def _play(stream: Stream, trials: int, face: int | None, planes: Planes, sums: Counts) -> None:
    while sums[_STANDS] < trials:
        _play_round(stream, face, planes, None)
        if trials - sums[_STANDS] < 64 * GENERATORS:
            _keep_first(planes[_STANDS], trials - sums[_STANDS])
        for plane in range(len(planes)):
            hits = filled(planes, 0)
            for lane in range(0, GENERATORS, LANES_64):
                hits += bit_count(load(planes, lane) & load(planes, plane * GENERATORS + lane))
            sums[plane] += lane_sum(hits)


@kernel
def _trace_round(stream: Stream, face: int | None, planes: Planes, trace: Planes) -> None:
    _play_round(stream, face, planes, trace)


@inline
def _keep_first(stands: Planes, wanted: int) -> None:
    for turn in range(64 * GENERATORS):
        word, bit = turn // 64, np.uint64(1) << np.uint64(turn % 64)
        if wanted and stands[word] & bit:
            wanted -= 1
        else:
            stands[word] &= ~bit


@subroutine
def _play_round(stream: Stream, face: int | None, planes: Planes, trace: Any) -> None:
    for lane in range(0, GENERATORS, LANES_64):
        state = load_state(stream, lane)
        if face is None:
            state, dropped, one, sizes = _abandon(state, lane, planes, trace)
        else:
            state, dropped, one, sizes = _target(state, lane, face - 1, planes, trace)
        store_state(stream, lane, state)
        store(planes, _STANDS * GENERATORS + lane, ~dropped)
        store(planes, _ONE * GENERATORS + lane, one)
        store(planes, _TWO * GENERATORS + lane, sizes[0])
        store(planes, _THREE * GENERATORS + lane, sizes[1])
        store(planes, _FOUR * GENERATORS + lane, sizes[2])


@inline
def _abandon(
    state: State, lane: int, planes: Planes, trace: Any
) -> tuple[State, Lanes, Lanes, Sizes]:
    none = filled(planes, 0)
    state, hand, dropped = _throw(state)
    holding = none
    for roll in range(len(planes) - _FIVE_BY_ROLL - 1):
        face, sizes = largest_group(hand, holding)
        holding = sizes[0]
        _end_roll(planes, trace, lane, roll, sizes, hand, face, holding)
        state, hand, no_dice = _throw(state)
        hand, dropped = with_held(hand, face, sizes), dropped | no_dice
    # Apart from the loop, so that the compiler drops the choice of a face that is never held.
    face, sizes = largest_group(hand, holding)
    _end_roll(planes, trace, lane, len(planes) - _FIVE_BY_ROLL - 1, sizes, hand, face, none)
    return state, dropped, ~none, sizes


@inline
def _target(
    state: State, lane: int, face: int, planes: Planes, trace: Any
) -> tuple[State, Lanes, Lanes, Sizes]:
    wanted = (
        filled(planes, -(face & 1)),
        filled(planes, -(face >> 1 & 1)),
        filled(planes, -(face >> 2)),
    )
    dropped = one = none = filled(planes, 0)
    kept, sizes = (none, none, none, none, none), (none, none, none, none)
    for roll in range(len(planes) - _FIVE_BY_ROLL):
        state, (a, b, c, d, e), no_dice = _throw(state)
        dropped |= no_dice
        hand = (
            pick_die(kept[0], wanted, a),
            pick_die(kept[1], wanted, b),
            pick_die(kept[2], wanted, c),
            pick_die(kept[3], wanted, d),
            pick_die(kept[4], wanted, e),
        )
        kept = (
            kept[0] | same(a, wanted),
            kept[1] | same(b, wanted),
            kept[2] | same(c, wanted),
            kept[3] | same(d, wanted),
            kept[4] | same(e, wanted),
        )
        one, sizes = at_least(kept)
        _end_roll(planes, trace, lane, roll, sizes, hand, wanted, ~none)
    return state, dropped, one, sizes


@inline
def _throw(state: State) -> tuple[State, Hand, Lanes]:
    state, first = _four_words(state)
    state, second = _four_words(state)
    state, third = _four_words(state)
    last, state = step(state)
    hand, no_dice = dice_from_bits(first + second + third + (last,))
    return state, hand, no_dice


@inline
def _four_words(state: State) -> tuple[State, tuple[Lanes, ...]]:
    a, state = step(state)
    b, state = step(state)
    c, state = step(state)
    d, state = step(state)
    return state, (a, b, c, d)


@inline
def _end_roll(
    planes: Planes,
    trace: Any,
    lane: int,
    roll: int,
    sizes: Sizes,
    hand: Hand,
    face: Die,
    holding: Lanes,
) -> None:
    store(planes, (_FIVE_BY_ROLL + roll) * GENERATORS + lane, sizes[3])
    if trace is not None:
        for slot in range(5):
            for digit in range(3):
                store(trace[roll, 3 * slot + digit], lane, hand[slot][digit])
            store(trace[roll, _KEPT + slot], lane, same(hand[slot], face) & holding)
