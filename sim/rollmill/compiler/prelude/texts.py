"""Text that a loop keeps adding to, such as a run of coin flips. Other text is a constant."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

from rollmill.compiler.front.intrinsics import blank, frozen, is_fixed, put, refuse

_LETTER_BITS = 7
_MOST_PACKED = 8


@dataclass
class Text:
    stands_for: ClassVar[type] = str
    codes: tuple[int, ...]

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, index: int) -> str:
        return chr(self.codes[index])

    def __iter__(self) -> Iterator[str]:
        for code in self.codes:
            yield chr(code)

    def __contains__(self, part: str) -> bool:
        return _find(self, part, 0) >= 0

    def startswith(self, part: str, /) -> bool:
        return _length(part) <= len(self) and _is_at(self, part, 0)

    def endswith(self, part: str, /) -> bool:
        return _length(part) <= len(self) and _is_at(self, part, len(self) - len(part))

    def find(self, part: str, /) -> int:
        return _find(self, part, 0)

    def count(self, part: str, /) -> int:
        found, place = 0, _find(self, part, 0)
        while place >= 0:
            found, place = found + 1, _find(self, part, place + max(1, len(part)))
        return found


def _length(text: Any) -> int:
    if not isinstance(text, str):
        refuse("looks in text for a", text)
    return len(text)


def _code(text: Any, place: int) -> Any:
    return ord(text[place]) if is_fixed(text) else text.codes[place]


def _is_at(text: Any, part: Any, start: int) -> bool:
    differences = 0
    for place in range(len(part)):
        differences += _code(text, start + place) != _code(part, place)
    return differences == 0


def _find(text: Any, part: Any, start: int) -> int:
    for place in range(start, len(text) - _length(part) + 1):
        if _is_at(text, part, place):
            return place
    return -1


def joined(one: Any, other: Any) -> Text:
    codes = blank(len(one) + len(other))
    for place in range(len(one)):
        put(codes, place, _code(one, place))
    for place in range(len(other)):
        put(codes, len(one) + place, _code(other, place))
    return Text(frozen(codes))


def equal_texts(one: Any, other: Any) -> bool:
    return len(one) == len(other) and _is_at(one, other, 0)


def packed(text: Text) -> int:
    """Return short ASCII text as a number, which `unpacked` reads."""
    number = 1
    for code in text.codes:
        if code >= 2**_LETTER_BITS or len(text) > _MOST_PACKED:
            refuse("returns long text that a loop has built")
        number = number << _LETTER_BITS | code
    return number


def unpacked(number: int) -> str:
    rest, code = divmod(number, 2**_LETTER_BITS)
    return unpacked(rest) + chr(code) if rest else ""
