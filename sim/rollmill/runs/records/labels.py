"""What a records file says of itself, and changing that in a file that is already written."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from rollmill._files import open_to_read
from rollmill.runs.records.crew import RecordingStoppedError
from rollmill.runs.records.tags import Tag, dtype_of
from rollmill.runs.store.checksums import LAYOUT_KEY, add_checksum

# Layout 1 has no numeric columns, no checksum of the whole file, and no conditions.
_LAYOUT = 2


class Label(NamedTuple):
    seed: int
    rows: int
    # The rows are all the counted trials among so many.
    played: int
    tags: tuple[Tag, ...] = ()
    layout: int = _LAYOUT
    # The columns that are not tags. They are read from the schema.
    columns: tuple[str, ...] = ()

    @property
    def is_current(self) -> bool:
        return self.layout == _LAYOUT

    def as_metadata(self) -> dict[str, str]:
        fields = {"seed": self.seed, "trials": self.rows, "played": self.played, "tags": self.tags}
        return {key: json.dumps(each) for key, each in (fields | {LAYOUT_KEY: self.layout}).items()}


def read_label(path: Path) -> Label | None:
    # Through a file object, since pyarrow takes only paths that are UTF-8.
    with suppress(OSError, pa.ArrowException, LookupError, ValueError), open_to_read(path) as file:
        return label_in(pq.read_schema(file))
    return None


def label_in(schema: pa.Schema) -> Label:
    stored = schema.metadata or {}
    rows, layout = int(stored[b"trials"]), int(stored.get(LAYOUT_KEY.encode(), 1))
    tags = tuple(Tag(*each) for each in json.loads(stored.get(b"tags", b"[]")))
    columns = tuple(schema.names[: len(schema.names) - len(tags)])
    return Label(
        int(stored[b"seed"]), rows, int(stored.get(b"played", rows)), tags, layout, columns
    )


def retag(source: Path, file: BinaryIO, tags: Sequence[Tag], stopped: Callable[[], bool]) -> None:
    """Copy a records file with other tags. It needs no game, so it serves any saved file."""
    with open_to_read(source) as original:
        records = pq.ParquetFile(original, page_checksum_verification=True)
        label = label_in(records.schema_arrow)._replace(tags=tuple(tags))
        added = [pa.field(tag.column, _arrow_type(tag)) for tag in tags]
        kept = list(records.schema_arrow)[: len(label.columns)]
        schema = pa.schema(kept + added, label.as_metadata())
        with pq.ParquetWriter(file, schema, write_page_checksum=True) as writer:
            for group in range(records.num_row_groups):
                if stopped():
                    raise RecordingStoppedError
                table = records.read_row_group(group)
                pairs = zip(tags, added, strict=True)
                values = [pa.repeat(pa.scalar(t.value, f.type), len(table)) for t, f in pairs]
                writer.write_table(pa.table(table.columns[: len(kept)] + values, schema=schema))
    add_checksum(file)


def _arrow_type(tag: Tag) -> pa.DataType:
    dtype = dtype_of(tag)
    return pa.large_string() if dtype.kind == "U" else pa.from_numpy_dtype(dtype)
