"""A position is all that a player knows at a decision: its line, its options and its keywords.

Each value has a code of 60 bits, which equal values share, and a position's fingerprint is a sum of
its codes times a factor for each name. Python, compiled code and NumPy all work these out alike.
"""

import dataclasses
import hashlib
import math
import struct
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache, reduce
from numbers import Number
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np

from rollmill.usercode.failures import Place

MIXER = 0x9E3779B97F4A7C15
# What the codes of sequences, texts, sets and floats start from.
SEQUENCE, TEXT, SET, FLOAT = (0x1F3D5B79A3C5E7 * kind for kind in (1, 3, 5, 7))
LARGEST_WHOLE = 2**61
# No keyword can have these names.
PLAYER, OPTIONS = "player", "options"


class DecisionSite(NamedTuple):
    """A call of `decide` in the code."""

    place: Place
    keywords: tuple[str, ...]

    @property
    def code(self) -> int:
        return factor_for(f"{PurePath(self.place[0]).name}:{self.place[1]}:{sorted(self.keywords)}")


@dataclass(frozen=True, order=True, repr=False)
class Described:
    """Stands for a value of any other type than numbers, text and tuples."""

    text: str
    code: int

    def __repr__(self) -> str:
        return self.text


@lru_cache(maxsize=4096)
def factor_for(name: str) -> int:
    return int.from_bytes(hashlib.sha256(name.encode(errors="replace")).digest()[:8]) | 1


def mixed(code: int, more: int) -> int:
    product = (code * MIXER + more) % 2**64
    return (product ^ product >> 32) * MIXER % 2**64 >> 4


def code_of(value: Any) -> int:
    """Return a value's code. As in a dict, `1`, `1.0` and `True` are one key.

    >>> code_of((1, "a")) == code_of([True, "a"]) != code_of(("a", 1))
    True
    """
    if isinstance(value, Described):
        return value.code
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, Enum):
        return code_of(f"{type(value).__name__}.{value.name}")
    if isinstance(value, str):
        return reduce(mixed, map(ord, value), TEXT)
    if isinstance(value, int | float) and abs(value) < LARGEST_WHOLE and value == int(value):
        return int(value)
    if isinstance(value, float):
        return mixed(FLOAT, *struct.unpack("q", struct.pack("d", value)))
    if isinstance(value, tuple | list | range):
        return reduce(mixed, map(code_of, value), SEQUENCE)
    if isinstance(value, Set):
        return reduce(lambda code, item: code ^ mixed(SET, code_of(item)), value, SET)
    if isinstance(value, Mapping):
        return code_of(list(value.items()))
    if (fields := fields_of(value)) is not None:
        return code_of((type(value).__name__, *fields))
    return factor_for(getattr(value, "__qualname__", None) or repr(value)) >> 4


def portable(value: Any) -> Any:
    """Return a value with the same code, made of no class of the user's, so that it can be kept."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if value is None or type(value) in (bool, int, float, str):
        return value
    if type(value) in (tuple, list, range):
        return tuple(map(portable, value))
    if isinstance(value, Enum | Number) or callable(value):
        text = getattr(value, "name", None) or getattr(value, "__name__", None) or str(value)
    elif isinstance(value, Set):
        text = f"{{{', '.join(sorted(map(repr, value), key=lambda each: (len(each), each)))}}}"
    else:
        is_bare = vars(object)["__repr__"] is type(value).__repr__
        text = f"{type(value).__name__}{tuple(fields_of(value) or ())}" if is_bare else repr(value)
    return Described(text, code_of(value))


def fields_of(value: Any) -> list[Any] | None:
    if callable(value) or isinstance(value, Number):
        return None
    if dataclasses.is_dataclass(value):
        return [getattr(value, each.name) for each in dataclasses.fields(value)]
    if hasattr(value, "__dict__"):
        return list(vars(value).values())
    slots = getattr(value, "__slots__", None)
    return None if slots is None else [getattr(value, name, None) for name in slots]


def flaw_in_key(value: Any) -> tuple[str, str] | None:
    """Say what keeps a keyword's value from being a table's key, and what to pass instead."""
    if value is None or isinstance(value, int | str | Enum | range):
        return None
    if isinstance(value, tuple | frozenset):
        return next(filter(None, map(flaw_in_key, value)), None)
    if isinstance(value, float | np.floating) and math.isnan(value):
        return "NaN", "None in its place"
    kind: Any = type(value)
    if kind.__hash__ is None or kind.__eq__ is object.__eq__:
        remedies: dict[type, str] = {
            list: "tuple(...)",
            set: "frozenset(...)",
            dict: "tuple(... .items())",
        }
        article = "an" if kind.__name__[0].lower() in "aeiou" else "a"
        return f"{article} {kind.__name__}", remedies.get(kind, "numbers, text or tuples of them")
    return next(filter(None, map(flaw_in_key, fields_of(value) or ())), None)


def fingerprint(
    site: DecisionSite, player: int, options: Sequence[Any], seen: Sequence[Any]
) -> int:
    names, values = (PLAYER, OPTIONS, *site.keywords), (player, tuple(options), *seen)
    parts = (factor_for(name) * code_of(value) for name, value in zip(names, values, strict=True))
    return (site.code + sum(parts)) % 2**64


@dataclass(frozen=True)
class Positions:
    """Many positions, as arrays with a row for each."""

    sites: Sequence[DecisionSite]
    values: Sequence[Any]
    # A position in `sites`.
    site: np.ndarray
    player: np.ndarray
    # Positions in `values`: that of the tuple of options, and then each keyword's, or -1.
    fields: np.ndarray

    def __len__(self) -> int:
        return len(self.site)

    def __getitem__(self, rows: np.ndarray) -> "Positions":
        parts = self.site[rows], self.player[rows], self.fields[rows]
        return Positions(self.sites, self.values, *parts)

    def fingerprints(self, site_codes: Sequence[int] | None = None) -> np.ndarray:
        prints: np.ndarray = np.array(site_codes or [site.code for site in self.sites], np.uint64)[
            self.site
        ]
        prints += self.player.astype(np.uint64) * np.uint64(factor_for(PLAYER))
        codes = self._codes()
        for column in range(self.fields.shape[1]):
            names = [(OPTIONS, *site.keywords)[column : column + 1] for site in self.sites]
            factors = np.array([sum(map(factor_for, name)) for name in names], np.uint64)
            prints += factors[self.site] * codes[self.fields[:, column]]
        return prints

    def merged(self) -> tuple["Positions", np.ndarray]:
        """Return the different positions, and which of them each row is."""
        _, firsts, which = np.unique(self.fingerprints(), return_index=True, return_inverse=True)
        if len(firsts) == len(self):
            return self, np.arange(len(self))
        # Two inlined calls, or 1 and 1.0, can give one position twice. So could a chance in 2**60.
        codes = np.sort(self._codes()[self.fields], axis=1)
        if (codes != codes[firsts[which]]).any():
            raise ArithmeticError("two positions have one fingerprint")
        return self[firsts], which

    def _codes(self) -> np.ndarray:
        return np.array([*(code_of(value) % 2**64 for value in self.values), 0], np.uint64)
