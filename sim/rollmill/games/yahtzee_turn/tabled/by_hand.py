"""A policy as tables of bytes: for at most six six-sided dice, and 128 different holds.

Some dice are two bytes, whose base-7 digits count the twos to fours and the fives and sixes. So
throwing dice adds to them, and one lookup gives what a group of three dice adds. A one adds
nothing, so the same table serves for a group of fewer dice: they are three with ones in front.

A hand's number is the sum of an entry for each byte. Six dice make over 256 hands, so the low byte
then also picks one of two pages.

Where a decision depends on what was held, holds that decide alike form a class: for `abandon`, one
for each face. The hand then gives a kind of hand, and each class has an entry for each kind.
"""

from collections import ChainMap, Counter
from itertools import product
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rollmill.games.openings import Dice
from rollmill.games.yahtzee_turn.automaton import Automaton
from rollmill.games.yahtzee_turn.policy import TurnPolicy
from rollmill.games.yahtzee_turn.rules import TurnRules, throws
from rollmill.sampling.lanes import LANES_8
from rollmill.sampling.streams import aligned

Bytes: TypeAlias = NDArray[np.uint8]

# The rows of a table: the two bytes, and for a hold the number of dice that are thrown.
LOW, HIGH = range(2)
THROWN = 2
# No dice are thrown in such numbers, and its span is 0.
BLANK = 15
# An entry is the number of the next hold, or after the last roll the outcome of `matches`. It has
# this bit where the goal shows.
GOAL = 128
_PAGE_SIZE = 256
# A stage's rows: two pages by hand, each hold's class, and each class's entries by kind of hand.
# With only one class, the pages hold the entries themselves.
CLASS_OF, FIRST_CLASS = 2, 3
_MOST_CLASSES = 12
# By byte and face from 1: what a die adds. Six fours wrap round to a sum that no others have.
_WEIGHTS = ((0, 1, 7, 49, 0, 0), (0, 0, 0, 0, 1, 7))
_GROUP_DICE = 3
_MOST_DICE, _MOST_SIDES, _MOST_STAGES = 6, 6, 256


class ByHand(NamedTuple):
    # Of a whole step's throw.
    span: int
    # For each step of a roll, which has a word of its own: the span of each group of its dice.
    spans: tuple[tuple[int, ...], ...]
    # For each group in turn, a register for `look_up`: its span by the roll's number of dice.
    thrown_spans: Bytes
    # What a group adds to either byte, by its throw.
    added: Bytes
    # The low byte's row and the high byte's.
    numbering: Bytes
    # The first low byte of each page. The kernel is compiled for their number.
    pages: tuple[int, ...]
    # By hold: the two bytes of its dice, and how many are thrown.
    holds: Bytes
    # For each stage, the rows named above, and its classes of holds. The last stage ends the turn.
    tables: Bytes
    classes: NDArray[np.int64]
    # The stage of each roll, and the hold that leads into the first.
    stages: NDArray[np.int64]
    first: int


def by_hand(rules: TurnRules, policy: TurnPolicy, automaton: Automaton) -> ByHand | None:
    """Return None if the policy does not fit such tables."""
    if rules.dice > _MOST_DICE or rules.sides > _MOST_SIDES:
        return None
    kept = sorted({*policy.first_holds, *(h for stage in policy.stages for h in stage.next_holds)})
    if len(kept) > GOAL or len(policy.stages) > _MOST_STAGES:
        return None
    hold_of = {dice: number for number, dice in enumerate(kept)}
    holds = aligned((3, _PAGE_SIZE), np.uint8)
    holds[:, : len(kept)] = np.transpose([(*_two_bytes(h), rules.dice - len(h)) for h in kept])
    hands = throws(rules.dice, rules.sides)
    numbering, pages, numbers = _number_hands(hands)
    number_of = dict(zip(rules.hands_after(()), numbers, strict=True))
    goals = {number: GOAL * rules(hand) for number, hand in zip(numbers, hands, strict=True)}
    entries = [
        {
            hold_of[held]: {
                number_of[hand]: hold_of[answer] | goals[number_of[hand]]
                for hand, answer in zip(rules.hands_after(held), answers, strict=True)
            }
            for held, answers in stage.keeps.items()
        }
        for stage in policy.stages
    ]
    matches = (rules.matches(hand) - rules.fewest_matches for hand in hands)
    entries.append(
        {0: {n: outcome | goals[n] for n, outcome in zip(numbers, matches, strict=True)}}
    )
    tables = aligned((len(entries), FIRST_CLASS + _MOST_CLASSES, _PAGE_SIZE), np.uint8)
    classes = np.array(list(map(_write_stage, entries, tables)))
    if not classes.all():
        return None
    return ByHand(
        automaton.span,
        *_groups_of_dice(rules, automaton.dice_in_step),
        numbering,
        pages,
        holds,
        tables,
        classes,
        np.array([*policy.order, len(policy.stages)]),
        hold_of[policy.first_holds[0]],
    )


def _write_stage(entries: dict[int, dict[int, int]], table: Bytes) -> int:
    """Write the entries by hold and hand. Return the number of classes, or 0 if it is too many."""
    classes: list[dict[int, int]] = []
    for hold, own in sorted(entries.items(), key=lambda item: -len(item[1])):
        agreeing = (all(each.get(n, own[n]) == own[n] for n in own) for each in classes)
        number = next((at for at, agrees in enumerate(agreeing) if agrees), len(classes))
        if number == _MOST_CLASSES:
            return 0
        classes[number : number + 1] = [own | (classes[number] if classes[number:] else {})]
        table[CLASS_OF, hold] = number
    pages, anywhere = table[:CLASS_OF].reshape(-1), dict(ChainMap(*classes))
    if len(classes) == 1:
        pages[list(anywhere)] = list(anywhere.values())
        return 1
    # A class that cannot make a hand may have any entry for it.
    kind_of = {n: tuple(each.get(n, entry) for each in classes) for n, entry in anywhere.items()}
    kinds = sorted(set(kind_of.values()))
    if len(kinds) > GOAL:
        return 0
    pages[list(kind_of)] = list(map(kinds.index, kind_of.values()))
    table[FIRST_CLASS:][: len(classes), : len(kinds)] = np.transpose(kinds)
    return len(classes)


def _two_bytes(dice: Dice) -> tuple[int, ...]:
    return tuple(sum(weights[die - 1] for die in dice) % 256 for weights in _WEIGHTS)


def _groups_of_dice(
    rules: TurnRules, dice_in_step: int
) -> tuple[tuple[tuple[int, ...], ...], Bytes, Bytes]:
    sizes = [min(_GROUP_DICE, left) for left in range(dice_in_step, 0, -_GROUP_DICE)]
    # Only six dice take two steps, and then each has three.
    steps = rules.dice // dice_in_step
    thrown_spans, earlier = aligned((steps * len(sizes), LANES_8), np.uint8), 0
    for register, size in zip(thrown_spans, sizes * steps, strict=True):
        spans = rules.sides ** (np.arange(BLANK) - earlier).clip(0, size)
        register[:] = np.resize([*spans, 0], LANES_8)
        earlier += size
    added = aligned((2, _PAGE_SIZE), np.uint8)
    groups = list(product(range(1, rules.sides + 1), repeat=_GROUP_DICE))
    added[:, : len(groups)] = np.transpose(list(map(_two_bytes, groups)))
    return (tuple(rules.sides**size for size in sizes),) * steps, thrown_spans, added


def _number_hands(hands: tuple[Dice, ...]) -> tuple[Bytes, tuple[int, ...], list[int]]:
    """Sort hands by their low byte, and then by their high.

    High bytes with fewer dice go first, so those that fit beside any low byte are the first few.
    """
    numbering, pairs = aligned((2, _PAGE_SIZE), np.uint8), list(map(_two_bytes, hands))
    highs = [high for high, _ in Counter(high for _, high in pairs).most_common()]
    numbering[HIGH, highs] = range(len(highs))
    firsts, number = {}, 0
    for low, size in sorted(Counter(low for low, _ in pairs).items()):
        # The hands of one low byte stay on one page.
        firsts[low] = _PAGE_SIZE if number < _PAGE_SIZE < number + size else number
        numbering[LOW, low], number = firsts[low] % _PAGE_SIZE, firsts[low] + size
    pages = tuple(low for low, first in firsts.items() if first % _PAGE_SIZE == 0)
    return numbering, pages, [firsts[low] + highs.index(high) for low, high in pairs]
