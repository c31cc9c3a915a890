"""Logs of real outcomes, which are read a block of rows at a time, whatever their format."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from rollmill._errors import ConfigError
from rollmill.parsing.names import quoted

ROWS_A_BLOCK = 2**14
SAMPLE_ROWS = 200


class LogBlock(NamedTuple):
    # As a spreadsheet numbers them, from 1.
    rows: Sequence[int]
    # The cells of each column that was asked for.
    columns: list[list[str]]


class Log(ABC):
    # Each column's header, or its number from 1 where it has none.
    names: list[str]
    # The first few rows of data, each with a cell for every column.
    sample: list[list[str]]
    # How the file was read, where that is not plain to see.
    notes: tuple[str, ...] = ()

    @abstractmethod
    def blocks(self, columns: Sequence[int]) -> Iterator[LogBlock]: ...

    def _take_sample(self) -> None:
        first = next(self.blocks(range(len(self.names))), LogBlock((), []))
        self.sample = [list(row) for row in zip(*first.columns, strict=True)][:SAMPLE_ROWS]


class ParquetLog(Log):
    def __init__(self, path: Path) -> None:
        import pyarrow as pa

        self._path = path
        with self._opened() as file:
            self.names = [
                each.name for each in file.schema_arrow if not pa.types.is_nested(each.type)
            ]
        self._take_sample()

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        import pyarrow as pa
        import pyarrow.parquet as pq

        try:
            with self._path.open("rb") as content:
                yield pq.ParquetFile(
                    content, page_checksum_verification=True, buffer_size=2**20, pre_buffer=False
                )
        except (pa.ArrowException, OSError) as error:
            raise ConfigError(f"cannot read it as Parquet: {error}") from None

    def blocks(self, columns: Sequence[int]) -> Iterator[LogBlock]:
        names, first = [self.names[at] for at in columns], 1
        with self._opened() as file:
            for batch in file.iter_batches(ROWS_A_BLOCK, columns=names, use_threads=False):
                texts = (batch.column(name).cast("string").fill_null("") for name in names)
                cells = [each.to_numpy(zero_copy_only=False).tolist() for each in texts]
                yield LogBlock(range(first, first + len(batch)), cells)
                first += len(batch)


class MemoryLog(Log):
    """A DataFrame, a dict of columns, a dict of outcomes to their counts, or a list of outcomes."""

    def __init__(self, data: Any) -> None:
        if hasattr(data, "columns"):
            data = {name: data[name] for name in data.columns}
        elif isinstance(data, Mapping) and not any(map(_is_column, data.values())):
            data = {"outcome": data.keys(), "count": data.values()}
        elif getattr(data, "name", None) in ("count", "proportion") and hasattr(data, "index"):
            # What pandas's `value_counts` gives.
            data = {"outcome": data.index, "count": data}
        elif not isinstance(data, Mapping):
            data = {getattr(data, "name", None) or 1: data}
        if not all(map(_is_column, data.values())):
            kinds = "a file, a DataFrame, a list of outcomes or a dict of outcomes to counts"
            raise ConfigError(f"expected {kinds}, not {quoted(next(iter(data.values())))}")
        self.names = list(map(str, data))
        self._columns = [list(column) for column in data.values()]
        if len(set(map(len, self._columns))) > 1:
            raise ConfigError("its columns differ in length")
        self._take_sample()

    def blocks(self, columns: Sequence[int]) -> Iterator[LogBlock]:
        for start in range(0, max(map(len, self._columns), default=0), ROWS_A_BLOCK):
            parts = (self._columns[at][start : start + ROWS_A_BLOCK] for at in columns)
            cells = [["" if cell is None else str(cell) for cell in part] for part in parts]
            yield LogBlock(range(start + 1, start + 1 + len(cells[0])), cells)


def _is_column(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | os.PathLike)
