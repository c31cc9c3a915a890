"""The columns that say whose a record is: its experiment, cell, seed and swept parameters.

Readers take a folder's columns from its first file. So every file gets the same tags, with the
same names and types, and a tag that does not apply to a cell is null there.
"""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from rollmill.parsing.names import shown
from rollmill.runs.records.columns import TEXT, Block, Column, Dictionary, rows_in
from rollmill.runs.records.numbers import free_name

# A cell's experiment and swept parameters, or any other values that are the same in all its rows.
Place = Mapping[str, Any]
# No parameter has a space in its name, so this is never a swept key.
SEED = " seed"


class Tag(NamedTuple):
    key: str
    # The key, with a `_` for each time that another column has the name.
    column: str
    # As NumPy names it.
    dtype: str
    value: Any


class Tagging:
    """The tags of one folder."""

    def __init__(self, places: Mapping[str, Place]) -> None:
        """`places` has each cell that has records."""
        self._places = places
        kinds: dict[str, set[type]] = {"experiment": {str}, "cell": {str}, SEED: {np.uint64}}
        for place in places.values():
            for key, value in place.items():
                if value is not None:
                    kinds.setdefault(key, set()).add(type(value))
        self._kinds = {key: _common_kind(own) for key, own in kinds.items()}

    def tags(self, cell: str, seed: int, taken: Collection[str]) -> tuple[Tag, ...]:
        """`taken` has the names of the games' own columns."""
        values, names, tags = {**self._places[cell], "cell": cell, SEED: seed}, set(taken), []
        for key, kind in self._kinds.items():
            value = values.get(key)
            if value is not None and kind in (str, float):
                value = shown(value) if kind is str else float(value)
            tags.append(Tag(key, free_name(key.strip(), names), np.dtype(kind).name, value))
            names.add(tags[-1].column)
        return tuple(tags)


def _common_kind(kinds: set[type]) -> type:
    return next(iter(kinds)) if len(kinds) == 1 else float if kinds == {int, float} else str


def with_tags(block: Block, tags: Collection[Tag]) -> Block:
    codes = np.broadcast_to(np.uint8(0), rows_in(block))
    return block | {
        tag.column: Column(codes, None, Dictionary((tag.value,), dtype_of(tag))) for tag in tags
    }


def dtype_of(tag: Tag) -> np.dtype[Any]:
    return TEXT if tag.dtype.startswith("str") else np.dtype(tag.dtype)
