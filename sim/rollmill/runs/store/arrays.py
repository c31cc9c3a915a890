"""Arrow arrays built from buffers. `pa.array` imports pandas, which outweighs a short run."""

from collections.abc import Collection
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Present = NDArray[np.bool_] | None


def number_array(numbers: NDArray[Any], present: Present = None) -> pa.Array:
    """Take a flat array of numbers or booleans, and where they are not null."""
    data = _bits(numbers) if numbers.dtype == bool else pa.py_buffer(np.ascontiguousarray(numbers))
    kind = pa.from_numpy_dtype(numbers.dtype)
    return pa.Array.from_buffers(kind, len(numbers), [_bits(present), data])


def text_array(texts: Collection[str], present: Present = None) -> pa.Array:
    as_bytes = {text: text.encode(errors="replace") for text in set(texts)}
    encoded = list(map(as_bytes.__getitem__, texts))
    offsets = np.fromiter(accumulate(map(len, encoded), initial=0), np.int64)
    buffers = [_bits(present), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(encoded), buffers)


def _bits(flags: Present) -> pa.Buffer | None:
    return None if flags is None else pa.py_buffer(np.packbits(flags, bitorder="little"))
