"""The `chance` of the trial under way, for code that is not handed one."""

import random
from contextvars import ContextVar
from typing import Any

import numpy as np

CURRENT: ContextVar[Any] = ContextVar("chance")


def current() -> Any:
    return CURRENT.get()


def borrowed(generator: str, draw: str, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """Have a library make a draw that has no stand-in, with a generator that the trial seeds."""
    seed = current().die(2**128)
    if generator == "Random":
        return getattr(random.Random(seed), draw)(*arguments, **options)
    return getattr(getattr(np.random, generator)(np.random.PCG64(seed)), draw)(
        *arguments, **options
    )
