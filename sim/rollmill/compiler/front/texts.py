"""Making text: f-strings, `str`, `repr`, `format`, `%` and `+`.

Text with few possible values is a table of constants. Other text is at first not made at all, but
stood in for by `Unread`, so `log(f"{name} has {hp} left")` costs nothing if `log` ignores it. Only
if something looks at the text does the next pass build it, letter by letter, in the prelude.
"""

import operator
import re
import string
from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from typing import Any

from rollmill.compiler.front import traits
from rollmill.compiler.front.branches import either, spread
from rollmill.compiler.front.constants import constants_in, has_inert_constants, is_constant
from rollmill.compiler.front.containers import fixed_items
from rollmill.compiler.front.context import RAISES, Context
from rollmill.compiler.front.inference import members_of
from rollmill.compiler.front.methods import call_special, of_type, users_class_of
from rollmill.compiler.front.numbers import Whole, as_whole, number_type
from rollmill.compiler.front.tabulating import MOST_ENTRIES, entries_for, tabulate
from rollmill.compiler.front.types import Bool, Int, Site, Unread, Value, known, python_type

CONVERSIONS: dict[str, Callable[[Any], str]] = {"s": str, "r": repr, "a": ascii}
# Text with no more values than this is made at once.
_FEW = 256
# The numbers whose text comes from a table, if there are too many for one.
_COMMON = range(-256, 768)
_MOST_GROWTHS = 6
_PERCENT = re.compile(r"%%|%(?P<layout>\+?0?\d*(?:\.\d+)?)(?P<type>[sdf])|(?P<other>%)")


def formatted(t: Context, value: Value, convert: Any = None, layout: Value | None = None) -> Value:
    """Write `format(convert(value), layout)`, where `convert` is `str`, `repr`, `ascii` or None."""

    def write(value: Value, layout: Value) -> Value:
        if convert is None:
            return _laid_out(t, value, layout)
        text = _converted(t, value, convert)
        return text if layout == known("") else formatted(t, text, None, layout)

    return spread(t, write, value, layout or known(""))


def _laid_out(t: Context, value: Value, layout: Value) -> Value:
    if text := call_special(t, value, "__format__", layout):
        return of_type(t, text, str)
    if layout == known(""):
        return _converted(t, value, str)
    cls = python_type(value.type)
    is_harmless = cls in (bool, int, float, str) and layout.is_known and _fits(cls, layout.constant)
    return _made(t, format, [value, layout], is_harmless)


def _fits(cls: type, layout: object) -> bool:
    try:
        return bool(format(cls(), layout)) and not layout.endswith("c")  # type: ignore[arg-type, attr-defined]
    except (TypeError, ValueError):
        return False


def _converted(t: Context, value: Value, convert: Any) -> Value:
    if convert is str and python_type(value.type) is str:
        return value
    if cls := users_class_of(t, value):
        has_own_str = issubclass(cls, Enum | BaseException)
        for name in ("__str__",) * (convert is str) + ("__repr__",) * (
            convert is repr or (convert is str and not has_own_str)
        ):
            if text := call_special(t, value, name):
                return of_type(t, text, str)
    if traits.has_inert_repr(value.type):
        return _made(t, convert, [value], True)
    # The items have methods of their own, which must run whether or not the text is read.
    site = t.site("text")
    if not site.is_constant or convert is ascii:
        t.refuse("makes text of a", value)
    t.library((repr, "parts"), value)
    return known(Unread(frozenset([site])))


def _made(t: Context, make: Any, values: Sequence[Value], is_harmless: bool) -> Value:
    value, size = values[0], entries_for(*values)
    # NumPy's numbers are held as Python's, but have another `repr`, which containers show too.
    is_bare = python_type(value.type) is str or (make in (str, format) and number_type(value))
    is_faithful = (
        is_bare or not t.inferred.has_numpy or (constants_in(value) and not value.is_known)
    )
    is_tabled = is_faithful and all(has_inert_constants(each, as_text=True) for each in values)
    site = t.site("text")
    if is_tabled and size <= _FEW:
        return tabulate(t, make, *values)
    if is_harmless and site.is_constant:
        return known(Unread(frozenset([site, *_makers(values)])))
    if not is_tabled:
        t.refuse("makes text of a", *values[:1])
    if size <= MOST_ENTRIES:
        return tabulate(t, make, *values)

    def in_prelude() -> Value:
        return t.library((str, "of"), value, values[1] if make is format else known(make))

    if not isinstance(value.type, Int):
        return in_prelude()
    whole = as_whole(t, value)
    common = Whole(whole.ir, max(whole.low, _COMMON.start), min(whole.high, _COMMON.stop - 1))
    if common.low > common.high:
        return in_prelude()
    is_common = t.code.op("ult", t.code.op("sub", whole.ir, _COMMON.start), len(_COMMON))
    from_table = lambda: tabulate(t, make, common.value, *values[1:])  # noqa: E731
    return either(t, Value(Bool(), is_common), from_table, in_prelude)


def _makers(values: Sequence[Value]) -> list[Site]:
    members = (Value(member) for value in values for member in members_of(value.type))
    constants = (each for member in members for each in constants_in(member))
    return [site for each in constants if isinstance(each, Unread) for site in each.makers]


def joined(t: Context, parts: Sequence[Value]) -> Value:
    """Join texts. If one of them is unread, so is the whole."""
    site, makers = t.site("text"), _makers(parts)
    if makers or (site.is_constant and len(parts) > 2 and not entries_for(*parts) <= _FEW):
        return known(Unread(frozenset([site, *makers])))
    text = parts[0] if parts else known("")
    for part in parts[1:]:
        text = spread(t, lambda *pair: _added(t, *pair), text, part)
    return text


def _added(t: Context, left: Value, right: Value) -> Value:
    if is_constant(left, str) and is_constant(right, str):
        # In a loop, each pass may find more texts than the last, and the table would never end.
        sizes = t.inferred.text_sizes.setdefault(t.key("join"), set())
        sizes.add(entries_for(left, right))
        if len(sizes) <= _MOST_GROWTHS and max(sizes) <= MOST_ENTRIES:
            return tabulate(t, operator.add, left, right)
    return t.library((str, "add"), left, right)


def operate(t: Context, operation: Any, left: Value, right: Value) -> Value | None:
    """Write `text + text` and `text % values`. Return None for any other operation."""
    if python_type(left.type) is not str:
        return None
    if operation is operator.add and python_type(right.type) is str:
        return joined(t, [left, right])
    if operation is not operator.mod:
        return None
    values = fixed_items(t, right) or [right]
    is_tabled = has_inert_constants(right, as_text=True) and not t.inferred.has_numpy
    if is_tabled and entries_for(left, right) <= _FEW:
        return tabulate(t, operator.mod, left, right)
    if not (left.is_known and is_constant(left)) or issubclass(python_type(values[0].type), tuple):
        t.refuse("uses % on", left, right)
    return _percent(t, left.constant, values)


def _percent(t: Context, template: str, values: list[Value]) -> Value:
    parts, end, waiting = [], 0, values[::-1]
    for found in _PERCENT.finditer(template):
        parts.append(known(template[end : found.start()] + "%" * (found[0] == "%%")))
        end = found.end()
        if found["other"] or (found["type"] and not waiting):
            t.bail("uses a % format that is not compiled")
        if found["type"] == "s" and not found["layout"]:
            parts.append(formatted(t, waiting.pop(), str))
        elif found["type"]:
            value, layout = waiting.pop(), found["layout"] + found["type"]
            if found["type"] == "s" or not number_type(value):
                t.bail("uses a % format that is not compiled")
            number = t.library(int if found["type"] == "d" else float, value)
            parts.append(formatted(t, number, None, known(layout)))
    if waiting:
        t.bail(RAISES)
    return joined(t, [*parts, known(template[end:])])


def filled_in(
    t: Context, template: str, given: Sequence[Value], named: Mapping[str, Value]
) -> Value:
    """Write `template.format(*given, **named)`."""
    try:
        pieces = list(string.Formatter().parse(template))
    except ValueError:
        t.bail(RAISES)
    fields = [field for _, field, _, _ in pieces if field is not None]
    values = {**named, **{str(number): value for number, value in enumerate(given)}}
    parts, count = [], 0
    for text, field, layout, conversion in pieces:
        parts.append(known(text))
        if field is None:
            continue
        name, count = field or str(count), count + (not field)
        is_mixed = "" in fields and any(each.isdigit() for each in fields)
        if name not in values or is_mixed or "{" in str(layout) or conversion not in (None, *"sra"):
            t.bail("uses a format that is not compiled")
        parts.append(formatted(t, values[name], CONVERSIONS.get(conversion or ""), known(layout)))
    return joined(t, parts)
