"""Thrift's compact protocol, in which Parquet writes its headers and footer."""

from typing import Any, TypeAlias

# A struct's fields by their numbers, in rising order.
Struct: TypeAlias = dict[int, Any]


class Long(int):
    """A field of 64 bits. A plain int has 32."""


class Byte(int):
    """A field of 8 bits."""


class Encoded(bytes):
    """A struct that has been encoded already."""


_TYPES = {Byte: 3, int: 5, Long: 6, bytes: 8, str: 8, list: 9, dict: 12, Encoded: 12}
_LONG_LIST = 15


def encode(fields: Struct) -> Encoded:
    parts, last = list[bytes](), 0
    for number, value in fields.items():
        if isinstance(value, bool):
            # Its value is its type: 1 for true, and 2 for false.
            parts.append(bytes([number - last << 4 | 2 - value]))
        else:
            parts += bytes([number - last << 4 | _TYPES[type(value)]]), _encode_value(value)
        last = number
    return Encoded(b"".join(parts) + b"\0")


def varint(number: int) -> bytes:
    digits = bytearray()
    while number > 127:
        digits.append(number & 127 | 128)
        number >>= 7
    digits.append(number)
    return bytes(digits)


def _encode_value(value: Any) -> bytes:
    if isinstance(value, Byte):
        return bytes([value])
    if isinstance(value, int):
        return varint(value << 1 ^ value >> 63)
    if isinstance(value, Encoded):
        return value
    if isinstance(value, dict):
        return encode(value)
    if isinstance(value, list):
        kind = _TYPES[type(value[0]) if value else dict]
        head = bytes([min(len(value), _LONG_LIST) << 4 | kind])
        length = varint(len(value)) if len(value) >= _LONG_LIST else b""
        return b"".join([head, length, *map(_encode_value, value)])
    content: bytes = value.encode(errors="replace") if isinstance(value, str) else value
    return varint(len(content)) + content
