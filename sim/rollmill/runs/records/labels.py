"""What a records file says of itself."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from rollmill._files import open_to_read
from rollmill.runs.store.checksums import LAYOUT_KEY

# Layout 1 has no numeric columns, no checksum of the whole file, and no conditions.
_LAYOUT = 2


class Label(NamedTuple):
    seed: int
    rows: int
    # The rows are all the counted trials among so many.
    played: int
    layout: int = _LAYOUT

    @property
    def is_current(self) -> bool:
        return self.layout == _LAYOUT

    def as_metadata(self) -> dict[str, str]:
        fields = {"seed": self.seed, "trials": self.rows, "played": self.played}
        return {key: str(value) for key, value in (fields | {LAYOUT_KEY: self.layout}).items()}


def read_label(path: Path) -> Label | None:
    # Through a file object, since pyarrow takes only paths that are UTF-8.
    with suppress(OSError, pa.ArrowException, LookupError, ValueError), open_to_read(path) as file:
        stored = pq.read_schema(file).metadata or {}
        rows, layout = int(stored[b"trials"]), int(stored.get(LAYOUT_KEY.encode(), 1))
        return Label(int(stored[b"seed"]), rows, int(stored.get(b"played", rows)), layout)
    return None
