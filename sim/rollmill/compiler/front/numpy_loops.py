"""Letting compiled code call NumPy's own machine code for functions such as `np.exp`.

NumPy has vectorised versions of these, whose last digit often differs from the C library's. A
ufunc keeps a pointer to its loop for each type. This wraps the loop for floats as a function of
one item, and gives that to LLVM under a name such as `numpy.exp`.
"""

import ctypes
from functools import cache

import numpy as np
from llvmlite import binding as llvm

from rollmill.sampling.internals.machine_code import MachineCode

PREFIX = "numpy."

_WRAPPER = """
declare void @{name}.loop(ptr, ptr, ptr, ptr)
@{name}.sizes = private constant [4 x i64] [i64 1, i64 8, i64 8, i64 8]
define double @{name}({parameters}) {{
  %first = alloca [8 x double]
  %second = alloca [8 x double]
  %result = alloca [8 x double]
  %operands = alloca [3 x ptr]
  store double %x0, ptr %first
  store double %x{last}, ptr %second
  store ptr %first, ptr %operands
  %at.second = getelementptr ptr, ptr %operands, i64 1
  store ptr %second, ptr %at.second
  %at.result = getelementptr ptr, ptr %operands, i64 {count}
  store ptr %result, ptr %at.result
  %steps = getelementptr i64, ptr @{name}.sizes, i64 1
  call void @{name}.loop(ptr %operands, ptr @{name}.sizes, ptr %steps, ptr null)
  %value = load double, ptr %result
  ret double %value
}}"""


# The product of two rows, which BLAS adds up in an order of its own.
_PRODUCT = """
declare void @{name}.loop(ptr, ptr, ptr, ptr)
define double @{name}(ptr %first, i64 %length, ptr %second, i64 %same) {{
  %result = alloca double
  %operands = alloca [3 x ptr]
  %sizes = alloca [4 x i64]
  %steps = alloca [9 x i64]
  %one = insertvalue [3 x ptr] undef, ptr %first, 0
  %two = insertvalue [3 x ptr] %one, ptr %second, 1
  %three = insertvalue [3 x ptr] %two, ptr %result, 2
  store [3 x ptr] %three, ptr %operands
  %shape = insertvalue [4 x i64] [i64 1, i64 1, i64 1, i64 1], i64 %length, 2
  store [4 x i64] %shape, ptr %sizes
  store [9 x i64] [i64 0, i64 0, i64 0, i64 0, i64 8, i64 8, i64 0, i64 0, i64 0], ptr %steps
  call void @{name}.loop(ptr %operands, ptr %sizes, ptr %steps, ptr null)
  %value = load double, ptr %result
  ret double %value
}}"""
_SAMPLES = np.linspace(0.1, 7.3, 200)


class _UfuncLayout(ctypes.Structure):
    """The first fields of `PyUFuncObject`, which is part of NumPy's C interface."""

    _fields_ = (
        ("header", ctypes.c_byte * object.__basicsize__),
        ("counts", ctypes.c_int * 4),
        ("loops", ctypes.POINTER(ctypes.c_void_p)),
        ("data", ctypes.POINTER(ctypes.c_void_p)),
    )


@cache
def link(name: str) -> MachineCode | None:
    """Make a function such as `numpy.exp` callable. Return None if it does not match NumPy."""
    ufunc = getattr(np, name.removeprefix(PREFIX))
    layout, count = _UfuncLayout.from_address(id(ufunc)), ufunc.nin
    number = ufunc.types.index(f"{'d' * count}->d")
    if layout.counts[0] != count or (layout.data and layout.data[number]):
        return None
    llvm.add_symbol(f"{name}.loop", layout.loops[number])
    parameters = ", ".join(f"double %x{place}" for place in range(count))
    wrapper = _PRODUCT if ufunc is np.matmul else _WRAPPER
    code = MachineCode(
        wrapper.format(name=name, parameters=parameters, count=count, last=count - 1)
    )
    address = ctypes.cast(code.function(name, 0), ctypes.c_void_p).value or 0
    if not _matches(ufunc, address):
        return None
    llvm.add_symbol(name, address)
    return code


def _matches(ufunc: np.ufunc, address: int) -> bool:
    if ufunc is not np.matmul:
        function = ctypes.CFUNCTYPE(ctypes.c_double, *[ctypes.c_double] * ufunc.nin)(address)
        samples = [_SAMPLES] * ufunc.nin
        return bool(list(map(function, *samples)) == ufunc(*samples).tolist())
    function = ctypes.CFUNCTYPE(ctypes.c_double, *[ctypes.c_void_p] * 4)(address)
    rows = (_SAMPLES[start:].copy() for start in range(0, len(_SAMPLES), 7))
    return all(function(*[row.ctypes.data, len(row)] * 2) == np.dot(row, row) for row in rows)
