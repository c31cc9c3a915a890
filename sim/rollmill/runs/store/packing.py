"""Compressed JSON, and numbers in it. Reading it runs no stored code."""

import json
import zlib
from fractions import Fraction
from typing import Any


def pack(value: object) -> bytes:
    return zlib.compress(json.dumps(value, separators=(",", ":")).encode(), 1)


def unpack(part: bytes) -> Any:
    return json.loads(zlib.decompress(part))


def encode_fraction(number: Fraction) -> str:
    # In hexadecimal, because Python refuses to convert long decimal numbers.
    return f"{number.numerator:x}/{number.denominator:x}"


def decode_number(stored: Any) -> Any:
    if isinstance(stored, str):
        return Fraction(*(int(part, 16) for part in stored.split("/")))
    return stored
