"""A game's state graph as CPython builds it, in a child process."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rollmill._errors import ConfigError
from rollmill.games.own.compiled.deciding import with_positions
from rollmill.games.own.decisions.positions import DecisionSite, Positions, code_of, portable
from rollmill.games.own.decisions.strategies import OPTIMAL, DecisionError, Strategies
from rollmill.games.own.engines import in_python
from rollmill.games.own.plain import Copy
from rollmill.games.own.program import Program
from rollmill.games.own.returns import RESULT, metric_named, named_outcomes
from rollmill.solver.budget import Allowance, Budget
from rollmill.solver.carrying import Growth
from rollmill.solver.graphs.graph import StateGraph
from rollmill.solver.limits import Mistake, Obstacle, Stopped
from rollmill.solver.stepped import GameHooks, stepped_graph
from rollmill.usercode import child
from rollmill.usercode.failures import Place, staying_put
from rollmill.usercode.patience import StoppedError


def graph_in_python(
    program: Program, metrics: Sequence[str], growths: Sequence[Growth], budget: Budget
) -> tuple[StateGraph, Positions]:
    allowance = replace(budget.allowance, seconds=budget.seconds_left)
    try:
        found, seconds = in_python(
            _built, program, metrics, growths, allowance, stop=budget.stopped
        )
    except StoppedError:
        raise Stopped("it was stopped") from None
    budget.refund(-seconds)
    if isinstance(found, Obstacle):
        raise found
    return with_positions(*found)


def _built(
    program: Program, metrics: Sequence[str], growths: Sequence[Growth], allowance: Allowance
) -> tuple[tuple[StateGraph, Positions] | Obstacle, float]:
    copy, budget = Copy(program), Budget(allowance)
    notes = _PositionNotes(copy.strategies or Strategies((), True))
    hooks = GameHooks(notes.decide, lambda key: metric_named(key or RESULT), _outcomes)
    try:
        with staying_put(), child.prints_held():
            graph = stepped_graph(copy.function, copy.arguments, metrics, growths, hooks, budget)
        return notes.used_in(graph), budget.seconds_used
    except DecisionError as error:
        return Mistake(str(error)), budget.seconds_used
    except Obstacle as obstacle:
        return obstacle.with_traceback(None), budget.seconds_used


def _outcomes(returned: object) -> dict[str, str]:
    try:
        return named_outcomes(returned)
    except ConfigError as error:
        raise Mistake(f"in some trials the game {error}") from None


class _PositionNotes:
    def __init__(self, strategies: Strategies) -> None:
        self._strategies = strategies
        self._sites: dict[DecisionSite, int] = {}
        self._values: dict[tuple[int, type], tuple[int, Any]] = {}
        self._rows: dict[tuple[int, ...], int] = {}

    def decide(
        self,
        leave_open: Callable[[int, int], int],
        chance: Any,
        place: Place,
        options: Sequence[Any],
        player: Any,
        seen: dict[str, Any],
    ) -> int:
        if self._strategies.checked(place, options, player, seen) != OPTIMAL:
            return self._strategies.decide(chance, place, options, player, seen)
        site = self._sites.setdefault(DecisionSite(place, tuple(seen)), len(self._sites))
        row = site, player, *map(self._number_of, (tuple(options), *seen.values()))
        return leave_open(self._rows.setdefault(row, len(self._rows)), len(options))

    def _number_of(self, value: Any) -> int:
        key = code_of(value), type(value)
        if key not in self._values:
            self._values[key] = len(self._values), portable(value)
        return self._values[key][0]

    def used_in(self, graph: StateGraph) -> tuple[StateGraph, Positions]:
        """Return the graph and its positions, without those of attempts that were given up."""
        rows = np.full((len(self._rows), max(map(len, self._rows), default=3)), -1, np.int32)
        for row, number in self._rows.items():
            rows[number, : len(row)] = row
        deciding = graph.mover > 0
        used, graph.label[deciding] = np.unique(graph.label[deciding], return_inverse=True)
        values, rows = [value for _, value in self._values.values()], rows[used]
        return graph, Positions(list(self._sites), values, rows[:, 0], rows[:, 1], rows[:, 2:])
