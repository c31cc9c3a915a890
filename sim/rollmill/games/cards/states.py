"""What counting remembers of a partial draw, packed into one integer."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rollmill.games.cards.events import Comparison, Condition, Logic, Number

Keys: TypeAlias = NDArray[Any]
Values: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]

# Each comparison with zero: whether `number >= threshold` must hold, for thresholds of 0 and 1.
_NEEDS = {
    **{">=": {0: True}, ">": {1: True}, "<": {0: False}, "<=": {1: False}},
    **{"==": {0: True, 1: False}, "!=": {0: True, 1: False}},
}


@dataclass(frozen=True)
class Field:
    """Some bits of a key, which hold a whole number less `least`."""

    shift: int
    bits: int
    least: int

    def key(self, value: int) -> int:
        return (value - self.least) << self.shift

    def read(self, keys: Keys) -> Values:
        stored: Keys = (keys >> self.shift) & (2**self.bits - 1)
        return stored.astype(np.int64, copy=False) + self.least

    def moved(self, keys: Keys, change: Values) -> Keys:
        shifted: Keys = change.astype(keys.dtype, copy=False) << self.shift
        return keys + shifted

    def advanced(self, keys: Keys, taken: Values, closed: bool) -> Keys:
        """Add to a count of cards used, or forget it if it will not be needed again."""
        return self.moved(keys, -self.read(keys) if closed else taken)


class StateLayout:
    def __init__(self) -> None:
        self.bits = 0

    @property
    def dtype(self) -> Any:
        return np.int64 if self.bits < 63 else object

    def field(self, least: int, most: int) -> Field:
        field = Field(self.bits, (most - least).bit_length(), least)
        self.bits += field.bits
        return field


def merged(keys: Keys, counts: NDArray[Any]) -> tuple[Keys, NDArray[Any]]:
    """Add up the counts of equal keys."""
    if not len(keys):
        return keys, counts
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    firsts = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1]]))
    return keys[firsts], np.add.reduceat(counts[order], firsts)


class Thresholds:
    """Conditions that must all hold, as tests of `number >= 0`.

    Where what is still to come lies between `low` and `high`, a total of `-low` or more is sure to
    pass, and one of `-1 - high` or less is sure to fail. So a total need only be kept between them.
    """

    def __init__(self, conditions: list[Condition]) -> None:
        self.conditions = conditions
        self.numbers: list[Number] = []
        # The result that a test must have, where no other can make up for it.
        self.required: list[bool | None] = []
        for condition in conditions:
            self._collect(condition, True)

    def _collect(self, condition: Condition, required: bool | None) -> None:
        match condition:
            case Comparison(number, symbol):
                needs = _NEEDS[symbol]
                wanted = None if required is None else required != (symbol == "!=")
                for threshold, result in needs.items():
                    self.numbers.append(number.plus(Number(threshold), -1))
                    is_free = wanted is None or (not wanted and len(needs) > 1)
                    self.required.append(None if is_free else result == wanted)
            case Logic("not", [part]):
                self._collect(part, None if required is None else not required)
            case Logic(word, parts):
                for part in parts:
                    self._collect(part, required if required == (word == "and") else None)

    def starts(self, low: Values, high: Values) -> list[int]:
        return [
            min(max(number.constant, -1 - int(high[at])), -int(low[at]))
            for at, number in enumerate(self.numbers)
        ]

    def fields(self, layout: StateLayout, low: Values, high: Values) -> list[Field]:
        return [
            layout.field(
                min(0, max(start + int(low[at]), -1 - int(high[at]))),
                max(-1, min(start + int(high[at]), -int(low[at]))),
            )
            for at, start in enumerate(self.starts(low, high))
        ]

    def settle(self, test: int, totals: Values, low: int, high: int, alive: Flags) -> Values:
        """Return the totals to remember, and clear `alive` where the conditions are lost."""
        if self.required[test] is not None:
            alive &= totals >= -high if self.required[test] else totals < -low
        return np.clip(totals, -1 - high, -low)

    def all_hold(self, results: list[Flags], draws: int) -> Flags:
        """Judge the conditions from the results of their tests."""
        rest = iter(results)

        def holds(condition: Condition) -> Any:
            if isinstance(condition, Comparison):
                met = [next(rest) == result for result in _NEEDS[condition.symbol].values()]
                return np.all(met, axis=0) != (condition.symbol == "!=")
            parts = list(map(holds, condition.parts))
            if condition.word == "and":
                return np.all(parts, axis=0)
            return np.any(parts, axis=0) == (condition.word == "or")

        passed: Flags = np.all([np.ones(draws, bool), *map(holds, self.conditions)], axis=0)
        return passed
