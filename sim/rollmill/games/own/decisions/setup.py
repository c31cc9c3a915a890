"""An own game that decides, with a strategy for each player."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from rollmill._errors import ConfigError, key_error, located
from rollmill.games.advice import StrategyAdviser, StrategySheet
from rollmill.games.model import Setup
from rollmill.games.objective import Objective
from rollmill.games.own.decisions.strategies import OPTIMAL, RANDOM, STRATEGY, Strategies
from rollmill.games.own.engines import Engine, Stop
from rollmill.games.own.probe import Probe
from rollmill.games.own.program import Code
from rollmill.games.own.setup import OwnSetup
from rollmill.games.own.sweeps import Sweep
from rollmill.games.solutions import Solution
from rollmill.parsing.names import quoted
from rollmill.usercode.loading import find_function, load_file, load_in_child, path_of

_NO_GOAL = 'say what player 1 wants with maximize or minimize, as in --maximize "mean(score)"'


class DecidingSetup(OwnSetup, StrategyAdviser):
    """Unless a strategy is set, it plays at random until `aiming_at` gives it a goal."""

    def __init__(
        self,
        sweep: Sweep,
        arguments: dict[str, Any],
        params: dict[str, Any],
        typed: Any,
        folder: Path,
    ) -> None:
        """`typed` is the parameter `strategy`, or None if it is not set."""
        self._typed = typed
        entries = typed if isinstance(typed, list) else [typed or OPTIMAL]
        listed = tuple(_loaded(each, folder) for each in entries)
        self._strategies = Strategies(listed, isinstance(typed, list))
        self._objective: Objective | None = None
        # Set if a strategy has been solved.
        self._gap: float | None = None
        self._remarks: tuple[str, ...] = ()
        # Only `optimal` has a limit on the players, and whether that is the default is not yet
        # known.
        self._probed_with = self._strategies if typed else Strategies((RANDOM,), False)
        super().__init__(sweep, arguments, params)
        self._take(self._probed_with)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_objective": None, "_typed": None}

    def without_a_goal(self) -> Setup:
        if self._typed and OPTIMAL in self._strategies.listed:
            raise key_error(STRATEGY, f"optimal needs a goal; {_NO_GOAL}")
        if not self._typed:
            self._remark(f"Decisions are made at random. To have them made well, {_NO_GOAL}.")
        self._show_strategy(RANDOM)
        return self

    def aiming_at(self, objective: Objective) -> Setup:
        self._objective = objective
        self._show_strategy(OPTIMAL)
        if OPTIMAL not in self._strategies.listed:
            return self
        table, self._gap, _ = self._solve_strategy()
        listed = [table or RANDOM if each == OPTIMAL else each for each in self._strategies.listed]
        self._take(replace(self._strategies, listed=tuple(listed)))
        self.identity["goal"] = [objective.key, objective.maximize]
        if self._gap:
            self._remark(
                "This is the best strategy that was found, but it is not proved the best: "
                f"another could gain up to {self._gap:.3g}."
            )
        return self

    def solve(self) -> Solution:
        return replace(super().solve(), gap=self._gap)

    def strategy_sheet(self) -> StrategySheet | None:
        from rollmill.games.own.decisions.solving import sheet_of_fixed

        if self._objective is None:
            raise ConfigError(f"advice needs a goal; {_NO_GOAL}")
        if self.has_solved_strategy:
            sheet = self._solve_strategy().sheet
        else:
            sheet = sheet_of_fixed(self._program, self._objective, self.allowance)
        goal = self._objective
        return sheet and StrategySheet(
            sheet.table(),
            goal.text,
            goal.is_chance,
            goal.maximize,
            self._gap,
            sheet.value,
            sheet.totals,
        )

    @property
    def has_solved_strategy(self) -> bool:
        return self._gap is not None

    def _solve_strategy(self) -> Any:
        """The moves' worths can be large, so they are read from the cache again when needed."""
        from rollmill.games.own.decisions.solving import solved_strategy

        assert self._objective
        program = replace(self._program, strategies=self._strategies)
        identity = self.identity | {"strategies": _identities(self._strategies), "goal": None}
        return solved_strategy(program, identity, self._objective, self.allowance)

    def _take(self, strategies: Strategies) -> None:
        self._program = replace(self._program, strategies=strategies)
        self.identity = self.identity | {"strategies": _identities(strategies)}

    def _show_strategy(self, default: str) -> None:
        """The name is no part of the identity, which goes by what a strategy does."""
        typed = self._typed or default
        shown = list(map(_name_of, typed)) if isinstance(typed, list) else _name_of(typed)
        self.params = self.params | {STRATEGY: self.params.get(STRATEGY, shown)}

    def _remark(self, sentence: str) -> None:
        self.notes = self._remarks = (sentence,)

    @cached_property
    def _found(self) -> Probe:
        self._program = replace(self._program, strategies=self._probed_with)
        return super()._found

    def _ready(self, stop: Stop) -> Engine:
        engine = super()._ready(stop)
        self.notes = (*self._remarks, *engine.notes)
        return engine


def _identities(strategies: Strategies) -> Sequence[Any]:
    digests = [each if isinstance(each, str) else each.digest for each in strategies.listed]
    return digests if len(set(digests)) > 1 else digests[0]


def _name_of(typed: Any) -> str:
    return typed if isinstance(typed, str) else getattr(typed, "__name__", type(typed).__name__)


def _loaded(typed: Any, folder: Path) -> str | Code:
    if typed in (OPTIMAL, RANDOM):
        return str(typed)
    with located(f"strategy {quoted(_name_of(typed))}", STRATEGY):
        if callable(typed):
            return Code.of(typed)
        file, _, function = (part.strip() for part in typed.rpartition(":"))
        return load_in_child(_code_in_file, path_of(file, folder), function)


def _code_in_file(path: Path, function: str) -> Code:
    return Code.of(find_function(load_file(path), function))
