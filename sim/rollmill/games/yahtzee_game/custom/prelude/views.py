"""The `turn` and `card` that a strategy sees.

Reading `turn.held`, `card.upper_total` or the rest of the card leaves a mark. A decision made
without one of them is the same whatever that is, which saves asking for it thousands of times.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar

from rollmill.compiler.front.intrinsics import stands_for
from rollmill.games.yahtzee_game.rules import BOXES

# Places in the list of marks.
SAW_HELD, SAW_UPPER, SAW_CARD = range(3)
NO_BOX = len(BOXES)
BOX_NUMBERS = {box: number for number, name in enumerate(BOXES) for box in (name, number)}


@dataclass
class GameTurn:
    _dice: tuple[int, ...]
    # A row of `_keeps` has a keep's size and then its dice.
    _keeps: Any
    _keep_row: int
    _rolls_left: int
    _marks: list[bool]

    @property
    def dice(self) -> tuple[int, ...]:
        return self._dice

    @property
    def held(self) -> list[int]:
        self._marks[SAW_HELD] = True
        return [self._keeps[self._keep_row + 1 + at] for at in range(self._keeps[self._keep_row])]

    @property
    def rolls_left(self) -> int:
        return self._rolls_left

    @property
    def sides(self) -> int:
        return 6


@dataclass
class Scorecard:
    _open: int
    _legal: int
    _pays: "Payments"
    _upper_total: int
    _yahtzee_bonus: int
    _marks: list[bool]

    @property
    def open(self) -> Any:
        self._marks[SAW_CARD] = True
        return _names_in(self._open)

    @property
    def legal(self) -> Any:
        self._marks[SAW_CARD] = True
        return _names_in(self._legal)

    @property
    def pays(self) -> "Payments":
        self._marks[SAW_CARD] = True
        return self._pays

    @property
    def upper_total(self) -> int:
        self._marks[SAW_UPPER] = True
        return self._upper_total

    @property
    def yahtzee_bonus(self) -> int:
        self._marks[SAW_CARD] = True
        return self._yahtzee_bonus


@dataclass
class Payments:
    _points: Any
    _row: int

    def __getitem__(self, box: Any) -> Any:
        return self._points[self._row + _number_of(box)]


class BoxNames(tuple[str, ...]):
    """The names of some boxes, among which a box may also be looked for by its number."""

    def __contains__(self, box: object) -> bool:
        return super().__contains__(BOXES[_number_of(box)])


@cache
def _names_in(mask: int) -> BoxNames:
    return BoxNames(name for number, name in enumerate(BOXES) if mask >> number & 1)


@stands_for(_names_in)
@dataclass
class BoxMask:
    """`BoxNames` in compiled code: one bit for each box."""

    stands_for: ClassVar[type] = tuple
    _mask: int

    def __len__(self) -> int:
        return self._mask.bit_count()

    def __contains__(self, box: Any) -> bool:
        return self._mask >> _number_of(box) & 1 == 1

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            return tuple(self)[place]
        left, size = self._mask, len(self)
        if not -size <= place < size:
            raise IndexError
        for _ in range(place + size if place < 0 else place):
            left &= left - 1
        return _first_name(left)

    def __iter__(self) -> Iterator[str]:
        left = self._mask
        while left:
            yield _first_name(left)
            left &= left - 1


def _first_name(mask: int) -> str:
    return BOXES[(mask ^ mask - 1).bit_count() - 1]


def _number_of(box: Any) -> int:
    number = BOX_NUMBERS.get(box, NO_BOX)
    if number == NO_BOX:
        raise KeyError('there is no such box; names are spelt like "full-house"')
    return number
