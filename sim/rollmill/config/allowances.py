"""The keys `solve` and `solve-memory`, which limit the work on each cell's exact answer."""

from collections.abc import Mapping
from typing import Any

from pydantic import ByteSize, TypeAdapter, ValidationError

from rollmill._errors import ConfigError
from rollmill.parsing.names import canonical, quoted
from rollmill.parsing.numbers import read_seconds
from rollmill.solver.budget import Allowance

SOLVE_KEYS = ("solve", "solve-memory")
_LEAST_MEMORY = 10**7


def read_solving_time(typed: object) -> float:
    """Read a time, or a switch: off is no time at all, and on is the default."""
    word = canonical(str(typed))
    if word in ("false", "off", "no", "0", "0s"):
        return 0.0
    if word in ("true", "on", "yes"):
        return Allowance.seconds
    try:
        return read_seconds(typed)
    except ConfigError:
        raise ConfigError(
            f'expected a time such as "30s" or "5m", or "off" to skip exact answers, '
            f"not {quoted(typed)}"
        ) from None


def read_memory(typed: object) -> int:
    try:
        size = int(TypeAdapter(ByteSize).validate_python(typed))
    except (ValidationError, OverflowError):
        size = 0
    if size < _LEAST_MEMORY:
        raise ConfigError(f'expected 10 MB or more, such as "500MB" or "4GB", not {quoted(typed)}')
    return size


def allowance_from(budgets: Mapping[str, Any]) -> Allowance:
    return Allowance(
        budgets.get("solve", Allowance.seconds),
        budgets.get("solve-memory", Allowance.memory),
        budgets.get("solve") or Allowance.strategy_seconds,
    )
