"""What a trial yields, and how its outcomes are named."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import TypeAlias

from rollmill.games.bounds import UNBOUNDED, Bounds

Number: TypeAlias = int | Fraction

YES_NO = ("yes", "no")
# The names of True and False in a metric that also has numbers.
AS_NUMBERS = {"yes": "1", "no": "0"}
_NUMBER = re.compile(
    r"-?(0|[1-9]\d{0,308})(/[1-9]\d{0,308}|(\.\d{0,25}[1-9])?(e[+-]\d{2,3})?)", re.A
)


def outcome_name(value: bool | int | float | Fraction | str) -> str:
    """Name an outcome: True is `yes`, 2.0 is `2` and 1.5 is `1.5`. Floats must be finite."""
    if isinstance(value, bool):
        return YES_NO[not value]
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else repr(float(value))
    return str(value)


@lru_cache(maxsize=2**17)
def number_named(outcome: str) -> Number | None:
    """Return the number that `outcome_name` would give this name to. `007` is only text."""
    if not _NUMBER.fullmatch(outcome) or outcome == "-0":
        return None
    number = Fraction(outcome)
    if abs(number) >= 2**1023:
        return None
    if "/" in outcome:
        return number if str(number) == outcome else None
    if number.denominator == 1:
        return int(number) if "e" not in outcome else None
    return number if repr(float(number)) == outcome else None


@dataclass(frozen=True)
class Metric:
    """Something that each counted trial yields exactly one outcome of."""

    name: str
    outcomes: tuple[str, ...]
    # The number that each outcome stands for, if the metric has a mean.
    values: tuple[Number, ...] | None = None
    # What a trial costs, if the values are winnings.
    price: Fraction | None = None
    # Whether the last outcome stands for all larger values too.
    open_ended: bool = False
    # Whether the user named it, so that its letter case counts.
    coined: bool = False
    # Whether outcomes that are text run from worst to best, so that `>=` means something.
    ranked: bool = False
    # If not, `outcomes` are only those known so far, and a trial may yield any other.
    declared: bool = True
    # Whether outcomes are text even where they look like numbers.
    textual: bool = False
    # Whether `yes` and `no` are Python's True and False, which beside numbers are 1 and 0.
    has_booleans: bool = False
    # The least and most that an undeclared metric can be, as far as that is known.
    bounds: Bounds = UNBOUNDED

    @classmethod
    def numeric(cls, name: str, values: Iterable[Number]) -> "Metric":
        numbers = tuple(values)
        return cls(name, tuple(map(str, numbers)), numbers)

    @classmethod
    def yes_no(cls, name: str) -> "Metric":
        return cls(name, YES_NO)

    @classmethod
    def undeclared(cls, name: str, known: Iterable[str] = (), textual: bool = False) -> "Metric":
        return cls(name, (), coined=True, declared=False, textual=textual).including(known)

    def number(self, outcome: str) -> Number | None:
        """Return the number in an outcome's name, as 3 for `reached-on = 3`."""
        return None if self.textual else number_named(outcome)

    @cached_property
    def numbers(self) -> tuple[Number | None, ...]:
        """What each outcome is compared as. An open-ended one counts as the least that it holds."""
        if self.values is None:
            return tuple(map(self.number, self.outcomes))
        if self.open_ended:
            return (*self.values[:-1], self.number(self.outcomes[-1].removeprefix(">=")))
        return self.values

    @cached_property
    def is_ordered_by_number(self) -> bool:
        """Whether `<` makes sense. It does beside `never`, but not beside a tier such as `6+1`."""
        texts = [name for name, n in zip(self.outcomes, self.numbers, strict=True) if n is None]
        if self.textual or self.outcomes == YES_NO or any(text[:1].isdigit() for text in texts):
            return False
        return not self.declared or len(texts) < len(self.outcomes)

    @property
    def may_have_mean(self) -> bool:
        return self.values is not None or not (self.declared or self.outcomes or self.textual)

    def counts_booleans(self, found: Collection[str]) -> bool:
        """Tell whether these outcomes mix booleans with numbers, so that True is the number 1."""
        has_both = self.has_booleans and any(name in found for name in YES_NO)
        return has_both and any(self.number(name) is not None for name in found)

    def including(self, found: Iterable[str]) -> "Metric":
        """Add to undeclared outcomes: numbers come first, in order, and then text."""
        if self.declared:
            return self
        names = {*self.outcomes, *found}
        if self.counts_booleans(names):
            names = {AS_NUMBERS.get(name, name) for name in names}
        numbers = {outcome: self.number(outcome) for outcome in names}
        if numbers and numbers.keys() <= set(YES_NO):
            return replace(self, outcomes=YES_NO, values=None)
        counted = sorted((number, name) for name, number in numbers.items() if number is not None)
        texts = sorted(name for name, number in numbers.items() if number is None)
        values = None if texts or not counted else tuple(number for number, _ in counted)
        return replace(self, outcomes=(*(name for _, name in counted), *texts), values=values)
