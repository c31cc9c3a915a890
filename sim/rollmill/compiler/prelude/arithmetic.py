"""The builtins and the functions of `math` that take numbers."""

import math
import operator
from typing import Any

from rollmill.compiler.front.context import RAISES, Context
from rollmill.compiler.front.intrinsics import (
    count_bits,
    greater,
    has_numpy,
    intrinsic,
    is_float,
    is_number,
    machine,
    real,
    refuse,
    stands_for,
    truncated,
    whole,
    within,
)
from rollmill.compiler.front.types import Value, known
from rollmill.compiler.prelude.formats import number_in

_MOST_DECIMALS = 15


def _finite(value: float) -> float:
    """Python raises where the C library gives NaN or infinity."""
    if not abs(value) < math.inf:
        raise ValueError
    return value


def _through_c(name: str, *operands: float) -> float:
    return _finite(machine(name, *operands))


def _stand_in_for_c(name: str) -> None:
    def write(t: Context, /, *values: Value) -> Value:
        if len(values) != 1 + (name in ("pow", "fmod", "copysign", "atan2")):
            t.bail(RAISES)
        return t.call(known(_through_c), known(name), *values)

    stands_for(getattr(math, name))(intrinsic(write))


for _name in ("sqrt", "fabs", "exp", "expm1", "log2", "log10", "log1p", "pow", "fmod", "copysign"):
    _stand_in_for_c(_name)
for _name in ("erf", "erfc", "exp2", "cbrt"):
    _stand_in_for_c(_name)
for _name in ("sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh"):
    _stand_in_for_c(_name)


@stands_for(math.log)
def _log(value: float, /, *base: float) -> float:
    if len(base) == 0:
        return _through_c("log", value)
    (only,) = base
    return _log(value) / _log(only)


@stands_for(bool)
def _bool(value: Any, /) -> bool:
    return True if value else False  # noqa: SIM210 - this is what `bool` is made of


@stands_for(int)
def _int(value: Any, /) -> Any:
    return number_in(value) if type(value) is str else _truncate(value)


@stands_for(math.trunc)
def _truncate(value: Any, /) -> Any:
    return truncated(value) if is_float(value) else whole(value)


@stands_for(float)
def _float(value: Any, /) -> Any:
    return real(value)


@stands_for(math.floor)
def _floor(value: Any, /) -> Any:
    return truncated(machine("floor", value)) if is_float(value) else whole(value)


@stands_for(math.ceil)
def _ceil(value: Any, /) -> Any:
    return truncated(machine("ceil", value)) if is_float(value) else whole(value)


@stands_for(abs)
def _abs(value: Any, /) -> Any:
    if is_float(value):
        return machine("fabs", value)
    return greater(greater(+value, -whole(value)), 0)


@stands_for(round)
def _round(number: Any, ndigits: int | None = None) -> Any:
    if ndigits is None:
        return truncated(machine("rint", number)) if is_float(number) else whole(number)
    if not is_float(number):
        return whole(number) if whole(ndigits) >= 0 else _round_whole(number, 10**-ndigits)
    scale = 10 ** within(ndigits, 0, _MOST_DECIMALS)
    scaled = number * scale
    nearest = machine("rint", scaled)
    if not abs(scaled) < 2**51:
        raise OverflowError
    # Python rounds the exact product, which is to one side of a half that only looks like one.
    if abs(scaled - nearest) == 0.5 and (error := machine("fma", number, scale, -scaled)):
        if has_numpy():
            refuse("rounds a float that may be NumPy's")
        nearest = machine("ceil", scaled) if error > 0 else machine("floor", scaled)
    return nearest / scale


def _round_whole(number: int, unit: int) -> int:
    units, rest = number // unit, number % unit
    return unit * (units + (2 * rest > unit or (2 * rest == unit and units % 2 == 1)))


@stands_for(divmod)
def _divmod(one: Any, other: Any, /) -> tuple[Any, Any]:
    if not (is_number(one) and is_number(other)):
        refuse("uses divmod on", one, other)
    return one // other, one % other


@stands_for((operator, "mod"))
def _float_modulo(one: Any, other: Any) -> float:
    rest = _through_c("fmod", one, other)
    if rest == 0:
        return 0.0 if other > 0 else -0.0
    return rest + real(other) if (rest < 0) != (other < 0) else rest


@stands_for((operator, "floordiv"))
def _float_quotient(one: Any, other: Any) -> Any:
    rest = _through_c("fmod", one, other)
    # This is a whole number, but for rounding.
    quotient = (one - rest) / other - (rest != 0 and (rest < 0) != (other < 0))
    if not abs(quotient) < 2**50:
        raise OverflowError
    return machine("rint", quotient) if quotient else 0.0 * (one / other)


@stands_for((operator, "pow"))
def _power(base: Any, exponent: Any, /) -> Any:
    if not (is_number(base) and is_number(exponent)):
        refuse("raises to a power", base, exponent)
    if is_float(base) or is_float(exponent) or exponent < 0:
        if has_numpy() and not (is_float(base) or is_float(exponent)):
            refuse("raises to a negative power a number that may be NumPy's")
        return _through_c("pow", base, exponent)
    if exponent == 2:
        return whole(base) * whole(base)
    result = 1
    for _ in range(exponent):
        result *= base
    return result


@stands_for(pow)
def _power_function(base: Any, exp: Any) -> Any:
    return base**exp


@stands_for(math.gcd)
def _gcd(one: Any, other: Any, /) -> Any:
    one, other = abs(whole(one)), abs(whole(other))
    while other:
        one, other = other, one % other
    return one


@stands_for(math.isqrt)
def _isqrt(value: int, /) -> int:
    return int(math.sqrt(within(value, 0, 2**52)))


@stands_for(math.isnan)
def _isnan(value: float, /) -> bool:
    return bool(real(value) != real(value))


@stands_for(math.isfinite)
def _isfinite(value: float, /) -> bool:
    return bool(abs(real(value)) < math.inf)


@stands_for(math.isclose)
def _isclose(a: float, b: float, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    if rel_tol < 0 or abs_tol < 0:
        raise ValueError
    a, b = _finite(real(a)), _finite(real(b))
    return abs(b - a) <= max(abs(rel_tol * b), abs(rel_tol * a), abs_tol)


@stands_for(math.radians)
def _radians(degrees: float, /) -> Any:
    return real(degrees) * (math.pi / 180)


@stands_for(math.degrees)
def _degrees(radians: float, /) -> Any:
    return real(radians) * (180 / math.pi)


@stands_for((float, "is_integer"))
def _is_integer(value: float) -> bool:
    return bool(machine("floor", _finite(value)) == value)


@stands_for(math.isinf)
def _isinf(value: float, /) -> bool:
    return bool(abs(real(value)) == math.inf)


@stands_for((int, "bit_length"))
def _bit_length(value: int) -> Any:
    return 64 - count_bits("ctlz", abs(value))


@stands_for((int, "bit_count"))
def _bit_count(value: int) -> Any:
    return count_bits("ctpop", abs(value))
