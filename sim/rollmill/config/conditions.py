"""Conditions on one metric. They stay rules, as an own game's outcomes turn up during play."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

from rollmill.games.metrics import AS_NUMBERS, Number, number_named

ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
COMPARISONS = {**ORDERINGS, "==": operator.eq}


@dataclass(frozen=True)
class OutcomeIn:
    outcomes: tuple[str, ...]

    def holds(self, outcome: str, number: Number | None) -> bool:
        return outcome in self.outcomes


@dataclass(frozen=True)
class Compared:
    """An outcome that is no number, such as `never`, meets no comparison."""

    sign: str
    bound: Fraction

    def holds(self, outcome: str, number: Number | None) -> bool:
        return number is not None and COMPARISONS[self.sign](number, self.bound)


@dataclass(frozen=True)
class Joined:
    # "and", "or", or "not", which holds where no part does.
    word: str
    parts: tuple["Condition", ...]

    def holds(self, outcome: str, number: Number | None) -> bool:
        met = (part.holds(outcome, number) for part in self.parts)
        return all(met) if self.word == "and" else any(met) != (self.word == "not")


Condition: TypeAlias = OutcomeIn | Compared | Joined


def with_booleans_as_numbers(condition: Condition) -> Condition:
    """Return a condition that holds for 1 wherever this one does for `yes`, and so for 0."""
    if isinstance(condition, Joined):
        return Joined(condition.word, tuple(map(with_booleans_as_numbers, condition.parts)))
    if isinstance(condition, Compared):
        return condition
    pairs = [pair for pair in AS_NUMBERS.items() if not set(pair).isdisjoint(condition.outcomes)]
    return OutcomeIn((*condition.outcomes, *(name for pair in pairs for name in pair)))


def thresholds_in(condition: Condition) -> Iterator[Fraction]:
    """Yield the numbers at which a condition can change from holding to failing."""
    for part in simple_parts(condition):
        numbers = [part.bound] if isinstance(part, Compared) else map(number_named, part.outcomes)
        yield from (Fraction(number) for number in numbers if number is not None)


def simple_parts(condition: Condition | None) -> Iterator[OutcomeIn | Compared]:
    if isinstance(condition, Joined):
        for part in condition.parts:
            yield from simple_parts(part)
    elif condition:
        yield condition
