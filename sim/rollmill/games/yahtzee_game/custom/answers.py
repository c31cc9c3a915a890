"""Turning whatever a strategy returns into one integer.

Numba wants all of a function's `return`s to have one type, but people return a list here and a
tuple there. So a compiler pass wraps each returned value in `dice_answer` or `box_answer`.
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
from numba.core import compiler, compiler_machinery, ir, ir_utils, types, untyped_passes
from numba.extending import intrinsic

from rollmill.games.yahtzee_game.custom.boxes import box_number
from rollmill.games.yahtzee_game.custom.structs import implements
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


def _read_dice(answer: Any) -> Any:
    code: Any = 0
    for place, die in enumerate(answer):
        if place >= 5 or not 1 <= die <= 6:
            return NOT_DICE
        code += 1 << _COUNT_BITS * (np.int64(die) - 1)
    return code


@implements(dice_answer)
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


@implements(box_answer)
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
    assignments: dict[str, list[tuple[Any, Any]]] = defaultdict(list)
    mentions: Counter[str] = Counter()
    for block in function.blocks.values():
        for statement in block.body:
            mentions.update(variable.name for variable in statement.list_vars())
            if isinstance(statement, ir.Assign):
                assignments[statement.target.name].append((block, statement))

    def wrapped(value: Any, block: Any, user: Any) -> Any:
        """Return a variable with the reading of `value`, for the statement `user` in `block`."""
        sources = assignments[value.name]
        if mentions[value.name] == len(sources) + 1:
            if value.is_temp and all(isinstance(source.value, ir.Var) for _, source in sources):
                # The arms of a conditional expression may differ in type too.
                for origin, source in sources:
                    source.value = wrapped(source.value, origin, source)
                return value
            for _, source in sources:
                if getattr(source.value, "op", None) == "build_list" and not source.value.items:
                    # Numba cannot give `[]` a type.
                    source.value = ir.Const((), source.loc)
        reader, answer = (block.scope.make_temp(user.loc) for _ in range(2))
        place = next(place for place, statement in enumerate(block.body) if statement is user)
        block.body[place:place] = [
            ir.Assign(ir.Global(read.__name__, read, user.loc), reader, user.loc),
            ir.Assign(ir.Expr.call(reader, [value], (), user.loc), answer, user.loc),
        ]
        return answer

    for block in function.blocks.values():
        if isinstance(block.terminator, ir.Return):
            # A return comes as `result = cast(value)`, then `return result`.
            for origin, result in assignments[block.terminator.value.name]:
                result.value.value = wrapped(result.value.value, origin, result)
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
