"""Text that is built while running, such as a run of coin flips. Other text is a constant.

It is a tuple of character codes. The methods that depend on Unicode's tables handle ASCII alone.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

from rollmill.compiler.front.intrinsics import (
    blank,
    frozen,
    is_fixed,
    put,
    refuse,
    stands_for,
    tabulated,
    throw,
    unrolled,
    whole,
    within,
)
from rollmill.compiler.prelude.comparisons import code_at
from rollmill.compiler.prelude.iteration import indexed

_LETTER_BITS = 7
_MOST_PACKED = 8
_TO_LOWER = ord("a") - ord("A")
_SPACES = tuple(code for code in range(128) if chr(code).isspace())

_constant_codes = tabulated(lambda text: tuple(map(ord, text)))


@dataclass
class Text:
    stands_for: ClassVar[type] = str
    codes: tuple[int, ...]

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return Text(self.codes[index])
        return chr(self.codes[index]) if -len(self) <= index < len(self) else throw(IndexError)

    def __iter__(self) -> Iterator[str]:
        for code in self.codes:
            yield chr(code)

    def __contains__(self, part: str) -> bool:
        return _find(self, part) >= 0

    def code_at(self, place: int) -> int:
        return self.codes[place]


def _checked(text: Any) -> Any:
    return text if type(text) is str else refuse("needs text, but has a", text)


def codes_of(text: Any) -> Any:
    if is_fixed(text):
        return _constant_codes(text)
    len(_checked(text))
    return text.codes


def _is_at(text: Any, part: Any, start: int) -> bool:
    differences = 0
    for place in range(len(part)):
        differences += code_at(text, start + place) != code_at(part, place)
    return differences == 0


@stands_for((str, "find"))
def _find(text: Any, part: Any, start: int = 0, /) -> int:
    for place in range(within(start, 0, 2**32), len(text) - len(_checked(part)) + 1):
        if _is_at(text, part, place):
            return place
    return -1


@stands_for((str, "contains"))
def _contains(text: Any, part: Any) -> bool:
    return _find(text, part) >= 0


@stands_for((str, "index"))
def _index(text: Any, part: Any, /) -> Any:
    place = _find(text, part)
    return place if place >= 0 else throw(ValueError)


@stands_for((str, "count"))
def _count(text: Any, part: Any, /) -> int:
    found, place = 0, _find(text, part)
    while place >= 0:
        found, place = found + 1, _find(text, part, place + max(1, len(part)))
    return found


@stands_for((str, "startswith"))
def _starts_with(text: Any, part: Any, /) -> bool:
    if type(part) is tuple:
        return any(_starts_with(text, _checked(each)) for each in part)
    return len(_checked(part)) <= len(text) and _is_at(text, part, 0)


@stands_for((str, "endswith"))
def _ends_with(text: Any, part: Any, /) -> bool:
    if type(part) is tuple:
        return any(_ends_with(text, _checked(each)) for each in part)
    return len(_checked(part)) <= len(text) and _is_at(text, part, len(text) - len(part))


@stands_for((str, "add"))
def joined(one: Any, other: Any) -> Text:
    codes = blank(len(one) + len(other))
    for place in range(len(one)):
        put(codes, place, code_at(one, place))
    for place in range(len(other)):
        put(codes, len(one) + place, code_at(other, place))
    return Text(frozen(codes))


@stands_for((str, "join"))
def _join(separator: str, items: Any, /) -> str:
    text, row = "", indexed(items)
    for place in unrolled(len(row)):
        text += separator + _checked(row[place]) if place else _checked(row[place])
    return text


@stands_for((str, "split"))
def _split(text: Any, sep: Any = None) -> Any:
    parts, codes, start = blank(0), codes_of(text), 0
    if sep is None:
        for place in range(len(codes) + 1):
            if place == len(codes) or _ascii(codes[place]) in _SPACES:
                if place > start:
                    parts.append(Text(codes[start:place]))
                start = place + 1
        return parts
    while (place := _find(text, sep, start)) >= 0:
        parts.append(Text(codes[start:place]))
        start = place + within(len(sep), 1, 2**32)
    parts.append(Text(codes[start:]))
    return parts


@stands_for((str, "replace"))
def _replace(text: Any, old: Any, new: Any, /) -> Text:
    codes = blank(0)
    for place, part in enumerate(_split(text, _checked(old))):
        if place:
            codes.extend(codes_of(new))
        codes.extend(part.codes)
    return Text(frozen(codes))


def _ascii(code: int) -> Any:
    return within(code, 0, 2**_LETTER_BITS - 1)


def _stripped(text: Any, letters: Any, from_left: bool, from_right: bool) -> Text:
    codes, unwanted = codes_of(text), _SPACES if letters is None else codes_of(letters)
    first, end = 0, len(codes)
    while from_left and first < end and _ascii(codes[first]) in unwanted:
        first += 1
    while from_right and first < end and _ascii(codes[end - 1]) in unwanted:
        end -= 1
    return Text(codes[first:end])


stands_for((str, "strip"))(lambda text, letters=None, /: _stripped(text, letters, True, True))
stands_for((str, "lstrip"))(lambda text, letters=None, /: _stripped(text, letters, True, False))
stands_for((str, "rstrip"))(lambda text, letters=None, /: _stripped(text, letters, False, True))


def _is_between(code: int, first: str, last: str) -> bool:
    return bool(ord(first) <= _ascii(code) <= ord(last))


@stands_for((str, "upper"))
def _upper(text: Any) -> Text:
    return Text(tuple(c - _TO_LOWER if _is_between(c, "a", "z") else c for c in codes_of(text)))


@stands_for((str, "lower"))
def _lower(text: Any) -> Text:
    return Text(tuple(c + _TO_LOWER if _is_between(c, "A", "Z") else c for c in codes_of(text)))


@stands_for((str, "isdigit"), (str, "isdecimal"), (str, "isnumeric"))
def is_digits(text: Any) -> bool:
    return len(text) > 0 and all(_is_between(code, "0", "9") for code in codes_of(text))


@stands_for((str, "isalpha"))
def _is_letters(text: Any) -> bool:
    return len(text) > 0 and all(_is_between(code, "a", "z") for code in _lower(text).codes)


@stands_for((str, "rjust"))
def _pad_left(text: Any, width: int, filler: str = " ", /) -> Text:
    return joined(Text((ord(filler),) * (whole(width) - len(text))), text)


@stands_for((str, "ljust"))
def _pad_right(text: Any, width: int, filler: str = " ", /) -> Text:
    return joined(text, Text((ord(filler),) * (whole(width) - len(text))))


def packed(text: Text) -> int:
    """Return short ASCII text as a number, which `unpacked` reads."""
    number = 1
    for code in text.codes:
        if code >= 2**_LETTER_BITS or len(text) > _MOST_PACKED:
            refuse("returns long text that was built while running")
        number = number << _LETTER_BITS | code
    return number


def unpacked(number: int) -> str:
    rest, code = divmod(number, 2**_LETTER_BITS)
    return unpacked(rest) + chr(code) if rest else ""
