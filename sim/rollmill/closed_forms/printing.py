"""Formulas as text and LaTeX, with terms in the order that a person would write them."""

import builtins
from collections.abc import Sequence
from typing import Any

import sympy
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

from rollmill.closed_forms.families.fits import COUNTER
from rollmill.closed_forms.families.powers import ROOT, ROOT_SUM


def as_text(expression: sympy.Expr) -> str:
    """Return text that both `sympy.sympify` and a claim's `formula` read."""
    return str(_TextPrinter(_bound_names(expression)).doprint(expression))


def as_latex(expression: sympy.Expr) -> str:
    bound = _bound_names(expression)
    names = {each: rf"\mathrm{{{each.name}}}".replace("_", r"\_") for each in _words(expression)}
    return str(_LatexPrinter({"symbol_names": names | bound}).doprint(expression))


def _words(expression: sympy.Expr) -> list[sympy.Symbol]:
    return [each for each in expression.free_symbols if len(each.name) > 2]


def _bound_names(expression: sympy.Expr) -> dict[sympy.Symbol, str]:
    """Name the counter of a sum and a polynomial's root, by letters that are not in use."""
    taken = {each.name for each in expression.free_symbols}
    return {
        dummy: next(letter for letter in letters if letter not in taken)
        for dummy, letters in ((COUNTER, "kijlmhgfe"), (ROOT, "rxyzwvuts"))
    }


def _in_order(terms: Sequence[sympy.Expr]) -> list[sympy.Expr]:
    """Put powers with the largest base first, and start with a plus where reversing does that."""
    terms = list(terms)
    if any(not power.exp.is_number for term in terms for power in term.atoms(sympy.Pow)):
        terms.sort(key=_decay)
    if terms[0].could_extract_minus_sign():
        terms.reverse()
    return sorted(terms, key=lambda term: term is not _first_positive(terms))


def _first_positive(terms: list[sympy.Expr]) -> sympy.Expr | None:
    return next((term for term in terms if not term.could_extract_minus_sign()), None)


def _decay(term: sympy.Expr) -> float:
    rate = 1.0
    for power in term.atoms(sympy.Pow):
        if not power.exp.is_number and power.base.is_number:
            rate *= abs(float(power.base)) ** float(power.exp.as_coeff_Mul()[0])
    return -rate


class _TextPrinter(StrPrinter):  # type: ignore[misc]
    def __init__(self, bound: dict[sympy.Symbol, str]) -> None:
        super().__init__()
        self._bound = bound

    def _as_ordered_terms(self, expression: sympy.Expr, order: Any = None) -> list[sympy.Expr]:
        return _in_order(expression.as_ordered_terms())

    def _print_Dummy(self, dummy: sympy.Dummy) -> str:
        return self._bound.get(dummy, dummy.name)

    def _print_Symbol(self, symbol: sympy.Symbol) -> str:
        # `sympify` would take a name such as N or gamma for a function of its own.
        is_taken = hasattr(sympy, symbol.name) or hasattr(builtins, symbol.name)
        return f"Symbol('{symbol.name}')" if is_taken else str(symbol.name)

    def _print_Mul(self, product: sympy.Mul) -> str:
        weight, rest = product.as_coeff_Mul()
        is_power = rest.is_Pow and rest.base.is_Rational and rest.base.q > 1
        if is_power and weight.is_Rational and weight.q > 1:
            return f"{weight}*{self._print(rest)}"
        return str(super()._print_Mul(product))


class _LatexPrinter(LatexPrinter):  # type: ignore[misc]
    def _as_ordered_terms(self, expression: sympy.Expr, order: Any = None) -> list[sympy.Expr]:
        return _in_order(expression.as_ordered_terms())

    def _print_Dummy(self, dummy: sympy.Dummy) -> str:
        return str(self._settings["symbol_names"][dummy])

    def _print_harmonic(self, number: sympy.Expr, exp: str | None = None) -> str:
        order = "".join(f"^{{({each})}}" for each in number.args[1:] if each != 1)
        text = f"H_{{{self._print(number.args[0])}}}{order}"
        return rf"\left({text}\right)^{{{exp}}}" if exp else text

    def _print_Function(self, call: sympy.Expr, exp: str | None = None) -> str:
        if call.func != ROOT_SUM:
            return str(super()._print_Function(call, exp))
        equation, term = call.args
        return rf"\sum_{{{self._print(equation)} = 0}} {self._print(term.expr)}"
