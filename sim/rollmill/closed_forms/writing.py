"""The ways to spell one formula, factored or expanded and in the user's letters, shortest first."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import product

import sympy

from rollmill.closed_forms.letters import Letters, Substitution
from rollmill.closed_forms.printing import as_text

_MOST_POWERS = 40
# 1 less the chance of the opposite is only written where it is this much shorter.
_MUCH_SHORTER = 0.8


def spellings(
    expression: sympy.Expr, letters: Letters, typical: Mapping[sympy.Symbol, sympy.Expr]
) -> list[sympy.Expr]:
    """`typical` has a value for each symbol, at which factors are made positive."""
    choices = [
        {old: new for part in parts for old, new in part.items()}
        for parts in product(*letters.substitutions)
    ]
    speller = _Speller(letters, choices, typical)
    forms = [form for choice in choices for form in speller.forms(expression, choice)]
    return sorted(forms, key=length)


def roots_of(variances: Sequence[sympy.Expr]) -> list[sympy.Expr]:
    """Spell a deviation, given its variance's spellings."""
    positive = {each: sympy.Symbol(each.name, positive=True) for each in variances[0].free_symbols}
    simplified = sympy.sqrt(variances[0].xreplace(positive))
    kept = (sympy.Pow(each, sympy.S.Half, evaluate=False) for each in variances)
    return sorted(
        [*kept, simplified.xreplace({new: old for old, new in positive.items()})], key=length
    )


def length(expression: sympy.Expr) -> int:
    """Count what a person would write: a name is one letter, and a product needs no sign."""
    return len(re.sub(r"[ *()]", "", re.sub(r"[^\W\d]\w*", "x", as_text(expression))))


class _Speller:
    def __init__(
        self,
        letters: Letters,
        choices: list[Substitution],
        typical: Mapping[sympy.Symbol, sympy.Expr],
    ) -> None:
        self._letters, self._choices, self._typical = letters, choices, typical

    def forms(self, original: sympy.Expr, choice: Substitution) -> Iterator[sympy.Expr]:
        # Powers and functions stand aside as symbols, so that what is left is a ratio.
        ratio, parts = _set_aside(original)
        ratio = sympy.cancel(sympy.cancel(ratio).xreplace(choice))
        parts = {symbol: self._tidied(part, choice) for symbol, part in parts.items()}

        def restore(each: sympy.Expr) -> sympy.Expr:
            return each.xreplace(parts)

        varying = [symbol for symbol, part in parts.items() if not part.is_number]
        terms = sympy.collect(sympy.expand(ratio), varying, evaluate=False).items()
        yield restore(sympy.expand(ratio))
        yield sympy.Add(*(self._factored(part * weight, restore) for part, weight in terms))
        factored, rest = self._factored(ratio, restore), self._factored(1 - ratio, restore)
        # A sum of powers reads worse for having only a number taken out of it.
        if not (varying and factored.as_coeff_Mul()[1].is_Add):
            yield factored
        if not rest.as_coeff_Mul()[1].is_Add and length(rest) < _MUCH_SHORTER * length(factored):
            yield 1 - rest

    def _tidied(self, part: sympy.Expr, choice: Substitution) -> sympy.Expr:
        if part.is_Pow:
            base = self._letters.named(part.base) or min(
                (
                    form(part.base.xreplace(each))
                    for each in self._choices
                    for form in (sympy.expand, sympy.together, sympy.factor)
                ),
                key=length,
            )
            return self._letters.named(part) or sympy.Pow(base, part.exp.xreplace(choice))
        return self._letters.named(part) or part.xreplace(choice)

    def _factored(
        self, ratio: sympy.Expr, restore: Callable[[sympy.Expr], sympy.Expr]
    ) -> sympy.Expr:
        weight, factors = sympy.S.One, []
        for side, sign in zip(sympy.fraction(sympy.cancel(ratio)), (1, -1), strict=True):
            content, found = sympy.factor_list(side) if side.free_symbols else (side, [])
            weight *= content**sign
            for factor, power in self._regrouped(found):
                factor = restore(factor)
                if factor.xreplace(self._typical).doit().is_negative:
                    factor, weight = -factor, weight * (-1) ** power
                factors.append(factor ** (sign * power))
        rest = sympy.Mul(*factors)
        # SymPy would spread the weight over a sum, and make (n + 1)/2 into n/2 + 1/2.
        is_spread = rest.is_Add and abs(weight) != 1
        return sympy.Mul(weight, rest, evaluate=False) if is_spread else weight * rest

    def _regrouped(self, factors: list[tuple[sympy.Expr, int]]) -> Iterator[tuple[sympy.Expr, int]]:
        """Multiply out factors of one power where that is shorter: p (1 + q + q^2) is 1 - q^3."""
        for power in sorted({power for _, power in factors}):
            alike = [factor for factor, own in factors if own == power]
            apart = list(map(self._in_best_letters, alike))
            joined = self._in_best_letters(sympy.expand(sympy.Mul(*alike)))
            shorter = [joined] if length(joined) < sum(map(length, apart)) else apart
            yield from ((factor, power) for factor in shorter)

    def _in_best_letters(self, factor: sympy.Expr) -> sympy.Expr:
        """A factor may be shorter in another letter, as 1 - p is in q."""
        others = (sympy.expand(factor.xreplace(each)) for each in self._changes_of_letter)
        return min([factor, *others], key=length)

    @cached_property
    def _changes_of_letter(self) -> list[Substitution]:
        """For each choice of letters, the other letters that are polynomials in those."""
        meanings = self._letters.meanings.items()
        changes = (
            {letter: sympy.cancel(each.xreplace(choice)) for letter, each in meanings}
            for choice in self._choices
        )
        return [
            {
                letter: each
                for letter, each in change.items()
                if each.free_symbols and each.is_polynomial()
            }
            for change in changes
        ]


def _set_aside(expression: sympy.Expr) -> tuple[sympy.Expr, dict[sympy.Symbol, sympy.Expr]]:
    """Replace all but arithmetic by symbols. (25/36)^n becomes the square of (5/6)^n's symbol."""
    symbols: dict[sympy.Expr, sympy.Symbol] = {}
    powers = [each for each in expression.atoms(sympy.Pow) if not each.exp.is_number]
    multiples = _as_powers_of_one(powers)

    def replaced(node: sympy.Expr) -> sympy.Expr:
        if node.is_Add or node.is_Mul or (node.is_Pow and node.exp.is_Integer):
            return node.func(*map(replaced, node.args))
        if node.is_Rational or node.is_Symbol:
            return node
        part, power = multiples.get(node, (node, 1))
        return symbols.setdefault(part, sympy.Dummy()) ** power

    return replaced(expression), {symbol: part for part, symbol in symbols.items()}


def _as_powers_of_one(powers: list[sympy.Pow]) -> dict[sympy.Expr, tuple[sympy.Expr, int]]:
    for first in sorted(powers, key=length):
        table = {
            sympy.cancel(first.base**k): k for k in range(1, min(_MOST_POWERS, 2 * len(powers)))
        }
        found = {
            each: table.get(sympy.cancel(each.base)) for each in powers if each.exp == first.exp
        }
        if len(found) == len(powers) and all(found.values()):
            return {each: (first, power or 1) for each, power in found.items()}
    return {}
