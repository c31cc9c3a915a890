"""Letting compiled code call NumPy's own machine code for functions such as `np.exp`.

NumPy has vectorised versions of these, whose last digit often differs from the C library's. A
ufunc keeps a pointer to its loop for each type. This wraps the loop for floats as a function of
one item, and gives that to LLVM under a name such as `numpy.exp`.
"""

import ctypes
from functools import cache
from itertools import product

import numpy as np

from rollmill.sampling.internals.machine_code import MachineCode, add_symbol

PREFIX = "numpy."
# Its first two operands are tuples of floats. Those of all other functions are floats.
MATRIX_PRODUCT = "numpy.matmul"
# The whole of a product is worked out again for each of its items, so it must be small.
LARGEST_PRODUCT = 64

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


# One item of a product of matrices, which BLAS adds up in an order of its own.
_PRODUCT = """
declare void @{name}.loop(ptr, ptr, ptr, ptr)
define double @{name}(ptr %first, i64 %size, ptr %second, i64 %other, double %rows, double %at) {{
  %result = alloca [{most} x double]
  %operands = alloca [3 x ptr]
  %sizes = alloca [4 x i64]
  %steps = alloca [9 x i64]
  %one = insertvalue [3 x ptr] undef, ptr %first, 0
  %two = insertvalue [3 x ptr] %one, ptr %second, 1
  %three = insertvalue [3 x ptr] %two, ptr %result, 2
  store [3 x ptr] %three, ptr %operands
  %m = fptosi double %rows to i64
  %n = udiv i64 %size, %m
  %p = udiv i64 %other, %n
  %with.m = insertvalue [4 x i64] [i64 1, i64 0, i64 0, i64 0], i64 %m, 1
  %with.n = insertvalue [4 x i64] %with.m, i64 %n, 2
  %with.p = insertvalue [4 x i64] %with.n, i64 %p, 3
  store [4 x i64] %with.p, ptr %sizes
  %n.bytes = mul i64 %n, 8
  %p.bytes = mul i64 %p, 8
  %a = insertvalue [9 x i64] [i64 0, i64 0, i64 0, i64 0, i64 8, i64 0, i64 8, i64 0, i64 8],
    i64 %n.bytes, 3
  %b = insertvalue [9 x i64] %a, i64 %p.bytes, 5
  %c = insertvalue [9 x i64] %b, i64 %p.bytes, 7
  store [9 x i64] %c, ptr %steps
  call void @{name}.loop(ptr %operands, ptr %sizes, ptr %steps, ptr null)
  %place = fptosi double %at to i64
  %item = getelementptr double, ptr %result, i64 %place
  %value = load double, ptr %item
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
    add_symbol(f"{name}.loop", layout.loops[number])
    parameters = ", ".join(f"double %x{place}" for place in range(count))
    wrapper = _PRODUCT if ufunc is np.matmul else _WRAPPER
    blanks = {"parameters": parameters, "count": count, "last": count - 1, "most": LARGEST_PRODUCT}
    code = MachineCode(wrapper.format(name=name, **blanks))
    address = ctypes.cast(code.function(name, 0), ctypes.c_void_p).value or 0
    if not _matches(ufunc, address):
        return None
    add_symbol(name, address)
    return code


def _matches(ufunc: np.ufunc, address: int) -> bool:
    if ufunc is not np.matmul:
        function = ctypes.CFUNCTYPE(ctypes.c_double, *[ctypes.c_double] * ufunc.nin)(address)
        samples = [_SAMPLES] * ufunc.nin
        return bool(list(map(function, *samples)) == ufunc(*samples).tolist())
    shape = ctypes.CFUNCTYPE(ctypes.c_double, *[ctypes.c_void_p] * 4, *[ctypes.c_double] * 2)
    for m, n, p in product((1, 2, 7), (2, 5, 27), (1, 3, 6)):
        a, b = _SAMPLES[: m * n].reshape(m, n).copy(), _SAMPLES[: n * p].reshape(n, p) / 3
        operands = a.ctypes.data, a.size, b.ctypes.data, b.size
        found = [shape(address)(*operands, m, place) for place in range(m * p)]
        a, b = a.squeeze(), b.squeeze()
        if not found == np.ravel(a @ b).tolist() == np.ravel(np.dot(a, b)).tolist():
            return False
    return True
