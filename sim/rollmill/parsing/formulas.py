"""Arithmetic formulas, worked out in fractions within limits on size and effort."""

import ast
import decimal
import math
import operator
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

from rollmill._errors import ConfigError, located
from rollmill.parsing.expressions import names_in, parse_expression
from rollmill.parsing.names import quoted, unknown
from rollmill.parsing.numbers import read_number

MOST_BITS = 100_000
# In squared bits, since that is how the cost of reducing a fraction grows.
_MOST_EFFORT = 30 * MOST_BITS**2
_ROOT_BITS = 128
MOST_TERMS = 100_000
_SIGNS = str.maketrans({"×": "*", "·": "*", "−": "-", "÷": "/", "^": "**"})
OPERATORS = {
    **{ast.Add: operator.add, ast.Sub: operator.sub},
    **{ast.Mult: operator.mul, ast.Div: operator.truediv},
}
# By each function's name. `binomial`, `Sum` and `RootSum` are as SymPy writes them.
_ARGUMENTS = {"comb": 2, "binomial": 2, "perm": 2, "factorial": 1, "harmonic": 1, "sqrt": 1}
_FUNCTIONS = (*_ARGUMENTS, "sum", "RootSum")


@dataclass(frozen=True)
class Formula:
    text: str
    tree: ast.expr

    @classmethod
    def read(cls, typed: object) -> "Formula":
        text = typed if isinstance(typed, str) else str(read_number(typed))
        text = " ".join(text.translate(_SIGNS).split())
        # SymPy needs this spelling for a name that it has a use for, such as N or gamma.
        text = re.sub(r"\bSymbol\('(\w+)'\)", r"\1", text)
        return cls(text, parse_expression(text))

    @property
    def names(self) -> set[str]:
        """Every name in it, of variables and of functions."""
        return names_in(self.tree)


def variable_name(name: str) -> str:
    """Return a name as Python's parser will spell it."""
    if not name.isidentifier():
        raise ConfigError(f"{quoted(name)} cannot be a variable; use letters, digits and _")
    return unicodedata.normalize("NFKC", name)


class Evaluation:
    """Works out formulas from built-in values and the user's definitions, whose case counts."""

    def __init__(self, definitions: Mapping[str, Formula], given: Mapping[str, Fraction]) -> None:
        self.definitions, self.given = definitions, given
        # Whether a root has made the result approximate.
        self.approximate = False
        self._known: dict[str, Fraction | None] = {}
        # The counters of the sums that are being worked out.
        self._counters: dict[str, Fraction] = {}
        self._effort = self._terms = 0
        self._root_bits = _ROOT_BITS

    def of(self, formula: Formula) -> Fraction:
        """Return a formula's value.

        >>> Evaluation({}, {"n": Fraction(3)}).of(Formula.read("sum(1/k for k in range(1, n + 1))"))
        Fraction(11, 6)
        """
        rough = self._explained(formula)
        if not self.approximate:
            return rough
        # Roots may cancel, as in (1 + sqrt(5)) * (1 - sqrt(5)) + 4. What is left of them is then
        # only their rounding, which shrinks as they get more digits.
        finer = Evaluation(self.definitions, self.given)
        finer._root_bits *= 2
        value = finer._explained(formula)
        return Fraction(0) if abs(value) * 2 ** (_ROOT_BITS // 4) < abs(rough) else value

    def _explained(self, formula: Formula) -> Fraction:
        """Work out a formula, and turn each way in which that can fail into a message."""
        try:
            return self._value(formula.tree, formula.text)
        except ZeroDivisionError:
            raise ConfigError(f"{quoted(formula.text)} divides by zero") from None
        except OverflowError:
            raise ConfigError(
                f"{quoted(formula.text)} is too large: numbers may have {MOST_BITS:,} bits"
            ) from None
        except RecursionError:
            raise ConfigError(f"{quoted(formula.text)} is nested too deep") from None

    def _value(self, node: ast.expr, text: str) -> Fraction:
        return self._within_limits(self._unchecked(node, text))

    def _within_limits(self, value: Fraction) -> Fraction:
        bits = _bits(value)
        self._effort += bits**2
        if bits > MOST_BITS or self._effort > _MOST_EFFORT:
            raise OverflowError
        return value

    def _unchecked(self, node: ast.expr, text: str) -> Fraction:
        match node:
            case ast.Constant(float()):
                return read_number(text.encode()[node.col_offset : node.end_col_offset].decode())
            case ast.Constant(int(number)) if not isinstance(number, bool):
                return Fraction(number)
            case ast.Name(name):
                return self._variable(name)
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                return self._value(operand, text) * (-1 if isinstance(sign, ast.USub) else 1)
            case ast.BinOp(left, ast.Pow(), right):
                return self._power(self._value(left, text), self._value(right, text))
            case ast.BinOp(left, sign, right) if type(sign) in OPERATORS:
                apply = OPERATORS[type(sign)]
                return Fraction(apply(self._value(left, text), self._value(right, text)))
            case ast.Call(ast.Name(name), arguments, []) if name.lower() == "sum":
                return self._sum(arguments, text)
            case ast.Call(ast.Name(name), arguments, []) if name.lower() == "rootsum":
                from rollmill.parsing.root_sums import sum_over_roots

                return sum_over_roots(arguments, lambda part: self._value(part, text), MOST_BITS)
            case ast.Call(ast.Name(name), arguments, []):
                return self._call(name, [self._value(each, text) for each in arguments])
        raise ConfigError(
            f"{quoted(ast.unparse(node))} is not allowed; use numbers, names, + - * / ** "
            f"and {', '.join(_FUNCTIONS)}"
        )

    def _sum(self, arguments: list[ast.expr], text: str) -> Fraction:
        match arguments:
            case [term, ast.Tuple([ast.Name(counter), *ends])] if len(ends) == 2:
                first, last = self._whole_numbers(ends, text)
                counts = range(first, last + 1)
            case [
                ast.GeneratorExp(
                    term,
                    [
                        ast.comprehension(
                            ast.Name(counter), ast.Call(ast.Name("range"), ends, []), []
                        )
                    ],
                )
            ] if 1 <= len(ends) <= 2:
                counts = range(*self._whole_numbers(ends, text))
            case _:
                raise ConfigError(
                    "a sum looks like sum(1/k, (k, 1, n)) or sum(1/k for k in range(1, n + 1))"
                )
        self._count_terms(counts.stop - counts.start)
        outer, total = self._counters, Fraction(0)
        for count in counts:
            self._counters = outer | {counter: Fraction(count)}
            total = self._within_limits(total + self._value(term, text))
        self._counters = outer
        return total

    def _whole_numbers(self, nodes: list[ast.expr], text: str) -> list[int]:
        numbers = [self._value(node, text) for node in nodes]
        if any(number.denominator != 1 for number in numbers):
            raise ConfigError("a sum runs between whole numbers")
        return list(map(int, numbers))

    def _count_terms(self, terms: int) -> None:
        self._terms += max(terms, 0)
        if self._terms > MOST_TERMS:
            raise ConfigError(f"a formula's sums may have {MOST_TERMS:,} terms in all")

    def _variable(self, name: str) -> Fraction:
        if name in self._counters:
            return self._counters[name]
        if name not in self.definitions:
            for spelling in name, name.lower():
                if spelling in self.given:
                    return self.given[spelling]
            raise unknown("variable", name, [*self.definitions, *self.given])
        if name not in self._known:
            self._known[name] = None
            # A definition has one value, so it cannot see the counter of a sum that uses it.
            counters, self._counters = self._counters, {}
            with located(f"let {name}"):
                self._known[name] = self._explained(self.definitions[name])
            self._counters = counters
        value = self._known[name]
        if value is None:
            raise ConfigError(f"{quoted(name)} is defined in terms of itself")
        return value

    def _power(self, base: Fraction, exponent: Fraction) -> Fraction:
        if self.approximate and exponent.denominator == 1 and _bits(base) > _ROOT_BITS // 2:
            return _rounded_power(base, exponent.numerator, 2 * self._root_bits)
        if base not in (0, 1, -1) and (_bits(base) - 1) * abs(exponent) > MOST_BITS:
            raise OverflowError
        if exponent.denominator == 1:
            return base**exponent.numerator
        if base < 0:
            raise ConfigError("a negative number has no root")
        if exponent.denominator == 2:
            return self._root(base**exponent.numerator)
        self.approximate = True
        if base == 0:
            return base ** math.ceil(abs(exponent)) if exponent > 0 else 1 / base
        # Through logarithms, as the base may be beyond a float's range.
        logarithm = (math.log2(base.numerator) - math.log2(base.denominator)) * exponent
        return Fraction(2 ** (logarithm % 1)) * Fraction(2) ** math.floor(logarithm)

    def _root(self, square: Fraction) -> Fraction:
        scaled = square.numerator * square.denominator << 2 * self._root_bits
        root = math.isqrt(scaled)
        self.approximate |= root * root != scaled
        return Fraction(root, square.denominator << self._root_bits)

    def _call(self, typed: str, arguments: list[Fraction]) -> Fraction:
        name = typed.lower()
        if name == "harmonic" and len(arguments) == 2:
            return self._harmonic(*arguments)
        if name not in _ARGUMENTS:
            raise ConfigError(f"{unknown('function', typed, _FUNCTIONS)} To multiply, type *.")
        if len(arguments) != _ARGUMENTS[name]:
            raise ConfigError(f"{name} takes {_ARGUMENTS[name]} argument(s), not {len(arguments)}")
        if name == "sqrt":
            return self._power(arguments[0], Fraction(1, 2))
        if name == "harmonic":
            return self._harmonic(arguments[0], Fraction(1))
        name = "comb" if name == "binomial" else name
        n, k = int(arguments[0]), int(arguments[-1])
        if any(each.denominator != 1 for each in arguments) or n < 0 or (name != "comb" and k < 0):
            raise ConfigError(f"{name} takes whole numbers from 0 up")
        if not 0 <= k <= n:
            return Fraction(0)
        k = min(k, n - k) if name == "comb" else k
        if k * n.bit_length() > 2 * MOST_BITS:
            raise OverflowError
        return Fraction(math.comb(n, k) if name == "comb" else math.perm(n, k))

    def _harmonic(self, n: Fraction, power: Fraction) -> Fraction:
        """Add up 1/k**power for k from 1 to n."""
        if n.denominator != 1 or n < 0:
            raise ConfigError("harmonic takes whole numbers from 0 up")
        self._count_terms(int(n))
        total = Fraction(0)
        for k in range(1, int(n) + 1):
            total = self._within_limits(total + self._power(Fraction(k), -power))
        return total


def _rounded_power(base: Fraction, exponent: int, bits: int) -> Fraction:
    """Raise a number that is rounded already, without carrying thousands of false digits."""
    context = decimal.Context(prec=bits // 3, Emax=MOST_BITS // 4, Emin=-MOST_BITS // 4)
    try:
        return Fraction(context.power(context.divide(base.numerator, base.denominator), exponent))
    except decimal.DecimalException:
        raise OverflowError from None


def _bits(number: Fraction) -> int:
    return max(number.numerator.bit_length(), number.denominator.bit_length())
