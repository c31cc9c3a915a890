"""Derived metrics: what a question works out from the metrics of each trial.

`mean(score - 2 * turns) given won` is the mean of a derived metric whose value is
`score - 2 * turns`, and which counts only the trials that were won. The trees here are data. They
are evaluated by `config/evaluation.py`, and are never run as code.
"""

import json
import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, reduce
from typing import Any, TypeAlias

from rollmill.config.conditions import COMPARISONS, Compared, Condition, OutcomeIn, thresholds_in
from rollmill.games.bounds import Bounds
from rollmill.games.histograms import is_always_an_edge

LOGIC = ("and", "or", "not")
ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
    "abs": operator.abs,
}


@dataclass(frozen=True)
class Literal:
    number: Fraction


@dataclass(frozen=True)
class ValueOf:
    """A metric's number. Yes is 1, no is 0, and a ranked outcome is its place from the worst."""

    metric: str


@dataclass(frozen=True)
class Meets:
    metric: str
    condition: Condition


@dataclass(frozen=True)
class SameOutcome:
    left: str
    right: str


@dataclass(frozen=True)
class Applied:
    # One of ARITHMETIC, COMPARISONS or LOGIC, or "min" or "max".
    operator: str
    operands: tuple["Term", ...]


Term: TypeAlias = Literal | ValueOf | Meets | SameOutcome | Applied
# The factor of each metric in a weighted sum. The constant is under None.
Factors: TypeAlias = dict[str | None, Fraction]


@dataclass(frozen=True)
class Derived:
    value: Term
    # What a trial must meet to be counted.
    given: Term | None = None
    # The second number, in a correlation.
    paired: Term | None = None

    @cached_property
    def name(self) -> str:
        """What its counts are saved under. It is the same however the question was spelt."""
        return json.dumps([term and _spelt(term) for term in (self.value, self.given, self.paired)])

    @property
    def terms(self) -> Iterator[Term]:
        for term in filter(None, (self.value, self.given, self.paired)):
            yield from _walk(term)

    @cached_property
    def metrics(self) -> tuple[str, ...]:
        """The metrics that it reads, in the order in which they are named."""
        return tuple({name: None for term in self.terms for name in _named_by(term)})

    @property
    def is_yes_no(self) -> bool:
        return self.paired is None and is_condition(self.value)


def threshold_metric(metric: str, condition: Condition | None) -> Derived | None:
    """Return the yes or no to count in each trial, if a histogram's bins might not tell it."""
    if condition and not all(map(is_always_an_edge, thresholds_in(condition))):
        return Derived(Meets(metric, condition))
    return None


def is_condition(term: Term) -> bool:
    if isinstance(term, Applied):
        return term.operator in (*LOGIC, *COMPARISONS)
    return isinstance(term, Meets | SameOutcome)


def factors_of(term: Term) -> Factors | None:
    """Return a term as a weighted sum of metrics, or None if it is no such sum."""
    if isinstance(term, Literal | ValueOf):
        return {None: term.number} if isinstance(term, Literal) else {term.metric: Fraction(1)}
    if not isinstance(term, Applied) or term.operator not in ("+", "-", "*", "/"):
        return None
    left, right = map(factors_of, term.operands)
    if left is None or right is None:
        return None
    combine, zero = ARITHMETIC[term.operator], Fraction(0)
    if term.operator in ("+", "-"):
        return {key: combine(left.get(key, zero), right.get(key, zero)) for key in left | right}
    if term.operator == "*" and left.keys() == {None}:
        left, right = right, left
    if right.keys() != {None} or not right[None]:
        return None
    return {key: combine(factor, right[None]) for key, factor in left.items()}


def bounds_of(term: Term, metrics: Mapping[str, Bounds]) -> Bounds:
    """Return the least and most that a term can be, given the same of each metric."""
    if isinstance(term, Literal | ValueOf):
        return Bounds.at(float(term.number)) if isinstance(term, Literal) else metrics[term.metric]
    if is_condition(term) or not isinstance(term, Applied):
        return Bounds(0, 1)
    operands = [bounds_of(operand, metrics) for operand in term.operands]
    if term.operator in ("min", "max"):
        return reduce(Bounds.lesser if term.operator == "min" else Bounds.greater, operands)
    bounds: Bounds = ARITHMETIC[term.operator](*operands)
    return bounds


def growth_of(term: Term) -> int:
    """Return the power of its metrics that a term can grow with: 2 for `x * y`, 0 for `x > y`."""
    if not isinstance(term, Applied) or is_condition(term):
        return int(isinstance(term, ValueOf))
    growths = list(map(growth_of, term.operands))
    if isinstance(power := term.operands[-1], Literal) and term.operator == "**":
        return growths[0] * int(power.number)
    return sum(growths) if term.operator in ("*", "/", "//") else max(growths)


def _walk(term: Term) -> Iterator[Term]:
    yield term
    for operand in term.operands if isinstance(term, Applied) else ():
        yield from _walk(operand)


def _named_by(term: Term) -> tuple[str, ...]:
    if isinstance(term, SameOutcome):
        return term.left, term.right
    return (term.metric,) if isinstance(term, ValueOf | Meets) else ()


def _spelt(part: Term | Condition) -> list[Any]:
    match part:
        case Literal(number):
            return ["number", str(number)]
        case ValueOf(metric):
            return ["value", metric]
        case Meets(metric, condition):
            return ["meets", metric, _spelt(condition)]
        case SameOutcome(left, right):
            return ["same", *sorted((left, right))]
        case OutcomeIn(outcomes):
            return ["in", *sorted(outcomes)]
        case Compared(sign, bound):
            return [sign, str(bound)]
        case Applied(name, operands):
            return [name, *map(_spelt, operands)]
    return [part.word, *map(_spelt, part.parts)]
