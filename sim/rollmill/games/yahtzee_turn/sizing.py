"""The least that a strategy's table can take, from the answers that it has given so far.

States of the automaton that act alike share their entries, so the size depends on the answers.
Each state gets a mark, a hash of all that follows it. States with different marks cannot be one.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from rollmill.games.openings import Dice
from rollmill.games.yahtzee_turn import limits
from rollmill.games.yahtzee_turn.rules import TurnRules, throw_codes, throws


def may_be_too_large(rules: TurnRules, rolls: int) -> bool:
    """Tell whether the table would pass its limit if all were held and nothing were shared."""
    step, sides = limits.dice_in_step(rules), rules.sides
    entries = sum(
        limits.count_hands(rules.dice - rest, sides)
        * limits.count_hands(thrown, sides)
        * sides ** min(step, rest - thrown)
        for rest in range(rules.dice + 1)
        for thrown in range(0, rest, step)
    )
    return entries * rolls > limits.MOST_ENTRIES


def telling_first(holds: list[Dice]) -> list[Dice]:
    """Order sorted holds so that a large table shows early: of each size, unlike ones by turns."""
    by_size: dict[int, list[Dice]] = defaultdict(list)
    for held in holds:
        by_size[len(held)].append(held)
    # Reading a place's bits backwards halves the gaps. Place -1, the last, comes second.
    turns = {
        held: (f"{(place + 1) % len(alike):032b}"[::-1] if place else "", size)
        for size, alike in by_size.items()
        for place, held in enumerate(alike)
    }
    return sorted(holds, key=turns.__getitem__)


class TableSize:
    """Raises an error as soon as the table is sure to be too large."""

    def __init__(self, rules: TurnRules) -> None:
        self.rules = rules
        # Rolls with the same holds may turn out to be one, so only the latest of them counts.
        self.rolls: dict[tuple[Dice, ...], _RollSize] = {}
        self.roll, self.last_roll = _RollSize(rules), _RollSize(rules)
        self.last_holds: dict[int, Dice] = {}
        self.earlier = 0

    def start_roll(self, holds: list[Dice]) -> None:
        self.roll = self.rolls[tuple(holds)] = _RollSize(self.rules)
        self.earlier = sum(roll.entries for roll in self.rolls.values())

    def add(self, held: Dice, keeps: tuple[Dice, ...], *, leads_to_last: bool) -> None:
        """Take in what is kept after each throw from one hold. Equal answers are one object."""
        hands, goals = self.rules.hands_after(held), self._goals
        self.roll.add(held, (2 * id(k) + goals[hand] for k, hand in zip(keeps, hands, strict=True)))
        self._check()
        if leads_to_last:
            for kept in keeps:
                if id(kept) not in self.last_holds:
                    self.last_holds[id(kept)] = kept
                    self.last_roll.add(
                        kept, map(self._ends.__getitem__, self.rules.hands_after(kept))
                    )
                    self._check()

    def _check(self) -> None:
        if self.earlier + self.roll.entries + self.last_roll.entries > limits.MOST_ENTRIES:
            raise limits.table_too_large()

    @cached_property
    def _hands(self) -> dict[int, Dice]:
        rules = self.rules
        return dict(zip(rules.hands_after(()), throws(rules.dice, rules.sides), strict=True))

    @cached_property
    def _goals(self) -> dict[int, bool]:
        return {hand: self.rules(dice) for hand, dice in self._hands.items()}

    @cached_property
    def _ends(self) -> dict[int, int]:
        matches = self.rules.matches
        return {hand: 2 * matches(dice) + self._goals[hand] for hand, dice in self._hands.items()}


class _RollSize:
    def __init__(self, rules: TurnRules) -> None:
        self.rules, self.step, self.entries = rules, limits.dice_in_step(rules), 0
        self.marks: dict[int, set[int]] = defaultdict(set)

    def add(self, held: Dice, endings: Iterable[int]) -> None:
        """Count the states after one hold, given a number for how each throw ends."""
        rest, marks = self.rules.dice - len(held), np.fromiter(endings, np.uint64)
        for thrown in reversed(range(0, rest, self.step)):
            dice, seen = min(self.step, rest - thrown), self.marks[thrown]
            following, weights = _following(thrown, dice, self.rules)
            marks, before = marks[following] @ weights, len(seen)
            seen.update(marks.tolist())
            # Before the first step, each hold has a state of its own.
            self.entries += (len(seen) - before if thrown else 1) * self.rules.sides**dice


@lru_cache(maxsize=128)
def _following(
    thrown: int, dice: int, rules: TurnRules
) -> tuple[NDArray[np.intp], NDArray[np.uint64]]:
    """Return which of `throws` each throw makes with each of more dice, and weights to hash by."""
    places = {code: at for at, code in enumerate(throw_codes(thrown + dice, rules))}
    more = throw_codes(dice, rules)
    following = [[places[code + each] for each in more] for code in throw_codes(thrown, rules)]
    weights = np.random.default_rng(dice).integers(2**64, size=len(more), dtype=np.uint64)
    return np.array(following), weights
