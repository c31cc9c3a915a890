"""Turning whatever a strategy returns into one integer.

Numba wants all of a function's `return`s to have one type, but people return a list here and a
tuple there. So a compiler pass wraps each returned value in `dice_answer` or `box_answer`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba.core import compiler, compiler_machinery, ir, ir_utils, types, untyped_passes
from numba.extending import intrinsic, overload

from rollmill.games.yahtzee_game.custom.boxes import box_number
from rollmill.games.yahtzee_game.rules import FACES, Dice

NOTHING, WRONG_TYPE, NOT_DICE = -1, -2, -3

_COUNT_BITS = 3


def dice_code(dice: Dice) -> int:
    """Return what `dice_answer` makes of these dice: three bits for the count of each face."""
    return sum(1 << _COUNT_BITS * (die - 1) for die in dice)


def dice_of(code: int) -> Dice:
    counts = {face: (code >> _COUNT_BITS * (face - 1)) % 2**_COUNT_BITS for face in FACES}
    return tuple(face for face in FACES for _ in range(counts[face]))


def dice_answer(answer: Any) -> int:
    """In compiled code, return the `dice_code` of some dice, or a negative fault."""
    raise NotImplementedError


def box_answer(answer: Any) -> int:
    """In compiled code, return a box's number, NO_BOX, or a negative fault."""
    raise NotImplementedError


def _read_dice(answer: Any) -> int:
    code = size = 0
    for die in answer:
        size += 1
        if size > 5 or not 1 <= die <= 6:
            return NOT_DICE
        code += 1 << _COUNT_BITS * (np.int64(die) - 1)
    return code


@overload(dice_answer, strict=False)
def _dice_answer(answer: Any) -> Callable[[Any], Any]:
    if isinstance(answer, types.NoneType):
        return lambda answer: NOTHING
    if isinstance(answer, types.Optional):
        return lambda answer: NOTHING if answer is None else dice_answer(_present(answer))
    if isinstance(answer, types.BaseTuple) and len(answer) == 0:
        return lambda answer: 0
    iterable = isinstance(answer, types.IterableType)
    if iterable and isinstance(answer.iterator_type.yield_type, types.Integer):
        return _read_dice
    return lambda answer: WRONG_TYPE


@overload(box_answer, strict=False, prefer_literal=True)
def _box_answer(answer: Any) -> Callable[[Any], Any]:
    if isinstance(answer, types.NoneType):
        return lambda answer: NOTHING
    if isinstance(answer, types.Optional):
        return lambda answer: NOTHING if answer is None else box_answer(_present(answer))
    if isinstance(answer, types.Integer | types.StringLiteral | types.UnicodeType):
        return lambda answer: box_number(answer)
    return lambda answer: WRONG_TYPE


def _type_present(_: Any, optional: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        context.nrt.incref(builder, optional.type, args[0])
        return args[0]

    return optional.type(optional.type), emit


_present: Callable[[Any], Any] = intrinsic(_type_present)


def _wrap_returns(function: Any, read: Callable[[Any], int]) -> None:
    for block in function.blocks.values():
        if not isinstance(block.terminator, ir.Return):
            continue
        # A return comes as `result = cast(value)`, then `return result`.
        cast = block.body[-2].value
        made = ir_utils.guard(ir_utils.get_definition, function, cast.value)
        is_fresh = len(block.body) > 2 and getattr(block.body[-3], "value", None) is made
        if is_fresh and getattr(made, "op", None) == "build_list" and not made.items:
            # Numba cannot give `[]` a type.
            block.body[-3].value = ir.Const((), cast.loc)
        reader, answer = (block.scope.make_temp(cast.loc) for _ in range(2))
        block.body[-2:-2] = [
            ir.Assign(ir.Global(read.__name__, read, cast.loc), reader, cast.loc),
            ir.Assign(ir.Expr.call(reader, [cast.value], (), cast.loc), answer, cast.loc),
        ]
        cast.value = answer
    function._definitions = ir_utils.build_definitions(function.blocks)


def _compiler_for(read: Callable[[Any], int]) -> type:
    class WrapReturns(compiler_machinery.FunctionPass):  # type: ignore[misc]
        _name = f"rollmill_{read.__name__}"

        def __init__(self) -> None:
            super().__init__()

        def run_pass(self, state: Any) -> bool:
            _wrap_returns(state.func_ir, read)
            return True

    class Compiler(compiler.CompilerBase):  # type: ignore[misc]
        def define_pipelines(self) -> list[Any]:
            pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
            pipeline.add_pass_after(WrapReturns, untyped_passes.IRProcessing)
            pipeline.finalize()
            return [pipeline]

    compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)(WrapReturns)
    return Compiler


KEEP_COMPILER, BOX_COMPILER = _compiler_for(dice_answer), _compiler_for(box_answer)
