"""`RootSum(x**2 - x - 1, Lambda(x, x**n))`: a sum over the roots of a polynomial, in fractions.

The roots may be irrational or complex, but such a sum is a fraction. The polynomial's companion
matrix has the roots as its eigenvalues, so the sum is the trace of the term at that matrix.
"""

import ast
import operator
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from flint import fmpq, fmpq_mat, fmpq_poly

from rollmill._errors import ConfigError
from rollmill.parsing.expressions import names_in

MOST_ROOTS = 40
_EXAMPLE = "RootSum(x**2 - x - 1, Lambda(x, x**10))"
_OPERATORS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul}


def sum_over_roots(
    arguments: list[ast.expr], value_of: Callable[[ast.expr], Fraction], most_bits: int
) -> Fraction:
    """`value_of` works out the parts that do not name the root."""
    match arguments:
        case [equation, ast.Call(ast.Name("Lambda"), [ast.Name(name), term], [])]:
            pass
        case _:
            raise ConfigError(f"a sum over roots looks like {_EXAMPLE}")
    polynomials = _Ring(name, fmpq_poly([0, 1]), value_of, _check_degree)
    polynomial = polynomials.element(equation)
    roots = polynomial.degree()
    if roots < 1:
        raise ConfigError(f"RootSum needs a polynomial in {name}, as in {_EXAMPLE}")

    def check_digits(matrix: Any, power: int) -> None:
        bits = max(each.height_bits() for each in matrix.entries()) + roots.bit_length()
        if bits * power * roots > 10 * most_bits:
            raise OverflowError

    matrix = _Ring(name, companion_matrix(polynomial), value_of, check_digits).element(term)
    return trace(matrix)


def companion_matrix(polynomial: fmpq_poly) -> fmpq_mat:
    roots = polynomial.degree()
    companion = fmpq_mat(roots, roots)
    for row in range(roots):
        companion[row, roots - 1] = -polynomial[row] / polynomial[roots]
        if row:
            companion[row, row - 1] = 1
    return companion


def trace(matrix: fmpq_mat) -> Fraction:
    total = sum((matrix[row, row] for row in range(matrix.nrows())), fmpq(0))
    return Fraction(int(total.p), int(total.q))


def _check_degree(polynomial: Any, power: int) -> None:
    if max(1, polynomial.degree()) * power > MOST_ROOTS:
        raise ConfigError(f"RootSum takes a polynomial of degree {MOST_ROOTS} at most")


@dataclass(frozen=True)
class _Ring:
    """Arithmetic in which one name stands for a polynomial's variable, or for a matrix."""

    name: str
    generator: Any
    value_of: Callable[[ast.expr], Fraction]
    # Refuses to raise an element to a power at which it would be too large.
    check: Callable[[Any, int], None]

    def element(self, node: ast.expr) -> Any:
        if self._is_constant(node):
            return self.generator**0 * fmpq(*self.value_of(node).as_integer_ratio())
        match node:
            case ast.Name():
                return self.generator
            case ast.UnaryOp(ast.USub(), operand):
                return -self.element(operand)
            case ast.BinOp(left, ast.Pow(), right) if self._is_constant(right):
                base, power = self.element(left), self.value_of(right)
                if power.denominator == 1 and power >= 0:
                    self.check(base, int(power))
                    return base ** int(power)
            case ast.BinOp(left, ast.Div(), right) if self._is_constant(right):
                return self.element(left) * fmpq(*(1 / self.value_of(right)).as_integer_ratio())
            case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
                result = _OPERATORS[type(sign)](self.element(left), self.element(right))
                self.check(result, 1)
                return result
        raise ConfigError(
            f"in RootSum, {self.name} can only be added, multiplied and raised to a whole power"
        )

    def _is_constant(self, node: ast.expr) -> bool:
        return self.name not in names_in(node)
