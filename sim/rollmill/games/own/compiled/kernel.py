"""Writing a game's kernel: one trial, and the counting of what it returns."""

import struct
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from rollmill.compiler.front.assembly import Exit
from rollmill.compiler.front.branches import spread
from rollmill.compiler.front.containers import get_item, length
from rollmill.compiler.front.context import Context
from rollmill.compiler.front.memory import pack_tuple, unpack_tuple
from rollmill.compiler.front.numbers import as_whole, within
from rollmill.compiler.front.tabulating import constants_in, tabulate
from rollmill.compiler.front.translation import translate
from rollmill.compiler.front.types import Bool, Float, Int, Value, known, python_type
from rollmill.compiler.prelude.texts import packed, unpacked
from rollmill.games.own.compiled.prelude import new_chance
from rollmill.games.own.compiled.skeleton import TALLY_STATE, around
from rollmill.games.own.returns import RESULT, outcome_of
from rollmill.usercode.failures import Place

_UNUSUAL = "returns something unusual"
# Mixed into a float's bits, so that none is small: 0.0 would be, and a branch would guess wrong.
_NAN = 0x7FF8 << 48


class Lane(NamedTuple):
    metric: int
    name: Callable[[int], str]


@dataclass(frozen=True)
class Kernel:
    assembly: str
    # Lane n is at place n - 1.
    lanes: list[Lane]
    exits: list[Exit]


def write_kernel(
    function: Callable[..., Any], arguments: Mapping[str, Any], metrics: tuple[str, ...], at: Place
) -> Kernel:
    lanes: list[Lane] = []

    def trial(t: Context) -> None:
        lanes.clear()
        keywords = {name: known(value) for name, value in arguments.items()}
        returned = t.call(known(function), t.call(known(new_chance)), keywords=keywords)
        keys = spread(t, partial(_keys, t, metrics, lanes), returned)
        for place, key in enumerate(unpack_tuple(t, keys)):
            lane, bits = (as_whole(t, part).ir for part in unpack_tuple(t, key))
            arguments_ir = f"i64 {lane}, i64 {bits}, i64 {len(metrics)}, i64 {place}"
            t.code.do(f"call void @tally({TALLY_STATE}, {arguments_ir})")
        t.code.do("br label %played")

    code = translate(trial, at)
    return Kernel(f"{around(code.body())}\n{code.preamble()}", lanes, code.exits)


def _keys(t: Context, metrics: tuple[str, ...], lanes: list[Lane], returned: Value) -> Value:
    """Return each metric's lane and bits. All checks come before anything is counted."""
    constants = constants_in(returned)
    is_dict = python_type(returned.kind) is dict or any(type(each) is dict for each in constants)
    if is_dict:
        within(t, as_whole(t, length(t, returned)), len(metrics), len(metrics), _UNUSUAL)
        values = [get_item(t, returned, known(metric)) for metric in metrics]
    elif metrics == (RESULT,):
        values = [returned]
    else:
        t.bail(_UNUSUAL)
    keys = [spread(t, partial(_key, t, lanes, at), value) for at, value in enumerate(values)]
    return pack_tuple(t, keys)


def _key(t: Context, lanes: list[Lane], metric: int, value: Value) -> Value:
    name: Callable[[int], str]
    match value.kind:
        case Int():
            bits, name = value.ir, str
        case Bool():
            bits, name = as_whole(t, value).ir, lambda bits: outcome_of(bool(bits))
        case Float():
            size = t.code.call("double", "llvm.fabs.f64", value.typed)
            t.guard(t.code.get(f"fcmp olt double {size}, 1.0e300"), _UNUSUAL)
            bits = t.code.get(f"bitcast {value.typed} to i64")
            bits, name = t.code.get(f"xor i64 {bits}, {_NAN}"), _float_name
        case _ if python_type(value.kind) is str and not value.is_known:
            bits, name = as_whole(t, t.call(known(packed), value)).ir, unpacked
        case _ if constants := constants_in(value):
            tabulate(t, lambda each: bool(outcome_of(each) or True), value)
            bits, name = "0" if value.is_known else value.ir, lambda at: outcome_of(constants[at])
        case _:
            t.bail(_UNUSUAL)
    lanes.append(Lane(metric, name))
    return pack_tuple(t, [known(len(lanes)), Value(Int(), bits)])


def _float_name(bits: int) -> str:
    return outcome_of(struct.unpack("d", struct.pack("q", bits ^ _NAN))[0])
