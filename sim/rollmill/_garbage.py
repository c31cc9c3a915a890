"""Keeping Python's garbage collector from slowing work that makes many small objects."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_A_COLLECTION = 100_000


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """For objects that stay in use, such as states or instructions, which it would only scan."""
    thresholds = gc.get_threshold()
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    try:
        yield
    finally:
        # Where threads overlap, only the one that found the usual setting puts it back.
        if thresholds[0] != _OBJECTS_A_COLLECTION:
            gc.set_threshold(*thresholds)
