"""Calling machine code that was compiled apart from Numba."""

from typing import Any

from llvmlite import ir
from numba.core import types

from rollmill.sampling.internals.registers import primitive


@primitive
def call_address(_: Any, function: Any, array: Any) -> Any:
    """Call the function at an address, which takes an array's memory and returns nothing."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = context.make_array(array)(context, builder, args[1]).data
        shape = ir.FunctionType(ir.VoidType(), [data.type])
        builder.call(builder.inttoptr(args[0], shape.as_pointer()), [data])

    return types.void(function, array), emit
