"""The user's own letters for a formula, such as p = 1/sides and q = 1 - p."""

import ast
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import TypeAlias

import sympy

from rollmill._errors import ConfigError, located
from rollmill.parsing.formulas import OPERATORS, Evaluation, Formula, variable_name
from rollmill.parsing.names import quoted

Substitution: TypeAlias = dict[sympy.Symbol, sympy.Expr]
_MOST_LETTERS = 8
_HIGHEST_POWER = 100


class Letters:
    def __init__(
        self, typed: Mapping[str, object], variables: Sequence[str], values: Mapping[str, Fraction]
    ) -> None:
        """`values` has every numeric parameter, by the name that formulas know it by."""
        if len(typed) > _MOST_LETTERS:
            raise ConfigError(f"let may define {_MOST_LETTERS} letters, not {len(typed)}")
        self._variables, self._values = variables, values
        self.definitions: dict[str, Formula] = {}
        for name, text in typed.items():
            with located(f"let {name}"):
                if name in values:
                    raise ConfigError("is a parameter of the game; choose another letter")
                self.definitions[variable_name(name)] = Formula.read(text)
        # Each letter in terms of the variables.
        self.meanings: Substitution = {}
        for name, formula in self.definitions.items():
            with located(f"let {name}"):
                # This refuses unknown names, circles and huge numbers, as a claim would.
                Evaluation(self.definitions, values).of(formula)
                self.meanings[sympy.Symbol(name)] = self._expression(formula.tree)
        # For each variable, the ways to write it in one letter. With none, it stays as it is.
        self.substitutions = [self._inverses(sympy.Symbol(name)) or [{}] for name in variables]

    def named(self, part: sympy.Expr) -> sympy.Symbol | None:
        """Return the letter that stands for exactly this, if there is one."""
        plain = part.xreplace(self.meanings)
        meanings = self.meanings.items()
        return next((letter for letter, each in meanings if sympy.cancel(each - plain) == 0), None)

    def _inverses(self, variable: sympy.Symbol) -> list[Substitution]:
        inverses = []
        for letter, meaning in self.meanings.items():
            if meaning.free_symbols == {variable} and meaning.is_rational_function():
                top, bottom = sympy.fraction(sympy.cancel(meaning))
                equation = sympy.Poly(top - letter * bottom, variable)
                if equation.degree() == 1:
                    slope, rest = equation.all_coeffs()
                    inverses.append({variable: sympy.cancel(-rest / slope)})
        return inverses

    def _expression(self, node: ast.expr) -> sympy.Expr:
        match node:
            case ast.Name(name) if name in self.definitions:
                return self._expression(self.definitions[name].tree)
            case ast.Name(name) if {name, name.lower()} & set(self._variables):
                return sympy.Symbol(name if name in self._variables else name.lower())
            case ast.Name() | ast.Constant():
                number = Evaluation({}, self._values).of(Formula.read(ast.unparse(node)))
                return sympy.Rational(number)
            case ast.UnaryOp(sign, operand):
                return self._expression(operand) * (-1 if isinstance(sign, ast.USub) else 1)
            case ast.BinOp(left, ast.Pow(), right):
                power = self._expression(right)
                if not power.is_number or abs(power) <= _HIGHEST_POWER:
                    return self._expression(left) ** power
            case ast.BinOp(left, sign, right):
                return OPERATORS[type(sign)](self._expression(left), self._expression(right))
        raise ConfigError(
            f"{quoted(ast.unparse(node))} cannot be part of a letter; use numbers, names, "
            "+ - * / and small powers, as in p=1/sides"
        )
