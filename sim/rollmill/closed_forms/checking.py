"""Comparing a formula with exact answers, worked out just as a claim would work it out."""

from collections.abc import Mapping
from fractions import Fraction

import sympy

from rollmill._errors import ConfigError
from rollmill.closed_forms.printing import as_text
from rollmill.closed_forms.samples import FLOAT_MARGIN, Point, Samples
from rollmill.parsing.formulas import Evaluation, Formula

# Square roots are worked out to some 75 digits.
_ROOT_MARGIN = Fraction(1, 10**40)


class Checker:
    def __init__(
        self,
        samples: Samples,
        letters: Mapping[str, Formula] | None = None,
        constants: Mapping[str, Fraction] | None = None,
        power: int = 1,
    ) -> None:
        """`power` is 2 to compare a deviation's formula with samples of the variance."""
        self._samples, self._power = samples, power
        self._letters, self._constants = letters or {}, constants or {}
        self._texts: dict[int, tuple[sympy.Expr, str]] = {}

    def holds(self, expression: sympy.Expr, point: Point) -> bool:
        return self._compare(expression, point) is True

    def misses(self, expression: sympy.Expr, point: Point) -> bool:
        """Whether it gives another value. One too large to work out neither holds nor misses."""
        return self._compare(expression, point) is False

    def _compare(self, expression: sympy.Expr, point: Point) -> bool | None:
        exact = self._samples.at(point)
        if exact is None:
            return None
        # By identity, since expressions that are equal may be spelt differently.
        if id(expression) not in self._texts:
            self._texts[id(expression)] = expression, as_text(expression)
        names = (each.name for each in self._samples.variables)
        evaluation = Evaluation(
            self._letters, {**self._constants, **dict(zip(names, point, strict=True))}
        )
        try:
            value = evaluation.of(Formula.read(self._texts[id(expression)][1]))
        except ConfigError:
            return None
        if self._power == 2 and value < 0:
            return False
        margin = FLOAT_MARGIN if isinstance(exact, float) else _ROOT_MARGIN * evaluation.approximate
        return abs(value**self._power - Fraction(exact)) <= margin * abs(Fraction(exact))
