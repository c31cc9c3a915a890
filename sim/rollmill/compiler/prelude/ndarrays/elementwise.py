"""Operators and functions that work on each item of an array, with NumPy's broadcasting."""

import math
import operator
from typing import Any

import numpy as np

from rollmill.compiler.front.intrinsics import (
    greater,
    is_float,
    is_number,
    lesser,
    machine,
    meet_numpy,
    refuse,
    stands_for,
    tabulated,
)
from rollmill.compiler.prelude.ndarrays.storage import (
    array_method,
    as_array,
    cell,
    converted,
    new_array,
    set_cell,
    type_of_number,
    view,
    wider,
)

_COMPARISONS = (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge)
_BITWISE = (operator.and_, operator.or_, operator.xor)
_ARITHMETIC = (operator.add, operator.sub, operator.mul, operator.truediv, operator.floordiv)
_ARITHMETIC += (operator.mod, operator.pow)  # type: ignore[assignment]
_ON_BOOLEANS = {operator.add: operator.or_, operator.mul: operator.and_}


def operand(value: Any) -> Any:
    return value if is_number(value) else as_array(value)


def item_type(value: Any) -> Any:
    return type_of_number(value) if is_number(value) else value.item_type


def _shape(value: Any) -> tuple[int, int, int]:
    return (0, 1, 1) if is_number(value) else (value.ndim, value.rows, value.columns)


def _common(one: Any, other: Any) -> tuple[int, int, int]:
    return max(one[0], other[0]), _longer(one[1], other[1]), _longer(one[2], other[2])


def _longer(one: int, other: int) -> int:
    return other if one == 1 else one


def stretched(value: Any, rows: int, columns: int) -> Any:
    """Broadcast an array to a shape, by taking no step along an axis whose length is 1."""
    if is_number(value):
        return value
    if (value.rows != rows and value.rows != 1) or (
        value.columns != columns and value.columns != 1
    ):
        raise ValueError
    steps = 0 if value.rows == 1 else value.row_step, 0 if value.columns == 1 else value.column_step
    return view(value, 2, value.start, (rows, columns), steps, value.is_in_row_order)


def at(value: Any, row: int, column: int) -> Any:
    return value if is_number(value) else cell(value, row, column)


def _in_row_order(value: Any) -> bool:
    return bool(is_number(value) or value.is_in_row_order)


def apply(function: Any, result_type: Any, a: Any, b: Any = 0, c: Any = 0) -> Any:
    """Return the array of `function(a, b, c)` for the items of up to three operands."""
    meet_numpy()
    ndim, rows, columns = _common(_common(_shape(a), _shape(b)), _shape(c))
    if ndim == 0:
        return converted(function(a, b, c), result_type)
    in_order = _in_row_order(a) and _in_row_order(b) and _in_row_order(c)
    made = new_array(ndim, rows, columns, result_type, in_order)
    a, b, c = stretched(a, rows, columns), stretched(b, rows, columns), stretched(c, rows, columns)
    for i in range(made.rows):
        for j in range(made.columns):
            set_cell(made, i, j, function(at(a, i, j), at(b, i, j), at(c, i, j)))
    return made


@stands_for((np.ndarray, "operate"))
def operate(operation: Any, one: Any, other: Any) -> Any:
    if operation is operator.matmul:
        return np.dot(as_array(one), as_array(other))
    one, other = operand(one), operand(other)
    common = wider(item_type(one), item_type(other))
    if operation in _COMPARISONS:
        return apply(lambda a, b, _: operation(a, b), bool, one, other)
    if operation is operator.truediv:
        return apply(lambda a, b, _: float(a) / float(b), float, one, other)
    if common is bool and operation not in _BITWISE:
        operation = _ON_BOOLEANS[operation]
    if operation is operator.pow and common is float:
        return _float_power(one, other)
    return apply(lambda a, b, _: operation(common(a), common(b)), common, one, other)


def _float_power(base: Any, exponent: Any) -> Any:
    """NumPy has short cuts for a few exponents, which differ between its versions."""
    if is_number(exponent) and not is_number(base) and item_type(base) is float:
        if exponent == 2:
            return apply(lambda a, *_: a * a, float, base)
        if exponent == 0.5:
            return np.sqrt(base)
    return apply(_power, float, base, exponent)


def _power(base: float, exponent: float, _: int) -> Any:
    if exponent == 0 or exponent == 1:
        return float(base) if exponent else 1.0
    return _of_numpy("numpy.power", base, exponent, exponent not in (-1, 0.5, 2))


def _of_numpy(name: str, first: float, second: Any = None, is_safe: bool = True) -> Any:
    """Call NumPy's own code for a function, whose last digit may differ from the C library's."""
    result = machine(name, first) if second is None else machine(name, first, second)
    if not (is_safe and abs(result) < math.inf):
        raise ValueError
    return result


def _in_place(operation: Any, name: str) -> None:
    @array_method(f"__i{name}__")
    def update(array: Any, other: Any) -> Any:
        result = operate(operation, array, other)
        if result.item_type is not array.item_type or result.shape != array.shape:
            raise TypeError
        array[:] = result
        return array

    stands_for(getattr(np, _UFUNC_NAMES.get(name, name)))(lambda a, b, /: operate(operation, a, b))


_UFUNC_NAMES = {"sub": "subtract", "mul": "multiply", "truediv": "divide", "pow": "power"}
_UFUNC_NAMES |= {"floordiv": "floor_divide", "and": "bitwise_and", "or": "bitwise_or"}
_UFUNC_NAMES |= {"xor": "bitwise_xor"}
for _operation in (*_ARITHMETIC, *_BITWISE):
    _in_place(_operation, _operation.__name__.rstrip("_"))


@array_method("__neg__")
def _negative(array: Any) -> Any:
    return apply(lambda a, *_: -a, array.item_type, array)


@array_method("__invert__")
def _inverse(array: Any) -> Any:
    return apply(lambda a, *_: not a if array.item_type is bool else ~a, array.item_type, array)


@stands_for(np.abs, (np.ndarray, "abs"))
def _absolute(x: Any, /) -> Any:
    x = operand(x)
    return apply(lambda a, *_: a if item_type(x) is bool else abs(a), item_type(x), x)


@stands_for(np.sign)
def _sign(x: Any, /) -> Any:
    x = _not_boolean(x)
    return apply(lambda a, *_: 1 if ordinary(a) > 0 else -1 if a < 0 else 0, item_type(x), x)


@stands_for(np.square)
def _square(x: Any, /) -> Any:
    x = _not_boolean(x)
    return apply(lambda a, *_: a * a, item_type(x), x)


def _not_boolean(x: Any) -> Any:
    x = operand(x)
    return refuse("does arithmetic on NumPy's booleans") if item_type(x) is bool else x


def _stand_in_for_real(name: str, function: str) -> None:
    @stands_for(getattr(np, name))
    def each(x: Any, /) -> Any:
        return apply(lambda a, *_: _of_numpy(function, a), float, _not_boolean(x))


_stand_in_for_real("sqrt", "sqrt")
for _name in ("exp", "expm1", "log", "log2", "log10", "log1p", "sin", "cos", "tan", "tanh"):
    _stand_in_for_real(_name, f"numpy.{_name}")


def _stand_in_for_rounding(function: Any, name: str) -> None:
    keeps_wholes = function(np.zeros(1, int)).dtype == int

    @stands_for(function)
    def each(x: Any, /) -> Any:
        x = _not_boolean(x)
        result_type = int if keeps_wholes and item_type(x) is int else float
        return apply(lambda a, *_: machine(name, a), result_type, x)


for _function in (np.floor, np.ceil, np.trunc, np.rint):
    _stand_in_for_rounding(_function, _function.__name__)


@stands_for(np.round, np.around, (np.ndarray, "round"))
def _round(a: Any, decimals: int = 0) -> Any:
    a, scale = _not_boolean(a), _scale(decimals)
    return apply(
        lambda x, *_: machine("rint", x * scale) / scale if is_float(x) else x, item_type(a), a
    )


_scale = tabulated(lambda decimals: float(10 ** range(16).index(decimals)))


def ordinary(number: Any) -> Any:
    """NumPy lets NaN win a comparison, which is left to it."""
    return refuse("compares NaN") if is_float(number) and number != number else number


def larger(one: Any, other: Any, is_max: bool = True) -> Any:
    if not (is_float(one) or is_float(other)):
        return greater(int(one), int(other)) if is_max else lesser(int(one), int(other))
    one, other = ordinary(float(one)), ordinary(float(other))
    # Which of 0.0 and -0.0 NumPy picks depends on the processor.
    if one == other and math.copysign(1, one) != math.copysign(1, other):
        raise ValueError
    return one if (one > other) == is_max else other


def _extremes(one: Any, other: Any, is_max: bool) -> Any:
    one, other = operand(one), operand(other)
    common = wider(item_type(one), item_type(other))
    return apply(lambda a, b, _: larger(a, b, is_max), common, one, other)


stands_for(np.maximum)(lambda one, other, /: _extremes(one, other, True))
stands_for(np.minimum)(lambda one, other, /: _extremes(one, other, False))


@stands_for((np.ndarray, "clip"))
def _clip(a: Any, low: Any, high: Any = None, /) -> Any:
    raised = a if low is None else _extremes(a, low, True)
    return raised if high is None and low is not None else _extremes(raised, high, False)


stands_for(np.clip)(lambda a, low, high, /: _clip(a, low, high))


@stands_for(np.where)
def _where(condition: Any, *choices: Any) -> Any:
    if len(choices) == 0:
        return np.nonzero(condition)
    if_so, if_not = choices
    if_so, if_not = operand(if_so), operand(if_not)
    common = wider(item_type(if_so), item_type(if_not))
    if is_number(condition) and is_number(if_so) and is_number(if_not):
        refuse("makes a NumPy array of no dimensions")
    return apply(lambda c, a, b: common(a if c else b), common, operand(condition), if_so, if_not)


@stands_for(np.logical_and)
def _both(one: Any, other: Any, /) -> Any:
    return apply(lambda a, b, _: bool(a) & bool(b), bool, operand(one), operand(other))


@stands_for(np.logical_or)
def _either(one: Any, other: Any, /) -> Any:
    return apply(lambda a, b, _: bool(a) | bool(b), bool, operand(one), operand(other))


@stands_for(np.logical_not)
def _neither(x: Any, /) -> Any:
    return apply(lambda a, *_: not a, bool, operand(x))


@stands_for(np.isin)
def _is_in(element: Any, test_elements: Any) -> Any:
    among = as_array(test_elements)
    return apply(lambda a, *_: any(a == b for b in among.flat), bool, as_array(element))
