"""The builder that the front end writes with, which stops it from writing too much."""

from typing import Any

from rollmill.compiler import ir

_MOST_INSTRUCTIONS = 40_000


class NotConstantError(Exception):
    """Code was needed while only constants were being worked out."""


class TooLargeError(Exception):
    pass


class LimitedBuilder(ir.Builder):
    only_constants = False
    written = 0

    def op(self, name: str, *given: ir.Input, **more: Any) -> ir.Instruction:
        if self.only_constants:
            raise NotConstantError
        self.written += 1
        if self.written > _MOST_INSTRUCTIONS:
            raise TooLargeError
        return super().op(name, *given, **more)
