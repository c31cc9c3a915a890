"""One trial of a game in the IR: calling its function, and coding what that returns.

An outcome is coded as a tag, which stands for a metric and a type of value, and 64 bits.
"""

import struct
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from rollmill.compiler import ir
from rollmill.compiler.front.branches import spread
from rollmill.compiler.front.constants import constants_in
from rollmill.compiler.front.containers import get_item, length
from rollmill.compiler.front.context import Context
from rollmill.compiler.front.memory import pack_tuple
from rollmill.compiler.front.numbers import as_whole, within
from rollmill.compiler.front.tabulating import tabulate
from rollmill.compiler.front.translation import translate
from rollmill.compiler.front.types import Bool, Float, Int, Value, ir_type, known, python_type
from rollmill.compiler.prelude.texts import packed, unpacked
from rollmill.games.own.compiled import prelude
from rollmill.games.own.compiled.deciding import CompiledDecisions
from rollmill.games.own.returns import RESULT, outcome_of
from rollmill.usercode.current import CURRENT
from rollmill.usercode.failures import Place

# By name, the least and the most that some arguments can be. Each is an int, a float or a bool.
Varying: TypeAlias = Mapping[str, tuple[Any, Any]]

_UNUSUAL = "returns something unusual"
# Mixed into a float's bits, so that none is small: 0.0 would be, and a branch would guess wrong.
FLOAT_MASK = 0x7FF8 << 48


class OutcomeTag(NamedTuple):
    metric: int
    name: Callable[[int], str]

    @property
    def type(self) -> type | None:
        """`int` or `bool` if the bits are the number itself, and `float` if they are its bits with
        `FLOAT_MASK` mixed in. None if only `name` can read them."""
        return _NUMBER_TYPES.get(self.name)


class CompiledTrial(NamedTuple):
    # It returns a struct, with a (tag, bits) struct for each metric. For the explorer these have a
    # third field: a float outcome is there as it is, and its bits are 0.
    function: ir.Function
    # Tag n is at place n - 1.
    tags: list[OutcomeTag]


def translate_trial(
    function: Callable[..., Any],
    arguments: Mapping[str, Any],
    metrics: tuple[str, ...],
    at: Place,
    decisions: CompiledDecisions | None = None,
    is_explored: bool = False,
    varying: Varying | None = None,
) -> CompiledTrial:
    """Arguments are worked in as constants, but those that are `varying` become parameters."""
    settings = known((decisions or CompiledDecisions(None)).write), known(is_explored)
    tags: list[OutcomeTag] = []

    def trial(t: Context) -> Value:
        tags.clear()
        keywords = {name: known(value) for name, value in arguments.items()}
        keywords |= {name: _parameter(t, *ends) for name, ends in (varying or {}).items()}
        chance = t.call(known(prelude.new_chance), *settings)
        CURRENT.set(chance)
        returned = t.call(known(function), chance, keywords=keywords)
        return spread(t, partial(_keys, t, metrics, partial(_key, t, tags, is_explored)), returned)

    return CompiledTrial(translate(trial, at), tags)


def _parameter(t: Context, least: Any, most: Any) -> Value:
    type_ = t.inferred.type_of([least, most])
    t.code.function.entry.parameters.append(parameter := ir.BlockParameter(ir_type(type_)))
    return Value(type_, parameter)


def start_of(function: Callable[..., Any]) -> Place:
    inner = getattr(function, "func", function)
    code = getattr(inner, "__code__", None) or getattr(type(inner).__call__, "__code__", None)
    return Place(code.co_filename, code.co_firstlineno) if code else Place("game", 1)


def _keys(
    t: Context, metrics: tuple[str, ...], key: Callable[..., Value], returned: Value
) -> Value:
    """Return each metric's tag and bits. All checks come before anything is counted."""
    constants = constants_in(returned)
    is_dict = python_type(returned.type) is dict or any(type(each) is dict for each in constants)
    if is_dict:
        within(t, as_whole(t, length(t, returned)), len(metrics), len(metrics), _UNUSUAL)
        values = [get_item(t, returned, known(metric)) for metric in metrics]
    elif metrics == (RESULT,):
        values = [returned]
    else:
        t.bail(_UNUSUAL)
    keys = [spread(t, partial(key, at), value) for at, value in enumerate(values)]
    return pack_tuple(t, keys)


def _key(t: Context, tags: list[OutcomeTag], is_explored: bool, metric: int, value: Value) -> Value:
    name: Callable[[int], str]
    real = ir.operand(0.0)
    match value.type:
        case _ if is_explored and value.is_known and _is_plain_number(value.constant):
            # So that a total which starts as a constant is a number on every path.
            general = Float() if type(value.constant) is float else Int()
            return _key(t, tags, True, metric, Value(general, ir.operand(value.constant)))
        case Int():
            bits, name = value.ir, str
        case Bool():
            bits, name = as_whole(t, value).ir, _bool_name
        case Float() if is_explored:
            bits, real, name = ir.operand(0), value.ir, _float_name
        case Float():
            size = t.code.op("math", value.ir, detail="fabs")
            t.guard(t.code.op("flt", size, 1e300), _UNUSUAL)
            bits, name = (
                t.code.op("xor", t.code.op("float_bits", value.ir), FLOAT_MASK),
                _float_name,
            )
        case _ if python_type(value.type) is str and not constants_in(value):
            bits, name = as_whole(t, t.call(known(packed), value)).ir, unpacked
        case _ if constants := constants_in(value):
            tabulate(t, lambda each: bool(outcome_of(each) or True), value)
            bits = ir.operand(0) if value.is_known else value.ir
            name = partial(_constant_name, constants)
        case _:
            t.bail(_UNUSUAL)
    tags.append(OutcomeTag(metric, name))
    coded = [Value(Int(), ir.operand(len(tags))), Value(Int(), bits)]
    return pack_tuple(t, [*coded, Value(Float(), real)] if is_explored else coded)


def _is_plain_number(constant: Any) -> bool:
    return type(constant) in (int, float) and abs(constant) < 2**53


def _constant_name(constants: list[Any], bits: int) -> str:
    return outcome_of(constants[bits])


def _float_name(bits: int) -> str:
    return outcome_of(struct.unpack("d", struct.pack("q", bits ^ FLOAT_MASK))[0])


def _bool_name(bits: int) -> str:
    return outcome_of(bool(bits))


_NUMBER_TYPES: dict[object, type] = {str: int, _bool_name: bool, _float_name: float}
