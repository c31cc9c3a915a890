"""Loading strategies and asking them for decisions. Built-in ones load as a user's file does."""

import hashlib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Any, TypeVar

from rollmill._errors import ConfigError, located
from rollmill._paths import bundled
from rollmill.parsing.names import canonical, quoted, unknown
from rollmill.parsing.numbers import read_number
from rollmill.usercode.failures import running
from rollmill.usercode.loading import find_function, load_file, path_of
from rollmill.usercode.set_order import (
    call_in_fixed_order,
    load_in_fixed_order,
    snapshot_if_order_matters,
)

Decision = TypeVar("Decision")

_ROUNDING = Fraction(1, 10**9)


@dataclass
class Strategy:
    name: str
    function: Callable[..., Any]
    # Spent on the first positions, since a small game has too few to expose randomness.
    spare_questions: int = 40

    def ask(self, view: object, read: Callable[[Any], Decision]) -> Decision:
        """Return the decision at `view`, which `read` checks. Asking twice exposes randomness."""
        try:
            first, extra = read(self._answer(view)), min(10, self.spare_questions)
            self.spare_questions -= extra
            if any(read(self._answer(view)) != first for _ in range(1 + extra)):
                raise ConfigError("gave two different answers; a strategy must not be random")
        except ConfigError as error:
            where = f"strategy {quoted(self.name)}, at {view}"
            raise ConfigError(f"{where}: {error}") from error.__cause__
        return first

    @cached_property
    def _snapshot(self) -> bytes | None:
        return snapshot_if_order_matters(self.function)

    def _answer(self, view: Any) -> Any:
        if self._snapshot:
            answer, asked = call_in_fixed_order(self._snapshot, view)
            # A view may note which of its parts the strategy read.
            if hasattr(view, "_read"):
                view._read.update(asked._read)
            return answer
        with running():
            answer = self.function(view)
            # A generator runs the user's code as it is read.
            return list(answer) if hasattr(answer, "__next__") else answer


def load_strategy(value: object, folder: Path, module: str, names: Collection[str]) -> Strategy:
    """Return a function, a `file.py:function` under `folder`, or one of `names` in `module`."""
    if callable(value):
        return Strategy(getattr(value, "__name__", type(value).__name__), value)
    if isinstance(value, str) and canonical(value) in names:
        name = canonical(value)
        built_in = getattr(load_file(bundled("strategies") / f"{module}.py"), name)
        return Strategy(name, built_in, spare_questions=0)
    if not isinstance(value, str) or ".py" not in value.lower():
        hint = 'Your own goes as "file.py:function".'
        raise ConfigError(f"{unknown('strategy', value, names)} {hint}")
    file, _, function = (part.strip() for part in value.rpartition(":"))
    with located(f"strategy {quoted(value)}", "strategy"):
        if not file.lower().endswith(".py"):
            raise ConfigError('name the function too, as in "file.py:function"')
        loaded = load_in_fixed_order(path_of(file, folder), function)
        return Strategy(f"{file}:{function}", find_function(loaded, function))


def read_chances(answer: Any, read: Callable[[Any], Decision]) -> dict[Decision, Fraction]:
    """Read one decision, or a dict of decisions to probabilities, leaving out those of zero."""
    if not isinstance(answer, Mapping):
        return {read(answer): Fraction(1)}
    chances: dict[Decision, Fraction] = {}
    for decision, typed in answer.items():
        key, chance = read(decision), read_number(typed)
        if chance < 0 or chance > 1 + _ROUNDING:
            raise ConfigError(f"returned the probability {quoted(typed)}, outside 0 to 1")
        chances[key] = chances.get(key, Fraction(0)) + chance
    total = sum(chances.values(), Fraction(0))
    if abs(total - 1) > _ROUNDING:
        raise ConfigError(f"returned probabilities that add up to {float(total):.12g}, not 1")
    return {decision: chance / total for decision, chance in chances.items() if chance}


def read_count(answer: object, what: str, most: int) -> int:
    """Read a whole number from 0 to `most` that a strategy returned."""
    if isinstance(answer, bool) or not isinstance(answer, Real) or answer not in range(most + 1):
        raise ConfigError(f"returned {answer!r:.60} as {what}; it must be from 0 to {most}")
    return int(float(answer))


def digest_of(decisions: object) -> str:
    """Identify a strategy by its decisions, given as nested lists and tuples of numbers."""
    return hashlib.sha256(repr(decisions).encode()).hexdigest()[:16]
