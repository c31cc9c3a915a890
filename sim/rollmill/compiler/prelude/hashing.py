"""Hashes for the keys of dicts and sets.

These are not Python's hashes, which differ between processes. They only have to be equal where
Python's are, so a game can pass on what `hash` gives it, but cannot look at it.
"""

from dataclasses import dataclass
from enum import Enum
from numbers import Real
from typing import Any

import numpy as np

from rollmill.compiler.front.intrinsics import (
    is_fixed,
    is_number,
    refuse,
    stands_for,
    tabulated,
    whole,
)
from rollmill.compiler.front.reflection import has_method, is_object, underlying
from rollmill.compiler.prelude.comparisons import code_at, is_same

_MASK = 2**40 - 1
_FACTOR = 1_000_003


@dataclass
class Hash:
    number: int


@stands_for(hash)
def _hash(key: Any, /) -> Hash:
    return Hash(hash_of(key))


def hash_of(key: Any) -> Any:
    if has_method(key, "__hash__"):
        given = type(key).__hash__(key)  # type: ignore[call-arg]
        return given.number if isinstance(given, Hash) else whole(given) & _MASK
    if type(key).__hash__ is None:
        refuse("uses as a key a", key)
    if is_number(key):
        return int(key) & _MASK
    if isinstance(key, frozenset):
        return len(key)
    if isinstance(key, tuple):
        mixed = 0
        for item in underlying(key):
            mixed = (mixed * _FACTOR + hash_of(item)) & _MASK
        return mixed
    if is_fixed(key):
        return _hash_of_constant(key)
    if isinstance(underlying(key), (str, int)):
        return _hash_of_text(key) if type(key) is str else hash_of(underlying(key))
    return 0 if is_object(key) else refuse("uses as a key a", key)


def _hash_of_text(text: Any) -> int:
    mixed = 0
    for place in range(len(text)):
        mixed = (mixed * _FACTOR + code_at(text, place)) & _MASK
    return mixed


@tabulated
def _hash_of_constant(key: Any) -> int:
    if isinstance(key, Real | np.bool_):
        return int(key) & _MASK  # type: ignore[arg-type]
    mixed = 0
    for letter in key if isinstance(key, str) else key.name if isinstance(key, Enum) else "":
        mixed = (mixed * _FACTOR + ord(letter)) & _MASK
    return mixed


def place_among(keys: Any, key: Any) -> int:
    """Search the keys of a constant dict or set one by one. Return -1 if the key is absent."""
    wanted = hash_of(key)
    for place in range(len(keys)):
        if hash_of(keys[place]) == wanted and is_same(keys[place], key):
            return place
    return -1
