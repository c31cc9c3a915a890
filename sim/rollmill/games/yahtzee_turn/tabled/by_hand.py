"""A policy as tables of bytes: for at most six six-sided dice, and 128 different holds.

Some dice are two bytes, whose base-7 digits count the low faces and the high ones. So throwing
dice adds to them, and one lookup gives what a pair of dice adds. A hand's number is the sum of an
entry for each byte. Six dice make over 256 hands, so the low byte then also picks one of two pages.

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
from rollmill.sampling.streams import aligned

Bytes: TypeAlias = NDArray[np.uint8]

# The rows of a table: the two bytes, and a third that depends on the table.
LOW, HIGH = range(2)
THROWN = PAGE = OFFSET = 2
# An entry is the number of the next hold, or after the last roll the outcome of `matches`. It has
# this bit where the goal shows.
GOAL = 128
_PAGE_SIZE = 256
# A stage's rows: two pages by hand, each hold's class, and each class's entries by kind of hand.
# With only one class, the pages hold the entries themselves.
CLASS_OF, FIRST_CLASS = 2, 3
_MOST_CLASSES = 12
# By byte and face from 1: what a die adds. Six of a face wrap round to a sum that no others have.
_WEIGHTS = ((1, 7, 49, 0, 0, 0), (0, 0, 0, 1, 7, 49))
_MOST_DICE, _MOST_SIDES, _MOST_STAGES = 6, 6, 256


class ByHand(NamedTuple):
    # Of a whole step's throw.
    span: int
    # For each step of a roll, which has a word of its own: the span of each pair of its dice.
    # An odd die is a pair too.
    spans: tuple[tuple[int, ...], ...]
    # For each pair in turn: what it adds to either byte, by its digit plus an offset; and that
    # offset, by the number of dice that are thrown, which says whether both, one or neither counts.
    pairs: Bytes
    # The low byte's row, the high byte's, and the page by the low byte.
    numbering: Bytes
    # A None for each page, so that the kernel is compiled for their number.
    pages: tuple[None, ...]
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
    numbering, numbers = _number_hands(hands)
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
        *_pairs_of_dice(rules, automaton.dice_in_step),
        numbering,
        (None,) * (1 + max(numbers) // _PAGE_SIZE),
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


def _pairs_of_dice(
    rules: TurnRules, dice_in_step: int
) -> tuple[tuple[tuple[int, ...], ...], Bytes]:
    # Only six dice take two steps, and then each has three.
    sizes = [min(2, dice_in_step - first) for first in range(0, dice_in_step, 2)]
    steps = rules.dice // dice_in_step
    tables, earlier = aligned((steps * len(sizes), 3, 256), np.uint8), 0
    for table, size in zip(tables, sizes * steps, strict=True):
        faces = list(product(range(1, rules.sides + 1), repeat=size))
        added = [_two_bytes(dice[:counted]) for counted in range(size + 1) for dice in faces]
        table[:OFFSET, : len(added)] = np.transpose(added)
        table[OFFSET] = np.tile((np.arange(16) - earlier).clip(0, size) * len(faces), 16)
        earlier += size
    return (tuple(rules.sides**size for size in sizes),) * steps, tables


def _number_hands(hands: tuple[Dice, ...]) -> tuple[Bytes, list[int]]:
    """Sort hands by their bytes. Low bytes with equally many dice go with the same high bytes."""
    numbering, pairs = aligned((3, 256), np.uint8), list(map(_two_bytes, hands))
    firsts, number = {}, 0
    for low, size in sorted(Counter(low for low, _ in pairs).items()):
        # The hands of one low byte stay on one page.
        firsts[low] = _PAGE_SIZE if number < _PAGE_SIZE < number + size else number
        numbering[PAGE, low], numbering[LOW, low] = divmod(firsts[low], _PAGE_SIZE)
        number = firsts[low] + size
        for place, high in enumerate(sorted(high for own, high in pairs if own == low)):
            numbering[HIGH, high] = place
    return numbering, [firsts[low] + int(numbering[HIGH, high]) for low, high in pairs]
