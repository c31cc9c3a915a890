"""One form for all the kinds of column that games yield, which can be cut and joined."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rollmill.games.metrics import outcome_name
from rollmill.games.model import Coded, Ragged

TEXT = np.dtype(str)


class Dictionary(NamedTuple):
    """What a column's codes stand for: text, or numbers with None for null."""

    entries: tuple[Any, ...]
    dtype: np.dtype[Any] = TEXT


@dataclass(frozen=True)
class Column:
    # A row for each trial, whose further axes are lists. Flat if there are `lengths`.
    values: NDArray[Any]
    # As in `Ragged`.
    lengths: NDArray[Any] | None = None
    dictionary: Dictionary | None = None

    @classmethod
    def of(cls, given: NDArray[Any] | Coded | Ragged) -> "Column":
        if isinstance(given, Coded):
            codes = cls.of(given.codes)
            return cls(codes.values, codes.lengths, Dictionary(tuple(given.names)))
        values, lengths = given if isinstance(given, Ragged) else (given, None)
        if isinstance(values, np.ma.MaskedArray):
            present, values = ~np.ma.getmaskarray(values), np.ma.getdata(values)
            if values.ndim > 1:
                values, lengths = values[present], present.sum(axis=-1, dtype=np.int32)
        if values.dtype.kind != "U":
            return cls(values, lengths)
        names = np.unique(values)
        return cls(np.searchsorted(names, values), lengths, Dictionary(tuple(names.tolist())))

    @property
    def shape(self) -> tuple[int, ...]:
        """The rows, and the size of each list that always has the same."""
        return (self.values if self.lengths is None else self.lengths).shape

    @property
    def depth(self) -> int:
        return len(self.shape) - (self.lengths is None)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.values.dtype if self.dictionary is None else self.dictionary.dtype

    def __len__(self) -> int:
        return self.shape[0]

    def split(self, rows: int) -> tuple["Column", "Column"]:
        if self.lengths is None:
            at, lengths, rest = rows, None, None
        else:
            at, lengths, rest = int(self.lengths[:rows].sum()), *np.split(self.lengths, [rows])
        first = Column(self.values[:at], lengths, self.dictionary)
        return first, Column(self.values[at:], rest, self.dictionary)

    def where(self, kept: NDArray[np.bool_]) -> "Column":
        if self.lengths is None:
            return Column(self.values[kept], None, self.dictionary)
        sizes = self.lengths.sum(axis=tuple(range(1, self.lengths.ndim)), dtype=np.intp)
        return Column(self.values[kept.repeat(sizes)], self.lengths[kept], self.dictionary)


# Columns of as many rows, by name.
Block: TypeAlias = dict[str, Column]


def rows_in(block: Block) -> int:
    return len(next(iter(block.values())))


def split(block: Block, rows: int) -> tuple[Block, Block]:
    parts = {name: column.split(rows) for name, column in block.items()}
    return {name: parts[name][0] for name in parts}, {name: parts[name][1] for name in parts}


def joined(blocks: Sequence[Block]) -> Block:
    if len(blocks) == 1:
        return blocks[0]
    return {name: _joined([block[name] for block in blocks]) for name in blocks[0]}


def as_outcomes(floats: Column) -> Column:
    """Turn a metric's floats into the text that names them."""
    distinct, codes = np.unique(floats.values, return_inverse=True)
    return Column(codes, None, Dictionary(tuple(map(outcome_name, distinct.tolist()))))


def _joined(columns: Sequence[Column]) -> Column:
    if any(column.dictionary for column in columns):
        # A metric that is sometimes text comes as floats where it is not.
        columns = [column if column.dictionary else as_outcomes(column) for column in columns]
    dictionary, values = columns[0].dictionary, [column.values for column in columns]
    if any(column.dictionary != dictionary for column in columns):
        codes: dict[str, int] = {}
        for at, column in enumerate(columns):
            names = column.dictionary.entries if column.dictionary else ()
            recoded = np.array([codes.setdefault(name, len(codes)) for name in names], np.int32)
            values[at] = recoded[column.values]
        dictionary = Dictionary(tuple(codes))
    lengths = [column.lengths for column in columns if column.lengths is not None]
    return Column(np.concatenate(values), np.concatenate(lengths) if lengths else None, dictionary)
