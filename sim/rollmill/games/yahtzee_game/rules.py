"""The five rule sets, and what a hand pays in each box."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement
from typing import TypeAlias

Dice: TypeAlias = tuple[int, ...]

FACES = range(1, 7)
HANDS: tuple[Dice, ...] = tuple(combinations_with_replacement(FACES, 5))
ROLLS = 3

# Yatzy's own two come last, so that a box has the same number under all rules.
BOXES = (
    *("ones", "twos", "threes", "fours", "fives", "sixes"),
    *("three-of-a-kind", "four-of-a-kind", "full-house", "small-straight", "large-straight"),
    *("yahtzee", "chance", "pair", "two-pairs"),
)
UPPER_BOXES = 6
YAHTZEE = BOXES.index("yahtzee")
UPPER_TARGET = 63
LOWEST_SCORE = 5
PERFECT_SCORE = 1575


@dataclass(frozen=True)
class Rules:
    name: str
    yahtzee_bonus: int = 0
    jokers: bool = False
    forced_jokers: bool = False
    scandinavian: bool = False

    @property
    def boxes(self) -> tuple[str, ...]:
        return BOXES if self.scandinavian else BOXES[:-2]

    @property
    def upper_bonus(self) -> int:
        return 50 if self.scandinavian else 35

    def pays(self, dice: Dice, joker: bool) -> tuple[int, ...]:
        """Return the points in each box. `joker` says that the card would allow one."""
        groups = Counter(dice)
        upper = (face * groups[face] for face in FACES)
        if self.scandinavian:
            return (*upper, *_yatzy_lower(groups))
        return (*upper, *_yahtzee_lower(groups, self.jokers and joker and len(groups) == 1))

    @cached_property
    def box_points(self) -> tuple[tuple[int, ...], ...]:
        """Everything that each box can hold, ascending."""
        by_hand = [self.pays(dice, joker=True) for dice in HANDS]
        return tuple(tuple(sorted(set(points))) for points in zip(*by_hand, strict=True))

    @cached_property
    def top_gains(self) -> tuple[int, ...]:
        """The most that a turn can earn in each box, with any Yahtzee bonus."""
        gains = [points[-1] for points in self.box_points]
        for face in FACES:
            for box, points in enumerate(self.pays((face,) * 5, joker=True)):
                if box != YAHTZEE:
                    gains[box] = max(gains[box], points + self.yahtzee_bonus)
        return tuple(gains)

    @property
    def top_score(self) -> int:
        return sum(self.top_gains) + self.upper_bonus


def _yahtzee_lower(groups: Counter[int], joker: bool) -> tuple[int, ...]:
    total, largest = sum(groups.elements()), max(groups.values())
    return (
        total if largest >= 3 else 0,
        total if largest >= 4 else 0,
        25 if joker or sorted(groups.values()) == [2, 3] else 0,
        30 if joker or _has_run(groups, 4) else 0,
        40 if joker or _has_run(groups, 5) else 0,
        50 if largest == 5 else 0,
        total,
    )


def _yatzy_lower(groups: Counter[int]) -> tuple[int, ...]:
    def alike(size: int) -> int:
        return size * max((face for face in groups if groups[face] >= size), default=0)

    total = sum(groups.elements())
    pairs = [face for face in groups if groups[face] >= 2]
    return (
        alike(3),
        alike(4),
        total if sorted(groups.values()) == [2, 3] else 0,
        15 if set(groups) == {1, 2, 3, 4, 5} else 0,
        20 if set(groups) == {2, 3, 4, 5, 6} else 0,
        50 if len(groups) == 1 else 0,
        total,
        alike(2),
        2 * sum(pairs) if len(pairs) == 2 else 0,
    )


def _has_run(groups: Counter[int], length: int) -> bool:
    return any(all(low + step in groups for step in range(length)) for low in groups)


RULES = {
    rules.name: rules
    for rules in (
        Rules("official", yahtzee_bonus=100, jokers=True, forced_jokers=True),
        Rules("free-joker", yahtzee_bonus=100, jokers=True),
        Rules("no-joker", yahtzee_bonus=100),
        Rules("plain"),
        Rules("yatzy", scandinavian=True),
    )
}
