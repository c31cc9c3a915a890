"""The settings of Python itself that a user's file may change, and that its trials then need."""

import decimal
import pickle
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple


class PythonSettings(NamedTuple):
    recursion_limit: int
    # Pickled, and empty unless the game uses `decimal`. It is part of the game's identity.
    decimal_context: bytes

    @classmethod
    def now(cls, uses_decimal: bool) -> "PythonSettings":
        context = decimal.getcontext().copy()
        context.clear_flags()
        return cls(sys.getrecursionlimit(), pickle.dumps(context, 4) if uses_decimal else b"")

    def apply(self) -> None:
        sys.setrecursionlimit(self.recursion_limit)
        decimal.setcontext(
            pickle.loads(self.decimal_context) if self.decimal_context else decimal.Context()
        )

    @contextmanager
    def in_force(self) -> Iterator[None]:
        before = self.now(uses_decimal=True)
        self.apply()
        try:
            yield
        finally:
            before.apply()
